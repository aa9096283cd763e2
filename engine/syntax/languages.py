"""The table of languages. A row with a grammar needs only `queries/<name>.scm` to give chunks and a graph."""

from typing import Literal, NamedTuple

Modules = Literal["python", "node", "go", "rust", "namespaces", "global"]


class Language(NamedTuple):
    name: str
    suffixes: str
    grammar: str = ""
    """The function that returns the tree-sitter grammar, as `module` or `module:function`."""
    modules: Modules = "global"
    """How a name in one file reaches another file."""
    family: str = ""
    """Languages of one family can call each other. Empty for a family of one."""
    this: str = ""
    """The words for the current object."""
    implicit_this: bool = False
    """A bare name can mean a member of the enclosing type."""
    overloads: bool = False
    """Functions of one name may be different functions, told apart by their parameters."""
    visibility: str = "public"
    """What a definition has when it declares none; or `underscore`, `capital` or `export` for those rules."""


# fmt: off
_ROWS = (
    Language("python", "py pyi pyw ipynb", "tree_sitter_python", "python", visibility="underscore"),
    Language("javascript", "js jsx mjs cjs", "tree_sitter_javascript", "node", "js", "this",
             visibility="export"),
    Language("typescript", "ts mts cts", "tree_sitter_typescript:language_typescript", "node", "js", "this",
             visibility="export"),
    Language("tsx", "tsx", "tree_sitter_typescript:language_tsx", "node", "js", "this", visibility="export"),
    Language("go", "go", "tree_sitter_go", "go", visibility="capital"),
    Language("rust", "rs", "tree_sitter_rust", "rust", this="self Self", visibility="private"),
    Language("java", "java", "tree_sitter_java", "namespaces", "jvm", "this", True, True, "package"),
    Language("kotlin", "kt kts", "tree_sitter_kotlin", "namespaces", "jvm", "this", True, True),
    Language("csharp", "cs csx", "tree_sitter_c_sharp", "namespaces", "", "this", True, True, "private"),
    Language("php", "php phtml", "tree_sitter_php:language_php", "namespaces", this="$this self static"),
    Language("c", "c h", "tree_sitter_c", "global", "c"),
    Language("cpp", "cpp cc cxx c++ hpp hh hxx h++ ipp tpp inl cu cuh", "tree_sitter_cpp", "global",
             "c", "this", True, True),
    Language("ruby", "rb rake gemspec ru", "tree_sitter_ruby", "global", "", "self", True),
    Language("swift", "swift", "tree_sitter_swift", "global", "", "self Self", True, True, "internal"),
    Language("markdown", "md markdown mdx mdc"),
    Language("rst", "rst"),
    Language("text", "txt"),
    Language("asciidoc", "adoc asciidoc"),
    Language("json", "json jsonc json5 jsonl"),
    Language("yaml", "yaml yml"),
    Language("toml", "toml"),
    Language("ini", "ini cfg conf properties"),
    Language("xml", "xml xsd xsl csproj props targets plist svg"),
    Language("html", "html htm jinja jinja2 j2 ejs erb hbs twig cshtml"),
    Language("css", "css scss sass less tcss"),
    Language("shell", "sh bash zsh fish"),
    Language("powershell", "ps1 psm1"),
    Language("sql", "sql"),
    Language("make", "mk mak am"),
    Language("cmake", "cmake"),
    Language("docker", "dockerfile"),
    Language("protobuf", "proto"),
    Language("graphql", "graphql gql"),
    Language("terraform", "tf tfvars hcl"),
    Language("groovy", "groovy gradle"),
    Language("scala", "scala sbt"),
    Language("lua", "lua"),
    Language("perl", "pl pm"),
    Language("r", "r"),
    Language("dart", "dart"),
    Language("elixir", "ex exs"),
    Language("haskell", "hs"),
    Language("zig", "zig"),
    Language("objective-c", "m mm"),
    Language("vue", "vue"),
    Language("svelte", "svelte"),
    Language("csv", "csv tsv"),
    Language("gettext", "po pot"),
)
# fmt: on

LANGUAGES = {row.name: row for row in _ROWS}

_BY_SUFFIX = {suffix: row.name for row in _ROWS for suffix in row.suffixes.split()}
_BY_FILE_NAME = {
    "makefile": "make",
    "gnumakefile": "make",
    "cmakelists.txt": "cmake",
    "dockerfile": "docker",
    "containerfile": "docker",
    "gemfile": "ruby",
    "rakefile": "ruby",
    "podfile": "ruby",
    "vagrantfile": "ruby",
    "jenkinsfile": "groovy",
}


def language_of(path: str) -> str:
    """The language that a file's name implies; `text` if it implies none."""
    name = path.rpartition("/")[2].lower()
    _, dot, suffix = name.rpartition(".")
    return _BY_FILE_NAME.get(name) or (_BY_SUFFIX.get(suffix, "text") if dot else "text")
