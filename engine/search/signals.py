"""The named signals that ranking adds up, and the weights that it gives them.

A file's signals say how likely it is to hold the answer. A chunk's say where in that file the answer lies.
"""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.locations import state_home
from ctxdeck.engine.workspace.stamps import Stamp, stamp_of

Values = NDArray[np.float64]


@dataclass(frozen=True)
class SignalKind:
    label: str
    prior: float = 0.0
    """Where fitting starts from, and is pulled back to."""
    fixed: bool = False
    """The exams hardly exercise it, so it keeps its prior and tests hold it in place."""


FILE_SIGNALS = {
    "file_words": SignalKind("words in the file", 2.0),
    "file_comments": SignalKind("words in the file's comments", 0.5),
    "file_coverage": SignalKind("share of the query in the file"),
    "best_chunk": SignalKind("words in its best chunk", 1.5),
    "best_symbol": SignalKind("words in its best symbol name", 1.0),
    "best_coverage": SignalKind("share of the query in one chunk"),
    "top_share": SignalKind("share of the best chunks", 0.9),
    "name_share": SignalKind("share of the file name in the query", 2.0),
    "name_exact": SignalKind("the query holds all of a longer file name", 0.5),
    "name_coverage": SignalKind("share of the query in the file name", 0.5),
    "opening": SignalKind("words in the file's opening"),
    "logic": SignalKind("share of functions"),
    "folder_words": SignalKind("words in the folder", 1.0),
    "defines": SignalKind("defines a name in the query", 2.4),
    "defines_exactly": SignalKind("defines it with this very spelling", 1.5),
    "identifiers": SignalKind("holds the query's identifiers whole", 2.0),
    "phrase": SignalKind("holds the query's words in order", 1.0),
    "file_meaning": SignalKind("meaning of the file's names", 0.1),
    "best_meaning": SignalKind("meaning of its best chunk", 1.0),
    "meaning_share": SignalKind("share of the nearest chunks", 0.5),
    "size": SignalKind("size of the file", 1.0),
    "popularity": SignalKind("other files name it", 0.4),
    "declarations": SignalKind("only declares or re-exports", -0.5),
    "superseded": SignalKind("in a legacy or deprecated folder", -2.0),
    "test": SignalKind("a test, not asked for", -4.5, fixed=True),
    "example": SignalKind("an example, not asked for", -4.0, fixed=True),
    "docs": SignalKind("documentation, not asked for", -3.5, fixed=True),
    "ancillary": SignalKind("data or vendored code, not asked for", -4.5, fixed=True),
    "changelog": SignalKind("a changelog, not asked for", -8.0, fixed=True),
    "wanted_kind": SignalKind("the kind of file asked for", 6.0, fixed=True),
    "quotation": SignalKind("holds a pasted passage word for word", 7.0, fixed=True),
    "named_path": SignalKind("the query names this path", 24.0, fixed=True),
    "recency": SignalKind("changed recently", 0.05, fixed=True),
}
CHUNK_SIGNALS = {
    "chunk_words": SignalKind("words in the chunk", 3.0),
    "chunk_rare_words": SignalKind("words that are rare in this file", 1.0),
    "chunk_symbol": SignalKind("words in the symbol's name", 1.0),
    "chunk_comments": SignalKind("words in its comments"),
    "chunk_coverage": SignalKind("share of the query in the chunk"),
    "chunk_defines": SignalKind("defines a name in the query", 1.0),
    "chunk_identifiers": SignalKind("holds the query's identifiers whole", 0.5),
    "chunk_phrase": SignalKind("holds the query's words in order", 1.0),
    "chunk_meaning": SignalKind("meaning of the chunk", 0.5),
    "chunk_neighbours": SignalKind("words in the chunks beside it"),
    "chunk_size": SignalKind("size of the chunk"),
    "chunk_comment_share": SignalKind("mostly comments"),
    "chunk_line": SignalKind("share of the query on one line"),
    "definition_words": SignalKind("words in the whole definition", 1.0),
    "definition_coverage": SignalKind("share of the query in the definition, its class and its path"),
    "definition_pieces": SignalKind("length of the whole definition"),
    "symbol_share": SignalKind("share of the symbol's name in the query"),
    "symbol_coverage": SignalKind("share of the query in the symbol's name"),
    "owner_words": SignalKind("words in its class's name"),
    "names_coverage": SignalKind("share of the query in its name, its class's and its path"),
    "opening_words": SignalKind("holds the query's first words"),
    "named_early": SignalKind("the query names it, and early"),
    "named_with_owner": SignalKind("the query names it and its class"),
    "function": SignalKind("a function", 0.5),
    "branches": SignalKind("branches and loops"),
    "variable": SignalKind("a constant or variable"),
    "imports": SignalKind("only imports", -1.0),
    "continuation": SignalKind("a later piece of a definition"),
    "inline_test": SignalKind("a test among the code, not asked for", -4.5, fixed=True),
    "the_definition": SignalKind("the definition that was asked for", 10.0, fixed=True),
    "chunk_quotation": SignalKind("holds a pasted passage word for word", 5.0, fixed=True),
    "named_line": SignalKind("the query names this line", 12.0, fixed=True),
}
REPORT_SIGNALS = {
    "report_words": SignalKind("the report's words in the definition", 1.0),
    "report_symbol": SignalKind("the report's words in the symbol's name", 0.5),
    "title_words": SignalKind("the title's words in the definition", 1.5),
    "title_coverage": SignalKind("share of the title in the definition"),
    "prose_words": SignalKind("the description's words in the definition", 0.5),
    "code_words": SignalKind("the reproduction's words in the definition", 0.5),
    "title_in_names": SignalKind("share of the title in its name, its class's and its path"),
    "title_file": SignalKind("the title's words in the file", 1.0),
    "title_file_name": SignalKind("the title's words in the file name", 0.5),
    "title_folder": SignalKind("the title's words in the folder"),
    "title_symbol": SignalKind("the title's words in the symbol's name", 1.0),
    "title_owner": SignalKind("the title's words in its class's name", 0.5),
    "path_words": SignalKind("the report's words in the file name", 1.0),
    "title_name": SignalKind("the title names it", 1.0),
    "prose_name": SignalKind("the description names it", 1.0),
    "code_name": SignalKind("the reproduction calls it", 0.5),
    "qualified_name": SignalKind("the report names it with its class", 1.0),
    "named_module": SignalKind("the report names its module", 1.0),
    "frame": SignalKind("an inner frame of the stack trace", 2.0),
    "any_frame": SignalKind("a frame of the stack trace", 0.5),
    "frame_file": SignalKind("in the file of an inner frame"),
    "quoted": SignalKind("the report quotes it", 1.0),
    "called_by_a_match": SignalKind("a good match calls it", 0.5),
    "tested": SignalKind("its tests read like the report", 0.5),
}
ALL_SIGNALS = FILE_SIGNALS | CHUNK_SIGNALS | REPORT_SIGNALS


class SignalTable:
    """One row of values per signal, one column per candidate. A signal that is never set stays 0."""

    def __init__(self, kinds: Mapping[str, SignalKind], candidates: int) -> None:
        self.kinds = kinds
        self.values: Values = np.zeros((len(kinds), candidates))

    def __getitem__(self, name: str) -> Values:
        row: Values = self.values[_ROWS[name]]
        return row

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        self.values[_ROWS[name]] = values


_ROWS = {
    name: row for kinds in (FILE_SIGNALS, CHUNK_SIGNALS, REPORT_SIGNALS) for row, name in enumerate(kinds)
}


class Profile(msgspec.Struct, frozen=True, dict=True):
    """The weights for one kind of search. A signal that is not listed has its prior."""

    file: dict[str, float]
    """For the file that answers a question about a topic."""
    chunk: dict[str, float]
    """For the definition that a description is about. File signals that it does not list count as in `file`."""
    confidence: dict[str, float]
    definitions: float = 0.0
    """How far its definitions' own points count for a file, when the query is a description."""
    needs: dict[str, float] = {}
    """For the chunk that a fix will change, which decides what is quoted. Without them, `chunk` decides."""

    @functools.cached_property
    def for_files(self) -> Values:
        return np.array([self.file.get(name, kind.prior) for name, kind in FILE_SIGNALS.items()])

    @functools.cached_property
    def for_definitions(self) -> list[Values]:
        """For the file's, the chunk's and the report's signals."""
        return _rows(self.file | self.chunk)

    @functools.cached_property
    def for_needs(self) -> list[Values]:
        return _rows(self.needs) if self.needs else self.for_definitions


def _rows(weights: Mapping[str, float]) -> list[Values]:
    return [
        np.array([weights.get(name, kind.prior) for name, kind in kinds.items()])
        for kinds in (FILE_SIGNALS, CHUNK_SIGNALS, REPORT_SIGNALS)
    ]


class Weights(msgspec.Struct, frozen=True):
    form: dict[str, float]
    words_only: Profile
    with_vectors: Profile
    reports: Profile | None = None
    neighbours: dict[str, float] = {}
    """For the chance that the reader of a definition also needs one that it uses, or that uses it."""

    @property
    def for_neighbours(self) -> dict[str, float]:
        return self.neighbours or load_weights("").neighbours

    def profile(self, *, vectors: bool, report: bool) -> Profile:
        if report:
            return self.reports or load_weights("").reports or self.words_only
        return self.with_vectors if vectors else self.words_only


def probability(weights: Mapping[str, float], values: Mapping[str, float]) -> float:
    """A logistic model's verdict."""
    odds = sum(weights.get(name, 0.0) * value for name, value in values.items())
    return 0.5 + 0.5 * math.tanh(odds / 2)


def load_weights(path: str) -> Weights:
    """Those in the file that `retrieval.weights` names, or those shipped."""
    file = Path(state_home(), Path(path).expanduser()) if path else None
    return _read_weights(file, stamp_of(file, follow_links=True) if file else None)


@functools.lru_cache(4)
def _read_weights(file: Path | None, stamp: Stamp | None) -> Weights:
    try:
        source = file or resources.files("ctxdeck.engine.search") / "weights.json"
        return msgspec.json.decode(source.read_bytes(), type=Weights)
    except (OSError, ValueError) as error:
        raise EngineError("bad_settings", f"Cannot use `retrieval.weights` ({file}): {error}.", 409) from None
