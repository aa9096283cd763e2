import subprocess
import sys

import pytest

from ctxdeck.engine.storage.driver import has_wal_fault

# As on an Intel Mac: no pysqlite3, and a stand-in for each of the other two.
CHOOSE = """
import importlib.machinery, sys, types
sys.modules["pysqlite3"] = None
for name in ("sqlean", "sqlite3"):
    module = sys.modules[name] = types.ModuleType(name)
    module.__spec__, module.dbapi2 = importlib.machinery.ModuleSpec(name, None), module
module.sqlite_version_info = {version}
module.Connection = type("Connection", (), dict.fromkeys({methods}))
from ctxdeck.engine.storage.driver import sqlite3
print(sqlite3.__name__, sys.modules["pysqlite3"].__name__)
"""


@pytest.mark.parametrize(
    ("version", "loads_extensions", "chosen"),
    [((3, 51, 3), True, "sqlite3"), ((3, 51, 3), False, "sqlean"), ((3, 51, 2), True, "sqlean")],
)
def test_pythons_own_sqlite_is_used_only_if_it_is_fixed_and_loads_extensions(
    version, loads_extensions, chosen
):
    script = CHOOSE.format(version=version, methods=["enable_load_extension"] * loads_extensions)
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == [chosen, chosen]


def test_the_fix_is_known_in_each_release_line():
    assert not any(map(has_wal_fault, [(3, 44, 6), (3, 50, 7), (3, 51, 3), (3, 54, 1)]))
    assert all(map(has_wal_fault, [(3, 44, 5), (3, 45, 1), (3, 50, 4), (3, 51, 0)]))
