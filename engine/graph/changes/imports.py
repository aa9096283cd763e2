"""Imports that a diff left leading nowhere, and other mentions of the files that it moved or deleted."""

import posixpath
import re
from collections.abc import Sequence

from ctxdeck.engine.graph.changes.findings import Findings
from ctxdeck.engine.graph.changes.restoring import RestoredProject
from ctxdeck.engine.graph.changes.versions import FileChange, Source
from ctxdeck.engine.graph.tools.meanings import Meaning, Meanings
from ctxdeck.engine.graph.tools.mentions import Mention, files_with, mentions_in
from ctxdeck.engine.graph.tools.view import View
from ctxdeck.engine.index.records import Role
from ctxdeck.engine.index.terms import telling_name
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Link
from ctxdeck.engine.syntax.languages import LANGUAGES
from ctxdeck.engine.workspace.listing import parent_of

ASSIGNS_EXPORTS = re.compile(r"\bexports\b|^export (?:=|default\b)", re.MULTILINE)
_PATH = re.compile(r"[\w./@~-]+")


def check_imports(
    findings: Findings, project: RestoredProject, before: Meanings, files: Sequence[FileChange]
) -> None:
    view, now = findings.view, findings.meanings
    gone = {one.old.path: one for one in files if one.change in ("deleted", "renamed")}
    gone = {path: one for path, one in gone.items() if path not in view.index.files}
    importers = {path for old, file in gone.items() if file.old.outline for path in _may_import(view, old)}
    for file in files:
        if any(link.name == facts.DEFAULT for link in project.removed_links.get(file.path, ())):
            importers.update(_may_import(view, file.path))
            gone.setdefault(file.path, file)
    for path in sorted(importers):
        if findings.is_late():
            return
        for link in now.links(path):
            meaning = now.of_link(path, link)
            if meaning.status != "resolved" or _lacks_default(view, link, meaning):
                was = before.of_link(path, link)
                # A name may have come through the file that went, from one that is still there.
                through = before.of_link(path, Link("", link.value[:1], link.scope, link.line)).paths
                cause = next((gone[one] for one in (*through, *was.paths) if one in gone), None)
                if cause and was.status == "resolved" and not _lacks_default(view, link, was):
                    findings.add([(path, was.line)], _cause(cause), Source(cause.path), certain=True)
    for file in files:
        if findings.is_late():
            return
        if file.change in ("modified", "renamed"):
            _check_own_imports(findings, before, file)
            _check_unused_imports(findings, file)
        if file.old.path not in view.index.files and file.change in ("deleted", "renamed"):
            _check_paths_in_text(findings, file)


def _lacks_default(view: View, link: Link, meaning: Meaning) -> bool:
    """The resolver then gives the module itself, which is right only for one that assigns its exports."""
    is_module = any(one.label == "Module" for one in view.by_id(meaning.nodes).values())
    return (
        link.value[-1] == facts.DEFAULT
        and is_module
        and not ASSIGNS_EXPORTS.search(view.index.text(meaning.paths[0]) or "")
    )


def _cause(file: FileChange) -> str:
    if file.change == "modified":
        return f"{file.path} no longer has a default export"
    return f"{file.old.path} was " + ("deleted" if file.change == "deleted" else f"moved to {file.path}")


def _may_import(view: View, path: str) -> set[str]:
    """A file is imported by its name or its folder's, or from inside its folder by dots alone."""
    folder, name = parent_of(path), telling_name(path)
    paths = {
        one for word in (name, posixpath.basename(folder)) if word for one in files_with(view.index, word)
    }
    if name == posixpath.basename(folder) or not folder:
        paths.update(one for one in view.index.files if one.startswith(folder))
    return paths


def _check_own_imports(findings: Findings, before: Meanings, file: FileChange) -> None:
    """Relative ones in a file that moved, and any that was rewritten."""
    if not file.old.outline:
        return
    now, old_links = findings.meanings, {link.name: link for link in file.old.outline.links}
    old_values = {link.value for link in file.old.outline.links}
    for link in now.links(file.path):
        is_same, old = link.value in old_values, old_links.get(link.name)
        if not old or (is_same and file.change != "renamed"):
            continue
        status = now.of_link(file.path, link).status
        is_relative = link.value[0].startswith(f"{facts.MODULE}.")
        if status == "resolved" or (status == "outside" and not is_relative):
            continue
        value = link.value if is_same else old.value
        if before.of_link(file.old.path, Link(link.name, value, -1, link.line)).status == "resolved":
            cause = _cause(file) if is_same else f"An import in {file.path} was changed, and leads nowhere"
            findings.add(
                [(file.path, link.name_line or link.line)], cause, Source(file.path), certain=is_same
            )


def _check_unused_imports(findings: Findings, file: FileChange) -> None:
    if not file.old.outline or not LANGUAGES[file.old.outline.language].unused_imports_fail:
        return
    old_text = "\n".join(file.old.lines)
    for link in findings.meanings.links(file.path):
        use = re.compile(rf"\b{re.escape(link.name)}\.\w")
        if link.name.isidentifier() and use.search(old_text):
            mentions = mentions_in(findings.view.index, file.path, link.name)
            if not any(one.has("bare") and use.search(one.text) for one in mentions):
                cause = f"`{link.name}` is no longer used"
                findings.add([(file.path, link.line)], cause, Source(file.path), certain=True)


def _check_paths_in_text(findings: Findings, file: FileChange) -> None:
    """Settings, scripts and strings name files by their paths, and modules by their dotted names."""
    index, old = findings.view.index, file.old.path
    name = telling_name(old) if file.old.outline else posixpath.basename(old)
    for path in files_with(index, name):
        record = index.files[path]
        if record.role in (Role.DOCS, Role.CHANGELOG) or LANGUAGES[record.language].refers_to == "nothing":
            continue
        is_parsed = findings.accountant.is_parsed(path)
        for mention in mentions_in(index, path, name):
            is_text = mention.has("quoted", "string") or not (is_parsed or mention.has("comment"))
            if is_text and _names_only(findings.view, mention, old, is_module=bool(file.old.outline)):
                findings.add([(path, mention.line)], _cause(file), Source(file.path))


def _names_only(view: View, mention: Mention, old: str, *, is_module: bool) -> bool:
    """Whether the line spells the end of the old path, and no file that is left ends so."""
    name, stem = telling_name(old), old.rpartition(".")[0]
    forms = [f"/{old}", *[f"/{stem}", f"/{parent_of(old)}"] * is_module]
    for word in _PATH.findall(mention.text):
        spellings = [word] if "/" in word or word.endswith(posixpath.basename(old)) else []
        if is_module and f".{name}." in f"{word}." and "/" not in word:
            spellings.append(f"{word}.".partition(f".{name}.")[0].replace(".", "/") + f"/{name}")
        for spelt in spellings:
            is_relative = spelt.startswith(("./", "../"))
            ending = "/" + posixpath.normpath(posixpath.join(parent_of(mention.path) * is_relative, spelt))
            ending = "/" + ending.lstrip("/")
            if name in ending and any(form.endswith(ending) for form in forms):
                left = (f"/{path}" for path in view.index.files if name in path)
                if not any(
                    one.endswith(ending) or f"{ending}." in one or f"{ending}/" in one for one in left
                ):
                    return True
    return False
