import click

from ctxdeck.app.cli.shared import json_option, project_option, show
from ctxdeck.engine.client import Client


@click.command("savings")
@click.option("--all", "all_projects", is_flag=True, help="Add up every project on this machine.")
@click.option(
    "--days", type=click.IntRange(1, 10_000), metavar="N", help="Only the last N days. Default: all time."
)
@click.option(
    "--session",
    is_flag=False,
    flag_value="",
    metavar="[ID]",
    help="Show where a session's tokens went instead. Default: the latest session.",
)
@project_option
@json_option
def command(
    all_projects: bool, days: int | None, session: str | None, project: str | None, as_json: bool
) -> None:
    """Show the tokens and dollars saved, net of ctxdeck's own costs."""
    client = Client(project, passive=True)
    if session is None:
        show(client.call("savings", all_projects=all_projects, days=days), as_json)
    elif all_projects or days:
        raise click.UsageError("--session shows one whole session, so it goes with neither --all nor --days.")
    else:
        show(client.call("token_use", session_id=session), as_json)
