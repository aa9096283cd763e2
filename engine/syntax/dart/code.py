"""The calls, names, locals and closures of Dart's statements and expressions."""

from ctxdeck.engine.syntax.dart.tokens import Token, run_of, split

_RESERVED = (
    "as assert async await break case catch const continue covariant default do else extends false final finally "
    "for if in is late new null required rethrow return switch sync throw true try var when while yield"
)
_KEYWORDS = frozenset(_RESERVED.split())
_BRANCHES = frozenset({"if", "for", "while", "case", "catch", "&&", "||", "??"})
_SELECTORS = (".", "?.")
_CASCADES = ("..", "?..")
_ASSIGNMENTS = frozenset({"=", "+=", "-=", "*=", "/=", "%=", "??="})
_BEFORE_BODY = ("async", "sync", "*")
_MAX_LOOK_AHEAD = 2000
_END = Token([0], "end", 0, 0)

Tokens = list[Token]


def at(tokens: Tokens, position: int) -> Token:
    return tokens[position] if 0 <= position < len(tokens) else _END


def is_name(token: Token) -> bool:
    return token.type == "name" and token.text not in _KEYWORDS


def find(tokens: Tokens, start: int, *kinds: str) -> int:
    """The position of the next token of such a kind, or the end."""
    end = min(len(tokens), start + _MAX_LOOK_AHEAD)
    return next((each for each in range(start, end) if tokens[each].type in kinds), end)


def type_end(tokens: Tokens, start: int) -> int:
    """Where a type that starts here would end."""
    if not is_name(at(tokens, start)) and at(tokens, start).type != "(":
        return start
    end = start + (tokens[start].text != "Function")
    if at(tokens, end).type == "." and is_name(at(tokens, end + 1)):
        end += 2
    while True:
        end += at(tokens, end).type == "<>"
        end += at(tokens, end).type == "?" and tokens[end].start_byte == tokens[end - 1].end_byte
        if at(tokens, end).text != "Function":
            return end
        end += 1 + (at(tokens, end + 1).type == "<>")
        end += at(tokens, end).type == "("


class Code:
    def __init__(self) -> None:
        self.matches: list[tuple[int, dict[str, Tokens]]] = []
        self._patterns: dict[str, int] = {}

    def add(self, role: str, node: Token, captures: dict[str, Token | None] | None = None) -> None:
        others = {name: [token] for name, token in (captures or {}).items() if token}
        self.matches.append((self._patterns.setdefault(role, len(self._patterns)), {role: [node], **others}))

    def type(self, tokens: Tokens) -> Token | None:
        for position, token in enumerate(tokens):
            # A name that follows another is that of a parameter, in the type of a function.
            if is_name(token) and (token.text[0].isupper() or not is_name(at(tokens, position - 1))):
                self.add("reference", token, {"typed": token})
            self.type(token.children)
        return run_of(tokens) if tokens else None

    def value(self, tokens: Tokens) -> Token | None:
        tokens = tokens[at(tokens, 0).text == "const" :]
        tokens = tokens[: find(tokens, 0, *_CASCADES)]
        return run_of(tokens) if tokens else None

    def parameters(self, tokens: Tokens, *, is_optional: bool = False) -> None:
        for part in split(tokens):
            if part[0].type in ("{", "["):
                self.parameters(part[0].children, is_optional=True)
                continue
            default = find(part, 0, "=")
            self.read(part[default + 1 :])
            head = [token for token in part[:default] if token.text not in _KEYWORDS]
            while at(head, 0).type == "@":
                del head[: 2 + (at(head, 2).type == "(")]
            if at(head, len(head) - 1).type == "(":
                head.pop()
            if head and is_name(head[-1]):
                is_field = at(head, len(head) - 2).type == "."
                if is_field:
                    self.add("initialised", head[-1], {"key": head[-1], "value": run_of(head[-3:-2] or head)})
                captures = {
                    "name": head[-1],
                    "value": run_of(head[-3:]) if is_field else None,
                    "type": None if is_field else self.type(head[:-1]),
                    "optional": head[-1] if is_optional and part[0].text != "required" else None,
                }
                self.add("parameter", run_of(part), captures)

    def read(self, tokens: Tokens, arguments: Token | None = None) -> None:
        """`arguments` is given if the tokens are those of a call."""
        position = 0
        chain = cascaded = None
        while position < len(tokens):
            token, before = tokens[position], at(tokens, position - 1)
            if token.type in _CASCADES:
                cascaded = cascaded or (chain and chain.through(before))
                chain = self._cascade(token, at(tokens, position + 1), at(tokens, position + 2), cascaded)
            elif token.type in (";", ","):
                cascaded = None
            if is_name(token) and before.type not in (*_SELECTORS, *_CASCADES):
                if (end := self._declaration(tokens, position)) > position:
                    position = end
                    continue
                chain = token
            if token.type == "name":
                self._word(tokens, position, is_argument=arguments is not None)
            elif token.type == "(":
                chain = self._brackets(tokens, position, chain, arguments)
            elif token.type == "<>":
                self.type(token.children)
            else:
                if token.type == "{":
                    self.add("scope", token)
                if token.type in ("string", "number", "{") or (
                    token.type == "[" and not _ends_operand(before)
                ):
                    chain = token
                self.read(token.children)
            if token.text in _BRANCHES:
                self.add("branch", token)
            position += 1

    def _cascade(self, dots: Token, name: Token, after: Token, target: Token | None) -> Token:
        """The last dot but one stands for the target, so that the rest reads as a member of it."""
        start = dots.first_byte()
        start.start_byte, start.end_byte = dots.end_byte - 2, dots.end_byte - 1
        self.add("cast", start, {"value": target})
        if is_name(name) and after.type not in ("(", "<>"):
            self.add(
                "initialised" if after.type in _ASSIGNMENTS else "member",
                name,
                {"key": name, "value": target},
            )
        return start

    def _word(self, tokens: Tokens, position: int, *, is_argument: bool) -> None:
        token, before, after = tokens[position], at(tokens, position - 1), at(tokens, position + 1)
        if token.text == "return":
            if returned := self.value(tokens[position + 1 : find(tokens, position, ";")]):
                self.add("return", returned)
        elif is_name(token) and not (is_argument and after.type == ":" and before.type in (",", "end")):
            self.add("reference", token)
            if after.type in _ASSIGNMENTS:
                self.add("written", token)
            elif before.text in ("throw", "on"):
                self.add("raised" if before.text == "throw" else "caught", token)

    def _declaration(self, tokens: Tokens, start: int) -> int:
        """Reads a local variable or function up to its value or its body's end, if one starts here."""
        end = type_end(tokens, start)
        if tokens[start].text == "on" or not is_name(at(tokens, end)):
            if at(tokens, start - 1).text not in ("var", "final", "const") or at(tokens, start + 1).type in (
                "(",
                ".",
                "<>",
            ):
                return start
            end = start
        name, after = tokens[end], at(tokens, end + 1)
        written = self.type(tokens[start:end])
        if after.type in ("(", "<>"):
            return self.function("function", tokens, tokens[start], end, {"type": written})
        rest = tokens[end + 2 : find(tokens, end, ";", ",")] if after.text in ("=", "in") else []
        held = {"iterable" if after.text == "in" else "value": self.value(rest)}
        self.add("local", name, {"name": name, "type": written, **held})
        return end + 1

    def function(
        self, role: str, tokens: Tokens, first: Token, name: int, captures: dict[str, Token | None]
    ) -> int:
        """Reads from a function's name, and gives the position after it."""
        position = name + 1
        if at(tokens, position).type == "<>":
            self.type_parameters(tokens[position])
            position += 1
        if at(tokens, position).type == "(":
            self.parameters(tokens[position].children)
            position += 1
        start = find(tokens, position, "{", "=>", ";")
        # A map or a set among a constructor's initialisers is not its body.
        while at(tokens, start).type == "{" and tokens[start - 1].text in (
            "=",
            "<>",
            "const",
            "??",
            "?",
            ":",
        ):
            start = find(tokens, start + 1, "{", "=>", ";")
        last = min(find(tokens, start, ";") if at(tokens, start).type == "=>" else start, len(tokens) - 1)
        body = tokens[start : last + 1] if at(tokens, start).type in ("{", "=>") else []
        self.read(tokens[position:start])
        self.read(body)
        if len(body) > 2 and (returned := self.value(body[1:-1])):
            self.add("return", returned)
        node = first.through(tokens[last], body)
        self.add(role, node, {"name": tokens[name], "body": run_of(body) if body else None, **captures})
        return last + 1

    def type_parameters(self, group: Token) -> None:
        for part in split(group.children):
            self.add("type_parameter", run_of(part), {"name": part[0], "type": self.type(part[2:])})

    def _brackets(
        self, tokens: Tokens, position: int, chain: Token | None, outer: Token | None
    ) -> Token | None:
        """A call's arguments, a closure's parameters or a plain pair. Gives the start of the chain that it is in."""
        group, before = tokens[position], at(tokens, position - 1)
        callee = at(tokens, position - 2) if before.type == "<>" else before
        start = position + 1
        while at(tokens, start).text in _BEFORE_BODY:
            start += 1
        if is_name(callee) and chain:
            arguments = group.through(group, [run_of(part) for part in split(group.children)])
            self.add("call", chain.through(group), {"callee": callee, "arguments": arguments})
            for part in arguments.children if callee.text.lstrip("_")[:1].isupper() else ():
                if at(part.children, 1).type == ":":
                    self.add(
                        "initialised",
                        part.children[0],
                        {"key": part.children[0], "value": chain.through(callee)},
                    )
            self.read(group.children, arguments)
            return chain
        is_control = before.text in ("if", "for", "while", "switch", "when")
        if before.text in ("catch", "var", "final"):
            for *_, name in split(group.children):
                self.add("local", name, {"name": name})
        elif at(tokens, start).type in ("{", "=>") and not is_control:
            last = tokens[start if tokens[start].type == "{" else find(tokens, start, ",", ";") - 1]
            self.add("closure", group.through(last))
            if outer:
                self.add("expected", group.through(last), {"body": tokens[start], "arguments": outer})
            self.parameters(group.children)
        else:
            if before.text == "for" and at(tokens, start).type == "{":
                self.add("scope", before.through(tokens[start]))
            if at(group.children, len(group.children) - 2).text == "as":
                self.add("cast", group, {"type": group.children[-1]})
            self.read(group.children)
        return chain if _ends_operand(before) else group


def _ends_operand(token: Token) -> bool:
    return is_name(token) or token.type in ("(", "[")
