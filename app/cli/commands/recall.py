import click

from ctxdeck.app.cli.shared import json_option, project_option, show
from ctxdeck.engine.client import Client


@click.command("recall")
@click.argument("topic", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="How many hits. Default: 7.")
@project_option
@json_option
def command(topic: tuple[str, ...], limit: int | None, project: str | None, as_json: bool) -> None:
    """Search decisions, code areas, facts and past turns.

    Finding nothing is not a failure.
    """
    show(Client(project, passive=True).call("session_recall", topic=" ".join(topic), limit=limit), as_json)
