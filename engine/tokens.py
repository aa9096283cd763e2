"""The one offline token estimator, behind every budget and count.

Whether a BPE tokenizer starts a new token depends mostly on the two characters that meet. So each byte falls
in one of sixteen classes, each pair of neighbouring classes has a cost, and text outside ASCII pays extra by
script. `python -m benchmarks.tokens_fit` fits the costs to cl100k_base; `benchmarks.tokens` checks them.

This runs many times in each search, so no step loops over characters in Python.
"""

from binascii import unhexlify
from zlib import adler32

UNITS_PER_TOKEN = 32
# Adler-32's low half is the sum of its input, as long as that stays below 65,521.
_BLOCK = 512

CLASSES = (
    b" ",
    b"\n\r",
    b"\t",
    b"aeiou",
    b"lnrst",
    b"bcdfghmpwy",
    b"jkqvxz",
    bytes(range(ord("A"), ord("Z") + 1)),
    b"0123456789",
    b"._",
    b"([{<$@\\",
    b")]};",
    b"\"'`",
    b",:",
    bytes(range(0x80, 0x100)),
    b"",  # everything else: operators and control characters
)

# Row: the class of a byte. Column: the class of the byte after it.
# One cost is lower than the fit gives: a quote after `,` or `:`, so that the `":"` of packed JSON is one token.
# fmt: off
PAIR_COSTS = (
    (  0,  12,   6,  13,  11,  14,  20,   3,  46,  19,  24,   4,  18,   4,   1,   8),
    ( 42,   4,  28,  26,  28,  36,  19,  67,  43,  14,  10,  12,  11,  14,   0,  23),
    ( 16,  16,  10,   6,   2,   9,  10,  27,  16,  18,  29,  27,  19,  16,  16,  18),
    ( 16,  38,  16,   4,   1,   1,   8,  13,  33,  13,   8,  21,  14,  24,   0,  24),
    ( 14,  30,  16,   3,   2,   3,  18,  10,  30,  14,  13,   7,  11,  28,   0,  18),
    (  7,  26,  16,   1,   0,   7,   7,  26,  33,  20,  22,  22,  16,  23,   8,  21),
    ( 29,  38,  16,   3,  13,   4,  44,  42,  23,  19,  15,  12,  15,  15,  12,  26),
    (  0,  16,  16,   9,   6,  10,   9,   6,  62,  21,  25,  30,  21,  36,   0,  28),
    ( 17,  42,  16,  27,  46,  27,  45,  75,   9,  27,  14,  21,  27,  32,  24,  18),
    ( 24,   0,  16,  12,  12,  13,   4,   0,  33,   6,  37,   9,  11,  16,   3,   3),
    ( 11,   6,  16,  22,  22,  19,  29,  20,  32,  38,  18,   0,   4,  35,  15,  24),
    ( 14,  14,  16,  20,  31,  17,  16,  14,  17,   8,  19,   0,  15,   8,  15,  17),
    ( 27,  14,  16,  20,  24,  31,  26,  18,  14,   0,   4,   6,   6,  12,  88,   8),
    ( 19,  13,  16,  27,  22,  28,  17,  24,  29,  17,  16,  12,   9,   3,  28,  14),
    (  0,   0,  16,   5,   1,   0,  32,   0,  22,   0,   0,  64, 109,  27,   5,   0),
    ( 26,   0,  17,  20,  24,  29,  22,  22,  34,  37,  14,  18,   9,  16,   0,   3),
)

# The first UTF-8 byte of a range of scripts, and what each of their characters adds.
SCRIPT_COSTS = (
    (0xC2, 45),  # Latin-1
    (0xC4, 59),  # extended Latin
    (0xCE, 25),  # Greek
    (0xD0, 10),  # Cyrillic
    (0xD2, 64),  # extended Cyrillic, Armenian
    (0xD7, 29),  # Hebrew
    (0xD8, 22),  # Arabic
    (0xE0, 29),  # Indic, Thai
    (0xE1, 42),  # Georgian, Khmer, Vietnamese accents
    (0xE2, 25),  # punctuation, arrows, box drawing
    (0xE3, 14),  # kana
    (0xE4, 0),  # Han, in three parts
    (0xE6, 27),
    (0xE8, 65),
    (0xEA, 20),  # Hangul
    (0xEE, 0),  # full-width forms
    (0xF0, 70),  # emoji
)
# fmt: on

_ASCII_AND_CONTINUATIONS = bytes(range(SCRIPT_COSTS[0][0]))
_HEX_CLASS = bytes(
    b"0123456789abcdef"[next((n for n, members in enumerate(CLASSES) if byte in members), -1)]
    for byte in range(256)
)
_PAIR_COST = bytes(cost for row in PAIR_COSTS for cost in row)
_SCRIPT_COST = bytes(
    next((cost for first, cost in reversed(SCRIPT_COSTS) if byte >= first), 0) for byte in range(256)
)


def estimate_tokens(text: str) -> int:
    """About how many tokens a model reads in `text`. Only the empty text has none."""
    if not text:
        return 0
    data = text.encode("utf-8", "surrogatepass")
    costs = class_pairs(data).translate(_PAIR_COST)
    if len(data) != len(text):
        costs += data.translate(_SCRIPT_COST, _ASCII_AND_CONTINUATIONS)
    if len(costs) <= _BLOCK:
        units = adler32(costs, 0) & 0xFFFF
    else:
        units = sum([adler32(costs[at : at + _BLOCK], 0) & 0xFFFF for at in range(0, len(costs), _BLOCK)])
    return (units + UNITS_PER_TOKEN // 2) // UNITS_PER_TOKEN or 1


def class_pairs(data: bytes) -> bytes:
    """One byte for each byte of `data`, holding its class and the class before it, in no useful order.

    Classes are hex digits, so decoding them as hex packs neighbours: once from each of the first two places.
    The text counts as starting a line, which makes the estimates of lines add up to that of their whole.
    """
    digits = (b"\n" + data).translate(_HEX_CLASS)
    return unhexlify(digits[:-1] + digits[1:] if len(digits) % 2 else digits + digits[1:-1])
