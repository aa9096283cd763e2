"""Taking a bug report apart: its title, prose, code and stack frames, without the boilerplate around them."""

import re
from dataclasses import dataclass, field

MIN_WORDS = 20
MIN_PARAGRAPH_WORDS = 50
MIN_PROSE_BESIDE_A_TRACE = 12
MAX_LINE_CHARS = 2000
MAX_TITLE_WORDS = 25
MAX_FRAMES = 40

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_FENCE = re.compile(r"\s*(?:```|~~~)(?!.*```)")
_CODE = re.compile(r"(?: {4}|\t)(?!\s*[-*] )|\s*(?:>>>|\.\.\. |\$ |In \[|Out\[|Traceback \()")
_URL = re.compile(r"https?://[^\s)>\]]++")
_SOURCE_URL = re.compile(r"/(?:blob|blame)/[^/]++/(\S++)")
_TAG = re.compile(r"</?(?:details|summary|img|br|pre|code|p|b|sub)\b[^<>]*+>")
_HEADING = re.compile(r"\s*(?:#{1,6} [^`]*|\*{1,2}[^*`]++\*{1,2}:?|[-*] \[[ xX]\] .*)\s*")
_VERSION = re.compile(
    r"(?<![\d.])\d++\.\d++\.\d|[=:] ?v?\d++\.\d++\S*$|: (?:None|null)\b|(?i:\bversion\b).{0,20}\d"
)
_ENVIRONMENT = re.compile(
    r"(?i)\W*(?:os|os-release|platform|operating system|machine|processor|byteorder|lang|locale|lc_all|commit"
    r"|python(?:-bits)?|architecture|browser|rootdir|plugins)\W*:"
)
_FRAME = re.compile(
    r"""(?<![\w./\\@+-])(?P<path>[\w./\\@+~-]+\.[A-Za-z]\w{0,4})"""
    r"""(?:["']?,? line (?P<line>\d{1,8})|[:(](?P<at>\d{1,8})|(?= in \w))"""
)
_FUNCTION = re.compile(r"\bin [`']?(?:[\w:]++[#.])?(\w++)|(\w++)\s?\((?!\*)|::(\w++)\s*$")
_SENTENCE_END = re.compile(r"(?<=[.?!]) ")


@dataclass(frozen=True)
class Frame:
    path: str
    line: int
    function: str


@dataclass
class Report:
    title: str
    prose: list[str] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    """The lines of reproductions and of their output."""
    frames: list[Frame] = field(default_factory=list)
    """Innermost first."""

    @property
    def text(self) -> str:
        return "\n".join([self.title, *self.prose, *self.code])


def read_report(text: str) -> Report | None:
    """None for a query that is short, or only a stack trace."""
    if len(text.split(None, MIN_PARAGRAPH_WORDS)) < (MIN_WORDS if "\n" in text else MIN_PARAGRAPH_WORDS):
        return None
    lines = [line[:MAX_LINE_CHARS].rstrip() for line in _COMMENT.sub("", text).splitlines() if line.strip()]
    if not lines:
        return None
    report, fenced, previous = Report(""), False, ""
    for position, written in enumerate(lines):
        line = _TAG.sub(" ", _URL.sub(_source_path, written))
        frame = None if "://" in written and "/blob/" in written else _frame(line, previous)
        previous = line
        if _FENCE.match(line):
            fenced = not fenced
        elif frame or ((fenced or _CODE.match(line)) and not _is_environment(line)):
            report.code.append(line)
            report.frames += [frame] if frame else []
        elif not position:
            report.title, rest = _title(line)
            report.prose.append(rest)
        elif not _is_environment(line) and not _HEADING.fullmatch(line):
            report.prose.append(line)
    has_prose = len(" ".join([report.title, *report.prose]).split()) >= MIN_PROSE_BESIDE_A_TRACE
    if report.frames and not has_prose and len(report.code) <= 3 * len(report.frames) + 2:
        return None
    # Python lists the innermost frame last; other languages list it first.
    if any(frame.path.endswith(".py") for frame in report.frames):
        report.frames.reverse()
    report.frames = list(dict.fromkeys(report.frames))[:MAX_FRAMES]
    return report


def _title(line: str) -> tuple[str, str]:
    """A first line that is a whole paragraph has its first sentence for a title."""
    if len(line.split()) <= MAX_TITLE_WORDS:
        return line, ""
    words = line.split()
    count = min(len(_SENTENCE_END.split(line)[0].split()), MAX_TITLE_WORDS)
    return " ".join(words[:count]), " ".join(words[count:])


def _source_path(url: re.Match[str]) -> str:
    """A link to a source file names it. The words of any other link say nothing."""
    link = _SOURCE_URL.search(url[0])
    return link[1] if link else ""


def _is_environment(line: str) -> bool:
    if len(line.split(None, 12)) > 12:
        return False
    is_call = "(" in line and line.partition("(")[0][-1:].isalnum()
    return bool(_ENVIRONMENT.match(line) or (_VERSION.search(line) and not is_call))


def _frame(line: str, previous: str) -> Frame | None:
    place = _FRAME.search(line[:400])
    if place is None:
        return None
    # Go and Rust name the function on the line above.
    names = _FUNCTION.search(line) or _FUNCTION.search(previous[:400])
    if names is None and len(line.split()) > 6:
        return None
    function = next(filter(None, names.groups())) if names else ""
    return Frame(place["path"].replace("\\", "/"), int(place["line"] or place["at"] or 0), function)
