"""The commands that a person can type into an agent. Standard library only: the hook reads this."""

# Name: what it does, and its arguments.
SLASH_COMMANDS = {
    "context-index": ("Refresh, rebuild or delete the index", "[--full | --reset]"),
    "context-status": ("Show the state of the index", ""),
    "context-savings": ("Show the tokens saved", ""),
    "context-warmup": ("Download the models now", ""),
    "context-dashboard": ("Open the dashboard in a browser", ""),
    "context-decide": ("Record a decision as the owner", "TEXT [--because REASON]"),
    "memory-search": ("Search decisions, facts and past sessions", "TOPIC"),
    "list-context": ("List the instruction files that this session has loaded", ""),
    "odc-working-dir-only": ("Load instruction files only from inside the project", "on|off"),
    "odc-hide-contents": ("Show only the names of loaded instruction files", "on|off"),
}
