"""Options and output that the commands share."""

import json

import click

from ctxdeck.engine.api.text import printable
from ctxdeck.engine.client import Answer

project_option = click.option(
    "--project",
    metavar="DIR",
    type=click.Path(file_okay=False),
    help="The project's root. Default: the enclosing git worktree, else this folder.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the typed result as JSON.")


def show(answer: Answer, as_json: bool) -> None:
    for warning in answer.warnings:
        note(f"Warning: {warning}")
    if as_json:
        click.echo(json.dumps(answer.data, indent=2))
    else:
        say(answer.text)


def say(text: str) -> None:
    click.echo(printable(text))


def note(text: str) -> None:
    """For the person, not for a pipe."""
    click.echo(printable(text), err=True)
