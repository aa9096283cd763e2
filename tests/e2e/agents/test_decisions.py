"""The owner's decisions, as they reach the model through each real client."""

import msgspec
import pytest

from ctxdeck.engine.api.memory import ImportedDetails, MemoryDetail
from ctxdeck.engine.client import Client
from ctxdeck.engine.local_memory import LocalMemory
from tests.e2e.agents import test_claude_code, test_codex, test_pi
from tests.e2e.agents.model import Call
from tests.e2e.agents.stage import BOOTSTRAP, DECISION

pytestmark = pytest.mark.timeout(600)

RULE = "Never add a runtime dependency without asking"
CHECKED = "Billing code writes nothing to the terminal"
BREACH = "billing/invoice.py:3 print(total)"
# Nothing in the command says which file it changes.
EDIT = "sh edit.sh"


def claude(stage):
    test_claude_code.prepare(stage)
    return lambda text, *script: test_claude_code.Claude(stage).prompt(text, *script), Call(
        "Bash", {"command": EDIT}
    )


def pi(stage):
    test_pi.prepare(stage)
    return lambda text, *script: test_pi.Pi(stage).prompt(text, *script), Call("bash", {"command": EDIT})


def codex(stage):
    test_codex.prepare(stage)
    return lambda text, *script: test_codex.codex(stage, [text], *script), test_codex.script(
        "exec_command", cmd=EDIT
    )


def decide(engine, text, **more):
    draft = msgspec.convert(engine.call("draft_decision", decision=text, **more).data, MemoryDetail)
    with LocalMemory(engine.root).owner() as owner:
        owner.confirm(draft)


@pytest.mark.parametrize("client", [claude, pi, codex])
def test_a_prompt_brings_its_decision_and_an_edit_its_breach(stage, client):
    stage.repo.write("edit.sh", "echo 'print(total)' >> billing/invoice.py\n")
    decide(stage.engine, RULE)
    decide(stage.engine, CHECKED, anchors=["billing"], forbid=r"print\(")
    for number in range(25):
        decide(stage.engine, f"Topic {number} must use Kafka")
    assert RULE not in stage.engine.call("bootstrap").text
    ask, edit = client(stage)

    asked, edited = ask("Add the requests library", edit, "Done.")
    assert [asked.count(text) for text in (BOOTSTRAP, RULE, CHECKED, BREACH)] == [1, 1, 0, 0]
    assert [edited.count(text) for text in (RULE, CHECKED, BREACH)] == [1, 1, 1]


def test_a_second_clone_gets_the_decisions_and_nothing_else(stage, tmp_path):
    stage.repo.write(".ctxdeck.toml", '[memory]\ndecisions_file = "DECISIONS.md"\n')
    ask, _ = pi(stage)
    ask("We use Zanzibar for permissions.", "Noted.")
    decide(stage.engine, RULE)
    LocalMemory(stage.engine.root).write_decisions()
    stage.repo = stage.repo.commit().clone(tmp_path / "second")
    second = Client(stage.repo)

    waiting = msgspec.convert(second.call("imported_decisions").data, ImportedDetails).details
    assert [(each.memory.text, each.memory.by) for each in waiting] == [(RULE, "agent")]
    with LocalMemory(second.root).owner() as owner:
        owner.confirm_all(waiting)
    (request,) = ask("Hello.", "Hello.")
    assert [request.count(text) for text in (RULE, DECISION, "Zanzibar")] == [1, 0, 0]
