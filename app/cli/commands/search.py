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
def command(query: tuple[str, ...], project: str | None, as_json: bool, **options: object) -> None:
    """Search the index, and print what an agent would read.

    Exits with 1 if there is no index or no hit.
    """
    answer = Client(project, passive=True).call("context_search", options, query=" ".join(query))
    show(answer, as_json)
    for hit in answer.data["hits"] if options["explain"] and not as_json else ():
        say(f"\n{hit['points']:+7.2f}  {hit['path']}:{hit['start_line']}-{hit['end_line']} {hit['symbol']}")
        say("\n".join(f"  {signal['contribution']:+7.2f}  {signal['label']}" for signal in hit["signals"]))
    sys.exit(0 if answer.data["hits"] else 1)
