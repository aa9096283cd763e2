"""Telling what somebody said from what they pasted, quoted or were sent."""

import re
from collections.abc import Iterator

MAX_MESSAGE_CHARS = 20_000

# Ours and the clients' own wrappers, and any pasted markup. One that is never closed runs to the end.
_TAGGED = re.compile(
    r"<((?:ctxdeck|system-|command-|local-command-|task-|ide_|bash-|user-prompt-)[\w-]{0,40})"
    r"(?:\s[^<>]{0,500})?>.*?(?:</\1>|\Z)",
    re.DOTALL,
)
_ELEMENT = re.compile(r"<([A-Za-z][\w-]{0,40})(?:\s[^<>]{0,200})?>.{0,5000}?</\1>", re.DOTALL)
_FENCED = re.compile(r"(```|~~~|\"\"\").*?(?:\1|\Z)", re.DOTALL)
_NOT_PROSE = re.compile(
    r"""^(?:\ {4}|\t)
      | ^\s*(?:[>$|#%@{}<+/]|\[|--|\d+[:|\t]|\d{4}-\d\d|\d\d:\d\d|at\ \S+\ ?\(|File\ "|E\ \ )
      | ^\s*(?:[\w.]*(?:Error|Exception|Warning)\b|npm\ [A-Z])
      | ^\s*(?i:error|warning|fatal|hint|panic)(?:\[\w+\])?:
      | \b(?:ERROR|WARN|WARNING|INFO|DEBUG|TRACE|FATAL|FAILED|PASSED)\b
      | \w\.\w+:\d+ | [{};]\s*$ | \ (?:=|==|!=|=>|:=)\  | \bby=(?:agent|owner) | \x1b""",
    re.VERBOSE,
)
# What follows a line that ends in a colon is taken for a paste, unless that line says that it is the author's.
_INTRODUCES_OWN_WORDS = re.compile(
    r"\b(?:preferences|conventions|rules|notes|about me|background|summary|changes|decisions|choices|fyi|i did)\b",
    re.IGNORECASE,
)
_QUOTED_SENTENCES = re.compile(r'(?<!\S)["“][^"“”\n]{0,1000}[.!?] [^"“”\n]{0,1000}["”]')
_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])\s+")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\betc\.)\s+")
_SOMEONE = (
    r"(?:customer|client|user|tester|colleague|coworker|teammate|reporter|contributor|someone|he|she|they)"
)
_ACCOUNT = r"(?:report|ticket|issue|e-?mail|message|complaint|feedback|comment|review|notes?|thread|reply)"
# Signs that somebody else's words are in the message: talk of them, or the form of a letter, a chat or a ticket.
_OTHER_VOICE = re.compile(
    rf"""\b{_SOMEONE}s?\b[^.?!\n]{{0,40}}
         \b(?:wrote|writes|says|said|sent|report(?:s|ed)|complain\w+|filed|posted|e?-?mailed|asks)\b
      | \b(?:customer|client|user|bug|support|crash)(?:['’]?s['’]?)?\ {_ACCOUNT}\b
      | \b{_ACCOUNT}\ (?:from|says|reads|below|above|(?:i|we)\ (?:got|received)|came\ in)\b
      | \b(?:from|by)\ (?:an?|the|our|one\ of\ (?:our|the))\ (?:\w+\ )?(?:customer|user|tester)s?\b
      | \b(?:forwarded|pasted|pasting|fwd|wrote:|(?:ticket|issue|case)\ \#?[A-Z-]*\d+\b)
      | ^\W*(?:from|subject|sent|reporter|customer|steps\ to\ reproduce|(?:expected|actual)\ \w+)\W{{0,3}}(?::|$)
      | ^\W*(?:describe\ the\ bug|to\ reproduce)\b
      | ^(?:dear\ \w+|(?:hi|hello|hey),?\ (?:support|team|all|folks|guys))\b
      | ^(?:(?:kind|best|warm)\ )?(?:regards|sincerely|thanks|thank\ you|cheers|best),\s*\n\s*\w
      | ^sent\ from\ my\b""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_POINTS_BACK = re.compile(r"\b(?:that|above)\b", re.IGNORECASE)


def in_own_voice(message: str) -> str:
    """Where a paste begins and ends seldom shows, so only what opens the message, before any sign of one, is left."""
    text = without_injected(message).strip()
    if not (sign := _OTHER_VOICE.search(text)):
        return text
    *before, begun = _SENTENCE_END.split(text[: sign.start()])
    sentence = begun + _SENTENCE_END.split(text[sign.start() :])[0]
    introduces = "\n" not in text[: sign.start()] and not _POINTS_BACK.search(sentence.partition(":")[0])
    return " ".join(before) if introduces and sentence != text[-len(sentence) :].partition(":")[0] else ""


def without_injected(text: str) -> str:
    return _TAGGED.sub("\n", text[:MAX_MESSAGE_CHARS])


def own_sentences(message: str) -> Iterator[str]:
    """The author's own sentences, word for word, without code, logs, quotations or injected text."""
    text = _ELEMENT.sub("\n", _FENCED.sub("\n\0\n", without_injected(message)))
    pasting = False
    for paragraph in re.split(r"\n\s*\n", text):
        for line in _unwrapped(paragraph.splitlines()):
            if line == "\0":
                pasting = False
            elif _NOT_PROSE.search(line):
                # The lines around a log line are more of the log, however much they read like prose.
                if not line.lstrip().startswith("#"):
                    break
            elif not pasting:
                said = _SENTENCE_END.split(_QUOTED_SENTENCES.sub("\0", _BULLET.sub("", line)).strip())
                yield from (sentence for sentence in said if sentence and "\0" not in sentence)
                pasting = line.rstrip("* ").endswith(":") and not _INTRODUCES_OWN_WORDS.search(line)


def _unwrapped(lines: list[str]) -> list[str]:
    """Joins a sentence that was broken over lines, whose halves could each say something else."""
    joined: list[str] = []
    for line in lines:
        continues = joined and line[:1].islower() and re.search(r"[\w,]$", joined[-1])
        if continues and not _NOT_PROSE.search(line) and not _NOT_PROSE.search(joined[-1]):
            joined[-1] += f" {line}"
        else:
            joined.append(line)
    return joined
