"""What still uses a name that a diff removed, renamed, moved or stopped exporting."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ctxdeck.engine.graph.changes.bases import LostBases
from ctxdeck.engine.graph.changes.comparing import SymbolChange
from ctxdeck.engine.graph.changes.findings import Findings
from ctxdeck.engine.graph.changes.keys import check_key
from ctxdeck.engine.graph.changes.leftovers import Leftovers
from ctxdeck.engine.graph.changes.restoring import RestoredProject
from ctxdeck.engine.graph.changes.users import files_within_reach, may_hold
from ctxdeck.engine.graph.changes.versions import TOP_LEVEL, FileChange, Key, Source, title_of
from ctxdeck.engine.graph.resolution.builtins import ABSENT_TYPES
from ctxdeck.engine.graph.resolution.languages import rules_of
from ctxdeck.engine.graph.resolution.values import Outside
from ctxdeck.engine.graph.tools.accounting import Account, unsearched_files
from ctxdeck.engine.graph.tools.likelihood import Judge, Subject
from ctxdeck.engine.graph.tools.meanings import Meaning, Meanings
from ctxdeck.engine.graph.tools.mentions import Mention, mentions_in
from ctxdeck.engine.graph.tools.nodes import TYPES, Node, sql_list
from ctxdeck.engine.graph.tools.walking import with_targets
from ctxdeck.engine.index.terms import telling_name
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Link
from ctxdeck.engine.syntax.languages import LANGUAGES
from ctxdeck.engine.syntax.scopes import CALLABLE_KINDS


@dataclass(frozen=True)
class _Removal:
    subject: Subject
    cause: str
    source: Source
    is_gone: bool
    """If not, it exists elsewhere or was a part of something larger, so the name alone proves nothing."""
    is_renamed: bool = False
    went_with_owner: bool = False
    declared_type: str = ""


class Removals:
    def __init__(self, findings: Findings, project: RestoredProject, before: Meanings) -> None:
        self._findings = findings
        self._view = findings.view
        self._project = project
        self._before = before
        self._now = findings.meanings
        self._added: set[tuple[str, str]] = set()

    def check(
        self, files: Sequence[FileChange], changes: Sequence[SymbolChange], lost: Sequence[LostBases]
    ) -> None:
        deleted = {(one.file.path, one.old.key): one for one in changes if one.old and not one.new}
        self._added = {(one.file.path, one.title) for one in changes if not one.old}
        removals = [one for file in files for one in self._of_symbols(file, deleted)]
        removals += [one for file in files if file.change == "modified" for one in self._of_links(file)]
        removals += [one for each in lost for one in _of_bases(each)]
        for removal in sorted(dict.fromkeys(removals), key=lambda one: not one.is_gone):
            if self._findings.is_late():
                break
            self._find_uses(removal)

    def _of_symbols(
        self, file: FileChange, deleted: dict[tuple[str, Key], SymbolChange]
    ) -> Iterator[_Removal]:
        old, kept = file.old, set(file.new.keys)
        if not old.outline:
            return
        constructors = LANGUAGES[old.outline.language].constructors.split()
        gone_parents = set(self._project.removed_symbols[old.path])
        for position in self._project.removed_symbols[old.path]:
            symbol, key = old.outline.symbols[position], old.keys[position]
            outer = old.outline.symbols[symbol.parent] if symbol.parent >= 0 else None
            is_member = symbol.kind in ("method", "field")
            is_local = outer is not None and outer.kind in CALLABLE_KINDS and not is_member
            has_no_name = symbol.flags & facts.UNBOUND or symbol.kind in ("type_parameter", "constructor")
            if has_no_name or symbol.name in constructors or (is_local and symbol.parent in gone_parents):
                continue
            # Of several types of one name, each lacks what only another has.
            is_there = key in kept and file.change != "renamed" and symbol.kind != "namespace"
            if is_there and not symbol.flags & facts.EXPORTED:
                continue
            change = deleted.get((file.path, key))
            successor = change.successor if change else None
            outer_went = len(key) > 1 and key[:-1] not in kept and key[:-1] in old.by_key
            if outer_went and (not change or successor):
                continue
            if (key in kept or symbol.kind == "namespace") and file.change == "renamed" and outer:
                continue
            # What is assigned to a local value follows that value's name.
            is_on_a_local = symbol.owner and outer and key[:-1] not in old.by_key
            if is_on_a_local and any(
                one[:-2] + one[-1:] == key[:-2] + key[-1:] for one in kept - {*old.keys}
            ):
                continue
            scope = file.new.by_key.get(key[:-1]) if is_local else None
            subject = Subject(
                symbol.name,
                old.path,
                old.outline.language,
                (key[-2] if len(key) > 1 else "object") if is_member else "",
                symbol.kind in CALLABLE_KINDS,
                bool(change and "fixture" in change.definition.detail.decorators),
                (scope[0].detail.start, scope[0].detail.end) if scope else None,
            )
            title = symbol.name if symbol.kind == "namespace" else title_of(key)
            is_gone = key not in kept and not outer_went and not (successor and successor.title == title)
            cause = _cause(file, title, successor, is_kept=key in kept and symbol.kind != "namespace")
            if outer_went and (whole := deleted.get((file.path, key[:-1]))) and not whole.successor:
                cause = _cause(file, whole.title, None, is_kept=False)
            yield _Removal(
                subject,
                cause,
                Source(file.path, title if change else TOP_LEVEL),
                is_gone,
                bool(successor and successor.file is file and not is_member),
                outer_went,
                change.definition.detail.declared_type if change else "",
            )

    def _of_links(self, file: FileChange) -> Iterator[_Removal]:
        if not file.old.outline:
            return
        language = file.old.outline.language
        for link in self._project.removed_links[file.path]:
            meaning = self._before.of_link(file.path, link)
            words = "is no longer exported by" if link.exported else "is no longer imported in"
            if link.name == facts.WILDCARD:
                names = self._names_in(meaning.paths)
            elif link.name == facts.DEFAULT or not link.name:
                continue
            else:
                names = [link.name] * (meaning.status == "resolved")
                if not link.exported:
                    self._find_unbound(file, link, Subject(link.name, file.path, language), words)
            for name in names:
                subject = Subject(name, file.path, language)
                yield _Removal(subject, f"{name} {words} {file.path}", Source(file.path), is_gone=False)

    def _names_in(self, paths: Sequence[str]) -> list[str]:
        """All that a wildcard may have brought in."""
        names, reached = set[str](), list(paths)
        for path in reached:
            if unit := self._project.unit(path):
                names.update(unit.children, (link.name for link in unit.outline.links))
                for link in (one for one in unit.outline.links if one.name == facts.WILDCARD):
                    reached += [one for one in self._before.of_link(path, link).paths if one not in reached]
        return sorted(names - {"", facts.WILDCARD, facts.DEFAULT})

    def _find_unbound(self, file: FileChange, link: Link, subject: Subject, words: str) -> None:
        """The file's own uses of an import that went. One of another package resolved to nothing before, too."""
        unit, name = self._now.project.unit(file.path), link.name
        if not unit or name in unit.children or any(one.name == name for one in unit.outline.links):
            return
        judge, now = Judge(self._view, subject, ()), self._now.by_line(file.path, name)
        may_come_unseen = unit.language.namespaces in ("declared", "global") or facts.WILDCARD in unit.links
        may_come_unseen |= bool(re.fullmatch(rules_of(unit.language.name).predeclared, name))
        # A member may have taken the import's place.
        bindings = {one.line for one in unit.outline.links}
        bindings.update(one.line for one in self._findings.namesakes(name) if one.file_path == file.path)
        is_a_condition = re.compile(rf"#!?\[cfg(?:_attr)?\((?:\w+\()*{re.escape(name)}\b")
        for mention in mentions_in(self._view.index, file.path, name):
            meanings = now.get(mention.line, [])
            if (
                (mention.line in bindings and not meanings)
                or is_a_condition.search(mention.text)
                or not mention.has("bare")
                or any(one.status == "resolved" for one in meanings)
            ):
                continue
            if meanings or judge.parsed(mention, (), is_imported=True) == "likely":
                cause, certain = f"{name} {words} {file.path}", bool(meanings) and not may_come_unseen
                self._findings.add([(file.path, mention.line)], cause, Source(file.path), certain=certain)

    def _find_uses(self, removal: _Removal) -> None:
        findings, subject = self._findings, removal.subject
        accountant, account = findings.accountant, Account(subject.name)
        namesakes, owners = accountant.namesakes(subject.name), self._owners(subject)
        definitions = {(node.file_path, node.line) for node in self._independent(subject, namesakes)}
        judge = Judge(self._view, subject, namesakes)
        leftovers = Leftovers(self._view, self._before, judge, subject, owners, removal.declared_type)
        # A second definition in one namespace is usually for another platform or build.
        twins = {
            node.id
            for node in namesakes
            if removal.is_gone
            and node.title == removal.source.title
            and (node.file_path, node.title) not in self._added
        }
        # A base from another package, or the language, may have one of that name.
        may_be_outside = subject.owner or re.fullmatch(rules_of(subject.language).predeclared, subject.name)
        is_declaration = any(one.label in ("Interface", "Type") for one in owners)
        is_erased = is_declaration and rules_of(subject.language).has_objects
        is_inherited = any(self._inherits(one, subject.name) for one in owners)
        for path, mentions in accountant.mentions(account, subject.path):
            is_parsed = accountant.is_parsed(path, subject.language)
            whole_file = judge.by_file(path, is_parsed=is_parsed)
            if whole_file or not is_parsed:
                for one in mentions:
                    account.add(one, whole_file or ("other_files" if is_erased else leftovers.text_line(one)))
                continue
            now = self._now.by_line(path, subject.name)
            all_found = all(
                one.status == "resolved" and twins.isdisjoint(one.nodes)
                for found in now.values()
                for one in found
            )
            # One of several types may have lost the member, which then resolves to that of another.
            is_same = not now or (all_found and not subject.owner)
            before = now if is_same else self._before.by_line(path, subject.name)
            is_imported = any(one.is_import for found in now.values() for one in found)
            # What is only declared is nothing to code that no checker reads.
            is_checked = LANGUAGES[self._view.index.files[path].language].checks_arity or not is_declaration
            if removal.is_renamed and path != subject.path and self._has_own_name_for(path, subject.name):
                account.others.setdefault("other_symbols", []).extend((path, one.line) for one in mentions)
                continue
            for one in mentions:
                earlier, meanings = before.get(one.line, []), now.get(one.line, [])
                pairs = list(zip(earlier, meanings, strict=False))
                if lost := [new for old, new in pairs if old.status == "resolved" != new.status]:
                    constructors = [each for new in lost for each in self._constructors_given(path, new)]
                    is_sure = not (
                        constructors or (may_be_outside and "outside" in [new.status for new in lost])
                    )
                    if len(constructors) < len(lost) or subject.name not in constructors[0].parameters:
                        self._add(removal, one, certain=is_checked and is_sure)
                elif not is_inherited and any(_means_another(*pair, subject, twins) for pair in pairs):
                    has_own = path != subject.path and not subject.owner and path in meanings[0].paths
                    if not has_own and not removal.went_with_owner:
                        self._add(removal, one, certain=False)
                elif removal.declared_type in ABSENT_TYPES and any(
                    subject.path in each.paths for each in meanings
                ):
                    self._add(removal, one, certain=False)
                elif (path, one.line) in definitions and sum(
                    each.form != "quoted" for each in one.occurrences
                ) == 1:
                    account.add(one, "other_symbols")
                elif is_erased and not is_checked:
                    account.add(one, "other_files")
                else:
                    account.add(one, leftovers.line(one, earlier, meanings, is_imported=is_imported))
        if account.unread:
            findings.is_late()
        # The users of a type that went are reported for the type.
        if is_inherited or removal.went_with_owner:
            return
        if removal.is_gone:
            self._report_unresolved(removal, account)
        else:
            for one in account.likely:
                if not namesakes or _names_file(one, subject):
                    self._add(removal, one, certain=False)

    def _inherits(self, owner: Node, name: str) -> bool:
        view, rules = self._view, rules_of(owner.language or "")
        outside = (one.name for one in self._now.bases(owner) if isinstance(one, Outside))
        # A base that may use a member of any name is one whose members are not known.
        known = (base for base in outside if not rules.base_may_use(base, "") and not name.startswith("_"))
        return any(rules.base_may_use(base, name) for base in known) or any(
            one.name == name
            for base in with_targets(view, owner, "INHERITS")[1:]
            for one in view.members(base)
        )

    def _constructors_given(self, path: str, meaning: Meaning) -> list[Node]:
        """A named argument sets a field only if its class has no constructor to take it."""
        view = self._view
        if meaning.kind != facts.KEY or not rules_of(view.index.files[path].language).record_marker:
            return []
        types = view.by_id(self._now.receiver(path, meaning).types).values()
        found = [one for each in types for one in view.members(each) if one.is_constructor]
        return sorted(found, key=lambda one: meaning.expr[-1] not in one.parameters)[:1]

    def _has_own_name_for(self, path: str, name: str) -> bool:
        """Whether it imports a default or an alias, which is mended where that is exported."""
        links = [one for one in self._now.links(path) if name in (one.name, one.value[-1])]
        return bool(links) and all(one.value[-1] != name and len(one.value) > 1 for one in links)

    def _independent(self, subject: Subject, namesakes: list[Node]) -> list[Node]:
        """Without the members of object literals, which may be there to meet the subject's interface."""
        if not rules_of(subject.language).has_objects or all(
            one.label == "Class" for one in self._owners(subject)
        ):
            return namesakes
        parents = self._view.by_id(one.parent_id or 0 for one in namesakes)
        types = {one.id for one in parents.values() if one.label in TYPES}
        return [one for one in namesakes if one.label not in ("Method", "Field") or one.parent_id in types]

    def _report_unresolved(self, removal: _Removal, account: Account) -> None:
        findings = self._findings
        findings.accounts.append(account)
        for one in account.likely:
            self._add(removal, one, certain=False)
        quoted = [*account.others.get("strings", ()), *((one.path, one.line) for one in account.likely)]
        for owner in self._owners(removal.subject) if quoted and not removal.subject.is_callable else ():
            check_key(findings, owner, account.name, quoted, removal.cause, removal.source)
        lines = account.others.pop("unknown_receivers", [])
        namesakes = findings.namesakes(account.name)
        of_objects = [one.site for one in set(namesakes) - set(self._independent(removal.subject, namesakes))]
        of_objects = [one for one in of_objects if not self._meets_another(*one, account.name)]
        owners = self._owners(removal.subject) if lines or of_objects else []
        reached = {path for owner in owners for path in files_within_reach(self._view, owner)}
        findings.add(
            [one for one in (*lines, *of_objects) if one[0] in reached], removal.cause, removal.source
        )
        if lines := [one for one in lines if one[0] not in reached]:
            account.others["unknown_receivers"] = lines
        if owners and any(one.parent_class for one in findings.namesakes(account.name)):
            lines = [one for one in lines if any(may_hold(self._view, owner, one[0]) for owner in owners)]
        findings.skip_unknown_receivers(account.name, removal.subject.owner, lines)
        if skipped := unsearched_files(self._view, removal.subject.language, minified=False):
            findings.skip(f"Too large or unreadable, so not searched: {skipped}.")

    def _meets_another(self, path: str, line: int, name: str) -> bool:
        """Whether an object's member is there for a type that still has it."""
        meanings = self._now.by_line(path, name).get(line, ())
        return any(one.kind == facts.KEY and one.status == "resolved" for one in meanings)

    def _owners(self, member: Subject) -> list[Node]:
        condition = f"name = ? AND +file_path = ? AND +label IN {sql_list(TYPES)}"
        return self._view.nodes(condition, member.owner, member.path)

    def _add(self, removal: _Removal, mention: Mention, *, certain: bool) -> None:
        self._findings.add([(mention.path, mention.line)], removal.cause, removal.source, certain=certain)


def _of_bases(lost: LostBases) -> Iterator[_Removal]:
    node = lost.node
    for member in lost.members:
        subject = Subject(
            member.name, node.file_path, node.language or "", node.name, member.kind in CALLABLE_KINDS
        )
        yield _Removal(subject, lost.cause, lost.change.source, is_gone=False)


def _means_another(old: Meaning, new: Meaning, subject: Subject, twins: set[int]) -> bool:
    """Whether it has fallen to the member of another type of a union, or to a definition for another build."""
    if subject.owner or old.status == "unknown":
        return bool(new.nodes and set(old.nodes) - set(new.nodes))
    return old.nodes != new.nodes and not twins.isdisjoint(new.nodes)


def _names_file(mention: Mention, subject: Subject) -> bool:
    """Whether a string such as `"package.module.name"` looks for the name where it was."""
    stem = telling_name(subject.path)
    return any(one.form == "quoted" and one.receiver == stem for one in mention.occurrences)


def _cause(file: FileChange, title: str, successor: SymbolChange | None, *, is_kept: bool) -> str:
    if is_kept and file.change == "renamed":
        return f"{file.old.path} was moved to {file.path}"
    if is_kept:
        return f"{title} is no longer exported by {file.path}"
    if successor is None:
        return f"{title} was removed from {file.old.path}"
    if successor.file is file:
        return f"{title} was renamed to {successor.title} in {file.path}"
    return f"{title} was moved from {file.old.path} to {successor.file.path}"
