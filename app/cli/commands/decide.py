import sys

import click

from ctxdeck.app.cli.shared import project_option, say
from ctxdeck.engine.client import Client, EngineError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ctxdeck.engine.api.memory import MemoryDetail


@click.command("decide")
@click.argument("text", nargs=-1, required=True)
@click.option("--because", "reason", default="", metavar="REASON", help="Why.")
@click.option("--anchor", "anchors", multiple=True, metavar="PATH[:SYMBOL]", help="Code that it is about.")
@click.option("--replaces", type=click.IntRange(min=1), metavar="ID", help="A decision that it supersedes.")
@click.option("--forbid", default="", metavar="REGEX", help="What no line added under its anchors may match.")
@click.option("--pin", is_flag=True, help="Put it first in every session's opening block.")
@project_option
def command(
    text: tuple[str, ...],
    reason: str,
    anchors: tuple[str, ...],
    replaces: int | None,
    forbid: str,
    pin: bool,
    project: str | None,
) -> None:
    """Record a decision as the owner, after showing it and asking.

    It needs a terminal: only a person can make an owner decision.
    """
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        advice = "A script or an agent can propose a decision with `ctxdeck call record_decision`."
        raise EngineError("no_terminal", f"`ctxdeck decide` needs a person at a terminal. {advice}")

    import msgspec

    from ctxdeck.engine.api.memory import MemoryDetail
    from ctxdeck.engine.local_memory import LocalMemory

    client = Client(project, passive=True)
    answer = client.call(
        "draft_decision",
        decision=" ".join(text),
        reason=reason,
        anchors=anchors,
        replaces=replaces,
        forbid=forbid,
        pin=pin,
    )
    draft = msgspec.convert(answer.data, MemoryDetail)
    if not _approved(draft):
        say("Nothing was recorded.")
        sys.exit(1)
    with LocalMemory(client.root).owner() as owner:
        say(f"Recorded decision #{owner.confirm(draft).id} as by=owner.")


def _approved(draft: "MemoryDetail") -> bool:
    from ctxdeck.engine.api.memory import visible
    from ctxdeck.engine.system.terminal import discard_typed_keys

    rows = [("Decision", draft.memory.text), ("Because", draft.memory.reason)]
    rows += [("Anchor", code.anchor.name) for code in draft.code]
    if found := draft.matches:
        scope = "under its anchors" if draft.code else "anywhere"
        rows += [("Forbids", draft.memory.forbid), ("", f"in lines added {scope}"), ("Today", found.summary)]
        rows += [("", f"{each.path}:{each.line}: {each.text}") for each in found.first]
    rows += [("Pinned", "first in every session's opening block" * draft.memory.pinned)]
    if draft.replaces and draft.replaces.forbid not in ("", draft.memory.forbid):
        rows += [("Drops", f"the check {draft.replaces.forbid}")]
    for title, others in (("Replaces", [draft.replaces]), ("Conflict?", draft.conflicts)):
        rows += [
            (title, f"#{other.id} ({other.state}, by={other.by}) {other.text}") for other in others if other
        ]
    rows += [("Warning", warning) for warning in draft.warnings]
    for title, value in rows:
        if value:
            click.echo(f"{click.style(f'{title:<10}', bold=True)}{visible(value)}")
    # Keys that were typed before the text was on screen are no answer to it.
    discard_typed_keys()
    return click.confirm("Record exactly this as your decision?", default=False)
