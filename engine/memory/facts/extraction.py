"""Picking facts and decisions out of messages. A miss costs little and a false memory a lot, so rules are narrow.

A match keeps its whole sentence, so no negation or qualifier can be lost on the way.
"""

import re
from dataclasses import dataclass

from ctxdeck.engine.memory.decisions.conflicts import Statement
from ctxdeck.engine.memory.facts.prose import in_own_voice, own_sentences

MAX_SENTENCE_CHARS = 300
MAX_PER_MESSAGE = 5
SINGLE_VALUED = ("user.name", "user.os", "user.shell", "user.timezone", "pref.editor")


def _words(listing: str) -> str:
    return f"(?:{'|'.join(listing.split())})"


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_SYSTEMS = _words(r"""
    windows mac\s?os os\s?x linux ubuntu debian fedora arch nixos freebsd openbsd wsl2? centos rhel alpine
    manjaro mint opensuse gentoo pop!?_?os a\smac
""")
_EDITORS = _words(r"""
    n?vim neovim emacs helix vs\s?code visual\sstudio zed sublime intellij pycharm webstorm goland nano kakoune xcode
""")
# What follows these only makes sense inside the conversation.
_POINTING = _words("""
    it its this that these those them they you your yours both either neither one what how when where which
    here there him her to\\sknow to\\ssee
""")
# "Whichever comes first" and "another laptop" name nothing.
_UNNAMED = _words(r"(?:which|what|who|when|where)ever another others? some(?:thing|one)? any(?:thing|one)")
# Verbs for how the work goes on, which say nothing of how the code should be.
_PACING = _words(r"""
    wait(?:ing)? continu(?:e|ing) proceed(?:ing)? paus(?:e|ing) stop(?:ping)? skip(?:ping)? finish(?:ing)?
    keep\s(?:going|working|looking|trying|digging) (?:mov(?:e|ing)|carry(?:ing)?)\son go(?:ing)?\s(?:on|ahead)
    hold(?:ing)?\soff
""")
_HABITS = _words("use write run keep commit squash rebase test deploy put name format review work push merge")
_PROJECT = _words(
    "project repo repository codebase app application backend frontend api service team monorepo"
)
_ROLES = _words(r"""
    branch version database datastore db framework language runtime linter formatter runner manager bundler
    compiler entry\spoint ci server host region license licence convention style prefix port target platform orm
""")
# A name has a capital, or the punctuation of code. "Slow", "locked" and "about 200 ms" have neither.
_NAME = r"(?-i:[A-Z`]|[a-z]\w*[_./-]\w|[a-z]+ \d+\.\d)"
_AMOUNT = r"\d|(?:way|far|too|more|less|much|many|lots|all|half|two|three|several|an? (?:lot|ton))\b"

_OPENER = _pattern(
    r"^(?:(?:fyi|btw|by the way|also|note|remember|for the record|for context|and|but|so|ok|okay|hi|hey|hello"
    r"|personally|generally|in general|actually|just so you know|in this (?:repo|project))\b(?: that)?[,:]? +)+"
)
_AFTER_THOUGHT = _pattern(r"^(?:in the end|on reflection|after [^,]{1,60}|instead|however|update)[,:] +")
_QUESTION = re.compile(r"\?|\b(?:right|correct)\W*$")
_UNSETTLED = _pattern(
    r"\b(?:if|unless|whether|suppose|maybe|perhaps|probably|might|could|not sure|i think|i guess|for now|right now"
    r"|today|yesterday|at the moment|this (?:time|once|one)|temporar\w+|just kidding|until|while)\b"
)
_TROUBLE = _pattern(
    r"\b(?:errors?|fail\w*|crash\w*|breaks?|broke\w*|hangs?|bug|gets?|returns? (?:null|none|undefined)|should be"
    r"|wrong|still|refus\w+|can['’]?t)\b"
)
# Signs that a sentence is about the code or the choice in hand, and will mean nothing next week.
_PASSING = _pattern(
    rf"\b(?:(?:in|on|for|to|of|from|about) (?:this|that|these|those) (?!{_PROJECT}\b)\w+"
    r"|there|once|twice|now|earlier|pending|(?:option|approach|variable|plan) \w\b(?! is)|in the container)\b"
    r"|\w\(\)|\b(?:rename|delete|remove|change|fix|replace|revert) (?:it|them)\b"
)
# The user names whichever one is in use just now, points at a place in the code, or goes on to give an errand.
_IN_HAND = _pattern(
    r"^the (?:branch|host|port|server|target|version) is "
    r"|\b(?:later|below|above|both|lines? \d+|lines? (?:down|up)|you (?:just|had|added|wrote|made))\b"
    r"|(?:,| but) (?:so )?(?:please |don['’]?t )?\w+ (?:it|its|them|one)\b"
)
# A day or a deadline dates the sentence, unless it recurs.
_DATED = _pattern(
    r"\b(?:(?<!every )(?:mon|tues|wednes|thurs|fri|satur|sun)day|tomorrow|tonight|by (?:noon|midnight|lunch|then)"
    r"|this (?:morning|afternoon|evening|week|sprint))\b"
)
# What holds only in places is a finding about the code, often one to be put right, and no convention.
_IN_PLACES = _pattern(
    r"\b(?:in|on|for|at) (?:only |just )?(?:a few|a couple|some|several|one|two|three|half|parts?|places)\b"
    r"|\b(?:sometimes|inconsistent\w*|hard-?coded|outdated|by (?:mistake|accident))\b"
)
# "I use X and the Y does Z" reports an event.
_REPORT = _pattern(r"\b(?:and|but) (?:the|it|nothing|now|then)\b")
# A habit is stated in general terms: "we use feature flags". These pick out one case, or compare two.
_PARTICULAR = _pattern(
    r"^(?:`|(?:about|different|fewer)\b|\w+er$)|\b(?:the|that|which|what\w*|my|your|me|better|after)\b"
)
_CLAUSE_END = re.compile(r"[,;:]| so | because ")
_EXPLANATION = _pattern(
    r"\W*(?:$|(?:so|because|since|not|never|no|and|or|but|even|just|including|under|like)\b)"
)
_NEGATED = _pattern(r"\b(?:not|never|no longer|hate|dislike|avoid)\b|n['’]t\b|\bdont\b")
_NOT = r"(?:don['’]?t|do not|doesn['’]t|does not|never|no longer)"
_OBJECT = (
    rf"(?!(?:{_POINTING}|{_UNNAMED}|(?:to )?{_PACING}(?!-)|the|into|up(?!-)|to say|to admit)\b|{_AMOUNT}|\w\W*$)"
    r"(?P<object>\S.*)"
)
_ADVERB = r"(?:(?:really|mostly|usually|always|generally|only|also|strongly|much|normally) )?"

_NO_NAME = _words(r"""
    asap urgent\w* immediately back later soon anytime any after before when\w* first next directly crazy maybe
    old-fashioned lazy paranoid please out up at on in via monday tuesday wednesday thursday friday saturday sunday
    missing wrong null none undefined
""")
_MORE_OF_A_NAME = rf"(?:[ '’-](?!(?i:{_NO_NAME})\b)(?:[A-ZÀ-Þ][^\W\d]*|van|von|de))"
_PERSON = rf"(?!(?i:{_NO_NAME})\b|[A-Z]+\b)[A-ZÀ-Þ][^\W\d]+{_MORE_OF_A_NAME}*"

# The first rule that matches names the fact.
_FACT_RULES = (
    (
        "user.name",
        re.compile(rf"(?i:my name is|my name['’]s) (?P<object>{_PERSON})(?:\W*$|,| and | but | [-—–(])"),
    ),
    ("user.name", re.compile(rf"(?i:call me) (?P<object>{_PERSON})(?:,? please)?\W*$")),
    ("user.name", _pattern(rf"my name is (?!not\b|{_NO_NAME}\b|\w+(?:ing|ed)\b)(?P<object>[^\W\d]+)\W*$")),
    ("user.os", _pattern(rf"my (?:os|operating system) is (?P<object>(?:not )?(?:{_SYSTEMS}|{_NAME}).*)")),
    ("user.os", _pattern(rf"i(?:['’]?m| am)? (?:run|use|on|using|running) (?P<object>{_SYSTEMS})(?![\w-])")),
    ("user.shell", _pattern(r"(?:my shell is|i use) (?P<object>zsh|bash|fish|nushell|powershell)\b")),
    ("user.timezone", _pattern(rf"my time ?zone is (?P<object>{_NAME}.*)")),
    ("pref.editor", _pattern(rf"my (?:editor|ide) is (?P<object>(?:not )?(?:{_EDITORS}|{_NAME}).*)")),
    (
        "pref.editor",
        _pattern(rf"(?:i {_ADVERB}(?:use|prefer|like)|use) {_OBJECT} (?:for edit(?:ing)?\W*$|as my editor)"),
    ),
    ("pref.editor", _pattern(rf"i {_ADVERB}(?:use|prefer) (?P<object>{_EDITORS})(?![\w-])")),
    ("pref", _pattern(rf"i {_ADVERB}(?:{_NOT} )?(?:prefer|use|like|love|hate|dislike|avoid) {_OBJECT}")),
    (
        "pref",
        _pattern(
            rf"i (?:always|never|usually) {_HABITS} (?!(?:{_POINTING}|{_UNNAMED}|into|up|out)\b)(?P<object>.+)"
        ),
    ),
    (
        "project",
        _pattern(rf"(?:(?:this|the|our|my) )?{_PROJECT} (?:{_NOT} )?(?:uses?|runs on|targets) {_OBJECT}"),
    ),
    ("project", _pattern(rf"(?:this|the|our|my) {_PROJECT} is (?:written in|built (?:with|on)) {_OBJECT}")),
    ("project", _pattern(rf"we {_ADVERB}(?:{_NOT} )?(?:use|prefer|follow|deploy (?:with|to|on)) {_OBJECT}")),
    ("project", _pattern(rf"we (?:always|never) {_HABITS} {_OBJECT}")),
    (
        "fact",
        _pattern(rf"(?:the|our) (?P<role>(?:[\w-]+ ){{0,2}}{_ROLES}) is (?P<object>(?:not )?{_NAME}.*)"),
    ),
    (
        "fact",
        _pattern(
            rf"(?:our|the(?= default)) (?P<role>(?:default )?(?:[\w-]+ )?{_ROLES}) is "
            r"(?P<object>(?:not )?(?!\w+(?:ing|ed)\b)\w+)(?:,|\W*$)"
        ),
    ),
)
# "X is Y" is everywhere, so X must look like a name, and Y like a role or a lasting quality.
_NAMED_SUBJECT = re.compile(
    rf"(?!(?i:{_POINTING}|the|my|our|a|an|now|today|everything|nothing|something|all|step|line)\b)"
    r"[A-Z][\w.+#-]*(?: [A-Z0-9][\w.+#-]*){0,2} is (?:not )?"
    r"(?P<object>(?:(?:the|our) (?:default|only|standard|source of truth)|our (?:main|primary)"
    r"|(?:mandatory|required|forbidden|banned|preferred) (?:for|in|to)"
    r")\b.*)"
)
_SOLE_ROLE = re.compile(r"(?:the|our) (?!default\W*$)([^,;]*\w)")
_PRAISED_NAME = re.compile(
    r"[A-Z]\w*[A-Z0-9.+#]\w* is (?:not )?(?P<object>great|good|excellent|bad|terrible)\W*$"
)

_WE = r"(?:i|we)(?:['’]ve| have)?"
# "Decided to" is mostly followed by the agent's next errand. These verbs shape the code instead.
_DESIGNING = _words("""
    use keep store add drop remove split merge move return make put replace rename version cache treat expose
    support allow require reject model represent implement build inline extract switch migrate pin wrap persist
    validate encode hash send raise log retry limit default derive deprecate share separate handle define
""")
# "The simpler fix" picks among things that only the conversation names.
_PICKED = (
    r"the (?:first|second|former|latter|other|(?:simpl|easi|saf|small|short|clean|quick|fast)(?:er|est))"
)
_CHOICE = rf"(?!(?:{_POINTING}|{_UNNAMED}|{_PACING}|{_PICKED}|to|not)\b)\S+ \S"
# A way of finding something out, or a step in the work, is over once it has been taken.
_FINDING_OUT = _words(r"""
    see find try check debug verify confirm reproduce investigate locate narrow measure test rule\sout diagnose
    inspect trace bisect understand be\ssure
""")
_A_STEP = _pattern(
    rf"\bto {_FINDING_OUT}\b|\bfor (?:debugging|profiling|testing)\b"
    r"|\bbefore \w+ing\b|\bfirst\W*$|\band (?:it|that) \w+ed\b"
)
# What is chosen for one run, or made to be thrown away, leaves nothing in the project.
_THROWAWAY = _pattern(
    r"\b(?:for|during|in) (?:the|my|a) (?:[\w-]+ )?(?:run|rerun|test|check|demo|experiment|repro\w*|trial)"
    r"(?:\W*$|,| (?:because|since|as|so|and)\b)"
    r"|\b(?:throwaway|one-off|(?:fresh|clean|scratch) (?:clone|checkout|install|copy|build|folder|directory))\b"
)
_DECISION_RULES = (
    _pattern(
        rf"{_WE} (?:decided|chosen?|opted|agreed) (?:not )?to (?!{_PACING}\b){_DESIGNING} (?!{_POINTING}\b)\S+ \S"
    ),
    _pattern(rf"{_WE} (?:decided (?:on|against)|went with|opted for|settled on|agreed on) {_CHOICE}"),
    _pattern(rf"{_WE} chosen? (?={_CHOICE}).+ (?:over|instead of|rather than|because|since|for|as) "),
    _pattern(rf"(?:(?:i['’]m|we['’]re|i am|we are) going|(?:i|we)(?:['’]ll| will) go) with {_CHOICE}"),
    _pattern(r"\**decision\**:\** +\S+ \S+ \S"),
    _pattern(rf"we(?:['’]ll| will) use (?!{_POINTING}\b).+ (?:instead of|rather than|because|from now on)\b"),
)
_CHANGE_OF_MIND = _pattern(
    rf"{_WE}(?:['’](?:re|m|ll)| are| am| will)?(?: now)? (?:no longer|not (?:us|go)\w+|won['’]t|stopped|dropped"
    r"|switch\w*|moved|migrated|replaced|changed|reverted|raised|lowered|increased|reduced|decided|agreed)\b"
    rf"|{_WE} now use\b"
)


@dataclass(frozen=True)
class Fact:
    key: str
    sentence: str
    subject: str
    """What is used, liked or named."""
    negated: bool
    role: str = ""
    """What the subject is for, if only one thing can be that: "default branch"."""

    @property
    def personal(self) -> bool:
        return self.key.startswith(("user.", "pref"))


def facts_in(message: str) -> list[Fact]:
    """In a message from the user."""
    return list(filter(None, map(read_fact, _statements(in_own_voice(message)))))[:MAX_PER_MESSAGE]


def decisions_in(message: str) -> list[str]:
    """In a message from the agent."""
    return [
        sentence
        for sentence in _statements(message)
        if any(rule.match(_OPENER.sub("", sentence)) for rule in _DECISION_RULES)
        and not any(doubt.search(sentence) for doubt in (_A_STEP, _THROWAWAY))
    ][:MAX_PER_MESSAGE]


def changes_of_mind_in(message: str) -> list[str]:
    """Looser than `decisions_in`: worth keeping only where they bear on a decision that is known."""
    return [
        sentence
        for sentence in own_sentences(message)
        if len(sentence) <= MAX_SENTENCE_CHARS
        and _CHANGE_OF_MIND.match(_AFTER_THOUGHT.sub("", _OPENER.sub("", sentence)))
        and _takes_back(sentence)
        and not any(doubt.search(sentence) for doubt in (_QUESTION, _A_STEP, _THROWAWAY))
    ][:MAX_PER_MESSAGE]


def _takes_back(sentence: str) -> bool:
    """ "I changed the cache module" tells of an edit."""
    said = Statement.of(sentence)
    return bool(
        said.negated or said.refused or said.amounts or re.search(r"decided|agreed|now use", sentence)
    )


def read_fact(sentence: str) -> Fact | None:
    said = _OPENER.sub("", sentence)
    if _TROUBLE.search(said) or _IN_HAND.search(said):
        return None
    for key, rule in (*_FACT_RULES, ("fact", _NAMED_SUBJECT), ("fact", _PRAISED_NAME)):
        if found := rule.match(said):
            if key in ("pref", "project") and not _is_general(said, found):
                return None
            first_word = found["object"].split()[0]
            negated = bool(_NEGATED.search(f"{said[: found.start('object')]} {first_word}"))
            # "My OS is not Linux" does not say what it is.
            key = "pref" if negated and key in SINGLE_VALUED else key
            if rule is _NAMED_SUBJECT and (role := _SOLE_ROLE.match(found["object"])):
                name, _, rest = said.partition(" is ")
                return Fact(key, sentence, name, rest.startswith("not "), role[1].lower())
            role_name = found.groupdict().get("role", "").lower()
            # "The test runner is Jest for the frontend" leaves room for another.
            purpose = re.search(r" (?:for|in|on) .*\w", found["object"].lower()) if role_name else None
            return Fact(key, sentence, found["object"], negated, role_name + (purpose[0] if purpose else ""))
    return None


def _is_general(said: str, found: re.Match[str]) -> bool:
    """What is used or liked has a proper name, or else is a kind of thing with at most a reason after it."""
    thing = found["object"].rstrip(".! ")
    if _IN_PLACES.search(thing) or (said[0] in "Ii" and _REPORT.search(thing)):
        return False
    if thing[0].isupper() or re.search(
        r"\b(?:always|never|usually|no longer)\b", said[: found.start("object")]
    ):
        return True
    clause = _CLAUSE_END.split(thing)[0]
    return not _PARTICULAR.search(clause) and bool(_EXPLANATION.match(thing, len(clause)))


def _statements(message: str) -> list[str]:
    return [
        sentence
        for sentence in dict.fromkeys(own_sentences(message))
        if len(sentence) <= MAX_SENTENCE_CHARS
        and not sentence.endswith(":")
        and not any(doubt.search(sentence) for doubt in (_QUESTION, _UNSETTLED, _PASSING, _DATED))
    ]
