"""Go: a package is a folder, and a type implements an interface by having its methods."""

import re
from typing import ClassVar

from ctxdeck.engine.graph.resolution.builtins import words
from ctxdeck.engine.graph.resolution.languages.namespaces import SharedNamespaces
from ctxdeck.engine.graph.resolution.paths import within
from ctxdeck.engine.graph.resolution.type_text import read_type, results
from ctxdeck.engine.graph.resolution.units import ANY_OWNER, Def, Unit
from ctxdeck.engine.graph.resolution.values import OUTSIDE, Instance, Outside, Space, Value, defs_of

# Hosts whose paths name an owner before the repository.
_FORGES = ("github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "golang.org")
_MODULE = re.compile(r'^module\s+"?([^\s"]+)', re.MULTILINE)
_MAX_CANDIDATES = 500
# The methods of an embedded interface from outside are unknown, so the rest must be too many to match by chance.
_TELLING_METHODS = 3
_PACKAGE_PREFIX = re.compile(r"\w+\.")


class Go(SharedNamespaces):
    structural_interfaces = spreads_results = True
    predeclared = (
        r"_|any|bool|byte|comparable|complex\d*|error|float\d+|u?int\d*|rune|string|uintptr|true|false|iota|nil|C"
        "|append|cap|clear|close|copy|delete|imag|len|make|max|min|new|panic|print(?:ln)?|real|recover"
    )
    libraries_return_ours = False
    library_methods = words(
        "Close Read Write Len Get Set Name Type Value Next Run Wait Done Err Lock Unlock Header"
    )
    standard_packages = r"[^./]*(/.*)?"
    standard_interfaces: ClassVar = {
        "error": ("Error/0", ""),
        "errors": ("Error/0 (?:Unwrap|Timeout|Temporary)/0|(?:Is|As)/1", r"net\.Error"),
        "context.Context": ("Deadline/0 Done/0 Err/0 Value/1", ""),
        "driver.Valuer": ("Value/0", r"\bValuer\b"),
        "encoding": (r"(?:Unm|M)arshal\w+/\d|Gob(?:En|De)code/\d", r"arshaler\b|TextVar\("),
        "flag.Getter": ("String/0 Set/1 Get/0", r"\bGetter\b"),
        "flag.Value": ("String/0 Set/1", r"flag\.|Var\w*\("),
        "fmt.Formatter": ("Format/2", r"\bFormatter\b"),
        "fmt.GoStringer": ("GoString/0", r"\bGoStringer\b"),
        "fmt.Stringer": ("String/0", r"\bStringer\b"),
        "fs.DirEntry": ("Name/0 IsDir/0 Type/0 Info/0", ""),
        "fs.FileInfo": ("Name/0 Size/0 Mode/0 ModTime/0 IsDir/0 Sys/0", ""),
        "fs.File": ("Stat/0 Read/1 Close/0", ""),
        "fs.FS": ("Open/1", ""),
        "hash.Hash": ("Write/1 Sum/1 Reset/0 Size/0 BlockSize/0", ""),
        "heap.Interface": ("Len/0 Less/2 Swap/2 Push/1 Pop/0", r"heap\."),
        "http.Flusher": ("Flush/0", r"\bFlusher\b"),
        "http.Handler": ("ServeHTTP/2", ""),
        "http.Hijacker": ("Hijack/0", r"\bHijacker\b"),
        "http.ResponseWriter": ("Header/0 Write/1 WriteHeader/1", ""),
        "http.RoundTripper": ("RoundTrip/1", ""),
        "io": (r"(?:Read|Write)(?:At|From|To|Byte|Rune|String)/\d|ReadDir/1", r"\b(?:io|fs|bufio)\."),
        "io.Closer": ("Close/0", ""),
        "io.ReadCloser": ("Read/1 Close/0", ""),
        "io.Reader": ("Read/1", ""),
        "io.Seeker": ("Seek/2", ""),
        "io.WriteCloser": ("Write/1 Close/0", ""),
        "io.Writer": ("Write/1", ""),
        "net.Addr": ("Network/0 String/0", ""),
        "net.Conn": ("Read/1 Write/1 Close/0 LocalAddr/0 RemoteAddr/0 Set(?:Read|Write|)Deadline/1", ""),
        "net.Listener": ("Accept/0 Close/0 Addr/0", ""),
        "slog.Handler": ("Enabled/2 Handle/2 WithAttrs/1 WithGroup/1", ""),
        "slog.LogValuer": ("LogValue/0", r"\bLogValuer\b"),
        "sort.Interface": ("Len/0 Less/2 Swap/2", r"sort\."),
        "sql.Scanner": ("Scan/1", r"\bScanner\b"),
        "sync.Locker": ("Lock/0 Unlock/0", r"sync\."),
    }

    def find_module(self, name: str, importer: Unit) -> Value:
        homes = self.project.folders_by_name("go.mod", _module_name)
        for module in sorted(homes, key=len, reverse=True):
            if (name + "/").startswith(module + "/"):
                folder = within(homes[module], name[len(module) + 1 :])
                if self.project.has_folder(folder):
                    return Space("go", ("/" + folder,))
        return None

    def files_of(self, module: Space) -> list[str]:
        paths = self.project.files_in(module.names[0][1:])
        return [p for p in paths if p.endswith(".go") and not p.endswith("_test.go") and self.project.unit(p)]

    def package_of(self, module: str) -> str:
        parts = module.split("/")
        return "/".join(parts[: 3 if parts[0] in _FORGES else 2 if "." in parts[0] else 1])

    def undeclared(self, name: str, space: Space, is_type: bool) -> Value:
        return Outside(name)

    def find(self, name: str, unit: Unit, scope: Def | None, is_type: bool = False) -> Value:
        """A method's receiver names the parameters of its type anew, by their order."""
        method = next((each for each in scope.outward() if "[" in each.owner), None) if scope else None
        if method and name in (names := read_type(method.owner).parts):
            holder = self.resolver.members.holder(method)
            return dict(zip(names, self.type_parameters(holder) if holder else (), strict=False)).get(name)
        return super().find(name, unit, scope, is_type)

    def special_member(self, value: Def | Instance, name: str) -> Value:
        """An embedded type is a field of its own name."""
        bases = self.resolver.members.lineage(value.of)[1:] if isinstance(value, Instance) else ()
        return next((Instance(each) for each in bases if isinstance(each, Def) and each.name == name), None)

    def item(self, unpacked: Value, position: int, callee: Value) -> Value:
        if isinstance(callee, Outside):
            return OUTSIDE
        for function in defs_of(callee)[:1]:
            self.project.keys.add(function.value_key)
            declared = "".join(function.symbol.value[:1])[1:]
            if declared.startswith("(") and position < len(types := results(declared)):
                return self.resolver.types.of(types[position], function.unit, function)
        return None

    def implementers(self, interface: Def) -> list[Def]:
        """The types that have all the interface's methods, with the same parameter types."""
        members, project = self.resolver.members, self.project
        wanted: list[Def] = []
        for each in members.lineage(interface):
            if isinstance(each, Def):
                project.keys.add(each.key)
                wanted += [found[0] for found in each.children.values() if found[0].kind == "method"]
        if len(wanted) < (_TELLING_METHODS if members.has_outside_base(interface) else 1):
            return []
        rarest = min(wanted, key=lambda method: len(project.named(method.name, "go.")))
        declared_only = set(project.named(rarest.name, f"go.{ANY_OWNER}"))
        nodes = [node for node in project.named(rarest.name, "go.") if node not in declared_only]
        holders = dict.fromkeys(map(members.holder, project.definitions(nodes[:_MAX_CANDIDATES])))
        return [
            holder
            for holder in holders
            if holder and all(_matches(defs_of(members.find(holder, each.name)), each) for each in wanted)
        ]


def _module_name(manifest: str) -> str | None:
    match = _MODULE.search(manifest)
    return match[1] if match else None


def _matches(found: tuple[Def, ...], wanted: Def) -> bool:
    return bool(found) and found[0].kind == "method" and _parameters(found[0]) == _parameters(wanted)


def _parameters(method: Def) -> list[str]:
    return [
        _PACKAGE_PREFIX.sub("", text).replace("interface{}", "any") for text in method.symbol.parameter_types
    ]
