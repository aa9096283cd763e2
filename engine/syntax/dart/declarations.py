"""The imports, types, functions and variables of a Dart file."""

from typing import cast

from tree_sitter import Node

from ctxdeck.engine.syntax.dart.code import Code, Tokens, at, find, is_name, type_end
from ctxdeck.engine.syntax.dart.tokens import Lexer, Token, run_of, split

_MODIFIERS = frozenset(
    ["abstract", "const", "covariant", "external", "factory", "final", "late", "static", "var"]
)
_TYPE_MODIFIERS = frozenset(["abstract", "base", "final", "interface", "sealed", "mixin"])
_CLAUSES = ("extends", "with", "implements", "on", "=")


def read(source: bytes) -> tuple[Node, list[tuple[int, dict[str, list[Node]]]]]:
    lexer, reader = Lexer(source), _Declarations()
    for comment in lexer.comments:
        reader.add("comment", comment)
    reader.all(lexer.root.children, None)
    return cast("tuple[Node, list[tuple[int, dict[str, list[Node]]]]]", (lexer.root, reader.matches))


class _Declarations(Code):
    def all(self, tokens: Tokens, holder: Token | None) -> None:
        position = 0
        while position < len(tokens):
            first, start = tokens[position], self._annotations(tokens, position)
            word = start
            while at(tokens, word).text in _TYPE_MODIFIERS and at(tokens, word + 1).text in (
                *_TYPE_MODIFIERS,
                "class",
            ):
                word += 1
            keyword = "" if holder or at(tokens, word + 1).type == "(" else at(tokens, word).text
            if keyword in ("import", "export", "part", "library"):
                end = find(tokens, word, ";") + 1
                self._directive(tokens[word:end])
            elif keyword in ("class", "mixin", "enum", "extension"):
                end = find(tokens, word, "{", ";") + 1
                self._type(first, tokens[word:end])
            elif keyword == "typedef":
                end = find(tokens, word, ";") + 1
                self._alias(first, tokens[word + 1 : end])
            else:
                end = self._member(tokens, first, start, holder)
            position = max(end, position + 1)

    def _annotations(self, tokens: Tokens, position: int) -> int:
        while at(tokens, position).type == "@" and position + 1 < len(tokens):
            end = position + 2
            while at(tokens, end).type == ".":
                end += 2
            end += at(tokens, end).type == "(" and tokens[end].start_byte == tokens[end - 1].end_byte
            self.add("decorator", run_of(tokens[position:end]))
            self.read(tokens[position + 1 : end])
            position = end
        return position

    def _directive(self, tokens: Tokens) -> None:
        words, node = [token.text for token in tokens], run_of(tokens)
        module = at(tokens, find(tokens, 0, "string"))
        if module.type != "string":
            return
        role = "export" if words[0] == "export" else "import"
        if "as" in words:
            self.add(role, node, {"module": module, "as": tokens[min(words.index("as") + 1, len(words) - 1)]})
        elif "show" in words:
            for name in filter(is_name, tokens[words.index("show") + 1 :]):
                self.add(role, node, {"module": module, "name": name})
        else:
            self.add(role, node, {"module": module, "all": node})
        if words[0] == "part" and words[1] != "of":
            self.add("export", node, {"module": module, "all": node})

    def _type(self, first: Token, tokens: Tokens) -> None:
        keyword, *head = tokens
        body = head.pop() if head else keyword
        if keyword.text == "extension" and at(head, 0).text != "type":
            words = [token.text for token in head]
            extended = head[words.index("on") + 1 :] if "on" in words else []
            if extended:
                self.add(
                    "extension", first.through(body, [body]), {"name": self.type(extended), "body": body}
                )
                self.all(body.children, extended[0])
            return
        head = [token for token in head if token.text not in ("type", "const")]
        if not head:
            return
        role = "enum" if keyword.text == "enum" else "class"
        self.add(
            role, first.through(body, [body]), {"name": head[0], "body": body if body.type == "{" else None}
        )
        if at(head, 1).type == "<>":
            self.type_parameters(head[1])
        for position, token in enumerate(head):
            base = head[position + 1 : type_end(head, position + 1)] if token.text in (*_CLAUSES, ",") else []
            if written := self.type(base):
                self.add("base", written)
        members = body.children
        if role == "enum":
            end = find(members, 0, ";")
            for part in split(members[:end]):
                if is_name(name := at(part, start := self._annotations(part, 0))):
                    self.add("field", run_of(part), {"name": name})
                    self.read(part[start + 1 :])
            members = members[end + 1 :]
        self.all(members, head[0])

    def _alias(self, first: Token, tokens: Tokens) -> None:
        equals = find(tokens, 0, "=")
        if names := list(filter(is_name, tokens[:equals])):
            self.add(
                "alias",
                first.through(tokens[-1]),
                {"name": names[-1], "type": self.type(tokens[equals + 1 : -1])},
            )

    def _member(self, tokens: Tokens, first: Token, start: int, holder: Token | None) -> int:
        while at(tokens, start).text in _MODIFIERS:
            start += 1
        name = type_end(tokens, start)
        if not is_name(at(tokens, name)) or at(tokens, start).text in ("get", "set", "operator"):
            name = start
        if not is_name(at(tokens, name)):
            return start
        word, after = tokens[name].text, at(tokens, name + 1)
        written = self.type(tokens[start:name])
        if word in ("get", "set") and is_name(after):
            return self.function("function", tokens, first, name + 1, {"type": written, "property": after})
        if word == "operator" and (brackets := find(tokens, name, "(")) < len(tokens):
            operator = run_of(tokens[name:brackets])
            return self.function("function", tokens, first, brackets - 1, {"name": operator, "type": written})
        if holder and word == holder.text and after.type == "." and is_name(at(tokens, name + 2)):
            return self.function("function", tokens, first, name + 2, {"type": tokens[name]})
        if after.type in ("(", "<>"):
            role = "constructor" if holder and word == holder.text else "function"
            return self.function(role, tokens, first, name, {"type": written})
        end = find(tokens, name, ";")
        parts = split(tokens[name:end])
        for part in parts:
            node = first.through(tokens[min(end, len(tokens) - 1)], part) if len(parts) == 1 else run_of(part)
            self.add("variable", node, {"name": part[0], "type": written, "value": self.value(part[2:])})
            self.read(part[2:])
        return end + 1
