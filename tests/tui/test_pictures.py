"""How each state looks. Behaviour is tested elsewhere, against a real engine."""

import pytest
from msgspec.structs import replace

from ctxdeck.engine.api.index import FileList, Pause, Progress
from ctxdeck.engine.api.settings import Interface
from ctxdeck.engine.client import EngineError
from tests.tui.changes import AT_WORK
from tests.tui.fixed import STATUS
from tests.tui.shop import shop

SMALL, SPLIT, WIDE = (80, 24), (60, 24), (200, 30)
QUESTION = list("is the discount taken before tax")
BROKEN = EngineError("bad_settings", "Cannot use the settings in /state/config.toml: it is not valid TOML.")
NOT_GIT = replace(
    STATUS,
    state="paused",
    files=0,
    chunks=0,
    skipped=0,
    branch="",
    languages=[],
    vector_state="waiting",
    pause=Pause("not_git", "Folders outside git are indexed only when asked, unless indexer.non_git is on."),
)
BUILDING = replace(
    STATUS,
    state="indexing",
    progress=Progress(128, 310),
    vector_state="embedding",
    vectors=400,
    vectors_pending=1032,
)

FAILING = dict.fromkeys(("list_events", "list_memories", "review_changes"), BROKEN)
PICTURES = {
    "index_empty": ({"index_status": NOT_GIT, "list_files": FileList(0, [])}, [], {"size": SMALL}),
    "index_filled": ({}, ["j"], {"size": (120, 28)}),
    "index_failing": ({"index_status": BROKEN}, [], {"size": SMALL}),
    "index_narrow": ({"index_status": BUILDING}, ["]"], {"size": SPLIT}),
    "index_settings": ({}, [",", "j"], {"size": SMALL}),
    "search_empty": ({}, ["2"], {"size": SMALL}),
    "search_filled": ({}, ["2", QUESTION, "enter"], {"size": (120, 28)}),
    "search_failing": (
        {"context_search": EngineError("timeout", "The engine did not answer.")},
        ["2", QUESTION],
        {"size": SMALL},
    ),
    "search_narrow": ({}, ["2", QUESTION, "enter", "t", "up"], {"size": SPLIT}),
    "search_wide_light": ({}, ["2", QUESTION], {"size": WIDE, "interface": Interface("ctxdeck-light")}),
    "search_text": ({}, ["2", "ctrl+t", "ctrl+t", list("coupon"), "down"], {"size": SMALL}),
    "search_outline": ({}, ["2", QUESTION, "enter", "o"], {"size": (100, 24)}),
    "search_calls": ({}, ["2", QUESTION, "enter", "c", "j", "j"], {"size": (120, 24)}),
    "home_empty": ({}, [], {"start": "home", "size": (100, 20)}),
    "home_failing": (FAILING, [], {"start": "home", "size": (100, 20)}),
    "home_60": (AT_WORK, [], {"start": "home", "size": (60, 40)}),
    "home_80": (AT_WORK, [], {"start": "home", "size": SMALL}),
    "home_160": (AT_WORK, [], {"start": "home", "size": (160, 28)}),
    "review_60": (AT_WORK, [], {"start": "review", "size": (60, 40)}),
    "review_80": (AT_WORK, ["enter"], {"start": "review", "size": SMALL}),
    "review_160": (
        AT_WORK,
        ["space", "k", "k", "v"],
        {"start": "review", "size": (160, 30), "interface": Interface("ctxdeck-light")},
    ),
    "drift": (AT_WORK, ["c"], {"start": "home", "size": SMALL}),
    "note": (AT_WORK, ["n", list("Round the tax on its own")], {"start": "home", "size": SMALL}),
    "help": ({}, ["?"], {"size": SMALL}),
    "palette": ({}, ["ctrl+p"], {"size": SMALL}),
}


@pytest.mark.parametrize("name", PICTURES)
def test_picture(picture, name):
    answers, keys, options = PICTURES[name]
    assert picture(shop(**answers), *keys, **options)
