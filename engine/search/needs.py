"""From a ranking to the definitions that an answer may hold, each with the chance that the reader needs it."""

import math
import re

import numpy as np

from ctxdeck.engine.index.postings import Field
from ctxdeck.engine.index.terms import definition_key, parts_of, term_hash
from ctxdeck.engine.search.candidates import Evidence
from ctxdeck.engine.search.definitions import Definition, definition_of, hit_span
from ctxdeck.engine.search.ranking import Ranked, SignalRanking
from ctxdeck.engine.search.slicing import NAMED_NEED, Wanted

RELATED = 8
MIN_RELATED_NEED = 0.01
# A hit's place in the list says something too, above all for a question about a topic.
PLACE_WEIGHT = 0.3
# The chunk by which a long hit ranks gets at least this share of its need.
RANKED_PIECE = 0.3
MIN_PIECED_LINES = 40
MAX_NAMED = 6
_FLOW = re.compile(
    r"(?i)\b(?:flows?|reach(?:es)?|leads? to|ends? up|gets? (?:to|from)"
    r"|call (?:path|chain)|from .{3,60} to|lifecycle|pipeline)\b"
)


class Needs:
    def __init__(self, evidence: Evidence, ranking: SignalRanking | None) -> None:
        """Without a `ranking`, as under rank fusion, only the hits' points count."""
        self._evidence = evidence
        self._ranking = ranking
        self._listed: set[int] = set()

    def of_hits(self, ranked: list[Ranked]) -> list[Wanted]:
        contents = self._evidence.contents
        odds = [math.exp(one.points - ranked[0].points) for one in ranked]
        trust = PLACE_WEIGHT if self._ranking else 1
        hits = []
        for one, own in zip(ranked, odds, strict=True):
            hit = self._wanted(one.slot)
            hit.role, hit.need = "hit", max(hit.need, trust * own / sum(odds))
            span = hit_span(contents, one.slot)
            lines = span.start_line, span.end_line
            hit.label = "" if span == hit.definition.span else f"(match {lines[0]}-{lines[1]})"
            if not hit.pieces:
                hit.pieces = {lines: 1.0}
            elif hit.label:
                hit.pieces = {**hit.pieces, lines: max(hit.pieces.get(lines, 0.0), RANKED_PIECE)}
            hits.append(hit)
            self._listed.add(one.slot - int(contents.corpus.chunks["from_opener"][one.slot]))
        return hits

    def related(self, hits: list[Wanted]) -> list[Wanted]:
        """Likely definitions that a list that favours new files has no place for."""
        if self._ranking is None:
            return []
        chances, candidates = self._ranking.chances, self._ranking.measured.candidates
        best = np.argsort(-chances, kind="stable")[:RELATED]
        likely = best[chances[best] >= MIN_RELATED_NEED]
        listed = {hit.definition for hit in hits}
        found = [
            self._wanted(slot) for slot in candidates.openers[likely].tolist() if slot not in self._listed
        ]
        return [one for one in found if one.definition not in listed]

    def named(self, hits: list[Wanted]) -> list[Wanted]:
        """For each name that the query spells out among other words, its likeliest definition."""
        query, chunks = self._evidence.query, self._evidence.contents.corpus.chunks
        if self._ranking is None or query.report or query.identifier:
            return []
        spelt = (name for name, certainty in query.names.items() if certainty == 1)
        names = sorted(spelt, key="".join(query.words).find)[:MAX_NAMED]
        keys = [term_hash(name) ^ Field.DEFINED for name in names]
        places, slots, _ = chunks.postings.find(keys, chunks.alive_filter)
        candidates, found = self._ranking.measured.candidates.chunks, []
        for place in dict.fromkeys(places.tolist()):
            if len(positions := np.flatnonzero(np.isin(candidates, slots[places == place]))):
                wanted = self._wanted(
                    int(candidates[positions[self._ranking.chunk_chances[positions].argmax()]])
                )
                # `requests.post` does not mean the project's `_post`, nor `user_id` any type with that field,
                # unless more speaks for that.
                name = wanted.definition.symbol.rpartition(".")[2]
                is_meant = len(parts_of(name)) > 1 and definition_key(name) == names[place]
                if is_meant or wanted.need > MIN_RELATED_NEED:
                    # The first name is what the asker wants to see. Later ones are guesses at where to look.
                    wanted.need = NAMED_NEED / (1 + place)
                    found.append(wanted)
        # In `Order.cancel` the class only says which `cancel` is meant.
        owners = {owner for one in (*found, *hits[:1]) for owner in one.definition.symbol.split(".")[:-1]}
        return [one for one in found if one.definition.symbol.rpartition(".")[2] not in owners]

    def path_ends(self, named: list[Wanted], hits: list[Wanted]) -> list[Definition]:
        """The symbols that the query names; or, if it asks how something flows, the best hits as well."""
        query = self._evidence.query
        asks_for_flow = len(named) < 2 and not query.report and _FLOW.search(query.text)
        ends = (one.definition for one in (*named, *(hits if asks_for_flow else ())))
        return list(dict.fromkeys(end for end in ends if end.kind in ("function", "type")))

    def _wanted(self, slot: int) -> Wanted:
        contents = self._evidence.contents
        wanted, chunks = Wanted(definition_of(contents, slot), "related", 0.0), contents.corpus.chunks
        if self._ranking:
            candidates = self._ranking.measured.candidates
            group = candidates.openers.searchsorted(slot - int(chunks["from_opener"][slot]))
            wanted.need = float(self._ranking.chances[group])
            if wanted.definition.lines >= MIN_PIECED_LINES:
                positions = np.flatnonzero(candidates.definitions == group)
                shares = self._ranking.chunk_chances[positions] / (wanted.need or 1)
                starts, ends = (
                    chunks[end][candidates.chunks[positions]].tolist() for end in ("start", "end")
                )
                wanted.pieces = dict(zip(zip(starts, ends, strict=True), shares.tolist(), strict=True))
        return wanted
