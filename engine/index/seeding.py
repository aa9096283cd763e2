"""Starting a new worktree's index as a copy of a sibling's. The first pass then parses only what differs."""

import contextlib
import logging
import shutil
from pathlib import Path

from ctxdeck.engine.index.shards import PREFIX
from ctxdeck.engine.locations import enclosing_worktree
from ctxdeck.engine.storage.database import copy_database
from ctxdeck.engine.storage.sqlite import sqlite3
from ctxdeck.engine.system.files import replace
from ctxdeck.engine.workspace.catalog import is_unredacted, siblings_of, total_bytes
from ctxdeck.engine.workspace.project import Project

log = logging.getLogger(__name__)

# The graph follows the index by digest, so the two need not be copied at the same moment.
DATABASES = ("graph.db", "index.db")


def seed(project: Project) -> bool:
    """True if there is an index to load now. Call it before this worktree has one."""
    place = _place_in_worktree(project.root)
    siblings = [
        one
        for one in siblings_of(project)
        if not is_unredacted(one) and _place_in_worktree(one.root) == place
    ]
    # A small one may be in the middle of its own first build.
    source = max(siblings, key=lambda one: total_bytes(one.index_dir.glob("index.db*")), default=None)
    if source is None or any((project.index_dir / name).exists() for name in DATABASES):
        return False
    drafts = {
        name: project.index_dir / f"{name}.draft" for name in DATABASES if (source.index_dir / name).exists()
    }
    try:
        project.index_dir.mkdir(parents=True, exist_ok=True)
        for name, draft in drafts.items():
            copy_database(source.index_dir / name, draft)
        if "index.db" not in drafts or is_unredacted(source):
            return False
        for postings in source.index_dir.glob(f"{PREFIX}*"):
            # The sibling may have merged it away by now. Loading checks each, and needs none.
            with contextlib.suppress(OSError):
                shutil.copyfile(postings, project.index_dir / postings.name)
        for name, draft in drafts.items():
            replace(draft, project.index_dir / name)
    except (OSError, sqlite3.Error) as error:
        log.warning("Not starting from the index of %s: %s", source.root, error)
        return False
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
    return True


def _place_in_worktree(root: Path) -> Path:
    return root.relative_to(enclosing_worktree(str(root)) or root)
