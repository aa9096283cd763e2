"""The aspects that were asked for, within one answer's size."""

from collections.abc import Callable

from ctxdeck.engine.api.structure import Architecture, ArchitectureParams, Aspect
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.graph.architecture import coupling, inventory
from ctxdeck.engine.graph.architecture.selection import Listing, Selection
from ctxdeck.engine.graph.tools.formatting import MAX_TEXT_CHARS, more, most_that_fit

ENTRIES_IN_AN_OVERVIEW = 12
ENTRIES_WHEN_NAMED = 60
_IN_AN_OVERVIEW = {"languages": 16, "structure": 16, "packages": 20, "dependencies": 20, "file_tree": 20}

ASPECTS: dict[str, Callable[[Selection, int], Listing]] = {
    "languages": inventory.languages,
    "structure": inventory.structure,
    "packages": inventory.packages,
    "entry_points": inventory.entry_points,
    "routes": inventory.routes,
    "hotspots": inventory.hotspots,
    "dependencies": inventory.dependencies,
    "boundaries": coupling.boundaries,
    "layers": coupling.layers,
    "clusters": coupling.clusters,
    "cycles": coupling.cycles,
    "file_tree": inventory.file_tree,
}
OVERVIEW = ("languages", "structure", "packages", "entry_points", "routes", "hotspots", "dependencies")


def architecture(selection: Selection, params: ArchitectureParams) -> tuple[Architecture, str]:
    asked: list[str] = list(params.aspects or ["overview"])
    implied = ASPECTS if "all" in asked else OVERVIEW if "overview" in asked else ()
    limits = {
        name: params.limit
        or (ENTRIES_WHEN_NAMED if name in asked else _IN_AN_OVERVIEW.get(name, ENTRIES_IN_AN_OVERVIEW))
        for name in ASPECTS
        if name in asked or name in implied
    }
    listings = {name: ASPECTS[name](selection, limit) for name, limit in limits.items()}
    heading = (
        f"{selection.scope or selection.view.index.project.name}: {counted(len(selection.files), 'file')}"
    )
    others = ", ".join(name for name in ASPECTS if name not in listings)

    def render(most: int) -> str:
        sections = [_section(name, listing, min(most, limits[name])) for name, listing in listings.items()]
        return "\n".join([heading, *sections, *[f"Other aspects: {others}."] * (not params.aspects)])

    most = params.limit or most_that_fit(ENTRIES_WHEN_NAMED, render, MAX_TEXT_CHARS)
    aspects = {
        name: Aspect(listing.total, [entry.data for entry in listing.entries[: limits[name]]])
        for name, listing in listings.items()
    }
    return Architecture(aspects), render(most)


def _section(name: str, listing: Listing, count: int) -> str:
    if not listing.total:
        return f"{listing.title.partition(',')[0]}: none found."
    texts = [entry.text for entry in listing.entries[:count]]
    texts += more(listing.total - len(texts), f'aspects=["{name}"], limit={listing.total}')
    return f"{listing.title}:" + (
        f" {', '.join(texts)}" if listing.inline else "".join(f"\n {text}" for text in texts)
    )
