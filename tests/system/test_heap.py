import platform
import time

import psutil
import pytest

from ctxdeck.engine.system.memory import Heap


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc keeps freed memory")
def test_memory_that_was_freed_goes_back_to_the_system(monkeypatch):
    clock = iter([0.0, 1.0, 1.0])
    monkeypatch.setattr(time, "process_time", lambda: next(clock))
    trimmer = Heap()
    blocks = [b"x" * (50_000 + number % 2) for number in range(2000)]
    # Those that stay keep the allocator from shrinking the heap at its end.
    blocks = blocks[::20]
    trimmer.trim_if_due()
    while_busy = psutil.Process().memory_info().rss
    trimmer.trim_if_due()
    assert while_busy - psutil.Process().memory_info().rss > 50_000_000
