"""Ranked search: BM25 over chunks."""

import numpy as np

from ctxdeck.engine.api.base import Span
from ctxdeck.engine.api.search import Hit, SearchParams, SearchResult
from ctxdeck.engine.api.settings import Settings
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.index.terms import term_hash
from ctxdeck.engine.search.query import read_query
from ctxdeck.engine.search.quoting import quote
from ctxdeck.engine.tokens import estimate_tokens


def search(index: Index, params: SearchParams, settings: Settings) -> tuple[SearchResult, str, list[Span]]:
    query, corpus = read_query(params.query), index.contents.corpus
    chunks = corpus.chunks
    terms, slots, counts = chunks.postings.find(
        [term_hash(term) for term in query.terms], chunks.alive_filter
    )
    spread = np.bincount(terms, minlength=len(query.terms))
    idf = np.log1p((chunks.live - spread + 0.5) / (spread + 0.5))
    norm = 1.2 * (0.25 + 0.75 * chunks["body_terms"][slots] / 100)
    scores = np.bincount(slots, idf[terms] * counts / (counts + norm), chunks.size)
    hits, blocks, served = [], [], []
    budget = params.max_tokens or settings.retrieval.max_tokens
    for slot in np.argsort(-scores)[
        : min(params.top_k or settings.retrieval.top_k, np.count_nonzero(scores))
    ]:
        file = chunks["file"][slot]
        record = corpus.records[file]
        chunk = index.outline(record.path).chunks[slot - corpus.chunk_slots(file).start]
        span, key = Span(record.path, chunk.start, chunk.end), f"{chunks['id'][slot]:012x}"
        block = quote(index, span, f"{chunk.symbol} id={key}")[1]
        budget -= estimate_tokens(block)
        if budget > 0:
            blocks.append(block)
            served.append(span)
        score, points = float(scores[slot] / scores.max()), float(scores[slot])
        hits.append(
            Hit(
                key,
                record.path,
                chunk.start,
                chunk.end,
                chunk.symbol,
                score,
                record.language,
                "code" if budget > 0 else "hidden",
                points,
            )
        )
    text = "\n\n".join(blocks) or "No good match."
    return (
        SearchResult(
            "medium" if hits else "low", hits, 0.5 if hits else 0, estimate_tokens(text), query.highlights
        ),
        text,
        served,
    )
