"""The entries behind a figure."""

from datetime import date, timedelta
from typing import Any

from ctxdeck.engine.api.savings import Entries, EntriesParams, LedgerEntry, dollars, signed
from ctxdeck.engine.api.settings import Pricing
from ctxdeck.engine.errors import bad_argument
from ctxdeck.engine.memory.store.database import MemoryStore
from ctxdeck.engine.savings.buckets import BUCKETS
from ctxdeck.engine.savings.prices import Prices
from ctxdeck.engine.savings.rollup import BUCKET, first_day, midnight

_MODEL = "coalesce(nullif(model, ''), (SELECT model FROM sessions WHERE sessions.id = session), '')"
_IN_NET = ", ".join(f"'{name}'" for name, meaning in BUCKETS.items() if meaning.counts == "tokens")
_TOKENS = f"iif({BUCKET} IN ({_IN_NET}), before - after, 0)"


def list_entries(store: MemoryStore, params: EntriesParams, pricing: Pricing) -> Entries:
    where, values = _conditions(params)
    with store.read() as db:
        total, tokens = db.conn.execute(
            f"SELECT count(*), coalesce(sum({_TOKENS}), 0) FROM ledger WHERE {where}", values
        ).fetchone()
        rows = list(
            db.query(
                f"""SELECT id, at, session, tool, {BUCKET} AS bucket, path, before, after, {_TOKENS} AS tokens,
                    {_MODEL} AS priced_as FROM ledger WHERE {where} ORDER BY id DESC LIMIT ? OFFSET ?""",
                [*values, params.limit, params.offset],
            )
        )
    prices = Prices(pricing, (row["priced_as"] for row in rows))
    return Entries([_entry(row, prices) for row in rows], total, tokens)


def _conditions(params: EntriesParams) -> tuple[str, list[object]]:
    tests: dict[str, object] = {"at >= ?": midnight(first_day(params.days))}
    if params.day:
        try:
            day = date.fromisoformat(params.day)
            tests = {"at >= ?": midnight(day), "at < ?": midnight(day + timedelta(1))}
        except (ValueError, OverflowError):
            raise bad_argument(f"savings_entries: `day` is not a date: {params.day}.") from None
    given = {f"{BUCKET} = ?": params.bucket, "tool = ?": params.tool, "session = ?": params.session_id}
    tests |= {test: value for test, value in given.items() if value}
    names = [name for name, meaning in BUCKETS.items() if params.part in (None, meaning.part)]
    return " AND ".join([*tests, f"bucket IN ({', '.join('?' * len(names))})"]), [*tests.values(), *names]


def _entry(row: dict[str, Any], prices: Prices) -> LedgerEntry:
    meaning, change = BUCKETS[row["bucket"]], row["before"] - row["after"]
    rate = prices.rate(row.pop("priced_as"), row["bucket"])
    usd = None if rate is None else change * rate / 1_000_000
    worth = "with no known price" if rate is None else f"× ${rate:g} a million = {dollars(usd)}"
    formula = meaning.arithmetic.format(**row) + f": {signed(change)} {worth}" * (meaning.counts != "nothing")
    return LedgerEntry(**row, usd=usd, formula=formula)
