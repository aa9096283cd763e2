from benchmarks.decision_prompts import TUNING, measure
from tests.memory.inprocess import Agent

RULE = "Never add a runtime dependency without asking"


def fill(engine, count):
    with engine.owner() as owner:
        for number in range(count):
            owner.confirm(engine.draft(f"Topic {number} must use Kafka"))


def test_a_decision_left_out_of_the_opening_comes_with_a_related_prompt_once(engine):
    engine.decide(RULE)
    fill(engine, 32)
    agent = Agent(engine)

    assert RULE not in agent.prompt("Hello")
    assert agent.prompt("Why is the footer misaligned?") == ""
    assert agent.prompt("Add the requests library", late=True) == ""
    assert RULE in agent.prompt("Add the requests library")
    assert agent.prompt("Add the numpy library too") == ""
    assert agent.prompt("Move a topic off Kafka").count("by=owner") == 3


def test_what_the_opening_showed_and_what_is_unconfirmed_do_not_come_with_a_prompt(engine):
    engine.decide(RULE)
    agent = Agent(engine)
    assert agent.prompt("Add the requests library").count(RULE) == 1
    engine.propose("Cache sessions in Redis")
    assert agent.prompt("Cache sessions in Redis") == ""


def test_a_rejection_comes_with_its_reason_in_recall_and_with_a_prompt(engine):
    number = engine.propose("Move the catalogue to MongoDB", reason="It is web scale")
    with engine.owner() as owner:
        owner.reject(engine.detail(number).memory, "We need joins, says ana@corp.example")

    said = '(the owner rejected this, because "We need joins, says [REDACTED:EMAIL]")'
    for text in (
        engine.call("session_recall", topic="joins").text,
        Agent(engine).prompt("Could we store the catalogue in Mongo?"),
        engine.call("record_decision", decision="Move the catalogue to MongoDB").text,
    ):
        assert said in text and "web scale" not in text


def test_turning_down_a_check_is_no_rejection_of_its_decision(engine):
    engine.decide(RULE)
    with engine.owner() as owner:
        owner.reject(engine.detail(engine.propose(RULE, forbid="^import")).memory)

    assert [hit["state"] for hit in engine.recall("dependency")] == ["active"]
    assert engine.call("record_decision", decision=RULE, forbid="^import").data["outcome"] == "rejected"


def test_pinned_decisions_come_first_for_subagents_too_and_too_many_warn(engine, configure):
    pinned = engine.decide("Prices are whole cents", reason="Rounding")
    fill(engine, 25)
    assert pinned not in engine.call("bootstrap").data["decisions"]
    assert engine.decide("Prices are whole cents", pin=True) == pinned

    opening = Agent(engine, "s/helper").send("start", subagent_of="s")
    assert next(line for line in opening.splitlines() if "by=owner" in line).endswith(
        'cents" because "Rounding"'
    )
    assert engine.call("list_memories").data["pins_warning"] == ""
    successor = engine.decide("Prices are whole millicents", replaces=pinned)
    assert engine.call("bootstrap").data["decisions"][0] == successor

    configure("[memory]\nbootstrap_tokens = 110")
    (warning,) = engine.draft("Everything else is measured in whole grams and seconds", pin=True).warnings
    assert "only 1 of your 2 pinned" in warning
    with engine.owner() as owner:
        owner.pin(owner.confirm(engine.draft("Everything else is measured in whole grams and seconds")), True)
    assert "only 1 of your 2 pinned" in engine.call("list_memories").data["pins_warning"]


def test_the_opening_prefers_what_bears_on_the_last_work_to_what_is_new(engine, code):
    by_file = engine.decide("Pools hold ten connections", anchors=["app/db.py"])
    by_words = engine.decide("Invoices are immutable once issued")
    idle = engine.decide("The vault is sealed whenever nobody has asked for a key", anchors=["app/auth.py"])
    fill(engine, 25)
    engine.event("old", "prompt", text="Let admins edit an issued invoice")
    engine.used("old", "Edit", arguments={"file_path": "app/db.py"})

    shown = engine.call("bootstrap", session="new").data["decisions"]
    assert set(shown[:2]) == {by_file, by_words} and idle not in shown


def test_words_alone_on_the_model_labelled_tuning_set():
    score = measure(TUNING[0])
    assert (score.found >= 0.85, score.noise <= 0.05) == (True, True), score
