import json
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxdeck.engine.context.compaction import compact, rewrite
from ctxdeck.engine.context.terminal import settle
from tests.support.expanding import expand
from tests.support.running import CTXDECK, ctxdeck

SIMILAR = "".join(f"worker finished job {n} cleanly\n" for n in range(9))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("GET /ping gave 200\nGET /ping gave 503\nGET /ping gave 200\n", "GET /ping gave {200, 503, 200}\n"),
        ("docs/api/a.md\ndocs/api/b.md\ndocs/web/c.md", "docs/api/{a.md, b.md}\ndocs/web/c.md"),
        ("fetched /a/b in time\nfetched /c in time", "fetched {/a/b, /c} in time"),
        ("waiting for the database\n" * 4, "waiting for the database [repeated 4 times]\n"),
        ("\x1b[1;32mall good\x1b[0m \x1b]8;;file:///x\x07link\x1b]8;;\x07", "all good link"),
        ("copy  10%\rcopy  60%\r\x1b[Kcopy 100%, done\nnext", "copy 100%, done\nnext"),
        ("copy 10%\rerror at 20%\rcopy 30%\rcopy 40%", "error at 20%\ncopy 40%"),
        ("\x1b[0mfirst message\rsecond one", "first message\nsecond one"),
        ("building -\b\\\b|\bdone", "building done"),
        (
            "lib/io.ts:3: open();\nlib/io.ts:9: close();\nlib/db.ts:8: open() {\n",
            "lib/io.ts\n3: open();\n9: close();\nlib/db.ts\n8: open() {\n",
        ),
        ("a:b/c d.py:1:x\na:b/c d.py:20:y:3:z", "a:b/c d.py\n1:x\n20:y:3:z"),
        (
            "a-1-b.py-1-see c.py:9:\na-1-b.py:2:hit\n--\na-1-b.py:7:hit",
            "a-1-b.py\n1-see c.py:9:\n2:hit\n--\n7:hit",
        ),
        ("t/a.py::one PASSED\nt/a.py::two FAILED", "t/a.py\n::one PASSED\n::two FAILED"),
    ],
)
def test_shortens(before, after):
    assert compact(before) == after


def test_groups_unnumbered_matches_and_never_merges_what_a_search_found():
    assert compact("src/a.py:size 1\nsrc/a.py:size 2", "grep -r size .") == "src/a.py\n:size 1\n:size 2"
    assert compact(SIMILAR, "grep job log") == SIMILAR


@pytest.mark.parametrize(
    ("text", "command"),
    [
        (SIMILAR, "cat notes.txt"),
        (SIMILAR, "cd docs && sed -n '1,9p' notes.txt | head"),
        (SIMILAR, "bash -lc 'git -C .. show HEAD:notes.txt'"),
        (SIMILAR, "find . -name '*.txt' | xargs cat"),
        ("--- a\n+++ b\n@@ -1,2 +1,2 @@\n+the same line 1\n+the same line 2\n", ""),
        ("\x1b[1mdiff --git a/x b/x\x1b[m\n+the same line 1\n+the same line 2\n", "git log -p"),
        (json.dumps({"sizes": list(range(100000, 100020))}, indent=8), ""),
        ("".join(json.dumps({"event": "tick", "n": n}) + "\n" for n in range(9)), ""),
        ("import alpha\nimport beta\nimport gamma\n# a remark, one\n# a remark, two\n", ""),
        ("a 1\na 2\n", ""),
        ("12:00:01 up\n12:00:02 down\n2026-01-01T12:00:03 on\n2026-01-01T12:01:04 off\n", ""),
        ("", ""),
    ],
)
def test_leaves_alone(text, command):
    assert compact(text, command) == text


def test_a_filter_after_a_command_does_not_make_its_output_a_file():
    assert compact(SIMILAR, "make 2>&1 | tail -20") != SIMILAR


def test_a_failure_among_similar_lines_keeps_a_line_of_its_own():
    lines = [f"step {n}: ok" for n in range(500)]
    lines[250] = "fatal: the disk is full"
    text = "\n".join([*lines, "check: passed", "check: FAILED", "Command exited with code 2"])
    shorter = compact(text)
    assert {"fatal: the disk is full", "check: FAILED", "Command exited with code 2"} < {*shorter.split("\n")}
    assert len(shorter) < len(text) / 2
    assert expand(shorter) == text


def test_lines_that_look_like_the_notation_come_back_as_they_were():
    text = SIMILAR + "a set {1, 2}\ngot value 1,5\ngot value 2,\ngot value {}\nREADME.md\n12: not a match"
    shorter = compact(text)
    assert "got value {1,5, 2,}" in shorter
    assert expand(shorter) == text


PIECES = st.sampled_from(
    [
        *("src/a.py", "b c.md", "Makefile", "request took ", "value", "error", " ", "/", "x.y", "é"),
        *(":", "::", "-", "--", "1", "23", ":4:", "-5-", ",", ", ", "{", "}", "{1, 2}"),
        *(" [verbatim]", " [repeated 2 times]"),
    ]
)
FRAGMENTS = st.lists(PIECES, max_size=3).map("".join)
RUNS = st.builds(
    lambda prefix, values, suffix: [prefix + value + suffix for value in values],
    FRAGMENTS,
    st.lists(FRAGMENTS, min_size=1, max_size=4),
    FRAGMENTS,
)
OUTPUTS = st.lists(RUNS, max_size=6).map(lambda runs: "\n".join(line for run in runs for line in run))


@settings(max_examples=400)
@given(OUTPUTS, st.booleans())
def test_rewritten_output_expands_to_its_lines(text, searched):
    assert expand(rewrite(text, searched=searched)) == text


@settings(max_examples=200)
@given(st.text() | st.text("ab1 %:\n\r\b\x1b[m{},"), st.text(max_size=20))
def test_any_input_gives_output_that_is_no_longer_and_loses_nothing(text, command):
    shorter = compact(text, command)
    assert len(shorter) <= len(text)
    assert shorter in (text, settle(text)) or expand(shorter) == settle(text)


def test_the_command_is_a_filter_that_keeps_bytes_which_are_not_text():
    done = subprocess.run([CTXDECK, "compact"], input=b"\xff\n" + SIMILAR.encode(), capture_output=True)
    assert done.stdout == b"\xff\nworker finished job {0, 1, 2, 3, 4, 5, 6, 7, 8} cleanly\n"
    assert ctxdeck("compact", "--command", "cat x", input=SIMILAR).stdout == SIMILAR


HOSTS = "".join(f"  - host: {name}\r\n" for name in ("alpha", "beta", "gamma", "delta"))


@pytest.mark.parametrize(
    "command",
    [
        *(r"find . -name '*.yml' -exec cat {} \;", "fd -e yml -x cat", "perl -ne print a.yml", "./show.sh"),
        *("python -c 'print(open(\"a\").read())'", "python ls", "ruby -pe '' a", "dd if=a", "gzip -dc a.gz"),
        *("docker exec web cat a", "docker run test cat a", "kubectl get cm -o yaml", "ssh web cat a"),
        *(
            "make show-config",
            "npm run print",
            "uv run cat a",
            "cargo run",
            "ls | parallel cat",
            "make | cat - a",
        ),
        *('echo "$(cat a)"', 'while read l; do echo "$l"; done < a', "make && unzip -p a.zip a", "X=1"),
    ],
)
def test_what_may_be_a_files_text_is_left_as_it_is(command):
    text = SIMILAR + HOSTS + "the same line again\n" * 9 + "src/long/name.py:1:a\nsrc/long/name.py:2:b\n"
    assert compact(text, command) == text


@pytest.mark.parametrize(
    "command",
    [
        *("cd a && make -j 4 test V=1", "uv run python -m pytest -x | tail", "npm run test:unit", "npx jest"),
        *("./gradlew :app:build", "cargo test run", "docker compose logs web", "find . -name '*.py' | sort"),
        "for n in 1 2; do echo $n; done",
    ],
)
def test_a_log_is_merged_but_not_the_settings_in_it(command):
    settings = HOSTS.replace("\r", "") + "HOST=alpha\nHOST=beta\nHOST=gamma\n"
    assert compact(SIMILAR + settings, command) == compact(SIMILAR) + settings != SIMILAR + settings


def test_an_unknown_program_loses_only_its_drawing_unless_it_prints_log_lines():
    assert compact(f"\x1b[1mcopy 10%\rcopy 100%\n{SIMILAR}", "./sync") == f"copy 100%\n{SIMILAR}"
    log = "".join(f"2026-01-01 12:00:00,123 INFO {line}\n" for line in SIMILAR.splitlines())
    assert compact(log, "./serve").count("\n") == 1
