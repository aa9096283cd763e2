"""A process that downloads one model. Given none, it only loads their runtime, which may crash a process."""

import os
import sys
from typing import Any

from ctxdeck.engine.api.suggest import did_you_mean
from ctxdeck.engine.index.embedding.model_files import models_dir
from ctxdeck.engine.index.embedding.prefixes import PROMPTS_FILE
from ctxdeck.engine.system.workers import parent_channel


def download(kind: str, name: str) -> str:
    from fastembed import TextEmbedding
    from fastembed.rerank.cross_encoder import TextCrossEncoder

    family: Any = TextEmbedding if kind == "embedding" else TextCrossEncoder
    known = {model.model.lower(): model for model in family._list_supported_models()}
    if name.lower() in known:
        return str(family.download_model(known[name.lower()], str(models_dir()), retries=1))
    if "/" not in name:
        raise ValueError(
            f"fastembed has no such model.{did_you_mean(name, (m.model for m in known.values()))}"
        )
    for weights in ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx"):
        folder: str = family.download_files_from_huggingface(
            name, cache_dir=str(models_dir()), extra_patterns=[weights, "1_Pooling/config.json", PROMPTS_FILE]
        )
        if os.path.exists(os.path.join(folder, weights)):
            return folder
    raise ValueError("it has no ONNX weights")


def _adapt_to_socks() -> None:
    for name, value in list(os.environ.items()):
        if name.lower().endswith("_proxy") and value.startswith("socks"):
            # Desktops write `socks://`, which the HTTP library refuses. Xet has a client of its own, without SOCKS.
            os.environ.update({name: value.replace("socks://", "socks5h://"), "HF_HUB_DISABLE_XET": "1"})


def main() -> None:
    engine = parent_channel(niceness=0)
    os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_PROGRESS_BARS="1")
    _adapt_to_socks()
    try:
        import fastembed  # noqa: F401

        engine.send((download(*sys.argv[1:]) if sys.argv[1:] else "", ""))
    except Exception as error:
        engine.send(("", (str(error) or type(error).__name__).partition("\n")[0][:300]))


if __name__ == "__main__":
    main()
