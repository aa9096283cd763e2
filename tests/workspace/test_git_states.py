"""Repositories that git itself treats specially."""

import subprocess

import pytest

from ctxdeck.engine.api.settings import Settings
from ctxdeck.engine.client import Client
from ctxdeck.engine.workspace.project import Project
from tests.support.repos import Repo
from tests.support.searching import hit_paths, refusal, status


def test_dubious_ownership_is_named_and_its_remedy_works_at_once(repo, client, monkeypatch):
    repo.write("a.py", "marker = 1\n")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    pause = status(client)["pause"]
    assert pause["cause"] == "git_refused"
    assert "another user" in refusal(client, "detect_changes").message
    subprocess.run(pause["message"].split("`")[1], shell=True, check=True)
    assert hit_paths(client, "marker") == ["a.py"]


def test_a_shallow_clone_is_named_with_the_way_to_deepen_it(repo, tmp_path):
    repo.commit("root").git("checkout", "--quiet", "-b", "topic")
    repo.commit("topic").git("checkout", "--quiet", "main")
    repo.commit("main")
    repo.git(
        "clone", "--quiet", "--depth=1", "--no-single-branch", repo.root.as_uri(), str(tmp_path / "shallow")
    )
    client = Client(tmp_path / "shallow")
    for arguments in ({"base_branch": "origin/topic"}, {"since": "HEAD~1"}):
        assert "git fetch --unshallow" in refusal(client, "detect_changes", **arguments).message


def test_a_reftable_repository_has_its_branch(tmp_path):
    repo = Repo(tmp_path / "tables", git=False)
    if subprocess.run(["git", "init", "-q", "-b", "trunk", "--ref-format=reftable", repo]).returncode:
        pytest.skip("reftable needs git 2.45")
    project = Project.open(repo.root, Settings())
    assert project.branch() == "trunk"
    repo.commit().git("checkout", "--quiet", "-b", "topic/x")
    assert project.branch() == "topic/x"
    repo.git("checkout", "--quiet", "--detach")
    assert project.branch() == repo.git("rev-parse", "HEAD")[:8]
