"""Types of the operations behind the agent adapters."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from ctxdeck.engine.api.base import Params, PathText, Result
from ctxdeck.engine.api.context import MAX_TOUCHED_PATHS, ToolUse
from ctxdeck.engine.api.sessions import Name, Usage
from ctxdeck.engine.api.settings import ToolSet


class ToolSetParams(Params, frozen=True):
    tools: Annotated[ToolSet | None, Meta(description="Default: the `tools.set` setting.")] = None


class AgentTools(Result, frozen=True):
    tool_set: ToolSet
    tools: list[dict[str, Any]]
    """As MCP's `tools/list` gives them."""
    tokens: int


class Guidance(Result, frozen=True):
    text: str
    tokens: int


EventName = Literal[
    "join", "start", "prompt", "command", "before_tool", "tool", "loaded", "usage", "turn_end", "compacted", "end"
]  # fmt: skip


class AgentEvent(Params, frozen=True):
    """Something that happened in a conversation, in the same words for every agent."""

    event: EventName
    deadline: Annotated[float, Meta(description="The Unix time at which the caller stops waiting.")] = 0
    max_chars: Annotated[int, Meta(ge=0, description="The most to inject. 0: no limit.")] = 0
    can_inject: Annotated[bool, Meta(description="If not, what is due waits for a later event.")] = True
    can_launch: Annotated[
        Literal["no", "background", "terminal"], Meta(description="How the caller can run a command.")
    ] = "no"
    tools: Annotated[ToolSet | None, Meta(description="The agent's tool set, if not the setting's.")] = None
    pid: Annotated[int, Meta(ge=0, lt=2**31, description="The agent's process.")] = 0
    cwd: PathText = ""
    launch_dir: Annotated[PathText, Meta(description="Where the agent was started.")] = ""
    transcript: Annotated[PathText, Meta(description="The agent's own record, for token usage.")] = ""
    subagent_of: Name = ""
    fork_of: Name = ""
    resumed: bool = False
    holding: Annotated[str | None, Meta(description="All of our text that the context still holds.")] = None
    loaded: Annotated[
        list[PathText], Meta(max_length=MAX_TOUCHED_PATHS, description="Files the agent loaded itself.")
    ] = []
    text: Annotated[str, Meta(description="The prompt, reply, summary or command's arguments.")] = ""
    typed: Annotated[bool, Meta(description="A person wrote the prompt.")] = True
    command: Name = ""
    use: ToolUse | None = None
    rewritable: Annotated[bool, Meta(description="The caller can replace the tool's output.")] = False
    duration_ms: Annotated[float, Meta(ge=0, le=1e12)] | None = None
    usage: Annotated[Usage | None, Meta(description="Default: what the transcript has gained.")] = None


class Injection(Result, frozen=True):
    text: str
    label: str = ""
    """One line for the person at the agent. Empty: they need not see it."""
    private: bool = False
    """Show them the label only, never the text."""


class Launch(Result, frozen=True):
    arguments: list[str]
    """For the `ctxdeck` command."""
    terminal: bool
    """It takes over the terminal until it ends. Otherwise it runs for as long as the session."""


class AgentAnswer(Result, frozen=True):
    injections: list[Injection] = []
    output: str | None = None
    """What the model should read in place of the tool's output."""
    shown: str = ""
    """A command's answer, for the person alone."""
    launch: Launch | None = None


class IndexNoticeParams(Params, frozen=True):
    since: Annotated[float, Meta(description="The Unix time at which the session began.")]
    wait: Annotated[bool, Meta(description="Answer when indexing has ended.")] = False


class IndexNotice(Result, frozen=True):
    pending: bool
    """Ask again, waiting, for the outcome."""
    warning: bool = False
