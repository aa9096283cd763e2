"""Words to search terms, in the same way for source and for queries.

An identifier gives its stemmed parts, each neighbouring pair joined, and the whole joined. So `addUrlRule`,
`add_url_rule` and "add url rules" all meet. Chinese, Japanese and Korean give characters and their pairs.
"""

import functools
import itertools
import re
import threading
import unicodedata
import zlib
from array import array

import Stemmer

MAX_WORD_CHARS = 120
MAX_CACHED_WORDS = 200_000

_CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff"
_CJK_RUN = re.compile(f"[{_CJK}]+")
_WORD = re.compile(rf"[{_CJK}]+|[^\W{_CJK}]+")
_PART = re.compile(r"^0[xX]\w+|[A-Z]{2,}s(?![a-z])|[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+|\d+")
_ACCENTS = re.compile("[\u0300-\u036f]")
# Every ASCII byte that cannot be in an identifier becomes a space, which is far quicker than a regex.
_TO_SPACES = bytes(b if b > 127 or chr(b).isalnum() or b == ord("_") else 32 for b in range(256))
_ENTRY_FILES = frozenset({"index", "mod", "__init__", "lib", "main"})
_local = threading.local()


def words_of(text: str) -> list[str]:
    """Identifiers and runs of CJK characters, without accents."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return _WORD.findall(text)


def is_cjk(word: str) -> bool:
    return _CJK_RUN.match(word) is not None


def parts_of(word: str) -> list[str]:
    """`parseHTTPHeader2` is parse, http, header, 2."""
    return list(map(str.lower, _PART.findall(word)))


def _stems(forms: list[str]) -> list[str]:
    """A stemmer holds state, so each thread has its own."""
    if not hasattr(_local, "stemmer"):
        _local.stemmer = Stemmer.Stemmer("english", 0)
    stems: list[str] = _local.stemmer.stemWords(forms)
    return stems


@functools.lru_cache(4096)
def stem(part: str) -> str:
    return _stems([part])[0]


def joined(parts: list[str] | tuple[str, ...]) -> str:
    return stem("".join(parts))


def terms_of(word: str) -> list[str]:
    if is_cjk(word):
        return [*word, *map("".join, itertools.pairwise(word))]
    return _terms_of_parts(parts_of(word))


def _terms_of_parts(parts: list[str]) -> list[str]:
    forms = [part for part in parts if len(part) > 1]
    if len(parts) > 1:
        forms.append("".join(parts))
    if len(parts) > 2:
        forms += map("".join, itertools.pairwise(parts))
    return _stems(forms)


def definition_key(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "").strip("$#@?!")


def telling_name(path: str) -> str:
    """A file's name without its endings; for `index.js` and its like, the folder's."""
    *folders, name = path.split("/")
    name = name.lstrip(".").rsplit(".", 1)[0]
    return folders[-1] if name in _ENTRY_FILES and folders else name


def term_hash(term: str) -> int:
    """32 bits: with two million distinct terms, one query word in two thousand meets a stranger."""
    return zlib.crc32(term.encode())


class TermHasher(dict[bytes, bytes]):
    """Hashes whole texts, remembering each word's packed term hashes."""

    def __init__(self) -> None:
        super().__init__()
        self._vocabulary: set[str] = set()
        self._recent_parts: set[str] = set()

    def hash_text(self, text: str) -> bytes:
        """One unsigned 32-bit hash for each occurrence of a term."""
        return b"".join(map(self.__getitem__, text.encode().translate(_TO_SPACES).split()))

    def new_words(self) -> list[str]:
        """Plain words first seen since the last call, for correcting typos."""
        new = self._recent_parts - self._vocabulary
        self._vocabulary |= new
        self._recent_parts = set()
        return [part for part in new if 3 < len(part) < 24 and part.isalpha()]

    def __missing__(self, raw: bytes) -> bytes:
        if len(self) > MAX_CACHED_WORDS:
            self.clear()
            self._vocabulary.clear()
        terms, is_ascii = [], raw.isascii()
        for word in (raw.decode(),) if is_ascii else words_of(raw.decode()):
            if not is_ascii and is_cjk(word):
                terms += terms_of(word)
            elif len(word) <= MAX_WORD_CHARS:
                parts = parts_of(word)
                terms += _terms_of_parts(parts)
                self._recent_parts.update(parts)
        # This is `term_hash`, without a call into Python for each term.
        packed = self[raw] = array("I", map(zlib.crc32, map(str.encode, terms))).tobytes()
        return packed
