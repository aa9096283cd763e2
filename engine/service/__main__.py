"""The engine as `launch.spawn_engine` starts it."""

import os
import socket
import sys

from ctxdeck.engine.launch import Claim

# Our matrices are small, and a pool of spinning BLAS threads would only take cores from the parsers.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

from ctxdeck.engine.service.process import serve_and_exit

root, lock, listener, mode = sys.argv[1:]
serve_and_exit(root, Claim(int(lock), socket.socket(fileno=int(listener))), passive=mode == "passive")
