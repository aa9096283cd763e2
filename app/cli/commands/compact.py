import sys

import click

from ctxdeck.app.cli.shared import note, project_option
from ctxdeck.engine.context.compaction import compact
from ctxdeck.engine.tokens import estimate_tokens


@click.command("compact")
@click.option("--command", "line", metavar="LINE", default="", help="The command that printed the input.")
@click.option("--stats", is_flag=True, help="Report the tokens before and after, on standard error.")
@project_option
def command(line: str, stats: bool, project: str | None) -> None:
    """Shorten command output without losing a value: `pytest | ctxdeck compact`."""
    if sys.stdin.isatty():
        raise click.UsageError("This is a filter. Pipe some output into it: `pytest | ctxdeck compact`.")
    # Bytes that are not UTF-8 come out as they went in.
    text = sys.stdin.buffer.read().decode(errors="surrogateescape")
    shorter = compact(text, line)
    sys.stdout.buffer.write(shorter.encode(errors="surrogateescape"))
    sys.stdout.flush()
    if stats:
        note(f"{estimate_tokens(text):,} tokens before, {estimate_tokens(shorter):,} after")
