import itertools
import random
from array import array
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxdeck.engine.index import contents as contents_module
from ctxdeck.engine.index import corpus, shards
from ctxdeck.engine.index.analysis import analyse
from ctxdeck.engine.index.contents import Contents
from ctxdeck.engine.index.maintenance import Maintenance
from ctxdeck.engine.index.postings import Field, pack
from ctxdeck.engine.index.records import ParseSettings, Task
from ctxdeck.engine.index.shards import Shard, Shards
from ctxdeck.engine.index.terms import TermHasher, stem, term_hash
from ctxdeck.engine.workspace.stamps import stamp_of
from tests.support.running import wait_until
from tests.support.searching import hit_paths

HASHES = [0, 1, 77, 2**31, 2**32 - 1]
WORDS = ["apple", "bread", "cheese", "damson", "egg", "fig", "grape", "honey"]


@given(st.lists(st.tuples(st.lists(st.sampled_from(HASHES)), st.booleans()), min_size=1), st.integers(0, 8))
def test_postings_agree_with_plain_counting_before_and_after_compaction(documents, full):
    def found(index, mask):
        keys, slots, counts = index.by_chunk.find(HASHES, mask)
        return {(HASHES[key], slot): count for key, slot, count in zip(keys, slots, counts, strict=True)}

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shards, "FULL_ENTRIES", full)
        held = Shards(lambda shard: shard)
        for hashes, _ in documents:
            packed = pack([(Field.BODY, 0, array("I", hashes).tobytes())])
            held = held.plus(Shard.of(np.array([0]), np.array([1]), [packed], [packed]))
        alive = np.array([kept for _, kept in documents])
        compacted = held.compacted(alive)

    live = [(slot, hashes) for slot, (hashes, kept) in enumerate(documents) if kept]
    assert found(held, alive) == Counter((one, slot) for slot, hashes in live for one in hashes)
    renumbered = Counter((one, slot) for slot, (_, hashes) in enumerate(live) for one in hashes)
    assert found(compacted, None) == renumbered


class Indexed:
    """A folder with its index, changed by hand."""

    def __init__(self, folder):
        self.root, self.state = folder / "project", folder / "state"
        self.root.mkdir()
        self.contents = Contents(self.state / "index.db", self.state)
        self.texts = {}

    def write(self, texts, removed=()):
        analyses = []
        for path, text in texts.items():
            (self.root / path).write_text(text)
            task = Task(path, stamp_of(self.root / path), ParseSettings(True, "legacy", 1200, True))
            analyses += analyse(str(self.root), [task], TermHasher())
        self.contents.commit(analyses, removed)
        self.texts = {path: text for path, text in (self.texts | texts).items() if path not in removed}

    def restart(self):
        self.contents.store.close()
        self.contents = Contents(self.state / "index.db", self.state)
        self.contents.load()

    def saved(self):
        return sorted(self.state.glob("postings-*"))

    def check(self):
        held = self.contents.corpus
        assert held.slot_of.keys() == self.texts.keys()
        for word in WORDS:
            key = [term_hash(stem(word))]
            _, slots, counts = held.files.postings.find(key, held.files.alive_filter)
            in_files = sorted(zip((held.records[slot].path for slot in slots), counts, strict=True))
            assert in_files == sorted((p, text.count(word)) for p, text in self.texts.items() if word in text)
            _, slots, counts = held.chunks.postings.find(key, held.chunks.alive_filter)
            assert [self.contents.chunk_text(slot).count(word) for slot in slots] == list(counts)
            assert sum(counts) == sum(count for _, count in in_files)


def source(chance):
    sections = (f"# part\n\n{' '.join(chance.choices(WORDS, k=4))}\n\n" for _ in range(chance.randrange(4)))
    return "".join(sections)


@pytest.fixture
def indexed(tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "FULL_ENTRIES", 120)
    monkeypatch.setattr(shards, "ALWAYS_MERGED_ENTRIES", 10)
    monkeypatch.setattr(contents_module, "MIN_SAVED_ENTRIES", 20)
    monkeypatch.setattr(corpus, "MIN_DEAD_TO_COMPACT", 10)
    indexed, chance = Indexed(tmp_path), random.Random(0)
    for batch in range(6):
        indexed.write({f"{batch * 5 + number}.md": source(chance) for number in range(5)})
    indexed.contents.save_postings()
    assert len(indexed.saved()) > 1
    yield indexed
    indexed.contents.store.close()


@pytest.mark.parametrize("seed", range(3))
def test_any_series_of_edits_and_restarts_leaves_true_postings_and_no_spare_file(indexed, seed):
    chance = random.Random(seed)
    for _ in range(40):
        texts = {f"{chance.randrange(40)}.md": source(chance) for _ in range(chance.randrange(4))}
        others = sorted(indexed.texts.keys() - texts.keys())
        indexed.write(texts, chance.sample(others, chance.randrange(2)))
        chance.choice([indexed.restart, indexed.contents.save_postings, indexed.check])()
        indexed.check()
        in_use = {shard.saved_as for shard in indexed.contents.corpus.shards} - {""}
        assert {file.name for file in indexed.saved()} == in_use


def test_a_restart_reads_from_the_store_only_what_has_changed_since_the_saving(indexed):
    indexed.write({"3.md": "# new\n\nfig\n"})
    with indexed.contents.store.write() as db:
        db.execute("DELETE FROM postings WHERE path != '3.md'")
    indexed.restart()
    indexed.check()


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-8],
        lambda data: data[:-3],
        lambda data: bytes(len(data)),
        lambda data: data[:200] + b"\xff" * 8 + data[208:],
    ],
)
def test_a_damaged_file_is_replaced_from_the_store(indexed, damage):
    files = indexed.saved()
    for file in files:
        data = file.read_bytes()
        file.unlink()
        file.write_bytes(damage(data))
    indexed.restart()
    indexed.check()
    assert not set(files) & set(indexed.saved())


def test_a_second_copy_left_by_a_crash_is_not_counted_twice(indexed):
    before = indexed.saved()
    (indexed.state / "postings-copy").write_bytes(before[0].read_bytes())
    indexed.restart()
    indexed.check()
    assert len(indexed.saved()) == len(before)


def test_postings_stay_in_memory_when_they_cannot_be_saved(indexed, monkeypatch):
    taken = indexed.saved()[0].name.removeprefix("postings-")
    (indexed.state / f"postings-{taken[::-1]}").mkdir()
    monkeypatch.setattr("os.urandom", lambda size: bytes.fromhex(taken[::-1]))
    indexed.write({f"new{number}.md": " ".join(WORDS) for number in range(20)})
    indexed.check()
    assert indexed.contents.has_unsaved_postings


def test_an_engine_saves_when_quiet_and_a_reset_deletes_the_files(repo, client, home):
    words = map("".join, itertools.product("bcdfghjklmnpqrtvwxz", repeat=3))
    text = "\n".join(words)
    # Enough that the largest shard is worth saving, however the files fall into batches.
    for number in range(26):
        repo.write(f"{number}.txt", f"{text}\nmarker{'ab'[number == 7]}\n")
    client.call("reindex")
    wait_until(lambda: list(home.rglob("postings-*")))
    client.stop()
    assert hit_paths(client, "markerb")[0] == "7.txt"
    client.call("reset_index")
    assert not list(home.rglob("postings-*"))


def test_a_snapshot_of_a_discarded_index_makes_no_new_one(indexed):
    indexed.contents.discard()
    with indexed.contents.snapshot() as store:
        assert store is None
    assert not list(indexed.state.iterdir())


def test_maintenance_waits_while_the_graph_reads_the_index(tmp_path, monkeypatch):
    monkeypatch.setattr(contents_module, "MIN_SAVED_ENTRIES", 1)
    indexed = Indexed(tmp_path)
    indexed.write({"a.py": "apple = bread\n"})
    maintenance = Maintenance(indexed.contents, on_words_dropped=pytest.fail)
    with indexed.contents.snapshot():
        maintenance.step()
    assert indexed.contents.has_unsaved_postings
    assert maintenance.seconds_until_due is not None
    maintenance.step()
    assert not indexed.contents.has_unsaved_postings
    indexed.contents.store.close()
