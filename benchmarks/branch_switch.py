"""What a switch between two revisions costs, against building the second from nothing.

    python -m benchmarks.branch_switch REPOSITORY OLD NEW

The repository is cloned, never changed. Both times run until the graph is current.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import psutil

from benchmarks.harness import print_table, scratch_home, timed
from ctxdeck.engine.client import Client


def git(root, *arguments):
    return subprocess.run(["git", "-C", root, *arguments], check=True, capture_output=True, text=True).stdout


def cpu_seconds(engine):
    """Of the engine and all the workers that it has had."""
    return sum(sum(each.cpu_times()[:4]) for each in (engine, *engine.children(recursive=True)))


def build(root, then=None):
    """The seconds and the CPU seconds of a first build, or of catching up with a checkout that follows it."""
    with scratch_home():
        client = Client(root)
        try:
            seconds, before = timed(client.call, "reindex")[0], 0
            engine = psutil.Process(client.call("index_status").data["pid"])
            if then:
                before = cpu_seconds(engine)
                git(root, "checkout", "--quiet", then)
                seconds = timed(client.call, "reindex")[0]
            return seconds, cpu_seconds(engine) - before
        finally:
            client.stop()


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("repository", type=Path)
    parser.add_argument("old")
    parser.add_argument("new")
    options = parser.parse_args()
    old, new = (git(options.repository, "rev-parse", each).strip() for each in (options.old, options.new))
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve() / "project"
        git(folder, "clone", "--quiet", "--shared", "--no-checkout", options.repository.resolve(), root)
        git(root, "checkout", "--quiet", old)
        switch = build(root, then=new)
        full = build(root)
        sizes = {path: (root / path).lstat().st_size for path in git(root, "ls-files", "-z").split("\0")[:-1]}
        changed = git(root, "diff", "--name-only", "-z", old, new).split("\0")[:-1]
    shares = len(changed) / len(sizes), sum(sizes.get(path, 0) for path in changed) / sum(sizes.values())
    print(f"{shares[0]:.0%} of the files changed, and they hold {shares[1]:.0%} of the bytes.")
    print_table(
        ["", "Switch", "Full build", "Switch's share"],
        [
            [name, f"{part:.1f} s", f"{whole:.1f} s", f"{part / whole:.0%}"]
            for name, part, whole in zip(("Time", "CPU time"), switch, full, strict=True)
        ],
    )


if __name__ == "__main__":
    main()
