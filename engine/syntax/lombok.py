"""The methods that Lombok's annotations add to a Java class. Each stands on the line of its field."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.details import as_json
from ctxdeck.engine.syntax.facts import Detail, Reference, Symbol
from ctxdeck.engine.syntax.scan import Scan
from ctxdeck.engine.syntax.scopes import Definition
from ctxdeck.engine.syntax.symbols import Symbols

_ANNOTATION = re.compile(r"@(?:lombok\.(?:experimental\.)?)?(\w+)(.*)", re.DOTALL)
_IS_PREFIX = re.compile(r"^is(?=[A-Z])")


def generate(scan: Scan, symbols: Symbols) -> list[Reference]:
    """Adds them to the symbols, and gives their uses of the fields."""
    if b"lombok" not in scan.source:
        return []
    holders = [each for each in scan.definitions if each.kind in ("class", "enum")]
    return [use for holder in holders for use in _Class(scan, symbols, holder).generate()]


class _Class:
    def __init__(self, scan: Scan, symbols: Symbols, holder: Definition) -> None:
        self._scan = scan
        self._symbols = symbols
        self._holder = holder
        self._position = holder.symbol
        self._annotations = self._annotations_of(holder)
        self._written = {
            (each.name, len(each.parameters)) for each in holder.children if each.kind == "method"
        }

    def _annotations_of(self, definition: Definition) -> dict[str, str]:
        found = (_ANNOTATION.match(self._scan.text(node)) for node in definition.decorators)
        return {each[1]: each[2] for each in found if each}

    def generate(self) -> Iterator[Reference]:
        builder = self._builder()
        for field in self._holder.children:
            if field.kind != "field" or "type" not in field.captures:
                continue
            modifiers = self._scan.source[field.start : field.name_start].split()
            own, written = self._annotations_of(field), self._scan.text(field.captures["type"][0])
            annotations = own if b"static" in modifiers else self._annotations | own
            for name, result, taken in self._accessors(
                field.name, written, annotations, b"final" in modifiers
            ):
                if (name, len(taken)) not in self._written:
                    method = self._add_method(self._position, field, name, result, taken)
                    kind = facts.WRITE if taken else facts.READ
                    yield Reference((facts.THIS, field.name), method, kind, [field.line])
            if builder >= 0 and b"static" not in modifiers:
                result = self._symbols.symbols[builder].name
                method = self._add_method(builder, field, field.name, result, (written,))
                yield Reference((self._holder.name, field.name), method, facts.WRITE, [field.line])

    def _accessors(
        self, field: str, written: str, annotations: dict[str, str], is_final: bool
    ) -> Iterator[tuple[str, str, tuple[str, ...]]]:
        """Each one's name, result and parameter types."""

        def has(annotation: str, *implied_by: str) -> bool:
            is_asked = any(each in annotations for each in (annotation, *implied_by))
            return is_asked and "NONE" not in annotations.get(annotation, "")

        options = annotations.get("Accessors", "").replace(" ", "")
        is_fluent, is_flag = "fluent=true" in options, written == "boolean"
        is_chained = "chain=true" in options or (is_fluent and "chain=false" not in options)
        stem = _IS_PREFIX.sub("", field) if is_flag else field
        stem = stem[0].upper() + stem[1:]
        if has("Getter", "Data") or ("Value" in self._annotations and has("Getter", "Value")):
            yield field if is_fluent else ("is" if is_flag else "get") + stem, written, ()
        if has("Setter", "Data") and not is_final:
            yield (
                field if is_fluent else "set" + stem,
                self._holder.name if is_chained else "void",
                (written,),
            )
        if has("With"):
            yield "with" + stem, self._holder.name, (written,)

    def _builder(self) -> int:
        """The position of the builder's class, or -1."""
        holder, options = (
            self._holder,
            self._annotations.get("Builder", self._annotations.get("SuperBuilder")),
        )
        if options is None:
            return -1
        name = holder.name + "Builder"
        declared = next((each for each in holder.children if each.name == name), None)
        if declared:
            builder = declared.symbol
        else:
            builder = self._add(Symbol(name, "class", self._position), holder, f"class {name}")
        self._add_method(builder, holder, "build", holder.name, ())
        for method in ("builder", "toBuilder") if "toBuilder" in options else ("builder",):
            if (method, 0) not in self._written:
                self._add_method(self._position, holder, method, name, ())
        return builder

    def _add_method(
        self, parent: int, place: Definition, name: str, result: str, taken: tuple[str, ...]
    ) -> int:
        count, value = len(taken), (facts.TYPED + result,)
        symbol = Symbol(
            name, "method", parent, 0, value, required=count, allowed=count, parameter_types=taken
        )
        parameter = f"{taken[0]} {place.name}" if taken else ""
        return self._add(symbol, place, f"{result} {name}({parameter})", result, [place.name] * count)

    def _add(
        self,
        symbol: Symbol,
        place: Definition,
        signature: str,
        result: str = "",
        names: list[str] | None = None,
    ) -> int:
        line = place.line
        detail = Detail(line, line, line, signature, "Generated by Lombok.", result, "public")
        if names is not None:
            detail = replace(detail, complexity=1, parameter_count=len(names), parameters=as_json(names))
        self._symbols.symbols.append(symbol)
        self._symbols.details.append(detail)
        return len(self._symbols.symbols) - 1
