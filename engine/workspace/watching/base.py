"""What the indexer needs of a watcher."""

from collections.abc import Collection
from typing import Literal, Protocol

DEBOUNCE_SECONDS = 0.1


class WatchFailed(Exception):
    """The kernel has no watches left for us, or cannot tell us all that happens."""


class Watcher(Protocol):
    """After the debounce it wakes its owner, who calls `drain`, as it also does before each answer."""

    @property
    def mode(self) -> Literal["events", "polling", "off"]: ...

    def watch(self, scopes: Collection[str], folders: set[str]) -> bool:
        """Within the scopes, watch exactly these folders. True if any is new, and so was not yet covered."""

    def drain(self) -> set[str]:
        """Scopes that cover every write which has finished and was not reported before."""

    def close(self) -> None: ...
