"""A request to bring part of the index up to date."""

import math
import threading
import time
from collections.abc import Collection
from dataclasses import dataclass, field


@dataclass(eq=False)
class Job:
    scopes: Collection[str]
    asked: bool = False
    """A person or an agent wants it, so no pause applies."""
    full: bool = False
    """Parse files that have not changed too. Answers do not wait for that."""
    copies: bool = True
    """As a first build, it may start from the index of another worktree."""
    follows: bool = True
    """Go on watching what it covers."""
    patience: float = 0.0
    """For how long after it was made answers wait for it."""
    made: float = field(default_factory=time.monotonic)
    planned: threading.Event = field(default_factory=threading.Event)
    done: threading.Event = field(default_factory=threading.Event)
    remaining: set[str] = field(default_factory=set)
    updated: int = 0
    removed: int = 0
    error: Exception | None = None

    def wait_patiently(self, at_most: float = math.inf) -> bool:
        """All answers share one deadline, so a long build delays the first few and not each in turn."""
        return self.done.wait(max(0.0, self.made + min(self.patience, at_most) - time.monotonic()))
