import os
import shutil
import sys

import pytest

from ctxdeck.engine.client import Client
from ctxdeck.engine.workspace.reading import Skipped, read_source
from tests.support.repos import Repo
from tests.support.searching import hit_paths, indexed_paths, lines_with, skip_reasons


def test_git_decides_and_a_change_of_rules_shows_at_once(repo, client, configure):
    for path in ("kept.py", "notes.txt", "local.py", "forced.log", "deep/a.tmp", "gen/x.py"):
        repo.write(path, "marker\n")
    repo.write(".gitignore", "notes.txt\n*.log\n")
    repo.write("deep/.gitignore", "*.tmp\n")
    repo.write(".git/info/exclude", "local.py\n")
    configure('indexer.ignore = ["gen/"]')

    def found():
        return {path for path, _ in lines_with(client, "marker")}

    assert found() == {"kept.py"}
    assert "by `notes.txt` in .gitignore:1" in client.call("why", path="notes.txt").text
    assert "indexer.ignore" in client.call("why", path="gen/x.py").text
    repo.git("add", "--force", "forced.log")
    assert found() == {"kept.py", "forced.log"}
    repo.write(".git/info/exclude", "kept.py\n")
    assert found() == {"local.py", "forced.log"}
    (repo / "deep/.gitignore").unlink()
    assert found() == {"local.py", "forced.log", "deep/a.tmp"}
    configure("")
    assert "gen/x.py" in found()


@pytest.mark.parametrize("in_git", [True, False])
def test_an_allow_list_works_inside_and_outside_git(tmp_path, in_git):
    files = {
        ".gitignore": "*\n!*/\n!*.py\n",
        "a.py": "x\n",
        "b/c/d.py": "x\n",
        "b/e.txt": "x\n",
        "f/g.txt": "x\n",
    }
    folder = Repo(tmp_path / "folder", files, git=in_git)
    client = Client(folder)
    client.call("reindex")
    assert indexed_paths(client) == ["a.py", "b/c/d.py"]
    folder.write("f/late.py", "arrived_late = 1\n")
    assert hit_paths(client, "arrived_late") == ["f/late.py"]
    assert in_git or sorted(os.listdir(folder)) == [".gitignore", "a.py", "b", "f"]


def test_a_nested_worktree_has_its_own_index(repo, client):
    repo.write("shared.py", "def in_both(): pass\n")
    repo.commit()
    assert hit_paths(client, "in_both") == ["shared.py"]
    repo.git("worktree", "add", "--quiet", ".wt/x")
    repo.write(".wt/x/new.py", "def only_here(): pass\n")
    assert lines_with(client, "only_here") == []
    assert hit_paths(client, "in_both") == ["shared.py"]
    assert "another git worktree" in client.call("why", path=".wt/x/new.py").text
    assert hit_paths(Client(repo / ".wt/x"), "only_here") == ["new.py"]


def test_a_submodule_is_indexed_and_followed_by_its_own_rules(repo, client, tmp_path):
    library = Repo(
        tmp_path / "library", {"lib.py": "def from_library(): pass\n", ".gitignore": "*.out\n"}
    ).commit()
    repo.write("main.py", "x = 1\n")
    client.call("reindex")
    repo.git(
        "-c", "protocol.file.allow=always", "submodule", "add", "--quiet", str(library.root), "deps/library"
    )
    Repo(repo / "stray", {"clone.py": "def from_stray(): pass\n"})
    assert lines_with(client, "def from_") == [("deps/library/lib.py", 1)]
    repo.write("deps/library/more/new.py", "def from_later(): pass\n")
    repo.write("deps/library/built.out", "def from_build(): pass\n")
    assert [path for path, _ in lines_with(client, "def from_")] == [
        "deps/library/lib.py",
        "deps/library/more/new.py",
    ]
    assert "another git repository" in skip_reasons(client)["stray"]


def test_a_subfolder_given_as_the_project_is_the_root(repo):
    repo.write(".gitignore", "*.log\n")
    for path in ("top.py", "src/inner.py", "src/run.log"):
        repo.write(path, "marker\n")
    assert lines_with(Client(repo / "src"), "marker") == [("inner.py", 1)]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8_is_skipped_with_a_reason(repo, client):
    repo.write("fine.py", "marker\n")
    client.call("reindex")
    odd = repo.write(os.fsdecode(b"caf\xe9.py"), "marker\n")
    assert lines_with(client, "marker") == [("fine.py", 1)]
    assert list(skip_reasons(client).values()) == ["its name is not valid UTF-8"]
    odd.unlink()
    assert not skip_reasons(client)


def test_a_tracked_folder_replaced_by_a_link_is_not_followed(repo, client, tmp_path):
    repo.write("conf/app.py", "inside = 1\n")
    repo.commit()
    client.call("reindex")
    (repo / "conf").rename(tmp_path / "moved")
    (tmp_path / "moved/app.py").write_text("escaped = 1\n")
    (repo / "conf").symlink_to(tmp_path / "moved")
    assert lines_with(client, "escaped|inside", regex=True) == []


def test_an_unreadable_file_is_skipped_with_the_cause(repo, monkeypatch):
    repo.write("locked.py", "x = 1\n").chmod(0)
    if os.geteuid() == 0:
        # Permissions do not bind root, so the refusal has to be played.
        def refuse(*_):
            raise PermissionError(13, "Permission denied")

        monkeypatch.setattr("os.open", refuse)
    with pytest.raises(Skipped, match="unreadable: Permission denied"):
        read_source(str(repo.root), "locked.py", redact=True)


@pytest.mark.parametrize("watch", ["true", "false"])
def test_a_folder_that_stops_or_starts_being_foreign_is_noticed(repo, client, configure, watch):
    configure(f"indexer.watch = {watch}")
    repo.write("backend/app.py", "marker\n")
    repo.write("web/node_modules/patched/index.js", "marker\n")
    repo.commit()
    Repo(repo / "tpl", {"deep/page.py": "marker\n"})
    for path in (
        ".env/bin/tool.py",
        "backend/lib/site-packages/dep.py",
        "backend/new.py",
        "web/node_modules/d/x.js",
    ):
        repo.write(path, "marker\n")
    repo.write("backend/pyvenv.cfg", "home = /usr/bin\n")

    def found():
        return {path for path, _ in lines_with(client, "marker")} - {
            "backend/app.py",
            "web/node_modules/patched/index.js",
        }

    assert len(lines_with(client, "marker")) == 4
    marker = repo.write(".env/pyvenv.cfg", "home = /usr/bin\n")
    repo.write("web/node_modules/d/later.js", "marker\n")
    assert found() == {"backend/new.py"}
    assert skip_reasons(client) == {
        ".env": "a virtual environment that git does not track",
        "backend/lib/site-packages": "installed packages that git does not track",
        "tpl": "another git repository, which has an index of its own",
        "web/node_modules": "installed packages that git does not track",
    }
    assert "virtual environment" in client.call("why", path=".env/bin/tool.py").text
    shutil.rmtree(repo / "tpl/.git")
    marker.unlink()
    assert found() == {"backend/new.py", "tpl/deep/page.py", ".env/bin/tool.py"}
    repo.write("tpl/deep/more.py", "marker\n")
    repo.git("add", "web/node_modules/d/x.js")
    assert found() >= {"tpl/deep/more.py", "web/node_modules/d/x.js"}


def test_ignore_rules_outside_the_project_are_followed(repo, tmp_path):
    for name in "abcd":
        repo.write(f"src/{name}.py", "marker\n")
        (tmp_path / f"ignore-{name}").write_text(f"{name}.py\n")
    client = Client(repo / "src")

    def missing():
        return set("abcd") - {path[0] for path, _ in lines_with(client, "marker")}

    assert missing() == set()
    repo.git("config", "--global", "core.excludesFile", str(tmp_path / "ignore-a"))
    assert missing() == {"a"}
    repo.git("config", "include.path", "../../included")
    assert missing() == {"a"}
    repo.git("config", "--file", str(tmp_path / "included"), "core.excludesFile", str(tmp_path / "ignore-b"))
    assert missing() == {"b"}
    (tmp_path / "ignore-b").write_text("c.py\n")
    assert missing() == {"c"}
    repo.write(".gitignore", "d.py\n")
    assert missing() == {"c", "d"}
