"""What the graph needs from one file, in terms that are the same for every language.

An expression is a tuple: a root, then steps. `self.store.get(key)` is `(THIS, "store", "get", CALL)`. Local
variables are already replaced by what they hold, so only names that other scopes define are left.
"""

import msgspec

Expr = tuple[str, ...]

# Roots, besides plain names. The first four are prefixes.
TYPED = ":"
"""A value of the declared type whose text follows."""
MODULE = '"'
"""The module whose name follows; alone, the root of all namespaces."""
LITERAL = "!"
"""A value of a built-in type: `string`, `number`, `bool`, `null`, `function` or `collection`."""
FIXTURE = "="
"""What the test fixture whose name follows gives."""
UNKNOWN = "?"
THIS = "^"
THIS_TYPE = "^^"
SUPER = "<"
OBJECT = "{"
"""An object literal inside a function, whose methods are symbols of that function."""

# Steps, besides the names of members.
CALL = "()"
INDEX = "[]"
ELEMENT = "*"
ENTER = "&"
PARAMETER = "%"
"""A prefix: what a function is given as the parameter whose position follows."""
ITEM = "|"
"""A prefix: what unpacking gives at the position that follows."""
NARROWED = ":"
"""A prefix: the value where the test that follows has passed. See `refining.narrowed`."""
AWAIT = ">"

ELEMENT_TYPE = "[number]"
"""After the text of a container's type: the type of its elements."""

NOTHING_KNOWN: Expr = (UNKNOWN,)

# Flags of a symbol.
HIDDEN = 1
"""Takes part in resolution but is no node."""
EXPORTED = 2
FILE_ONLY = 4
PROPERTY = 8
"""A method that is read like a field."""
UNBOUND = 16
"""Its name is not in scope anywhere, as with a test callback."""
OPEN = 32
"""A type that other files may add to."""
TEST = 64
DISTINCT = 128
"""Not the same as its namesake: a Go type and what it is made from, a Scala object, a Terraform data source."""
EXTENDS = 256
"""A static method that also counts as a member of its first parameter's type."""
ASSIGNED = 512
"""A field that no declaration shows: it is assigned in a method, or is a key of an object literal."""
PROVIDES = 1024
"""A test fixture."""
FALLBACK = 2048
"""A second definition in another branch, as under the `else` of `if TYPE_CHECKING`."""

# How a name is used. All but the last four are kinds of edges too.
READ = "read"
WRITE = "write"
TYPE = "type"
BASE = "base"
RAISE = "raise"
CATCH = "catch"
DECORATOR = "decorator"
IMPORT = "import"
EXPORT = "export"
KEY = "key"
"""A field that is given its value by name, as an object is made."""
CALLED = "called"
"""A call of which only the name is known, as in the body of a C macro."""
INJECTED = "injected"
"""A parameter that asks for the test fixture of its name."""
IGNORED = ""

ANY_NUMBER = 99
WILDCARD = "*"
DEFAULT = "default"


class Symbol(msgspec.Struct, frozen=True, array_like=True, gc=False):
    name: str
    kind: str
    parent: int
    """Position of the enclosing symbol, or -1."""
    flags: int = 0
    value: Expr = ()
    """What a variable holds, an alias stands for, or a function returns."""
    bases: tuple[str, ...] = ()
    owner: str = ""
    """The type that it belongs to, if it is declared outside that type."""
    required: int = 0
    allowed: int = 0
    """The least and the most arguments that it takes."""
    parameter_types: tuple[str, ...] = ()
    wraps: Expr = ()
    """The name that a variable's value was made from, as `f` in `cached(f)`; or a type parameter's default."""


class Link(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """An import or an export. `name` is empty if it binds nothing, and WILDCARD if it binds everything."""

    name: str
    value: Expr
    scope: int
    line: int
    exported: bool = False
    name_line: int = 0
    """Where the name that it takes from another module stands; 0 if it takes none."""


class Outline(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """All that other files can depend on."""

    language: str
    package: str
    symbols: list[Symbol]
    links: list[Link]
    errors: list[tuple[int, int]] = []
    """The first and last lines of what the grammar refused."""


class Detail(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """How a symbol is shown, ready to be stored. What it lacks is empty or -1, and its lists are JSON."""

    start: int
    end: int
    line: int
    signature: str = ""
    doc: str = ""
    declared_type: str = ""
    visibility: str = ""
    is_entry_point: int = 0
    complexity: int = -1
    parameter_count: int = -1
    parameters: str = ""
    decorators: str = ""


class Call(msgspec.Struct, frozen=True, array_like=True, gc=False):
    callee: Expr
    name: str
    scope: int
    line: int
    arguments: str
    """Their texts, as a JSON list."""
    count: int
    values: tuple[Expr, ...] = ()
    """Its arguments, in a language with overloads."""
    is_reference: bool = False
    """Names a function without calling it, like Java's `Type::method`."""
    raises: bool = False
    is_new: bool = False
    """The syntax shows that it constructs a type."""
    is_bare: bool = False
    """No receiver is written. If `callee` has one, a local variable holds the member."""
    receiver: str = ""
    """The local variable that it is called on, whose name `callee` has lost."""


class Reference(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A name that is not local, and is neither declared nor called here. It is the last step of `expr`."""

    expr: Expr
    scope: int
    kind: str
    lines: list[int]


class Store(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Something that may be a function is put into a field or a table."""

    holder: Expr
    value: Expr
    scope: int


class Route(msgspec.Struct, frozen=True, array_like=True, gc=False):
    method: str
    path: str
    line: int
    scope: int
    router: Expr
    handler: Expr | int
    """An expression, or the position of a symbol."""


class Mount(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """`router` serves its routes under `prefix` of `parent`. Mounted on itself, it has a prefix of its own."""

    router: Expr
    parent: Expr
    prefix: str
    scope: int
    replaces: bool = False
    """The router's own prefix no longer counts."""


class Uses(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """What the file's own edges are made from."""

    calls: list[Call]
    decorators: list[tuple[int, Expr]]
    routes: list[Route]
    mounts: list[Mount]
    references: list[Reference]
    stores: list[Store]


class Facts(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """The outline and the uses stay encoded until they are needed."""

    outline: bytes
    uses: bytes
    module: Detail
    details: list[Detail | None]
    """One for each symbol; None for one that is hidden or assigned, since it has no lines of its own."""
    assigned: dict[int, Detail]
    """By position, for the first assignment of each assigned field."""
