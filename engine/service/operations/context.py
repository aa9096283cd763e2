"""Keeping an agent's context small: output compaction, pruning, and instruction files on demand."""

from functools import partial

from ctxdeck.engine.agents.deliveries import Deliveries
from ctxdeck.engine.api.context import (
    Compacted,
    CompactParams,
    ContextFiles,
    ContextFilesParams,
    LoadedFiles,
    LoadedFilesParams,
    PruneParams,
    PrunePlan,
)
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.context.compaction import compact
from ctxdeck.engine.context.instructions import (
    PREAMBLE,
    Finder,
    LoadedInstructions,
    fit,
    in_foreign_folder,
    wording,
)
from ctxdeck.engine.context.pruning import plan_pruning
from ctxdeck.engine.service.held_code import doubt_held_code
from ctxdeck.engine.service.registry import Call, Reply, operation
from ctxdeck.engine.tokens import estimate_tokens


# The timeline has the tool call itself, with the text that the model read.
@operation(timeline=False)
def compact_output(call: Call, params: CompactParams) -> Reply[Compacted]:
    """Shorten a command's output without losing a value. File contents, diffs and JSON pass unchanged."""
    text = compact(params.text, params.command)
    before = estimate_tokens(params.text)
    after = before if text == params.text else estimate_tokens(text)
    return Reply(Compacted(text, text != params.text, before, after), text)


@operation(timeline=False)
def prune_plan(call: Call, params: PruneParams) -> Reply[PrunePlan]:
    """Say which earlier tool results of a conversation to hide or trim."""
    cwd = str(call.engine.project.root / params.cwd)
    prunes = plan_pruning(params.turns, cwd, resumed=params.resumed) if call.settings.context.prune else []
    if call.session and any(prune.reason == "repeated_lookup" for prune in prunes):
        # These are the only results with code of ours that are pruned.
        doubt_held_code(call)
    before, after = sum(p.tokens_before for p in prunes), sum(p.tokens_after for p in prunes)
    text = f"Prune {counted(len(prunes), 'result')}, saving {counted(before - after, 'token')}."
    return Reply(PrunePlan(prunes, before, after), text)


@operation()
def context_files(call: Call, params: ContextFilesParams) -> Reply[ContextFiles]:
    """Give the AGENTS.md and CLAUDE.md files that govern a path, except those that the session has had."""
    paths = [params.path, *params.more_paths]
    if call.session:
        due = instructions_of(call, call.session).deliver(paths, params.max_chars)
    else:
        due = fit(_finder(call).governing(paths), params.max_chars)
    text = "\n".join([PREAMBLE, *(wording(file, served) for file, served in due)]) if due else ""
    return Reply(ContextFiles([served for _, served in due], estimate_tokens(text)), text)


@operation()
def loaded_context_files(call: Call, params: LoadedFilesParams) -> Reply[LoadedFiles]:
    """List the instruction files that a session holds."""
    files, switches = instructions_of(call, params.session_id).listing(), call.settings.context_files
    lines = [f"{f.path} (loaded by {f.by}{'' if f.current else '; changed since'})" for f in files]
    state = ", ".join(
        f"{name}: {'on' if getattr(switches, name) else 'off'}" for name in switches.__struct_fields__
    )
    text = "\n".join([*(lines or ["No instruction files are loaded."]), state])
    return Reply(LoadedFiles(files, switches.working_dir_only, switches.hide_contents), text)


def instructions_of(call: Call, session: str) -> LoadedInstructions:
    return LoadedInstructions(Deliveries(call.memory.store, session, call.sent), _finder(call))


def _finder(call: Call) -> Finder:
    project = call.engine.project
    return Finder(
        project.root, call.settings.context_files.working_dir_only, partial(in_foreign_folder, project)
    )
