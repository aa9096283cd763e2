"""Locks between processes. The kernel releases one when its holder ends, however that happens."""

import sys

if sys.platform == "win32":
    from ctxdeck.engine.system.windows.locks import *
else:
    from ctxdeck.engine.system.posix.locks import *
