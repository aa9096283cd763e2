import json
import sys

import click

from ctxdeck.app.cli.shared import json_option, project_option, show
from ctxdeck.engine.client import Client


@click.command("call")
@click.argument("operation")
@click.argument("arguments", metavar="[JSON]", default="{}")
@project_option
@json_option
def command(operation: str, arguments: str, project: str | None, as_json: bool) -> None:
    """Run any operation. JSON is an object of arguments, or `-` to read one from standard input."""
    try:
        params = json.loads(sys.stdin.buffer.read() if arguments == "-" else arguments)
    except (ValueError, RecursionError) as error:
        raise click.UsageError(f"The arguments are not valid JSON: {error}.") from None
    if not isinstance(params, dict):
        raise click.UsageError('The arguments must be a JSON object, such as \'{"query": "retry"}\'.')
    client = Client(project, timeout=None)
    # Starting the engine for a question about its state must not set off a build. An operation that reads does.
    if not client.is_running():
        Client(project, passive=True).start()
    show(client.call(operation, params), as_json)
