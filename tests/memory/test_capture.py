import pytest

from benchmarks.memory_capture import TUNING, measure
from ctxdeck.engine.memory.facts.extraction import decisions_in, facts_in
from tests.memory.inprocess import InProcess
from tests.support.repos import Repo


def say(engine, prompt, **more):
    return engine.call("report_prompt", session="s", prompt=prompt, **more).data["captured"]


def profile(engine):
    return {(fact["key"], fact["text"]) for fact in engine.listed("profile")}


@pytest.mark.parametrize(
    ("message", "key"),
    [
        ("I prefer short functions", "pref"),
        ("I prefer vim for editing", "pref.editor"),
        ("My OS is Windows 11", "user.os"),
        ("I run Debian", "user.os"),
        ("I use vim for editing", "pref.editor"),
        ("This project uses React", "project"),
        ("My name is Alice", "user.name"),
        ("TypeScript is great", "fact"),
        ("My OS is not Linux", "pref"),
    ],
)
def test_each_pattern_keeps_its_whole_sentence(message, key):
    assert [(fact.key, fact.sentence) for fact in facts_in(message)] == [(key, message)]


@pytest.mark.parametrize(
    ("passing", "lasting"),
    [
        ("We deploy to Render on Friday.", "We deploy to Render every Friday."),
        ("We use Lodash in a couple of files.", "We use Lodash in all packages."),
        ("We use whatever comes back.", "We use structured logging."),
        ("We always use up our quota.", "We always use up-to-date images."),
        ("I prefer to hold off.", "I prefer to write tests."),
    ],
)
def test_a_passing_remark_is_told_from_a_fact(passing, lasting):
    assert [fact.sentence for fact in facts_in(f"{passing} {lasting}")] == [lasting]


@pytest.mark.parametrize(
    ("passing", "lasting"),
    [
        ("I went with verbose output to diagnose the stall.", "I went with JSON output to ease parsing."),
        ("I chose SQLite for the demo.", "I chose SQLite for the test fixtures."),
        ("I opted for a clean install.", "I opted for a pinned toolchain."),
        ("I decided to keep looking elsewhere.", "I decided to keep logging synchronous."),
    ],
)
def test_a_step_in_the_work_is_told_from_a_decision(passing, lasting):
    assert decisions_in(f"{passing} {lasting}") == [lasting]


def test_precision_on_the_model_labelled_tuning_sets():
    score = measure(*TUNING)
    assert score.messages >= 100
    assert score.precision >= 0.9
    assert score.recall >= 0.7


def test_personal_facts_cross_projects_and_project_facts_do_not(engine, tmp_path):
    assert say(engine, "I use vim for editing. This project uses React.") == 2

    with InProcess(Repo(tmp_path / "other")) as other:
        (hit,) = other.recall("vim react")
    assert (hit["scope"], hit["source"], hit["by"]) == ("profile", "auto", "agent")
    assert [fact["text"] for fact in engine.listed("facts")] == ["This project uses React."]


def test_a_later_word_replaces_an_earlier_one(engine):
    say(engine, "I run Debian. I use vim for editing. I like tabs.")
    assert say(engine, "I run Fedora. I no longer use vim. I like tabs.") == 2

    assert profile(engine) == {
        ("user.os", "I run Fedora."),
        ("pref", "I no longer use vim."),
        ("pref", "I like tabs."),
    }


def test_a_sentence_broken_over_lines_keeps_its_negation():
    assert [fact.sentence for fact in facts_in("We use\nno ORM at all.")] == ["We use no ORM at all."]
    assert facts_in("It is not true that\nwe use Redis.") == []


def test_decisions_are_captured_from_the_agent_as_automatic(engine):
    engine.propose("Store sessions in SQLite")
    reply = "I decided to store sessions in SQLite. I chose zod over yup for the schemas."
    assert engine.call("report_turn_end", session="s", reply=reply).data["captured"] == 1

    (captured,) = engine.listed("decisions", only="auto")
    assert (captured["text"], captured["by"], captured["inbox"]) == (
        "I chose zod over yup for the schemas.",
        "agent",
        "",
    )


def test_what_we_inject_is_never_captured(engine):
    engine.propose("This project uses Svelte. I decided to keep the router.")
    for injected in (engine.call("bootstrap").text, engine.call("session_recall", topic="svelte").text):
        assert say(engine, injected) == 0
        assert engine.call("report_turn_end", session="s", reply=injected).data["captured"] == 0


def test_nothing_is_captured_from_a_model_or_when_switched_off(engine, configure):
    assert say(engine, "I prefer tabs", typed=False) == 0
    engine.call("report_session_start", session="s/helper", parent="s")
    engine.event("s/helper", "prompt", text="I prefer tabs")
    configure("[memory]\ncapture = false")
    say(engine, "I prefer tabs")
    engine.event("s", "turn_end", text="I chose zod over yup.")

    assert engine.listed("profile") == engine.listed("decisions") == []


def closes(engine, reply):
    return engine.call("report_turn_end", session="s", reply=reply).data["captured"]


def in_force(engine, view="decisions"):
    return [each["text"] for each in engine.listed(view, only="active")]


def test_a_reversal_replaces_what_it_reverses(engine):
    for first, second in (
        (
            "We decided to use Redis for the session cache.",
            "We decided not to use Redis for the session cache.",
        ),
        ("We decided to limit uploads to 30 seconds.", "We decided to limit uploads to 60 seconds."),
        ("I chose zod over yup for the schemas.", "I chose yup over zod for the schemas."),
        ("I went with Sass for the theme.", "We switched from Sass to Tailwind for the theme."),
        (
            "Decision: thumbnails are built eagerly.",
            "Decision: thumbnails are never built eagerly, because of cost.",
        ),
        ("We opted for polling the broker.", "We are no longer polling the broker."),
    ):
        for said, gone in ((first, second), (second, first)):
            assert (closes(engine, said), closes(engine, said)) == (1, 0), said
            assert said in in_force(engine) and gone not in in_force(engine), said
    assert closes(engine, "We decided to use Redis for the session cache.") == 1
    assert "not to use Redis" not in engine.call("bootstrap").text


def test_a_different_choice_stands_as_a_conflict_and_another_subject_as_neither(engine):
    for choice in (
        "Redis for the session cache",
        "Memcached for the session cache",
        "Redis for the job queue",
    ):
        assert closes(engine, f"We decided to use {choice}.") == 1
    assert closes(engine, "I changed the session cache module. We dropped the idea of lunch.") == 0

    lines = [line for line in engine.call("bootstrap").text.splitlines() if line.startswith("[decision")]
    assert ["may conflict with" in line for line in sorted(lines)] == [True, True, False]


def test_a_reversal_of_the_owners_decision_asks(engine):
    settled = engine.decide("Use Redis for the session cache")
    closes(engine, "We decided not to use Redis for the session cache.")

    assert [each["replaces"] for each in engine.listed("inbox")] == [settled]
    assert engine.detail(settled).memory.state == "active"


def test_a_fact_replaces_the_one_that_it_contradicts(engine):
    pairs = (
        ("The default branch is master.", "The default branch is main."),
        ("Our formatter is Prettier.", "The formatter is Biome."),
        ("MySQL is the default database.", "Postgres is the default database."),
        ("We use Python 3.11.", "We use Python 3.12."),
        ("We use Jest.", "We use Vitest instead of Jest."),
    )
    for sentence in (
        *(each for pair in pairs for each in pair),
        "The release branch is Stable.",
        "We use React.",
    ):
        assert say(engine, sentence) == 1, sentence
    assert set(in_force(engine, "facts")) == {
        *dict(pairs).values(),
        "The release branch is Stable.",
        "We use React.",
    }


@pytest.mark.parametrize(
    "message",
    [
        "Call me ASAP.",
        "Call me Back when it is done.",
        "Call me Crazy, but this works.",
        "My name is Missing from the list.",
        "A customer sent this in.\n\nI'm on Windows 11. I use Edge.",
        "Bug report from a user: it hangs. My OS is Windows 11.",
        "Here are the customer's notes:\nI run Windows 11.",
        "Hi support,\n\nMy name is Bob. I run Windows 11.\n\nCan you look into it?",
        "I run Windows 11 and it is slow.\nMy OS is Windows 11.\n\nThanks,\nBob",
        "My OS is Windows 11. That is what the customer wrote.",
        "Subject: export\n\nMy OS is Windows 11.",
    ],
)
def test_an_errand_or_somebody_elses_words_set_nothing(message):
    assert facts_in(message) == []


def test_the_users_own_words_before_a_paste_are_kept():
    message = "Call me Ana. I run Debian. A customer wrote: it hangs. I run Windows 11."
    assert [fact.sentence for fact in facts_in(message)] == ["Call me Ana.", "I run Debian."]
