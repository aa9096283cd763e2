import os

import click

from ctxdeck.app.cli.shared import json_option, project_option, show
from ctxdeck.engine.client import Client


@click.command("why")
@click.argument("path", type=click.Path())
@project_option
@json_option
def command(path: str, project: str | None, as_json: bool) -> None:
    """Say why a file or folder is in the index, or is not."""
    client = Client(project, passive=True)
    # Relative to the working directory, as a shell completes it, or else to the root, as answers give it.
    here = os.path.abspath(path)
    is_local = os.path.lexists(here) and f"{here}/".startswith(os.path.join(client.root, ""))
    show(client.call("why", path=here if is_local else path), as_json)
