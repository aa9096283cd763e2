"""Types of the operations that say what a diff touches, and what it breaks."""

from typing import Annotated, Literal

from msgspec import Meta

from ctxdeck.engine.api.base import Params, PathText, Result
from ctxdeck.engine.api.graph import DetailParams, Limit, Step, TextFormat, Use, Word
from ctxdeck.engine.api.memory import TouchedDecision
from ctxdeck.engine.api.traces import Depth, Direction

MAX_COMPARED_FILES = 1000

Change = Literal["added", "modified", "deleted", "renamed"]
Verdict = Literal["broken", "unsure", "clear", "not_checked"]
FoundBy = Literal["changed", "call", "name", "text", "import"]


class ChangesParams(DetailParams, frozen=True):
    since: Annotated[Word, Meta(description="A git ref. Default: uncommitted changes.")] = ""
    base_branch: Annotated[Word, Meta(description="Compare with where HEAD left this branch.")] = ""
    depth: Depth = 2
    scope: Literal["impact", "files"] = "impact"
    direction: Direction = "inbound"
    limit: Annotated[Limit, Meta(description="Entries in each list. Default: 200, or what fits.")] | None = (
        None
    )
    format: TextFormat = "tree"


class FileTexts(Params, frozen=True):
    path: PathText
    old: Annotated[str, Meta(description="Leave it out for a new file.")] | None = None
    new: Annotated[str, Meta(description="Leave it out for a deleted file.")] | None = None
    old_path: Annotated[PathText, Meta(description="Where a moved file was.")] = ""


class CompareParams(Params, frozen=True):
    files: Annotated[list[FileTexts], Meta(max_length=MAX_COMPARED_FILES)]


class ChangedFile(Result, frozen=True):
    path: str
    change: Change
    old_path: str = ""


class ChangedSymbol(Result, frozen=True):
    name: str
    title: str
    file_path: str
    start_line: int
    """Of a deleted symbol, where it was."""
    end_line: int
    change: Change
    signature_changed: bool = False
    old_start_line: int = 0
    """In the old text; 0 for an added symbol."""
    old_end_line: int = 0
    renamed_to: str = ""
    """Of a deleted symbol: the title of the added one that has its code."""
    moved_to: str = ""
    """Of a deleted symbol: the file that has it now."""


class Breakage(Result, frozen=True):
    """A line of the working tree that relies on something that the diff took away or changed."""

    path: str
    line: int
    symbol: str
    """The title of the definition around the line."""
    text: str
    cause: str
    certain: bool
    """False if the line may mean something else, or may still work."""
    changed_path: str
    changed_title: str
    """The changed symbol behind it; `(module)` for a file or its imports."""


class RelatedTest(Step, frozen=True):
    """A test, or the `(module)` of a test file when no single test stands out."""

    found_by: FoundBy = "call"
    evidence: str = ""
    """The word that was found, or the file that is imported."""


class Changes(Result, frozen=True):
    base: str
    """The commit that the working tree was compared with; empty before the first."""
    index_freshness: str
    files: list[ChangedFile]
    verdict: Verdict = "not_checked"
    """`unsure` if something may be broken or could not be checked."""
    broken: list[Breakage] = []
    """The certain ones first."""
    unchecked: list[str] = []
    """What could not be checked, and why."""
    symbols: list[ChangedSymbol] = []
    impacted: list[Step] = []
    """Nearest first."""
    possible_uses: list[Use] = []
    """Lines that hold the name of a modified symbol, have no edge, and are likely to mean it."""
    dependencies: list[Step] = []
    """What the changed symbols call, with direction `outbound` or `both`."""
    tests: list[RelatedTest] = []
    """Likeliest first. A changed test has depth 0."""
    test_helpers: list[Step] = []
    """Fixtures and other test code that reach the change, and whose own users are not known."""
    truncated: bool = False
    stale: bool = False
    decisions: list[TouchedDecision] = []
    """The owner's decisions that the diff breaks or touches."""


class SymbolImpact(Result, frozen=True):
    symbol: ChangedSymbol
    broken: list[Breakage]
    callers: list[Step]
    """The direct ones, outside the tests."""
    tests: list[RelatedTest]


class DiffImpact(Result, frozen=True):
    verdict: Verdict
    symbols: list[SymbolImpact]
    """A moved or deleted file has an entry titled `(module)` if imports of it are broken."""
    unchecked: list[str] = []
    truncated: bool = False
    """Some symbols' callers and tests were cut or not looked for."""
    stale: bool = False
