import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxdeck.engine.agents.directories import follow


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("tree")
    for folder in ("a/b", "with space", "$x"):
        (root / folder).mkdir(parents=True)
    (root / "a/b/x.py").touch()
    return str(root)


@pytest.mark.parametrize(
    ("line", "ends_in", "enters"),
    [
        ("cd a", "a", ["a"]),
        ("cd a && cd b; make", "a/b", ["a", "a/b"]),
        ("cd -P -- a/b/..", "a", ["a"]),
        ("cd 'with space'", "with space", ["with space"]),
        ("cd with\\ space >/dev/null 2>&1", "with space", ["with space"]),
        ("cd '$x'", "$x", ["$x"]),
        ("cd $x", ".", []),
        ("cd missing", ".", []),
        ("cd a/b/x.py", ".", []),
        ("(cd a && make); (cd a/b)", ".", ["a", "a/b"]),
        ("bash -lc 'cd a && make'", ".", ["a"]),
        ("cd a\ncd -", ".", ["a", "."]),
        ("pushd a; popd", ".", ["a", "."]),
        ("if true; then X=1 cd a; fi", "a", ["a"]),
        ("echo 'x; cd a' # ; cd a", ".", []),
        ("echo $(cd a; pwd)", ".", []),
        ("cat <<'END'\ncd with\\ space\nEND\ncd a", "a", ["a"]),
    ],
)
def test_follows(root, line, ends_in, enters):
    visit = follow(line, root)
    assert os.path.relpath(visit.cwd, root) == ends_in
    assert [os.path.relpath(folder, root) for folder in visit.folders] == enters


@pytest.mark.parametrize("line", ["cd $DIR && pwd", "cd - ; pwd", 'cd "$(dirname "$f")" && pwd && ls'])
def test_believes_what_pwd_printed(root, line):
    assert follow(line, root, f"{root}/with space\n").cwd == f"{root}/with space"


def test_a_path_in_other_output_moves_nothing(root):
    assert follow("cd $DIR && echo done", root, f"{root}/a\n").cwd == root


def test_names_what_was_read_and_searched(root):
    visit = follow("grep -rn a 'with space' | head; cd a && sed -n 1,5p b/x.py missing", root)
    assert (visit.named, visit.read) == ((f"{root}/with space",), (f"{root}/a/b/x.py",))


@pytest.mark.parametrize(
    ("line", "read", "written"),
    [
        ("cat a/b/*.py */*/*.py", 1, 0),
        ("cat */*/*.py a/b", 0, 0),
        ("head < a/b/x.py > /dev/null 2>&1", 1, 0),
        ("cd a && cat > b/x.py <<END\ntext\nEND", 0, 1),
        ("make 2>> a/b/x.py", 0, 1),
        ("make | tee -a a/b/x.py", 0, 1),
        ("sed -i.bak s/a/b/ a/b/x.py", 0, 1),
        ("(cd a && make); cat b/x.py", 0, 0),
    ],
)
def test_tells_reading_from_writing(root, line, read, written):
    visit, file = follow(line, root), (f"{root}/a/b/x.py",)
    assert (visit.read, visit.written) == (file * read, file * written)


WORDS = [
    "cd ",
    "a",
    "..",
    "pwd",
    "cat ",
    "sh -c ",
    "<<",
    "&&",
    "$(",
    "~",
    "\0",
    "\ud800",
    *"<>*()|;'\"\\`\n -/#",
]


@settings(max_examples=300)
@given(st.text() | st.lists(st.sampled_from(WORDS)).map("".join), st.text())
def test_any_line_ends_in_a_real_folder(root, line, output):
    visit = follow(line, root, output)
    assert all(os.path.isabs(folder) and os.path.isdir(folder) for folder in (visit.cwd, *visit.folders))
