"""The buckets of the ledger, and the words that explain each."""

from dataclasses import dataclass

from ctxdeck.engine.api.savings import Basis, BucketName, Part
from ctxdeck.engine.savings.baseline import READ_LINES, READ_TOKENS

_CAP = f"up to {READ_LINES:,} lines and {READ_TOKENS:,} tokens"
BASELINE = (
    f"Without ctxdeck, the agent reads each file whose code it was served, once a session, {_CAP}. "
    "A poor match, a text search and a file that it already has earn nothing. "
    "If it reads the file after all, the credit is taken back."
)


@dataclass(frozen=True)
class Meaning:
    part: Part
    label: str
    formula: str
    arithmetic: str = "{after:,} tokens sent to the model"
    """Of one entry."""

    @property
    def basis(self) -> Basis:
        return "estimated" if self.part == "estimated" else "measured"


_SHORTENED = "{before:,} tokens before − {after:,} after"
_NOT_READ = "{before:,} tokens in the file, which was not read"

BUCKETS: dict[BucketName, Meaning] = {
    "compaction": Meaning(
        "measured",
        "Compaction",
        "Each command's output before compaction − the same output after.",
        _SHORTENED,
    ),
    "pruning": Meaning(
        "measured", "Pruning", "Each old tool result before pruning − what is left of it, once.", _SHORTENED
    ),
    "retrieval": Meaning(
        "estimated",
        "Retrieval",
        f"The size of each file that a good search quoted, {_CAP}, once a session.",
        _NOT_READ,
    ),
    "symbol_reads": Meaning(
        "estimated",
        "Symbol reads",
        f"The size of each file that a symbol was read from, {_CAP}, once a session.",
        _NOT_READ,
    ),
    "rereads": Meaning(
        "estimated",
        "Taken back",
        "The whole credit for each file that the agent went on to read itself, even in part.",
        "{after:,} tokens of credit taken back: the agent read the file",
    ),
    "answers": Meaning(
        "costs", "Answers", "The text of every answer and error that a tool gave, and of each note on a grep."
    ),
    "schemas": Meaning("costs", "Tool schemas", "The schemas of the tools on offer, once a session."),
    "guidance": Meaning("costs", "Guidance", "ctxdeck's part of the system prompt, once a session."),
    "bootstrap": Meaning("costs", "Bootstrap", "The memory that opens a session, each time it is sent."),
    "context_files": Meaning("costs", "Context files", "Instruction files, each time they are sent."),
    "recall": Meaning("costs", "Recall", "Recalled memory, timelines, and decisions shown beside a file."),
}
