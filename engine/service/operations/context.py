"""Keeping an agent's context small: output compaction and pruning."""

from ctxdeck.engine.api.context import Compacted, CompactParams, PruneParams, PrunePlan
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.context.compaction import compact
from ctxdeck.engine.context.pruning import plan_pruning
from ctxdeck.engine.service.registry import Call, Reply, operation
from ctxdeck.engine.tokens import estimate_tokens


@operation()
def compact_output(call: Call, params: CompactParams) -> Reply[Compacted]:
    """Shorten a command's output without losing a value. File contents, diffs and JSON pass unchanged."""
    text = compact(params.text, params.command)
    shown = slice(params.shown_chars or None)
    before = estimate_tokens(params.text[shown])
    after = before if text == params.text else estimate_tokens(text[shown])
    return Reply(Compacted(text, text != params.text, before, after), text)


@operation()
def prune_plan(call: Call, params: PruneParams) -> Reply[PrunePlan]:
    """Say which earlier tool results of a conversation to hide or trim."""
    cwd = str(call.engine.project.root / params.cwd)
    prunes = plan_pruning(params.turns, cwd, resumed=params.resumed) if call.settings.context.prune else []
    before, after = sum(p.tokens_before for p in prunes), sum(p.tokens_after for p in prunes)
    text = f"Prune {counted(len(prunes), 'result')}, saving {counted(before - after, 'token')}."
    return Reply(PrunePlan(prunes, before, after), text)
