"""The commands that a person can type into an agent. The list is JSON so that the pi extension shares it."""

import json
import os


def slash_commands() -> dict[str, dict[str, str]]:
    """By name, each with a `description` and its `arguments`."""
    with open(os.path.join(os.path.dirname(__file__), "commands.json"), encoding="utf-8") as file:
        commands: dict[str, dict[str, str]] = json.load(file)
    return commands
