"""Every command's own help."""

import click

from ctxdeck.app.cli.group import cli
from scripts.references.markdown import blocks, link, table

WIDTH = 100


def reference() -> str:
    root = click.Context(cli, info_name="ctxdeck", terminal_width=WIDTH, **cli.context_settings)
    commands = {name: cli.get_command(root, name) for name in cli.list_commands(root)}
    summaries = [(link(name), command.get_short_help_str(2 * WIDTH)) for name, command in commands.items()]
    helps = [
        f"### {name}\n\n```text\n{command.get_help(click.Context(command, root, name))}\n```"
        for name, command in commands.items()
    ]
    return blocks(table(("Command", "Does"), summaries), *helps)
