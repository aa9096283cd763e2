"""The commands, by module. Only the module of the one that is asked for is imported."""

MODULES = {
    **{name: name for name in ("compact", "hook", "index", "mcp", "projects", "tui", "warmup")},
    **dict.fromkeys(("call", "serve", "socket", "status", "stop", "web"), "engine"),
    **dict.fromkeys(("recall", "savings", "search", "why"), "queries"),
    **dict.fromkeys(("export", "import", "reattach"), "transfer"),
    **dict.fromkeys(("check", "decide"), "decisions"),
    **dict.fromkeys(("doctor", "setup"), "wiring"),
}
