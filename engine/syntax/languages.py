"""The table of languages: the one place that names each language's grammar, rules of resolution and routes."""

import re
from typing import Literal, NamedTuple

TYPE_NAME = "="
"""Among `constructors`: the name of the type itself."""


class Language(NamedTuple):
    name: str
    suffixes: str
    grammar: str = ""
    """The function that returns the tree-sitter grammar, as `module` or `module:function`.

    A module of ours, written with a leading dot, reads the language itself.
    """
    rules: str = "namespaces:SharedNamespaces"
    """Its subclass of `Rules`, as `module:Class` in `graph/resolution/languages`."""
    namespaces: Literal["", "declared", "folder", "global"] = ""
    """Which names files share without importing each other. With none, each file is a module."""
    family: str = ""
    """Languages of one family can call each other. Empty for a family of one."""
    routes: str = ""
    """The modules in `syntax/routes` that know its web frameworks."""
    manifests: str = ""
    """The endings of the files that say where its modules are."""
    content: Literal["code", "prose", "data", "other"] = "code"
    """Only code defines names that other files can use."""
    refers_to: Literal["names", "files", "nothing"] = "names"
    """What a word in it may be a use of."""
    aliases: str = ""
    """What else users call it."""
    variant_of: str = ""
    """A filter for that language takes this one too."""
    sections: str = ""
    """The function in `syntax/prose` that cuts it at its headings."""
    package_file: str = ""
    """The stem of the file that stands for its folder."""
    headers: tuple[str, ...] = ()
    """The endings of files whose private names are in sight of those that include them."""
    test_module: str = ""
    """A regex for the opening of a module in which a file keeps its own tests."""
    file_names: str = ""
    """Whole names of files, in lower case."""
    interpreters: str = ""
    """The programs that a `#!` line may name, without their versions."""
    embedded: str = ""
    """The module in `syntax/embedded` that gets the code out of a file, by a function of the same name."""
    generator: str = ""
    """The module in `syntax` that adds the members which annotations generate."""
    dialect: tuple[str, str] | None = None
    """Another language that uses the same suffix, and a regex that finds it in a file."""
    main_guard: str = ""
    """The start of a line that makes a file a script."""
    this: str = ""
    """The words for the current object."""
    base: str = "super"
    """The word for the current object as its base type."""
    constructors: str = ""
    """The names that make a method a constructor."""
    selectors: str = "."
    """What may stand before the name of a member."""
    copiers: str = ""
    """The built-in functions that give back their first argument, or its elements in another container.

    With `=method`, what that method of the argument gives.
    """
    type_test: str = ""
    """The built-in function that tells whether a value has a type."""
    separator: str = "."
    """Between the parts of an imported path."""
    visibility: str = "public"
    """What a definition has when it declares none; or the rule `underscore`, `capital`, `export` or `static`."""
    implicit_this: bool = False
    """A bare name can mean a member of the enclosing type."""
    explicit_this: bool = False
    """A method's first parameter is the current object, and a local is in scope all over its function."""
    body_scope: bool = False
    """A parameter does not hide what its function's signature names."""
    overloads: bool = False
    """Functions of one name may be different functions, told apart by their parameters."""
    accessors: bool = False
    """`get` or `set` before a method makes it a property."""
    bare_calls: bool = False
    """A call needs no brackets, and a name may end in `?` or `!`."""
    bare_strings: bool = False
    """A word needs no quotes to be text, so it may name a file, or code in another language."""
    relative_paths: bool = False
    """An imported path starts from a name in scope, not from the root."""
    fixtures: bool = False
    """A test, or a fixture, asks for fixtures by naming its parameters after them."""
    named_tests: bool = False
    """Only its name makes a function a test."""
    indented: bool = False
    """Indentation makes its blocks."""
    comment: str = "//"
    """What starts a comment that runs to the end of its line."""
    named_arguments: bool = False
    """A call may give an argument by its parameter's name."""
    trailing_options: bool = False
    """For a function without keywords, the named arguments together are one more argument."""
    star_spreads: bool = False
    """`*` before an argument spreads it."""
    checks_types: bool = True
    """An argument of another type than its parameter's is refused."""
    checks_arity: bool = True
    """A call with too many or too few arguments is refused."""
    unused_imports_fail: bool = False
    declares_fields: bool = False
    """Assigning to a field does not make one."""
    addresses: tuple[tuple[str, str], ...] = ()
    """The starts of references, each with that of the name which they stand for."""


# fmt: off
_JAVASCRIPT = Language(
    "javascript", "js jsx mjs cjs", "tree_sitter_javascript", "javascript:JavaScript", family="js",
    routes="express nestjs nextjs", manifests=".json", interpreters="node nodejs zx", main_guard="if (require.main ===",
    this="this", constructors="constructor", visibility="export", accessors=True, checks_arity=False,
    copiers="Array.from Object.freeze Promise.all structuredClone Object.values=values Object.entries=entries")
_TYPESCRIPT = _JAVASCRIPT._replace(
    name="typescript", suffixes="ts mts cts", grammar="tree_sitter_typescript:language_typescript",
    rules="javascript:TypeScript", interpreters="deno bun tsx ts-node", checks_arity=True,
    declares_fields=True)
_TSX = _TYPESCRIPT._replace(
    name="tsx", suffixes="tsx", grammar="tree_sitter_typescript:language_tsx", interpreters="",
    variant_of="typescript")
_COMPONENT = _TYPESCRIPT._replace(rules="components:Component", routes="", interpreters="")
_RUBY = Language(
    "ruby", "rb rake gemspec ru", "tree_sitter_ruby", "ruby:Ruby", "global", "ruby", "rails",
    file_names="gemfile rakefile podfile vagrantfile", interpreters="ruby jruby", main_guard="if __FILE__ ==",
    this="self", constructors="initialize", selectors=". ::", implicit_this=True, bare_calls=True,
    comment="#", named_arguments=True, trailing_options=True, star_spreads=True)
_HEADERS = (".h", ".hpp", ".hh", ".hxx", ".inl", ".ipp")
_ROWS = (
    Language("python", "py pyi pyw ipynb", "tree_sitter_python", "python:Python", routes="python",
             main_guard="if __name__ ==", constructors="__init__ __new__", visibility="underscore",
             interpreters="python pypy uv", explicit_this=True, body_scope=True, fixtures=True, named_tests=True,
             indented=True, comment="#", named_arguments=True, star_spreads=True, checks_types=False,
             package_file="__init__", type_test="isinstance",
             copiers="list tuple set sorted reversed iter copy.copy copy.deepcopy deepcopy closing contextlib.closing "
                     "next=__next__ anext=__next__ enumerate=__enumerate__"),
    _JAVASCRIPT,
    _TYPESCRIPT,
    _TSX,
    _COMPONENT._replace(name="vue", suffixes="vue", embedded="vue", rules="components:Vue", grammar=_TSX.grammar),
    _COMPONENT._replace(name="svelte", suffixes="svelte", embedded="svelte", rules="components:Svelte"),
    _COMPONENT._replace(name="astro", suffixes="astro", embedded="astro"),
    Language("go", "go", "tree_sitter_go", "go:Go", "folder", routes="go", manifests="go.mod", base="",
             visibility="capital", unused_imports_fail=True, named_tests=True, aliases="golang",
             body_scope=True, copiers="sync.OnceValue slices.Clone maps.Clone"),
    Language("rust", "rs", "tree_sitter_rust", "rust:Rust", routes="axum", manifests="Cargo.toml", this="self Self",
             base="", selectors=". ::", separator="::", visibility="private", relative_paths=True,
             test_module=r"#\[cfg\((?:all\()?test\b.*\s(?:(?:#\[|//).*\n)*(?:pub\S* )?mod \w+ \{(?!\})"),
    Language("java", "java", "tree_sitter_java", "java:Java", "declared", "jvm", "spring", this="this",
             generator="lombok", constructors=TYPE_NAME, visibility="package", implicit_this=True, overloads=True),
    Language("kotlin", "kt kts", "tree_sitter_kotlin", "kotlin:Kotlin", "declared", "jvm", "spring", this="this",
             constructors="constructor", selectors=". ::", implicit_this=True, overloads=True,
             named_arguments=True, star_spreads=True),
    Language("csharp", "cs csx", "tree_sitter_c_sharp", "csharp:CSharp", "declared", routes="aspnet", this="this",
             base="base", constructors=TYPE_NAME, visibility="private", implicit_this=True, overloads=True,
             named_arguments=True, aliases="c#"),
    Language("php", "php phtml", "tree_sitter_php:language_php", "php:Php", "declared", this="$this self static",
             routes="laravel", interpreters="php", base="parent", constructors="__construct",
             selectors="-> :: \\", separator="\\", named_arguments=True),
    Language("c", "c h", "tree_sitter_c", "c:C", "global", "c", base="", selectors=". ->", visibility="static",
             dialect=("cpp", r"^[ \t]*(?:namespace\s+[\w{]|template\s*<|class\s+\w[^;\n]*$|public:)"),
             headers=_HEADERS),
    Language("cpp", "cpp cc cxx c++ hpp hh hxx h++ ipp tpp inl cu cuh", "tree_sitter_cpp", "c:Cpp", "global", "c",
             this="this", base="", constructors=TYPE_NAME, selectors=". -> ::", separator="::", visibility="static",
             implicit_this=True, overloads=True, headers=_HEADERS, aliases="c++"),
    _RUBY,
    _RUBY._replace(name="erb", suffixes="erb", embedded="erb", rules="erb:Erb", routes="", file_names="",
                   interpreters=""),
    Language("swift", "swift", "tree_sitter_swift", "swift:Swift", "global", this="self Self", constructors="init",
             visibility="internal", implicit_this=True, overloads=True, named_arguments=True),
    Language("scala", "scala sc sbt", "tree_sitter_scala", "scala:Scala", "declared", "jvm", "spring", embedded="scala",
             interpreters="scala scala-cli amm", this="this", implicit_this=True, overloads=True,
             named_arguments=True),
    Language("dart", "dart", ".dart.declarations", "dart:Dart", manifests="pubspec.yaml", interpreters="dart",
             this="this", visibility="underscore", implicit_this=True, named_arguments=True),
    Language("lua", "lua", "tree_sitter_lua", "lua:Lua", interpreters="lua luajit resty", this="self", base="",
             selectors=". :", visibility="export", comment="--", checks_arity=False),
    Language("shell", "sh bash zsh ksh", "tree_sitter_bash", "shell:Shell", interpreters="sh bash zsh ksh dash ash",
             file_names=".bashrc .bash_profile .bash_aliases .zshrc .profile", base="", selectors="", comment="#",
             bare_strings=True),
    Language("terraform", "tf tfvars hcl", "tree_sitter_hcl", "terraform:Terraform", "folder", base="",
             addresses=(("var.", "variable."), ("local.", "locals."), ("data.", ""))),
    Language("markdown", "md markdown mdx mdc", content="prose", refers_to="nothing", sections="markdown_chunks"),
    Language("rst", "rst", content="prose", refers_to="nothing", sections="rst_chunks"),
    Language("text", "txt", content="prose", dialect=("rst", r"^\S.*\n={4,}\r?$")),
    Language("asciidoc", "adoc asciidoc", content="prose", refers_to="nothing"),
    Language("json", "json jsonc json5 jsonl", content="data"),
    Language("yaml", "yaml yml", content="data", comment="#"),
    Language("toml", "toml", content="data", comment="#"),
    Language("ini", "ini cfg conf properties", content="data"),
    Language("xml", "xml xsd xsl csproj props targets plist svg", content="data"),
    Language("html", "html htm jinja jinja2 j2 ejs hbs twig cshtml", content="other"),
    Language("css", "css scss sass less tcss", content="other", refers_to="files"),
    Language("fish", "fish", interpreters="fish", comment="#"),
    Language("powershell", "ps1 psm1", comment="#"),
    Language("sql", "sql", comment="--"),
    Language("make", "mk mak am", content="other", file_names="makefile gnumakefile", comment="#"),
    Language("cmake", "cmake", file_names="cmakelists.txt", comment="#"),
    Language("docker", "dockerfile", content="other", file_names="dockerfile containerfile", comment="#"),
    Language("protobuf", "proto"),
    Language("graphql", "graphql gql", comment="#"),
    Language("groovy", "groovy gradle", file_names="jenkinsfile"),
    Language("perl", "pl pm", interpreters="perl", comment="#"),
    Language("r", "r", comment="#"),
    Language("elixir", "ex exs", comment="#"),
    Language("haskell", "hs", comment="--"),
    Language("zig", "zig"),
    Language("objective-c", "m mm"),
    Language("csv", "csv tsv", content="data", refers_to="nothing"),
    Language("gettext", "po pot", content="other", refers_to="nothing"),
)
# fmt: on

LANGUAGES = {row.name: row for row in _ROWS}
ALIASES = {alias: row.name for row in _ROWS for alias in row.aliases.split()}
PLAIN_TEXT = "text"

_BY_SUFFIX = {suffix: row.name for row in _ROWS for suffix in row.suffixes.split()}
_BY_FILE_NAME = {name: row.name for row in _ROWS for name in row.file_names.split()}
_BY_INTERPRETER = {name: row.name for row in _ROWS for name in row.interpreters.split()}
_SHEBANG = re.compile(r"#!.{0,200}")
_PROGRAM = re.compile(r"(?<=[\s/!])([a-z-]+)[\d.]*(?!\S)")


def language_of(path: str, text: str = "") -> str:
    """The language that a file's name implies, or else its `#!` line; `text` if neither does."""
    name = path.rpartition("/")[2].lower()
    _, dot, suffix = name.rpartition(".")
    if language := _BY_FILE_NAME.get(name) or (dot and _BY_SUFFIX.get(suffix)):
        return language
    programs = _PROGRAM.findall(shebang[0]) if (shebang := _SHEBANG.match(text)) else ()
    return next(filter(None, map(_BY_INTERPRETER.get, programs)), PLAIN_TEXT)
