"""The engine without its socket."""

import contextlib
import json
import time

import msgspec

from ctxdeck.engine.api.memory import ImportedDetails, MemoryDetail
from ctxdeck.engine.client import Answer
from ctxdeck.engine.local_memory import LocalMemory
from ctxdeck.engine.locations import RunFiles
from ctxdeck.engine.runtime.engine import Engine, Events
from ctxdeck.engine.runtime.memory import MemoryPart
from ctxdeck.engine.service.dispatch import dispatch, find_operation
from tests.tui.fixed import FixedEvents

AUTH = """
    import hashlib


    def check_password(stored, given):
        digest = hashlib.sha256(given.encode()).hexdigest()
        return digest == stored


    def issue_token(user):
        return f"token-for-{user}"


    class Vault:
        def unlock(self, phrase):
            return phrase == "open"
"""


def files_holding(home, text):
    """The state files in which a text can be found, as bytes."""
    return [file.name for file in home.rglob("*") if file.is_file() and text.encode() in file.read_bytes()]


class InProcess:
    """Also stands in for the UI's `Client`."""

    def __init__(self, repo):
        self.repo = repo
        self.root = str(repo.root.resolve())
        self.files = RunFiles(self.root)
        self.engine = Engine(repo.root.resolve(), Events())
        self._listening = contextlib.ExitStack()

    def __enter__(self):
        self.engine.index.start(build=False)
        return self

    def __exit__(self, *_):
        self._listening.close()
        self.engine.close()

    @property
    def memory(self):
        return self.engine.part(MemoryPart)

    def call(self, operation, params=None, /, **more):
        body = json.loads(json.dumps({**(params or {}), **more}))
        reply = dispatch(self.engine, find_operation(operation), body)
        return Answer(json.loads(msgspec.json.encode({"text": reply.text, "data": reply.data})))

    def events(self):
        stream = FixedEvents()

        def hear(frame):
            kind, data = (line.partition(b": ")[2] for line in frame.split(b"\n")[:2])
            stream.queue.put((kind.decode(), json.loads(data)))

        self._listening.enter_context(self.engine.events.listening(hear))
        return stream

    def event(self, session, event, **more):
        """As an adapter reports it, at a moment when nothing can be added to the context."""
        self.call("agent_event", more, event=event, session=session, can_inject=False)

    def used(self, session, tool, arguments=None, output=""):
        self.event(
            session, "tool", use={"id": "", "tool": tool, "arguments": arguments or {}, "output": output}
        )

    def propose(self, text, **more):
        return self.call("record_decision", decision=text, **more).data["id"]

    def detail(self, number):
        return msgspec.convert(self.call("memory_detail", id=number).data, MemoryDetail)

    def draft(self, text, **more):
        return msgspec.convert(self.call("draft_decision", decision=text, **more).data, MemoryDetail)

    def owner(self):
        return LocalMemory(self.root).owner()

    def decide(self, text, **more):
        with self.owner() as owner:
            number = owner.confirm(self.draft(text, **more)).id
        if more.get("anchors"):
            # The clock of file times lags by up to a tick, so a move made at once would seem to have come first.
            time.sleep(0.02)
        return number

    def share(self):
        return LocalMemory(self.root).write_decisions()

    def confirm_imported(self):
        with self.owner() as owner:
            owner.confirm_all(msgspec.convert(self.call("imported_decisions").data, ImportedDetails).details)

    def recall(self, topic, **more):
        return self.call("session_recall", topic=topic, **more).data["hits"]

    def listed(self, view, **more):
        return self.call("list_memories", view=view, **more).data["memories"]


class Agent:
    """A conversation, as an adapter reports it. Each method gives what the model is told."""

    def __init__(self, engine, session="s"):
        self._engine = engine
        self._session = session

    def send(self, event, late=False, **more):
        origin = {"client": "claude-code"}
        return self._engine.call(
            "agent_event", more, event=event, session=self._session, origin=origin, deadline=int(late)
        ).text

    def prompt(self, text, **more):
        return self.send("prompt", text=text, **more)

    def uses(self, tool, late=False, **arguments):
        return self.send("tool", late, use={"id": "", "tool": tool, "arguments": arguments, "output": ""})
