"""What is taken out of a text before it is remembered. Everything else stays word for word."""

import contextlib
import ipaddress
import json
import re
from collections import Counter
from collections.abc import Callable
from typing import Any

from ctxdeck.engine.api.text import counted
from ctxdeck.engine.workspace.secrets import KnownSecrets

MAX_EXAMINED_CHARS = 200_000
MAX_ARGUMENT_DEPTH = 20

_EMAIL = re.compile(r"(?<![\w.+%-])[\w.+%-]{1,64}+@(?:[A-Za-z0-9-]{1,63}+\.){1,8}[A-Za-z]{2,24}\b")
_NOT_A_MAILBOX = re.compile(r"^(?:git|hg)@|@\dx\.|\.(?:png|jpe?g|svg|gif|webp|[jt]sx?|service|patch)$")
_IPV4 = re.compile(r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\w|[-+][A-Za-z])")
_IPV6 = re.compile(r"(?<![\w:])(?:[0-9A-Fa-f]{0,4}:){2,7}[0-9A-Fa-f]{1,4}(?![\w:])")
_SSN = re.compile(r"(?<![\w.-])(?!000|666)\d{3}-\d\d-\d{4}(?![\w-])")
_CARD = re.compile(r"(?<![\w.-])[2-6](?:\d{12,18}|\d{3}([ -])\d{4,6}(?:\1\d{3,5}){1,3})(?![\w-]|\.\d)")
_PHONE = re.compile(
    r"(?<![\w.+-])(?:\+[1-9]\d{0,2}(?:[ .-]?\(?\d{1,4}\)?){2,5}"
    r"|(?:1[ -])?(?:\(\d{3}\) ?\d{3}[ .-]|\d{3}-\d{3}-|\d{3}\.\d{3}\.)\d{4})(?![\w-]|\.\d)"
)
_VERSION_CUE = re.compile(
    r"(?:\b(?:v|ver|versions?|release|build|firmware|tag|section|(?:pin|bump|upgrad|downgrad|updat)\w*"
    r"(?: \S+)?(?: (?:to|at|from))?)(?: is)?\W{0,3}|[=<>~^]=? ?|[A-Za-z]-)$",
    re.IGNORECASE,
)
_ADDRESS_CUE = re.compile(
    r"(?:(?<![a-z])(?:ip|ipv4|addr|address|host|server|gateway|proxy|dns|ssh|ping)\b(?: is| at)?\W{0,4}"
    r"|://|\w@)$",
    re.IGNORECASE,
)
# A word that could be a package's name, as opposed to one that leads up to an address.
_AFTER_A_NAME = re.compile(
    r"(?<![\w.-])(?!(?:from|to|at|on|via|by|for|is|was|and|or|of|allow\w*|block\w*|ban\w*|deny|client|user|peer"
    r"|curl|connect\w*|reach\w*|\w+list\w*)\b)[A-Za-z][\w.+-]*[`'\"]?[ /(]{1,2}[`'\"]?$",
    re.IGNORECASE,
)
_RANGE_BEFORE, _RANGE_AFTER = re.compile(r"\d\.\d+ ?[-–] ?$"), re.compile(r" ?[-–] ?\d+\.\d+\.")
_PRIVATE_NETWORKS = tuple(
    map(
        ipaddress.ip_network,
        ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "0.0.0.0/8", "240.0.0.0/4"),
    )
)
_MARK = re.compile(r"\[REDACTED:(\w+)\]")
_PERSONAL = {
    "EMAIL": "email address",
    "IP": "IP address",
    "SSN": "social security number",
    "CARD": "card number",
    "PHONE": "phone number",
}
_LARGEST_VERSION_PART = 31
_PHONE_DIGITS = range(10, 16)


def _before(found: re.Match[str]) -> str:
    return found.string[max(0, found.start() - 60) : found.start()]


def _is_email(found: re.Match[str]) -> bool:
    """`git@host:path` and `ssh://user@host` name a remote, not a person."""
    remote = _before(found).endswith("://") or re.match(r":[\w~/]", found.string[found.end() :][:2])
    return not remote and not _NOT_A_MAILBOX.search(found[0])


def _is_personal_address(found: re.Match[str]) -> bool:
    """One public address. A private one, or a range, leads to nobody."""
    after = found.string[found.end() : found.end() + 12]
    try:
        address = ipaddress.ip_address(found[0])
    except ValueError:
        return False
    with contextlib.suppress(ValueError):
        if (prefix := re.match(r"/\d+\b", after)) and ipaddress.ip_network(
            found[0] + prefix[0]
        ).num_addresses > 2:
            return False
    local = address.is_loopback or address.is_link_local or address.is_multicast
    in_range = _RANGE_BEFORE.search(_before(found)) or _RANGE_AFTER.match(after)
    return not (local or in_range or any(address in network for network in _PRIVATE_NETWORKS))


def _is_ipv4(found: re.Match[str]) -> bool:
    """Four numbers are a version if they are small or follow a name, unless the words before them say otherwise."""
    if not _is_personal_address(found):
        return False
    if _ADDRESS_CUE.search(_before(found)) or re.match(r":\d", found.string[found.end() :][:2]):
        return True
    parts = list(map(int, found[0].split(".")))
    named = (parts[0] <= _LARGEST_VERSION_PART or parts[1] == 0) and _AFTER_A_NAME.search(_before(found))
    return max(parts) > _LARGEST_VERSION_PART and not named and not _VERSION_CUE.search(_before(found))


def _is_ipv6(found: re.Match[str]) -> bool:
    return bool(re.match(r"[23][0-9A-Fa-f]{3}:.*\d", found[0])) and _is_personal_address(found)


def _is_card(found: re.Match[str]) -> bool:
    digits = [int(digit) for digit in reversed(found[0]) if digit.isdigit()]
    luhn = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    # Cards that begin with 2 have sixteen digits; timestamps such as 20260101120000 do not.
    return 13 <= len(digits) <= 19 and luhn % 10 == 0 and (digits[-1] != 2 or len(digits) == 16)


def _is_phone(found: re.Match[str]) -> bool:
    return sum(map(str.isdigit, found[0])) in _PHONE_DIGITS and not _VERSION_CUE.search(_before(found))


_Check = Callable[[re.Match[str]], bool]
# Each rule's first pattern is a cheap sign without which the second cannot match.
_RULES: tuple[tuple[str, re.Pattern[str], re.Pattern[str], _Check], ...] = (
    ("EMAIL", re.compile("@"), _EMAIL, _is_email),
    ("IP", re.compile(r"\.\d+\.\d+\."), _IPV4, _is_ipv4),
    ("IP", re.compile(r":[0-9A-Fa-f]{0,4}:"), _IPV6, _is_ipv6),
    ("SSN", re.compile(r"-\d\d-"), _SSN, bool),
    ("CARD", re.compile(r"\d{4}[ -]?\d{4}"), _CARD, _is_card),
    ("PHONE", re.compile(r"\+\d|[ .-]\d{4}"), _PHONE, _is_phone),
)


def redact_personal_data(text: str) -> str:
    for label, sign, pattern, confirm in _RULES:
        if sign.search(text):
            text = _replace(text, pattern, confirm, f"[REDACTED:{label}]")
    return text


def _replace(text: str, pattern: re.Pattern[str], confirm: _Check, mark: str) -> str:
    return pattern.sub(lambda found: mark if confirm(found) else found[0], text)


def removal_notes(said: str, stored: str) -> list[str]:
    """Tells whoever wrote a text what is missing from it, without repeating it."""
    removed: Counter[str] = Counter()
    for label, count in (Counter(_MARK.findall(stored)) - Counter(_MARK.findall(said))).items():
        removed[_PERSONAL.get(label, "secret")] += count
    amounts = [
        counted(count, noun, f"{noun}es" if noun.endswith("s") else "") for noun, count in removed.items()
    ]
    way = " `memory.redact_pii = false` keeps personal data." if set(removed) - {"secret"} else ""
    return [f"Removed before storing: {', '.join(amounts)}.{way}"] if removed else []


class Scrubber:
    """Secrets always go. Personal data goes when `memory.redact_pii` is on."""

    def __init__(self, redact_pii: bool, known: KnownSecrets | None = None) -> None:
        self._redact_pii = redact_pii
        self.secrets = known or KnownSecrets()

    def text(self, text: str) -> str:
        return self._personal(self.secrets.redact(text))

    def capped(self, text: str, limit: int) -> str:
        """Both ends of a long text. Secrets go before the cut, which could hide one from its pattern."""
        unread = max(0, len(text) - MAX_EXAMINED_CHARS)
        safe = self.secrets.redact(text[:MAX_EXAMINED_CHARS])
        if unread:
            dropped = max(0, len(safe) - limit) + unread
            return f"{self._personal(safe[:limit])}\n[{dropped:,} characters not kept]"
        if len(safe) <= limit:
            return self._personal(safe)
        head, tail = safe[: limit * 3 // 4], safe[-(limit // 4) :]
        return self._personal(f"{head}\n[{len(safe) - limit:,} characters not kept]\n{tail}")

    def line(self, text: str, limit: int) -> str:
        return one_line(self.text(text[: limit + 4000]), limit)

    def arguments(self, arguments: Any, limit: int) -> str:
        """As JSON. Strings are scrubbed first, since escaping them would hide secrets from the patterns."""
        return self.capped(json.dumps(self._leaves(arguments, limit), ensure_ascii=False, default=str), limit)

    def _leaves(self, value: Any, limit: int, depth: int = 0) -> Any:
        if depth > MAX_ARGUMENT_DEPTH:
            return "[nested too deeply to keep]"
        if isinstance(value, dict):
            return {key: self._leaves(item, limit, depth + 1) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._leaves(item, limit, depth + 1) for item in value[:limit]]
        return self.capped(value, limit // 2) if isinstance(value, str) else value

    def _personal(self, text: str) -> str:
        return redact_personal_data(text) if self._redact_pii else text


def one_line(text: str, limit: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= limit else f"{text[: limit - 1].rstrip()}…"
