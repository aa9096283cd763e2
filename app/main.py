"""The `ctxdeck` command."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    # A hook runs around every tool call, so it must not pay for click. Nor may it ever exit 2, as click
    # does on bad usage: that blocks the user's prompt.
    if arguments[:1] == ["hook"] and not {"-h", "--help"} & set(arguments):
        from ctxdeck.app.agents.hook.process import run_and_exit

        run_and_exit(arguments[1:])

    from ctxdeck.app.cli.group import cli
    from ctxdeck.engine.system.terminal import prepare_command

    prepare_command()
    cli(arguments, prog_name="ctxdeck")


if __name__ == "__main__":
    main()
