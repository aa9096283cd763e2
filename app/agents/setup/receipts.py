"""Backups, and a record of what setup did to each file, so that it can be undone to the byte."""

import hashlib
import time
from pathlib import Path

import msgspec

from ctxdeck.engine.locations import make_private_folder, path_key, state_home
from ctxdeck.engine.workspace.saving import write_atomically

KEPT_BACKUPS = 5


class Receipt(msgspec.Struct, frozen=True):
    original: bytes | None
    """The file without our entries. None if there was no file."""
    written: str
    """The digest of what we left there."""
    new_folders: list[str]


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def backup_folder() -> Path:
    return Path(state_home(), "setup")


def read_receipt(path: Path) -> Receipt | None:
    try:
        return msgspec.json.decode(_receipt_file(path).read_bytes(), type=Receipt)
    except (OSError, msgspec.DecodeError):
        return None


def keep_receipt(path: Path, receipt: Receipt | None) -> None:
    if receipt is None:
        _receipt_file(path).unlink(missing_ok=True)
    else:
        make_private_folder(str(backup_folder()))
        write_atomically(_receipt_file(path), msgspec.json.encode(receipt))


def back_up(path: Path, content: bytes) -> Path:
    make_private_folder(str(backup_folder()))
    backup = backup_folder() / f"{_stem(path)}.{time.time_ns()}.backup"
    write_atomically(backup, content)
    for old in sorted(backup_folder().glob(f"{_stem(path)}.*.backup"))[:-KEPT_BACKUPS]:
        old.unlink()
    return backup


def _stem(path: Path) -> str:
    return f"{path.name.lstrip('.')}.{path_key(str(path))}"


def _receipt_file(path: Path) -> Path:
    return backup_folder() / f"{_stem(path)}.receipt"
