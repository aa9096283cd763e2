"""The TypeScript of a Svelte component."""

import re

from ctxdeck.engine.syntax.embedded.markup import NAME, Attribute, Markup, flat, statement

_KEYWORD = re.compile(r"\{\s*(?:([#:@])|(/)(?![/*]))(else if|\w+)")
_EACH = re.compile(r"(.+)\sas\s+(\{.*\}|\[.*\]|[\w$]+)\s*(?:,\s*([\w$]+))?\s*(\(.*\))?\s*", re.DOTALL)
_AWAIT = re.compile(r"(.+)\s(?:then|catch)(?:\s+([^()]*))?", re.DOTALL)
_FUNCTION_DIRECTIVES = ("use", "transition", "in", "out", "animate")


class _Svelte(Markup):
    braces_in_quotes = True

    def braces(self) -> None:
        found = _KEYWORD.match(self.text, self.at)
        if found is None:
            super().braces()
            return
        mark, word, start = found[1] or found[2], found[3], found.end()
        if mark == "/":
            self.close("#" + word)
        elif mark == ":":
            block = next((name for name, _ in reversed(self.open) if name.startswith("#")), "")
            self.close(block or "#")
            self.open.append((block, "}"))
        elif mark == "#":
            self.open.append(("#" + word, "}"))
        code = self.expression(start)
        if mark == "@":
            self.write(start, f"const {code};" if word == "const" else statement(code))
        elif mark != "/":
            self.write(start, _block(word, code))

    def named(self, attribute: str, at: int, *, has_value: bool) -> None:
        directive, _, name = attribute.partition("|")[0].partition(":")
        is_shorthand = directive in ("bind", "class", "style") and not has_value
        if NAME.fullmatch(name) and (directive in _FUNCTION_DIRECTIVES or is_shorthand):
            self.write(at, name + ";")

    def element(self, tag: str, at: int, attributes: list[Attribute]) -> str:
        names = [each.name[4:] for each in attributes if re.fullmatch(r"let:\w+", each.name)]
        if names:
            self.write(at, f"{{let {', '.join(names)};")
        return "}" * bool(names)


def _block(word: str, code: str) -> str:
    if word == "each" and (each := _EACH.fullmatch(code)):
        index = f"let {each[3]};" if each[3] else ""
        return f"for (const {flat(each[2])} of {each[1]}) {{{index}{flat(each[4] or '')};"
    if word == "snippet":
        return f"function {code} {{"
    if word == "await" and (awaited := _AWAIT.fullmatch(code)):
        return f"{{{awaited[1]};" + (f"let {flat(awaited[2])};" if awaited[2] else "")
    if word in ("then", "catch") and code.strip():
        return f"{{let {code};"
    return "{" + statement(code)


def svelte(path: str, text: str) -> str:
    return _Svelte(path, text).code()
