from benchmarks.soak import soak, still_growing
from tests.faults.support import ROUNDS


def test_an_engine_levels_off_under_edits_and_queries(repo, home):
    samples = list(soak(repo.root, home, edits=60 * ROUNDS, queries=240 * ROUNDS))
    assert still_growing(samples) == [], samples
