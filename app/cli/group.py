"""The command group: finds commands, opens the TUI when given none, and reports errors."""

import importlib
import os
import sys
from typing import Any

import click

from ctxdeck import __version__
from ctxdeck.app.cli import commands
from ctxdeck.engine.api.text import printable
from ctxdeck.engine.errors import EngineError

DEFAULT_COMMAND = "tui"
USAGE_ERRORS = ("bad_argument", "bad_request", "unknown_operation", "no_project")


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(commands.MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in commands.MODULES:
            return None
        held = vars(importlib.import_module(f"{commands.__name__}.{commands.MODULES[cmd_name]}")).values()
        return next(each for each in held if isinstance(each, click.Command) and each.name == cmd_name)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = args[0] if args else ""
        if ctx.resilient_parsing or first in (*commands.MODULES, "--version", *ctx.help_option_names):
            return super().parse_args(ctx, args)
        if first and not first.startswith("-") and not os.path.isdir(first):
            from ctxdeck.engine.api.suggest import did_you_mean

            ctx.fail(
                f"`{printable(first)}` is neither a command nor a folder.{did_you_mean(first, commands.MODULES)}"
            )
        return super().parse_args(ctx, [DEFAULT_COMMAND, *args])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except EngineError as error:
            click.echo(f"Error: {printable(error.message)}", err=True)
            sys.exit(2 if error.code in USAGE_ERRORS else 1)


@click.group(
    cls=Commands,
    subcommand_metavar="[DIR | COMMAND [ARGS]...]",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="ctxdeck %(version)s")
def cli() -> None:
    """A local context engine for coding agents. With no command, opens the terminal UI."""
