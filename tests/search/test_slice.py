"""An answer holds what a reader would fetch next, and says truly what it holds."""

import pytest

from tests.memory.inprocess import InProcess
from tests.support.searching import refusal

PROSE = "    A line of prose about nothing much.\n" * 30
FILLER = "".join(f"    total += weigh_{number}(parcel)\n" for number in range(70))
HUGE = "".join(
    f"    if stage == {number}:\n        state = advance_{number}(state, stage)\n" for number in range(200)
)
DEPOT = {
    "depot/__init__.py": "",
    "depot/labels.py": '''
        # Copyright 2020 The Depot Authors. Licensed under the MIT licence.
        from depot.printing import spool_job

        MAX_COPIES = 3
        UNRELATED_LIMIT = 9


        def print_shipping_label(parcel, copies):
            """Print the shipping label of a parcel."""
            text = parcel.address
            text = _squeezed(text)
            if copies > MAX_COPIES:
                raise ValueError(copies)
            for _ in range(copies):
                spool_job(text)
            parcel.printed = True
            return text


        def _squeezed(value):
            return " ".join(value.split())


        def bystander(value):
            return value * 2
        ''',
    "depot/printing.py": """
        def spool_job(text):
            return _write_device(text.encode())


        def _write_device(data):
            with open("/dev/lp0", "wb") as device:
                device.write(data)
        """,
    "depot/desk.py": """
        from depot.labels import print_shipping_label


        def check_in(customer):
            return print_shipping_label(customer.parcel, 1)
        """,
    "depot/post.py": "".join(f"from depot.stamps import stamp_{number}\n" for number in range(30))
    + "\n\ndef stamp_everything():\n    return 1\n",
    "depot/tariff.py": f'''
def tariff_for(parcel):
    """Work out the tariff.

{PROSE}    """
    total = 0
{FILLER}    return total + oversize_surcharge(parcel)
''',
    "depot/sorter.py": f"def run_sorter(state, stage):\n{HUGE}    for bay in state.bays:\n        if bay.jammed:\n"
    + "".join(f"            bay.nudge({number})\n" for number in range(90))
    + f"            sound_conveyor_alarm(bay)\n{HUGE}    return state\n",
    "tests/test_labels.py": """
        from depot.labels import print_shipping_label


        def test_one_copy(parcel):
            assert print_shipping_label(parcel, 1)
        """,
    "yard/scales.rs": "fn weigh_lorry() -> u32 {\n    7\n}\n\n#[cfg(test)]\nmod tests {\n    fn heavy() {\n"
    + "        assert_eq!(weigh_lorry(), 7);\n" * 12
    + "    }\n}\n",
    "yard/hook.rs": "#[cfg(test)]\nmod none {}\n\nfn lower_hook() {\n" + "    pay_out();\n" * 12 + "}\n",
    "yard/crane.rs": "#[cfg(all(test, unix))]\n#[allow(clippy::unwrap_used)]\npub(crate) mod checks {\n"
    + "    fn hoists_a_heavy_crate() {\n"
    + "        assert!(hoist(heavy_crate));\n" * 12
    + "    }\n}\n\nfn hoist(heavy: Crate) -> bool {\n    winch(heavy)\n}\n",
    "yard/vans.py": """
        class Van:
            def __init__(self):
                self.load = 0

            def drive_route(self, stops):
                for stop in stops:
                    self.load -= stop.parcels
                return self.load
        """.replace("self.load = 0", "self.load = 0" + "\n                self.load += 1" * 50),
    "yard/fleet.py": """
        from yard.vans import Van


        class ElectricVan(Van):
            def drive_route(self, stops):
                return self.charge()


        def audit(van):
            mileage = van.odometer
        """
    + "    mileage += van.trip()\n        " * 20
    + "    return mileage\n",
    "yard/berths.py": "class LoadingBerth:\n    dock_number: int\n"
    + "".join(f"    gauge_{n}: int\n" for n in range(9)),
    "yard/signs.css": ".sign {\n  color: red;\n  margin: 0;\n  padding: 0;\n  border-top: 1px;\n}\n",
    "yard/bays.py": "".join(f"def bay_{number}():\n    return common_lookup()\n\n\n" for number in range(60))
    + "def last_bay():\n    return rare_lookup()\n",
    **{f"{name}/schema.py": f"class Record:\n    kind = '{name}'\n" for name in ("a", "b", "c", "d")},
    "yard/gate.go": "package yard\n\ntype Gate struct{}\n\n// Lift raises the barrier.\nfunc (g *Gate) Lift() {\n"
    + "\tstep()\n" * 60
    + "}\n",
    "my notes/a, b.txt": "one\ntwo\n",
    "big.py": "".join(f"value_{number} = {number}\n" for number in range(20_000)),
    "poetry.lock": 'name = "leftpad"\n',
}
REPORT = """Too many copies are refused without a reason
<!-- Please run the tests and read the documentation first. -->
### Description
When a customer asks for four, the desk shows an error with only a number in it. My test for this is below.

```python
def test_copies():
    check_in(customer)
```
Traceback (most recent call last):
  File "/venv/site-packages/depot/desk.py", line 90, in check_in
  File "/venv/site-packages/depot/labels.py", line 77, in print_shipping_label
ValueError: 4

### Versions
tariff: 1.2.3
sorter: 4.5.6
"""


@pytest.fixture(scope="module")
def depot(shared_engine):
    client = shared_engine(DEPOT)[1]
    client.call("reindex")
    return client


def parts(answer):
    return {(part["role"], part["symbol"], part["form"]) for part in answer.data["parts"]}


def test_the_best_definition_comes_with_its_helper_constant_caller_and_test(depot):
    answer = depot.call("context_search", query="print the shipping label of a parcel")
    assert parts(answer) >= {("hit", "print_shipping_label", "whole"), ("helper", "_squeezed", "whole")}
    assert "4 MAX_COPIES = 3" in answer.text
    assert "used by depot/desk.py:4-5 check_in" in answer.text
    assert "tested by tests/test_labels.py:4-5 test_one_copy" in answer.text
    assert "whole and current" in answer.text
    for waste in ("UNRELATED_LIMIT = 9", "value * 2", "Copyright", "import spool_job"):
        assert waste not in answer.text


def test_a_thin_wrapper_brings_the_work_behind_it(depot):
    assert "device.write(data)" in depot.call("context_search", query="spool_job").text


def test_two_names_bring_the_call_path_between_them(depot):
    text = depot.call("context_search", query="check_in _write_device").text
    (path,) = [line for line in text.split("\n") if line.startswith("call path: ")]
    names = [step.split()[0] for step in path.removeprefix("call path: ").split(" → ")]
    assert names == ["check_in", "print_shipping_label", "spool_job", "_write_device"]


def test_a_definition_of_several_chunks_is_one_hit_and_whole_but_for_its_long_docstring(depot):
    answer = depot.call("context_search", query="tariff total with the oversize surcharge")
    (hit,) = [hit for hit in answer.data["hits"] if hit["symbol"] == "tariff_for"]
    assert hit["definition"] == {"path": "depot/tariff.py", "start_line": 1, "end_line": 106}
    assert all(line in answer.text for line in FILLER.split("\n"))
    assert "… (comment)" in answer.text
    assert "A line of prose" not in answer.text
    assert "(cut)" not in answer.text


def test_a_very_long_definition_is_cut_around_the_match_with_its_skeleton(depot):
    answer = depot.call("context_search", query="sound the conveyor alarm")
    assert ("hit", "run_sorter", "cut") in parts(answer)
    for kept in (
        "1 def run_sorter(",
        "for bay in state.bays:",
        "if bay.jammed:",
        "sound_conveyor_alarm(bay)",
    ):
        assert kept in answer.text
    assert "except where marked (cut)" in answer.text
    assert len(answer.text) < 10_000


@pytest.mark.parametrize("padding", ["", "An unrelated line of a long log.\n" * 1000], ids=["short", "long"])
def test_a_report_is_read_by_its_frames_and_not_its_tests_or_versions(depot, padding):
    answer = depot.call("context_search", query=REPORT + padding)
    assert answer.data["hits"][0]["symbol"] == "print_shipping_label"
    assert "raise ValueError(copies)" in answer.text
    assert not {"tariff", "sorter"} & set(answer.data["highlights"])


@pytest.mark.parametrize(
    ("handles", "expected"),
    [
        ("depot/desk.py:4-5 depot/printing.py:1-2", ["depot/desk.py:4-5", "depot/printing.py:1-2"]),
        (["depot/desk.py:4-5", "bystander"], ["depot/desk.py:4-5", "depot/labels.py:24-25"]),
        ("depot/printing.py:1-2,5-7", ["depot/printing.py:1-2", "depot/printing.py:5-7"]),
        ("depot/printing.py:spool_job, labels.bystander", ["depot/printing.py:1-2", "depot/labels.py:24-25"]),
        ("Gate.Lift", ["yard/gate.go:5-67"]),
        ("depot/desk.py:4-5 check_in", ["depot/desk.py:4-5"]),
        ("my notes/a, b.txt:2 depot/desk.py", ["my notes/a, b.txt:2-2", "depot/desk.py:1-5"]),
        ("depot/desk.py#L4-L900", ["depot/desk.py:4-5"]),
        ("depot/desk.py:80-81", ["depot/desk.py:4-5"]),
        ("desk.py:4-5", ["depot/desk.py:4-5"]),
        ("src/depot/desk.py:4-5", ["depot/desk.py:4-5"]),
        ("depot/dsek.py:4-5", ["depot/desk.py:4-5"]),
        ("no_such_name depot/desk.py:4", ["depot/desk.py:4-4"]),
    ],
    ids=str,
)
def test_one_call_reads_several_places_and_forgives_near_misses(depot, handles, expected):
    first = depot.call("expand_chunk", id=handles).data
    assert [
        f"{one['path']}:{one['start_line']}-{one['end_line']}" for one in (first, *first["more"])
    ] == expected


def test_one_call_mixes_reads_with_searches_for_exact_text(depot):
    answer = depot.call("expand_chunk", id=r"bystander /\/dev\/lp\d/ tests:/DEF TEST_/i /(/ depot/desk.py:4")
    assert [(one["path"], one["line"]) for one in answer.data["matches"]] == [
        ("depot/printing.py", 6),
        ("tests/test_labels.py", 4),
    ]
    for part in ("return value * 2", "device.write(data)", "4 def check_in(", "is not a valid regex"):
        assert part in answer.text
    assert "19,980 more: search_code" in depot.call("expand_chunk", id="/^value_/").text


def test_imports_are_named_only_when_asked_for(depot):
    query = "print the shipping label of a parcel"
    assert " imports " not in depot.call("context_search", query=query).text
    text = depot.call("context_search", query=query, imports=True).text
    assert "depot/labels.py:2-2 imports\n2 from depot.printing import spool_job" in text
    text = depot.call("context_search", query="stamp_everything", imports=True).text
    assert "imports stamp_0, stamp_1, " in text
    assert text.count("from depot.stamps") == 1
    text = depot.call("context_search", query="_write_device", imports=True).text
    assert "depot/printing.py has no imports at its top level" in text


def test_what_a_search_quotes_is_not_repeated_by_its_greps_and_reads(depot):
    text = depot.call("context_search", query="print_shipping_label", also="_squeezed /copies > /").text
    assert text.count('return " ".join(value.split())') == text.count("if copies > MAX_COPIES") == 1
    assert "depot/labels.py:20-21 is quoted above" in text
    assert "/copies > / 1 matching line in 1 file, 1 quoted above." in text


def test_a_pattern_with_few_matches_brings_short_functions_whole_and_code_before_tests(depot):
    assert "8- def print_shipping_label(" in depot.call("expand_chunk", id="/parcel.printed/").text
    text = depot.call("expand_chunk", id="/weigh_lorry/").text
    assert text.index("yard/scales.rs") < text.index("fn weigh_lorry") < text.index("assert_eq!")
    assert text.count("assert_eq!") < 8


def test_a_rare_match_of_a_grep_brings_its_definition_into_the_answer(depot):
    answer = depot.call("context_search", query="print_shipping_label", also="/odometer|common_lookup/")
    assert ("related", "audit", "whole") in parts(answer)
    assert not any(symbol.startswith("bay_") for _, symbol, _ in parts(answer))


def test_a_long_list_of_matches_keeps_the_rare_alternative_and_says_where_the_rest_are(depot):
    text = depot.call("expand_chunk", id="/common_lookup|rare_lookup/").text
    assert "return rare_lookup()" in text
    assert "[41 more: of code, in yard/bays.py (41). search_code lists them all]" in text
    assert "Not searched: 1 file (lock file)." in text
    assert "more: all in tests, examples," in depot.call("expand_chunk", id="/weigh_lorry/").text
    assert " more" not in depot.call("expand_chunk", id=r"/def bay_[123]\d/").text


def test_a_pattern_may_hold_a_bare_slash(depot):
    assert "device.write(data)" in depot.call("expand_chunk", id="/dev/lp0|absent/ bystander").text


def test_a_match_that_opens_a_short_block_brings_the_block(depot):
    assert "border-top: 1px" in depot.call("expand_chunk", id=r"/^\.sign/").text


def test_a_guessed_name_that_is_only_a_field_does_not_bring_its_whole_type(depot):
    query = "print_shipping_label parcel copies text squeezed address dock_number"
    assert "class LoadingBerth" not in depot.call("context_search", query=query).text


def test_a_helper_is_quoted_though_it_is_also_a_weak_hit(depot):
    query = "print_shipping_label parcel copies text squeezed address"
    assert 'return " ".join(value.split())' in depot.call("context_search", query=query).text


def test_a_long_hit_leaves_room_for_a_short_one_that_was_named(depot):
    answer = depot.call(
        "context_search", query="run_sorter conveyor alarm jammed bay print_shipping_label", max_tokens=900
    )
    assert parts(answer) >= {("hit", "run_sorter", "cut"), ("hit", "print_shipping_label", "whole")}


def test_a_search_leaves_room_for_its_greps_unless_it_is_given_a_budget(depot):
    def answer(**more):
        text = depot.call("context_search", query="run_sorter advance stage tariff_for weigh", **more).text
        return text.partition("\n\n/absent/")[0]

    assert answer(also="/absent/", max_tokens=2400) == answer()
    assert len(answer(also="/absent/")) < len(answer())


def test_a_method_names_those_that_override_it(depot):
    text = depot.call("context_search", query="Van.drive_route stops parcels load").text
    assert "overridden by yard/fleet.py:5-6 ElectricVan.drive_route" in text


def test_tests_inside_a_file_of_code_are_told_from_it_wherever_they_stand(depot):
    text = depot.call("expand_chunk", id=r"/hoist\(/").text
    assert "winch(heavy)" in text
    assert depot.call("expand_chunk", id="/pay_out|hoist.heavy_crate/").text.count("pay_out();") == 12
    assert "all in tests" in depot.call("expand_chunk", id="/pay_out|hoist.heavy_crate/").text
    assert "[9 more: all in tests, examples," in text


def test_a_name_is_read_from_the_file_that_the_same_call_names(depot):
    assert "kind = 'd'" not in depot.call("expand_chunk", id="Record").text
    assert "kind = 'd'" in depot.call("expand_chunk", id="Record d/schema.py:1-1").text


def test_an_answer_does_not_call_itself_whole_without_naming_a_folded_comment(depot):
    assert "except where marked (comment)" in depot.call("context_search", query="tariff_for").text


def test_a_match_in_a_doc_comment_gives_the_whole_range_of_its_definition(depot):
    assert " in Gate.Lift :5-67" in depot.call("search_code", pattern="raises the barrier").text


def test_a_rare_name_is_said_to_be_nowhere_else_only_if_it_is_not(depot):
    alone = depot.call("context_search", query="copies above MAX_COPIES are refused").text
    assert "MAX_COPIES is on no other line of indexed code" in alone
    unquoted = depot.call("context_search", query="spool_job weigh_4", max_tokens=500).text
    assert "weigh_4 is on no other" not in unquoted


def test_a_name_that_nothing_defines_is_answered_with_its_lines(depot):
    assert (
        "depot/tariff.py:40: total += weigh_4(parcel)"
        in depot.call("context_search", query="spool_job weigh_4", max_tokens=500).text
    )


def test_what_was_forgiven_or_not_found_is_said(depot):
    text = depot.call("expand_chunk", id="desk.py:80-81 no_such_name").text
    for note in ("there is no desk.py, so this is depot/desk.py", "has only 5 lines", "named `no_such_name`"):
        assert note in text
    assert refusal(depot, "expand_chunk", id="depot/missing.py:1-2").code == "not_found"
    assert "lock file" in refusal(depot, "expand_chunk", id="poetry.lock:1-2").message


@pytest.mark.parametrize(
    ("tool", "arguments", "mark", "most"),
    [
        ("expand_chunk", {"id": "big.py:1-100000"}, "[cut: read on with big.py:", 26_000),
        ("search_code", {"pattern": "value_", "limit": 100_000}, "more: pass offset=", 26_000),
        ("read_symbol", {"name": "big.py", "full_output": True}, 'expand_chunk id="big.py:', 90_000),
        ("read_symbol", {"name": "big.py", "max_symbol_lines": 100_000}, 'expand_chunk id="big.py:', 90_000),
    ],
)
def test_no_answer_is_unbounded(depot, tool, arguments, mark, most):
    text = depot.call(tool, arguments).text
    assert mark in text
    assert len(text) < most


def test_every_line_of_a_file_with_many_definitions_is_described_before_the_deadline(depot):
    found = depot.call("search_code", pattern="value_", file_pattern="big.py", limit=100_000).data
    assert (found["complete"], found["total"]) == (True, 20_000)
    assert (found["matches"][-1]["line"], found["matches"][-1]["symbol"]) == (20_000, "value_19999")


def test_exact_search_says_what_it_did_not_search(depot):
    answer = depot.call("search_code", pattern="leftpad")
    assert answer.text == "No matches. Not searched: poetry.lock (lock file)."
    assert answer.data["unsearched"] == {"poetry.lock": "lock file"}
    assert depot.call("search_code", pattern="leftpad", file_pattern="depot").text == "No matches."


def test_a_search_takes_greps_and_reads_along(repo):
    repo.write("pay.py", "def refund_order(order):\n    return order\n")
    repo.write("limits.toml", "# ceilings\nmost_attempts = 3\n")
    with InProcess(repo) as engine:
        engine.call("reindex")
        alone = engine.call("context_search", query="refund_order")
        both = engine.call("context_search", query="refund_order", also="/most_att/")
        assert both.text.startswith(alone.text)
        assert "most_attempts = 3" in both.text.removeprefix(alone.text)
        assert both.data["tokens"] > alone.data["tokens"]
        mistaken = engine.call("context_search", query="refund_order", also="/(/").text
        assert mistaken.startswith(f"{alone.text}\n\n[")
