"""The projects behind the folders that a client has open, and which of them a call is about."""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from ctxdeck.app.agents.mcp.rpc import Json
from ctxdeck.engine.errors import EngineError, bad_argument
from ctxdeck.engine.locations import enclosing_worktree
from ctxdeck.engine.system.paths import real_path

FOLDER = "folder"


class OpenProjects:
    def __init__(self, roots: list[str]) -> None:
        """The first is the default."""
        names = [os.path.basename(root) for root in roots]
        self._by_name = {
            name if names.count(name) == 1 else root: root for name, root in zip(names, roots, strict=True)
        }
        self.roots = roots

    @classmethod
    def listed_in(cls, answer: object, started_in: str) -> "OpenProjects":
        """From a result of `roots/list`. With no folder in it, the repository in which we were started."""
        listed = answer.get("roots") if isinstance(answer, dict) else None
        uris = (
            [root.get("uri") for root in listed if isinstance(root, dict)] if isinstance(listed, list) else []
        )
        folders = [folder for uri in uris if isinstance(uri, str) and (folder := _folder(uri))]
        roots = [*dict.fromkeys(enclosing_worktree(folder) or folder for folder in folders)]
        if not roots and (listed is None or enclosing_worktree(started_in)):
            roots = [started_in]
        return cls(sorted(roots, key=lambda root: root != started_in))

    def offer_choice(self, tool: Json) -> Json:
        if len(self.roots) < 2:
            return tool
        choice = {
            "type": "string",
            "enum": [*self._by_name],
            "description": "Open folder. Default: the first",
        }
        schema = tool["inputSchema"]
        return {**tool, "inputSchema": {**schema, "properties": {**schema["properties"], FOLDER: choice}}}

    def choose(self, arguments: Json) -> tuple[str, str]:
        """Takes `folder` out of the arguments. Gives the root, and a note if the call did not say which."""
        if not self.roots:
            raise EngineError("no_project", "No folder is open in the editor. Open the project's folder.")
        if named := arguments.pop(FOLDER, None):
            if not (root := self._by_name.get(str(named)) or (named in self.roots and named)):
                raise bad_argument(
                    f"No open folder is `{str(named)[:200]}`. Open: {', '.join(self._by_name)}."
                )
            return root, ""
        paths = [
            Path(value) for value in arguments.values() if isinstance(value, str) and os.path.isabs(value)
        ]
        if holding := [root for root in self.roots if any(path.is_relative_to(root) for path in paths)]:
            return max(holding, key=len), ""
        first, *others = self._by_name
        note = (
            f"[In folder {first} only. Also open: {', '.join(others)}; pass `{FOLDER}`]\n" if others else ""
        )
        return self.roots[0], note


def _folder(uri: str) -> str | None:
    """Whatever the scheme: an editor that runs us on a remote machine names its folders by one of its own."""
    try:
        # VS Code escapes a drive's colon, and Python then misses the drive.
        path = re.sub("(?i)^(/[a-z])%3a", r"\1:", urlsplit(uri).path)
        folder = real_path(url2pathname(path or "\0"))
    except (ValueError, OSError):
        return None
    return folder if os.path.isdir(folder) else None
