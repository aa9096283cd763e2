"""Our own two themes. Textual's can be chosen as well, since all colour comes from theme variables."""

from typing import Any, cast

from textual.app import App
from textual.theme import Theme


def _theme(name: str, *, dark: bool, background: str, panel: str, foreground: str, **colours: str) -> Theme:
    return Theme(
        name,
        **cast(dict[str, Any], colours),
        foreground=foreground,
        background=background,
        surface=background,
        panel=panel,
        dark=dark,
        # These are picked to be read on the background, so Textual need not tint them for text.
        variables={f"text-{role}": colour for role, colour in colours.items()},
    )


DARK = _theme(
    "ctxdeck-dark",
    dark=True,
    background="#14171f",
    panel="#1f2430",
    foreground="#d8dee9",
    primary="#7fb0f5",
    secondary="#c3a0f0",
    accent="#62cfc9",
    success="#9ccf83",
    warning="#e8bd6d",
    error="#f58b8b",
)
LIGHT = _theme(
    "ctxdeck-light",
    dark=False,
    background="#fbfaf7",
    panel="#ebe9e3",
    foreground="#1a1e26",
    primary="#1f5fbf",
    secondary="#7a3db8",
    accent="#0a7377",
    success="#2c7024",
    warning="#946000",
    error="#bd2b2b",
)


def theme_names(app: App[None]) -> list[str]:
    """Ours first. ANSI themes are left out: the panes blend colours, which those cannot do."""
    names = (name for name in app.available_themes if "ansi" not in name)
    return sorted(names, key=lambda name: (name not in (DARK.name, LIGHT.name), name))
