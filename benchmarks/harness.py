"""What the benchmarks share."""

import contextlib
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CTXDECK = str(Path(sys.executable).with_name("ctxdeck"))


def timed(action, *arguments, **keywords):
    """Seconds, and the result."""
    started = time.perf_counter()
    result = action(*arguments, **keywords)
    return time.perf_counter() - started, result


def median_ms(seconds):
    return 1000 * statistics.median(seconds)


def percentile_ms(seconds, percent):
    return 1000 * statistics.quantiles(seconds, n=100, method="inclusive")[percent - 1]


@contextlib.contextmanager
def scratch_home(backend="none", settings=""):
    """An empty `$CTXDECK_HOME`, sharing the models that the tests have downloaded."""
    models = Path(__file__).resolve().parents[1] / ".cache" / "models"
    models.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="ctxdeck-") as folder:
        Path(folder, "models").symlink_to(models)
        Path(folder, "config.toml").write_text(settings)
        os.environ.update(CTXDECK_HOME=folder, CTXDECK_EMBED_BACKEND=backend)
        yield Path(folder)


@contextlib.contextmanager
def scratch_repository(folder, files):
    """A git repository with copies of these files, which lie below `folder`."""
    with tempfile.TemporaryDirectory(prefix="ctxdeck-") as scratch:
        root = Path(scratch).resolve() / "project"
        for file in files:
            copy = root / file.relative_to(folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        subprocess.run(["git", "init", "--quiet"], cwd=root, check=True)
        subprocess.run(["git", "-c", "core.looseCompression=0", "add", "--all"], cwd=root, check=True)
        yield root


def wait_for_vectors(client):
    while (status := client.call("index_status").data)["vector_state"] not in ("ready", "off"):
        if status["vector_state"] == "unavailable":
            raise SystemExit(status["vector_note"])
        time.sleep(0.2)
    return status


def print_table(header, rows):
    """As Markdown."""
    rows = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    for row in rows:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) + " |")
    print(flush=True)


def go_sources(program):
    return [Path(__file__).parent / "go" / f"{name}.go" for name in (program, "module")]
