"""python -m benchmarks.secrets [FOLDER...] [--vendors]

Generated secrets that are caught, and redactions in folders that hold no real secret.
`--vendors` needs `pip install kingfisher-secret-scanner`.
"""

import argparse
import statistics
import time
from pathlib import Path

from benchmarks.harness import print_table
from benchmarks.secrets import vendors
from benchmarks.secrets.forms import misses, read_forms
from ctxdeck.engine.workspace.reading import Skipped, read_source
from ctxdeck.engine.workspace.secrets import redact_secrets

MARK = "[REDACTED:"


def generated(count, seed):
    rows = []
    for file in ("forms.txt", "more_forms.txt"):
        shares = {
            name: 1 - len(misses(name, form, count, seed)) / count for name, form in read_forms(file).items()
        }
        worst = min(shares, key=shares.get)
        rows.append(
            (file, len(shares), f"{statistics.mean(shares.values()):.2%}", f"{worst}: {shares[worst]:.1%}")
        )
    print_table(("Forms", "Count", "Caught (target 99%)", "Worst"), rows)


def in_folder(root):
    lines = redactions = seconds = 0
    for file in root.rglob("*"):
        path = file.relative_to(root).as_posix()
        try:
            text = read_source(str(root), path, redact=False).text if ".git" not in file.parts else ""
        except Skipped:
            continue
        started = time.process_time()
        redacted = redact_secrets(text, path)
        seconds += time.process_time() - started
        lines += text.count("\n")
        redactions += redacted.count(MARK) - text.count(MARK)
    return root.name, f"{lines:,}", redactions, f"{redactions * 1e6 / max(1, lines):.0f}", f"{seconds:.2f}"


def of_vendors():
    made = vendors.tokens(10)
    rows = [
        (
            name,
            len(made),
            f"{statistics.mean(vendors.caught_share(each, setting) for each in made.values()):.1%}",
        )
        for name, setting in vendors.SETTINGS.items()
    ]
    print_table(("Vendors' tokens", "Formats", "Caught"), rows)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folders", nargs="*", type=lambda name: Path(name).resolve())
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--vendors", action="store_true")
    arguments = parser.parse_args()
    generated(arguments.count, arguments.seed)
    if arguments.folders:
        header = ("Folder", "Lines", "Redactions", "In a million lines (target 50)", "CPU seconds")
        print_table(header, map(in_folder, arguments.folders))
    if arguments.vendors:
        of_vendors()


main()
