"""Secrets as generators and people make them. They are made at run time, so that no scanner finds one here."""

import base64
import json
import string
import uuid
from urllib.parse import quote

ALNUM = string.ascii_letters + string.digits
URLSAFE = f"{ALNUM}-_"
HEX = "0123456789abcdef"
UPPER = string.ascii_uppercase + string.digits
WORDS = (
    "amber falcon river maple thunder copper willow harbor violet summit walnut glacier meadow lantern tiger"
)


def drawn(chance, alphabet, shortest, longest=0):
    return "".join(chance.choices(alphabet, k=chance.randint(shortest, longest or shortest)))


def _base64(chance, size):
    return base64.b64encode(chance.randbytes(size)).decode()


def _chosen(chance):
    words = [word.capitalize() for word in chance.sample(WORDS.split(), chance.randint(1, 2))]
    return f"{''.join(words)}{chance.randint(10, 2030)}{chance.choice('!#@$')}"


def _jwt(chance):
    parts = ({"alg": "HS256"}, {"sub": drawn(chance, ALNUM, 12)})
    encoded = [base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts]
    return ".".join([*encoded, drawn(chance, URLSAFE, 43)])


KINDS = {
    "password": lambda chance: drawn(chance, ALNUM, 12, 24),
    "signs": lambda chance: drawn(chance, f"{ALNUM}!#$%&*+-<>?@^_{{}}", 16, 28),
    "escaped": lambda chance: quote(f"{drawn(chance, ALNUM, 6)}@{drawn(chance, ALNUM + '/#!', 8)}", safe=""),
    "chosen": _chosen,
    "phrase": lambda chance: "-".join(chance.sample(WORDS.split(), 4)),
    "letters": lambda chance: drawn(chance, string.ascii_lowercase, 16),
    "key": lambda chance: drawn(chance, ALNUM, 32, 48),
    "urlsafe": lambda chance: drawn(chance, URLSAFE, 43),
    "hex": lambda chance: drawn(chance, HEX, chance.choice((32, 40, 64))),
    "uuid": lambda chance: str(uuid.UUID(int=chance.getrandbits(128), version=4)),
    "base64": lambda chance: _base64(chance, chance.choice((24, 32, 64))),
    "long": lambda chance: _base64(chance, 600),
    "django": lambda chance: drawn(chance, f"{string.ascii_lowercase}{string.digits}!@#$%^&*(-_=+)", 50),
    "salt": lambda chance: drawn(chance, f"{ALNUM}!@#$%^&*()-_[]{{}}<>~+=,.;:/?| ", 64).strip(),
    "basic": lambda chance: base64.b64encode(f"deploy:{drawn(chance, ALNUM, 14)}".encode()).decode(),
    "encoded": lambda chance: base64.b64encode(drawn(chance, ALNUM, 12, 20).encode()).decode(),
    "jwt": _jwt,
    "github": lambda chance: f"ghp_{drawn(chance, ALNUM, 36)}",
    "aws": lambda chance: f"AKIA{drawn(chance, UPPER, 16)}",
    "sendgrid": lambda chance: f"SG.{drawn(chance, URLSAFE, 22)}.{drawn(chance, URLSAFE, 43)}",
    "telegram": lambda chance: f"{drawn(chance, string.digits, 10)}:AA{drawn(chance, URLSAFE, 33)}",
    "prefixed": lambda chance: f"{drawn(chance, 'bdfgnrtvz', 3)}_{drawn(chance, ALNUM, 40)}",
}
