"""Embedding with fastembed, on this machine's CPU."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ctxdeck.engine.api.settings import DEFAULT_EMBEDDING_MODEL
from ctxdeck.engine.index.embedding.base import unit_rows
from ctxdeck.engine.index.embedding.model_files import is_folder_name, onnx_file
from ctxdeck.engine.index.embedding.prefixes import prefixes_of
from ctxdeck.engine.index.terms import parts_of, words_of
from ctxdeck.engine.index.vector_column import Floats
from ctxdeck.engine.locations import path_key

# MiniLM was trained on 128 tokens of English. More cost twice the time and find nothing more.
MINILM_TOKENS = 128
_CLS_POOLING = re.compile(r'"pooling_mode_cls_token":\s*true')


class LocalEmbedder:
    def __init__(self, name: str, folder: Path, threads: int = 1) -> None:
        from fastembed import TextEmbedding

        self._reads_english = name == DEFAULT_EMBEDDING_MODEL
        self._model = TextEmbedding(
            _registered_name(name, folder),
            cache_dir=str(folder),
            threads=threads,
            providers=["CPUExecutionProvider"],
            specific_model_path=str(folder),
            local_files_only=True,
            # The arena saves a third of each call, but keeps its peak, which long inputs would make large.
            enable_cpu_mem_arena=self._reads_english,
        )
        if self._reads_english:
            # fastembed has no public way to set the length.
            inner: Any = self._model.model
            inner.tokenizer.enable_truncation(MINILM_TOKENS)
        self._prefixes = prefixes_of(name, folder)
        self.model = self._prefixes.vector_space(_identity(name, folder))
        self.dimensions = len(self.embed_query("size"))

    def embed(self, texts: Sequence[str]) -> Floats:
        passages = [self._prefixes.passage + self._prepared(text) for text in texts]
        # A quantized model's output depends on the rest of its batch. One at a time is repeatable, and as fast.
        return unit_rows(list(self._model.passage_embed(passages, batch_size=1)))

    def embed_query(self, text: str) -> Floats:
        vector: Floats = unit_rows(
            list(self._model.query_embed(self._prefixes.query + self._prepared(text)))
        )[0]
        return vector

    def trouble(self) -> str:
        return ""

    def _prepared(self, text: str) -> str:
        """For a model of English, `getUserName(id);` says more, in fewer tokens, as "get user name id"."""
        if not self._reads_english:
            return text
        return " ".join(part for word in words_of(text)[: 2 * MINILM_TOKENS] for part in parts_of(word))


def _identity(name: str, folder: Path) -> str:
    if not is_folder_name(name):
        return name
    weights = (folder / onnx_file(folder)).stat()
    return f"{name}@{weights.st_size}-{weights.st_mtime_ns}"


def _registered_name(name: str, folder: Path) -> str:
    """fastembed loads only models that it knows, so any other is described to it first."""
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    known = {model["model"].lower() for model in TextEmbedding.list_supported_models()}
    if name.lower() in known:
        return name
    weights = onnx_file(folder)
    custom = f"ctxdeck/{path_key(str(folder / weights))}"
    if custom not in known:
        pooling = folder / "1_Pooling" / "config.json"
        by_first_token = pooling.exists() and _CLS_POOLING.search(pooling.read_text("utf-8"))
        config = (
            json.loads((folder / "config.json").read_bytes()) if (folder / "config.json").exists() else {}
        )
        TextEmbedding.add_custom_model(
            custom,
            PoolingType.CLS if by_first_token else PoolingType.MEAN,
            normalization=True,
            sources=ModelSource(hf=custom),
            dim=config.get("hidden_size", 1),
            model_file=weights,
        )
    return custom
