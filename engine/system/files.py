"""Files and folders: keeping them private, and reading those that other programs are changing."""

import sys

if sys.platform == "win32":
    from ctxdeck.engine.system.windows.files import *
else:
    from ctxdeck.engine.system.posix.files import *
