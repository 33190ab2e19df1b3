import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_hookspecs.support.branches import visible_branch

TREE = {"a": None, "b": "a", "c": "b", "d": "a", "e": "d"}


@pytest.mark.parametrize(
    ("parents", "leaf", "path"),
    [
        pytest.param(TREE, "c", "abc", id="to the leaf"),
        pytest.param(TREE, None, "ade", id="no leaf named"),
        pytest.param(TREE, "gone", "ade", id="an unknown leaf"),
        pytest.param({"a": "b", "b": "a"}, None, "ab", id="a cycle"),
        pytest.param({"a": None, "b": "a", "d": "gone"}, "d", "abd", id="across a gap"),
        pytest.param({"a": "gone", "b": "a", "c": "gone"}, "c", "c", id="not to a sibling"),
        pytest.param({}, None, "", id="nothing"),
    ],
)
def test_the_visible_branch(parents, leaf, path):
    assert visible_branch(parents, leaf) == list(path)


names = st.sampled_from("abcdef")


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.dictionaries(names, st.none() | names, min_size=1), st.none() | names)
def test_any_links_give_a_path_without_repeats(parents, leaf):
    path = visible_branch(parents, leaf)
    assert 0 < len(path) == len(set(path) & set(parents))
