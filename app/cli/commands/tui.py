import gc
import sys
from pathlib import Path

import click

from ctxdeck.app.cli.shared import project_option
from ctxdeck.engine.client import Client, EngineError
from ctxdeck.engine.locations import enclosing_worktree, project_root
from ctxdeck.engine.system.terminal import exit_with_terminal

GC_ALLOCATIONS = 50_000


@click.command("tui")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(exists=True, file_okay=False))
@click.option("--follow", is_flag=True, help="Start in Home, on the list of the agents' calls.")
@project_option
def command(folder: str | None, follow: bool, project: str | None) -> None:
    """Open the terminal UI. This is what `ctxdeck [DIR]` does."""
    if folder and project:
        raise click.UsageError("Give the folder once: as DIR or with --project.")
    client = Client(project or (folder and _root_of(folder)))
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise EngineError(
            "no_terminal", "The UI needs a terminal. `ctxdeck --help` lists the other commands."
        )

    # Drawing makes many short-lived objects. At the default threshold, collecting them shows as stutter.
    gc.set_threshold(GC_ALLOCATIONS)
    from ctxdeck.app.tui.app import CtxdeckApp
    from ctxdeck.engine.workspace.catalog import is_indexed
    from ctxdeck.engine.workspace.project import Project
    from ctxdeck.engine.workspace.settings import load_settings
    from ctxdeck.widgets.parts.textual_internals import separate_escape

    try:
        settings = load_settings(Path(client.root)).settings
        interface, indexed = settings.ui, is_indexed(Project.open(Path(client.root), settings))
    except (EngineError, OSError):
        # The engine refuses the same file, and the UI shows its message.
        interface, indexed = None, False
    separate_escape()
    app = CtxdeckApp(
        client,
        start="home" if follow or indexed else "index",
        request={"calls": True} if follow else None,
        interface=interface,
    )
    # Textual would go on reading a dead terminal, at full speed.
    exit_with_terminal()
    app.run()
    sys.exit(app.return_code)


def _root_of(folder: str) -> str:
    """As if the user had gone there first, so that the UI shares an engine with the agents working there."""
    root = project_root(folder)
    return enclosing_worktree(root) or root
