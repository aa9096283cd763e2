import dataclasses
import sys
from pathlib import Path

import click

from ctxdeck.app.cli.shared import json_option, project_option, report, warn
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.locations import project_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ctxdeck.engine.local_memory import LocalMemory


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
    from ctxdeck.engine.local_memory import LocalMemory

    memory = LocalMemory(project_root(project))
    if file and (file.is_dir() or file.suffix.lower() in (".md", ".markdown")):
        data, text = _offer(memory, file)
    else:
        data, text = _restore(memory, file) if file else _import_transcripts(memory)
    report(data, text, as_json)


def _import_transcripts(memory: "LocalMemory") -> tuple[object, str]:
    from ctxdeck.engine.agents.transcript_files import find_transcripts

    paths = find_transcripts(memory.root)
    quiet = not (paths and sys.stderr.isatty())
    with (
        memory.importer() as importer,
        click.progressbar(paths, label="Reading transcripts", file=sys.stderr, hidden=quiet) as each,
    ):
        imported = importer.run(each)
    warn(imported.problems)
    return dataclasses.asdict(imported), imported.sentence()


def _offer(memory: "LocalMemory", place: Path) -> tuple[object, str]:

    offered, problems = memory.offer(place)
    warn(problems)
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


def _restore(memory: "LocalMemory", file: Path) -> tuple[object, str]:
    import msgspec

    from ctxdeck.engine.memory.export_file import read_export
    from ctxdeck.engine.savings.transfer import Restorable

    restored, entries = memory.restore(read_export(file, Restorable))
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
