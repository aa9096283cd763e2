"""What the engine does about each event of a conversation, and what it adds to the agent's context."""

import os
import time
from dataclasses import replace
from pathlib import Path

import msgspec

from ctxdeck.engine.agents.clients.base import call_signature
from ctxdeck.engine.agents.commands import Request, run_command
from ctxdeck.engine.agents.conversation import note_heard
from ctxdeck.engine.agents.deliveries import Injections
from ctxdeck.engine.agents.tool_calls import ToolCall, grep_matches
from ctxdeck.engine.api.agents import AgentAnswer, AgentEvent, ToolSetParams
from ctxdeck.engine.api.base import Params, Span
from ctxdeck.engine.api.context import MAX_TOUCHED_PATHS, CompactParams, ContextFilesParams, ToolUse
from ctxdeck.engine.api.memory import AnchoredParams, BootstrapParams, EditedParams, PromptDecisionsParams
from ctxdeck.engine.api.review import NotesParams
from ctxdeck.engine.api.search import EnclosingParams
from ctxdeck.engine.api.sessions import SessionStartParams, Usage
from ctxdeck.engine.context.guidance import FIRST_LINE
from ctxdeck.engine.context.instructions import NAMES
from ctxdeck.engine.errors import bad_argument
from ctxdeck.engine.service import recording
from ctxdeck.engine.service.anchored import note_earlier_edits
from ctxdeck.engine.service.calls import ask, optional
from ctxdeck.engine.service.forwarding import other_worktree, relay
from ctxdeck.engine.service.held_code import INTRODUCTION, doubt_held_code
from ctxdeck.engine.service.operations.agent_tools import agent_tools, guidance
from ctxdeck.engine.service.operations.context import compact_output, context_files, instructions_of
from ctxdeck.engine.service.operations.decisions import anchored_decisions, edited_decisions, prompt_decisions
from ctxdeck.engine.service.operations.recall import bootstrap
from ctxdeck.engine.service.operations.review import owner_notes
from ctxdeck.engine.service.operations.search import enclosing_definitions
from ctxdeck.engine.service.registry import OPERATIONS, Call, Reply, operation
from ctxdeck.engine.system.paths import native_path, real_path

OPENING = "opening"
BOOTSTRAP_TAG = "<ctxdeck-memory"
WITH_USAGE = ("prompt", "usage", "turn_end", "end")
MAX_ENCLOSING_CHARS = 800
MAX_ANCHORED_PATHS = 20
MAX_TRANSCRIPT_WAIT_SECONDS = 5


@operation(timeline=False)
def agent_event(call: Call, params: AgentEvent) -> Reply[AgentAnswer]:
    """Record an event of a conversation, and say what to add to the agent's context or change in it."""
    answer = EventHandler(call, params).answer()
    return Reply(answer, answer.shown or "\n".join(injection.text for injection in answer.injections))


class EventHandler:
    """Anything that cannot reach the agent in time stays due, and goes with a later event."""

    def __init__(self, call: Call, event: AgentEvent) -> None:
        self._call = call
        self._event = event
        self._session = call.required_session
        self._client = call.origin.client
        self._conversations = call.engine.conversations
        self._conversation = self._conversations.get(self._session, self._client)
        self._conversation.follow_delegation(event)
        if self._conversation.delegated:
            # It would count as delivered, and the parent would never see it.
            self._event = event = msgspec.structs.replace(event, can_inject=False)
        self._deliveries = call.deliveries
        self._instructions = instructions_of(call, self._session)
        self._injections = Injections(event, private=call.settings.context_files.hide_contents)
        self._root = call.engine.project.root
        self._cwd = real_path(self._root / native_path(event.cwd.replace("\0", "")))
        self._launch_dir = Path(real_path(self._root / event.launch_dir.replace("\0", "")))

    def answer(self) -> AgentAnswer:
        event = self._event
        if event.event != "join":
            note_heard(self._client)
        if event.pid and not event.subagent_of and event.event not in ("join", "end"):
            self._conversations.runs_in(event.pid, self._session)
        self._conversation.follow(event.transcript, self._cwd, self._session.partition("/")[2])
        if event.event == "before_tool":
            signature = call_signature(ToolCall(self._use, self._cwd).name, self._use.arguments)
            self._conversations.expect_call(self._use.id or signature, self._session)
        if worktree := self._other_worktree():
            return self._relay(worktree)
        try:
            answer = self._handle()
        except Exception:
            self._deliveries.take_back()
            raise
        if self._injections.late:
            self._deliveries.take_back()
            return answer
        return msgspec.structs.replace(answer, injections=self._injections.added)

    def _handle(self) -> AgentAnswer:
        call, event = self._call, self._event
        transcript = self._conversation.transcript
        if transcript and self._client.transcript_lags and event.event == "turn_end":
            transcript.wait_for_stop(min(MAX_TRANSCRIPT_WAIT_SECONDS, 0.8 * (event.deadline - time.time())))
        if transcript and self._client.compacts_silently and (compaction := transcript.take("compaction")):
            recording.compaction(call, compaction.text)
        if event.event in WITH_USAGE:
            usage, model = self._new_usage()
            if usage.total:
                recording.usage(call, usage, model)
        match event.event:
            case "join":
                self._join()
            case "start":
                self._start()
                self._note_edits()
            case "prompt":
                recording.prompt(call, event.text, typed=event.typed)
                self._send_opening()
                self._send_for_prompt()
                self._note_edits()
            # Too late, the person has already been told that nothing happened.
            case "command" if not self._injections.late:
                return run_command(Request(event, call.settings, self._session, self._ask_for_command))
            case "tool":
                return self._after_tool(self._conversation.classify(self._use, self._cwd))
            case "loaded":
                self._instructions.just_read(event.loaded)
            case "turn_end":
                said = transcript.take("said") if transcript and not event.text else None
                recording.turn_end(call, said.text if said else event.text)
            case "compacted":
                recording.compaction(call, event.text)
                self._note_history(event.holding or "")
                self._send_opening()
            case "end":
                if event.text:
                    recording.turn_end(call, event.text)
                recording.session_end(call)
        return AgentAnswer()

    def _other_worktree(self) -> Path | None:
        """The hooks and the MCP server of an agent that enters a worktree keep talking to this engine."""
        if self._event.cwd:
            worktree = other_worktree(self._call.engine.project, self._cwd)
            if worktree and worktree != self._conversation.worktree:
                self._note_own_instructions()
            self._conversation.worktree = worktree
        return self._conversations.worktree_of(self._session)

    def _relay(self, worktree: Path) -> AgentAnswer:
        call, event = self._call, self._event
        if event.event in WITH_USAGE:
            # Only this engine knows how far the transcript has been counted.
            usage, model = self._new_usage()
            call = replace(call, origin=replace(call.origin, model=model))
            event = msgspec.structs.replace(event, usage=usage)
        answer: AgentAnswer = relay(call, worktree, msgspec.to_builtins(event)).data
        return answer

    def _join(self, fork_of: str = "") -> None:
        call, event = self._call, self._event
        call.engine.index.start(build=not call.passive)
        parent = event.subagent_of or fork_of
        known = SessionStartParams(self._client.name, call.origin.model, parent, bool(fork_of), event.pid)
        recording.session_start(call, known)
        # The agent fetches these before it has a session. Here they become that session's cost.
        if self._deliveries.note(INTRODUCTION, [self._session]):
            ask(call, agent_tools, ToolSetParams(event.tools))
            if self._client.takes_instructions:
                ask(call, guidance, ToolSetParams(event.tools))

    def _start(self) -> None:
        event, transcript = self._event, self._conversation.transcript
        may_be_fork = not event.subagent_of and not self._deliveries.held(INTRODUCTION)
        self._join(event.fork_of or (transcript.forked_from() if transcript and may_be_fork else ""))
        self._conversation.history_unread = False
        # It may start again from any point of its history.
        doubt_held_code(self._call)
        if event.holding is not None:
            # Believe the context itself over our record of it.
            self._instructions.forget()
            self._deliveries.clear(OPENING)
            self._note_history(event.holding)
        elif event.resumed and transcript:
            history = transcript.since_compaction()
            self._note_history(history)
            self._conversation.history_unread = not history
        self._send_opening()

    def _after_tool(self, tool: ToolCall) -> AgentAnswer:
        call, effect = self._call, tool.effect(self._root)
        output = self._compacted(tool)
        as_read = tool.use if output is None else msgspec.structs.replace(tool.use, output=output)
        recording.tool_call(call, as_read, effect, self._event.duration_ms)
        self._send_opening()
        self._send_breaches(tool, list(effect.edited))
        self._send_decisions([*effect.read, *effect.edited])
        self._send_instructions(tool)
        self._send_enclosing(tool)
        return AgentAnswer(output=output)

    def _compacted(self, tool: ToolCall) -> str | None:
        wanted = self._event.rewritable and self._call.settings.context.compact_output
        if not wanted or self._injections.late or tool.kind not in ("shell", "search", "list"):
            return None
        command = {"search": "grep", "list": "ls"}.get(tool.kind, tool.command)
        if not command:
            return None
        reply = ask(self._call, compact_output, CompactParams(tool.use.output, command, tool.use.tool))
        return reply.text if reply.data.changed else None

    def _new_usage(self) -> tuple[Usage, str]:
        given, transcript = self._event.usage, self._conversation.transcript
        usage, model = transcript.new_usage() if transcript and given is None else (given or Usage(), "")
        return usage, model or self._call.origin.model

    def _note_history(self, text: str) -> None:
        """Note what of ours a resumed, forked or compacted conversation still holds."""
        self._instructions.found_in(text)
        if BOOTSTRAP_TAG in text:
            self._deliveries.note(OPENING, ["bootstrap"])

    def _note_own_instructions(self) -> None:
        self._instructions.loaded_once([*self._event.loaded, *self._client.loaded_at_start(self._launch_dir)])

    def _send_opening(self) -> None:
        """Take stock of what the agent has, and send the owner's notes, and the opening block if it lacks that."""
        call, event, conversation = self._call, self._event, self._conversation
        if conversation.history_unread and conversation.transcript and event.event != "start":
            may_wait = event.event != "prompt"
            patience = min(MAX_TRANSCRIPT_WAIT_SECONDS, (event.deadline - time.time()) / 2) if may_wait else 0
            if conversation.transcript.wait_for_history(patience) or may_wait:
                conversation.history_unread = False
                self._note_history(conversation.transcript.since_compaction())
        self._note_own_instructions()
        if self._injections.open:
            reply = ask(call, owner_notes, NotesParams(self._injections.room))
            self._injections.add(reply.text, "passed on your note")
        if conversation.history_unread or not self._injections.open:
            return
        # Such a subagent gets the server's instructions only after its first step, when it has chosen grep.
        unguided = event.subagent_of and not self._client.guides_subagents
        due = call.settings.guidance.enabled and (unguided or not self._client.takes_instructions)
        if due and self._deliveries.send(OPENING, ["guidance"]):
            text = FIRST_LINE if unguided else ask(call, guidance, ToolSetParams()).text
            self._injections.add(f"<ctxdeck-note>{text}</ctxdeck-note>")
        if self._deliveries.send(OPENING, ["bootstrap"]):
            self._injections.add(ask(call, bootstrap, BootstrapParams()).text)

    def _send_for_prompt(self) -> None:
        if self._injections.open:
            with optional("match a prompt", self._call):
                reply = ask(self._call, prompt_decisions, PromptDecisionsParams(self._event.text))
                self._injections.add(reply.text, "recalled decisions")

    def _note_edits(self) -> None:
        with optional("look at the work tree", self._call):
            note_earlier_edits(self._call, self._event.deadline)

    def _send_breaches(self, tool: ToolCall, edited: list[str]) -> None:
        """After any call that may write. A command does not say what it changes, and one that fails may have."""
        may_write = tool.kind not in ("read", "search", "list") and tool.name not in OPERATIONS
        if may_write and self._injections.open:
            with optional("check an edit", self._call):
                reply = ask(self._call, edited_decisions, EditedParams(edited[:MAX_ANCHORED_PATHS]))
                self._injections.add(
                    reply.text, "a decision is broken" if reply.data.breaches else "recalled decisions"
                )

    def _send_decisions(self, files: list[str]) -> None:
        if files and self._injections.open:
            reply = ask(self._call, anchored_decisions, AnchoredParams(files[:MAX_ANCHORED_PATHS]))
            self._injections.add(reply.text, "recalled decisions")

    def _send_enclosing(self, tool: ToolCall) -> None:
        """Only from an index that is at rest, since the agent is waiting for its own result."""
        call = self._call
        wanted = call.settings.retrieval.grep_definitions and self._injections.open
        if not wanted or call.engine.index.state != "ready":
            return
        found = ((Path(os.path.realpath(path)), line) for path, line in grep_matches(tool, self._cwd))
        matches = [
            Span(path.relative_to(self._root).as_posix(), line, line)
            for path, line in found
            if path.is_relative_to(self._root)
        ]
        if matches and not 0 < self._injections.room < MAX_ENCLOSING_CHARS:
            reply = ask(call, enclosing_definitions, EnclosingParams(matches))
            if not reply.data.stale:
                self._injections.add(reply.text)

    def _send_instructions(self, tool: ToolCall) -> None:
        self._instructions.just_read(path for path in tool.seen_whole if os.path.basename(path) in NAMES)
        if tool.kind == "read" and not tool.use.failed:
            self._instructions.loaded_once(
                self._client.loaded_on_read(self._launch_dir, map(Path, tool.read))
            )
        moved = [self._cwd] if tool.kind == "shell" and Path(self._cwd) != self._launch_dir else []
        paths = [*tool.read, *tool.edited, *tool.places, *moved][:MAX_TOUCHED_PATHS]
        if paths and self._injections.open:
            reply = ask(
                self._call, context_files, ContextFilesParams(paths[0], paths[1:], self._injections.room)
            )
            self._injections.add(reply.text, "loaded " + ", ".join(file.path for file in reply.data.files))

    @property
    def _use(self) -> ToolUse:
        if self._event.use is None:
            raise bad_argument(f"agent_event: `use` is required for `{self._event.event}`.")
        return self._event.use

    def _ask_for_command(self, operation: str, params: Params, session: str | None) -> str:
        return ask(replace(self._call, session=session), OPERATIONS[operation].handler, params).text
