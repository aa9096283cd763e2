"""What an agent's system prompt says about the tools."""

from collections.abc import Collection

# Some clients show nothing but this line.
FIRST_LINE = (
    "ctxdeck has this project indexed: to find or understand code, call context_search before grep or "
    "reading files. One call both finds the code and quotes it."
)
# Each piece of advice, after the tools that it names.
_ADVICE = (
    (
        "context_search",
        "Ask context_search in the code's words, since a user's sentence about a symptom finds little: first guess "
        "the names of the functions, classes or files at fault (wrong guesses do no harm), then add a few words that "
        "their code may hold. Several names bring the call path between them. Paste a stack trace, or a report "
        "with code in it, whole. If you will edit, set imports=true. Add the grep that you would have run: "
        'also="/retry_count|def backoff/" brings its lines, and the definitions around the rare ones.',
    ),
    (
        "context_search expand_chunk",
        "Code comes whole and current unless marked (cut), with its helpers, constants and callers: edit from it, "
        "and do not read it again. If the fix needs more, get all that it needs in one expand_chunk call, "
        'which mixes ranges, names and greps: "a.py:10-80 small.py Class.method /retry_\\w+/ src:/timeout/i".',
    ),
    ("search_code", "search_code lists every occurrence of a string, as a rename needs."),
    ("code_map read_symbol", "code_map outlines a large file or a folder; read_symbol reads one definition."),
    (
        "trace_path detect_changes",
        "Before changing a function, see its callers with trace_path; afterwards, detect_changes lists what "
        "the diff can affect. Check an edge marked as guessed.",
    ),
    (
        "get_architecture query_graph",
        "get_architecture gives an overview; query_graph answers structural questions in read-only Cypher.",
    ),
    (
        "session_recall record_decision",
        "Before settling a design question, try session_recall. by=owner means that a person confirmed it: "
        "follow it. by=agent is only a lead. Save a lasting choice and its reason with record_decision, "
        "and set ask_owner if a person should confirm it.",
    ),
    (
        "",
        "The index follows edits by itself. An answer says so if it may be stale or the first build is "
        "still running; then use your own tools for the moment.",
    ),
    (
        "",
        "Command output may be shortened without loss: `took {3, 5} ms` stands for one line per value, and "
        "matches are listed under their file's name.",
    ),
)


def write_guidance(tools: Collection[str]) -> str:
    """Names only the tools given."""
    advice = [f"- {text}" for needs, text in _ADVICE if all(tool in tools for tool in needs.split())]
    return "\n".join([FIRST_LINE, *advice])
