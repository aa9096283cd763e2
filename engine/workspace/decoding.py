"""Bytes to text, as an editor would show them."""

import codecs
import contextlib
import re

_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_WIDE = "utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be"
_LATIN = "cp1250 cp1252 cp1254"
_ANY_SCRIPT = f"{_LATIN} cp1251 cp1253 cp1255 cp1256 koi8-r cp932 euc-jp gb18030 big5 cp949"
# Latin text has an accent here and there. Other scripts come in runs, but for Shift-JIS's kana.
_OTHER_SCRIPT = re.compile(rb"[\x80-\xff]{3}|[\x81-\x83]")
_CODING_LINE = re.compile(rb"\A(?:.*\n)?.*?(?:coding|charset)[:= ]\s*[\"']?([-\w.]+)")
_WORD = re.compile(rb"[@-\xff]+")
_NOT_TEXT = bytes([*range(9), *range(14, 27), *range(28, 32)])
_SAMPLE_BYTES = 8192


def decode(raw: bytes) -> str | None:
    """The text, with `\\n` ending each line, or None for a binary file."""
    text = _decode(raw)
    if text is None:
        return None
    if "\r" in text:
        text = (
            re.sub(r"\r*\n|\r", "\n", text)
            if "\r\r\n" in text
            else text.replace("\r\n", "\n").replace("\r", "\n")
        )
    # SQLite's text functions stop at a NUL.
    return text.replace("\0", "\ufffd")


def _decode(raw: bytes) -> str | None:
    head = raw[:_SAMPLE_BYTES]
    if raw.startswith(codecs.BOM_UTF8):
        return raw.decode("utf-8-sig", "replace")
    if b"\0" in head or raw.startswith(_WIDE_MARKS):
        wide = _detect(head, _WIDE, 0)
        return wide and raw.decode(wide, "replace")
    if len(head) - len(head.translate(None, _NOT_TEXT)) > max(2, len(head) / 20):
        return None
    with contextlib.suppress(UnicodeDecodeError):
        return raw.decode()
    if declared := _CODING_LINE.match(raw[:400]):
        with contextlib.suppress(LookupError, ValueError):
            return raw.decode(declared[1].decode()).encode(errors="replace").decode()
    # UTF-8 with a stray byte: any other encoding would garble all its accents.
    lenient = raw.decode(errors="replace")
    if len(lenient) - len(lenient.encode("ascii", errors="ignore")) > 4 * lenient.count("\ufffd"):
        return lenient
    # Code is English, which would drown out the comments. And a few accents fit every code page about as well.
    words = b" ".join(word for word in _WORD.findall(raw) if not word.isascii())
    found = (
        _detect(words, _ANY_SCRIPT, 0.055) if _OTHER_SCRIPT.search(words) else _detect(words, _LATIN, 0.12)
    )
    with contextlib.suppress(UnicodeDecodeError):
        return raw.decode(found or "cp1252")
    return raw.decode(found or "latin-1", "replace")


def _detect(sample: bytes, candidates: str, least_confidence: float) -> str | None:
    import chardet

    found = chardet.detect(
        sample, include_encodings=candidates.split(), no_match_encoding=None, compat_names=False
    )
    return found["encoding"] if found["confidence"] >= least_confidence else None
