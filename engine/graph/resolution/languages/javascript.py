"""JavaScript and TypeScript: ES modules, CommonJS, and objects that are given members."""

import re

from ctxdeck.engine.graph.resolution.builtins import words
from ctxdeck.engine.graph.resolution.languages.javascript_manifests import (
    Manifests,
    entry_points,
    split_package,
)
from ctxdeck.engine.graph.resolution.languages.modules import FileModules
from ctxdeck.engine.graph.resolution.paths import ancestors, within
from ctxdeck.engine.graph.resolution.project import MAX_NAMESAKES
from ctxdeck.engine.graph.resolution.rules import Evaluator
from ctxdeck.engine.graph.resolution.units import Def, Unit
from ctxdeck.engine.graph.resolution.values import Instance, Outside, Package, Returns, Value, defs_of, one_of
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import WILDCARD, Expr
from ctxdeck.engine.syntax.scopes import TYPE_KINDS

_SCRIPT_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts", ".vue")
_APP_ALIAS = re.compile(r"[@~]/|\$(?=lib\b)")
_COMPILED_SUFFIX = re.compile(r"(?:\.d)?\.[cm]?[jt]sx?$")
_BUILD_FOLDER = re.compile(r"^(?:\./)?(?:dist|build|lib|out)/(?:(?:esm|cjs|types)/)?")
_ERRORS = ("Error", "TypeError", "RangeError", "SyntaxError")
_ERROR_MEMBERS = ("name", "message", "stack", "cause", "toString", "toJSON")


class TypeScript(FileModules):
    has_objects = aliases_have_members = guesses_fields = True
    forwarding = frozenset({"call", "apply"})
    library_methods = words(
        "addEventListener removeEventListener dispatchEvent on once off emit send post end pipe listen abort "
        "json text blob formData arrayBuffer enqueue error warn log info debug cancel getReader releaseLock "
        "resolve reject finally next return throw match search toUpperCase toLowerCase toJSON valueOf entries "
        "flatMap findIndex unshift reverse fill substring focus click preventDefault getAttribute setAttribute "
        "throwIfAborted postMessage destroy status"
    )
    open_globals = True
    non_uses = r"(?:^|[\[,(] ?)(?:\.\.\.)?NAME\??: "
    predeclared = (
        # The language, and its types
        r"\w*(?:Error|Array|Buffer|Iterator|Iterable|Generator|Constructor|Decorator\w*|Descriptor\w*|Like)|Object"
        r"|Function|String|Number|Boolean|Symbol|BigInt|Math|JSON|Date|RegExp\w*|Promise\w*|Proxy\w*|Reflect|Intl"
        r"|(?:Weak|Readonly)?(?:Map|Set)|WeakRef|DataView|Atomics|Temporal|Infinity|NaN|globalThis|arguments|eval"
        r"|parse(?:Int|Float)|is(?:NaN|Finite)|(?:en|de)codeURI(?:Component)?|(?:un)?escape|import|Record|Partial"
        r"|Required|Readonly|Pick|Omit\w*|Exclude|Extract|NonNullable|NoInfer|\w*Parameters|ReturnType|Awaited"
        r"|InstanceType|This\w*Type|(?:Upper|Lower)case|(?:Unc|C)apitalize|PropertyKey|IteratorResult|bigint|JSX"
        r"|(?:Async)?Disposable\w*|prototype|hasOwnProperty|valueOf|toString|constructor|React"
        r"|then|catch|finally|length|string|number|boolean|unknown|any|never|void"
        # Hosts
        r"|window|self|global|document|navigator|location|history|screen|console|process|performance|crypto|caches"
        r"|require|module|exports|__\w+|(?:set|clear)(?:Timeout|Interval|Immediate)|queueMicrotask|structuredClone"
        r"|fetch|atob|btoa|alert|confirm|prompt|(?:local|session)Storage|indexedDB|customElements|matchMedia"
        r"|getComputedStyle|getSelection|(?:request|cancel)(?:AnimationFrame|IdleCallback)|\w+EventListener"
        r"|postMessage|NodeJS|Deno|Bun|(?:HTML|SVG|CSS|DOM|XML|URL|IDB|RTC|Web|Abort|Media|Canvas|Audio|Crypto)\w*"
        r"|\w*(?:Event|Observer|Stream|Element|Worker)\w*|Text(?:Encoder|Decoder)?|Node(?:List\w*)?|Window|Blob"
        r"|(?:Request|Response|Headers|Body)(?:Init|Info)?|Document\w*|File(?:List|Reader)?|FormData\w*|Image\w*"
        r"|Message(?:Channel|Port)|BroadcastChannel|BufferSource|BufferEncoding|Storage|ShadowRoot|\w+(?:Node|View)"
        # Test runners, and the compilers of components
        r"|[xf]?(?:describe|it|test)|expect\w*|assert|suite|jest|vi|(?:before|after)(?:Each|All)?|\$\w*|\$\$\w+|Astro|cy|Cypress"
        r"|define(?:Props|Emits|Expose|Options|Slots|Model)|withDefaults"
    )
    standard_packages = (
        "node:.*|assert|buffer|child_process|crypto|events|fs|https?|net|os|path|process|querystring"
        "|stream|url|util|zlib"
    )

    def __init__(self, resolver: Evaluator) -> None:
        super().__init__(resolver)
        self._manifests = Manifests(self.project)

    @staticmethod
    def base_may_use(base: str, member: str) -> bool:
        return base not in _ERRORS or member in _ERROR_MEMBERS

    def find_module(self, name: str, importer: Unit) -> Value:
        folder = importer.folder
        if name.startswith("."):
            path = within(folder, name)
            return self._script(path) or self._package_entry(path, "")
        for path in self._manifests.aliases(folder).expand(name):
            if unit := self._script(path):
                return unit
        if alias := _APP_ALIAS.match(name):
            return self._in_app(name[alias.end() :], folder)
        if name.startswith("#"):
            return next(filter(None, map(self._script, self._manifests.imports(folder, name))), None)
        package, subpath = split_package(name)
        home = self._manifests.packages().get(package)
        return None if home is None else self._package_entry(home, subpath)

    def _in_app(self, path: str, folder: str) -> Unit | None:
        """Vue, Nuxt and SvelteKit set these aliases in files that are generated, or are code."""
        app = next(
            (each for each in ancestors(folder) if self.project.has_file(within(each, "package.json"))), ""
        )
        return next(
            filter(None, (self._script(within(app, root + path)) for root in ("src/", "app/", ""))), None
        )

    def _script(self, path: str) -> Unit | None:
        stem, index = _COMPILED_SUFFIX.sub("", path), within(path, "index")
        return self.project.first(
            path, *(start + suffix for start in (stem, index) for suffix in _SCRIPT_SUFFIXES)
        )

    def _package_entry(self, home: str, subpath: str) -> Unit | None:
        """A manifest usually names built files, whose sources are under `src`."""
        entries = entry_points(self._manifests.json(within(home, "package.json")), subpath)
        sources = ["src/" + _BUILD_FOLDER.sub("", entry) for entry in entries]
        candidates = (within(home, path) for path in (*entries, *sources, subpath, "src/" + subpath))
        return next(filter(None, map(self._script, candidates)), None)

    def package_of(self, module: str) -> str:
        return split_package(module)[0]

    def undeclared(self, name: str, unit: Unit) -> Value:
        if name == "exports":
            return unit
        nodes = self.project.named(name, unit.family + ":")
        return one_of(self.project.definitions(nodes[:MAX_NAMESAKES])) or Outside(name)

    @staticmethod
    def is_global(each: Def) -> bool:
        """What a file of declarations has if it is no module, and the namespace that JSX's tags are members of."""
        unit = each.unit
        if each.name == "JSX" and each.kind == "namespace":
            return True
        is_script = unit.path.endswith(".d.ts") and not unit.outline.links
        return is_script and not each.outer and not each.flags & facts.EXPORTED and each.name.isidentifier()

    def among_members(self, found: list[Def]) -> Value:
        """Assigning to a field that a base declares makes no other."""
        declared = [each for each in found if not each.flags & facts.ASSIGNED]
        return one_of(declared if declared and declared[0].unit.language.declares_fields else found)

    def module_member(self, module: Unit | Package | Def, name: str) -> Value:
        return (
            self._exported(module, name) if isinstance(module, Unit) else super().module_member(module, name)
        )

    def _exported(self, unit: Unit, name: str) -> Value:
        self.project.keys.add(f"{unit.path}:{name}")
        own = unit.children.get(name, [])
        exported = [each for each in own if each.flags & facts.EXPORTED]
        if name in unit.exports:
            linked = self.among_links(unit.exports[name], unit)
            return one_of([*exported, *defs_of(linked)]) if exported else linked
        if exported:
            return one_of(exported)
        if name == facts.DEFAULT:
            return one_of(own) or unit
        if name == "then":
            return _promise_of(unit)
        if found := self.from_wildcards(name, unit, unit.exports):
            return found
        # In CommonJS, the members of what is exported are the module's own.
        whole = self.in_module(unit, facts.DEFAULT)
        found = self.resolver.member(whole, name) if whole and whole is not unit else None
        if found or WILDCARD in unit.exports:
            return found
        return one_of([each for each in own if each.kind == "method" or unit.path.endswith(".d.ts")])

    def evaluate(self, root: Value, expr: Expr, unit: Unit, scope: Def | None, is_callee: bool) -> Value:
        value = super().evaluate(root, expr, unit, scope, is_callee)
        return value if len(expr) < 2 or defs_of(value) else self._action(root, expr[-1]) or value

    def referent(self, expr: Expr, kind: str, receiver: Value, unit: Unit, scope: Def | None) -> Value:
        value = super().referent(expr, kind, receiver, unit, scope)
        if isinstance(value, Unit):
            # In JavaScript it is most likely what `require` gave: the value of `module.exports`.
            return self.in_module(value, facts.DEFAULT) if self.types_are_values else value
        if len(expr) < 2 or defs_of(value) or not expr[0].isidentifier():
            return value
        return self._action(self.find(expr[0], unit, scope), expr[-1]) or value

    def _action(self, store: Value, name: str) -> Value:
        """A store or a slice hands out the functions that were written in the call that made it."""
        if not isinstance(store, Def) or store.kind != "variable":
            return None
        self.project.keys.update((store.key, store.value_key, f"{store.unit.path}:{name}"))
        found = [each for each in store.children.get(name, ()) if each.kind == "method"]
        return one_of(found, len(found) == 1) if store.symbol.value[-1] == facts.CALL else None

    def this(self, scope: Def) -> Def | None:
        """Also the object that a method is written in, or what a constructor function makes."""
        for around in scope.outward():
            outer = around.outer
            if around.kind in TYPE_KINDS or around.owner not in ("", "this"):
                return super().this(around)
            if around.kind == "method" and not around.owner and not (outer and outer.kind in TYPE_KINDS):
                return outer if outer and outer.kind == "variable" else None
            if around.kind == "function" and not around.owner and outer is None:
                return around if around.name[0].isupper() else None
        return None

    def parts(self, holder: Def) -> list[Def]:
        """Declarations of one name merge, as a class does with an interface."""
        self.project.keys.add(holder.key)
        namesakes = (holder.outer or holder.unit).children.get(holder.name, ())
        return [
            holder,
            *(each for each in namesakes if each is not holder and each.kind in ("class", "interface")),
        ]

    def special_member(self, value: Def | Instance, name: str) -> Value:
        if isinstance(value, Instance) and name == "then":
            return _promise_of(value)
        if isinstance(value, Instance) or name not in ("prototype", "call", "apply", "bind"):
            return None
        built_in = Instance(value) if name == "prototype" else Returns(value) if name == "bind" else value
        return self.resolver.members.find(value, name) or built_in

    def result(self, chosen: Def, namesakes: tuple[Def, ...]) -> Value:
        value = super().result(chosen, namesakes)
        if value is None and chosen.name.lstrip("$_")[:1].isupper():
            # A constructor function, or a constant that makes what the interface of its name describes.
            return self.resolver.types.instance(one_of(list(namesakes)))
        return value

    def applied(self, found: Value, parts: tuple[str, ...], unit: Unit, scope: Def | None) -> Value:
        """`Store["dispatch"]` is a member's type, where there is such a member; `Tag<"a">` is a `Tag`."""
        if len(parts) != 1 or parts[0][:1] not in "'\"":
            return self._with_defaults(super().applied(found, parts, unit, scope))
        instance = self.resolver.types.instance(found)
        member = self.resolver.member(instance, parts[0].strip("'\""))
        return self.resolver.settle(member) if defs_of(member) else instance

    def _with_defaults(self, value: Value) -> Value:
        if not isinstance(value, Instance):
            return value
        parameters = self.project.remember(("parameters", value.of), self.type_parameters, value.of) or []
        missing = parameters[len(value.arguments) :]
        self.project.keys.update(each.value_key for each in missing)
        defaults = [
            each.symbol.wraps and self.resolver.evaluate(each.symbol.wraps, each.unit, each.outer)
            for each in missing
        ]
        return (
            Instance(value.of, (*value.arguments, *(each or None for each in defaults)))
            if any(defaults)
            else value
        )

    @staticmethod
    def may_be_guessed(each: Def) -> bool:
        if each.kind == "field":
            return "=>" in "".join(each.symbol.value[:1])
        is_function = each.kind == "function" and (each.outer is None or each.outer.kind not in TYPE_KINDS)
        return is_function or each.kind == "method"


def _promise_of(value: Value) -> Returns:
    """Its `then`, since a promise stands for what it gives."""
    return Returns(None, (Returns(None, (value,)),))


class JavaScript(TypeScript):
    types_are_values = True
