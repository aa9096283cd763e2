"""The engine itself: attaching to it, its settings, its models, and the other projects."""

import os

from ctxdeck import __version__
from ctxdeck.engine.api.base import NoParams
from ctxdeck.engine.api.index import EngineInfo, KnownProject, ProjectList, WarmupResult
from ctxdeck.engine.api.settings import SaveSettingsParams, SettingsResult
from ctxdeck.engine.api.text import byte_size
from ctxdeck.engine.locations import RunFiles
from ctxdeck.engine.memory.listing import activity_of
from ctxdeck.engine.runtime.graph import SearchPart
from ctxdeck.engine.search.warmup import warm_up
from ctxdeck.engine.service.registry import Call, Reply, operation
from ctxdeck.engine.workspace import saving
from ctxdeck.engine.workspace.catalog import indexed_projects
from ctxdeck.engine.workspace.settings import PROJECT_FILE, user_file


@operation()
def attach(call: Call, params: NoParams) -> Reply[EngineInfo]:
    """Announce a client that is going to search, so that indexing starts if it may."""
    call.engine.index.start(build=not call.passive)
    root = str(call.engine.project.root)
    info = EngineInfo(
        os.getpid(), __version__, os.fsencode(root).decode(errors="replace"), RunFiles(root).address
    )
    return Reply(info, f"ctxdeck {info.version} serves {info.root} (pid {info.pid}).")


@operation()
def settings(call: Call, params: NoParams) -> Reply[SettingsResult]:
    """List the settings in force, and where each comes from."""
    loaded = call.engine.live_settings.refresh()
    project_file = call.engine.project.root / PROJECT_FILE
    result = SettingsResult(loaded.settings, loaded.entries(), str(user_file()), str(project_file))
    return Reply(result, "\n".join(f"{one.key} = {one.value!r} ({one.source})" for one in result.entries))


@operation(writes=True)
def save_settings(call: Call, params: SaveSettingsParams) -> Reply[SettingsResult]:
    """Write values into the user's settings file, keeping its comments. They apply at once."""
    saving.save_settings(params.values)
    result = settings(call, NoParams()).data
    call.engine.index.start(build=False)
    call.engine.events.publish("settings", result)
    overridden = [one for one in result.entries if one.key in params.values and one.source != "user"]
    notes = "".join(f" The {one.source} overrides `{one.key}`." for one in overridden)
    return Reply(result, f"Saved to {result.user_file}.{notes}")


@operation(writes=True)
def warmup(call: Call, params: NoParams) -> Reply[WarmupResult]:
    """Download and load the models that the settings name."""
    models, text = warm_up(call.settings)
    call.engine.index.vectors.retry()
    call.engine.part(SearchPart).searcher.reranker.forget()
    return Reply(WarmupResult(models), text)


@operation()
def list_projects(call: Call, params: NoParams) -> Reply[ProjectList]:
    """List the projects that have an index on this machine."""
    projects = [
        KnownProject(
            one.root.name,
            str(one.root),
            one.root.is_dir(),
            one.index_bytes(),
            *activity_of(one.shared_dir / "memory.db", one.root),
        )
        for one in indexed_projects(call.settings)
    ]
    lines = [
        f"{byte_size(one.index_bytes):>9}  {one.root}{'' if one.exists else ' (gone)'}" for one in projects
    ]
    return Reply(ProjectList(projects), "\n".join(lines) or "No project is indexed yet.")
