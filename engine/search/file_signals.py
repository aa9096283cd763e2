"""Measuring the signals that say which file holds the answer."""

import numpy as np

from ctxdeck.engine.index.postings import Mask
from ctxdeck.engine.index.records import Role
from ctxdeck.engine.search.candidates import Candidates, Evidence, relative
from ctxdeck.engine.search.signals import FILE_SIGNALS, SignalTable, Values
from ctxdeck.engine.search.traits import Traits, traits_of

TOP_CHUNKS = 30
SIDELINED_QUOTATION = 0.6
RECENCY_SECONDS = 30 * 86400
MIN_PREFIX_CHARS = 3
_ROLE_SIGNALS = {
    "test": (Role.TEST,),
    "example": (Role.EXAMPLE,),
    "docs": (Role.DOCS,),
    "ancillary": (Role.DATA, Role.VENDORED),
    "changelog": (Role.CHANGELOG,),
}
_IS_ROLE = {name: np.isin(np.arange(len(Role)), roles) for name, roles in _ROLE_SIGNALS.items()}


def measure_files(evidence: Evidence, candidates: Candidates, chunks: SignalTable) -> SignalTable:
    signals = SignalTable(FILE_SIGNALS, len(candidates.files))
    roles = evidence.contents.corpus.files["role"][candidates.files]
    sidelined = evidence.query.sidelined_roles()[roles]
    for name, is_role in _IS_ROLE.items():
        signals[name] = is_role[roles] & sidelined
    for role in evidence.query.wanted_roles:
        signals["wanted_kind"][roles == role] = 1
    _measure_words(evidence, candidates, chunks, signals, ~sidelined)
    _measure_paths(evidence, candidates, signals)
    if semantic := evidence.semantic:
        signals["file_meaning"] = semantic.files.of(candidates.files)
        signals["best_meaning"] = candidates.best(chunks["chunk_meaning"])
        signals["meaning_share"] = _top_share(candidates, np.maximum(chunks["chunk_meaning"], 0))
    return signals


def _measure_words(
    evidence: Evidence, candidates: Candidates, chunks: SignalTable, signals: SignalTable, wanted: Mask
) -> None:
    lexical, files = evidence.lexical, candidates.files
    table, body = evidence.contents.corpus.files, lexical.chunks.body[candidates.chunks]
    for name, values in (
        ("file_words", lexical.files.body[files]),
        ("file_comments", lexical.files.prose[files]),
        ("best_chunk", candidates.best(body)),
        ("best_symbol", candidates.best(chunks["chunk_symbol"])),
        ("opening", lexical.chunks.prose[candidates.chunks[candidates.starts]]),
    ):
        signals[name] = against_the_best(values, wanted)
    signals["file_coverage"] = lexical.files.coverage[files]
    signals["identifiers"] = lexical.files.identifiers[files]
    signals["top_share"] = _top_share(candidates, body * (0.5 + 0.5 * wanted[candidates.owners]))
    signals["size"] = np.log1p(table["body_terms"][files]) / 5
    signals["logic"] = table["function_terms"][files] / (table["body_terms"][files] + 1)
    for name, of_chunks in (
        ("best_coverage", "chunk_coverage"),
        ("defines", "chunk_defines"),
        ("defines_exactly", "the_definition"),
        ("phrase", "chunk_phrase"),
        ("quotation", "chunk_quotation"),
    ):
        signals[name] = candidates.best(chunks[of_chunks])
    # Prose and test titles hold a few everyday words in order by chance far more often than code does.
    signals["quotation"] *= np.where(wanted, 1.0, signals["quotation"] * SIDELINED_QUOTATION)


def against_the_best(values: Values, wanted: Mask) -> Values:
    """Tests and docs repeat a query's words more than code does, and must not flatten the differences in code."""
    best = max(values.max(where=wanted, initial=0.0), 0.6 * values.max())
    return np.minimum(values / best, 1.0) if best > 0 else values


def _top_share(candidates: Candidates, values: Values) -> Values:
    cutoff = np.partition(values, -TOP_CHUNKS)[-TOP_CHUNKS] if len(values) > TOP_CHUNKS else 0
    return relative(np.add.reduceat(values * (values >= cutoff), candidates.starts))


def _measure_paths(evidence: Evidence, candidates: Candidates, signals: SignalTable) -> None:
    corpus, query, files = evidence.contents.corpus, evidence.query, candidates.files
    traits = [traits_of(corpus.records[slot].path) for slot in files.tolist()]
    _measure_names(evidence, traits, signals)
    signals["folder_words"] = relative(evidence.lexical.folder[files])
    signals["declarations"] = [one.declares for one in traits]
    if any(one.era for one in traits):
        signals["superseded"] = _superseded(traits, query.text.lower())
    mentions = corpus.files.postings.count([one.name_hash for one in traits], corpus.files.alive_filter)
    signals["popularity"] = np.log1p(mentions) / np.log1p(corpus.files.live)
    if evidence.named.files:
        signals["named_path"] = [evidence.named.files.get(slot, 0.0) for slot in files.tolist()]
    modified = corpus.files["modified"][files]
    signals["recency"] = np.exp((modified - modified.max()) / RECENCY_SECONDS).round(2)


def _superseded(traits: list[Traits], query: str) -> list[bool]:
    """A version is old only beside a later one, or where the same file also exists outside it."""
    latest = max(one.version for one in traits)
    current = {one.name_term for one in traits if not one.era}
    twinned = {one.version for one in traits if one.version and one.name_term in current}
    old_versions = twinned if len({one.version for one in traits} - {0}) == 1 else set(range(latest))
    asked = any(one.era and one.era in query for one in traits)
    return [
        one.era not in query
        if asked and one.era
        else bool(one.era) and (not one.version or one.version in old_versions)
        for one in traits
    ]


def _measure_names(evidence: Evidence, traits: list[Traits], signals: SignalTable) -> None:
    query = evidence.query
    importance = evidence.lexical.weights * evidence.lexical.chunks.rarity
    shares = dict(
        zip(query.weights, (importance / (importance[: len(query.core)].sum() or 1)).tolist(), strict=True)
    )
    words = [word for word in query.core.values() if len(word) >= MIN_PREFIX_CHARS]
    rows = []
    for one in traits:
        found = covered = 0.0
        for part, term in one.name_parts:
            if term in shares:
                found += min(1.0, 2 * query.weights[term])
                covered += shares[term]
            elif len(part) >= MIN_PREFIX_CHARS and (
                overlaps := [_overlap(part, word) for word in words if word[:3] in part]
            ):
                found += max(overlaps)
        is_long = len(one.name_parts) > 1
        share = 1.0 if is_long and one.name_term in shares else found / (len(one.name_parts) or 1)
        rows.append((share, is_long and share > 0.75, min(covered, 1.0)))
    signals["name_share"], signals["name_exact"], signals["name_coverage"] = np.array(rows).T


def _overlap(part: str, word: str) -> float:
    """`auth` stands for "authorise", and `routergroup` holds "group"."""
    if word.startswith(part):
        return 0.8
    return len(word) / len(part) if word in part else 0.0
