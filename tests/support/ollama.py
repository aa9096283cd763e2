"""A server that speaks the part of Ollama's interface that we use."""

import json
import re
import select
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DIMENSIONS = 48


def bag_of_words(text):
    vector = [0.0] * DIMENSIONS
    for word in re.findall("[a-z]+", text.lower()):
        vector[zlib.crc32(word.encode()) % DIMENSIONS] += 1
    return vector


class FakeOllama(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.models = set()
        self.requests = []
        self.answering = threading.Event()
        """Clear it to make the server hang."""
        self.answering.set()
        self.pulling = threading.Event()
        """Clear it to make only pulls hang."""
        self.pulling.set()
        self.hung_up = []
        """The routes of requests whose client did not wait."""
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.answering.set()
        self.pulling.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that timed out has hung up, which is expected."""

    def bodies(self, route):
        return [body for path, body in self.requests if path == f"/api/{route}"]

    def embedded(self):
        return [text for body in self.bodies("embed") for text in body["input"]]

    def respond(self, path, body):
        if path == "/api/pull":
            self.models.add(body["model"])
        if "model" in body and body["model"] not in self.models:
            return 404, {"error": f"model '{body['model']}' not found"}
        if path == "/api/embed":
            return 200, {"embeddings": [bag_of_words(text) for text in body["input"]]}
        if path == "/api/generate":
            return 200, {"response": f"Works on {len(body['prompt'])} characters.\nAnd rambles on."}
        return 200, {"status": "success"}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        self.server.requests.append((self.path, body))
        self.server.answering.wait()
        if self.path == "/api/pull":
            self.server.pulling.wait()
        if select.select([self.connection], [], [], 0)[0]:
            self.server.hung_up.append(self.path)
        status, answer = self.server.respond(self.path, body)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass
