"""A whole search: filter, gather evidence, rank, judge, and write the answer."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.search import Confidence, Hit, Match, Part, SearchParams, SearchResult
from ctxdeck.engine.api.settings import DEFAULT_EMBEDDING_MODEL, MIN_ANSWER_TOKENS, Retrieval, Settings
from ctxdeck.engine.errors import bad_argument
from ctxdeck.engine.index.embedding.base import ModelUnavailable
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.index.terms import definition_key, terms_of, words_of
from ctxdeck.engine.index.vector_column import Floats
from ctxdeck.engine.search.answer import Answer
from ctxdeck.engine.search.blocks import Style
from ctxdeck.engine.search.candidates import Evidence
from ctxdeck.engine.search.confidence import judge
from ctxdeck.engine.search.definitions import Definition, hit_span
from ctxdeck.engine.search.excerpts import Focus
from ctxdeck.engine.search.filters import allowed_files
from ctxdeck.engine.search.fusion import fuse
from ctxdeck.engine.search.handles import chunk_id
from ctxdeck.engine.search.hints import refine_hint, verdict
from ctxdeck.engine.search.measuring import elaborated, gather_evidence, measure
from ctxdeck.engine.search.mentions import find_mentions
from ctxdeck.engine.search.needs import Needs
from ctxdeck.engine.search.neighbours import Neighbours
from ctxdeck.engine.search.phrases import whole_names, word_shares
from ctxdeck.engine.search.ranking import Ranked, SignalRanking
from ctxdeck.engine.search.reranker import Reranker
from ctxdeck.engine.search.signals import load_weights
from ctxdeck.engine.search.slicing import Slice, Wanted
from ctxdeck.engine.storage.sqlite import sqlite3
from ctxdeck.engine.tokens import estimate_tokens

if TYPE_CHECKING:
    from ctxdeck.engine.search.summaries import Summaries

# A hit this many points behind the top one has 1/e of its score.
POINTS_PER_E = 8.5
# `marginal_ratio` to this power is the need that earns a definition its code.
PRICE_EXPONENT = 3.2
# Whoever asks for a name wants that definition, and little else.
IDENTIFIER_PRICE = 3.0
# A report spreads its chances over many definitions, and is worth a full answer.
REPORT_PRICE = 0.2
# Beside a hit with this need, the others are seldom followed. Without one they are the map for the next call.
CLEAR_NEED, FEW_POINTERS, MAX_POINTERS = 0.4, 3, 7
ELABORATION_HITS = 3
LOW_POINTERS = 3
# Below this share of `confidence_low` no code is shown at all; above it, a glimpse of the closest hit.
HOPELESS = 0.4
GLIMPSE_TOKENS = 700
# The greps and reads of `also` come on top, and are likelier to be wanted than the last of the hits.
BESIDE_ALSO = 5 / 6


@dataclass(frozen=True)
class Surroundings:
    """What an answer can count on beyond the index."""

    graph: sqlite3.Connection | None = None
    """None until it is in step with the index."""
    holds: Callable[[Span], bool] = lambda span: False
    """Whether the asker's conversation has these lines already."""
    matches: Sequence[list[Match]] = ()
    """Of the greps that were asked for with the search, a list for each text that they found."""


@dataclass(frozen=True)
class Ordered:
    evidence: Evidence
    ranked: list[Ranked]
    signals: SignalRanking | None
    """Unless the order is by rank fusion."""
    quality: float

    def score(self, one: Ranked) -> float:
        return (0.5 + 0.5 * self.quality) * math.exp((one.points - self.ranked[0].points) / POINTS_PER_E)


class Searcher:
    """Use it while reading the index."""

    def __init__(self, index: Index) -> None:
        self.reranker = Reranker()
        self._index = index

    def search(
        self, params: SearchParams, settings: Settings, surroundings: Surroundings
    ) -> tuple[SearchResult, str]:
        notes: list[str] = []
        ordered = self._order(params, settings, notes)
        evidence, quality = ordered.evidence, ordered.quality
        confidence = _level(quality, settings.retrieval) if ordered.ranked else "low"
        if not evidence.allowed.any() and self._index.contents.corpus.files.live:
            notes.append("no indexed file passes the filters")
        if not surroundings.graph and confidence != "low" and settings.retrieval.expand_context:
            notes.append("no helpers or callers yet: the graph is still being built")
        opening = [*verdict(evidence, confidence, bool(ordered.ranked)), *(f"[{note}]" for note in notes)]
        needs = Needs(evidence, ordered.signals)
        wanted = needs.of_hits(ordered.ranked)
        if evidence.query.identifier:
            for hit, one in zip(wanted, ordered.ranked, strict=True):
                self._name_after_member(hit, evidence, one)
        text, parts = self._write(ordered, needs, wanted, opening, params, settings, surroundings)
        hits = [
            self._hit(ordered, *pair, parts, params.explain)
            for pair in zip(ordered.ranked, wanted, strict=True)
        ]
        words = (
            list(word_shares(evidence.query, evidence.lexical))
            if evidence.query.report
            else evidence.query.highlights
        )
        return SearchResult(confidence, hits, round(quality, 3), estimate_tokens(text), words, parts), text

    def spans(self, params: SearchParams, settings: Settings) -> list[Span]:
        """The hits alone, for a caller that writes its own answer."""
        return [hit_span(self._index.contents, one.slot) for one in self._order(params, settings, []).ranked]

    def _embed(self, notes: list[str], text: str) -> Floats | None:
        embedder, vectors = self._index.embedder(), self._index.contents.corpus.files.vectors
        if embedder is None or vectors is None or not vectors.present.any():
            return None
        try:
            return embedder.embed_query(text)
        except ModelUnavailable as error:
            notes.append(f"searched by words alone: {error.message}")
            return None

    def _order(self, params: SearchParams, settings: Settings, notes: list[str]) -> Ordered:
        retrieval = settings.retrieval
        if not params.query.strip():
            raise bad_argument("context_search: `query` is blank.")
        allowed = allowed_files(self._index, params.path, params.language, params.kind)
        evidence = gather_evidence(self._index, params.query, allowed, functools.partial(self._embed, notes))
        top_k = params.top_k or retrieval.top_k
        reranks = (params.rerank or retrieval.rerank) == "local"
        depth = max(top_k, retrieval.rerank_topn) if reranks else top_k
        weights, form = load_weights(retrieval.weights), evidence.query.form()
        measured = measure(evidence, top_k)
        if measured is None:
            return Ordered(evidence, [], None, 0.0)
        ranking, widened = SignalRanking(measured, weights, form), evidence
        quality = judge(evidence, ranking, weights, cosines=self._has_fitted_model())
        if retrieval.auto_elaborate and not evidence.query.identifier:
            widened = elaborated(evidence, self._symbol_terms(ranking.best(ELABORATION_HITS)))
            ranking = SignalRanking(measure(widened, top_k) or measured, weights, form)
        fuses = (params.ranking or retrieval.ranking) == "rrf"
        ranked = fuse(widened, depth) if fuses else ranking.best(depth, explain=params.explain)
        if reranks and len(ranked) > 1:
            read = ranked[: retrieval.rerank_topn]
            ranked[: len(read)], note = self.reranker.rerank(
                retrieval.rerank_model, evidence.contents, params.query, read
            )
            notes += [note] if note else []
        return Ordered(evidence, ranked[:top_k], None if fuses else ranking, quality)

    def _has_fitted_model(self) -> bool:
        """Until most chunks have their vectors, a low cosine says nothing."""
        chunks, embedder = self._index.contents.corpus.chunks, self._index.embedder()
        if embedder is None or embedder.model != DEFAULT_EMBEDDING_MODEL:
            return False
        return len(chunks.unembedded()) < chunks.live / 10

    def _symbol_terms(self, ranked: list[Ranked]) -> list[str]:
        symbols = " ".join(self._index.contents.chunk_at(one.slot)[1].symbol for one in ranked)
        return [term for word in words_of(symbols) for term in terms_of(word)]

    def _name_after_member(self, hit: Wanted, evidence: Evidence, one: Ranked) -> None:
        """A small type is one chunk. When one of its members was asked for, the hit goes by that name."""
        own, name = hit.definition, next(iter(evidence.query.names))
        if own.kind == "type" and evidence.lexical.defines[one.slot] and not _is_named(own.symbol, name):
            for start, _, symbol in self._index.contents.extents(own.path):
                if own.holds(own.path, start) and _is_named(symbol, name):
                    hit.definition = replace(own, symbol=symbol)
                    return

    def _write(
        self,
        ordered: Ordered,
        needs: Needs,
        hits: list[Wanted],
        opening: list[str],
        params: SearchParams,
        settings: Settings,
        surroundings: Surroundings,
    ) -> tuple[str, list[Part]]:
        evidence, retrieval, contents = ordered.evidence, settings.retrieval, self._index.contents
        query, scores = evidence.query, list(map(ordered.score, ordered.ranked))
        budget, level = (
            params.max_tokens or retrieval.max_tokens,
            params.compression or settings.compression.level,
        )
        if params.also.strip() and not params.max_tokens:
            budget = max(MIN_ANSWER_TOKENS, int(budget * BESIDE_ALSO))
        listed = hits[: sum(score >= retrieval.confidence_threshold for score in scores)]
        with_code = sum(score >= retrieval.marginal_ratio * scores[0] for score in scores[: len(listed)])
        if is_low := ordered.quality < retrieval.confidence_low:
            listed, budget = listed[:LOW_POINTERS], min(budget, GLIMPSE_TOKENS)
            with_code = min(with_code, 2) if ordered.quality >= HOPELESS * retrieval.confidence_low else 0
        graph = Neighbours(surroundings.graph, contents) if surroundings.graph else None
        program = Slice(contents, graph, lambda path: bool(evidence.allowed[contents.corpus.slot_of[path]]))
        for position, hit in enumerate(hits):
            is_filler = hit.definition.kind == "imports" and position > 0 and retrieval.marginal_ratio > 0
            hit.may_quote = position < min(with_code, len(listed)) and not is_filler
            if hit.definition not in program.wanted:
                program.add(hit)
        words = word_shares(query, evidence.lexical)
        if with_code and not is_low and retrieval.expand_context and level != "minimal":
            named = needs.named(listed)
            for wanted in (*needs.related(listed), *named):
                program.add(wanted)
            program.connect(needs.path_ends(named, listed))
            for matches in surroundings.matches:
                program.add_matches(matches)
            program.widen(words, load_weights(retrieval.weights).for_neighbours)
            program.mentions = [one for one in find_mentions(evidence) if one.name not in params.also]
        lines = frozenset(
            (contents.corpus.records[file].path, line) for file, line, _ in evidence.named.lines
        )
        pointers = FEW_POINTERS if any(hit.need >= CLEAR_NEED for hit in hits) else MAX_POINTERS
        style = Style(
            budget,
            level,
            retrieval.marginal_ratio**PRICE_EXPONENT
            * (IDENTIFIER_PRICE if query.identifier else REPORT_PRICE if query.report else 1),
            pointers if retrieval.confidence_threshold and not params.top_k else len(hits),
            retrieval.expand_context,
            settings.indexer.context_headers,
            params.imports,
            Focus(words | whole_names(query), lines) if settings.compression.query_aware else Focus({}),
            functools.partial(self._summary, settings),
            surroundings.holds,
        )
        hints = retrieval.refine_hints and ordered.quality < retrieval.confidence_high and not query.report
        hint = refine_hint(self._index, query, [hit.definition for hit in listed]) if hints else ""
        if settings.compression.summary_model and self._summaries.failure:
            opening = [*opening, f"[no new summaries: {self._summaries.failure}]"]
        answer = Answer(self._index, style, program, listed)
        return answer.write(opening, len(hits) - len(listed), hint), answer.parts

    def _summary(self, settings: Settings, definition: Definition) -> str:
        if not settings.compression.summary_model:
            return ""
        code = "\n".join(self._index.lines(definition.path)[definition.start - 1 : definition.end])
        return self._summaries.summary_of(code, settings.compression)

    @functools.cached_property
    def _summaries(self) -> "Summaries":
        from ctxdeck.engine.search.summaries import Summaries

        return Summaries(self._index.project.index_dir / "summaries.db")

    def discard(self) -> int:
        """Delete the cached summaries. Returns the bytes freed."""
        return self._summaries.discard() if (self._index.project.index_dir / "summaries.db").exists() else 0

    def _hit(self, ordered: Ordered, one: Ranked, wanted: Wanted, parts: list[Part], explain: bool) -> Hit:
        contents, own = self._index.contents, wanted.definition
        span = hit_span(contents, one.slot)
        place = "hit", own.path, own.start, own.end
        form = next(
            (part.form for part in parts if (part.role, part.path, part.start_line, part.end_line) == place),
            "",
        )
        return Hit(
            chunk_id(int(contents.corpus.chunks["id"][one.slot])),
            span.path,
            span.start_line,
            span.end_line,
            own.symbol,
            round(ordered.score(one), 4),
            self._index.files[span.path].language,
            "hidden" if not form else "pointer" if form in ("pointer", "held") else "code",
            round(one.points, 3),
            one.signals if explain else [],
            own.span,
        )


def _is_named(symbol: str, key: str) -> bool:
    return definition_key(symbol.rpartition(".")[2]) == key


def _level(quality: float, retrieval: Retrieval) -> Confidence:
    if quality < retrieval.confidence_low:
        return "low"
    return "high" if quality >= retrieval.confidence_high else "medium"
