"""A decision as a file states it."""

from dataclasses import dataclass

from ctxdeck.engine.api.memory import Memory, State, visible
from ctxdeck.engine.memory import records
from ctxdeck.engine.memory.decisions.anchored_code import WorktreeCode
from ctxdeck.engine.memory.privacy import Scrubber

Version = tuple[str, ...]
RETIRED: Version = ()


@dataclass(frozen=True)
class SharedDecision:
    uid: str
    text: str
    reason: str = ""
    anchors: tuple[str, ...] = ()
    forbid: str = ""
    state: State = "active"
    successor: str = ""
    replaces: tuple[str, ...] = ()
    undecided: bool = False
    """Its own authors have not accepted it yet."""
    origin: str = ""
    """The file that it is in."""
    line: int = 0

    def as_proposal(self, code: WorktreeCode, scrub: Scrubber) -> Memory:
        places = (name.partition(":") for name in map(scrub.text, self.anchors))
        anchors = (
            code.anchor(f"{path.rstrip('/')}/") or code.anchor_named(path, symbol)
            for path, _, symbol in places
        )
        text, reason = scrub.text(self.text), scrub.text(self.reason)
        return Memory(
            *(0, "decision", text, "agent", reason, scrub.text(self.origin), "import", self.state),
            inbox="" if self.state != "active" else "deferred" if self.undecided else "waiting",
            anchors=list({anchor.name: anchor for anchor in anchors}.values()),
            uid=self.uid,
            forbid=self.forbid,
            rejection=reason if self.state == "rejected" else "",
            variant=records.variant_of(self.text, text),
        )


def version_of(memory: Memory) -> Version:
    """Equal for two decisions that a file would state alike."""
    if memory.state != "active":
        return RETIRED
    return wording_of(memory)


def wording_of(memory: Memory) -> Version:
    names = sorted(on_one_line(anchor.name) for anchor in memory.anchors)
    return (on_one_line(memory.text), on_one_line(memory.reason), memory.forbid, *names)


def on_one_line(text: str) -> str:
    return visible(" ".join(text.split()))
