"""Files as people really save them."""

import json
import os

import pytest

from tests.support.searching import hits, indexed_paths, lines_with, refusal, skip_reasons

SOURCE = '# Résumé\n\n\ndef greet_{name}():\n    return "café"\n'
ENCODED = {
    "plain": lambda text: text.encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "wide": lambda text: text.encode("utf-16"),
    "wide_big": lambda text: b"\xfe\xff" + text.encode("utf-16-be"),
    "wide_unmarked": lambda text: text.encode("utf-16-le"),
    "latin": lambda text: text.encode("latin-1"),
    "windows": lambda text: text.replace("\n", "\r\n").encode(),
    "old_mac": lambda text: text.replace("\n", "\r").encode(),
}
NOTEBOOK = {
    "cells": [
        {
            "cell_type": "markdown",
            "metadata": {"source": ["decoy"]},
            "source": ["# Loading\n", "Reads the walrus data."],
        },
        {
            "cell_type": "code",
            "outputs": [{"data": {"image/png": "iVBORw0KGgo" * 300_000, "text/plain": ["printed_output"]}}],
            "source": ["def load_walrus(path):\n", '    return open(path, "rb")\n'],
        },
        {"cell_type": "code", "source": "first = 1\nsecond_in_string = 2"},
    ],
    "nbformat": 4,
}
NOTEBOOK_TEXT = json.dumps(NOTEBOOK, indent=1)
FILES = {
    **{f"{name}.py": encode(SOURCE.format(name=name)) for name, encode in ENCODED.items()},
    "declared.py": "# coding: shift_jis\n# 認証\n".encode("shift_jis"),
    "a b/résumé 日本.py": "def unusual_path(): pass\n",
    ":colon/[id]/-dash.py": "def magic_path(): pass\n",
    "separators.py": "# one\x0c two\u2028 three\x85\n\x0c\ndef after_separators():\n    pass\n".encode(),
    "broken.py": "def oops(:\n    ]\n\n\ndef after_error():\n    pass\n",
    "crasher.py": "".join(f"{' ' * depth}if x:\n" for depth in range(600))
    + " " * 600
    + 'deep_inside = f"{x}"\n',
    "empty.py": b"",
    "constants.py": "LIMIT = 42\n\n\ndef use():\n    return 1\n",
    "long.md": "# Title\n\n" + "Some filler words here.\n" * 400 + "markdownfinale\n",
    "long.c": "int f(void) {\n" + "  call_something(1);\n" * 400 + "  cfinale();\n}\n",
    "paragraph.md": "word " * 2000 + "prosefinale\n",
    **{
        f"{folder}/s3.py": "IN_FOLDER = 1\n"
        for folder in ("src/storage", "src/env", "src/build", "bin", "node_modules")
    },
    "book.ipynb": NOTEBOOK_TEXT,
    "wide.ipynb": NOTEBOOK_TEXT.replace("iVBORw0KGgo", "")
    .replace("walrus", "narwhal")
    .replace("\n", "\r\n")
    .encode("utf-16"),
    "stats.ipynb": json.dumps(
        {
            "cells": [{"cell_type": "code", "source": ["fit_seal <- function(x) lm(y ~ x)\n", "class = 1"]}],
            "metadata": {"kernelspec": {"name": "ir", "language": "R"}},
        },
        indent=1,
    ),
    "torn.ipynb": '{"cells": [',
    "image.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)),
    "bundle.js": "var a=function(){return 1};" * 400,
    "lib.min.js": "x\n",
    "package-lock.json": "{}\n",
    "huge.txt": "line\n" * 500_000,
    ".env": "PLANTED_IN_ENV=1\n",
}


@pytest.fixture(scope="module")
def project(shared_engine, tmp_path_factory):
    repo, client = shared_engine(FILES)
    outside = tmp_path_factory.mktemp("outside")
    (outside / "private.py").write_text("OUTSIDE_THE_PROJECT = 1\n")
    for link, target in {
        "loop": ".",
        "dangling.py": "nowhere",
        "alias.py": "plain.py",
        "out": outside,
    }.items():
        (repo / link).symlink_to(target)
    (repo / "leak.py").symlink_to(outside / "private.py")
    os.mkfifo(repo / "pipe.py")
    return repo, client


@pytest.fixture
def client(project):
    return project[1]


@pytest.mark.parametrize("name", ENCODED)
def test_every_encoding_gives_the_same_text_on_the_same_lines(client, name):
    top = hits(client, f"greet_{name}")[0]
    assert (top["path"], top["end_line"]) == (f"{name}.py", 5)
    assert client.call("read_file", path=f"{name}.py").data["source"] + "\n" == SOURCE.format(name=name)


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("認証", ("declared.py", 2)),
        ("unusual_path", ("a b/résumé 日本.py", 1)),
        ("magic_path", (":colon/[id]/-dash.py", 1)),
        ("after_separators", ("separators.py", 3)),
        ("after_error", ("broken.py", 5)),
        ("deep_inside", ("crasher.py", 601)),
        ("LIMIT", ("constants.py", 1)),
        ("markdownfinale", ("long.md", 403)),
        ("cfinale", ("long.c", 402)),
        ("prosefinale", ("paragraph.md", 1)),
    ],
)
def test_text_is_found_at_the_line_that_an_editor_shows(client, text, place):
    assert lines_with(client, text) == [place]
    answer = client.call("context_search", query=text)
    top = answer.data["hits"][0]
    assert top["path"] == place[0]
    assert top["start_line"] <= place[1] <= top["end_line"]
    assert text in answer.text


def test_a_file_that_defeats_the_parser_is_chunked_by_lines_and_says_so(client):
    why = client.call("why", path="crasher.py").data
    assert why["indexed"]
    assert "lines" in why["reason"].partition(";")[2]


def test_no_folder_is_dropped_for_its_name(client):
    assert len(lines_with(client, "IN_FOLDER")) == 5
    assert "empty.py" in indexed_paths(client)


def test_a_notebook_gives_its_cell_sources_on_its_own_lines(client):
    line = next(n for n, text in enumerate(NOTEBOOK_TEXT.split("\n"), 1) if "def load_walrus" in text)
    answer = client.call("context_search", query="load_walrus")
    top = answer.data["hits"][0]
    assert (top["path"], top["start_line"], top["symbol"]) == ("book.ipynb", line, "load_walrus")
    assert "(cell 2)" in answer.text
    assert '    return open(path, "rb")' in answer.text
    assert lines_with(client, "load_narwhal") == [("wide.ipynb", line)]
    assert len(lines_with(client, "second_in_string")) == 2
    assert not lines_with(client, "printed_output|iVBORw|decoy|cell_type", regex=True)


def test_a_notebook_is_in_its_kernels_language(client):
    top = hits(client, "fit_seal", language="r")[0]
    assert (top["path"], top["symbol"]) == ("stats.ipynb", "")
    assert client.call("why", path="stats.ipynb").data["reason"].startswith("r, ")


def test_each_skipped_file_has_its_reason(client):
    expected = {
        ".env": "secret file",
        "alias.py": "link to plain.py",
        "bundle.js": "minified",
        "dangling.py": "link to nothing",
        "huge.txt": "over 2 MB",
        "image.png": "binary",
        "leak.py": "outside the project",
        "lib.min.js": "minified",
        "loop": "link to",
        "out": "outside the project",
        "package-lock.json": "lock file",
        "torn.ipynb": "not a valid notebook",
    }
    assert skip_reasons(client).keys() == expected.keys()
    for path, reason in expected.items():
        assert reason in client.call("why", path=path).text
    assert "not a regular file" in client.call("why", path="pipe.py").text


def test_nothing_outside_the_project_can_be_read(client):
    assert not lines_with(client, "OUTSIDE_THE_PROJECT|PLANTED_IN_ENV", regex=True)
    for path in ("leak.py", "out/private.py", "../x.py", "/etc/hostname"):
        assert refusal(client, "read_file", path=path).code == "outside_project"
        assert refusal(client, "reindex", path=path).code == "outside_project"
        assert refusal(client, "expand_chunk", id=f"{path}:1-1").code == "outside_project"
    assert "secret file" in refusal(client, "read_file", path=".env").message


def test_a_misspelt_path_gets_a_suggestion(client):
    assert "Did you mean `constants.py`?" in client.call("why", path="constnats.py").text
