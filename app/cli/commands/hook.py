import click

from ctxdeck.app.agents.hook.clients import hook_clients
from ctxdeck.app.agents.hook.process import run_and_exit
from ctxdeck.app.cli.shared import project_option


# `main` runs the hook before click is imported. This gives it its help and its completion.
@click.command("hook")
@click.argument("client", required=False, type=click.Choice(hook_clients()))
@click.argument("event", required=False)
@project_option
def command(client: str | None, event: str | None, project: str | None) -> None:
    """Answer one hook event of an agent, read from standard input. Always exits 0.

    EVENT is for Copilot CLI, whose events do not name themselves.
    """
    run_and_exit([client or "", event or "", *(["--project", project] if project else [])])
