"""Uses that are easy to miss, asked for as an agent would.

In `uses.txt`, `###` opens a case and `===` a file. `---` gives an operation with its arguments, then the texts that
its answer must hold. A trace is inbound. All the cases share one repository, so their names must differ.
"""

import json
import re
from pathlib import Path

import pytest

FILES, QUESTIONS = {}, []
for case in Path(__file__).with_name("uses.txt").read_text(encoding="utf-8").split("### ")[1:]:
    title, *parts = re.split(r"^(===|---) (.+)\n", case, flags=re.MULTILINE)
    for mark, head, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if mark == "===":
            FILES[head] = text
        else:
            QUESTIONS.append(pytest.param(*head.split(" ", 1), text.strip().split("\n"), id=title.strip()))


@pytest.fixture(scope="module")
def client(shared_engine):
    return shared_engine(FILES)[1]


@pytest.mark.parametrize(("operation", "arguments", "expected"), QUESTIONS)
def test_the_answer_shows_the_use(client, operation, arguments, expected):
    inbound = {"direction": "inbound"} if operation == "trace_path" else {}
    answer = client.call(operation, inbound | json.loads(arguments)).text
    assert [text for text in expected if text not in answer] == [], answer
