"""Setting up pi."""

import json
from pathlib import Path

from ctxdeck.app.agents.setup.agent import (
    Agent,
    Files,
    home_folder,
    own_command,
)
from ctxdeck.app.agents.setup.entries import MARK, OwnFile

EXTENSION = Path(__file__).resolve().parents[2] / "pi" / "index.ts"


def _wiring(folder: Path, root: Path | None) -> Files:
    text = (
        f"// {MARK}. `ctxdeck setup pi --remove` deletes it.\n"
        f"import {{ extension }} from {json.dumps(str(EXTENSION))};\n\n"
        f"export default extension({json.dumps(own_command())});\n"
    )
    return [OwnFile((root / ".pi" if root else folder) / "extensions" / "ctxdeck.ts", text)]


AGENT = Agent(
    "pi",
    "pi",
    "pi",
    lambda: home_folder(".pi/agent", "PI_CODING_AGENT_DIR"),
    _wiring,
    ("Restart pi, or type /reload.",),
    "Trust this project when pi asks.",
    needs_snapshot=True,
)
