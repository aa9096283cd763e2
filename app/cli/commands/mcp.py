import sys

import click

from ctxdeck.app.agents.mcp.bridge import Bridge
from ctxdeck.app.agents.mcp.rpc import Connection
from ctxdeck.app.cli.shared import project_option


@click.command("mcp")
@click.option(
    "--tools", type=click.Choice(["core", "all"]), help="Which tools the agent sees. Default: `tools.set`."
)
@project_option
def command(tools: str | None, project: str | None) -> None:
    """Serve the tools to an agent, over MCP on standard input and output."""
    # An editor with no folder open passes its variable on as it is.
    if project is not None and (not project or project.startswith("${")):
        project = None
    connection = Connection(sys.stdout.buffer)
    bridge = Bridge(connection, project, tools)
    connection.serve(sys.stdin.buffer, bridge)
    bridge.close()
