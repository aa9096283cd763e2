"""A file's definitions as symbols for the graph."""

import re
from itertools import starmap, zip_longest

from msgspec.structs import replace

from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.details import Header, assigned_detail
from ctxdeck.engine.syntax.expressions import FIXTURE_DECORATOR, NULL, Expressions
from ctxdeck.engine.syntax.facts import NOTHING_KNOWN, Detail, Expr, Symbol
from ctxdeck.engine.syntax.grammar import Captures
from ctxdeck.engine.syntax.languages import Language
from ctxdeck.engine.syntax.scan import Occurrence, Scan
from ctxdeck.engine.syntax.scopes import CALLABLE_KINDS, TYPE_KINDS, Definition, Scope

_HIDDEN_KINDS = ("namespace", "extension", "type_parameter")
_PROPERTY_DECORATOR = re.compile(r"@[\w.]*(?:property|\.setter|\.deleter)$")
_TEST_DECORATOR = re.compile(
    r"(?:@|#?\[)(?:[\w:.]*(?:[Tt]est|TestCase|TestMethod|Fact|Theory)\b|cfg\(test\))"
)
_UNINFORMATIVE = frozenset(
    {(facts.TYPED + name,) for name in ("any", "Any", "t.Any", "typing.Any", "unknown")}
)
_OVERLOAD = frozenset({"@overload", "@typing.overload", "@t.overload", "@typing_extensions.overload"})
_OWN = ((facts.THIS,), (facts.THIS_TYPE,))
_HOLDS_METHODS = TYPE_KINDS | {"extension", "variable"}
_MAX_RETURNS = 6
_MAX_UNION_CHARS = 200


class Symbols:
    def __init__(self, scan: Scan, expressions: Expressions, language: Language) -> None:
        self._scan = scan
        self._expressions = expressions
        self._language = language
        self.symbols: list[Symbol] = []
        self.details: list[Detail | None] = []
        self.assigned: dict[int, Detail] = {}
        self.default_export = ""
        self.wraps_default = False
        self._sigil = "$" * language.this.startswith("$")
        self._by_name: dict[tuple[int, str], int] = {}
        self._signature_only: set[int] = set()
        for definition in scan.definitions:
            definition.symbol = self._add(definition)
        for found in scan.attributes:
            self._add_attribute(found)
        for found in scan.exports:
            self._add_wrapped_default(found)

    def _add(self, definition: Definition) -> int:
        header = Header(self._scan, definition, self._language)
        parent = definition.outer.symbol if definition.outer else -1
        symbol, parameters = self._symbol(definition, header, parent)
        detail = None if symbol.flags & facts.HIDDEN else header.detail(parameters, header.first_line())
        if b"default" in header.words and b"export" in header.words:
            self.default_export = symbol.name
        key = (parent, symbol.name)
        position = self._by_name.get(key, -1)
        if position < 0 or not self._merge(position, symbol, detail):
            if position >= 0 and parent < 0 and definition.node.start_point[1] and self._language.indented:
                symbol = replace(symbol, flags=symbol.flags | facts.FALLBACK)
            position = self._by_name[key] = len(self.symbols)
            self.symbols.append(symbol)
            self.details.append(detail)
        if "signature" in definition.captures or not _OVERLOAD.isdisjoint(header.decorator_texts):
            self._signature_only.add(position)
        else:
            self._signature_only.discard(position)
        return position

    def _merge(self, position: int, symbol: Symbol, detail: Detail | None) -> bool:
        """Folds a second assignment, or what follows an overload signature, into the earlier symbol."""
        earlier, shown = self.symbols[position], self.details[position]
        if earlier.kind != symbol.kind or earlier.owner != symbol.owner:
            return False
        if (earlier.flags ^ symbol.flags) & facts.DISTINCT:
            return False
        if symbol.kind in ("variable", "field"):
            if earlier.value in (NULL, NOTHING_KNOWN):
                self.symbols[position] = replace(earlier, value=symbol.value)
            return True
        if position not in self._signature_only or shown is None or detail is None:
            return False
        value = earlier.value if symbol.value in _UNINFORMATIVE or not symbol.value else symbol.value
        types = tuple(starmap(_either, zip_longest(earlier.parameter_types, symbol.parameter_types)))
        types = symbol.parameter_types if self._language.overloads else types
        self.symbols[position] = replace(
            symbol, value=value, flags=symbol.flags | earlier.flags, parameter_types=types
        )
        self.details[position] = replace(detail, start=shown.start, doc=detail.doc or shown.doc)
        return True

    def _symbol(self, definition: Definition, header: Header, parent: int) -> tuple[Symbol, list[str]]:
        expressions, captures, kind = self._expressions, definition.captures, definition.kind
        flags = self._flags(definition, header, parent)
        owner = definition.owner
        if kind not in CALLABLE_KINDS:
            value = expressions.declared(captures, definition.parent or definition)
            bases = tuple(expressions.type_text(node) for node in definition.bases)
            if "anonymous" in captures:
                bases = (definition.name,)
            if "value" in captures and kind == "variable" and value[-1] in (facts.INDEX, facts.UNKNOWN):
                value = self._aliased_type(definition) or value
            wraps = (
                self._wrapped(captures, definition.parent or definition) if value[-1] == facts.CALL else ()
            )
            if "fallback" in captures:
                wraps = (facts.TYPED + expressions.type_text(captures["fallback"][0]),)
            return Symbol(definition.name, kind, parent, flags, value, bases, owner, wraps=wraps), []
        parameters = definition.parameters
        if parameters and (expressions.receiver(definition) or "receiver" in parameters[0][2]):
            parameters = parameters[1:]
        if parameters and "extended" in parameters[0][2]:
            owner, parameters = expressions.type_text(parameters[0][2]["type"][0]), parameters[1:]
            flags |= facts.EXTENDS
        types = tuple([self._parameter_type(c) for _, _, c in parameters])
        required = allowed = 0
        if self._language.overloads:
            texts = [self._scan.text(node) for _, node, _ in parameters]
            rests = [
                ("rest" in c or "..." in text) for (_, _, c), text in zip(parameters, texts, strict=True)
            ]
            optional = [
                ("optional" in c or "=" in text) for (_, _, c), text in zip(parameters, texts, strict=True)
            ]
            required = sum(not (a or b) for a, b in zip(rests, optional, strict=True))
            allowed = facts.ANY_NUMBER if any(rests) else len(parameters)
        if kind == "function" and (owner or (definition.outer and definition.outer.kind in _HOLDS_METHODS)):
            kind = "method"
        value = self._returned(definition)
        types = types if any(types) else ()
        symbol = Symbol(definition.name, kind, parent, flags, value, (), owner, required, allowed, types)
        return symbol, [name for name, _, _ in parameters]

    def _parameter_type(self, captures: Captures) -> str:
        if "type" in captures:
            return self._expressions.type_text(captures["type"][0])
        spread = captures.get("spread")
        return f"({self._expressions.type_text(spread[0])}){facts.ELEMENT_TYPE}" if spread else ""

    def _aliased_type(self, definition: Definition) -> Expr:
        """In Python, `Name = Optional[Other]` and `Name = One | Other` are aliases of types."""
        name, captures = definition.name, definition.captures
        if "subscriptable" not in captures or not name.lstrip("_")[:1].isupper() or name.isupper():
            return ()
        text = self._expressions.type_text(captures["value"][0])
        return (f"{facts.TYPED}type[{text}]",) if text.endswith("]") or " | " in text else ()

    def _flags(self, definition: Definition, header: Header, parent: int) -> int:
        captures, kind = definition.captures, definition.kind
        flags = self.symbols[parent].flags & facts.TEST if parent >= 0 else 0
        if kind in _HIDDEN_KINDS or "hidden" in captures:
            flags |= facts.HIDDEN
        if kind in ("test", "handler", "extension") or "unbound" in captures:
            flags |= facts.UNBOUND
        if kind == "test":
            flags |= facts.TEST
        if header.words or "exported" in captures:
            if b"export" in header.words or "exported" in captures:
                flags |= facts.EXPORTED
            if header.is_file_only():
                flags |= facts.FILE_ONLY
            if b"get" in header.words or b"set" in header.words:
                flags |= facts.PROPERTY * self._language.accessors
        for text in header.decorator_texts:
            flags |= facts.PROPERTY if _PROPERTY_DECORATOR.match(text) else 0
            flags |= facts.PROVIDES if FIXTURE_DECORATOR.match(text) else 0
            flags |= facts.TEST if _TEST_DECORATOR.match(text) else 0
        if "property" in captures:
            flags |= facts.PROPERTY
        if "distinct" in captures:
            flags |= facts.DISTINCT
        if "reopens" in captures or b"partial" in header.words:
            flags |= facts.OPEN
        return flags

    def _returned(self, function: Definition) -> Expr:
        """The declared type; or else what every return statement gives, if they agree."""
        expressions = self._expressions
        if "type" in function.captures:
            text = expressions.type_text(function.captures["type"][0])
            first = function.parameters[0][2].get("type") if function.parameters else None
            if first and expressions.receiver(function) and expressions.type_text(first[0]) == text:
                return (facts.THIS,)
            return (facts.TYPED + text,)
        if "value" in function.captures:
            return expressions.of(function.captures["value"][0], function)
        # Any other place, such as an argument's, says less than the function's own body.
        if self._scan.expected and (expected := expressions.expected_result(function))[1:] == (facts.CALL,):
            return expected
        if len(function.returns) > _MAX_RETURNS:
            return ()
        returned: Expr = ()
        for node, scope in function.returns:
            value = expressions.of(node, scope)
            if value != NULL:
                if value[0] == facts.UNKNOWN or returned not in ((), value):
                    return ()
                returned = value
        return returned

    def _add_attribute(self, found: Occurrence) -> None:
        """Assignments such as `self.store = Store()`, and the keys of a variable's object, make fields."""
        expressions, captures, scope = self._expressions, found.captures, found.scope
        if "object" in captures and expressions.of(captures["object"][0], scope) not in _OWN:
            return
        method = scope.function
        while method and method.outer and method.outer.kind in CALLABLE_KINDS:
            method = method.outer
        holder = method.outer if method and method.outer else method or scope.definition
        # A method that is written outside its table gives its fields to that table.
        owner = method.owner if method and "owned" in captures else ""
        if "owned" in captures and not owner and holder is method:
            return
        if holder is None or (found.role == "entry" and (holder is not scope or holder.kind != "variable")):
            return
        named = captures["name"][0] if "name" in captures else found.node
        name = self._scan.text(named).removeprefix(self._sigil)
        parent, value = holder.symbol, expressions.declared(captures, scope)
        flags = facts.ASSIGNED | self.symbols[parent].flags & facts.TEST
        parent, key = (-1, f"{owner}.{name}") if owner else (parent, name)
        symbol = Symbol(
            name, "field", parent, flags, value, owner=owner, wraps=self._wrapped(captures, scope)
        )
        position = self._by_name.setdefault((parent, key), len(self.symbols))
        if position == len(self.symbols):
            self.symbols.append(symbol)
            self.details.append(None)
            self.assigned[position] = assigned_detail(self._scan, found, named, self._language)
        elif value != (facts.THIS, name):
            self._merge(position, symbol, None)

    def _add_wrapped_default(self, found: Occurrence) -> None:
        """`export default memo(Panel)` counts as a variable, so that its users lead to what it wraps."""
        if "as" not in found.captures and (wraps := self._wrapped(found.captures, found.scope)):
            value = self._expressions.declared(found.captures, found.scope)
            self.symbols.append(Symbol(facts.DEFAULT, "variable", -1, facts.HIDDEN, value, wraps=wraps))
            self.details.append(None)
            self.wraps_default = True

    def _wrapped(self, captures: Captures, scope: Scope) -> Expr:
        return self._expressions.wrapped(captures["value"][0], scope) if "value" in captures else ()


def _either(earlier: str | None, later: str | None) -> str:
    """What overload signatures take at one position."""
    if not earlier or not later or later in earlier or len(earlier) > _MAX_UNION_CHARS:
        return earlier or later or ""
    return " | ".join(
        f"({text})" if text.startswith(("(", "<")) and "=>" in text else text for text in (earlier, later)
    )
