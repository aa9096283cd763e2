import json
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from ctxdeck.app.cli.shared import json_option, note, project_option, say
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.locations import project_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ctxdeck.app.local_checks import CheckReport
    from ctxdeck.engine.api.memory import Memory

BREACH, CANNOT_CHECK = 1, 2
NAMED_PATHS = 5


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
def command(staged: bool, since: str, file: Path | None, project: str | None, as_json: bool) -> None:
    """Check uncommitted work, new files included, against your decisions.

    Exits 1 if an added line breaks a check, and 2 if the check could not be made. Where there is no decision of
    yours, as in CI, it uses the file that `memory.decisions_file` names.
    """
    if staged and since:
        raise click.UsageError("Give --staged or --since, not both.")

    import msgspec

    from ctxdeck.app.local_checks import run_checks
    from ctxdeck.engine.memory.decisions.breaches import TOO_SLOW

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


def _lines(report: "CheckReport") -> Iterator[str]:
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


def _named(decision: "Memory") -> str:
    from ctxdeck.engine.memory.sharing.shared_decision import on_one_line

    name = f"#{decision.id}" if decision.id else decision.uid
    why = f"\n  because {on_one_line(decision.reason)}" if decision.reason and decision.forbid else ""
    check = f"\n  forbids {decision.forbid}" if decision.forbid else ""
    return f"{on_one_line(decision.text)} ({name}){why}{check}"
