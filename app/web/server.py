"""The dashboard's HTTP server, and the checks that every request must pass."""

import contextlib
import json
import re
import secrets
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from ctxdeck.app.web.routes import TYPES, Response, respond
from ctxdeck.engine.client import Client, EngineError

ADDRESS = "127.0.0.1"
TOKEN_BYTES = 24
MAX_DRAINED_BYTES = 65_536
# Any port, so that a forwarded one works. DNS rebinding always shows in the name.
LOOPBACK_HOST = re.compile(r"(?:127\.0\.0\.1|localhost)(?::\d+)?", re.IGNORECASE)
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Allow": "GET",
}


class AttachingClient(Client):
    """Never starts an engine, so that an open tab does not undo `ctxdeck stop`."""

    def start(self) -> bool:
        if self.is_running():
            return False
        raise EngineError("engine_stopped", "The engine has stopped. Reload this page to start it.", 503)


class Dashboard(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, client: Client, port: int, on_page_load: Callable[[], object] = lambda: None) -> None:
        self.client = client
        self.on_page_load = on_page_load
        self.token = secrets.token_urlsafe(TOKEN_BYTES)
        try:
            super().__init__((ADDRESS, port), _Handler)
        except OSError as error:
            advice = "Choose another with `--port` or `dashboard.port`; 0 takes any free one."
            raise EngineError(
                "port_unavailable", f"Cannot listen on port {port}: {error.strerror}. {advice}"
            ) from None

    @property
    def url(self) -> str:
        return f"http://{ADDRESS}:{self.server_address[1]}/{self.token}/"


class _Handler(BaseHTTPRequestHandler):
    server: Dashboard
    timeout = 60

    def handle(self) -> None:
        # A browser drops connections whenever a page is left.
        with contextlib.suppress(ConnectionError):
            super().handle()

    def parse_request(self) -> bool:
        """The checks stand here, so that they hold for every method, known or not."""
        if not super().parse_request():
            return False
        if refusal := self._refusal():
            # Closing with a body unread would reset the connection, and the sender might miss the reason.
            if re.fullmatch(r"[0-9]{1,9}", length := self.headers.get("Content-Length", "")):
                self.rfile.read(min(int(length), MAX_DRAINED_BYTES))
            self._fail(refusal)
        return refusal is None

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        _, slash, route = path[1:].partition("/")
        if not slash:
            # The page finds its files and data by relative addresses.
            self._send(308, Response(b"", ".html"), Location=f"/{self.server.token}/")
            return
        try:
            if not route:
                self.server.on_page_load()
            self._send(200, respond(self.server.client, route, query))
        except EngineError as error:
            self._fail(error)

    def log_message(self, format: str, *args: Any) -> None:
        """Silent, since each request's line holds the token."""

    def _refusal(self) -> EngineError | None:
        if not LOOPBACK_HOST.fullmatch(", ".join(self.headers.get_all("Host", ()))):
            return EngineError("foreign_host", "The dashboard answers only as 127.0.0.1 or localhost.", 403)
        if self.command != "GET":
            return EngineError("read_only", "The dashboard is read-only, and takes only GET.", 405)
        given = re.split("[/?]", self.path[1:])[0]
        if not secrets.compare_digest(given.encode(), self.server.token.encode()):
            message = "Open the whole address that `ctxdeck web` printed. Its token is new at each start."
            return EngineError("bad_token", message, 403)
        return None

    def _fail(self, error: EngineError) -> None:
        body = json.dumps({"error": {"code": error.code, "message": error.message}})
        self._send(error.status, Response(body.encode(), ".json"))

    def _send(self, status: int, response: Response, **more: str) -> None:
        self.send_response_only(status)
        own = {"Content-Type": TYPES[response.suffix], "Content-Length": str(len(response.body))}
        if response.download:
            own["Content-Disposition"] = "attachment"
        for name, value in (HEADERS | own | more).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(response.body)
