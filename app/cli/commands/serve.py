import os

import click

from ctxdeck.app.cli.shared import note, project_option
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.launch import owner_pid, take_ownership
from ctxdeck.engine.locations import RunFiles, project_root


@click.command("serve")
@project_option
def command(project: str | None) -> None:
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
