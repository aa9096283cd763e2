import click

from ctxdeck.app.cli.shared import project_option, say
from ctxdeck.engine.locations import project_root


@click.command("reattach")
@project_option
def command(project: str | None) -> None:
    """Bring back the memory that an earlier clone of this repository left behind.

    What this clone has recorded is added to it, and decisions that you made here wait in the inbox.
    """
    from ctxdeck.engine.local_memory import LocalMemory

    say(LocalMemory(project_root(project)).reattach())
