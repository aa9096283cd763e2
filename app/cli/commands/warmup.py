import json

import click

from ctxdeck.app.cli.shared import json_option, note, project_option, say
from ctxdeck.engine.search.warmup import warm_up
from ctxdeck.engine.workspace.settings import load_settings


@click.command("warmup")
@project_option
@json_option
def command(project: str | None, as_json: bool) -> None:
    """Download the models that your settings name. Needs no project or index."""
    # A project's settings cannot name a model, so they need not be read.
    loaded = load_settings(None)
    for warning in loaded.warnings:
        note(f"Warning: {warning}")
    models, report = warm_up(loaded.settings)
    say(json.dumps({"models": models}, indent=2) if as_json else report)
