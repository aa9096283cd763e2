import dataclasses
import json

import click

from ctxdeck.app.cli.shared import json_option, say
from ctxdeck.engine.api.text import byte_size, counted
from ctxdeck.engine.memory.stranded import memory_without_project
from ctxdeck.engine.workspace.catalog import Footprint, clear, footprint, indexed_projects
from ctxdeck.engine.workspace.project import storage_dir
from ctxdeck.engine.workspace.settings import load_settings


@click.command("projects")
@click.option("--clean", is_flag=True, help="Delete the indexes of projects that are gone. Memory is kept.")
@click.option("--project", hidden=True, expose_value=False)
@json_option
def command(clean: bool, as_json: bool) -> None:
    """List the indexed projects with their sizes, or clear those that are gone.

    A project is gone when its folder has been deleted or moved, or a new clone has taken its place. Worktrees of one
    repository share their vectors and their memory.
    """
    settings = load_settings(None).settings
    known = {project: footprint(project) for project in indexed_projects(settings)}
    in_use = [project.shared_dir for project, one in known.items() if not one.gone]
    left = memory_without_project(storage_dir(settings), in_use)
    cleared = {project: one for project, one in known.items() if clean and one.gone}
    freed = sum(clear(project) for project in cleared)
    kept = [one for project, one in known.items() if project not in cleared]
    if as_json:
        roots = [one.root for one in cleared.values()]
        listed = [dataclasses.asdict(one) for one in kept]
        stranded = [{**dataclasses.asdict(one), "folder": str(one.folder)} for one in left]
        document = {"projects": listed, "cleared": roots, "bytes_freed": freed, "stranded_memory": stranded}
        click.echo(json.dumps(document, indent=2))
        return
    say(_table(kept) if kept else "No project is indexed.")
    for one in cleared.values():
        say(f"Cleared {one.root}")
    if clean:
        say(f"Freed {byte_size(freed)}. Memory is untouched." if cleared else "Nothing to clear.")
    elif gone := sum(one.gone for one in kept):
        say(f"`ctxdeck projects --clean` clears the {counted(gone, 'gone project')}, and keeps all memory.")
    for each in left:
        amounts = f"{counted(each.decisions, 'decision')}, {counted(each.sessions, 'session')}"
        say(f"Memory without a project: {each.root} ({amounts}), in {each.folder}")
    if left:
        say("In a new clone of the repository, `ctxdeck reattach` brings it back.")


def _table(projects: list[Footprint]) -> str:
    rows = [("Index", "Vectors", "Memory", "Project")]
    for one in projects:
        index, vectors, memory = map(byte_size, (one.index_bytes, one.vector_bytes, one.memory_bytes))
        rows.append((index, vectors, memory, one.root + " (gone)" * one.gone))
    return "\n".join("{:>9}  {:>9}  {:>9}  {}".format(*row) for row in rows)
