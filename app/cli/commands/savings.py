import click

from ctxdeck.app.cli.shared import json_option, project_option, show
from ctxdeck.engine.client import Client


@click.command("savings")
@click.option("--all", "all_projects", is_flag=True, help="Add up every project on this machine.")
@click.option(
    "--days", type=click.IntRange(1, 10_000), metavar="N", help="Only the last N days. Default: all time."
)
@project_option
@json_option
def command(all_projects: bool, days: int | None, project: str | None, as_json: bool) -> None:
    """Show the tokens and dollars saved, net of ctxdeck's own costs."""
    show(Client(project, passive=True).call("savings", all_projects=all_projects, days=days), as_json)
