"""Tokens of every format in Kingfisher's catalogue, made from its patterns and confirmed by its scanner."""

import random
import re
import string
import tempfile
import warnings
from re import _parser

from benchmarks.secrets.forms import is_caught
from ctxdeck.engine.workspace.secrets import redact_secrets

_CHARACTERS = string.ascii_letters + string.digits + string.punctuation + " "
_CATEGORIES = {"CATEGORY_DIGIT": r"\d", "CATEGORY_WORD": r"\w", "CATEGORY_SPACE": " "}
SETTINGS = {"under a name": 'api_key = "{}"\n', "with no name": 'Client("{}")\n'}


def _members(items):
    found = set()
    for kind, value in items:
        if str(kind) == "LITERAL":
            found.add(chr(value))
        elif str(kind) == "RANGE":
            found.update(map(chr, range(value[0], value[1] + 1)))
        elif str(kind) == "CATEGORY":
            found.update(re.findall(_CATEGORIES.get(str(value), r"\S"), _CHARACTERS))
    negated = str(items[0][0]) == "NEGATE"
    return [each for each in _CHARACTERS if (each in found) != negated] or [" "]


def _example(parsed, chance):
    text = ""
    for kind, value in parsed:
        match str(kind):
            case "LITERAL":
                text += chr(value)
            case "IN":
                text += chance.choice(_members(value))
            case "ANY" | "NOT_LITERAL":
                text += " "
            case "BRANCH":
                text += _example(chance.choice(value[1]), chance)
            case "SUBPATTERN":
                text += _example(value[3], chance)
            case "MAX_REPEAT" | "MIN_REPEAT":
                count = chance.randint(value[0], min(value[1], value[0] + 24))
                text += "".join(_example(value[2], chance) for _ in range(count))
    return text


def tokens(count):
    """By rule. Only formats that the scanner knows from the token alone, with no name beside it."""
    from kingfisher_sdk import Rules, Scanner

    with tempfile.TemporaryDirectory() as cache:
        rules = Rules(cache_dir=cache)
    scanner, chance, found = Scanner(rules, base64=False), random.Random(0), {}
    for name in (rule["id"] for rule in rules.metadata() if rule["visible"]):
        pattern = rules.detail(name)["detection_regex"].replace("(?i)", "").replace(r"\z", "$")
        try:
            with warnings.catch_warnings(action="ignore"):
                parsed = _parser.parse(pattern.replace("[:alnum:]", "A-Za-z0-9"))
        except re.error:
            continue
        for _ in range(count):
            made = [each.secret for each in scanner.scan(_example(parsed, chance)) if each.rule_id == name]
            if made and any(each.rule_id == name for each in scanner.scan(f" {made[0]} ")):
                found.setdefault(name, []).append(made[0])
    return found


def caught_share(made, setting):
    """The first third of a token may be a prefix that all of its kind share."""
    results = [
        is_caught(token[len(token) // 3 :], redact_secrets(setting.format(token), "client.py"))
        for token in made
    ]
    return sum(results) / len(results)
