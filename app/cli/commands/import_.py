import dataclasses
import json
import sys
from pathlib import Path

import click

from ctxdeck.app.cli.shared import json_option, note, project_option, say
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.locations import project_root


@click.command("import")
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@project_option
@json_option
def command(file: Path | None, project: str | None, as_json: bool) -> None:
    """Read this project's pi and Claude Code transcripts, or a FILE from `ctxdeck export`.

    Running it again adds only what is new. Owner decisions in a FILE wait in the inbox for you to confirm.
    """
    root = project_root(project)
    data, text = _restore(root, file) if file else _import_transcripts(root)
    if as_json:
        click.echo(json.dumps(data, indent=2))
    else:
        say(text)


def _import_transcripts(root: str) -> tuple[object, str]:
    from ctxdeck.app.local_memory import LocalMemory
    from ctxdeck.engine.agents.transcript_files import find_transcripts

    paths = find_transcripts(Path(root))
    quiet = not (paths and sys.stderr.isatty())
    with (
        LocalMemory(root).importer() as importer,
        click.progressbar(paths, label="Reading transcripts", file=sys.stderr, hidden=quiet) as each,
    ):
        report = importer.run(each)
    for problem in report.problems:
        note(f"Warning: {problem}")
    return dataclasses.asdict(report), report.sentence()


def _restore(root: str, file: Path) -> tuple[object, str]:
    import msgspec

    from ctxdeck.app.local_memory import LocalMemory
    from ctxdeck.engine.memory.export_file import read_export
    from ctxdeck.engine.savings.transfer import Restorable

    restored, entries = LocalMemory(root).restore(read_export(file, Restorable))
    amounts = (
        counted(restored.memories, "memory", "memories"),
        counted(restored.profile, "profile fact"),
        counted(restored.sessions, "session"),
    )
    text = f"Imported {amounts[0]}, {amounts[1]} and {amounts[2]}."
    if entries:
        text += f" Added {counted(entries, 'ledger entry', 'ledger entries')}."
    if restored.skipped:
        text += f" Skipped {restored.skipped:,} that were already here or forgotten."
    if restored.to_confirm:
        text += (
            f" In the Memory pane's inbox, for you to confirm: {counted(restored.to_confirm, 'decision')}."
        )
    return {**msgspec.to_builtins(restored), "ledger_entries": entries}, text
