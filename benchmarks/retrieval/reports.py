"""The report exam: given a bug report as its author wrote it, find the code that its fix changed.

python -m benchmarks.retrieval.reports FOLDER --checkouts DIR [--mirrors DIR] [--held-out DIR]

It searches in this process, without the graph, on a copy of each commit's index that is kept under `--home`.
"""

import argparse
import statistics
from collections import defaultdict

from benchmarks.harness import print_table, timed
from benchmarks.retrieval.fixes import load_fixes
from benchmarks.retrieval.indexes import report_indexes
from benchmarks.retrieval.state import add_state_arguments, held_out_setting, use_state
from ctxdeck.engine.api.search import SearchParams
from ctxdeck.engine.search.searcher import Searcher, Surroundings
from ctxdeck.engine.workspace.settings import LiveSettings

DEEP = 50
SHOWN_LINES = 3


def is_shown(text, index, target):
    """Whether the text quotes three of the target's lines, or all of a shorter one."""
    lines = index.lines(target.path)[target.start_line - 1 : target.end_line]
    numbered = [
        f"{number} {line}".rstrip() for number, line in enumerate(lines, target.start_line) if line.strip()
    ]
    return target.path in text and sum(line in text for line in numbered) >= min(SHOWN_LINES, len(numbered))


def marks(index, report, targets, settings):
    searcher = Searcher(index)
    seconds, (result, text) = timed(searcher.search, SearchParams(report), settings, Surroundings())
    hits = [
        (one.path, one.start_line, one.end_line)
        for one in searcher.spans(SearchParams(report, DEEP), settings)
    ]
    files, wanted = list(dict.fromkeys(path for path, _, _ in hits)), {target.path for target in targets}
    return {
        "right file first": bool(wanted.intersection(files[:1])),
        "all files in five": wanted.issubset(files[:5]),
        "all targets in ten": all(any(target.is_met_by(*hit) for hit in hits[:10]) for target in targets),
        "one shown": any(is_shown(text, index, target) for target in targets),
        "low": result.confidence == "low",
        "tokens": result.tokens,
        "ms": 1000 * seconds,
    }


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", help="holds *.jsonl in SWE-bench's format, and optionally issues.ids")
    add_state_arguments(parser)
    options = parser.parse_args()
    options.no_model = True
    use_state(options)
    rows = defaultdict(list)
    for fix, targets, index in report_indexes(load_fixes(options.folder), options):
        use_state(options, held_out_setting(options, index.project.name))
        settings = LiveSettings(index.project.root).refresh().settings
        use_state(options)
        group = "Python" if targets[0].path.endswith(".py") else "other languages"
        rows[group].append(marks(index, fix.report, targets, settings))
    names = list(next(iter(rows.values()))[0])
    means = [
        [group, len(own), *(f"{statistics.fmean(row[name] for row in own):.2f}" for name in names)]
        for group, own in rows.items()
    ]
    print_table(["reports", "count", *names], means)


if __name__ == "__main__":
    main()
