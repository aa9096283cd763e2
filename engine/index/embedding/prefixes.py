"""The words that a model was trained to see before a query and before a passage. Without them it finds less."""

import contextlib
import re
from pathlib import Path
from typing import NamedTuple

import msgspec

PROMPTS_FILE = "config_sentence_transformers.json"
_TASK = "Instruct: Given a search query, retrieve the code or text that answers it\nQuery:"


class Prefixes(NamedTuple):
    query: str = ""
    passage: str = ""

    def vector_space(self, model: str) -> str:
        """Passages that were embedded under another prefix cannot be compared."""
        return f"{model} {self.passage!r}" if self.passage else model


# By Hugging Face's or Ollama's name for the model. The first match counts.
_BY_NAME = (
    (r"qwen3-embedding|papr-embed", Prefixes(_TASK)),
    (r"\be5-.*instruct|gte-qwen|stella.en", Prefixes(f"{_TASK} ")),
    (r"\be5\b", Prefixes("query: ", "passage: ")),
    (r"nomic-embed-code|coderankembed", Prefixes("Represent this query for searching relevant code: ")),
    (r"nomic-embed-text|modernbert-embed", Prefixes("search_query: ", "search_document: ")),
    (r"arctic-embed(2|.*-v2)", Prefixes("query: ")),
    (r"bge-\w+-zh", Prefixes("为这个句子生成表示以用于检索相关文章：")),
    (
        r"bge-(small|base|large)|mxbai-embed-large|arctic-embed",
        Prefixes("Represent this sentence for searching relevant passages: "),
    ),
    (r"embeddinggemma", Prefixes("task: search result | query: ", "title: none | text: ")),
)


class _Description(msgspec.Struct):
    prompts: dict[str, str] = {}
    origin: str = msgspec.field(default="", name="_name_or_path")


def prefixes_of(name: str, folder: Path | None = None) -> Prefixes:
    """By the model's name, else by what its own files say."""
    for known in (name, _describe(folder, "config.json").origin):
        last = re.split(r"[/\\]", known.rstrip("/\\"))[-1].lower().replace("_", "-")
        for pattern, prefixes in _BY_NAME:
            if re.search(pattern, last):
                return prefixes
    prompts = _describe(folder, PROMPTS_FILE).prompts
    return Prefixes(prompts.get("query", ""), prompts.get("document") or prompts.get("passage", ""))


def _describe(folder: Path | None, file: str) -> _Description:
    with contextlib.suppress(OSError, ValueError):
        if folder:
            return msgspec.json.decode((folder / file).read_bytes(), type=_Description)
    return _Description()
