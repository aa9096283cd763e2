"""Commands that connect an agent, and check the connection."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

import click

from ctxdeck.app.agents.doctor import Finding, examine
from ctxdeck.app.agents.setup.plans import AGENTS, Plan, apply_plan, plan_setup
from ctxdeck.app.cli.shared import json_option, note, project_option, say
from ctxdeck.engine.api.text import printable
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.locations import project_root

NAMES = [agent.name for agent in AGENTS]
COLOURS = {"+": "green", "-": "red", "@": "cyan"}
VERDICT_COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}
VERDICT_WIDTH, SUBJECT_WIDTH = 9, 13


@click.command("setup", epilog=f"AGENT is one of {', '.join(NAMES)}. Default: each one that is installed.")
@click.argument(
    "agent", required=False, shell_complete=lambda *given: [n for n in NAMES if n.startswith(given[2])]
)
@click.option("--remove", is_flag=True, help="Undo what setup did.")
@click.option("--local", is_flag=True, help="Wire this project alone, in its own files.")
@click.option("--dry-run", is_flag=True, help="Show the change and stop.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask. Without a terminal, it never asks.")
@project_option
def setup(
    agent: str | None, remove: bool, local: bool, dry_run: bool, yes: bool, project: str | None
) -> None:
    """Connect ctxdeck to a coding agent."""
    names = [agent] if agent else [known.name for known in AGENTS if remove or known.is_installed()]
    if not names:
        raise EngineError("no_agent", f"Found no agent on this machine. Name one: {', '.join(NAMES)}.")
    root = Path(project_root(project)) if local else None
    plans = [plan_setup(name, root=root, remove=remove) for name in names]
    pending = [plan for plan in plans if plan.changes]
    for plan in plans:
        _show(plan, remove)
    if remove and not pending:
        say("There is nothing to remove.")
    if pending and not dry_run:
        if not yes and sys.stdin.isatty():
            click.confirm("Apply this?", default=True, abort=True)
        for plan in pending:
            _apply(plan, remove)
    sys.exit(1 if any(plan.problems for plan in plans) else 0)


def _show(plan: Plan, remove: bool) -> None:
    if plan.changes:
        click.secho(plan.title, bold=True)
        for line in printable(plan.preview()).split("\n"):
            click.secho(f"  {line}", fg=COLOURS.get(line[:1]))
    elif not plan.problems and not remove:
        say(f"{plan.title} is already set up.")
    for problem in plan.problems:
        note(f"{plan.title}: {problem} Mend it, then run setup again.")


def _apply(plan: Plan, remove: bool) -> None:
    backups = apply_plan(plan)
    outcome = "no longer uses ctxdeck" if remove else "is set up"
    say(f"{plan.title} {'is only partly changed' if plan.problems else outcome}.")
    for backup in backups:
        say(f"  Backup: {backup}")
    for step in plan.steps:
        say(f"  Your part: {step}")


@click.command("doctor")
@project_option
@json_option
def doctor(project: str | None, as_json: bool) -> None:
    """Check the engine, the index, the model and each agent's wiring. Exits 1 on a problem."""
    findings = []
    for finding in examine(project):
        findings.append(finding)
        if not as_json:
            _show_finding(finding)
    if as_json:
        click.echo(json.dumps({"findings": list(map(asdict, findings))}, indent=2))
    sys.exit(1 if any(finding.verdict == "problem" for finding in findings) else 0)


def _show_finding(finding: Finding) -> None:
    verdict = click.style(finding.verdict.ljust(VERDICT_WIDTH), fg=VERDICT_COLOURS[finding.verdict])
    click.echo(verdict + finding.subject.ljust(SUBJECT_WIDTH) + printable(finding.detail))
    if finding.remedy:
        say(" " * (VERDICT_WIDTH + SUBJECT_WIDTH) + finding.remedy)
