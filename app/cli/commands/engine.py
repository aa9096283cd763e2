"""Commands about the engine itself."""

import contextlib
import json
import os
import sys
import threading

import click

from ctxdeck.app.agents.checking import is_check
from ctxdeck.app.cli.shared import json_option, note, project_option, say, show
from ctxdeck.engine.client import Client
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.launch import owner_pid, take_ownership
from ctxdeck.engine.locations import RunFiles, project_root


@click.command("status")
@project_option
@json_option
def status(project: str | None, as_json: bool) -> None:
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


@click.command("call")
@click.argument("operation")
@click.argument("arguments", metavar="[JSON]", default="{}")
@project_option
@json_option
def call(operation: str, arguments: str, project: str | None, as_json: bool) -> None:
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


@click.command("socket")
@project_option
@json_option
def socket(project: str | None, as_json: bool) -> None:
    """Print the path of the engine's socket, starting the engine if need be."""
    answer = Client(project, passive=is_check()).call("attach")
    answer.text = answer.data["socket"]
    show(answer, as_json)


@click.command("stop")
@project_option
def stop(project: str | None) -> None:
    """Stop this project's engine. The next client starts it again."""
    say("Stopped the engine." if Client(project).stop() else "No engine is running.")


@click.command("serve")
@project_option
def serve(project: str | None) -> None:
    """Run the engine in the foreground, until it idles or is stopped."""
    root = project_root(project)
    files = RunFiles(root)
    owned = take_ownership(files)
    if owned is None:
        message = f"An engine already serves {root} (pid {owner_pid(files)}). `ctxdeck stop` ends it."
        raise EngineError("already_serving", message, 409)
    note(f"Serving {root} at {files.address}")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    from ctxdeck.engine.service.process import serve_and_exit

    serve_and_exit(root, *owned, passive=False)


@click.command("web")
@click.option("--no-open", is_flag=True, help="Only print the address.")
@click.option(
    "--port", type=click.IntRange(0, 65535), help="Default: the `dashboard.port` setting. 0: any free one."
)
@project_option
def web(no_open: bool, port: int | None, project: str | None) -> None:
    """Serve a read-only dashboard to this machine's browser, until interrupted."""
    import webbrowser

    from ctxdeck.app.web.server import AttachingClient, Dashboard

    client = Client(project, passive=True)
    if port is None:
        port = client.call("settings").data["settings"]["dashboard"]["port"]
    attached = AttachingClient(client.root, passive=True)
    with Dashboard(attached, port, client.start) as dashboard, contextlib.suppress(KeyboardInterrupt):
        say(dashboard.url)
        note("Read-only, and for this machine alone. Ctrl+C stops it.")
        if not no_open:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=(dashboard.url,), daemon=True).start()
        dashboard.serve_forever()
