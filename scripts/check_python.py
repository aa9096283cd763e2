"""Exits with 1, and says which Python to use, unless every dependency has a wheel for this one.

It runs before anything is installed, under any Python 3.
"""

import platform
import sys

OLDEST = (3, 11)
# onnxruntime sets both limits.
NEWEST = (3, 13) if (platform.system(), platform.machine()) == ("Darwin", "x86_64") else (3, 14)

if not OLDEST <= sys.version_info[:2] <= NEWEST:
    sys.exit(
        f"ctxdeck needs Python 3.{OLDEST[1]} to 3.{NEWEST[1]} on this machine, not {platform.python_version()}. "
        "Install one, or name it: make PYTHON=/path/to/python3.13"
    )
