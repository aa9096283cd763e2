"""Data flow, as the arguments that each call passes."""

import re
from collections.abc import Sequence

import msgspec

from ctxdeck.engine.api.suggest import did_you_mean
from ctxdeck.engine.errors import bad_argument
from ctxdeck.engine.graph.tools.nodes import TYPES, Node
from ctxdeck.engine.graph.tools.view import View
from ctxdeck.engine.graph.tools.walking import Hop

_NAMED_ARGUMENT = re.compile(r"\$?(\w+)\s*(?:=(?![=>])|:(?!:))\s*(.*)", re.DOTALL)
_VARIABLE = re.compile(r"(?<![\w.])\w+")
_PLAIN_STRING = re.compile(r"""(["'])[^"'{}$]*\1""")

Binding = tuple[str, str]
"""A parameter, or nothing if that is not known, and the argument as written."""


class Flow:
    """With a parameter to follow, admits only the calls that its value passes through."""

    def __init__(self, view: View, roots: Sequence[Node], parameter: str, *, inbound: bool) -> None:
        self._view = view
        self._inbound = inbound
        self._parameter = parameter
        self._followed = {root.id: {parameter} for root in roots}
        self._passed: dict[int, list[str]] = {}
        known = [name for root in roots for name in self._parameters(root)]
        if parameter and parameter not in known:
            valid = f"It has: {', '.join(known) or 'none'}."
            raise bad_argument(
                f"{roots[0].title} has no parameter `{parameter}`.{did_you_mean(parameter, known)} {valid}"
            )

    def admits(self, hop: Hop) -> bool:
        if not self._parameter:
            return True
        followed, other = self._followed.get(hop.origin.id, set()), self._view.node(hop.id)
        calls = [
            [one for one in call if followed & ({one[0]} if self._inbound else _variables(one[1]))]
            for call in self._calls(hop, other)
        ]
        if not any(calls):
            return False
        if self._inbound:
            used = {variable for call in calls for _, text in call for variable in _variables(text)}
            self._followed.setdefault(hop.id, used & set(other.parameters))
        else:
            self._followed.setdefault(hop.id, {name for call in calls for name, _ in call})
        self._passed[hop.id] = _written([call for call in calls if call])
        return True

    def arguments(self, hop: Hop) -> list[str]:
        return (
            self._passed[hop.id] if self._parameter else _written(self._calls(hop, self._view.node(hop.id)))
        )

    def _calls(self, hop: Hop, other: Node) -> list[list[Binding]]:
        if hop.type != "CALLS":
            return []
        parameters = self._parameters(hop.origin if self._inbound else other)
        return [_bind(parameters, msgspec.json.decode(arguments)) for _, arguments, _ in sorted(hop.calls)]

    def _parameters(self, node: Node) -> list[str]:
        if node.label not in TYPES:
            return node.parameters
        constructors = [one for one in self._view.targets(node, "DEFINES_METHOD") if one.is_constructor]
        return constructors[0].parameters if len(constructors) == 1 else []


def _bind(parameters: list[str], arguments: list[str]) -> list[Binding]:
    bindings = []
    positional = iter(parameters)
    for argument in arguments:
        if named := _NAMED_ARGUMENT.fullmatch(argument):
            bindings.append((named[1], named[2]))
        elif argument.startswith(("*", "...")):
            # Nobody knows how many places it fills.
            positional = iter(())
            bindings.append(("", argument))
        else:
            bindings.append((next(positional, ""), argument))
    return bindings


def _variables(argument: str) -> set[str]:
    return set(_VARIABLE.findall(_PLAIN_STRING.sub("", argument).removeprefix("...")))


def _written(calls: list[list[Binding]]) -> list[str]:
    texts = (", ".join(f"{name}={text}" if name else text for name, text in call) for call in calls)
    return list(dict.fromkeys(f"({text})" for text in texts))
