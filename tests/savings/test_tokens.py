import json
import sysconfig
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.tokens_fit import MAX_COST
from benchmarks.tokens_samples import true_tokens
from ctxdeck.engine.search.quoting import numbered
from ctxdeck.engine.tokens import PAIR_COSTS, SCRIPT_COSTS, estimate_tokens

LIBRARY = Path(sysconfig.get_path("stdlib"))
CODE = (LIBRARY / "argparse.py").read_text()
RECORDS = [{"id": n * 37, "name": f"user {n}", "active": n % 3 == 0, "roles": ["admin"]} for n in range(200)]
SAMPLES = {
    "code": CODE,
    "numbered code": "\n".join(numbered(CODE.split("\n"), range(1, 2000))),
    "prose": (LIBRARY / "pydoc_data" / "topics.py").read_text()[:60_000],
    "json": json.dumps(RECORDS, indent=2),
    "packed json": json.dumps([{"name": "admin", "kind": "user", "state": "open"}] * 200, separators=",:"),
    "log": "\n".join(
        f"2026-03-01 12:{n % 60:02}:{n * 7 % 60:02} INFO worker.pool: finished job {n * 131} in {n % 97} ms"
        for n in range(300)
    ),
}


@pytest.mark.parametrize("kind", SAMPLES)
def test_comes_within_a_tenth_of_a_real_tokenizer(kind):
    assert estimate_tokens(SAMPLES[kind]) == pytest.approx(true_tokens(SAMPLES[kind]), rel=0.1)


def test_lines_add_up_to_their_whole():
    text = SAMPLES["numbered code"]
    assert sum(map(estimate_tokens, text.splitlines(True))) == pytest.approx(estimate_tokens(text), rel=0.02)


@given(st.text(st.characters(), min_size=1), st.text(st.characters()))
def test_more_text_never_has_fewer_tokens(text, more):
    assert 1 <= estimate_tokens(text) <= estimate_tokens(text + more)


def test_empty_text_has_none_and_a_lone_surrogate_counts():
    assert estimate_tokens("") == 0
    assert estimate_tokens("\ud800") > 0


def test_long_runs_of_costly_text_do_not_overflow_the_sum():
    assert max(*map(max, PAIR_COSTS), *(cost for _, cost in SCRIPT_COSTS)) <= MAX_COST
    assert estimate_tokens("7Q" * 100_000) == pytest.approx(estimate_tokens("7Q" * 100) * 1000, rel=0.01)
