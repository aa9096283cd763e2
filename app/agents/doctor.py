"""Checking that everything between an agent and the index works, and saying how to mend what does not."""

import contextlib
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from ctxdeck.app.agents.entry_checks import CheckFailed, check, own_entries
from ctxdeck.app.agents.setup.agent import Agent
from ctxdeck.app.agents.setup.plans import (
    AGENTS,
    AgentState,
    apply_plan,
    detect_agents,
    find_agent,
    plan_setup,
)
from ctxdeck.engine.agents.conversation import last_heard
from ctxdeck.engine.api.index import IndexStatus
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.client import Client, EngineError
from ctxdeck.engine.storage.driver import has_wal_fault, sqlite3
from ctxdeck.engine.workspace.settings import load_settings, user_file

ENGINE_SECONDS = 15.0
AGENTS_AT_ONCE = 4

Verdict = Literal["ok", "note", "problem"]


@dataclass(frozen=True)
class Finding:
    subject: str
    verdict: Verdict
    detail: str
    remedy: str = ""


def examine(project: str | None) -> Iterator[Finding]:
    """Starts the engine, but never a first build."""
    client = Client(project, passive=True, timeout=ENGINE_SECONDS)
    if shutil.which("git") is None:
        yield Finding("git", "problem", "not on PATH", "Install git: ctxdeck lists files by its rules.")
    if has_wal_fault(sqlite3.sqlite_version_info):
        detail = f"{sqlite3.sqlite_version} has a rare fault that can damage a file when two programs write at once"
        remedy = "Reinstall with a Python whose sqlite3 is 3.51.3 or later and loads extensions, as conda-forge's does."
        yield Finding("sqlite", "note", detail, remedy)
    settings = list(_settings(Path(client.root)))
    yield from settings
    answers = False
    if all(finding.verdict != "problem" for finding in settings):
        for finding in _engine(client):
            answers = answers or finding.verdict == "ok"
            yield finding
    yield from _agents(Path(client.root), client if answers else None)


def _settings(root: Path) -> Iterator[Finding]:
    try:
        warnings = load_settings(root).warnings
    except EngineError as error:
        yield Finding(
            "settings", "problem", error.message, "Mend that file. The engine answers nothing until then."
        )
        return
    yield from (Finding("settings", "note", warning) for warning in warnings)
    if not warnings:
        yield Finding("settings", "ok", str(user_file()) if user_file().exists() else "the defaults")


def _engine(client: Client) -> Iterator[Finding]:
    try:
        status = msgspec.convert(client.call("index_status").data, IndexStatus)
    except EngineError as error:
        yield Finding("engine", "problem", error.message, "Run `ctxdeck stop`, then try again.")
        return
    yield Finding("engine", "ok", f"{status.version}, pid {status.pid}, at {client.files.address}")
    yield _index(status)
    yield _model(status)
    try:
        memory = client.call("memory_status")
        yield Finding("memory", "note" if memory.data["notices"] else "ok", memory.text.replace("\n", " "))
    except EngineError as error:
        yield Finding("memory", "problem", error.message)


def _index(status: IndexStatus) -> Finding:
    if status.error:
        return Finding(
            "index", "problem", status.error, f"Run `ctxdeck index --full`, and see {status.log_path}."
        )
    if status.pause:
        return Finding("index", "note", status.pause.message)
    if status.state == "empty":
        return Finding("index", "note", "none yet", "Run `ctxdeck index`, or let the first agent build it.")
    return Finding(
        "index", "ok", f"{status.state}, {counted(status.files, 'file')}, {status.skipped:,} skipped"
    )


def _model(status: IndexStatus) -> Finding:
    if status.vector_state == "unavailable":
        remedy = "Run `ctxdeck warmup` with a network. Search by words works meanwhile."
        return Finding("model", "problem", status.vector_note, remedy)
    if status.vector_state == "off":
        return Finding("model", "note", status.vector_note or "switched off")
    if not status.vectors:
        return Finding(
            "model", "note", status.vector_note or "not used yet", "`ctxdeck warmup` fetches and tries it."
        )
    return Finding("model", "ok", f"{status.model}, {status.vectors:,} of {status.chunks:,} chunks embedded")


def _agents(root: Path, engine: Client | None) -> Iterator[Finding]:
    """Without an engine that answers, no entry is started."""
    yield from _mend_own_faults()
    states = [state for state in detect_agents(root) if state.installed or state.wiring != "absent"]
    with ThreadPoolExecutor(AGENTS_AT_ONCE) as pool:
        yield from pool.map(lambda state: _agent(state, root, engine), states)
    if not states:
        yield Finding("agents", "note", "none found", "`ctxdeck setup AGENT` wires one in even so.")


def _mend_own_faults() -> Iterator[Finding]:
    for agent in AGENTS:
        if (fault := agent.own_fault(agent.folder())) and (plan := plan_setup(agent.name)).changes:
            # If it cannot be written, the agent's own finding says what to run.
            with contextlib.suppress(EngineError):
                backups = apply_plan(plan)
                yield Finding(
                    agent.title, "note", f"mended our entry, which {fault}", f"Backup: {backups[0]}"
                )


def _agent(state: AgentState, root: Path, engine: Client | None) -> Finding:
    plan = plan_setup(state.name, root=root if state.local else None)
    setup = f"`ctxdeck setup {state.name}{' --local' if state.local else ''}`"
    if plan.problems:
        return Finding(state.title, "problem", " ".join(plan.problems), f"Mend it, then run {setup}.")
    if state.wiring == "absent":
        return Finding(state.title, "note", "not wired in", f"Run {setup}.")
    if state.wiring == "outdated":
        detail = f"{plan.changes[0].path} lacks an entry of ours, or names another ctxdeck"
        return Finding(state.title, "problem", detail, f"Run {setup}.")
    agent = find_agent(state.name)
    if obstacle := agent.obstacle(agent.folder(), root):
        return Finding(state.title, "problem", *obstacle)
    tried = _tried(agent, engine) if engine else Finding(state.title, "note", "wired in, but not tried")
    if tried.verdict == "ok" and (awaited := agent.awaited(agent.folder(), root)):
        return Finding(state.title, "note", f"{tried.detail}; {awaited[0]}", awaited[1])
    return tried


def _tried(agent: Agent, engine: Client) -> Finding:
    entries = list(own_entries(agent, Path(engine.root)))
    for entry in entries:
        try:
            check(entry, agent, engine)
        except CheckFailed as failure:
            detail = f"the {entry.kind} in {entry.file} does not work: {failure}"
            return Finding(agent.title, "problem", detail, "Look at what was added to that entry.")
    kinds = sorted({entry.kind for entry in entries}, reverse=True)
    detail = f"a call through its {' and '.join(kinds)} was answered" if kinds else "wired in"
    if not (reporter := next((kind for kind in kinds if kind != "server"), "")):
        return Finding(agent.title, "ok", detail)
    if (heard := last_heard(agent.name)) is None:
        return Finding(agent.title, "ok", f"{detail}; it has not run the {reporter} yet", agent.if_silent)
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(heard))
    return Finding(agent.title, "ok", f"{detail}; it last ran the {reporter} on {when}")
