"""Ollama's HTTP interface: embeddings, text generation, and pulling a model that it lacks."""

import contextlib
import functools
import http.client
import json
import math
import socket
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any
from urllib.parse import urlsplit

from ctxdeck.engine.index.embedding.base import Cancellation, ModelUnavailable, unit_rows
from ctxdeck.engine.index.embedding.prefixes import prefixes_of
from ctxdeck.engine.index.vector_column import Floats

PROBE_SECONDS = 1.0
CONNECT_SECONDS = 5.0
QUERY_SECONDS = 1.5
WORK_SECONDS = 120.0
PULL_SECONDS = 3600.0
# After a query has failed, the next ones do not each wait for the server again.
REST_SECONDS = 15.0
# Ollama's own five minutes pass between two searches of one task.
KEEP_ALIVE = "30m"
DEFAULT_PORT = 11434


class ModelMissing(ModelUnavailable):
    pass


class Ollama:
    def __init__(self, url: str, cancellation: Cancellation | None = None) -> None:
        self.url = _full_url(url.strip())
        self._cancellation = cancellation or Cancellation()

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

    def embed(self, model: str, texts: Sequence[str]) -> Floats:
        body = {"model": model, "input": list(texts), "keep_alive": KEEP_ALIVE}
        answer = self._request("POST", "/api/embed", body, WORK_SECONDS)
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
            connection = kind(address.hostname or "", address.port, timeout=min(seconds, CONNECT_SECONDS))
            with contextlib.closing(connection):
                connection.connect()
                connection.sock.settimeout(seconds)
                with self._cancellation.interrupting(
                    functools.partial(connection.sock.shutdown, socket.SHUT_RDWR)
                ):
                    payload = json.dumps(body) if body else None
                    headers = {"Content-Type": "application/json"}
                    connection.request(method, address.path.rstrip("/") + route, payload, headers)
                    response = connection.getresponse()
                    status, answer = response.status, dict(json.loads(response.read()))
        except TimeoutError:
            raise ModelUnavailable(f"Ollama at {self.url} did not answer in time.") from None
        except (OSError, ValueError, TypeError, http.client.HTTPException) as error:
            raise ModelUnavailable(f"Ollama at {self.url} does not answer: {error}.") from None
        if status != 200 or "error" in answer:
            refusal = ModelMissing if status == 404 else ModelUnavailable
            raise refusal(f"Ollama at {self.url} says: {str(answer.get('error', status))[:300]}.")
        return answer


def _full_url(url: str) -> str:
    """As Ollama reads `OLLAMA_HOST`: its own port unless a scheme or a port is given."""
    if "://" in url:
        return url
    host, slash, path = url.partition("/")
    if host.count(":") > 1 and "[" not in host:
        host = f"[{host}]"
    if ":" not in host.rpartition("]")[2]:
        host += f":{DEFAULT_PORT}"
    return f"http://{'localhost' * host.startswith(':')}{host}{slash}{path}"


class OllamaEmbedder:
    def __init__(self, server: Ollama, name: str, on_pull: Callable[[], None]) -> None:
        self._server = server
        self._name = name
        self._prefixes = prefixes_of(name)
        self._trouble = ""
        self._retry_at = 0.0
        self._lock = threading.Lock()
        server.ensure(name, on_pull)
        self.model = self._prefixes.vector_space(f"ollama:{name}")
        self.dimensions: int = server.embed(name, ["size"]).shape[1]

    def embed(self, texts: Sequence[str]) -> Floats:
        return self._embed([self._prefixes.passage + text for text in texts])

    def embed_query(self, text: str) -> Floats:
        if self._trouble and time.monotonic() < self._retry_at:
            raise ModelUnavailable(self._trouble)
        answer = self._ask(self._prefixes.query + text)
        with contextlib.suppress(TimeoutError):
            return answer.result(QUERY_SECONDS)
        with self._lock:
            if not answer.done():
                self._trouble = f"Ollama at {self._server.url} is slow, perhaps loading {self._name}."
                self._retry_at = math.inf
                raise ModelUnavailable(self._trouble)
        return answer.result()

    def trouble(self) -> str:
        if self._trouble and time.monotonic() >= self._retry_at:
            self._retry_at = time.monotonic() + REST_SECONDS
            self._ask("size")
        return self._trouble

    def _ask(self, query: str) -> Future[Floats]:
        """The request outlasts its caller's patience, since Ollama gives up loading a model when we hang up."""
        answer: Future[Floats] = Future()

        def request() -> None:
            try:
                vector = self._embed([query])[0]
            except ModelUnavailable as error:
                with self._lock:
                    self._trouble, self._retry_at = error.message, time.monotonic() + REST_SECONDS
                    answer.set_exception(error)
            else:
                with self._lock:
                    self._trouble = ""
                    answer.set_result(vector)

        threading.Thread(target=request, name="ollama-query", daemon=True).start()
        return answer

    def _embed(self, texts: Sequence[str]) -> Floats:
        vectors = self._server.embed(self._name, texts)
        if vectors.shape[1] != self.dimensions:
            raise ModelUnavailable(f"Ollama's {self._name} has changed its size. Run `ctxdeck index`.")
        self._trouble = ""
        return vectors
