"""Every setting, and the variables that override them."""

import msgspec

from ctxdeck.app.agents.checking import CHECK_VARIABLE
from ctxdeck.app.agents.hook import process as hook
from ctxdeck.engine.api.settings import Settings
from ctxdeck.engine.workspace.settings import ENVIRONMENT, PROJECT_KEYS
from scripts.references.markdown import blocks, literal, table
from scripts.references.schemas import description_of, type_of

HEADINGS = ("Key", "Type", "Default", "Project", "Meaning")


def reference() -> str:
    parts = []
    for section in msgspec.structs.fields(Settings):
        (own,), named = msgspec.json.schema_components([section.type], ref_template="{name}")
        rows = [
            (
                f"`{name}`",
                type_of(field),
                literal(getattr(section.default, name)),
                "yes" if f"{section.name}.{name}" in PROJECT_KEYS else "",
                description_of(field),
            )
            for name, field in named[own["$ref"]]["properties"].items()
        ]
        parts += [f"### `[{section.name}]`", table(HEADINGS, rows)]
    return blocks(*parts)


def environment() -> str:
    waiting = f"{hook.DEFAULT_SECONDS:g} s by default, at most {hook.MAX_SECONDS:g}"
    rows = [
        ("`CTXDECK_HOME`", "The folder for `config.toml` and all state: `~/.ctxdeck` by default."),
        *((f"`{variable}`", f"Overrides `{key}`.") for variable, key in ENVIRONMENT.items()),
        (f"`{hook.SECONDS_VARIABLE}`", f"How long an agent waits for the engine at each event: {waiting}."),
        (
            f"`{CHECK_VARIABLE}`",
            "Set by `ctxdeck doctor` for the commands that it tries, so that they build no index and open no session.",
        ),
    ]
    return table(("Variable", "Meaning"), rows)
