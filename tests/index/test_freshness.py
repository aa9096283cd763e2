import os
import shutil
import sys
import time

import psutil
import pytest

from ctxdeck.engine.workspace.listing import EVERYTHING
from ctxdeck.engine.workspace.watching.sweeping import SweepingWatcher
from tests.support.running import wait_until
from tests.support.searching import hit_paths, hits, lines_with, many_files, status

TWO_FUNCTIONS = "def first_one():\n    return 1\n\n\ndef second_one():\n    return 2\n"


def place_of(client, name):
    answer = client.call("context_search", query=name)
    assert not answer.data["stale"]
    return [(hit["path"], hit["start_line"]) for hit in answer.data["hits"] if hit["symbol"] == name]


def test_a_new_file_is_found_at_once_two_hundred_times(repo, client):
    client.call("reindex")
    for number in range(200):
        path = f"folder{number // 20}/deep/new{number}.py"
        repo.write(path, f"def fresh_{number}():\n    pass\n")
        assert place_of(client, f"fresh_{number}") == [(path, 1)]


@pytest.mark.parametrize("following", ["events", "sweeps", "engine stopped"])
def test_every_kind_of_change_shows_in_the_next_answer(repo, client, configure, following):
    configure(f"indexer.watch = {'false' if following == 'sweeps' else 'true'}")
    file = repo.write("pkg/a.py", TWO_FUNCTIONS)
    repo.commit()
    repo.git("checkout", "--quiet", "-b", "other")
    repo.write("pkg/a.py", f"# other\n\n{TWO_FUNCTIONS}")
    repo.commit().git("checkout", "--quiet", "main")

    def same_size_with_the_old_mtime():
        before = file.stat()
        file.write_text(file.read_text().replace("1\n\n\n", "111\n"))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert file.stat().st_size == before.st_size

    def swap_folder():
        repo.write("next/a.py", "\n\n" + "\n" * 2 + TWO_FUNCTIONS)
        shutil.rmtree(repo / "lib")
        (repo / "next").rename(repo / "lib")

    steps = [
        (lambda: None, [("pkg/a.py", 5)]),
        (lambda: file.write_text("\n" * 5 + TWO_FUNCTIONS), [("pkg/a.py", 10)]),
        (lambda: repo.git("checkout", "--", "pkg/a.py"), [("pkg/a.py", 5)]),
        (lambda: repo.git("checkout", "--quiet", "other"), [("pkg/a.py", 7)]),
        (same_size_with_the_old_mtime, [("pkg/a.py", 5)]),
        (lambda: (repo / "pkg").rename(repo / "lib"), [("lib/a.py", 5)]),
        (swap_folder, [("lib/a.py", 8)]),
        (lambda: (repo / "lib/a.py").rename(repo / "lib/b.py"), [("lib/b.py", 8)]),
        (lambda: (repo / "lib/b.py").unlink(), []),
    ]
    for change, expected in steps:
        if following == "engine stopped":
            client.stop()
        change()
        assert place_of(client, "second_one") == expected


def test_a_change_that_raises_no_event_is_caught_before_the_file_is_quoted(repo, client, tmp_path):
    os.link(repo.write("a.py", TWO_FUNCTIONS), tmp_path / "other-name.py")
    assert place_of(client, "second_one") == [("a.py", 5)]
    (tmp_path / "other-name.py").write_text("\n\n" + TWO_FUNCTIONS)
    assert place_of(client, "second_one") == [("a.py", 7)]


def test_a_branch_switch_of_many_files_shows_whole(repo, client):
    for path, text in many_files(150, functions=1).items():
        repo.write(path, text)
    repo.commit().git("checkout", "--quiet", "-b", "renamed")
    for path, text in many_files(130, functions=1).items():
        repo.write(path, text.replace("task_", "chore_"))
    repo.commit()
    client.call("reindex")
    repo.git("checkout", "--quiet", "main")
    assert (len(lines_with(client, "def task_")), lines_with(client, "chore_")) == (150, [])


def test_the_watcher_indexes_an_edit_without_being_asked(repo, client):
    client.call("reindex")
    events = client.events()
    repo.write("new.py", "x = 1\n")
    assert any(kind == "index" and data["files"] == 1 for kind, data in events)


def test_an_id_survives_edits_elsewhere_in_its_file(repo, client):
    repo.write("a.py", TWO_FUNCTIONS)
    chunk_id = hits(client, "second_one")[0]["id"]
    repo.write("a.py", f"import os\n\n\ndef newcomer():\n    pass\n\n\n{TWO_FUNCTIONS.replace('1', '10')}")
    expanded = client.call("expand_chunk", id=chunk_id).data
    assert (expanded["start_line"], expanded["source"]) == (12, "def second_one():\n    return 2")


@pytest.mark.skipif(sys.platform != "linux", reason="counts inotify watches")
def test_ignored_folders_take_no_watches_even_when_they_appear_later(repo, client):
    repo.write(".gitignore", "node_modules/\n")
    repo.write("src/a.py", "x = 1\n")
    for number in range(20):
        repo.write(f"node_modules/p{number}/index.js", "x\n")
    client.call("reindex")
    for number in range(20):
        repo.write(f"src/web/node_modules/p{number}/index.js", "x\n")
    pid = status(client)["pid"]
    descriptors = f"/proc/{pid}/fdinfo"
    inotify = [fd for fd in os.listdir(descriptors) if "inotify" in os.path.realpath(f"/proc/{pid}/fd/{fd}")]
    with open(f"{descriptors}/{inotify[0]}") as info:
        assert info.read().count("inotify wd:") == len(["", "src", "src/web"])


@pytest.mark.skipif(sys.platform != "linux", reason="overflows the inotify queue")
def test_lost_events_lead_to_a_sweep(repo, client):
    with open("/proc/sys/fs/inotify/max_queued_events") as limit:
        capacity = int(limit.read())
    if capacity > 100_000:
        pytest.skip("the queue is too long to fill quickly")
    noise = [repo.write(name, "x\n") for name in ("a.txt", "b.txt")]
    client.call("reindex")
    engine = psutil.Process(status(client)["pid"])
    engine.suspend()
    for number in range(capacity + 10):
        os.utime(noise[number % 2])
    repo.write("sub/late.py", "after_overflow = 1\n")
    engine.resume()
    assert hit_paths(client, "after_overflow") == ["sub/late.py"]


def test_the_portable_watcher_wakes_on_an_event_and_reports_the_folder(repo):
    """This is what runs on macOS, where watchdog's observer is FSEvents."""
    (repo / "src").mkdir()
    woken = []
    watcher = SweepingWatcher(repo.root, lambda: woken.append(True), dict, "events")
    try:
        watcher.watch({EVERYTHING}, {"", "src"})
        wait_until(lambda: not watcher.drain())
        wait_until(lambda: repo.write("src/a.py", str(time.time())) and woken)
        assert watcher.drain() == {"src"}
    finally:
        watcher.close()
