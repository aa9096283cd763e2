import contextlib

import click

from ctxdeck.app.cli.shared import json_option, project_option, say, show
from ctxdeck.engine.client import Client, EngineError


@click.command("status")
@project_option
@json_option
def command(project: str | None, as_json: bool) -> None:
    """Show the state of the index, and where ctxdeck keeps its files."""
    client = Client(project, passive=True)
    answer = client.call("index_status")
    show(answer, as_json)
    if not as_json:
        say(f"\nEngine:   pid {answer.data['pid']}, version {answer.data['version']}")
        say(f"Settings: {client.call('settings').data['user_file']}")
        say(f"Store:    {answer.data['index_path']}")
        say(f"Socket:   {client.files.address}\nLog:      {client.files.log}")
        with contextlib.suppress(EngineError):
            for notice in client.call("memory_status").data["notices"]:
                say(f"Memory:   {notice}")
