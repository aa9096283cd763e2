"""The engine without its socket."""

import json

import msgspec

from ctxdeck.engine.client import Answer
from ctxdeck.engine.service.dispatch import dispatch, find_operation
from ctxdeck.engine.service.engine import Engine
from ctxdeck.engine.service.events import Events
from ctxdeck.engine.service.memory import MemoryPart


class InProcess:
    def __init__(self, repo):
        self.repo = repo
        self.engine = Engine(repo.root.resolve(), Events())

    def __enter__(self):
        self.engine.index.start(build=False)
        return self

    def __exit__(self, *_):
        self.engine.close()

    @property
    def memory(self):
        return self.engine.part(MemoryPart)

    def call(self, operation, params=None, /, **more):
        body = json.loads(json.dumps({**(params or {}), **more}))
        reply = dispatch(self.engine, find_operation(operation), body)
        return Answer(json.loads(msgspec.json.encode({"text": reply.text, "data": reply.data})))
