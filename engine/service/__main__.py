"""The engine as `launch.spawn_engine` starts it."""

import gc
import os
import sys

from ctxdeck.engine.locations import RunFiles
from ctxdeck.engine.service.startup import start_parsers
from ctxdeck.engine.system.endpoint import Listener
from ctxdeck.engine.system.locks import FileLock

# Our matrices are small, and a pool of spinning BLAS threads would only take cores from the parsers.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
# Imports leave no garbage to look for. The process turns the collector on again.
gc.disable()

root, lock, *listening, mode = sys.argv[1:]
if mode == "active":
    start_parsers(root)

from ctxdeck.engine.service.process import serve_and_exit  # noqa: E402

listener = Listener.inherit(RunFiles(root).socket, list(map(int, listening)))
serve_and_exit(root, FileLock(int(lock)), listener, passive=mode == "passive")
