from hypothesis import given
from hypothesis import strategies as st

from ctxdeck.engine.api.diffs import diff_lines, new_position
from ctxdeck.widgets.parts.diff import NO_LINE, WORD_TINTS, Diff

LINES = st.lists(
    st.sampled_from(["", "}", "a", "b", "c", "d = 1", "d = 2", "語" * 9, "\tlong " * 5]), max_size=25
)


@given(LINES, LINES)
def test_the_blocks_turn_the_old_lines_into_the_new(old, new):
    blocks, patched = diff_lines(old, new), list(old)
    for block in reversed(blocks):
        patched[block.old_start : block.old_end] = new[block.new_start : block.new_end]
    assert patched == new
    for at in set(range(len(old))) - {at for block in blocks for at in range(*block[:2])}:
        assert new[new_position(blocks, at)] == old[at]


@given(LINES, LINES, st.integers(21, 60), st.booleans())
def test_every_line_is_drawn_once_and_within_the_width(old, new, width, split):
    diff = Diff("".join(f"{line}\n" for line in old), "".join(f"{line}\n" for line in new), "python")
    rows = [row for row in diff.rows(width, split=split, whole=True) if row.is_code]
    assert [row.old for row in rows if row.old != NO_LINE and not row.part] == list(range(len(old)))
    assert [row.new for row in rows if row.new != NO_LINE and not row.part] == list(range(len(new)))
    assert all(diff.draw(row, width, split=split).cell_length <= width for row in rows)


def test_a_new_function_takes_its_own_decorator_and_only_changed_words_are_marked():
    old = ["@route", "def a():", "    pass", "", "@route", "def c():", "    pass"]
    new = [*old[:4], "@route", "def b():", "    pass", "", *old[4:]]
    assert diff_lines(old, new) == [(4, 4, 4, 8)]
    diff = Diff("total = net * rate\n", "total = gross * rate\n")
    added = diff.draw(diff.rows(40)[-1], 40)
    assert [added.plain[span.start : span.end] for span in added.spans if span.style in WORD_TINTS] == [
        "gross"
    ]
