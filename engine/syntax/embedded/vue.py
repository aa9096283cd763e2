"""The TypeScript of a Vue component."""

import re

from ctxdeck.engine.syntax.embedded.markup import NAME, Attribute, Markup, flat, pascal_case, statement

_LOOP = re.compile(r"\s*\(?(\{.*\}|\[.*\]|[\w$]+)([\w$, ]*)\)?\s+(?:in|of)\s+(.+)", re.DOTALL)
_OWN_DIRECTIVES = re.compile(
    r"v-(?:bind|on|if|else|else-if|show|model|text|html|memo|once|pre|cloak)(?![\w-])"
)
_INTERPOLATION = re.compile(r"\{\{((?:(?!\{\{|\n</).)*?)\}\}", re.DOTALL)
_BOUND_IN_CSS = re.compile(r"""v-bind\(['"]?([\w$.]+)""")


class _Vue(Markup):
    braces_in_tags = False

    def braces(self) -> None:
        if found := _INTERPOLATION.match(self.text, self.at):
            self.write(found.start(1), statement(found[1]))
        self.at = found.end() if found else self.at + 1

    def component(self, tag: str) -> str:
        return super().component(pascal_case(tag) if "-" in tag else tag)

    def element(self, tag: str, at: int, attributes: list[Attribute]) -> str:
        ending = ""
        # These are in scope in all the element's other attributes, even in those before them.
        loops = [
            loop for each in attributes if each.name == "v-for" and (loop := _LOOP.match(each.value or ""))
        ]
        for loop in loops:
            self.write(at, "{let " + flat(loop[1] + loop[2]).rstrip(", ") + ";")
            ending += "}"
        for name, name_at, value, value_at in attributes:
            if name == "v-pre":
                self.at = max(self.at, self.text.find(f"</{tag}", self.at))
                break
            if name == "v-for" and (each := _LOOP.match(value or "")):
                self.write(value_at + each.start(3), f"for (const {flat(each[1])} of {each[3]}) {{")
                ending += "}"
            elif name.startswith(("#", "v-slot", "slot-scope")):
                self.write(value_at, f"({value or ''}) => {{")
                ending = "};" + ending
            elif name.startswith((":", "@", "v-")) or (name == "ref" and NAME.fullmatch(value or "")):
                self._directive(name, name_at, value, value_at)
        return ending

    def _directive(self, name: str, name_at: int, value: str | None, value_at: int) -> None:
        if name.startswith("v-") and not _OWN_DIRECTIVES.match(name):
            self.write(name_at, "v" + pascal_case(re.split(r"[:.]", name)[0][2:]) + ";")
        if value:
            self.write(value_at, statement(value))
        elif name[0] == ":" and (short := pascal_case(name)):
            self.write(name_at, short[0].lower() + short[1:] + ";")

    def style(self, start: int, css: str) -> None:
        if _BOUND_IN_CSS.search(css) and not self.open:
            self.script(start, "")
            for bound in _BOUND_IN_CSS.finditer(css):
                self.write(start + bound.start(), f";{bound[1]};")


def vue(path: str, text: str) -> str:
    return _Vue(path, text).code()
