"""Memories as a model reads them: a label of ours, then the stored text as one quoted string."""

import json
import re
import time

from ctxdeck.engine.api.memory import Memory, is_hidden
from ctxdeck.engine.memory.privacy import one_line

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
