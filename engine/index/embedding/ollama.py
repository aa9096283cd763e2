"""Ollama's HTTP interface: embeddings, text generation, and pulling a model that it lacks."""

import http.client
import json
import time
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import urlsplit

from ctxdeck.engine.index.embedding.base import ModelUnavailable, unit_rows
from ctxdeck.engine.index.vector_column import Floats

PROBE_SECONDS = 1.0
QUERY_SECONDS = 1.5
WORK_SECONDS = 120.0
PULL_SECONDS = 3600.0
# After a query has timed out, the next ones do not each wait for the server again.
REST_SECONDS = 15.0
# These models were trained with a marker that tells a query from a document.
_PREFIXES = {"nomic-embed-text": ("search_query: ", "search_document: ")}


class ModelMissing(ModelUnavailable):
    pass


class Ollama:
    def __init__(self, url: str) -> None:
        self.url = url if "://" in url else f"http://{url}"

    def is_up(self) -> bool:
        try:
            self._request("GET", "/api/version", None, PROBE_SECONDS)
        except ModelUnavailable:
            return False
        return True

    def ensure(self, model: str, on_pull: Callable[[], None]) -> None:
        try:
            self._request("POST", "/api/show", {"model": model}, WORK_SECONDS)
        except ModelMissing:
            on_pull()
            self._request("POST", "/api/pull", {"model": model, "stream": False}, PULL_SECONDS)

    def embed(self, model: str, texts: Sequence[str], seconds: float) -> Floats:
        answer = self._request("POST", "/api/embed", {"model": model, "input": list(texts)}, seconds)
        try:
            vectors = unit_rows(answer["embeddings"])
        except (KeyError, TypeError, ValueError):
            vectors = None
        if vectors is None or len(vectors) != len(texts) or not vectors.size:
            raise ModelUnavailable(f"Ollama at {self.url} gave no embeddings for {model}.")
        return vectors

    def generate(self, model: str, prompt: str, max_tokens: int) -> str:
        options = {"temperature": 0, "num_predict": max_tokens}
        body = {"model": model, "prompt": prompt, "stream": False, "think": False, "options": options}
        return str(self._request("POST", "/api/generate", body, WORK_SECONDS).get("response", ""))

    def _request(self, method: str, route: str, body: object, seconds: float) -> dict[str, Any]:
        # http.client uses no proxy and follows no redirect, so source code goes only where the user said.
        try:
            address = urlsplit(self.url)
            kind = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
            connection = kind(address.hostname or "", address.port, timeout=seconds)
            try:
                payload = json.dumps(body) if body else None
                headers = {"Content-Type": "application/json"}
                connection.request(method, address.path.rstrip("/") + route, payload, headers)
                response = connection.getresponse()
                status, answer = response.status, dict(json.loads(response.read()))
            finally:
                connection.close()
        except TimeoutError:
            raise ModelUnavailable(f"Ollama at {self.url} did not answer within {seconds:g} s.") from None
        except (OSError, ValueError, TypeError, http.client.HTTPException) as error:
            raise ModelUnavailable(f"Ollama at {self.url} does not answer: {error}.") from None
        if status != 200 or "error" in answer:
            refusal = ModelMissing if status == 404 else ModelUnavailable
            raise refusal(f"Ollama at {self.url} says: {str(answer.get('error', status))[:300]}.")
        return answer


class OllamaEmbedder:
    def __init__(self, url: str, name: str, on_pull: Callable[[], None]) -> None:
        self._server = Ollama(url)
        self._name = name
        self._query_prefix, self._passage_prefix = _PREFIXES.get(name.partition(":")[0], ("", ""))
        self._failure = (0.0, "")
        self._server.ensure(name, on_pull)
        self.model = f"ollama:{name}"
        self.dimensions: int = self._server.embed(name, ["size"], WORK_SECONDS).shape[1]

    def embed(self, texts: Sequence[str]) -> Floats:
        return self._embed([self._passage_prefix + text for text in texts], WORK_SECONDS)

    def embed_query(self, text: str) -> Floats:
        rest_until, message = self._failure
        if time.monotonic() < rest_until:
            raise ModelUnavailable(message)
        try:
            vector: Floats = self._embed([self._query_prefix + text], QUERY_SECONDS)[0]
        except ModelUnavailable as error:
            self._failure = (time.monotonic() + REST_SECONDS, error.message)
            raise
        return vector

    def _embed(self, texts: Sequence[str], seconds: float) -> Floats:
        vectors = self._server.embed(self._name, texts, seconds)
        if vectors.shape[1] != self.dimensions:
            raise ModelUnavailable(f"Ollama's {self._name} has changed its size. Run `ctxdeck index`.")
        return vectors
