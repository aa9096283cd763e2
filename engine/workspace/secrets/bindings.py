"""The ways in which code and configuration bind a value to a name."""

import re

from ctxdeck.engine.workspace.secrets.literals import OPENING
from ctxdeck.engine.workspace.secrets.mention import Mention
from ctxdeck.engine.workspace.secrets.source import LOOK_BACK_CHARS, Finding, Syntax
from ctxdeck.engine.workspace.secrets.values import JUDGED_CHARS, Strength

_CLOSE = r"""(?:\\{0,3}["'`]|\*\*|&quot;)?\]?"""
_ASSIGNMENT = re.compile(
    rf"{_CLOSE}[ \t]{{0,60}}+(?::=|=>|<-|[?|+:]{{0,2}}={{1,3}}|!==?|:-|:(?!:)|：)(?:\*\* )?[ \t]{{0,60}}+"
)
_ONLY_A_STRING = re.compile(rf"""{_ASSIGNMENT.pattern}["'][^"'\n]{{0,200}}+["'],?\r?\n""")
# `: str =`, ` string =`, `[] =`, ` As String =`, ` { get; } =`
_TYPED = re.compile(
    r"(?:\[\w{0,20}\]|[?!]?:[ ]?[\w&'\[\]<>?*.|, ]{1,40}+|(?: As)? [\w\[\]*]{1,20}+| \{[a-z; ]{1,30}\})"
    r"[ \t]{0,20}+=[ ]*+"
)
_NEXT_LINE = re.compile(r"(?P<block>[|>][-+]?)?\\?[ \t]*+\r?\n[ \t]++")
_LINE_OPENING = re.compile(r"\s*(?:[-+#;]\s*|export |set |ENV |ARG |\d+[:\t→ ]\s*)?")
_MORE_PAIRS = re.compile(r"[;&][A-Za-z_ ]{3,30}=")

_ELEMENT = re.compile(
    r"""(?:["']?(?:\s[\w:-]{1,30}="[^"<>]{0,80}"){0,4}>|</\w{1,20}>\s{0,80}<(?:string|value)>)\s{0,80}+"""
    r"(?:<value>|<!\[CDATA\[)?((?:[^\s<\]]|<(?!/|\w+\W?>)|\](?!\]>)){1,8000}+)(?:\]\]>)?\s{0,80}+</"
)
_NAME_FIELD = re.compile(r"""(?i:name|key|variable|id|set)["']?[ \t]*[:= ][ \t]*["']?[\w/]*$""")
_VALUE_FIELD = re.compile(
    r"""["']?(?:(?!\b(?i:name|key|variable)\b|\n[ \t]*+(?:-[ ]|\n))[^})<>]){1,160}?"""
    r"""(?<![\w.])(?i:(?:parameter_?|default_?)?value|default|-body|-secret-string)["']?(?:[ \t]*+[:=]|[ ])[ \t]*+"""
)
_VALUE_FIRST = re.compile(r"""(?:- |\{\s*|<\w+ )"?([Vv]alue"?[:=] ?)\S+\s+"?(?i:name|key)"?[:=] ?["']?\Z""")

_SETTER = re.compile(r"(?:^|\.)(?:(?:[Ss]et|[Ww]ith)\w+|[Pp]assword)$")
_TAKES_NAME_FIRST = re.compile(
    r"""(?i:define|set\w*|put\w*|add\w*|getenv|env\w*(?:\.\w+)?|config\w*(?:\.\w+)?)[( ]\s*["':]$"""
)
_NEXT_ARGUMENT = re.compile(r"""["']?,\s{0,80}+(?:default\w*\s?[=:]\s?)?""")
_VERB = re.compile(r"(?:['’]s| (?:is|was|to|as|be|est|ist|es|->|→|-):?) (?:now |still |just )?")
_GAP = re.compile(rf"{_CLOSE}[ \t]{{1,60}}+(?:\|[ ]+)?(?!-|[a-z_]{{2,20}}=[^=\s])")
_DIRECTIVE = re.compile(r"\s*+(?:ENV|ARG|#\s*define|setenv|setx|set(?: -\w+)?|\(def)?\s*+")


def bound_secret(mention: Mention) -> list[Finding]:
    for binding in (_assigned, _in_element, _paired, _passed, _after_space):
        if found := binding(mention):
            return found
    return []


def is_plainly_bound(mention: Mention) -> bool:
    """Then no other value nearby is its own."""
    return _ONLY_A_STRING.match(mention.text, mention.end) is not None


def _assigned(mention: Mention) -> list[Finding]:
    text, in_code = mention.text, mention.syntax is Syntax.CODE
    if (typed := _TYPED.match(text, mention.end)) and OPENING.match(text, typed.end()):
        return mention.secret_at(typed.end(), Strength.WORDS)
    if not (operator := _ASSIGNMENT.match(text, mention.end)):
        return []
    at = operator.end()
    if mention.before.endswith("${") and operator[0].startswith(":"):
        # A default, as in `${DB_PASSWORD:-value}`.
        end = text.find("}", at, at + JUDGED_CHARS)
        return [Finding(at, end)] if end > 0 and mention.holds(text[at:end], Strength.WORDS) else []
    typed_in_shell = operator[0] == "=" and mention.name.isupper() and not mention.source.path
    bare: Strength | None = _least_bare(Syntax.CONFIG if typed_in_shell else mention.syntax)
    if below := _NEXT_LINE.match(text, at):
        at, bare = below.end(), None if in_code else bare if below["block"] else Strength.RANDOM
    owns_line = not in_code and _LINE_OPENING.fullmatch(mention.before) is not None
    owns_line = owns_line and not _MORE_PAIRS.search(text, at, at + JUDGED_CHARS)
    return mention.secret_at(at, Strength.WORDS, bare, owns_line=owns_line)


def _least_bare(syntax: Syntax) -> Strength:
    return {Syntax.CONFIG: Strength.WORDS, Syntax.TEXT: Strength.SIMPLE, Syntax.CODE: Strength.RANDOM}[syntax]


def _in_element(mention: Mention) -> list[Finding]:
    """As in `<password>value</password>` and `<key>Password</key><string>value</string>`."""
    before = mention.before
    if "<" not in before or before.endswith("/") or not (found := _ELEMENT.match(mention.text, mention.end)):
        return []
    least = Strength.WORDS if before.endswith("<") else Strength.SIMPLE
    return [Finding(*found.span(1))] if mention.holds(found[1], least) else []


def _paired(mention: Mention) -> list[Finding]:
    """The name is one field and the value another, as in Kubernetes, Terraform and .NET."""
    if not _NAME_FIELD.search(mention.before[-60:]):
        return []
    earlier = _VALUE_FIRST.search(mention.text, max(0, mention.start - LOOK_BACK_CHARS), mention.start)
    if not (found := earlier or _VALUE_FIELD.match(mention.text, mention.end)):
        return []
    bare = None if mention.syntax is Syntax.CODE else _least_bare(mention.syntax)
    return mention.secret_at(found.end(1 if earlier else 0), Strength.WORDS, bare, owns_line="\n" in found[0])


def _passed(mention: Mention) -> list[Finding]:
    """As in `setPassword("value")` and `define("DB_PASSWORD", "value")`."""
    if mention.text.startswith("(", mention.end):
        return mention.secret_at(mention.end + 1, Strength.SIMPLE) if _SETTER.search(mention.name) else []
    comma = _NEXT_ARGUMENT.match(mention.text, mention.end)
    if comma and _TAKES_NAME_FIRST.search(mention.before[-40:]):
        return mention.secret_at(comma.end(), Strength.WORDS)
    return []


def _after_space(mention: Mention) -> list[Finding]:
    """As in `--password value`, `requirepass value`, `PASSWORD 'value'` and "the password is value"."""
    if gap := _VERB.match(mention.text, mention.end):
        quoted, bare = Strength.SIMPLE if mention.source.path else Strength.WORDS, Strength.SIMPLE
    elif not (gap := _GAP.match(mention.text, mention.end)):
        return []
    elif (
        mention.name.lower() == "pass" and mention.syntax is not Syntax.CONFIG and mention.before[-1:] != "-"
    ):
        # It is mostly the verb.
        quoted, bare = Strength.MIXED, Strength.MIXED
    elif _DIRECTIVE.fullmatch(mention.before) or mention.before.endswith(("-", ":")):
        quoted, bare = Strength.WORDS, Strength.SIMPLE
    else:
        quoted, bare = Strength.SIMPLE, Strength.MIXED
    return mention.secret_at(gap.end(), quoted, None if mention.syntax is Syntax.CODE else bare)
