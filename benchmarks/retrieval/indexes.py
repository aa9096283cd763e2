"""Indexes opened in this process, and a copy kept for each bug report, so that only the first run is slow."""

import itertools
import os
import shutil
import time
from pathlib import Path

import msgspec

from benchmarks.retrieval.exam import Target
from benchmarks.retrieval.fixes import check_out, clone, oldest_first, targets_of
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.index.store import FORMAT
from ctxdeck.engine.workspace.listing import EVERYTHING
from ctxdeck.engine.workspace.project import Project
from ctxdeck.engine.workspace.settings import LiveSettings


def open_index(root, *, vectors=False):
    settings = LiveSettings(root)
    index = Index(Project.open(root, settings.refresh().settings), settings)
    for job in index.reindex(EVERYTHING, full=False):
        job.done.wait()
    while vectors and (report := index.vectors.report())[0] != "ready":
        if report[0] in ("off", "unavailable"):
            raise SystemExit(report[2])
        time.sleep(0.02)
    return index


def report_indexes(fixes, options):
    """Yields each fix that changes a function, with its targets and the index of its commit."""
    copies = Path(options.home, f"reports-{FORMAT}").resolve()
    for repository, group in itertools.groupby(sorted(fixes, key=_repository), _repository):
        own = list(group)
        root = Path(options.checkouts, "reports", repository.partition("/")[2]).resolve()
        if options.only and root.name not in options.only:
            continue
        if missing := [fix for fix in own if not (copies / fix.id / "targets.json").exists()]:
            _build(missing, clone(repository, root, options.mirrors), copies)
        for fix in own:
            listed = copies / fix.id / "targets.json"
            if listed.exists() and (
                targets := msgspec.json.decode(listed.read_bytes(), type=tuple[Target, ...])
            ):
                settings = LiveSettings(root)
                settings.refresh()
                index = Index(Project(root, None, copies / fix.id), settings)
                index.wait_until_loaded()
                yield fix, targets, index
                index.close()


def _repository(fix):
    return fix.repository


def _build(fixes, root, copies):
    for fix in oldest_first(fixes, root):
        targets = targets_of(fix, root) if check_out(root, fix.commit) else ()
        copy = Project(root, None, copies / fix.id)
        shutil.rmtree(copy.shared_dir, ignore_errors=True)
        copy.index_dir.mkdir(parents=True)
        if targets:
            index = open_index(root)
            index.indexer.run(index.contents.save_postings).result()
            index.contents.store.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            index.close()
            shutil.copy(index.contents.store.path, copy.index_dir)
            for shard in index.project.index_dir.glob("postings-*"):
                os.link(shard, copy.index_dir / shard.name)
        (copy.shared_dir / "targets.json").write_bytes(msgspec.json.encode(targets))
