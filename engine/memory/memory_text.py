"""The answers of memory's operations, as a model or a terminal reads them."""

from ctxdeck.engine.api.memory import Memory, MemoryDetail, MemoryList, Recall, Recorded, shown_hash
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.memory.labels import defused, label, memory_line, plain

BRIEF_CHARS = 200
MAX_RECALL_CHARS = 9000
NO_MATCH = "Nothing is remembered about that. Try other words; decisions appear here once they are recorded."


def delivery_key(memory: Memory) -> str:
    """A decision is news again once it is confirmed, reworded or flagged for review."""
    return f"{memory.id} {shown_hash(memory)[:12]} {memory.review}"


def recorded_text(recorded: Recorded) -> str:
    memory = recorded.memory
    if recorded.outcome == "rejected":
        lines = [
            f"Not recorded: the owner rejected this. Do not act on it. {memory_line(memory, BRIEF_CHARS)}"
        ]
    elif recorded.outcome == "reinforced":
        lines = [f"Already known, and now reinforced: {label(memory)}"]
    elif recorded.outcome == "proposed":
        stands = f"#{memory.replaces} is the owner's and stands until they agree."
        lines = [f"Proposed {label(memory)}. {stands}"]
    else:
        lines = [f"{recorded.outcome.capitalize()} {label(memory)}"]
    if recorded.outcome in ("recorded", "proposed"):
        if memory.anchors:
            lines.append(f"Anchored to {', '.join(plain(anchor.name) for anchor in memory.anchors)}")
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
    return "\n".join(["<ctxdeck-decisions>", *lines, "</ctxdeck-decisions>"])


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
        f"{'Close to what the owner rejected' if other.state == 'rejected' else 'Possible conflict'}: "
        f"{memory_line(other, BRIEF_CHARS)}"
        for other in conflicts
    ]
