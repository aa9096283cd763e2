"""ONNX models on disk: a folder that the user names, or a download kept under `$CTXDECK_HOME/models`."""

import contextlib
import importlib.util
import os
import platform
import shutil
import socket
import time
from collections.abc import Callable
from pathlib import Path
from typing import Literal, TypeVar

from ctxdeck.engine.index.embedding.base import Cancellation, ModelUnavailable
from ctxdeck.engine.locations import path_key, state_home
from ctxdeck.engine.system.locks import try_lock
from ctxdeck.engine.system.workers import Child
from ctxdeck.engine.workspace.saving import write_atomically

T = TypeVar("T")
ModelKind = Literal["embedding", "rerank"]

DOWNLOAD_MODULE = "ctxdeck.engine.index.embedding.download"
DOWNLOAD_SECONDS = 3600
CHECK_SECONDS = 300
LOCK_POLL_SECONDS = 0.1


def models_dir() -> Path:
    return Path(state_home(), "models")


def is_folder_name(name: str) -> bool:
    return name.startswith(("/", "~", ".")) or os.path.isabs(name)


def folder_of(name: str) -> Path | None:
    """None if the model has yet to be downloaded, whole."""
    if is_folder_name(name):
        folder = Path(state_home(), os.path.expanduser(name))
        if not folder.is_dir():
            raise ModelUnavailable(f"The model folder {folder} does not exist.")
        return folder
    with contextlib.suppress(OSError):
        folder = models_dir() / _receipt(name).read_text("utf-8")
        return folder if folder.is_dir() else None
    return None


def load_model(
    name: str,
    kind: ModelKind,
    load: Callable[[Path], T],
    on_download: Callable[[], None],
    cancellation: Cancellation | None = None,
) -> T:
    """Download the model if need be. A download that no longer loads is thrown away and fetched again."""
    _check_runtime()
    if (folder := folder_of(name)) is not None:
        try:
            return _load(name, folder, load)
        except ModelUnavailable:
            if is_folder_name(name):
                raise
            _receipt(name).unlink(missing_ok=True)
            shutil.rmtree(models_dir() / folder.relative_to(models_dir()).parts[0], ignore_errors=True)
    on_download()
    return _load(name, _download(name, kind, cancellation or Cancellation()), load)


def _check_runtime() -> None:
    """Tried in another process, once for each installation and machine."""
    runtime = importlib.util.find_spec("onnxruntime")
    if runtime is None or runtime.origin is None:
        raise ModelUnavailable(
            f"onnxruntime, which runs the model, is not installed for this Python ({platform.python_version()}). "
            "Install ctxdeck with Python 3.13, or set `embedding.backend` to `ollama`."
        )
    receipt = _receipt(f"{socket.gethostname()} {runtime.origin} {os.path.getmtime(runtime.origin)}")
    if receipt.exists():
        return
    try:
        with contextlib.closing(Child(DOWNLOAD_MODULE)) as child:
            _, failure = child.receive(tuple[str, str], CHECK_SECONDS)
    except OSError as error:
        failure = "it crashes" if isinstance(error, ConnectionError) else str(error)
    if failure:
        raise ModelUnavailable(
            f"onnxruntime, which runs the model, does not load on this machine: {failure.rstrip('.')}. "
            "Ollama can take its place (`embedding.backend`)."
        )
    with contextlib.suppress(OSError):
        write_atomically(receipt, b"")


def _load(name: str, folder: Path, load: Callable[[Path], T]) -> T:
    try:
        return load(folder)
    except Exception as error:
        # onnxruntime and tokenizers each raise types of their own, with no common base.
        raise ModelUnavailable(f"The model {name} does not load: {str(error)[:300]}") from None


def _download(name: str, kind: ModelKind, cancellation: Cancellation) -> Path:
    """In a process of its own, so that a hanging network cannot hold up the engine."""
    models_dir().mkdir(parents=True, exist_ok=True)
    while (lock := try_lock(_receipt(name).with_suffix(".lock"))) is None:
        cancellation.check()
        time.sleep(LOCK_POLL_SECONDS)
    with contextlib.closing(lock):
        if (folder := folder_of(name)) is not None:
            return folder
        try:
            with (
                contextlib.closing(Child(DOWNLOAD_MODULE, kind, name)) as child,
                cancellation.interrupting(child.kill),
            ):
                path, failure = child.receive(tuple[str, str], DOWNLOAD_SECONDS)
        except OSError as error:
            path, failure = "", str(error)
        if failure:
            advice = "Check the name and the network, then run `ctxdeck warmup`."
            raise ModelUnavailable(f"Could not download {name}: {failure.rstrip('.')}. {advice}")
        # The folder may be a link to a larger disk.
        relative = Path(path).resolve().relative_to(models_dir().resolve())
        write_atomically(_receipt(name), str(relative).encode())
        return models_dir() / relative


def _receipt(name: str) -> Path:
    return models_dir() / f"{path_key(name)}.ready"


def onnx_file(folder: Path) -> str:
    for usual in ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_optimized.onnx", "model.onnx"):
        if (folder / usual).exists():
            return usual
    if found := sorted(folder.rglob("*.onnx")):
        return found[0].relative_to(folder).as_posix()
    raise ModelUnavailable(f"there is no .onnx file in {folder}")
