import pytest

from hermes_hookspecs import Message, ToolCall
from hermes_hookspecs.support.history import mended

GOAL = Message("user", "go")


def calling(*ids, name="read", arguments="{}", native=None):
    calls = tuple(ToolCall(each, name, arguments) for each in ids)
    return Message("assistant", calls=calls, native=native)


def result(call_id, text="found"):
    return Message("tool", text, call_id=call_id)


def test_a_sound_conversation_is_unchanged():
    sound = [GOAL, calling("a"), result("a"), GOAL, Message("assistant", "done")]
    assert mended(sound) == sound


def test_foreign_empty_and_repeated_ids_are_replaced_in_calls_and_results():
    ids = ["functions.read:0", "", "call_3", "call_3", "x" * 41]
    results = [result(each, str(number)) for number, each in enumerate(ids)]
    _, asked, *answers = mended([GOAL, calling(*ids), *results])
    assert [call.id for call in asked.calls] == [f"call_{n}" for n in (0, 1, 3, 4, 5)]
    assert [each.call_id for each in answers] == [call.id for call in asked.calls]
    assert [each.text for each in answers] == list("01234")


def test_a_service_gets_its_own_ids_back():
    own = [GOAL, calling("functions.read:0", native=object()), result("functions.read:0")]
    assert mended(own) == own


@pytest.mark.parametrize("arguments", ["", '{"path": "a', "[]", '{"n": NaN}', "[" * 100_000])
def test_an_invalid_call_gets_a_valid_name_and_arguments(arguments):
    _, asked, _ = mended([GOAL, calling("a", name="my.tool", arguments=arguments), result("a")])
    assert asked.calls == (ToolCall("a", "my_tool", "{}"),)


def test_every_call_gets_a_result_with_text():
    *_, lost, empty = mended([GOAL, calling("a", "b"), result("b", " ")])
    assert (lost.call_id, lost.failed, lost.text) == ("a", True, "[no result was recorded]")
    assert (empty.call_id, empty.text) == ("b", "[no output]")


def test_a_result_without_a_call_is_kept_as_data():
    (only,) = mended([GOAL, result("gone")])
    assert only.text == "go\n\n[data: the result of an earlier tool call]\nfound"


def test_an_empty_reply_is_left_out_and_its_neighbours_are_joined():
    assert mended([GOAL, Message("assistant", "\n"), GOAL]) == [Message("user", "go\n\ngo")]
