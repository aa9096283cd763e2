"""The one offline token estimator, behind every budget and count."""

import math
import re

_PIECES = re.compile(r"[A-Z]?[a-z]{1,8}|[A-Z]{1,4}|\d{1,3}|\n\s*|[^\w\s]{1,3}|[^\x00-\x7f]")


def estimate_tokens(text: str) -> int:
    return math.ceil(len(_PIECES.findall(text)) * 0.95)
