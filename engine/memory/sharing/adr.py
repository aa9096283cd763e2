"""Reading architecture decision records, in Michael Nygard's form and as MADR."""

import itertools
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

from markdown_it import MarkdownIt

from ctxdeck.engine.api.memory import State
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.memory.records import uid_of
from ctxdeck.engine.memory.sharing.markdown import MAX_BYTES, MAX_ENTRIES
from ctxdeck.engine.memory.sharing.offering import SharedDecision
from ctxdeck.engine.memory.sharing.shared_file import read_bytes
from ctxdeck.engine.workspace.decoding import decode

DECISION_CHARS = 500
REASON_CHARS = 400
MARKDOWN = (".md", ".markdown", ".mdx")
OTHER_MARKUP = (".rst", ".adoc", ".asciidoc", ".txt", ".org")

_FRONT_MATTER = re.compile(r"\A\s*---\n(.*?)\n---\s*\n", re.DOTALL)
_STATUS_LINE = re.compile(r"^[-*+>|\s]*status[*_\s]*[:|][*_\s]*(.+)", re.IGNORECASE | re.MULTILINE)
_NOT_A_RECORD = re.compile(
    r"(?:readme|_?index|contributing|(?:.*[-_ ])?template(?:-(?:bare|minimal))*)$|[nx]{3,}\b", re.I
)
_NUMBERING = re.compile(
    r"^\W*(?:(?:adr|decision record)[-_ #]*\d*|\d+)[\]).:]*\s*[-–—:.]?\s+|\s*\{#.*\}$", re.IGNORECASE
)
_DECISION = re.compile(
    r"(?:the |our |final |proposed )?(?:decisions?|decision outcome|outcome|chosen option|resolution)"
)
_CHOSEN = re.compile(
    r"(?:the )?chosen (?:option|alternative)(?: is)?:?\s*([\"“].+?[\"”].*?|.+?)(?:,? because\b:?\s*(.*))?",
    re.I | re.S,
)
_LINK = re.compile(r"!?\[([^\[\]]*)\](?:\([^()]*\)|\[[^\[\]]*\])")
_REFERENCE = r"[^\n\d(]*?(?:\[[^\]]*\]\((?:[^)]*/)?([^)#]+)[^)]*\)|(\d+))"
_SUPERSEDED_BY = re.compile(rf"(?:super[sc]e+ded|replaced) by{_REFERENCE}", re.IGNORECASE)
_SUPERSEDES = re.compile(rf"(?<!partially )(?<!partly )\bsuper[sc]e+des{_REFERENCE}", re.IGNORECASE)
# The first that matches wins: "Accepted" often stays above a later "Superseded by".
_STATES: tuple[tuple[State, str], ...] = (
    ("superseded", r"(?<!partially )(?<!partly )\b(?:super[sc]e+ded|replaced by)\b(?! in part)"),
    ("retracted", r"\b(?:deprecated|obsolete|withdrawn|retired|reverted|abandoned)\b"),
    ("rejected", r"\b(?:rejected|declined|not accepted)\b"),
    (
        "active",
        r"\b(?:accepted|approved|adopted|implemented|decided|agreed|active|done|final|amended|partly|partially)\b",
    ),
)


class NotARecord(Exception):
    pass


@dataclass(frozen=True)
class _Record:
    decision: SharedDecision
    path: Path
    status: str


def read_records(place: Path, root: Path) -> tuple[list[SharedDecision], list[str]]:
    """Those in a folder and below it, or one file. Also gives each file that was passed over, and why."""
    found: list[_Record] = []
    problems = []
    for path in _files(place):
        name = path.relative_to(root if path.is_relative_to(root) else place.parent).as_posix()
        try:
            if path != place and path.is_symlink():
                raise NotARecord("it is a link")
            if path.suffix.lower() not in MARKDOWN:
                raise NotARecord("it is not Markdown")
            if len(raw := read_bytes(path, name)) > MAX_BYTES:
                raise NotARecord(f"it is over {MAX_BYTES // 10**6} MB")
            found.append(_read(path, name, decode(raw) or ""))
        except (NotARecord, EngineError) as why:
            problems.append(f"Skipped {name}: {str(why).rstrip('.')}.")
    decisions = {each.path: each.decision for each in found}
    for each in found:
        for target in _referred(each, _SUPERSEDED_BY, found):
            if each.decision.state == "superseded":
                decisions[each.path] = replace(decisions[each.path], successor=target.decision.uid)
        for target in _referred(each, _SUPERSEDES, found):
            if each.decision.state != "rejected" and not each.decision.undecided:
                decisions[target.path] = replace(
                    target.decision, state="superseded", successor=each.decision.uid
                )
    return list(decisions.values()), problems


def _files(place: Path) -> list[Path]:
    if not place.is_dir():
        return [place]
    found = []
    for folder, folders, names in os.walk(place):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
        paths = (Path(folder, name) for name in names if name.lower().endswith((*MARKDOWN, *OTHER_MARKUP)))
        found += [
            path for path in paths if not _NOT_A_RECORD.match(path.stem) or _is_numbered_folder(path, place)
        ]
        if len(found) > MAX_ENTRIES:
            raise EngineError(
                "bad_argument", f"{place} holds over {MAX_ENTRIES:,} documents. Name the records' folder."
            )
    return sorted(found)


def _is_numbered_folder(path: Path, place: Path) -> bool:
    """Some projects give each record a folder, with the record as its README."""
    return path.parent != place and path.stem.lower() in ("readme", "index") and _number(path) is not None


def _number(path: Path) -> int | None:
    name = path.parent.name if path.stem.lower() in ("readme", "index") else path.stem
    found = re.search(r"\d{1,14}", name)
    return int(found[0]) if found else None


def _read(path: Path, name: str, text: str) -> _Record:
    matter = _FRONT_MATTER.match(text)
    front, body = (matter[1], text[matter.end() :]) if matter else ("", text)
    title, sections = _sections(body)
    named = re.search(r"^title:\s*[\"']?(.+?)[\"']?\s*$", front, re.MULTILINE)
    title = _NUMBERING.sub("", _plain(title or (named[1] if named else ""))).strip(" .:")
    decided = next(
        (blocks for heading, blocks in sections.items() if _DECISION.fullmatch(heading) and blocks), []
    )
    decided = decided or sections.get("proposal", [])
    if not decided:
        raise NotARecord("it has no section named Decision or Decision Outcome")
    preamble = f"{front}\n" + "\n".join(sections.get("", ()))
    status = "\n".join([*_STATUS_LINE.findall(preamble), *sections.get("status", ())])
    words = _LINK.sub("", status).lower()
    state = next((state for state, cue in _STATES if re.search(cue, words)), None)
    if "accepted" in words and "rejected" in words and re.search(r"[|/]", words):
        raise NotARecord("its status still lists the template's choices")
    context = next((blocks for heading, blocks in sections.items() if heading.startswith("context")), [])
    said, reason = _joined(decided), _joined(sections.get("rationale") or context)
    if chosen := _CHOSEN.fullmatch(said):
        said, reason = re.sub(r'^["“](.*?)["”]', r"\1", chosen[1]), chosen[2] or reason
    said = _opening(said, DECISION_CHARS)
    if title and said.lower().rstrip(".") != title.lower():
        said = f"{title[:DECISION_CHARS]}: {said}"
    reason = f"{_opening(reason.removeprefix('• '), REASON_CHARS)} (See {name}.)".strip()
    undecided = bool(status.strip()) and state is None
    decision = SharedDecision(
        uid_of(f"\0{name}"), said, reason, state=state or "active", undecided=undecided, origin=name
    )
    return _Record(decision, path, f"{preamble}\n{status}")


def _sections(text: str) -> tuple[str, dict[str, list[str]]]:
    """The title, and the paragraphs under each heading, its subheadings' included. Code and comments are left out."""
    title, level = "", 0
    sections: dict[str, list[str]] = {"": []}
    open_sections: dict[int, str] = {}
    tokens = MarkdownIt().disable("inline").parse(text)
    for opening, token in itertools.pairwise(tokens):
        if token.type != "inline":
            continue
        if opening.type != "heading_open":
            bullet = "• " * (opening.level > 0)
            for heading in open_sections.values() or [""]:
                sections[heading].append(
                    bullet + token.content if heading not in ("", "status") else token.content
                )
            continue
        heading, _, rest = re.sub(r"^[\d.\W]+|\s*\{#.*", "", _plain(token.content)).lower().partition(":")
        heading, level = heading.strip(), int(opening.tag[1])
        known = (
            heading == "status"
            or heading.startswith("context")
            or (_DECISION.fullmatch(heading) and not rest)
        )
        if not title and len(sections) == 1 and not known:
            title = token.content
            continue
        open_sections = {
            depth: name for depth, name in open_sections.items() if depth < level and name != "status"
        }
        # MADR nests these under the outcome.
        if heading.endswith(("consequences", "confirmation")):
            open_sections = {}
        open_sections[level] = heading
        sections.setdefault(heading, []).extend(
            [token.content.partition(":")[2]] if heading == "status" else []
        )
    return title, sections


def _referred(record: _Record, pattern: re.Pattern[str], among: list[_Record]) -> list[_Record]:
    found = []
    for link, number in pattern.findall(record.status):
        wanted = int(number[:14]) if number else _number(Path(unquote(link)))
        named = [each for each in among if each.path.name == unquote(link)]
        numbered = [each for each in among if wanted is not None and _number(each.path) == wanted]
        beside = [each for each in numbered if each.path.parent == record.path.parent]
        matches = next((group for group in (named, beside, numbered) if len(group) == 1), [])
        found += [each for each in matches if each is not record]
    return found


def _joined(blocks: list[str]) -> str:
    return _plain(" ".join(block for block in blocks if not block.startswith("|"))).removeprefix("• ")


def _plain(source: str) -> str:
    return " ".join(re.sub(r"\*\*|<!--.*?-->", "", _LINK.sub(r"\1", source), flags=re.DOTALL).split())


def _opening(text: str, limit: int) -> str:
    """Whole sentences, if any fit."""
    if len(text) <= limit:
        # What a colon leads to was code or a table.
        return f"{text} …" if text.endswith(":") else text
    ends = [found.end() for found in re.finditer(r"[.!?](?= [A-Z•])|(?= •)", text[: limit + 2])]
    return f"{text[: ends[-1]] if ends and ends[-1] > limit / 4 else text[:limit].rpartition(' ')[0]} …"
