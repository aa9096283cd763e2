import click

from ctxdeck.app.cli.shared import json_option, project_option, report, warn
from ctxdeck.engine.search.warmup import warm_up
from ctxdeck.engine.workspace.settings import load_settings


@click.command("warmup")
@project_option
@json_option
def command(project: str | None, as_json: bool) -> None:
    """Download the models that your settings name. Needs no project or index."""
    # A project's settings cannot name a model, so they need not be read.
    loaded = load_settings(None)
    warn(loaded.warnings)
    models, text = warm_up(loaded.settings)
    report({"models": models}, text, as_json)
