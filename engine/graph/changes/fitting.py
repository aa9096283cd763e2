"""Whether arguments fit a signature, and whether one declared type takes the values of another."""

import re
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from ctxdeck.engine.api.text import counted
from ctxdeck.engine.graph.changes.versions import Definition
from ctxdeck.engine.graph.tools.formatting import shortened
from ctxdeck.engine.syntax.calls import MAX_ARGUMENTS
from ctxdeck.engine.syntax.languages import Language
from ctxdeck.engine.syntax.model import Parameter, Signature

TYPE_CHARS = 60

_NAMED = re.compile(r"(?!lambda:)(\w+)\s*(?:=(?![=>~])|:(?![:=]))\s*")
_SPREAD = re.compile(r"\*\*|\.\.\.|.*\.\.\.\Z")
_PAIR = re.compile(r"""(?:[\w:.]+|"[^"]*"|'[^']*') *=>|["'][^"']*["']: """)
_UNNAMED_REST = re.compile(r"[(,] ?(?:\.\.\.|\*)\)")
_ANY = {"any", "Any", "unknown", "object", "interface{}"}
_NULL = "None"
_QUALIFIERS = re.compile(r"""\b(?:t|typing|typing_extensions|c?abc|collections)\.|["']|\s""")
_OLD_SPELLINGS = re.compile(r"\b(?:List|Dict|Set|FrozenSet|Tuple|Type)(?=\[|$)")
_PARAMETER_NAME = re.compile(r"(?<=[(,.])\w+(?=\??:)")
_APPLIED = re.compile(r"([\w.]+)[\[<](.*)[\]>]")
# Kinds of value that no language takes for each other, each with how its literals and its types are written.
_KINDS = {
    "text": (r""""[^"]*"|'[^'\\]{2,}'""", r"&?[sS]tr(?:ing)?"),
    "number": (
        r"-?\d[\d_.]*",
        r"number|[uU]?[iI]nt(?:eger|\d*)|[fF]loat\d*|[dD]ouble|[lL]ong|[iuf]\d+|[iu]size",
    ),
    "function": (r"(?:async )?(?:\w+|\([^()]*\)) ?=> .*", r"\(.*\)=>.*|Function"),
}


def signatures_of(definitions: Sequence[Definition]) -> list[Signature]:
    """Those that a call may use, without the parameter that receives the object."""
    found = []
    for one in definitions:
        own = one.signatures
        extra = max(0, len(own[-1].parameters) - one.detail.parameter_count) if own else 0
        # Declared overloads hide their implementation.
        callable_ones = [each for each in own if each.is_declaration] or own
        rest = [Parameter("", "", True, "positional", True, False)] * bool(
            _UNNAMED_REST.search(one.detail.signature)
        )
        found += [replace(each, parameters=each.parameters[extra:] + rest) for each in callable_ones]
    return found


def misfit(signature: Signature, arguments: list[str], language: Language) -> str | None:
    """Why the arguments do not fit. Empty if they do, and None if a spread or a cut hides the answer."""
    parameters = [one for one in signature.parameters if not one.collects]
    collects = {one.collects for one in signature.parameters}
    placed, names, is_hidden = _sorted_out(arguments, language)
    if language.trailing_options:
        pairs = [text for text in placed if _PAIR.match(text)]
        has_keywords = "named" in collects or not all(one.by_position for one in parameters)
        placed, is_hidden = placed[: len(placed) - len(pairs)], is_hidden or bool(pairs and has_keywords)
        if not has_keywords and (names or pairs):
            placed, names = [*placed, "{}"], {}
    positional, count = [one for one in parameters if one.by_position], len(placed)
    if count > len(positional) and "positional" not in collects:
        return f"takes at most {counted(len(positional), 'positional argument')}"
    left = [one for one in parameters if not any(one is filled for filled in positional[:count])]
    for name in names:
        if not any(one.name == name and one.by_name for one in left) and "named" not in collects:
            taken = any(one.name == name for one in positional[:count])
            return f"gets `{name}` twice" if taken else f"has no parameter `{name}`"
    if is_hidden:
        return None
    return next((f"needs `{one.name}`" for one in left if not one.optional and one.name not in names), "")


def wrong_literal(signatures: Sequence[Signature], arguments: list[str], language: Language) -> str:
    """Such as text for a number: all that can be said without the types of expressions."""
    for parameter, text in given(signatures[0], arguments, language) if len(signatures) == 1 else ():
        kind, wanted = literal_kind(text), kinds_of(parameter.type)
        if kind and wanted and kind not in wanted and "function" not in (kind, *wanted):
            return f"takes `{parameter.name}` as {parameter.type}"
    return ""


def literal_kind(text: str) -> str:
    return next((kind for kind, (literal, _) in _KINDS.items() if re.fullmatch(literal, text)), "")


def kinds_of(written: str) -> set[str]:
    """Those that a type takes. Empty if it may take others too."""
    kinds = {
        next((kind for kind, (_, types) in _KINDS.items() if re.fullmatch(types, one)), "")
        for one in alternatives(written) - {_NULL}
    }
    return set() if "" in kinds else kinds


def given(signature: Signature, arguments: list[str], language: Language) -> Iterator[tuple[Parameter, str]]:
    """The parameters that a call is seen to fill, with their arguments."""
    placed, named, _ = _sorted_out(arguments, language)
    parameters = [one for one in signature.parameters if not one.collects]
    yield from zip((one for one in parameters if one.by_position), placed, strict=False)
    yield from ((one, named[one.name]) for one in parameters if one.name in named)


def _sorted_out(arguments: list[str], language: Language) -> tuple[list[str], dict[str, str], bool]:
    """Those by position, those by name, and whether there may be more."""
    placed, named, is_hidden = [], {}, len(arguments) >= MAX_ARGUMENTS
    for text in arguments:
        if language.trailing_options and text.startswith("&"):
            continue
        if _SPREAD.match(text) or (text.startswith("*") and language.star_spreads):
            is_hidden = True
        elif language.named_arguments and (label := _NAMED.match(text)):
            named[label[1]] = text[label.end() :]
        else:
            placed.append(text)
    return placed, named, is_hidden


def accepts(wide: str, narrow: str) -> bool:
    """By their spellings alone."""
    taken = alternatives(wide)
    return bool(taken & _ANY) or alternatives(narrow) <= taken


def renamed(written: str, renames: Mapping[str, str]) -> str:
    return re.sub(r"\w+", lambda word: renames.get(word[0], word[0]), written)


def instead_of(new: str, old: str) -> str:
    return f"`{shortened(new, TYPE_CHARS) or 'nothing'}`, not `{shortened(old, TYPE_CHARS)}`"


def is_unknown(written: str) -> bool:
    return not written or written in _ANY


def alternatives(written: str) -> frozenset[str]:
    """The members of a union, each in one spelling."""
    text = _OLD_SPELLINGS.sub(lambda name: name[0].lower(), _QUALIFIERS.sub("", written))
    text = _PARAMETER_NAME.sub("_", text) if "=>" in text and "{" not in text else text
    if len(members := _split(text, "|")) > 1:
        return frozenset(one for member in members if member for one in alternatives(member))
    if text.endswith("?"):
        return alternatives(text[:-1]) | {_NULL}
    if not (applied := _APPLIED.fullmatch(text)):
        return frozenset({_NULL if text in ("null", "undefined") else text})
    parts = [alternatives(one) for one in _split(applied[2], ",") if one]
    if applied[1] in ("Optional", "Union"):
        return frozenset({_NULL} if applied[1] == "Optional" else ()).union(*parts)
    return frozenset({f"{applied[1]}[{','.join('|'.join(sorted(one)) for one in parts)}]"})


def _split(text: str, separator: str) -> list[str]:
    """Outside all brackets."""
    parts, depth = [""], 0
    for token in re.findall(r"[=-]>|.", text):
        if token == separator and not depth:
            parts.append("")
        else:
            parts[-1] += token
            depth += (token in "([{<") - (token in ")]}>")
    return parts
