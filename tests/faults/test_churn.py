"""Whatever is done to the tree, and however quickly, the index ends up holding what git lists."""

import contextlib
import os
import shutil

import pytest

from tests.support.running import wait_until

FOLDERS = ("a", "b", "a/c", "b/c", "a/c/d")
FILES = [f"{folder}/{name}" for folder in FOLDERS for name in ("x.py", "y.py", "c")]
RULES = ("", "c/", "x.py", "*\n!*/\n!y.py\n!.gitignore", "d", "/a")
STEPS = 40


def disturb(repo, chance):
    file, other = (repo / path for path in chance.sample(FILES, 2))
    folder, target = (repo / path for path in chance.sample(FOLDERS, 2))

    def write():
        repo.write(file, f"value = {chance.randrange(1000, 9999)}\n")

    changes = [
        *[write] * 6,
        file.unlink,
        lambda: file.replace(other),
        lambda: folder.replace(target),
        lambda: shutil.rmtree(folder),
        lambda: folder.mkdir(parents=True),
        lambda: repo.write(f"{chance.choice(('.', *FOLDERS))}/.gitignore", chance.choice(RULES)),
        lambda: repo.write(".git/info/exclude", chance.choice(RULES)),
        lambda: file.is_file() and repo.git("add", "--force", os.fspath(file)),
        lambda: repo.git("rm", "-r", "--cached", "--force", "--ignore-unmatch", os.fspath(folder)),
    ]
    with contextlib.suppress(OSError):
        chance.choice(changes)()


@pytest.mark.parametrize("watch", ["true", "false"])
def test_the_index_equals_the_tree_after_every_burst_of_changes(repo, configure, engine, chance, watch):
    configure(f"indexer.watch = {watch}")
    engine.live_settings.refresh()
    index = engine.index
    for _ in range(STEPS):
        for _ in range(chance.randrange(1, 8)):
            disturb(repo, chance)
            if chance.random() < 0.3:
                index.start(build=True)
        wait_until(lambda: not index.catch_up(build=True))
        listed = repo.git("ls-files", "--cached", "--others", "--exclude-standard").split()
        with index.reading():
            held = {path: index.text(path) for path in index.files}
        assert held == {path: (repo / path).read_text() for path in listed if (repo / path).is_file()}


def test_a_file_that_is_edited_as_it_becomes_ignored_goes(repo, configure, engine):
    configure("indexer.watch = false")
    engine.live_settings.refresh()
    repo.write("notes.txt", "first\n")
    engine.index.reindex("", full=False)[0].done.wait()
    repo.write("notes.txt", "second\n")
    repo.write(".gitignore", "notes.txt\n")
    wait_until(lambda: not engine.index.catch_up(build=True))
    assert list(engine.index.files) == [".gitignore"]
