"""Where an engine listens, open to its owner alone. Clients find it through a file in a private folder."""

import sys

if sys.platform == "win32":
    from ctxdeck.engine.system.windows.endpoint import *
else:
    from ctxdeck.engine.system.posix.endpoint import *
