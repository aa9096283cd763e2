import click

from ctxdeck.app.agents.checking import is_check
from ctxdeck.app.cli.shared import json_option, project_option, show
from ctxdeck.engine.client import Client


@click.command("socket")
@project_option
@json_option
def command(project: str | None, as_json: bool) -> None:
    """Print the path of the engine's socket, starting the engine if need be."""
    answer = Client(project, passive=is_check()).call("attach")
    answer.text = answer.data["socket"]
    show(answer, as_json)
