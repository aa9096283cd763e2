"""Reads the expressions that matter to resolution: chains of names, calls and subscripts.

All our languages spell those nearly alike, so they are read from the text. The query marks the calls and
casts inside them, and those are stepped over as wholes.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from operator import attrgetter

from tree_sitter import Node

from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import NOTHING_KNOWN, Expr
from ctxdeck.engine.syntax.grammar import Captures
from ctxdeck.engine.syntax.languages import Language
from ctxdeck.engine.syntax.narrowing import TypeTest, called_test, marked_tests, ranges_of
from ctxdeck.engine.syntax.scan import Occurrence, Scan
from ctxdeck.engine.syntax.scopes import Binding, Definition, Scope

_MAX_STEPS = 40
_MAX_DEPTH = 50
_MAX_WRAPPERS = 5
_MAX_TYPE_CHARS = 1200
_MAX_ITEMS = 8
_MAX_TESTS = 64
_MAX_PATH_BYTES = 100

_NAME = rb"(?:[A-Za-z_$#\x80-\xff]|@@?)[\w$\x80-\xff]*+"
_DOTTED = re.compile(rb"[A-Za-z_]\w*+(?:\.[A-Za-z_]\w*+)*+")
_PATH_BACKWARDS = re.compile(rb"(?:(?:\.|::)\w*)*")
_ROOT = rb"(\\|::)?(%s)"
_PREFIX = re.compile(rb"(?:await|try[?!]?|new|mut|typename)\s+|[&*(]\s*")
_AWAITS = (b"await ", b"(await ")
_SLICE = re.compile(rb"[\w .+-]*:(?!:\w)")
_MEMBER_FOLLOWS = re.compile(rb"\s*[?!]?\.")
# A member that no dot can reach, as in `schema["~standard"]`.
_QUOTED_MEMBER = re.compile(rb"""["'](~\w+|[A-Za-z]\w*-[\w-]+)["']\]""")
_CHARACTER = re.compile(rb"'(?:[^'\\]|\\\w+|\\.)'")
_STEP = (
    rb"(?:\s|//.*|#\s.*|/\*.*?\*/)*+(?:(?:[?&]?\.|\??->|::%s|\\)\s*(?:<[^()]*>)?(%s)|(\[|(?:::)?<)|[)?!]|\Z)"
)
_BRACKETS = re.compile(rb"[\[\]]|<|(?<![=-])>")
_TYPE_NOISE = re.compile(r"(?<![:\w])//.*|/\*[\s\S]*?\*/|`\w+:\"[^`]*`")
_NEXT_FIELD = re.compile(r"(?<=[\w>\])}'\"])[ \t\r]*\n\s*(?=(?!extends\b)[\w$*])")
_LITERAL = re.compile(
    rb"(?P<string>[A-Za-z@$]{0,2}[\"'`])|(?P<number>-?\d)|(?P<collection>[\[{/%])"
    rb"|(?P<bool>(?:[Tt]rue|[Ff]alse)\b)|(?P<null>(?:None|null|nil|undefined|nullptr|NULL)\b)"
    rb"|(?P<function>(?:lambda|function|func|fn)\b(?=\s*[\w:*]|\s*\(.*\)[^.(\n]*(?:\{|=>)))"
)
_WORDS = {
    **dict.fromkeys(("None", "null", "nil", "undefined", "nullptr", "NULL"), (facts.LITERAL + "null",)),
    **dict.fromkeys(("True", "true", "False", "false"), (facts.LITERAL + "bool",)),
}
_INFERRED_TYPES = frozenset(
    {"var", "auto", "val", "_", "Final", "TypeAlias", "t.TypeAlias", "typing.TypeAlias"}
)

FIXTURE_DECORATOR = re.compile(r"@(?:\w+\.)?fixture\b")
NULL: Expr = _WORDS["null"]


class Expressions:
    def __init__(self, scan: Scan, language: Language) -> None:
        self._scan = scan
        self._source = scan.source
        self._explicit_self = language.explicit_this
        self._words: dict[str, Expr] = {
            **_WORDS,
            **dict.fromkeys(language.this.split(), (facts.THIS,)),
            language.base: (facts.SUPER,),
        }
        name = _NAME + rb"[?!]?" * language.bare_calls
        self._root_pattern = re.compile(_ROOT % name)
        self._step_pattern = re.compile(_STEP % (b"?" * (":" in language.selectors.split()), name))
        self._bare_calls = language.bare_calls
        self._has_objects = language.family == "js"
        self._has_characters = language.overloads
        self._depth = 0
        self._has_fixtures = language.fixtures
        # By start, from the shortest to the longest. A cast outranks a call of the same extent.
        self._wholes: dict[int, tuple[list[int], list[Occurrence]]] = {}
        found_in_order = sorted(scan.calls + scan.casts, key=attrgetter("node.end_byte"))
        for found in found_in_order:
            start, end = found.node.byte_range
            if start in self._wholes:
                ends, wholes = self._wholes[start]
                ends.append(end)
                wholes.append(found)
            else:
                self._wholes[start] = [end], [found]
        self._calls_by_end = {call.node.end_byte: call for call in scan.calls}
        self._copiers = {
            tuple(name.split(".")): (method, facts.CALL) if method else ()
            for name, _, method in (each.partition("=") for each in language.copiers.split())
        }
        self._places = {found.node.byte_range: found for found in scan.expected}
        self._callbacks = {found.scope: found for found in scan.expected if "body" in found.captures}
        self._expected: dict[tuple[int, int], Expr] = {}
        for test in (*marked_tests(scan), *self._called_tests(language.type_test.encode())):
            self._narrow(test)
        # Inner calls first, so that a long chain never recurses far.
        for found in found_in_order:
            if found.role != "cast":
                self.callee(found)

    def _called_tests(self, function: bytes) -> Iterator[TypeTest]:
        """Found in the text, since a query would have to compare the name of every call."""
        for found in re.finditer(function + rb"\(", self._source) if function else ():
            for call in self._wholes.get(found.start(), ((), ()))[1][:1]:
                if call.role == "call" and (test := called_test(self._scan, call)):
                    yield test

    def _narrow(self, test: TypeTest) -> None:
        scope, at = test.scope, test.node.start_byte
        # A type that a local variable holds is not known.
        types = (self.binding(each.partition(".")[0], scope, at) for each in test.types)
        if all(each is None or each.definition for each in types) and (
            binding := self.binding(test.name, scope, at)
        ):
            ranges = [(*each, facts.NARROWED + test.text) for each in ranges_of(test)]
            binding.narrowed = (*binding.narrowed, *ranges)[-_MAX_TESTS:]

    def of(self, node: Node, scope: Scope) -> Expr:
        end = node.end_byte
        return self.between(node.start_byte, end, scope, end)

    def callee(self, call: Occurrence) -> Expr:
        if not call.callee:
            captures = call.captures
            callee = captures["callee"][0] if "callee" in captures else call.node
            start = callee.start_byte if call.role == "new" else call.node.start_byte
            if "tokens" in captures:
                start = self._path_start(start)
            if "never_local" in captures:
                expr: Expr = (self._scan.text(callee),)
            else:
                expr = self.between(start, callee.end_byte, call.scope, call.node.end_byte - 1)
                # The TypeScript grammar reads `await load<T>()` as a call of `await load`.
                if expr[-1] == facts.AWAIT:
                    expr = expr[:-1]
            call.callee = expr
        return call.callee

    def _path_start(self, name: int) -> int:
        """Where the path that leads to a name begins, among tokens that have no tree."""
        floor = max(0, name - _MAX_PATH_BYTES)
        path = _PATH_BACKWARDS.match(self._source[floor:name][::-1])
        return name - path.end() if path else name

    def declared(self, captures: Captures, scope: Scope) -> Expr:
        """The value of a variable, parameter or cast: by its declared type if it has one."""
        if len(captures) == 1 and "parameter" in captures:
            return NOTHING_KNOWN
        if "literal" in captures and scope.function:
            return (facts.OBJECT,)
        if "spread" in captures:
            return (facts.TYPED + self.type_text(captures["spread"][0]),)
        if "gives" in captures:
            return (f"{facts.TYPED}() => {self.type_text(captures['gives'][0])}",)
        if "each" in captures:
            return (f"{facts.TYPED}({self.type_text(captures['each'][0])})[]",)
        if "rest" in captures or "literal" in captures:
            return (facts.LITERAL + "collection",)
        if "type" in captures and (text := self.type_text(captures["type"][0])) not in _INFERRED_TYPES:
            expr: Expr = (facts.TYPED + text + "".join(map(self.type_text, captures.get("generic", ()))),)
        elif "value" in captures:
            expr = self.of(
                captures["value"][0],
                self._scope_of(captures["inner"][0], scope) if "inner" in captures else scope,
            )
            if "otherwise" in captures and expr[0][0] in (facts.UNKNOWN, facts.LITERAL):
                other = self.of(captures["otherwise"][0], scope)
                expr = expr if other[0][0] == facts.LITERAL and expr != NULL else other
        elif "iterable" in captures:
            expr = (*self.of(captures["iterable"][0], scope), facts.ELEMENT)
        elif "module" in captures:
            expr = (facts.MODULE + self._scan.text(captures["module"][0]).strip("'\"`"),)
        elif "pattern" in captures:
            expr = self.named(self._scan.text(captures["pattern"][0]), scope, scope.end)[0]
        elif "within" in captures:
            expr = self.expected(captures["within"][0])
        elif "tag" in captures:
            expr = (facts.TYPED + "JSX.IntrinsicElements",)
        else:
            return NOTHING_KNOWN
        if "element" in captures:
            expr = (*expr, facts.INDEX)
        if "props" in captures:
            expr = (*expr, facts.PARAMETER + "0")
        if "entered" in captures:
            return (*expr, facts.ENTER)
        if "item" in captures:
            return _item(expr, captures["item"][0])
        return (*expr, self._scan.text(captures["key"][0])) if "key" in captures else expr

    def _scope_of(self, body: Node, around: Scope) -> Scope:
        """Of a callback, by its body."""
        return next(
            (one for one, found in self._callbacks.items() if found.captures["body"][0] == body), around
        )

    def type_text(self, node: Node) -> str:
        """On one line, without comments or a struct's tags."""
        text = self._scan.text(node)
        if text.isidentifier():
            return text
        if "{" in text or "/" in text:
            text = _NEXT_FIELD.sub("; ", _TYPE_NOISE.sub("", text[: 8 * _MAX_TYPE_CHARS]))
        text = " ".join(text.split()).removeprefix(": ")
        return text if len(text) <= _MAX_TYPE_CHARS else text[:_MAX_TYPE_CHARS] + "…"

    def between(self, start: int, end: int, scope: Scope, limit: int) -> Expr:
        """The expression in a range of bytes. Calls that end after `limit` are not part of it."""
        source = self._source
        if _DOTTED.fullmatch(source, start, end) and not (self._bare_calls and self.whole(start, limit)):
            first, *members = source[start:end].decode().split(".")
            root = self.named(first, scope, start)[0]
            return (*root, *members[: _MAX_STEPS - 1]) if members else root
        if self._depth > _MAX_DEPTH:
            return NOTHING_KNOWN
        self._depth += 1
        root, at = self._root(start, end, scope, limit)
        self._depth -= 1
        awaits = source.startswith(_AWAITS, start) and not self.whole(start, min(end, limit))
        expr = self._steps(root, at, end, awaits)
        return expr if len(expr) <= _MAX_STEPS else (facts.UNKNOWN, expr[-1])

    def wrapped(self, value: Node, scope: Scope) -> Expr:
        """The name that calls are wrapped around, as `f` in `memo(connect(options)(f))`."""
        for _ in range(_MAX_WRAPPERS):
            call = self._calls_by_end.get(value.end_byte)
            if call is None or call.node.start_byte != value.start_byte or "arguments" not in call.captures:
                break
            arguments = [each for each in call.captures["arguments"][0].named_children if not each.is_extra]
            if not arguments:
                break
            value = arguments[0]
            if _DOTTED.fullmatch(self._source, *value.byte_range):
                return self.of(value, scope)
        return ()

    def ending_at(self, end: int) -> Expr | None:
        """The result of the call that ends at a byte."""
        call = self._calls_by_end.get(end)
        return self.result(self.whole(call.node.start_byte, end) or call) if call else None

    def named(self, name: str, scope: Scope, at: int) -> tuple[Expr, bool]:
        """What a name stands for, and whether it is a local or a keyword rather than a symbol's name."""
        binding = self.binding(name, scope, at) if name in self._scan.bound else None
        if binding is not None and not binding.definition:
            value = binding.value or self._value(binding)
            return _narrowed(value, binding, at) if binding.narrowed else value, True
        if name in self._words:
            return self._words[name], True
        return (facts.THIS, name) if name[0] == "@" else (name,), False

    def binding(self, name: str, scope: Scope | None, at: int) -> Binding | None:
        """The local binding in force at a place: the last before it, or one that a closure sees later."""
        in_function = False
        while scope:
            bindings = scope.bindings.get(name)
            if bindings:
                for binding in reversed(bindings):
                    if binding.since <= at:
                        return self._settled(binding, bindings) if binding.reassigns else binding
                if self._explicit_self or in_function:
                    return bindings[0]
            in_function = in_function or scope.function is scope or scope.is_closure
            scope = scope.parent
        return None

    def _settled(self, binding: Binding, bindings: list[Binding]) -> Binding:
        """An assignment keeps a declared type, and assigning nothing says nothing."""
        first = bindings[0]
        if first is binding:
            return binding
        if first.definition and binding.captures and "name" in binding.captures:
            # One that is indented further is under a condition, and may leave the function as it is.
            return (
                first
                if binding.captures["name"][0].start_point[1] > first.definition.node.start_point[1]
                else binding
            )
        typed = first.captures is not None and "type" in first.captures
        value = self._value(binding)
        return first if value == NULL or (typed and value[0] == facts.UNKNOWN) else binding

    def _value(self, binding: Binding) -> Expr:
        if binding.value is None:
            binding.value = NOTHING_KNOWN
            scope = binding.scope
            if binding.position == 0 and isinstance(scope, Definition) and (own := self.receiver(scope)):
                binding.value = own
            elif (
                binding.position >= 0 and isinstance(scope, Definition) and self._is_injected(binding, scope)
            ):
                binding.value = (facts.FIXTURE + scope.parameters[binding.position][0],)
            elif binding.captures and self._depth <= _MAX_DEPTH:
                self._depth += 1
                binding.value = self._given(binding, binding.captures) or self.declared(
                    binding.captures, scope
                )
                self._depth -= 1
                # Calling a parameter is no reason to guess, even one that was taken out of an object.
                if "pattern" in binding.captures and binding.value[0] == facts.UNKNOWN:
                    binding.value = NOTHING_KNOWN
        return binding.value

    def takes_fixtures(self, function: Definition) -> bool:
        if not self._has_fixtures or function.function is not function:
            return False
        decorators = map(self._scan.text, function.decorators)
        return function.name.startswith("test") or any(map(FIXTURE_DECORATOR.match, decorators))

    def _is_injected(self, parameter: Binding, function: Definition) -> bool:
        is_plain = parameter.captures is not None and len(parameter.captures) == 1
        return is_plain and self.takes_fixtures(function)

    def _given(self, parameter: Binding, captures: Captures) -> Expr:
        """What the place of a callback says of a parameter that has no type of its own."""
        callback = self._callbacks.get(parameter.scope)
        if callback is None or parameter.position < 0 or "type" in captures or "rest" in captures:
            return ()
        return _then(self.expected(callback.node), f"{facts.PARAMETER}{parameter.position}")

    def expected(self, node: Node) -> Expr:
        """The value that a function or an object literal stands for, by the place where it is written."""
        span = node.byte_range
        if span not in self._expected and span in self._places and self._depth <= _MAX_DEPTH:
            self._expected[span] = NOTHING_KNOWN
            self._depth += 1
            self._expected[span] = self._by_place(self._places[span])
            self._depth -= 1
        return self._expected.get(span, NOTHING_KNOWN)

    def _by_place(self, found: Occurrence) -> Expr:
        captures = found.captures
        scope = (found.scope.parent or found.scope) if "body" in captures else found.scope
        if "returned" in captures:
            while scope.parent and not (scope.is_closure or scope.function is scope):
                scope = scope.parent
            return self.expected_result(scope)
        if "arguments" not in captures:
            return _then(self.declared(captures, scope))
        arguments = captures["arguments"][0]
        call = self._calls_by_end.get(arguments.end_byte)
        before = sum(
            not each.is_extra and each.end_byte <= found.node.start_byte for each in arguments.named_children
        )
        return _then(self.callee(call), f"{facts.PARAMETER}{before}") if call else NOTHING_KNOWN

    def expected_result(self, function: Scope) -> Expr:
        if isinstance(function, Definition) and "type" in function.captures:
            return (facts.TYPED + self.type_text(function.captures["type"][0]),)
        callback = self._callbacks.get(function)
        return _then(self.expected(callback.node), facts.CALL) if callback else NOTHING_KNOWN

    def receiver(self, function: Definition) -> Expr:
        """What a Python method's first parameter stands for; empty for any other function."""
        if not self._explicit_self or function.outer is None or function.outer.kind != "class":
            return ()
        if not function.parameters or "rest" in function.parameters[0][2]:
            return ()
        decorators = [self._scan.text(node) for node in function.decorators]
        if "@staticmethod" in decorators:
            return ()
        of_class = "@classmethod" in decorators or function.name in ("__new__", "__init_subclass__")
        return (facts.THIS_TYPE,) if of_class else (facts.THIS,)

    def whole(self, start: int, limit: int) -> Occurrence | None:
        """The longest call or cast that begins at `start` and ends by `limit`."""
        entry = self._wholes.get(start)
        if entry is None or entry[0][0] > limit:
            return None
        return entry[1][bisect_right(entry[0], limit) - 1]

    def _root(self, at: int, end: int, scope: Scope, limit: int) -> tuple[Expr, int]:
        source = self._source
        while True:
            if whole := self.whole(at, min(end, limit)):
                return self.result(whole), whole.node.end_byte
            prefix = _PREFIX.match(source, at, end)
            if prefix is None:
                break
            at = prefix.end()
        if self._has_characters and _CHARACTER.fullmatch(source, at, end):
            return (facts.LITERAL + "char",), -1
        if literal := _LITERAL.match(source, at, end):
            return (f"{facts.LITERAL}{literal.lastgroup}",), -1
        root = self._root_pattern.match(source, at, end)
        if root is None:
            return NOTHING_KNOWN, -1
        name = root[2].decode("utf-8", "replace")
        return (facts.MODULE, name) if root[1] else self.named(name, scope, at)[0], root.end()

    def result(self, whole: Occurrence) -> Expr:
        if whole.role == "cast":
            return self.declared(whole.captures, whole.scope)
        callee = self.callee(whole)
        if callee in self._copiers and "arguments" in whole.captures:
            first = whole.captures["arguments"][0].named_children[:1]
            is_list = whole.captures["arguments"][0].type != "generator_expression"
            if first and is_list and (value := self.of(first[0], whole.scope))[0] != facts.UNKNOWN:
                return (*value, *self._copiers[callee])
        if callee == (facts.SUPER,) or self.is_variable(whole):
            return callee
        is_awaited = self._has_objects and self._source.startswith(b"await ", whole.node.start_byte)
        if is_awaited and not _MEMBER_FOLLOWS.match(self._source, whole.node.end_byte):
            return (*callee, facts.CALL, facts.AWAIT)
        return (*callee, facts.CALL)

    def is_variable(self, call: Occurrence) -> bool:
        """In Ruby a bare name is a call, unless it is a local variable."""
        if "callee" in call.captures:
            return False
        binding = self.binding(self._scan.text(call.node), call.scope, call.node.start_byte)
        return binding is not None and binding.definition is None

    def _steps(self, root: Expr, at: int, end: int, awaits: bool) -> Expr:
        """`awaits`: all up to the first closing bracket is awaited."""
        if at < 0:
            return root
        steps = list(root)
        while at < end:
            step = self._step_pattern.match(self._source, at, end)
            if step is None:
                return NOTHING_KNOWN
            at = step.end()
            if step[1]:
                if step[1] != b"await":
                    steps.append(step[1].decode("utf-8", "replace"))
            elif step[2] == b"[" and self._has_objects and (key := _QUOTED_MEMBER.match(self._source, at)):
                steps.append(key[1].decode())
                at = key.end()
            elif step[2]:
                at = self._after_brackets(at, end, step[2][-1:])
                if at < 0:
                    return NOTHING_KNOWN
                if step[2] == b"[" and not _SLICE.match(self._source, step.end(), at):
                    steps.append(facts.INDEX)
            elif awaits and step[0].endswith(b")"):
                steps, awaits = _awaited(steps), False
        return tuple(_awaited(steps) if awaits else steps)

    def _after_brackets(self, at: int, end: int, opening: bytes) -> int:
        closing = b"]" if opening == b"[" else b">"
        depth = 1
        for bracket in _BRACKETS.finditer(self._source, at, end):
            depth += (bracket[0] == opening) - (bracket[0] == closing)
            if not depth:
                return bracket.end()
        return -1


def _then(expr: Expr, *steps: str) -> Expr:
    is_known = expr[0][0] not in (facts.UNKNOWN, facts.LITERAL) and len(expr) < _MAX_STEPS
    return (*expr, *steps) if is_known else NOTHING_KNOWN


def _awaited(steps: list[str]) -> list[str]:
    return steps if steps[0][0] in (facts.UNKNOWN, facts.LITERAL, facts.MODULE) else [*steps, facts.AWAIT]


def _narrowed(value: Expr, binding: Binding, at: int) -> Expr:
    tests = [test for start, end, test in binding.narrowed if start <= at < end][-_MAX_WRAPPERS:]
    if not tests or value == (facts.THIS,):
        return value
    is_unknown = value[0][0] in (facts.UNKNOWN, facts.LITERAL)
    return (facts.TYPED + "any", *tests) if is_unknown else (*value, *tests)


def _item(unpacked: Expr, name: Node) -> Expr:
    position, before = 0, name.prev_sibling
    while before and position < _MAX_ITEMS:
        position, before = position + (before.type == ","), before.prev_sibling
    return NOTHING_KNOWN if before else _then(unpacked, f"{facts.ITEM}{position}")
