"""A call as what it was: an edit as a diff, a read as code, a command with its output. Building one blocks."""

import contextlib
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from pygments.lexers import find_lexer_class_for_filename
from textual.content import Content

from ctxdeck.engine.api.diffs import Block
from ctxdeck.engine.api.review import ChangeSet, FileDiff
from ctxdeck.engine.api.sessions import Event, EventDetail
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.client import EngineError
from ctxdeck.widgets.parts.diff import Diff
from ctxdeck.widgets.parts.link import EngineLink
from ctxdeck.widgets.parts.syntax import Document
from ctxdeck.widgets.parts.text import (
    ACCENT,
    BAD,
    GOOD,
    MUTED,
    answer_text,
    joined,
    one_line,
    path_text,
    plain,
)

EXPIRED = "The payload is no longer kept. The setting memory.payload_days says for how long they are."
MAX_CODE_ROWS = 400
MAX_FILES = 8
PATH_KEYS = ("file_path", "path", "notebook_path", "filePath", "absolute_path")
REPLACEMENT_KEYS = (("old_string", "new_string"), ("oldText", "newText"), ("oldString", "newString"))
READERS = ("read", "read_file", "view")
PATCH_MARK = "*** Begin Patch"

_COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*[mK]")
_NUMBERED = re.compile(r"^ *(\d+)(?:→|\t|\| |: | )", re.MULTILINE)


def raw_payload(detail: EventDetail) -> Content:
    if not detail.arguments:
        return drawn_payload(detail, 0)
    given = parsed(detail.arguments)
    arguments = plain(json.dumps(given, indent=2, ensure_ascii=False) if given else detail.arguments)
    return Content("\n").join([_heading("Arguments"), arguments, *_output(detail, plain(detail.output))])


def drawn_payload(detail: EventDetail, width: int, changes: Sequence[Content] = ()) -> Content:
    """`changes` shows what the call was seen to write. Without it, an edit is drawn from its arguments."""
    if not detail.kept:
        return Content.assemble(one_line(detail.event.summary), "\n\n", plain(EXPIRED, MUTED))
    if not detail.arguments:
        return plain(detail.output) if detail.output else plain("Nothing was sent or returned.", MUTED)
    return Content("\n").join(_call(detail, width, changes))


def written_by(link: EngineLink, event: Event, width: int) -> list[Content]:
    """The diffs that were kept of this call, with their real lines."""
    params, lines = {"scope": "call", "event": event.id}, []
    # The call's own text is worth showing whatever became of its diffs.
    with contextlib.suppress(EngineError):
        files = link.fetch("review_changes", params, ChangeSet)[0].files if event.kind == "tool" else []
        for file in files[:MAX_FILES]:
            data, _ = link.fetch("review_file", {**params, "path": file.path}, FileDiff)
            diff = Diff(data.old, data.new, data.language, [Block(*block) for block in data.blocks])
            what = f"{file.change} from {file.old_path}" if file.old_path else file.change
            lines.append(joined([path_text(file.path).stylize("bold"), one_line(what, MUTED), file.withheld]))
            lines += diff.lines(width, MAX_CODE_ROWS // len(files[:MAX_FILES]))
        lines += (
            [plain(f"and {counted(len(files) - MAX_FILES, 'more file')}", MUTED)] if files[MAX_FILES:] else []
        )
    return lines


def parsed(arguments: str) -> dict[str, Any]:
    """Empty for arguments that were cut short."""
    try:
        given = json.loads(arguments)
    except ValueError:
        return {}
    return given if isinstance(given, dict) else {}


def _call(detail: EventDetail, width: int, changes: Sequence[Content]) -> Iterator[Content]:
    given, failed = parsed(detail.arguments), detail.event.failed
    texts = {name: value for name, value in given.items() if isinstance(value, str)}
    path = next((texts[key] for key in PATH_KEYS if key in texts), "")
    title = path_text(detail.event.summary or path).stylize("bold")
    patch = next((text for text in texts.values() if PATCH_MARK in text), "")
    command = "" if patch else texts.get("command") or texts.get("cmd")
    output = _COLOUR_CODES.sub("", detail.output)
    edits = _replacements(given) if path else []
    if command:
        first, *rest = _coloured(command, "bash")
        yield from (Content.styled("$ ", f"bold {BAD if failed else GOOD}") + first, *rest)
        yield from _output(detail, plain(output))
        yield from (Content(), _heading("Changed while it ran"), *changes) if changes else ()
    elif changes or patch or edits:
        yield from changes or (_coloured(patch, "diff") if patch else [title, *_diffs(edits, path, width)])
        yield from _output(detail, plain(output, BAD)) if failed else ()
    elif path and output and not failed and detail.event.name.lower() in READERS:
        yield from (title, *_code(output, path, given.get("offset") or given.get("start_line"), width))
    else:
        for name, value in given.items():
            yield one_line(f"{name} ", ACCENT) + plain(
                texts.get(name) or json.dumps(value, ensure_ascii=False)
            )
        yield from () if given else [plain(detail.arguments)]
        yield from _output(detail, answer_text(output))


def _replacements(given: dict[str, Any]) -> list[tuple[str, str]]:
    edits = given["edits"] if isinstance(given.get("edits"), list) else []
    pairs: list[tuple[object, object]] = [("", given.get("content"))]
    for edit in (given, *(edit for edit in edits if isinstance(edit, dict))):
        pairs += [(edit.get(old), edit.get(new)) for old, new in REPLACEMENT_KEYS]
    return [(old, new) for old, new in pairs if isinstance(old, str) and isinstance(new, str)]


def _diffs(edits: list[tuple[str, str]], path: str, width: int) -> Iterator[Content]:
    for old, new in edits:
        yield Content()
        yield from Diff(old, new, _language(path), first_line=0).lines(width, MAX_CODE_ROWS, whole=True)


def _code(text: str, path: str, start: object, width: int) -> list[Content]:
    """Some clients number the lines that they read, and some say where they began."""
    numbers = [int(number) for number in _NUMBERED.findall(text)[:3] if len(number) < 10]
    if (
        _NUMBERED.match(text)
        and numbers[1:]
        and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    ):
        text, start = _NUMBERED.sub("", text), numbers[0]
    first = start if isinstance(start, int) and 0 < start < 10**9 else 1
    # After a cut, the numbers would be wrong.
    first = 0 if " characters not kept]" in text else first
    return Diff(text, text, _language(path), [], first).lines(width, MAX_CODE_ROWS, whole=True)


def _language(path: str) -> str:
    lexer = find_lexer_class_for_filename(path.rpartition("/")[2])
    return lexer.aliases[0] if lexer and lexer.aliases else ""


def _coloured(text: str, language: str) -> list[Content]:
    document = Document(text, language)
    return [document.line(index) for index in range(len(document.lines))]


def _heading(title: str) -> Content:
    return plain(title, f"bold {MUTED}")


def _output(detail: EventDetail, text: Content) -> list[Content]:
    heading = f"Output, about {counted(detail.event.tokens, 'token')}" if detail.output else "No output"
    return [Content(), _heading(heading), *[text] * bool(text)]
