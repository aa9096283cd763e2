"""The buckets of the ledger, and the words that explain each."""

from dataclasses import dataclass
from typing import Literal

from ctxdeck.engine.api.savings import Basis, BucketName, Part
from ctxdeck.engine.savings.baseline import (
    FINDING_TOKENS,
    FOLLOW_UP_CALLS,
    FOLLOW_UP_SHARE,
    HIGH,
    LOW,
    READ_MARGIN,
    SHELL_CALLS,
)

SEARCH = "context_search"
_SEARCH_CREDIT = f"{FINDING_TOKENS:,} tokens of searching + {READ_MARGIN:g} × the best definition"
BASELINE = (
    f"What an agent with only a shell reads to get the same code, fitted to paired runs. A good search earns "
    f"{_SEARCH_CREDIT}, or only the latter if it asks for one name. A read earns its lines. "
    "The rest of an answer, a poor match and code that the agent already has earn nothing. "
    "What it goes on to read after a search is taken back. "
    f"The range is {LOW:g} to {HIGH:g} times the baseline."
)


@dataclass(frozen=True)
class Meaning:
    part: Part
    label: str
    formula: str
    arithmetic: str = "{after:,} tokens sent to the model"
    """Of one entry."""
    counts: Literal["tokens", "dollars", "nothing"] = "tokens"
    """Text that is only sent again adds dollars. As tokens it would drown what the model reads anew."""

    @property
    def basis(self) -> Basis:
        return "estimated" if self.part == "estimated" else "measured"


_SHORTENED = "{before:,} tokens before − {after:,} after"
_NOT_READ = "{before:,} tokens that an agent with a shell would have read"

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
        f"For a good search, {_SEARCH_CREDIT}. For a read or a text search, the lines that it quoted.",
        _NOT_READ,
    ),
    "symbol_reads": Meaning("estimated", "Symbol reads", "The lines that a symbol tool quoted.", _NOT_READ),
    "rereads": Meaning(
        "estimated",
        "Taken back",
        "What the agent read or searched straight after a search, or later in its file, up to that credit.",
        "{after:,} tokens of credit taken back: the agent read on",
    ),
    "assumed_reads": Meaning(
        "estimated",
        "Assumed reads",
        f"{FOLLOW_UP_SHARE:.0%} of a search's credit, where the client does not report the agent's own reads.",
        "{after:,} tokens that agents go on to read, on average",
    ),
    "answers": Meaning(
        "costs", "Answers", "The text of every answer and error that a tool gave, and of each note on a grep."
    ),
    "schemas": Meaning("costs", "Tool schemas", "The schemas of the tools on offer, once a session."),
    "guidance": Meaning("costs", "Guidance", "ctxdeck's part of the system prompt, once a session."),
    "bootstrap": Meaning("costs", "Bootstrap", "The memory that opens a session, each time it is sent."),
    "context_files": Meaning("costs", "Context files", "Instruction files, each time they are sent."),
    "recall": Meaning("costs", "Recall", "Recalled memory, timelines, and decisions shown beside a file."),
    "calls": Meaning(
        "estimated",
        "Calls",
        f"The conversation's size × calls spared, at the cached rate. A good search stands for {SHELL_CALLS:g} "
        "calls. Each search, each read that is taken back and each call to memory is a call made.",
        "{before:,} tokens in calls spared − {after:,} in calls made",
        "dollars",
    ),
    "in_context": Meaning(
        "estimated",
        "In context",
        "The net so far × each later request that sends it again, until a compaction, at the cached rate.",
        "{before:,} tokens not sent again − {after:,} of ours sent again",
        "dollars",
    ),
    "voided_cache": Meaning(
        "costs",
        "Voided cache",
        "The conversation after the first pruned result, at the rate for writing the cache less that for reading it.",
        "{after:,} tokens written to the cache again",
        "dollars",
    ),
    "earlier": Meaning(
        "estimated",
        "Whole files",
        "Estimates of an earlier release, which assumed that agents read whole files. Kept, and not counted.",
        "{before:,} tokens credited and {after:,} taken back for a whole file, not counted",
        "nothing",
    ),
}

# Any other tool's text is an answer. Any other operation's text never reaches a model.
COSTS: dict[str, BucketName] = {
    "agent_tools": "schemas",
    "guidance": "guidance",
    "bootstrap": "bootstrap",
    "context_files": "context_files",
    "enclosing_definitions": "answers",
    "anchored_decisions": "recall",
    "owner_notes": "recall",
    "prompt_decisions": "recall",
    "edited_decisions": "recall",
    "session_recall": "recall",
    "session_timeline": "recall",
    "session_event": "recall",
}
# Adapters ask for these again and again, but a conversation holds one copy.
ONCE_A_SESSION = ("schemas", "guidance")
_MEMORY_CALLS = ("session_recall", "session_timeline", "session_event", "record_decision", "record_code_area")


def calls_of(bucket: BucketName, tool: str) -> tuple[float, float]:
    """For one entry, the calls of an agent with a shell and those of this one. Most tools replace one with one."""
    if bucket == "retrieval":
        return SHELL_CALLS * (tool == SEARCH), 0
    if bucket == "assumed_reads":
        return 0, FOLLOW_UP_CALLS
    return 0, bucket == "rereads" or (bucket in ("answers", "recall") and tool in (SEARCH, *_MEMORY_CALLS))
