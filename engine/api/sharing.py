"""Settings as they may be shown outside the terminal: in an export, or in a browser."""

import re

_LOGIN = re.compile(r"(?<=://)[^/]*@")


def without_login(value: object) -> object:
    """A setting's value, less any user name and password in a URL."""
    return _LOGIN.sub("", value) if isinstance(value, str) else value
