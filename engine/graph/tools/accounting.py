"""Accounting for every line on which a symbol's name occurs, so that "no uses" can be believed."""

import functools
import itertools
import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from ctxdeck.engine.api.graph import Use
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.graph.resolution.paths import shared_depth
from ctxdeck.engine.graph.tools.formatting import shortened, some
from ctxdeck.engine.graph.tools.likelihood import Judgement, Subject, family_of, is_distinctive
from ctxdeck.engine.graph.tools.meanings import Meanings
from ctxdeck.engine.graph.tools.mentions import Mention, files_with, mentions_in
from ctxdeck.engine.graph.tools.nodes import CALLABLES, PLACES, Node, sql_list
from ctxdeck.engine.graph.tools.possible_uses import PossibleUses, Verdict
from ctxdeck.engine.graph.tools.strings import STRING
from ctxdeck.engine.graph.tools.view import EACH, View, listed
from ctxdeck.engine.index.records import Role
from ctxdeck.engine.index.roles import role_of
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.languages import LANGUAGES, language_of

SECONDS = 2.0
MAX_EXAMPLES = 3

_PHRASES: dict[Judgement, str] = {
    "unknown_receivers": "on values of unknown type",
    "other_symbols": "for something else",
    "strings": "in strings",
    "comments": "in comments",
    "docs": "in docs",
    "other_files": "in other languages",
}

_EDGE_LINES = (
    "SELECT n.file_path, e.line, e.target FROM edges e CROSS JOIN nodes n ON n.id = e.source"
    f" WHERE e.target IN {EACH} AND e.line AND e.type IN ('CALLS', 'CALL_REFERENCE', 'REFERENCES')"
)

Line = tuple[str, int]


@dataclass
class Account:
    """The lines that hold a name, but for those that were known already."""

    name: str
    resolved: list[Use] = field(default_factory=list)
    """Uses for sure, though they have no edge."""
    likely: list[Mention] = field(default_factory=list)
    """Nearest to the symbol's file first, tests last."""
    others: dict[Judgement, list[Line]] = field(default_factory=dict)
    quoted: list[Line] = field(default_factory=list)
    """Those among the strings that hold nothing but names."""
    unread: int = 0
    """Files that may hold the name, and that there was no time for."""

    def add(self, mention: Mention, judgement: Judgement) -> None:
        if judgement == "likely":
            self.likely.append(mention)
        else:
            self.others.setdefault(judgement, []).append((mention.path, mention.line))
        if judgement == "strings" and mention.has("quoted") and is_distinctive(self.name):
            self.quoted.append((mention.path, mention.line))

    @property
    def without_edges(self) -> list[Line]:
        """The sure uses, then the likely ones."""
        return [(one.path, one.line) for one in self.resolved] + [(one.path, one.line) for one in self.likely]

    @property
    def counts(self) -> dict[str, int]:
        counts: dict[str, int] = {one: len(self.others.get(one, ())) for one in _PHRASES}
        return {reason: count for reason, count in {**counts, "unread": self.unread}.items() if count}

    def summary(self, examples: Collection[str] = ("unknown_receivers",), what: str = "") -> str:
        """One sentence on all that is not listed."""
        parts = []
        for judgement, phrase in _PHRASES.items():
            if lines := self.others.get(judgement):
                shown = lines if judgement in examples else self.quoted if judgement == "strings" else []
                places = ", ".join(f"{path}:{line}" for path, line in shown[:MAX_EXAMPLES])
                more = ", …" * (len(lines) > len(shown[:MAX_EXAMPLES]))
                parts.append(f"{len(lines):,} {phrase}" + f" ({places}{more})" * bool(shown))
        parts += [f"{counted(self.unread, 'file')} not examined in time"] * bool(self.unread)
        if not parts:
            return f"`{self.name}` occurs nowhere else."
        return f"Other lines with {what or f'`{self.name}`'} (search_code): {', '.join(parts)}."


class Accountant:
    """For one answer, all of whose symbols share its time."""

    def __init__(self, view: View, seconds: float = SECONDS) -> None:
        self._view = view
        self._deadline = time.monotonic() + seconds
        self._mentions = functools.lru_cache(1024)(functools.partial(mentions_in, view.index))

    @property
    def is_late(self) -> bool:
        return time.monotonic() > self._deadline

    @functools.cached_property
    def meanings(self) -> Meanings:
        return Meanings(self._view)

    def account(self, nodes: Sequence[Node], known: Collection[Line] = ()) -> Account:
        """`nodes` are one symbol's overloads. Lines with an edge to it are left out, as are those in `known`."""
        view = self._view
        if nodes[0].is_constructor:
            nodes = [*(view.sources(nodes[0], "DEFINES_METHOD") or nodes), *nodes]
        subject, own = self._subject(nodes[0]), {node.id for node in nodes}
        namesakes = self.namesakes(subject.name)
        rivals = [node for node in namesakes if node.id not in own]
        own_lines = self.edge_lines(own)
        judge = PossibleUses(view, self.meanings, subject, nodes, rivals, is_used=bool(own_lines))
        skipped = {*known, *own_lines, *(one.site for one in nodes)}
        resolved = self._resolved_lines([node.id for node in namesakes])
        # What defines a member of an object, as `options.retry = () => {}` does, may use a type's as well.
        defined = Counter(node.site for node in rivals if f".{node.name} =" not in (node.signature or ""))
        account, left = Account(subject.name), []
        for path, mentions in self.mentions(account, subject.path):
            is_parsed = self.is_parsed(path, subject.language)
            whole_file = judge.by_file(path, is_parsed=is_parsed)
            for one in mentions:
                targets = resolved.get((path, one.line), [])
                judge.receivers.learn(one, targets)
                explained = defined[path, one.line] + sum(each not in judge.replaced for each in targets)
                if (path, one.line) in skipped:
                    continue
                if whole_file or not is_parsed:
                    self._add(account, one, whole_file or judge.text_line(one))
                elif explained >= len(one.occurrences):
                    account.add(one, "other_symbols")
                elif all(each.form == "comment" for each in one.occurrences):
                    account.add(one, "comments")
                else:
                    left.append(one)
        # These come last, since what is resolved anywhere helps to judge them.
        for path, lines in itertools.groupby(left, lambda one: one.path):
            if self.is_late:
                account.unread += 1
            else:
                self._judge_lines(account, judge, own, path, list(lines))
        return account

    def _judge_lines(
        self, account: Account, judge: PossibleUses, own: set[int], path: str, lines: Sequence[Mention]
    ) -> None:
        if all(map(judge.is_variable, lines)):
            account.others.setdefault("other_symbols", []).extend((path, one.line) for one in lines)
            return
        meanings = self.meanings.by_line(path, account.name)
        # A name also means the methods that the nearest one overrides or overloads.
        most = 1 if LANGUAGES[self._view.index.files[path].language].overloads else None
        is_imported = any(each.is_import for found in meanings.values() for each in found)
        for one in lines:
            here = meanings.get(one.line, [])
            sure = (each for each in here if each.status == "resolved" and each.kind != facts.KEY)
            ours = [each for each in sure if own.intersection(each.nodes[:most])]
            verdict = "sure" if ours else judge.line(one, here, is_imported=is_imported)
            self._add(account, one, verdict, next((each.kind for each in ours or here), facts.READ))

    def _add(self, account: Account, mention: Mention, verdict: Verdict, kind: str = "") -> None:
        if verdict == "sure" or verdict == STRING:
            use, kind = as_use(self._view, mention.path, mention.line), kind if verdict == "sure" else STRING
            account.resolved.append(replace(use, kind=kind, text="", confidence="resolved"))
        else:
            account.add(mention, verdict)

    def mentions(self, account: Account, home: str) -> Iterator[tuple[str, list[Mention]]]:
        """By file, the nearest to `home` first. Those that there is no time for are counted in the account."""
        files = self._view.index.files
        paths = sorted(
            files_with(self._view.index, account.name),
            key=lambda path: (path != home, files[path].role != Role.CODE, -shared_depth(path, home)),
        )
        for done, path in enumerate(paths):
            if self.is_late:
                account.unread += len(paths) - done
                return
            if mentions := self._mentions(path, account.name):
                yield path, mentions

    def namesakes(self, name: str) -> list[Node]:
        return self._view.nodes(f"name = ? AND +label NOT IN {sql_list(PLACES)}", name)

    def is_parsed(self, path: str, language: str = "") -> bool:
        """And the graph has its lines as they are now. A shell script is so only for names of its own `language`."""
        own = self._view.index.files[path].language
        if LANGUAGES[own].bare_strings and own != language:
            return False
        query = "SELECT 1 FROM nodes WHERE file_path = ? AND +label = 'Module' LIMIT 1"
        return bool(self._view.rows(query, path)) and self._view.is_current(path)

    def edge_lines(self, targets: Collection[int]) -> set[Line]:
        return {(path, line) for path, line, _ in self._view.rows(_EDGE_LINES, listed(targets))}

    def _resolved_lines(self, targets: Collection[int]) -> dict[Line, list[int]]:
        lines: dict[Line, list[int]] = {}
        for path, line, target in self._view.rows(
            _EDGE_LINES + " AND e.confidence = 'resolved'", listed(targets)
        ):
            lines.setdefault((path, line), []).append(target)
        return lines

    def _subject(self, node: Node) -> Subject:
        parent = self._view.by_id([node.parent_id or 0]).get(node.parent_id or 0)
        is_local = parent is not None and parent.label in CALLABLES and node.label not in ("Method", "Field")
        return Subject(
            node.name,
            node.file_path,
            node.language or "",
            node.parent_class or ("object" if node.label in ("Method", "Field") else ""),
            node.label in CALLABLES,
            "fixture" in (node.decorators or ""),
            (parent.start_line, parent.end_line) if parent and is_local else None,
        )


def has_name(node: Node) -> bool:
    """Whether code can name it, as it cannot a file, a route or a test's callback."""
    return node.label not in (*PLACES, "Route") and " " not in node.name


def as_use(view: View, path: str, line: int) -> Use:
    view.cited.add(path)
    around = view.around(path, line)
    text = view.index.lines(path)[line - 1 : line]
    return Use(path, line, around[0].title if around else "", text=shortened("".join(text).strip()))


def unsearched_files(view: View, language: str, *, minified: bool) -> str:
    """Names the files of a language that the index skipped, if there are any."""

    def skipped() -> list[str]:
        reasons = ("too large", "unreadable", "minified")
        return sorted(path for path, record in view.index.files.items() if record.reason.startswith(reasons))

    paths = view.memo.get("skipped files", skipped)
    # Tools keep their own bundles in hidden folders, as yarn does.
    paths = [path for path in paths if not path.startswith(".") and role_of(path, "") != Role.VENDORED]
    paths = [path for path in paths if minified or not view.index.files[path].reason.startswith("minified")]
    return some([path for path in paths if family_of(language_of(path)) == family_of(language)], MAX_EXAMPLES)
