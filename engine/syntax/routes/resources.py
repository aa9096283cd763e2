"""What Rails and Laravel have in common: the names that they derive for a resource."""

import re

_SINGULARS = (
    (r"people$", "person"),
    (r"children$", "child"),
    (r"(news|series|species|ss|us)$", r"\1"),
    (r"(movie|cookie)s$", r"\1"),
    (r"ies$", "y"),
    (r"(ss|x|ch|sh|tatus|lias)es$", r"\1"),
    (r"s$", ""),
)


def singular(word: str) -> str:
    return next((re.sub(ending, to, word) for ending, to in _SINGULARS if re.search(ending, word)), word)


def plural(word: str) -> str:
    if singular(word) != word:
        return word
    return re.sub(r"(?<![aeiou])y$", "ie", word) + ("es" if word.endswith(("s", "x", "ch", "sh")) else "s")
