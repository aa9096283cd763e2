import pytest

from ctxdeck.engine.api.context import ToolUse, Turn
from ctxdeck.engine.context.compaction import compact
from ctxdeck.engine.context.pruning import plan_pruning
from tests.support.expanding import expand

FILLER = "a line that stands around the match and says rather little"
FOUND = f"a.py-1-{FILLER}\na.py:2:hit\n--\na.py:8:hit\na.py-9-{FILLER}"


def use(tool, output="text", *, id="old", failed=False, **arguments):
    return ToolUse(id, tool, arguments, output, failed)


def plan(*turns, resumed=False):
    turns = [turn if isinstance(turn, Turn) else Turn(turn) for turn in turns]
    return {prune.id: prune for prune in plan_pruning(turns, "/p", resumed=resumed)}


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (use("read", "ENOENT", failed=True, path="x"), "failed"),
        (use("grep", "No matches found", pattern="x"), "empty"),
        (use("ls", "(empty directory)"), "empty"),
        (use("bash", "(no output)\n\nCommand exited with code 1", failed=True, command="rg x"), "empty"),
        (use("bash", "(no output)", command="cd a && find . -name x 2>/dev/null | head"), "empty"),
        (use("bash", "boom", failed=True, command="make"), None),
        (use("bash", "rg: bad pattern", failed=True, command="rg ("), None),
        (use("bash", "(no output)", command="mkdir a"), None),
        (use("bash", "(no output)", command="find . -name '*.o' -delete"), None),
        (use("bash", "(no output)", command="grep x a > b"), None),
        (use("bash", "(no output)", command="ls | xargs rm"), None),
        (use("bash", FOUND, command="cat saved-search.txt"), None),
        (use("bash", f"2026-01-01 {FILLER}\n2026-01-02 {FILLER}\nhit", command="grep -C2 hit log"), None),
        (use("read", "", path="empty.txt"), None),
    ],
)
def test_after_a_turn(call, reason):
    prune = plan([call], []).get("old")
    assert (prune and prune.reason) == reason
    assert not prune or (prune.output is None and prune.tokens_before > prune.tokens_after == 0)
    assert plan([], [call]) == plan([], [call], resumed=True) == {}


@pytest.mark.parametrize(
    ("output", "left"), [(FOUND, "a.py:2:hit\na.py:8:hit"), (compact(FOUND), "a.py\n2:hit\n8:hit")]
)
def test_a_search_keeps_its_matches_and_says_what_went(output, left):
    trimmed = plan([use("bash", output, command="grep -rn -C1 hit .")], [])["old"].output
    assert trimmed == f"{left}\n[2 context lines pruned; search again to see them]"
    assert plan([use("bash", trimmed, command="grep -rn -C1 hit .")], []) == {}


def test_a_small_gain_does_not_void_a_large_cache():
    small = use("read", "ENOENT", failed=True, path="x")
    large = use("edit", "no such text " * 1000, failed=True, id="large", path="x")
    assert plan([small], Turn(other_chars=50_000)) == {}
    assert set(plan([small, large], Turn(other_chars=50_000))) == {"old", "large"}
    assert set(plan([small], Turn(other_chars=500_000), [large], [])) == {"large"}
    assert set(plan([small], Turn(other_chars=500_000), resumed=True)) == {"old"}


@pytest.mark.parametrize("earlier", ["read", "edit", "write"])
@pytest.mark.parametrize(
    ("later", "hidden"),
    [
        (use("read", id="new", path="/p/./a.py"), True),
        (use("write", id="new", path="a.py", content="x"), True),
        (use("edit", id="new", path="a.py"), False),
        (use("read", id="new", path="b.py"), False),
        (use("read", id="new", path="a.py", limit=5), False),
        (use("read", id="new", path="a.py", offset=5), False),
        (use("read", "x\n\n[Showing lines 1-2000 of 3000. Use offset=2001.]", id="new", path="a.py"), False),
        (use("write", id="new", path="a.py", failed=True), False),
    ],
)
def test_on_resume_only_the_whole_file_supersedes(earlier, later, hidden):
    turns = [use(earlier, path="a.py")], [later]
    assert set(plan(*turns, resumed=True)) == ({"old"} if hidden else set())
    assert plan(*turns) == {}


def test_on_resume_the_latest_of_equal_lookups_stays():
    lookups = [use("read_symbol", id=id, name=name) for id, name in zip("1234", "fgff", strict=True)]
    signature = use("read_symbol", id="5", name="g", signature_only=True)
    assert set(plan([*lookups, signature], [], resumed=True)) == {"1", "3"}


def test_the_engine_knows_its_own_empty_answers_and_the_switch(repo, client, configure):
    repo.write("upload.py", "def upload():\n    pass\n")
    client.call("reindex")
    searches = {"context_search": "query", "search_code": "pattern", "search_graph": "name_pattern"}
    calls = [
        {"id": f"{tool} {word}", "tool": tool, "output": client.call(tool, {argument: word}).text}
        for tool, argument in searches.items()
        for word in ("upload", "zqxj")
    ]
    planned = client.call("prune_plan", turns=[{"calls": calls}, {}]).data
    assert [prune["id"] for prune in planned["prunes"]] == [f"{tool} zqxj" for tool in searches]
    assert planned["tokens_before"] > planned["tokens_after"] == 0
    configure("[context]\nprune = false\n")
    assert client.call("prune_plan", turns=[{"calls": calls}, {}]).data["prunes"] == []


@pytest.mark.parametrize(
    "path",
    ["001-init.sql", "3-setup.md", "2024-01-01-post.md", "01-intro/a b.py", "a.py-3-x.py", "12-Makefile"],
)
def test_no_match_is_taken_for_context_whatever_its_file_is_called(path):
    found = f"a.py:2:hit\n{path}:7:hit\n{path}-8-{FILLER}\n--\n{path}-19-{FILLER}\n{path}:20:hit"
    for output in (found, compact(found, "grep")):
        trimmed = plan([use("bash", output, command="grep -rn -C1 hit")], [])["old"].output
        assert expand(trimmed).split("\n")[:-1] == ["a.py:2:hit", f"{path}:7:hit", f"{path}:20:hit"]
    headed = f"{path}\n1-{FILLER}\n2:hit\n3-{FILLER}"
    trimmed = plan([use("bash", headed, command="rg --heading -n -C1 hit")], [])["old"].output
    assert trimmed.startswith(f"{path}\n2:hit\n[2 context")
