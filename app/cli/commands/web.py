import contextlib
import threading

import click

from ctxdeck.app.cli.shared import note, project_option, say
from ctxdeck.engine.client import Client


@click.command("web")
@click.option("--no-open", is_flag=True, help="Only print the address.")
@click.option(
    "--port", type=click.IntRange(0, 65535), help="Default: the `dashboard.port` setting. 0: any free one."
)
@project_option
def command(no_open: bool, port: int | None, project: str | None) -> None:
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
