"""Adding up entries, with the range that their estimates leave."""

from collections.abc import Iterable

from ctxdeck.engine.api.savings import Totals
from ctxdeck.engine.savings.baseline import HIGH, LOW
from ctxdeck.engine.savings.buckets import BUCKETS, calls_of
from ctxdeck.engine.savings.prices import Prices
from ctxdeck.engine.savings.rollup import Sum


def add_up(sums: Iterable[Sum], prices: Prices | None = None) -> Totals:
    parts = {"measured": 0, "estimated": 0, "costs": 0}
    baseline, calls, baseline_usd, worth = 0, 0.0, 0.0, []
    for one in sums:
        meaning = BUCKETS[one.bucket]
        unsure = one.before if meaning.part == "estimated" else 0
        if meaning.counts == "tokens":
            parts[meaning.part] += one.before - one.after
            baseline += unsure
        spared, made = calls_of(one.bucket, one.tool)
        calls += (spared - made) * one.entries
        if prices and (rate := prices.rate(one.model, one.bucket)) is not None:
            worth.append((one.before - one.after) * rate / 1_000_000)
            baseline_usd += unsure * rate / 1_000_000
    net = sum(parts.values())
    usd, usd_low, usd_high = (
        round(sum(worth) + (share - 1) * baseline_usd, 8) if worth else None for share in (1, LOW, HIGH)
    )
    low, high = (net + round((share - 1) * baseline) for share in (LOW, HIGH))
    return Totals(
        **parts,
        net=net,
        usd=usd,
        low=low,
        high=high,
        usd_low=usd_low,
        usd_high=usd_high,
        calls=round(calls, 1),
    )
