"""The lines that hold a name which the query spells out and nothing defines, such as a key or a library's function."""

from typing import NamedTuple

from ctxdeck.engine.index.postings import Field
from ctxdeck.engine.index.terms import definition_key, joined, parts_of, term_hash, words_of
from ctxdeck.engine.search.candidates import Evidence

MAX_NAMES = 3
MAX_CHUNKS_READ = 20


class Mentions(NamedTuple):
    name: str
    places: list[tuple[str, int]]
    """Path and line, code before tests."""
    is_all: bool


def find_mentions(evidence: Evidence) -> list[Mentions]:
    contents, query = evidence.contents, evidence.query
    files, chunks = contents.corpus.files, contents.corpus.chunks
    names = [] if query.report else [word for word in words_of(query.text) if len(parts_of(word)) > 1]
    found = []
    for name in list(dict.fromkeys(names))[:MAX_NAMES]:
        keys = [term_hash(definition_key(name)) ^ Field.DEFINED, term_hash(joined(parts_of(name)))]
        which, slots, _ = chunks.postings.find(keys, chunks.alive_filter)
        if not which.all():
            continue
        holders = sorted(
            (files["role"][file], contents.corpus.records[file].path, slot)
            for slot, file in zip(slots.tolist(), chunks["file"][slots].tolist(), strict=True)
            if evidence.allowed[file]
        )
        places = [
            (path, number)
            for _, path, slot in holders[:MAX_CHUNKS_READ]
            for number, line in enumerate(contents.chunk_text(slot).split("\n"), int(chunks["start"][slot]))
            if name in line
        ]
        found.append(Mentions(name, places, len(holders) <= MAX_CHUNKS_READ))
    return found
