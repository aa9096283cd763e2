"""BM25 over the words of symbols' names, owners, paths, signatures and docs."""

import functools
import threading
from collections.abc import Collection

from ctxdeck.engine.graph.tools.view import EACH, View, listed
from ctxdeck.engine.index.terms import parts_of, words_of
from ctxdeck.engine.storage.sqlite import connect

MAX_TERMS = 32
MIN_PREFIX_CHARS = 2
DOC_CHARS = 300
# In the order of the table's columns.
_WEIGHTS = "10, 3, 1, 1, 1"
_FILLERS = ("a", "an", "and", "are", "does", "for", "how", "in", "is", "of", "the", "to", "what", "where")


@functools.lru_cache(20_000)
def _split(word: str) -> str:
    parts = parts_of(word)
    return " ".join([*parts, "".join(parts)] if len(parts) > 1 else parts or [word])


def _terms(text: str | None) -> str:
    return " ".join(map(_split, words_of(text))) if text else ""


class WordIndex:
    """Kept in memory, built on the first query, and then brought up to date file by file."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._db = connect(":memory:").conn
        self._db.execute(
            "CREATE VIRTUAL TABLE words USING fts5(name, owner, path, signature, doc, tokenize='porter unicode61')"
        )
        self._files: dict[str, tuple[str, list[int]]] = {}
        self._state: object = None

    def scores(self, view: View, query: str, paths: Collection[str] | None) -> dict[int, float]:
        """By node id. A symbol needs only one of the words, and the last may be unfinished.

        With `paths`, only those files are searched, and only they stay in memory.
        """
        terms = list(dict.fromkeys(_terms(query).split()))
        terms = ([term for term in terms if term not in _FILLERS] or terms)[:MAX_TERMS]
        if not terms:
            return {}
        clauses = [f'"{term}"' for term in terms]
        clauses += [f'name: "{terms[-1]}"*'] * (len(terms[-1]) >= MIN_PREFIX_CHARS)
        with self._lock:
            if self._state != (view.memo, paths):
                self._refresh(view, paths)
                self._state = view.memo, paths
            search = f"SELECT rowid, -bm25(words, {_WEIGHTS}) FROM words WHERE words MATCH ?"
            return dict(self._db.execute(search, [" OR ".join(clauses)]))

    def _refresh(self, view: View, paths: Collection[str] | None) -> None:
        # A rebuilt graph has other ids for the same files, and a route is renamed when another file mounts it.
        query = (
            "SELECT f.path, f.digest || sum(n.id) || ifnull(group_concat(n.path), '') FROM files f"
            " CROSS JOIN nodes n ON n.file_path = f.path"
        )
        if paths is None:
            current = dict(view.rows(f"{query} GROUP BY f.path"))
        else:
            current = dict(view.rows(f"{query} WHERE f.path IN {EACH} GROUP BY f.path", listed(paths)))
        outdated = [path for path, (version, _) in self._files.items() if current.get(path) != version]
        self._db.executemany(
            "DELETE FROM words WHERE rowid = ?", [(one,) for path in outdated for one in self._files[path][1]]
        )
        kept = {path: entry for path, entry in self._files.items() if current.get(path) == entry[0]}
        added: dict[str, tuple[str, list[int]]] = {
            path: (current[path], []) for path in current.keys() - kept.keys()
        }
        rows = view.rows(
            f"SELECT id, name, parent_class, file_path, signature, substr(docstring, 1, {DOC_CHARS}) FROM nodes"
            f" WHERE file_path IN {EACH} ORDER BY id",
            listed(added),
        )
        for row in rows:
            added[row[3]][1].append(row[0])
        with self._db:
            self._db.execute("BEGIN")
            self._db.executemany(
                "REPLACE INTO words (rowid, name, owner, path, signature, doc) VALUES (?, ?, ?, ?, ?, ?)",
                ((one, *map(_terms, texts), doc) for one, *texts, doc in rows),
            )
        self._files = kept | added
