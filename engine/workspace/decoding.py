"""Bytes to text, as an editor would show them."""

import codecs
import re

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CODING_LINE = re.compile(rb"\A(?:.*\n)?.*?(?:coding|charset)[:= ]\s*[\"']?([-\w.]+)")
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
    for mark, codec in _MARKS:
        if raw.startswith(mark):
            return raw.decode(codec, errors="replace")
    sample = raw[:_SAMPLE_BYTES]
    if b"\0" in sample:
        wide = _unmarked_utf16(sample)
        return raw.decode(wide, errors="replace") if wide else None
    if _is_noise(sample):
        return None
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return _decode_legacy(raw)


def _is_noise(sample: bytes) -> bool:
    controls = len(sample) - len(sample.translate(None, _NOT_TEXT))
    return controls > 2 and controls > len(sample) / 20


def _unmarked_utf16(sample: bytes) -> str | None:
    """Source code is mostly ASCII, so in UTF-16 every other byte is zero."""
    even, odd = sample[0::2], sample[1::2]
    for codec, low, high in (("utf-16-le", even, odd), ("utf-16-be", odd, even)):
        mostly_ascii = high.count(0) > 0.6 * len(high) and low.count(0) < 0.02 * len(low)
        if mostly_ascii and not _is_noise(sample.decode(codec, errors="ignore").encode()):
            return codec
    return None


def _decode_legacy(raw: bytes) -> str:
    if declared := _CODING_LINE.match(raw[:400]):
        try:
            return raw.decode(declared[1].decode()).encode(errors="replace").decode()
        except (LookupError, ValueError):
            pass
    # UTF-8 with a stray byte: a single-byte codec would garble every other accent.
    lenient = raw.decode(errors="replace")
    damaged = lenient.count("\ufffd")
    if len(lenient) - len(lenient.encode("ascii", errors="ignore")) > 4 * damaged:
        return lenient
    try:
        return raw.decode("cp1252")
    except UnicodeDecodeError:
        return raw.decode("latin-1")
