"""Options and output that the commands share."""

import json
from collections.abc import Iterable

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
    warn(answer.warnings)
    report(answer.data, answer.text, as_json)


def report(data: object, text: str, as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(data, indent=2))
    else:
        say(text)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        note(f"Warning: {warning}")


def say(text: str) -> None:
    click.echo(printable(text))


def note(text: str) -> None:
    """For the person, not for a pipe."""
    click.echo(printable(text), err=True)
