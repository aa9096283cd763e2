import json
import sys
from dataclasses import asdict

import click

from ctxdeck.app.agents.doctor import Finding, examine
from ctxdeck.app.cli.shared import json_option, project_option, say
from ctxdeck.engine.api.text import printable

COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}
VERDICT_WIDTH, SUBJECT_WIDTH = 9, 13


@click.command("doctor")
@project_option
@json_option
def command(project: str | None, as_json: bool) -> None:
    """Check the engine, the index, the model and each agent's wiring. Exits 1 on a problem."""
    findings = []
    for finding in examine(project):
        findings.append(finding)
        if not as_json:
            _show(finding)
    if as_json:
        click.echo(json.dumps({"findings": list(map(asdict, findings))}, indent=2))
    sys.exit(1 if any(finding.verdict == "problem" for finding in findings) else 0)


def _show(finding: Finding) -> None:
    verdict = click.style(finding.verdict.ljust(VERDICT_WIDTH), fg=COLOURS[finding.verdict])
    click.echo(verdict + finding.subject.ljust(SUBJECT_WIDTH) + printable(finding.detail))
    if finding.remedy:
        say(" " * (VERDICT_WIDTH + SUBJECT_WIDTH) + finding.remedy)
