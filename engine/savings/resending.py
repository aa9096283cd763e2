"""Every request sends the whole conversation again. What that spares and costs, where the client reports usage."""

from collections.abc import Sequence

from ctxdeck.engine.api.context import Prune, Turn
from ctxdeck.engine.savings.buckets import BUCKETS, calls_of
from ctxdeck.engine.savings.rollup import BUCKET
from ctxdeck.engine.storage.sqlite import Connection
from ctxdeck.engine.tokens import estimate_tokens

CHARS_PER_TOKEN = 4


def resent_in_calls(db: Connection, session: str) -> tuple[int, int]:
    """Tokens without ctxdeck and with it, for the calls since the last such entry."""
    size = db.conn.execute(
        """SELECT (input + cache_read + cache_write) / (calls + 1) FROM turns
           WHERE session = ? AND input + cache_read + cache_write ORDER BY number DESC LIMIT 1""",
        [session],
    ).fetchone()
    rows = db.conn.execute(
        f"""SELECT {BUCKET}, tool FROM ledger WHERE session = ?1
            AND id > (SELECT coalesce(max(id), 0) FROM ledger WHERE session = ?1 AND bucket = 'calls')""",
        [session],
    )
    counts = [calls_of(bucket, tool) for bucket, tool in rows] if size else []
    spared, made = (round(sum(count[side] * size[0] for count in counts)) for side in (0, 1))
    return spared, made


def resent_in_context(db: Connection, session: str) -> tuple[int, int]:
    """Tokens spared and added in the requests since the last such entry. A prompt or a call leads to one request."""
    (since,) = db.conn.execute(
        "SELECT coalesce(max(at), 0) FROM ledger WHERE session = ? AND bucket = 'in_context'", [session]
    ).fetchone()
    rows = db.conn.execute(
        f"""SELECT at, {BUCKET}, before, after FROM ledger WHERE session = ?1 UNION ALL
            SELECT at, iif(kind = 'compaction', 'summary', 'request'), 0, 0 FROM events
            JOIN turns ON turns.id = turn WHERE session = ?1 AND kind IN ('prompt', 'tool', 'compaction')
            ORDER BY 1""",
        [session],
    )
    # The first sending is priced in an entry's own bucket, so text counts from the request after that.
    fresh, held, fixed, total = [0, 0], [0, 0], 0, [0, 0]
    for at, what, before, after in rows:
        if what == "request":
            if at > since:
                total = [total[0] + held[0], total[1] + held[1]]
            held, fresh = [held[0] + fresh[0], held[1] + fresh[1]], [0, 0]
        elif what == "summary":
            held, fresh = [0, fixed], [0, 0]
        elif BUCKETS[what].counts == "tokens":
            fresh[BUCKETS[what].part == "costs"] += after if BUCKETS[what].part == "costs" else before - after
            fixed += after if what in ("schemas", "guidance") else 0
    return max(0, total[0]), total[1]


def voided_tokens(turns: Sequence[Turn], prunes: Sequence[Prune]) -> int:
    """What is left of the conversation from the first pruned result on."""
    pruned = {prune.id: prune.tokens_after for prune in prunes}
    tokens, reached = 0, False
    for turn in turns:
        tokens += turn.other_chars // CHARS_PER_TOKEN if reached else 0
        for use in turn.calls:
            if reached := reached or use.id in pruned:
                tokens += pruned[use.id] if use.id in pruned else estimate_tokens(use.output)
    return tokens
