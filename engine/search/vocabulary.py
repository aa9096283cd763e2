"""What ranking knows about English, and about how programmers abbreviate it."""

from ctxdeck.engine.index.terms import stem


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOP_WORDS = _words(
    """a about also although am an and any are as at be been being but by can could did do does doing done for from
    had has have how i if in into is it its just like may me might must my no not of on onto or our out over s shall
    should so some such t than that the their them then there these they this those though to too up us very via vs
    was we were what when where whether which while who why will with within would you your"""
)
FILLER_WORDS = _words(
    """actually code correct correctly defined definition defines handled handles handling happen happens implement
    implementation implemented implements instead internally located logic manage managed management mechanism now
    properly show support supports supported system thing use used uses using utility way work working works"""
)
"""Words that frame a question more than they narrow it."""

QUESTION_WORDS = _words("how what where which who why when does is are can show find explain")
CHANGE_VERBS = _words(
    """accept add adjust allow always apply avoid be bump call catch change check clarify clean convert correct
    deprecate disable disallow do don drop enable ensure expose extend fail feat fix force handle ignore implement
    improve include introduce keep let make mark merge move never only optimize pass perf permit prefer preserve
    prevent provide raise reduce refactor reject relax remove rename replace respect restore return revert set
    simplify skip stop support switch throw treat tweak update use warn"""
)
"""A query that opens with one of these describes a change, and so wants particular lines."""

_ABBREVIATIONS = """
    addr address | alloc allocate | app application | arg argument | async asynchronous | attr attribute
    auth authentication authorization | bool boolean | buf buffer | cb callback | cert certificate | char character
    cmd command | col column | config cfg conf configuration | conn connection | const constant | ctor constructor
    ctx context | db database | decl declaration | dep dependency | dest dst destination | dict dictionary
    dir directory folder | doc document | elem element | enum enumeration | env environment | err error
    exec execute | expr expression | ext extension | fd descriptor | fmt format | fs filesystem | func fn function
    idx index | img image | impl implementation | info information | init initialize | int integer | iter iterator
    len length | lib library | max maximum | mem memory | min minimum | msg message | net network | num number
    obj object | op operation | opt option | param parameter | pkg package | pos position | proc process
    prop property | proto protocol | ptr pointer | pwd passwd password | recv receive | ref reference
    repo repository | req request | res resp response | sig signal | sock socket | spec specification | src source
    stmt statement | str string | sync synchronous | temp tmp temporary | tx txn transaction | util utility
    var variable | win windows
"""


def _equivalents() -> dict[str, tuple[str, ...]]:
    table: dict[str, tuple[str, ...]] = {}
    for group in _ABBREVIATIONS.replace("\n", "|").split("|"):
        terms = tuple(map(stem, group.split()))
        table.update({term: tuple(other for other in terms if other != term) for term in terms})
    return table


EQUIVALENTS = _equivalents()
"""By term, the terms that abbreviate it or spell it out."""
