"""A small library to search, and short ways to act as an agent on it."""

from ctxdeck.engine.savings.baseline import search_tokens
from ctxdeck.engine.savings.transfer import DumpedEntry
from ctxdeck.engine.tokens import estimate_tokens

TOPICS = {"billing.py": "refund_invoice", "shipping.py": "track_parcel", "accounts.py": "reset_password"}
NOISY_OUTPUT = "Downloading package index, please wait\n" * 200


def _module(function):
    steps = "".join(
        f'\n\ndef step_{n}(value):\n    return value * {n} + len("text {n}")\n' for n in range(60)
    )
    return f'def {function}(item):\n    """{function.replace("_", " ")}."""\n    return item\n{steps}'


FILES = {path: _module(function) for path, function in TOPICS.items()}


def stock(repo):
    for path, text in FILES.items():
        repo.write(path, text)
    return repo


def lines_cost(path, first=1, last=3):
    """By default, of the file's own function."""
    lines = FILES[path].split("\n")
    return estimate_tokens("\n".join(f"{n} {lines[n - 1]}" for n in range(first, last + 1)))


def credit(path):
    return search_tokens("several words", lines_cost(path))


def hooked(engine, session="s"):
    """Make it a session whose client reports the agent's own calls."""
    engine.call("report_prompt", prompt="Mend it", session=session)


def search(engine, path="billing.py", session="s"):
    return engine.call("context_search", query=f"{TOPICS[path]} item", path=path, session=session)


def own_call(engine, tool, session="s", output="", **arguments):
    use = {"id": "", "tool": tool, "arguments": arguments, "output": output}
    engine.call("agent_event", event="tool", use=use, can_inject=False, session=session)


def buckets(engine, **params):
    """The buckets that are not zero."""
    return {
        one["name"]: one["tokens"] for one in engine.call("savings", params).data["buckets"] if one["tokens"]
    }


def entry(at, tokens, session="s", model="", bucket="compaction", once=None):
    return DumpedEntry(at, session, model, "bash", bucket, max(tokens, 0), max(-tokens, 0), "", once)
