import json
from pathlib import Path

import click

from ctxdeck.app.cli.shared import note, project_option
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.client import Client, EngineError
from ctxdeck.engine.workspace.saving import write_atomically

# Where output is redirected, these lead to a real file, which must be added to and not replaced.
STANDARD_OUTPUT = ("-", "/dev/stdout", "/dev/fd/1")


@click.command("export")
@click.argument("file", required=False, type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option(
    "--markdown/--json",
    default=None,
    help="Only your decisions, or everything. Default: by FILE's name.",
)
@project_option
def command(file: Path | None, markdown: bool | None, project: str | None) -> None:
    """Write everything as one JSON document, or your decisions as Markdown, to FILE or standard output.

    The JSON holds your prompts, tool output and profile: keep it private. `ctxdeck import FILE` restores it.
    The Markdown is for a team to commit. In a decisions file that exists, only the entries that differ change.
    """
    client = Client(project, passive=True)
    if markdown is None:
        markdown = file is not None and file.suffix.lower() in (".md", ".markdown")
    if markdown and file and str(file) not in STANDARD_OUTPUT and (file.is_file() or not file.exists()):
        from ctxdeck.engine.local_memory import LocalMemory

        note(LocalMemory(client.root).write_decisions(file))
        return
    if markdown:
        page = client.call("export_decisions").data
        text, summary = page["markdown"], counted(page["decisions"], "decision")
    else:
        answer = client.call("export_all")
        text, summary = json.dumps(answer.data, indent=2) + "\n", answer.text
    if file is None or str(file) in STANDARD_OUTPUT:
        click.echo(text, nl=False)
        return
    try:
        # A pipe or a device cannot be replaced. A file can, so an earlier export stays whole if this one fails.
        write = Path.write_bytes if file.exists() and not file.is_file() else write_atomically
        write(file, text.encode())
    except OSError as error:
        raise EngineError("cannot_write", f"Cannot write {file}: {error.strerror}.") from None
    note(f"Wrote {summary} to {file}.")
