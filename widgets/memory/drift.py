"""Where the owner answers for a decision whose code has changed."""

from collections.abc import Sequence

from textual.content import Content

from ctxdeck.engine.api.diffs import diff_lines, split_lines
from ctxdeck.engine.api.memory import AnchoredCode, MemoryDetail
from ctxdeck.engine.api.review import MAX_QUOTED_LINES, Author, Authors, Note
from ctxdeck.widgets.memory.dialogs import Review
from ctxdeck.widgets.parts import clock
from ctxdeck.widgets.parts.keys import bind
from ctxdeck.widgets.parts.link import EngineLink
from ctxdeck.widgets.parts.notes import author_name
from ctxdeck.widgets.parts.text import ACCENT, MUTED, WARNING, joined, one_line

MAX_AUTHORS = 3
LABELS = {"review_confirm": "still holds", "review_edit": "reword", "review_retract": "retire"}


class DriftReview(Review):
    BINDINGS = [
        bind(
            "review_wrong",
            "w",
            "answer('wrong')",
            "the code is wrong",
            "Tell the agent that the code is wrong",
        )
    ]

    def __init__(self, detail: MemoryDetail, authors: Sequence[Author]) -> None:
        super().__init__(detail)
        self.view.changed_by = [_author_line(author) for author in authors[:MAX_AUTHORS]] or [
            one_line("No agent is known to have changed it.", MUTED)
        ]

    def label_for(self, id: str) -> str:
        return LABELS.get(id, "")


def drifted_code(detail: MemoryDetail) -> list[AnchoredCode]:
    return [code for code in detail.code if code.anchor.drifted]


def find_authors(link: EngineLink, detail: MemoryDetail) -> list[Author]:
    """Of the edits to the anchored code since it was confirmed, the latest first. It blocks."""
    found: dict[object, Author] = {}
    for code in drifted_code(detail):
        if code.path:
            lines = {"start_line": code.start_line, "end_line": code.start_line + code.now.count("\n")}
            params = {
                "path": code.path,
                "since": detail.memory.confirmed or 0,
                **(lines if code.start_line else {}),
            }
            authors = link.fetch("review_authors", params, Authors)[0].authors
            found |= {(author.session, author.turn): author for author in reversed(authors)}
    return sorted(found.values(), key=lambda author: -author.at)


def objection(detail: MemoryDetail, authors: Sequence[Author]) -> Note:
    """A note that is ready to send, about the first change to the anchored code."""
    code = next(iter(drifted_code(detail)), detail.code[0])
    old, new = split_lines(code.then or ""), split_lines(code.now)
    blocks = diff_lines(old, new) if code.then is not None else []
    quote = [
        f"{sign}{line}"
        for block in blocks
        for sign, lines in (("-", old[slice(*block[:2])]), ("+", new[slice(*block[2:])]))
        for line in lines
    ]
    return Note(
        "This change goes against my decision. Put the code back in line with it.",
        code.path,
        code.start_line and code.start_line + (blocks[0].new_start if blocks else 0),
        code.anchor.symbol,
        "\n".join(quote[:MAX_QUOTED_LINES]),
        authors[0].session if authors else "",
        decision=detail.memory.id,
    )


def _author_line(author: Author) -> Content:
    name = one_line(author_name(author), ACCENT if author.evidence == "named" else WARNING)
    facts = (f"session {author.session[:8]}", clock.ago(author.at), author.prompt and f"“{author.prompt}”")
    return Content.styled("Changed by ", MUTED) + joined([name, *(one_line(fact, MUTED) for fact in facts)])
