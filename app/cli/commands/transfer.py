"""Commands that take memory out, and bring it in."""

import dataclasses
import json
import sys
from pathlib import Path

import click
import msgspec

from ctxdeck.app.cli.shared import json_option, note, project_option, report, say, warn
from ctxdeck.engine.agents.transcripts import find_transcripts
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.client import Client, EngineError
from ctxdeck.engine.local_memory import LocalMemory
from ctxdeck.engine.locations import project_root
from ctxdeck.engine.memory.export_file import read_export
from ctxdeck.engine.savings.transfer import Restorable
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
def export(file: Path | None, markdown: bool | None, project: str | None) -> None:
    """Write everything as one JSON document, or your decisions as Markdown, to FILE or standard output.

    The JSON holds your prompts, tool output and profile: keep it private. `ctxdeck import FILE` restores it.
    The Markdown is for a team to commit. In a decisions file that exists, only the entries that differ change.
    """
    client = Client(project, passive=True)
    if markdown is None:
        markdown = file is not None and file.suffix.lower() in (".md", ".markdown")
    if markdown and file and str(file) not in STANDARD_OUTPUT and (file.is_file() or not file.exists()):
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


@click.command("import")
@click.argument(
    "file", required=False, metavar="[FILE | FOLDER]", type=click.Path(exists=True, path_type=Path)
)
@project_option
@json_option
def import_(file: Path | None, project: str | None, as_json: bool) -> None:
    """Read this project's pi and Claude Code transcripts, a FILE from `ctxdeck export`, or a FOLDER of ADRs.

    Running it again adds only what is new. Decisions from a file wait in the inbox for you to confirm.
    """
    memory = LocalMemory(project_root(project))
    if file and (file.is_dir() or file.suffix.lower() in (".md", ".markdown")):
        data, text = _offer(memory, file)
    else:
        data, text = _restore(memory, file) if file else _import_transcripts(memory)
    report(data, text, as_json)


def _import_transcripts(memory: LocalMemory) -> tuple[object, str]:

    paths = find_transcripts(memory.root)
    quiet = not (paths and sys.stderr.isatty())
    with (
        memory.importer() as importer,
        click.progressbar(paths, label="Reading transcripts", file=sys.stderr, hidden=quiet) as each,
    ):
        imported = importer.run(each)
    warn(imported.problems)
    return dataclasses.asdict(imported), imported.sentence()


def _offer(memory: LocalMemory, place: Path) -> tuple[object, str]:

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


def _restore(memory: LocalMemory, file: Path) -> tuple[object, str]:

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


@click.command("reattach")
@project_option
def reattach(project: str | None) -> None:
    """Bring back the memory that an earlier clone of this repository left behind.

    What this clone has recorded is added to it, and decisions that you made here wait in the inbox.
    """
    say(LocalMemory(project_root(project)).reattach())
