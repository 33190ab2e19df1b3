"""After a kill, the file itself says whether a change was made, or a person must."""

import pytest

from hermes_hookspecs import HermesError

LONG_AGO, LATER = "2001-01-01T00:00:00Z", "2999-01-01T00:00:00Z"


def test_a_write_is_found_unless_the_file_has_changed_again(tool, write):
    wish, look_up = {"path": "a.txt", "content": "new\n"}, tool("write").look_up
    assert look_up(wish, LONG_AGO) is None
    write({"a.txt": "old\r\n"})
    assert look_up(wish, LATER) is None
    with pytest.raises(HermesError, match="other content"):
        look_up(wish, LONG_AGO)
    tool("write").run(wish)
    assert look_up(wish, LONG_AGO).opened == ("a.txt",)


@pytest.mark.parametrize(("old", "new"), [("b\nc", "x"), ("b\nc", "a"), ("b", "")])
def test_an_edit_is_found_once_it_is_made(tool, write, old, new):
    wish = {"path": "a.txt", "old": old, "new": new}
    write({"a.txt": "a\r\nb\r\nc\r\n"})
    assert tool("edit").look_up(wish, LONG_AGO) is None
    tool("edit").run(wish)
    assert tool("edit").look_up(wish, LONG_AGO).opened == ("a.txt",)


@pytest.mark.parametrize(("text", "old", "new"), [("a", "a", "a b"), ("aab", "ab", "b")])
def test_an_edit_that_could_be_made_again_is_left_to_a_person(tool, write, text, old, new):
    wish = {"path": "a.txt", "old": old, "new": new}
    write({"a.txt": text})
    tool("edit").run(wish)
    with pytest.raises(HermesError, match="does not show"):
        tool("edit").look_up(wish, LONG_AGO)
