"""Running `ctxdeck web`, and asking it as any HTTP client could."""

import contextlib
import http.client
import subprocess
from urllib.parse import urlsplit

from tests.support.running import CTXDECK


@contextlib.contextmanager
def dashboard(repo, *options):
    """Yields the address that the command prints."""
    command = [CTXDECK, "web", "--project", repo, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


def request(url, method="GET", body=None, **headers):
    """The response, with its body as `text`."""
    parts = urlsplit(url)
    with contextlib.closing(http.client.HTTPConnection(parts.netloc, timeout=120)) as connection:
        connection.request(method, url.removeprefix(f"http://{parts.netloc}"), body, headers)
        response = connection.getresponse()
        response.text = response.read().decode()
    return response
