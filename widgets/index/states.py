"""What to say when the index has nothing to offer yet. The Search pane says the same."""

from ctxdeck.engine.api.index import IndexStatus
from ctxdeck.widgets.parts.keys import bind
from ctxdeck.widgets.parts.lines import Notice

BUILD = bind("index_build", "b", "build", "build", "Build the index, or refresh it with what changed")
PAUSE_TITLES = {
    "unsafe_folder": "This does not look like a project",
    "not_git": "This folder is not a git repository",
    "git_refused": "Git cannot open this repository",
    "too_many_files": "This folder is too large to index unasked",
    "switched_off": "Automatic indexing is off",
}
PAUSE_SETTINGS = {
    "not_git": "indexer.non_git",
    "too_many_files": "indexer.max_auto_files",
    "switched_off": "indexer.auto_index",
}


def unready(status: IndexStatus) -> Notice | None:
    """None once there are files to show."""
    if status.files:
        return None
    if status.state == "failed":
        return Notice("failed", "Indexing failed", status.error, (("index_build", "try again"),))
    if status.state == "indexing":
        progress = status.progress
        if progress.queued:
            return Notice("loading", "Waiting to index", "Another project is being indexed first.")
        done = f"{progress.done:,} of {progress.total:,} files are read. " if progress.total else ""
        return Notice("loading", "Indexing…", f"{done}Text is searchable in a moment; vectors follow.")
    if status.pause:
        anyway = ("index_build", "index it anyway")
        keys = (anyway, ("settings", "change the setting"))
        if status.pause.cause not in PAUSE_SETTINGS:
            keys = (("switch_project", "open another project"), anyway)
        return Notice("empty", PAUSE_TITLES[status.pause.cause], status.pause.message, keys)
    if status.state == "ready":
        return Notice("empty", "No file to index", "Files appear here as soon as the folder has some.")
    detail = "Indexing reads the project's files. It writes nothing into the folder."
    return Notice("empty", "Not indexed yet", detail, (("index_build", "build the index"),))
