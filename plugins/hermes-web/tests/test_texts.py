import difflib

from hypothesis import example, given, settings
from hypothesis import strategies as st

from hermes_web import diffs
from hermes_web.folding import Mark, fold, unfolded

quick = settings(derandomize=True, database=None, deadline=None, max_examples=60)
sly_lines = st.lists(st.sampled_from(["a", "", "-- a/x", "++ b/x", "@@ -1 +1 @@", "diff --git x"]))


@quick
@given(st.lists(st.sampled_from(["\n", "`", "\n```", "word ", "x" * 250])).map("".join))
@example("x" * 250_000)
@example("\n" * 2_013)
def test_the_pieces_of_a_text_are_the_text(text):
    pieces = [fold(text, lines=2, marks=[Mark(1, 4, "found")])]
    while pieces[-1].lines_left:
        pieces.append(unfolded(pieces[0].whole, pieces[-1].end))
    assert "".join(words for piece in pieces for words, _, _ in piece.stretches()) == text
    assert max(piece.end - piece.start for piece in pieces) <= 100_000


@quick
@given(sly_lines, sly_lines)
def test_each_line_of_a_diff_has_its_kind_and_number_wherever_reading_starts(old, new):
    diff = "".join(f"{line}\n" for line in difflib.unified_diff(old, new, lineterm="", n=1)) * 2
    lines, start = list(diffs.lines(diff, 0, len(diff))) if diff else [], 0
    assert sum(line.kind == "file" for line in lines) == (4 if diff else 0)
    for place, (kind, number, text) in enumerate(lines):
        if kind in ("same", "added", "removed"):
            assert (old if kind == "removed" else new)[number - 1] == text[1:]
            assert next(diffs.lines(diff, start + 1, len(diff))) == (kind, number, text[1:])
        assert next(diffs.lines(diff, start, len(diff))) == lines[place]
        start += len(text) + 1


def test_the_files_of_a_diff_are_named_and_counted():
    diff = (
        "diff --git a/a b.py b/a b.py\n--- a/a b.py\n+++ b/a b.py\n@@ -1 +1,2 @@\n-x\n+++ y\n+z\n"
        "diff --git a/old b/new\nrename from old\nrename to new\n"
    )
    found = [(each.name, each.added, each.removed) for each in diffs.files(diff)]
    assert found == [("a b.py", 2, 1), ("a/old b/new", 0, 0)]
    assert diff[diffs.files(diff)[1].start :].startswith("diff --git a/old")
