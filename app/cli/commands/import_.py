import dataclasses
import json
import sys
from pathlib import Path

import click

from ctxdeck.app.cli.shared import json_option, note, project_option, say
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.locations import project_root


@click.command("import")
@click.argument(
    "file", required=False, metavar="[FILE | FOLDER]", type=click.Path(exists=True, path_type=Path)
)
@project_option
@json_option
def command(file: Path | None, project: str | None, as_json: bool) -> None:
    """Read this project's pi and Claude Code transcripts, a FILE from `ctxdeck export`, or a FOLDER of ADRs.

    Running it again adds only what is new. Decisions from a file wait in the inbox for you to confirm.
    """
    root = project_root(project)
    if file and (file.is_dir() or file.suffix.lower() in (".md", ".markdown")):
        data, text = _offer(root, file)
    else:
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


def _offer(root: str, place: Path) -> tuple[object, str]:
    from ctxdeck.app.local_memory import LocalMemory

    offered, problems = LocalMemory(root).offer(place)
    for problem in problems:
        note(f"Warning: {problem}")
    kinds = {"new": offered.new, "changed": offered.changed, "retired": offered.retired}
    waiting = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count)
    sentences = {
        f"In the Memory pane's inbox, for you to confirm: {waiting}.": waiting,
        f"Deferred {counted(offered.undecided, 'record')} not accepted yet.": offered.undecided,
        f"Kept {offered.history:,} superseded, deprecated or rejected as history.": offered.history,
        f"Skipped {offered.unchanged:,} that were already here or forgotten.": offered.unchanged,
    }
    text = " ".join(sentence for sentence, applies in sentences.items() if applies)
    return {**dataclasses.asdict(offered), "problems": problems}, text or "Nothing is new."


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
    if restored.turns:
        text += f" Added {counted(restored.turns, 'turn')} to sessions that were here."
    if restored.retired:
        text += f" Retired {counted(restored.retired, 'memory', 'memories')}, as the file has."
    if entries:
        text += f" Added {counted(entries, 'ledger entry', 'ledger entries')}."
    if restored.skipped:
        text += f" Skipped {restored.skipped:,} that were already here or forgotten."
    if restored.to_confirm:
        text += (
            f" In the Memory pane's inbox, for you to confirm: {counted(restored.to_confirm, 'decision')}."
        )
    return {**msgspec.to_builtins(restored), "ledger_entries": entries}, text
