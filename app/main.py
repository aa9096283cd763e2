"""The `ctxdeck` command."""

import sys


def main() -> None:
    from ctxdeck.app.cli.group import cli

    cli(sys.argv[1:], prog_name="ctxdeck")
