"""What the engine does about each event of a conversation."""

import os
import time

import msgspec

from ctxdeck.engine.api.agents import AgentAnswer, AgentEvent
from ctxdeck.engine.api.context import ToolUse
from ctxdeck.engine.context import clients
from ctxdeck.engine.context.instructions import NAMES
from ctxdeck.engine.context.tools import command_of, kind_of, touches_of
from ctxdeck.engine.context.transcripts import Transcript, forked_from, since_compaction, wait_for_history
from ctxdeck.engine.errors import bad_argument
from ctxdeck.engine.service.agents.conversations import Conversations, instructions_of, run_inner
from ctxdeck.engine.service.agents.deliveries import Deliveries
from ctxdeck.engine.service.agents.slash_commands import run_command
from ctxdeck.engine.service.memory import memory_of
from ctxdeck.engine.service.registry import Call

MAX_TRANSCRIPT_WAIT_SECONDS = 5


class Happening:
    """One event. Each `_on_*` method handles the event of that name."""

    def __init__(self, call: Call, session: str, event: AgentEvent) -> None:
        self._call = call
        self._session = session
        self._event = event
        self._client = str(call.origin.get("client", ""))[:200]
        self._conversations = call.engine.part(Conversations)
        self._conversation = self._conversations.get(session)
        self._instructions = instructions_of(call, session)
        self._due = Deliveries(call, session, event)
        root = call.engine.project.root
        self._cwd = os.path.realpath(root / event.cwd.replace("\0", ""))
        self._launch_dir = os.path.realpath(root / event.launch_dir.replace("\0", ""))

    def answer(self) -> AgentAnswer:
        self._follow()
        try:
            answer = getattr(self, f"_on_{self._event.event}")() or AgentAnswer()
        except Exception:
            self._due.take_back()
            raise
        return msgspec.structs.replace(answer, injections=self._due.hand_over())

    def _follow(self) -> None:
        """Done on every event, since the engine may have started after the conversation did."""
        event, conversation = self._event, self._conversation
        if event.pid and not event.subagent_of and event.event not in ("join", "end"):
            self._conversations.runs_in(event.pid, self._session)
        if event.transcript and event.transcript != getattr(conversation.transcript, "path", ""):
            conversation.transcript = Transcript(event.transcript)
        conversation.cwd = conversation.cwd or self._cwd

    def _on_join(self, fork_of: str = "") -> None:
        event, parent = self._event, self._event.subagent_of or fork_of
        self._call.engine.index.start(build=not self._call.passive)
        known = {"client": self._client, "parent": parent, "fork": bool(fork_of), "pid": event.pid}
        self._report("session_start", **known, model=self._call.origin.get("model"))
        # The agent fetches these before it has a session. Here they become that session's cost.
        if memory_of(self._call).delivered.claim(self._session, "introduction", [self._session]):
            run_inner(self._call, "agent_tools", tools=event.tools)
            run_inner(self._call, "guidance", tools=event.tools)

    def _on_start(self) -> None:
        event = self._event
        is_new = not memory_of(self._call).delivered.keys(self._session, "introduction")
        self._on_join(
            event.fork_of or (forked_from(event.transcript) if is_new and not event.subagent_of else "")
        )
        self._conversation.history_unread = False
        if event.holding is not None:
            self._due.holds_only(event.holding)
        elif event.resumed and event.transcript:
            history = since_compaction(event.transcript)
            self._due.holds(history)
            self._conversation.history_unread = not history
        self._orient()

    def _on_prompt(self) -> None:
        self._on_usage()
        self._report("prompt", prompt=self._event.text, typed=self._event.typed)
        self._orient()

    def _on_command(self) -> AgentAnswer | None:
        # Too late, the person has already been told that nothing happened.
        return None if self._due.late else run_command(self._call, self._event)

    def _on_before_tool(self) -> None:
        self._conversations.expect_call(self._use.id, self._session)

    def _on_tool(self) -> AgentAnswer:
        use, conversation = self._use, self._conversation
        # Claude Code's shell stays where a `cd` left it, and the event names where that is.
        stays = self._client == clients.CLAUDE_CODE
        starts = (conversation.cwd, self._cwd) if stays else (self._cwd, conversation.cwd)
        touches = touches_of(use, *starts) if kind_of(use) == "shell" else touches_of(use, self._cwd)
        conversation.cwd = self._cwd if stays else touches.moved_to or conversation.cwd
        output = self._compacted(use)
        self._report(
            "tool_call",
            tool=use.tool,
            arguments=use.arguments,
            output=use.output if output is None else output,
            failed=use.failed,
            duration_ms=self._event.duration_ms,
            call_id=use.id,
            cwd=touches.start,
        )
        self._orient()
        self._instructions.just_read(path for path in touches.seen_whole if os.path.basename(path) in NAMES)
        if kind_of(use) == "read" and not use.failed:
            self._instructions.loaded_once(
                clients.loaded_on_read(self._client, self._launch_dir, touches.files)
            )
        self._due.decisions(touches.files)
        moved = [self._cwd] if kind_of(use) == "shell" and self._cwd != self._launch_dir else []
        self._due.instructions([*touches.files, *touches.places, *moved])
        return AgentAnswer(output=output)

    def _on_loaded(self) -> None:
        self._instructions.just_read(self._event.loaded)

    def _on_usage(self) -> None:
        transcript = self._conversation.transcript
        usage, model = transcript.new_usage() if transcript else (self._event.usage, "")
        if usage.total:
            self._report(
                "usage", usage=msgspec.to_builtins(usage), model=model or self._call.origin.get("model")
            )

    def _on_turn_end(self) -> None:
        self._on_usage()
        self._report("turn_end", reply=self._event.text)

    def _on_compacted(self) -> None:
        self._report("compaction", summary=self._event.text)
        self._due.holds_only(self._event.holding or "")
        self._orient()

    def _on_end(self) -> None:
        self._on_usage()
        if self._event.text:
            self._report("turn_end", reply=self._event.text)
        self._report("session_end")

    @property
    def _use(self) -> ToolUse:
        if self._event.use is None:
            raise bad_argument(f"agent_event: `use` is required for `{self._event.event}`.")
        return self._event.use

    def _compacted(self, use: ToolUse) -> str | None:
        wanted = self._event.rewritable and self._call.settings.context.compact_output
        if not wanted or self._due.late or kind_of(use) not in ("shell", "search", "list"):
            return None
        command = "grep" if kind_of(use) == "search" else command_of(use)
        reply = run_inner(self._call, "compact_output", text=use.output, command=command, tool=use.tool)
        return reply.text if reply.data.changed else None

    def _orient(self) -> None:
        """Take stock of what the agent has, and send the opening block if it lacks that."""
        event, conversation = self._event, self._conversation
        if conversation.history_unread and event.event != "start":
            may_wait = event.event != "prompt"
            patience = min(MAX_TRANSCRIPT_WAIT_SECONDS, (event.deadline - time.time()) / 2) if may_wait else 0
            if wait_for_history(event.transcript, patience) or may_wait:
                conversation.history_unread = False
                self._due.holds(since_compaction(event.transcript))
        self._instructions.loaded_once(
            [*event.loaded, *clients.loaded_at_start(self._client, self._launch_dir)]
        )
        if not conversation.history_unread:
            self._due.opening()

    def _report(self, what: str, **facts: object) -> None:
        run_inner(self._call, f"report_{what}", **facts)
