"""Code among other text, and the language that a first line names."""

import pytest

from ctxdeck.engine.syntax.languages import language_of
from ctxdeck.engine.syntax.parse import parse_source
from tests.graph.resolution.projects import read_case

FILES = [file for name in ("components", "erb", "dart") for file in read_case(name)[0].items()]


@pytest.mark.parametrize(
    ("path", "first_line", "language"),
    [
        ("bin/a", "#!/usr/bin/python3.12 -u\r", "python"),
        ("bin/a", "#! /usr/bin/env -S uv run --script", "python"),
        ("a.cgi", "#!/usr/bin/env node", "javascript"),
        ("bin/a", "#!/bin/sh", "shell"),
        ("bin/a", "#!/opt/python/bin/awk -f", "text"),
        ("a.rb", "#!/bin/sh", "ruby"),
        ("a.txt", "#!/bin/sh", "text"),
    ],
)
def test_a_shebang_counts_where_the_name_says_nothing(path, first_line, language):
    assert language_of(path, first_line + "\nbash\n") == language


@pytest.mark.parametrize(("path", "text"), FILES, ids=[path for path, _ in FILES])
def test_windows_line_ends_change_nothing_and_a_cut_file_still_parses(path, text):
    clean, windows = (
        parse_source(path, each, with_signatures=True) for each in (text, text.replace("\n", "\r\n"))
    )
    assert (windows.names, windows.chunks, windows.error_line) == (clean.names, clean.chunks, 0)
    for end in range(1, len(text), 17):
        assert parse_source(path, text[:end]).chunks[-1].end == text[:end].rstrip().count("\n") + 1


@pytest.mark.parametrize("path", ["A.vue", "A.svelte"])
@pytest.mark.parametrize("markup", ["<div>{{ open(", "<div><p>a", "<div>{#if a}"])
def test_unfinished_markup_spares_the_script_below(path, markup):
    names = parse_source(path, markup + "\n<script>\nfunction kept() {}\n</script>\n").names
    assert [(name.name, name.line, name.member) for name in names] == [("kept", 3, False)]
