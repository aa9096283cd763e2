"""Java, and what the languages of its family share."""

from ctxdeck.engine.graph.resolution.languages.namespaces import SharedNamespaces
from ctxdeck.engine.graph.resolution.units import Def, Unit
from ctxdeck.engine.graph.resolution.values import Space, Value


class Jvm(SharedNamespaces):
    closed_types = exact_arity = imports_by_use = unwraps = True
    class_literal = "class"
    standard_packages = r"javax?(\..*)?"

    def package_of(self, module: str) -> str:
        return ".".join(module.split(".")[:2])

    def among_rivals(self, rivals: list[Def], user: Unit) -> list[Def]:
        """The modules of one build often share a package's name, and each sees its own definitions first."""
        module = f"/{user.path}".partition("/src/")[0]
        near = [each for each in rivals if f"/{each.unit.path}".partition("/src/")[0] == module]
        return [each for each in near if each.unit is user] or near or rivals

    def namesakes(self, name: str, family: str) -> list[Def]:
        """A top-level extension is a candidate only for the files that have it in scope."""
        return [each for each in super().namesakes(name, family) if each.outer or not each.symbol.owner]


class Java(Jvm):
    functions_are_values = False
    non_uses = r"^case .*\bNAME\b|\.new NAME\b"
    predeclared = (
        r"_|this|super|var|javax?|com|org|net|io|Object"
        r"|(?:Runtime|Illegal\w+|NullPointer|\w*IndexOutOfBounds|Arithmetic|ArrayStore|NumberFormat|Interrupted"
        r"|UnsupportedOperation|CloneNotSupported|Instantiation|NoSuch(?:Field|Method)|ReflectiveOperation"
        r"|NegativeArraySize|\w+NotPresent)?Exception|(?:Assertion|OutOfMemory|StackOverflow|Linkage|Internal"
        r"|No\w+|ExceptionInInitializer|UnsatisfiedLink|VirtualMachine|AbstractMethod|Verify|Illegal\w+)?Error"
        r"|Class\w*|String\w*|Char(?:acter|Sequence)"
        r"|Boolean|Byte|Short|Integer|Long|Float|Double|Number|Void|Enum|Record|(?:Strict)?Math|System|Runtime\w*"
        r"|\w*Thread\w*|Process\w*|Package|Module\w*|Stack(?:Trace|Walk)\w+|Security\w+|Throwable|Runnable"
        "|Iterable|Comparable|Cloneable|Appendable|Readable|AutoCloseable|Override|Deprecated|SuppressWarnings"
        "|SafeVarargs|FunctionalInterface|getClass|hashCode|equals|toString|clone|finalize|wait|notify(?:All)?"
        "|length|values|valueOf|name|ordinal|compareTo|getDeclaringClass|annotationType"
    )

    def undeclared(self, name: str, space: Space, is_type: bool) -> Value:
        return space if name[0].isupper() or is_type else Space(space.language, (name,))
