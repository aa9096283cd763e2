"""Commands that ask the engine one question, and print its answer."""

import os
import sys

import click

from ctxdeck.app.cli.shared import json_option, project_option, say, show
from ctxdeck.engine.client import Client


@click.command("search")
@click.argument("query", nargs=-1, required=True)
@click.option("--top-k", type=click.IntRange(min=1), metavar="N", help="How many hits.")
@click.option("--max-tokens", type=click.IntRange(min=1), metavar="N", help="Budget for the answer.")
@click.option("--path", metavar="GLOB", help="Only this folder, file or glob.")
@click.option("--language", metavar="NAME", help="Only files in this language.")
@click.option("--kind", type=click.Choice(["code", "tests", "docs"]), help="Only files of this kind.")
@click.option("--explain", is_flag=True, help="Show the signals behind each hit's score.")
@project_option
@json_option
def search(query: tuple[str, ...], project: str | None, as_json: bool, **options: object) -> None:
    """Search the index, and print what an agent would read.

    Exits with 1 if there is no index or no hit.
    """
    answer = Client(project, passive=True).call("context_search", options, query=" ".join(query))
    show(answer, as_json)
    for hit in answer.data["hits"] if options["explain"] and not as_json else ():
        say(f"\n{hit['points']:+7.2f}  {hit['path']}:{hit['start_line']}-{hit['end_line']} {hit['symbol']}")
        say("\n".join(f"  {signal['contribution']:+7.2f}  {signal['label']}" for signal in hit["signals"]))
    sys.exit(0 if answer.data["hits"] else 1)


@click.command("recall")
@click.argument("topic", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="How many hits. Default: 7.")
@project_option
@json_option
def recall(topic: tuple[str, ...], limit: int | None, project: str | None, as_json: bool) -> None:
    """Search decisions, code areas, facts and past turns.

    Finding nothing is not a failure.
    """
    show(Client(project, passive=True).call("session_recall", topic=" ".join(topic), limit=limit), as_json)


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
def savings(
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


@click.command("why")
@click.argument("path", type=click.Path())
@project_option
@json_option
def why(path: str, project: str | None, as_json: bool) -> None:
    """Say why a file or folder is in the index, or is not."""
    client = Client(project, passive=True)
    # Relative to the working directory, as a shell completes it, or else to the root, as answers give it.
    here = os.path.abspath(path)
    is_local = os.path.lexists(here) and f"{here}/".startswith(os.path.join(client.root, ""))
    show(client.call("why", path=here if is_local else path), as_json)
