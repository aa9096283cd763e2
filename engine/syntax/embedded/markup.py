"""What Vue, Svelte and Astro have in common: scripts, and markup that becomes TypeScript statements.

The markup becomes a block that is labelled with the component's name. A tag of a component becomes `new Name`,
and an element that declares variables becomes a block.
"""

import re
from typing import NamedTuple

_NEXT = re.compile(r"<!--|<(/?)([A-Za-z][^\s/>]*|(?=>))|\{")
_ATTRIBUTE = re.compile(r"\s*(?:(/?>|\Z)|(\{)|([^\s=>{]+?)(?=[\s=>{]|/>|\Z)(\s*=\s*)?|.)")
_UNQUOTED = re.compile(r"(?:[^\s>/]|/(?!>))*")
_IN_QUOTES = {quote: re.compile(rf"[{{{quote}]|\Z") for quote in "'\""}
_JAVASCRIPT = re.compile(
    r"""[{}`]|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|//.*|/\*[\s\S]*?(?:\*/|\Z)"""
    r"|(?:[(,?:&|\[]|=>?|\breturn)\s*+(?:(?P<tag>(?=<[A-Za-z>]))|/(?![/*>])(?:[^/\\\n]|\\.){1,200}/)"
)
_IN_TEMPLATE = re.compile(r"\\.|`|\$\{")
_STARTS_WITH_TAG = re.compile(r"(?:\s|//.*+|/\*[\s\S]*?\*/)*+(?=<[A-Za-z>])")
_COMMENT_AT_END = re.compile(r"(?:^|(?<=\s))//.*\Z")
_NOT_CODE = re.compile(r"json|importmap|template|html|coffee")
_VOID = re.compile(r"area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr")
_MAX_NESTING = 60

NAME = re.compile(r"[A-Za-z_$][\w$]*(?:\.[A-Za-z_$][\w$]*)*")


class Attribute(NamedTuple):
    name: str
    at: int
    value: str | None
    value_at: int


def pascal_case(name: str) -> str:
    return "".join(word[0].upper() + word[1:] for word in re.findall(r"[^\W_]+", name))


def flat(code: str) -> str:
    return " ".join(code.split())


def without_last_comment(code: str) -> str:
    """It would hide what is written after it on its line."""
    return _COMMENT_AT_END.sub("", code)


def statement(expression: str) -> str:
    code = without_last_comment(expression.replace("...", "", expression.lstrip().startswith("...")))
    return f"({code});" if code.lstrip().startswith("{") else f"{code};"


class Markup:
    """One pass over one file. A subclass says what its braces and attributes mean."""

    braces_in_tags = True
    braces_in_quotes = False
    tags_in_code = False

    def __init__(self, path: str, text: str) -> None:
        self.text = text
        self.at = 0
        self._path = path
        self._parts: list[str] = []
        self._written_to = 0
        self._nesting = 0
        self.open: list[tuple[str, str]] = []
        """The elements and blocks around this place, each with the code that ends it."""
        self._stretch: tuple[int, int] | None = None
        self._stretches: list[tuple[int, int]] = []
        self._markup_end = 0

    def code(self) -> str:
        self._children()
        self.close_to(0)
        self._end_stretch()
        *folders, file = self._path.split("/")
        stem = file.rpartition(".")[0]
        name = pascal_case(folders[-1] if stem == "index" and folders else stem)
        label = f"{name if name[:1].isalpha() else 'Component' + name}: {{"
        if not self._stretches:
            return label + "}" + "".join(self._parts)
        self._parts[max(self._stretches)[1]] = ";" + label
        return "".join(self._parts)

    @property
    def is_in_code(self) -> bool:
        return self._nesting > 0

    def write(self, at: int, code: str) -> None:
        """Puts code on the line of a place. The lines that it spans must be those of the text there."""
        if (lines := self.text.count("\n", self._written_to, at)) > 0:
            self._parts.append("\n" * lines)
        at = max(at, self._written_to)
        for _ in range(code.count("\n")):
            at = self.text.find("\n", at) + 1
        self._parts.append(code)
        self._written_to = at

    def close_to(self, depth: int) -> None:
        while len(self.open) > depth:
            self.write(self.at, self.open.pop()[1])

    def close(self, name: str) -> None:
        for depth in reversed(range(max(0, len(self.open) - _MAX_NESTING), len(self.open))):
            if self.open[depth][0] == name:
                self.close_to(depth)
                break

    def braces(self) -> None:
        """Reads from an opening brace in the text or in a tag."""
        start = self.at + 1
        self.write(start, statement(self.expression(start)))

    def element(self, tag: str, at: int, attributes: list[Attribute]) -> str:
        """Writes what a tag's attributes use, and gives the code that ends the element."""
        return ""

    def component(self, tag: str) -> str:
        return tag if NAME.fullmatch(tag) and (tag[0].isupper() or "." in tag) else ""

    def is_script(self) -> bool:
        """Whether a script element at this place is the component's code."""
        return not self.open

    def expression(self, start: int) -> str:
        """The code up to the closing brace, which is passed."""
        text, depth, parts, self.at = self.text, 1, [], start
        self._nesting += 1
        nests = self._nesting < _MAX_NESTING
        leading = _STARTS_WITH_TAG.match(text, start) if self.tags_in_code else None
        while depth and (token := leading or _JAVASCRIPT.search(text, self.at)):
            self.at = token.end()
            if (leading or token.lastgroup) and self.tags_in_code and nests:
                parts += [text[start : self.at], self._nested_markup()]
                start = self.at
            elif token[0] == "`" and nests:
                self._pass_template()
            else:
                depth += (token[0] == "{") - (token[0] == "}")
            leading = None
        self._nesting -= 1
        if depth and self._nesting:
            self.at = len(text)
            return ""
        if depth:
            # An unclosed brace, as while typing, costs the markup from there to the next script.
            script = text.find("\n<script", start)
            self.at = len(text) if script < 0 else script
            return ""
        return "".join(parts) + text[start : self.at - 1]

    def _pass_template(self) -> None:
        while token := _IN_TEMPLATE.search(self.text, self.at):
            self.at = token.end()
            if token[0] == "`":
                return
            if token[0] == "${":
                self.expression(self.at)

    def _nested_markup(self) -> str:
        outer = self._parts, self._written_to, self.open
        self._parts, self._written_to, self.open = [], self.at, []
        self._children(only_one=True)
        self.write(self.at, "")
        code = "".join(self._parts)
        self._parts, self._written_to, self.open = outer
        return f"(() => {{{code}}})"

    def _children(self, *, only_one: bool = False) -> None:
        while found := _NEXT.search(self.text, self.at):
            self.at = found.start()
            if found[0] == "<!--":
                self._pass("-->")
            elif found[0] == "{":
                self._start_stretch()
                self.braces()
                self._markup_end = self.at
            elif found[1]:
                self.close(found[2])
                self.at = self._markup_end = found.end() + self.text.startswith(">", found.end())
            else:
                self._tag(found[2], found.end())
            if only_one and not self.open:
                return
        self.at = len(self.text)

    def _pass(self, ending: str) -> int:
        """Moves past an ending, and gives where it starts."""
        end = self.text.find(ending, self.at)
        end = len(self.text) if end < 0 else end
        self.at = min(len(self.text), end + len(ending))
        return end

    def _tag(self, tag: str, after_name: int) -> None:
        start, is_raw = self.at, tag in ("script", "style")
        if is_raw and not self.is_in_code and self.text.endswith("\n", 0, start) and not self.tags_in_code:
            # One that starts a line is not inside the markup, whatever was left open.
            self.close_to(0)
        if self.open or not is_raw:
            self._start_stretch()
        if name := self.component(tag):
            self.write(start, f"new {name};")
        self.at = after_name
        attributes, is_closed = self._attributes()
        if is_raw:
            self._raw(tag, attributes, is_closed)
            return
        self.open.append((tag, self.element(tag, start, attributes)))
        if is_closed or _VOID.fullmatch(tag):
            self.close(tag)
        self._markup_end = self.at

    def _raw(self, tag: str, attributes: list[Attribute], is_closed: bool) -> None:
        start = self.at
        code = "" if is_closed else self.text[start : self._pass(f"</{tag}")]
        kind = " ".join(each.value or "" for each in attributes if each.name in ("type", "lang"))
        if tag == "script" and self.is_script() and not _NOT_CODE.search(kind):
            self.script(start, code)
        elif tag == "style":
            self.style(start, code)

    def script(self, start: int, code: str) -> None:
        self._end_stretch()
        self.write(start, without_last_comment(code))

    def style(self, start: int, css: str) -> None:
        """Writes what a style sheet uses."""

    def _attributes(self) -> tuple[list[Attribute], bool]:
        text, attributes = self.text, []
        while (found := _ATTRIBUTE.match(text, self.at)) and found[1] is None:
            self.at = found.end()
            if found[2] and self.braces_in_tags:
                self.at -= 1
                self.braces()
            elif found[3]:
                self.named(found[3], found.start(3), has_value=bool(found[4]))
                start = self.at + text.startswith(("'", '"'), self.at)
                attributes.append(
                    Attribute(found[3], found.start(3), self._value() if found[4] else None, start)
                )
        self.at = found.end() if found else len(text)
        return attributes, bool(found and found[1] == "/>")

    def named(self, attribute: str, at: int, *, has_value: bool) -> None:
        """Writes what an attribute's own name uses."""

    def _value(self) -> str:
        text, start = self.text, self.at
        quote = text[start : start + 1]
        if quote == "{" and self.braces_in_tags:
            self.braces()
            return ""
        if quote not in _IN_QUOTES:
            unquoted = _UNQUOTED.match(text, start)
            self.at = unquoted.end() if unquoted else start
            return text[start : self.at]
        self.at += 1
        while (
            self.braces_in_quotes and (found := _IN_QUOTES[quote].search(text, self.at)) and found[0] == "{"
        ):
            self.at = found.start()
            self.braces()
        return text[start + 1 : self._pass(quote)]

    def _start_stretch(self) -> None:
        """Scripts may part the markup. Each stretch is a block, and the longest stands for the component."""
        if self._stretch is None:
            self.write(self.at, ";{")
            self._stretch = self.at, len(self._parts) - 1

    def _end_stretch(self) -> None:
        if self._stretch:
            self.write(self._markup_end, "}")
            self._stretches.append((self._markup_end - self._stretch[0], self._stretch[1]))
            self._stretch = None
