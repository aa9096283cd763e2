"""A whole search: filter, gather evidence, rank, judge, and write the answer."""

import functools
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import msgspec

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.search import Confidence, Hit, SearchParams, SearchResult
from ctxdeck.engine.api.settings import DEFAULT_EMBEDDING_MODEL, Retrieval, Settings
from ctxdeck.engine.errors import bad_argument
from ctxdeck.engine.index.embedding.base import ModelUnavailable
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.index.terms import definition_key, terms_of, words_of
from ctxdeck.engine.index.vector_column import Floats
from ctxdeck.engine.search.answer import Answer, Entry, Style, heading
from ctxdeck.engine.search.candidates import Evidence
from ctxdeck.engine.search.confidence import judge
from ctxdeck.engine.search.excerpts import Focus
from ctxdeck.engine.search.expanding import chunk_id
from ctxdeck.engine.search.filters import allowed_files
from ctxdeck.engine.search.fusion import fuse
from ctxdeck.engine.search.hints import refine_hint, verdict
from ctxdeck.engine.search.measuring import elaborated, gather_evidence, measure
from ctxdeck.engine.search.ranking import Ranked, SignalRanking
from ctxdeck.engine.search.reranker import Reranker
from ctxdeck.engine.search.signals import load_weights, probability
from ctxdeck.engine.syntax.model import Chunk
from ctxdeck.engine.tokens import estimate_tokens

if TYPE_CHECKING:
    from ctxdeck.engine.search.summaries import Summaries

# A hit this many points behind the top one has 1/e of its score. So the default `marginal_ratio` gives code to
# hits that are at least a twelfth as likely as the best.
POINTS_PER_E = 8.5
ELABORATION_HITS = 3
LOW_POINTERS = 3
# Below this share of `confidence_low` no code is shown at all; above it, a glimpse of the closest hit.
HOPELESS = 0.4
GLIMPSE_TOKENS = 400


@dataclass(frozen=True)
class Found:
    result: SearchResult
    text: str
    served: tuple[Span, ...]


class Searcher:
    """Use it while reading the index."""

    def __init__(self, index: Index) -> None:
        self.reranker = Reranker()
        self._index = index

    def search(self, params: SearchParams, settings: Settings) -> Found:
        if not params.query.strip():
            raise bad_argument("context_search: `query` is blank.")
        retrieval, notes = settings.retrieval, list[str]()
        allowed = allowed_files(self._index, params.path, params.language, params.kind)
        embed = functools.partial(self._embed, notes)
        evidence = gather_evidence(self._index, params.query, allowed, embed)
        ranked, quality = self._ranked(evidence, params, retrieval, notes)
        entries = self._entries(evidence, ranked, quality, settings.compression.query_aware)
        confidence = _level(quality, retrieval) if ranked else "low"
        if not allowed.any() and self._index.contents.corpus.files.live:
            notes.append("no indexed file passes the filters")
        opening = [*verdict(evidence, confidence, bool(ranked)), *(f"[{note}]" for note in notes)]
        text, served = self._write(evidence, entries, opening, quality, params, settings)
        hits = [self._hit(entry, one, params.explain) for entry, one in zip(entries, ranked, strict=True)]
        result = SearchResult(
            confidence, hits, round(quality, 3), estimate_tokens(text), evidence.query.highlights
        )
        return Found(result, text, tuple(served))

    def _embed(self, notes: list[str], text: str) -> Floats | None:
        embedder, vectors = self._index.embedder(), self._index.contents.corpus.files.vectors
        if embedder is None or vectors is None or not vectors.present.any():
            return None
        try:
            return embedder.embed_query(text)
        except ModelUnavailable as error:
            notes.append(f"searched by words alone: {error.message}")
            return None

    def _ranked(
        self, evidence: Evidence, params: SearchParams, retrieval: Retrieval, notes: list[str]
    ) -> tuple[list[Ranked], float]:
        top_k = params.top_k or retrieval.top_k
        reranks = (params.rerank or retrieval.rerank) == "local"
        depth = max(top_k, retrieval.rerank_topn) if reranks else top_k
        weights = load_weights(retrieval.weights)
        specificity = probability(weights.form, evidence.query.form())
        measured = measure(evidence, top_k)
        if measured is None:
            return [], 0.0
        ranking = SignalRanking(measured, weights, specificity)
        quality = judge(evidence, measured, ranking, weights, cosines=self._has_fitted_model())
        if retrieval.auto_elaborate and not evidence.query.identifier:
            evidence = elaborated(evidence, self._symbol_terms(ranking.best(ELABORATION_HITS)))
            ranking = SignalRanking(measure(evidence, top_k) or measured, weights, specificity)
        if (params.ranking or retrieval.ranking) == "rrf":
            ranked = fuse(evidence, depth)
        else:
            ranked = ranking.best(depth, explain=params.explain)
        if reranks and len(ranked) > 1:
            read = ranked[: retrieval.rerank_topn]
            ranked[: len(read)], note = self.reranker.rerank(
                retrieval.rerank_model, evidence.contents, params.query, read
            )
            notes += [note] if note else []
        return ranked[:top_k], quality

    def _has_fitted_model(self) -> bool:
        """Until most chunks have their vectors, a low cosine says nothing."""
        chunks, embedder = self._index.contents.corpus.chunks, self._index.embedder()
        if embedder is None or embedder.model != DEFAULT_EMBEDDING_MODEL:
            return False
        return len(chunks.unembedded()) < chunks.live / 10

    def _symbol_terms(self, ranked: list[Ranked]) -> list[str]:
        symbols = " ".join(self._index.contents.chunk_at(one.slot)[1].symbol for one in ranked)
        return [term for word in words_of(symbols) for term in terms_of(word)]

    def _entries(
        self, evidence: Evidence, ranked: list[Ranked], quality: float, query_aware: bool
    ) -> list[Entry]:
        contents, query = evidence.contents, evidence.query
        importance = (evidence.lexical.weights * evidence.lexical.chunks.rarity)[: len(query.core)]
        words = dict(zip(query.highlights, (importance / (importance.sum() or 1)).tolist(), strict=True))
        entries = []
        for one in ranked:
            path, chunk = contents.chunk_at(one.slot)
            if query.identifier and chunk.kind == "type" and evidence.lexical.defines[one.slot]:
                chunk = self._named_after_member(path, chunk, next(iter(query.names)))
            lines = frozenset(
                line for file, line, _ in evidence.named.lines if contents.corpus.records[file].path == path
            )
            score = (0.5 + 0.5 * quality) * math.exp((one.points - ranked[0].points) / POINTS_PER_E)
            focus = Focus(words, lines) if query_aware else Focus({})
            handle = chunk_id(int(contents.corpus.chunks["id"][one.slot]))
            entries.append(
                Entry(
                    handle,
                    path,
                    chunk,
                    score,
                    one.points,
                    focus,
                    heading(self._index, path, chunk, f"id={handle}"),
                )
            )
        return entries

    def _named_after_member(self, path: str, chunk: Chunk, name: str) -> Chunk:
        """A small type is one chunk. When one of its members was asked for, the hit goes by that name."""
        if definition_key(chunk.symbol.rpartition(".")[2]) != name:
            for start, _, symbol in self._index.contents.extents(path):
                if chunk.start <= start <= chunk.end and definition_key(symbol.rpartition(".")[2]) == name:
                    return msgspec.structs.replace(chunk, symbol=symbol)
        return chunk

    def _write(
        self,
        evidence: Evidence,
        entries: list[Entry],
        opening: list[str],
        quality: float,
        params: SearchParams,
        settings: Settings,
    ) -> tuple[str, list[Span]]:
        retrieval = settings.retrieval
        budget, level = (
            params.max_tokens or retrieval.max_tokens,
            params.compression or settings.compression.level,
        )
        listed = [entry for entry in entries if entry.score >= retrieval.confidence_threshold]
        with_code = sum(entry.score >= retrieval.marginal_ratio * entries[0].score for entry in listed)
        if quality < retrieval.confidence_low:
            listed, budget = listed[:LOW_POINTERS], min(budget, GLIMPSE_TOKENS)
            with_code = min(with_code, 2) if quality >= HOPELESS * retrieval.confidence_low else 0
        hint = refine_hint(self._index, evidence.query, listed) if retrieval.refine_hints else ""
        if settings.compression.summary_model and self._summaries.failure:
            opening = [*opening, f"[no new summaries: {self._summaries.failure}]"]
        summarise = functools.partial(self._summary, settings)
        style = Style(budget, level, retrieval.expand_context, settings.indexer.context_headers, summarise)
        answer = Answer(self._index, style)
        text = answer.write(opening, listed[:with_code], listed[with_code:], len(entries) - len(listed), hint)
        return text, answer.served

    def _summary(self, settings: Settings, entry: Entry) -> str:
        if not settings.compression.summary_model:
            return ""
        code = "\n".join(self._index.lines(entry.path)[entry.chunk.start - 1 : entry.chunk.end])
        return self._summaries.summary_of(code, settings.compression)

    @functools.cached_property
    def _summaries(self) -> "Summaries":
        from ctxdeck.engine.search.summaries import Summaries

        return Summaries(self._index.project.index_dir / "summaries.db")

    def discard(self) -> int:
        """Delete the cached summaries. Returns the bytes freed."""
        return (
            self._summaries.database.destroy()
            if (self._index.project.index_dir / "summaries.db").exists()
            else 0
        )

    def _hit(self, entry: Entry, ranked: Ranked, explain: bool) -> Hit:
        chunk, language = entry.chunk, self._index.files[entry.path].language
        score, points = round(entry.score, 4), round(entry.points, 3)
        signals = ranked.signals if explain else []
        return Hit(
            entry.id,
            entry.path,
            chunk.start,
            chunk.end,
            chunk.symbol,
            score,
            language,
            entry.shown,
            points,
            signals,
        )


def _level(quality: float, retrieval: Retrieval) -> Confidence:
    if quality < retrieval.confidence_low:
        return "low"
    return "high" if quality >= retrieval.confidence_high else "medium"
