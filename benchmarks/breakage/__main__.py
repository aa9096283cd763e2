"""Whether `detect_changes` names what an edit breaks, and knows when it breaks nothing.

    python -m benchmarks.breakage CHECKOUT... [--typescript node_modules/typescript] [--go PROGRAM] [--python PROGRAM]

Each edit renames or deletes one definition outside the tests, drawn from the checker's own list. A file is broken if
the checker (mypy, TypeScript or go/types) finds a new error in it. A further quarter are meant to be harmless.
An edit with no new error is undecided if it is one that mypy cannot judge (see `blind_spots`).
The checkouts are copied, never changed. A missed target exits 1.
"""

import argparse
import contextlib
import json
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.breakage.checkers import checker_for
from benchmarks.breakage.edits import applied, draw_edits, draw_typos
from benchmarks.harness import print_table, scratch_home
from ctxdeck.engine.client import Client

MIN_FILES_NAMED = 0.98
MIN_HARMLESS_CLEARED = 0.9


def judged_edits(root, count, options):
    """Each edit with the files that it breaks."""
    cache = (
        options.cache and options.cache / f"{root.name}-{options.seed}-{count}{'-typos' * options.typos}.json"
    )
    if cache and cache.exists():
        return json.loads(cache.read_text(encoding="utf-8"))
    with contextlib.closing(checker_for(root, options)) as checker:
        draw = draw_typos if options.typos else draw_edits
        edits = draw(root, checker.definitions(), count, random.Random(options.seed))
        before = checker.errors()
        for edit in edits:
            edit["blind"] = checker.is_blind_to(edit)
            with applied(root, edit):
                edit["broken"] = sorted({path for path, _ in checker.errors() - before})
    if cache:
        cache.write_text(json.dumps(edits), encoding="utf-8")
    return edits


def score(root, edits, verbose):
    counts, client = Counter(), Client(root)
    try:
        client.call("reindex")
        for edit in edits:
            with applied(root, edit):
                answer = client.call("detect_changes")
            assert not answer.data["stale"], answer.text
            verdict, broken = answer.data["verdict"], set(edit["broken"])
            # What counts is what an agent reads, so a file that the text cuts off is not named.
            text = answer.text.partition(" changed against ")[0]
            named = {one["path"] for one in answer.data["broken"] if f"{Path(one['path']).name}:" in text}
            certain = {one["path"] for one in answer.data["broken"] if one["certain"]}
            kind = "breaking" if broken else "harmless" if edit["kind"] in ("rename", "delete") else "benign"
            kind = "undecided" if edit["blind"] and not broken else kind
            counts.update(
                {kind: 1, f"{kind} {verdict}": 1, "files": len(broken), "named": len(named & broken)}
            )
            counts.update({"listed": len(named), "certain": len(certain), "right": len(certain & broken)})
            if verbose and (broken - named or certain - broken or (not broken and verdict != "clear")):
                print(f"--- {edit['kind']} {edit['path']} {edit['name']} ({kind}):", end=" ")
                print(f"missed {sorted(broken - named)},", end=" ")
                print(f"wrongly certain {sorted(certain - broken)}, broken {len(broken)}\n{text[:600]}")
    finally:
        client.stop()
    return counts


def share(part, whole):
    return f"{part}/{whole} ({part / whole:.1%})" if whole else "-"


def row(name, counts):
    return (
        name,
        counts["breaking"],
        share(counts["named"], counts["files"]),
        counts["breaking clear"],
        share(counts["right"], counts["certain"]),
        share(counts["named"], counts["listed"]),
        share(counts["harmless clear"], counts["harmless"]),
        share(counts["benign clear"], counts["benign"]),
        share(counts["undecided clear"], counts["undecided"]),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checkouts", type=Path, nargs="+")
    parser.add_argument("--edits", type=int, default=200, help="shared among the checkouts")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--typos", action="store_true", help="misspell uses instead; this has no targets")
    parser.add_argument("--typescript", type=Path, help="the folder of the typescript package")
    parser.add_argument("--go", default="go")
    parser.add_argument("--python", default=sys.executable, help="one that has the checkouts' dependencies")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the checkers' verdicts between runs")
    parser.add_argument(
        "--verbose", action="store_true", help="show each answer that the checker disagrees with"
    )
    options, results = parser.parse_args(), {}
    for number, checkout in enumerate(options.checkouts):
        count = len(range(number, options.edits, len(options.checkouts)))
        with scratch_home(), tempfile.TemporaryDirectory() as folder:
            root = Path(folder, checkout.resolve().name).resolve()
            shutil.copytree(checkout, root, ignore=shutil.ignore_patterns(".git"), symlinks=True)
            git = ["git", "-C", root, "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
            for command in (["init", "--quiet"], ["add", "--all"], ["commit", "--quiet", "-m", "Start"]):
                subprocess.run([*git, *command], check=True)
            results[root.name] = score(root, judged_edits(root, count, options), options.verbose)
    total = sum(results.values(), Counter())
    header = (
        *("", "Edits that break", "Broken files named", "False all-clears", "Certain files, right"),
        *("Named files, right", "Unused definitions, cleared", "Harmless edits, cleared"),
        "Undecided, cleared",
    )
    print_table(header, [row(name, counts) for name, counts in {**results, "All": total}.items()])
    cleared, harmless = total["harmless clear"] + total["benign clear"], total["harmless"] + total["benign"]
    print(f"Of all edits that break nothing, {share(cleared, harmless)} were cleared.")
    if options.typos:
        return
    sys.exit(
        total["named"] < MIN_FILES_NAMED * total["files"]
        or total["breaking clear"] > 0
        or cleared < MIN_HARMLESS_CLEARED * harmless
    )


if __name__ == "__main__":
    main()
