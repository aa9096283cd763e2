"""Commands that make a decision, and check work against those made."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import click
import msgspec

from ctxdeck.app.cli.shared import json_option, note, project_option, say
from ctxdeck.app.local_checks import CheckReport, run_checks
from ctxdeck.engine.api.memory import Memory, MemoryDetail, visible
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.client import Client
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.local_memory import LocalMemory
from ctxdeck.engine.locations import project_root
from ctxdeck.engine.memory.decisions.breaches import TOO_SLOW
from ctxdeck.engine.memory.sharing.offering import on_one_line
from ctxdeck.engine.system.terminal import discard_typed_keys

BREACH, CANNOT_CHECK = 1, 2
NAMED_PATHS = 5


@click.command("decide")
@click.argument("text", nargs=-1, required=True)
@click.option("--because", "reason", default="", metavar="REASON", help="Why.")
@click.option("--anchor", "anchors", multiple=True, metavar="PATH[:SYMBOL]", help="Code that it is about.")
@click.option("--replaces", type=click.IntRange(min=1), metavar="ID", help="A decision that it supersedes.")
@click.option("--forbid", default="", metavar="REGEX", help="What no line added under its anchors may match.")
@click.option("--pin", is_flag=True, help="Put it first in every session's opening block.")
@project_option
def decide(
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


def _approved(draft: MemoryDetail) -> bool:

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


@click.command("check")
@click.option("--staged", is_flag=True, help="Only what is staged.")
@click.option("--since", default="", metavar="REF", help="All that has changed since this branch left REF.")
@click.option(
    "--file",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Take the decisions from this file, and use no memory.",
)
@project_option
@json_option
def check(staged: bool, since: str, file: Path | None, project: str | None, as_json: bool) -> None:
    """Check uncommitted work, new files included, against your decisions.

    Exits 1 if an added line breaks a check, and 2 if the check could not be made. Where there is no decision of
    yours, as in CI, it uses the file that `memory.decisions_file` names.
    """
    if staged and since:
        raise click.UsageError("Give --staged or --since, not both.")

    try:
        report = run_checks(Path(project_root(project)), since=since, staged=staged, file=file)
    except EngineError as error:
        note(f"Error: {error.message}")
        sys.exit(CANNOT_CHECK)
    if as_json:
        fields = msgspec.to_builtins(report)
        click.echo(json.dumps(fields.pop("found") | fields, indent=2))
    else:
        say("\n".join(_lines(report)))
    too_slow = any(TOO_SLOW in why for why in report.found.unchecked)
    sys.exit(BREACH if report.found.breaches else CANNOT_CHECK if too_slow else 0)


def _lines(report: CheckReport) -> Iterator[str]:
    found = report.found
    for each in found.touched:
        if each.breaches:
            yield f"Broken: {_named(each.decision)}"
            yield from (f"{breach.path}:{breach.line}: {breach.text}" for breach in each.breaches)
            yield from [f"… and {counted(each.more_breaches, 'more line')}"] * bool(each.more_breaches)
            yield ""
        else:
            rest = f" and {len(each.paths) - NAMED_PATHS} more" if len(each.paths) > NAMED_PATHS else ""
            yield f"Touched, in {', '.join(each.paths[:NAMED_PATHS])}{rest}: {_named(each.decision)}"
    yield from (f"This change removes or narrows a check: {_named(each)}" for each in report.removed)
    yield from (f"Not checked: {why}" for why in found.unchecked)
    yield from report.notes
    outcome = counted(found.breaches, "breach", "breaches") if found.breaches else "No breach"
    if report.checks:
        yield f"{outcome} of {counted(report.checks, 'check')} from {report.source}."
    else:
        yield f"No decision in {report.source} has a check. `ctxdeck decide --forbid REGEX` makes one."


def _named(decision: Memory) -> str:

    name = f"#{decision.id}" if decision.id else decision.uid
    why = f"\n  because {on_one_line(decision.reason)}" if decision.reason and decision.forbid else ""
    check = f"\n  forbids {decision.forbid}" if decision.forbid else ""
    return f"{on_one_line(decision.text)} ({name}){why}{check}"
