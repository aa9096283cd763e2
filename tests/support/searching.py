"""Short ways to ask an engine what it holds."""

import pytest

from ctxdeck.engine.client import EngineError
from tests.support.running import wait_until


def hits(client, query, **more):
    return client.call("context_search", query=query, **more).data["hits"]


def hit_paths(client, query, **more):
    return [hit["path"] for hit in hits(client, query, **more)]


def lines_with(client, text, **more):
    """(path, line) of every line that holds the text."""
    found = client.call("search_code", pattern=text, limit=10_000, **more).data["matches"]
    return [(match["path"], match["line"]) for match in found]


def indexed_paths(client):
    return [file["path"] for file in client.call("list_files", limit=100_000).data["files"]]


def skip_reasons(client):
    return {file["path"]: file["reason"] for file in client.call("list_files", skipped=True).data["files"]}


def status(client):
    return client.call("index_status").data


def vectors_settled(client):
    """The status, once embedding has finished or failed."""

    def settled():
        now = status(client)
        return now["state"] != "indexing" and now["vector_state"] in ("ready", "unavailable") and now

    return wait_until(settled, seconds=150)


def refusal(client, operation, **arguments):
    with pytest.raises(EngineError) as refused:
        client.call(operation, arguments)
    return refused.value


def many_files(count, functions=6):
    """Enough source that a build takes a moment."""
    return {
        f"pkg{number % 7}/mod{number}.py": "".join(
            f"def task_{number}_{inner}(value):\n    return value * {inner} + helper_{number % 13}(value)\n\n\n"
            for inner in range(functions)
        )
        for number in range(count)
    }
