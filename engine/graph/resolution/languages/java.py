"""Java, and what the languages of its family share."""

from ctxdeck.engine.graph.resolution.builtins import words
from ctxdeck.engine.graph.resolution.languages.namespaces import SharedNamespaces
from ctxdeck.engine.graph.resolution.units import Def, Unit
from ctxdeck.engine.graph.resolution.values import OUTSIDE, Instance, Outside, Returns, Space, Value, defs_of
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Expr

_OF_ENUMS = words("valueOf values name ordinal compareTo")


class Jvm(SharedNamespaces):
    closed_types = exact_arity = imports_by_use = unwraps = True
    class_literal = "class"
    library_methods = words(
        "getName getClass getMessage getKey getValue getType name valueOf compareTo matches replaceAll hasNext "
        "next iterator stream accept run start flush charAt substring toLowerCase toUpperCase containsKey putAll"
    )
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

    def special_member(self, value: Def | Instance, name: str) -> Value:
        holder = value.of if isinstance(value, Instance) else value
        if name in ("this", "class") and holder is value:
            return Instance(holder) if name == "this" else Outside("Class")
        if holder.kind == "enum" and name in _OF_ENUMS and not self.resolver.members.find(holder, name):
            if name == "values":
                return Returns(Outside("Array", (Instance(holder),)))
            return Returns(Instance(holder) if name == "valueOf" else OUTSIDE)
        return super().special_member(value, name)

    def referent(self, expr: Expr, kind: str, receiver: Value, unit: Unit, scope: Def | None) -> Value:
        """A method does not hide the variable of its name in a class further out."""
        found = super().referent(expr, kind, receiver, unit, scope)
        defs = defs_of(found) if len(expr) == 1 and kind in (facts.READ, facts.WRITE) else ()
        if (
            defs
            and all(each.kind == "method" for each in defs)
            and (inner := self.resolver.members.this(scope))
        ):
            return self.referent(expr, kind, receiver, unit, inner.outer)
        return found

    def undeclared(self, name: str, space: Space, is_type: bool) -> Value:
        return space if name[0].isupper() or is_type else Space(space.language, (name,))
