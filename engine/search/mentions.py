"""The lines that hold a rare name which the query spells out: a key, a field, a constant or a library's function."""

from typing import NamedTuple

from ctxdeck.engine.index.postings import Field
from ctxdeck.engine.index.records import Definition, Role
from ctxdeck.engine.index.terms import definition_key, joined, parts_of, term_hash, words_of
from ctxdeck.engine.search.candidates import Evidence
from ctxdeck.engine.search.traits import role_at

MAX_NAMES, MAX_NAMES_TRIED = 3, 12
MAX_CHUNKS_READ = 20
# The graph knows the users of these.
_FOLLOWED = frozenset({Definition.MEMBER, Definition.FUNCTION, Definition.TYPE})


class Mentions(NamedTuple):
    name: str
    places: list[tuple[str, int]]
    """Every line of code, as its path and number."""
    outside_code: int
    """How many lines of tests, docs and data hold it too."""


def find_mentions(evidence: Evidence) -> list[Mentions]:
    contents, query = evidence.contents, evidence.query
    chunks = contents.corpus.chunks
    names = [] if query.report else [word for word in words_of(query.text) if len(parts_of(word)) > 1]
    found = []
    for name in list(dict.fromkeys(names))[:MAX_NAMES_TRIED]:
        keys = [term_hash(definition_key(name)) ^ Field.DEFINED, term_hash(joined(parts_of(name)))]
        which, slots, kinds = chunks.postings.find(keys, chunks.alive_filter)
        holders = slots[which == 1].tolist()
        if len(holders) > MAX_CHUNKS_READ or not _FOLLOWED.isdisjoint(kinds[which == 0].tolist()):
            continue
        places = sorted(
            (contents.corpus.records[file].path, number)
            for slot, file in zip(holders, chunks["file"][holders].tolist(), strict=True)
            for number, line in enumerate(contents.chunk_text(slot).split("\n"), int(chunks["start"][slot]))
            if name in line
        )
        code = [place for place in places if role_at(contents, *place) == Role.CODE]
        # Under a filter, a list that is whole for the project would name files that were ruled out.
        if code and all(evidence.allowed[contents.corpus.slot_of[path]] for path, _ in code):
            found.append(Mentions(name, code, len(places) - len(code)))
        if len(found) == MAX_NAMES:
            break
    return found
