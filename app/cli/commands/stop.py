import click

from ctxdeck.app.cli.shared import project_option, say
from ctxdeck.engine.client import Client


@click.command("stop")
@project_option
def command(project: str | None) -> None:
    """Stop this project's engine. The next client starts it again."""
    say("Stopped the engine." if Client(project).stop() else "No engine is running.")
