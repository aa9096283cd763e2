"""Memories as a model or a terminal reads them: a label of ours, then the stored text as one quoted string."""

import json
import re
import time

from msgspec.structs import replace

from ctxdeck.engine.api.memory import (
    DecisionCheck,
    Memory,
    MemoryDetail,
    MemoryList,
    Recall,
    Recorded,
    is_hidden,
    shown_hash,
)
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.memory.privacy import one_line

BRIEF_CHARS = 200
OWNER_CHARS = 600
SHOWN_PLACES = 5
MAX_RECALL_CHARS = 9000
NO_MATCH = "Nothing is remembered about that. Try other words; decisions appear here once they are recorded."
SESSION_ID_CHARS = 8
CLIENT_CHARS = 20
NAMED_ANCHORS = 3

_UNUSUAL = re.compile("[^ -~]")
_IMITATION = re.compile(
    r"=(?=\s*(?:owner|agent))|<(?=/?ctxdeck)|\[(?=\s*(?:decision|withdrawal|area|fact|turn)\s*#)",
    re.IGNORECASE,
)


def quote(text: str) -> str:
    """A JSON string, so nothing is lost. It holds no line break and nothing that reads as a label."""
    quoted = json.dumps(text, ensure_ascii=False)
    return defused(
        _UNUSUAL.sub(lambda found: _escaped(found[0]) if is_hidden(found[0]) else found[0], quoted)
    )


def defused(text: str) -> str:
    return _IMITATION.sub(lambda found: _escaped(found[0]), text)


def plain(name: str) -> str:
    """A path or a name, quoted only if it could be mistaken for something else."""
    return name if re.fullmatch(r"[\w./:@+-]+", name, re.ASCII) else quote(name)


def label(memory: Memory, *, brief: bool = False) -> str:
    parts = [f"{memory.kind} #{memory.id}"]
    if not brief or (memory.source != "manual" and memory.by != "owner"):
        parts.append(f"src={memory.source}")
    parts += [
        f"by={memory.by}",
        time.strftime("%Y-%m-%d", time.localtime(memory.confirmed or memory.created)),
    ]
    if memory.scope == "profile":
        parts.append("profile")
    if memory.state != "active":
        parts.append(memory.state)
    if memory.client and not brief:
        parts.append(f"via:{_token(memory.client[:CLIENT_CHARS])}")
    if memory.session and not brief:
        parts.append(f"sid:{_token(memory.session[:SESSION_ID_CHARS])}")
    return f"[{' '.join(parts)}]"


def memory_line(memory: Memory, limit: int = 0) -> str:
    """With a `limit`, the label is brief and each text is cut to that many characters."""

    def said(text: str) -> str:
        return quote(one_line(text, limit) if 0 < limit < len(text) else text)

    parts = [label(memory, brief=bool(limit))]
    if memory.kind in ("area", "fact"):
        parts.append(f"{plain(memory.key)}:")
    parts.append(said(memory.text))
    if memory.state == "rejected":
        who = "the owner rejected this" if memory.rejected else "an imported file says that this was rejected"
        why = f", because {said(memory.rejection)}" if memory.rejection else ""
        return " ".join([*parts, f"({who}{why})"])
    if memory.reason:
        parts.append(f"because {said(memory.reason)}")
    if memory.forbid and (memory.by == "owner" or not limit):
        parts.append(f"({'forbids' if memory.by == 'owner' else 'would forbid'} {quote(memory.forbid)})")
    if memory.conflicts_with:
        parts.append(f"(may conflict with {', '.join(f'#{number}' for number in memory.conflicts_with)})")
    if memory.replaces and memory.inbox:
        parts.append(f"(proposed in place of #{memory.replaces}, which stands until the owner agrees)")
    if memory.kind == "decision" and memory.anchors and not limit:
        names = [plain(anchor.name) for anchor in memory.anchors]
        rest = f" and {len(names) - NAMED_ANCHORS} more" if len(names) > NAMED_ANCHORS else ""
        parts.append(f"at {', '.join(names[:NAMED_ANCHORS])}{rest}")
    if moved := next((anchor for anchor in memory.anchors if anchor.drifted), None):
        fate = f"{plain(moved.name)} {'has changed' if moved.status == 'changed' else 'is gone'}"
        whose_task = "" if limit else ", and that code needs review by the owner"
        stands = f"(still stands; {fate} since it was confirmed{whose_task})"
        parts.append(stands if memory.review else f"({fate} since)")
    return " ".join(parts)


def _token(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def _escaped(character: str) -> str:
    return f"\\u{ord(character):04x}" if character.isascii() else json.dumps(character)[1:-1]


def delivery_key(memory: Memory) -> str:
    """A decision is news again once it is confirmed, reworded or flagged for review."""
    return f"{memory.id} {shown_hash(memory)[:12]} {memory.review}"


def recorded_text(recorded: Recorded) -> str:
    memory = recorded.memory
    if recorded.outcome == "rejected":
        advice = "Do not act on it." if memory.rejected else "Ask before acting on it."
        lines = [f"Not recorded. {advice} {memory_line(memory, BRIEF_CHARS)}"]
    elif recorded.outcome == "reinforced":
        lines = [f"Already known, and now reinforced: {label(memory)}"]
    elif recorded.outcome == "proposed":
        stands = f"#{memory.replaces} stands until the owner agrees."
        lines = [f"Proposed {label(memory)}. {stands}"]
    else:
        lines = [f"{recorded.outcome.capitalize()} {label(memory)}"]
    if recorded.outcome in ("recorded", "proposed"):
        if memory.anchors:
            lines.append(f"Anchored to {', '.join(plain(anchor.name) for anchor in memory.anchors)}")
        if memory.forbid:
            lines.append("Its check binds only once the owner has confirmed it.")
        if memory.inbox == "asked":
            lines.append("The owner has been asked. Until they confirm it, it is not settled.")
    lines += _conflict_lines(recorded.conflicts)
    if any(other.state == "active" for other in recorded.conflicts):
        lines.append("If yours replaces one of these, record it again with `replaces`.")
    return "\n".join([*lines, *(defused(" ".join(warning.split())) for warning in recorded.warnings)])


def anchored_text(found: list[Memory], more: int) -> str:
    if not found:
        return ""
    lines = [memory_line(memory, BRIEF_CHARS) for memory in found]
    lines += [f"[{more} more: session_recall with the file's name]"] if more else []
    return _tagged(lines)


def prompt_text(found: list[Memory]) -> str:
    lines = [memory_line(memory, OWNER_CHARS) for memory in found]
    return (
        _tagged(["The owner has ruled on this. If the request goes against it, say so first.", *lines])
        if found
        else ""
    )


def edits_text(found: DecisionCheck) -> str:
    broken = [each for each in found.touched if each.breaches]
    touched = [each for each in found.touched if not each.breaches]
    lines = []
    if broken:
        lines += [
            "Lines added in this turn break a decision of the owner's, which stands.",
            check_text(DecisionCheck(broken, 0)),
        ]
        lines.append(
            "Nothing was undone. Rework these lines now. If the task needs them, ask the user, "
            "or propose a change with record_decision and `replaces`."
        )
    if touched:
        lines.append(
            "You changed code under a decision of the owner's, which still stands. Be sure to keep to it."
        )
        lines.append(check_text(DecisionCheck(touched, 0)))
    lines += [check_text(DecisionCheck([], 0, found.unchecked))] if found.unchecked else []
    return _tagged(lines) if lines else ""


def _tagged(lines: list[str]) -> str:
    return "\n".join(["<ctxdeck-decisions>", *lines, "</ctxdeck-decisions>"])


def check_text(found: DecisionCheck) -> str:
    """What a diff does to the owner's decisions. Empty if nothing."""
    lines = []
    for each in found.touched:
        decision = memory_line(replace(each.decision, anchors=[]), OWNER_CHARS)
        if each.breaches:
            lines.append(f"Breaks {decision}")
            lines += [
                f"  {plain(one.path)}:{one.line} {defused(one.text)}" for one in each.breaches[:SHOWN_PLACES]
            ]
            if more := len(each.breaches[SHOWN_PLACES:]) + each.more_breaches:
                lines.append(f"  [{counted(more, 'more line')}: `ctxdeck check` lists them]")
        else:
            rest = f" and {len(each.paths) - SHOWN_PLACES} more" if len(each.paths) > SHOWN_PLACES else ""
            lines.append(f"Touches {decision} in {', '.join(map(plain, each.paths[:SHOWN_PLACES]))}{rest}")
    lines += [f"[not checked: {defused(why)}]" for why in found.unchecked[:SHOWN_PLACES]]
    if more := len(found.unchecked[SHOWN_PLACES:]):
        lines.append(f"[{more} more not checked: `ctxdeck check` lists them]")
    return "\n".join(lines)


def recall_text(found: Recall, notices: list[str]) -> str:
    lines = list(map(memory_line, found.hits))
    if sum(map(len, lines)) > MAX_RECALL_CHARS:
        lines[1:] = [memory_line(hit, BRIEF_CHARS) for hit in found.hits[1:]]
        lines.append("[texts ending in … are cut: recall one by its words to see it whole]")
    if rest := found.total - len(found.hits):
        lines.append(f"[{counted(rest, 'weaker match', 'weaker matches')} or more: narrow the topic]")
    return "\n".join([*(f"[{notice}]" for notice in notices), *(lines or [NO_MATCH])])


def list_text(listed: MemoryList, offset: int) -> str:
    lines = list(map(memory_line, listed.memories))
    if (shown := offset + len(lines)) < listed.total:
        lines.append(f"[{listed.total - shown} more: offset={shown}]")
    return "\n".join(lines) or "None."


def detail_text(detail: MemoryDetail) -> str:
    lines = [memory_line(detail.memory), *_conflict_lines(detail.conflicts)]
    lines += [f"Replaces {memory_line(detail.replaces, BRIEF_CHARS)}"] if detail.replaces else []
    steps = ", ".join(f"{plain(step.action)} ({plain(step.actor)})" for step in detail.history)
    return "\n".join([*lines, f"History: {steps}"] if steps else lines)


def _conflict_lines(conflicts: list[Memory]) -> list[str]:
    return [
        f"{'Close to a rejection' if other.state == 'rejected' else 'Possible conflict'}: "
        f"{memory_line(other, BRIEF_CHARS)}"
        for other in conflicts
    ]
