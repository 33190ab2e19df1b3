import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_distiller_model import ModelDistiller
from hermes_hookspecs import Draft, HermesError, LeftOut
from hermes_hookspecs.testing.contracts import DistillerContract

REPLY = '{"semantic": [{"text": "a", "quote": "b"}], "decision": []}'


class TestContract(DistillerContract):
    @pytest.fixture
    def plugin(self):
        return "distiller:model"


def drafts(reply):
    return list(ModelDistiller().distil([], lambda *asked: reply))


@pytest.mark.parametrize(
    "reply",
    [
        REPLY,
        f"Here it is:\n```json\n{REPLY}\n```\nAnything {{else}}?",
        f'<think>Perhaps {{"semantic": []}}</think>{REPLY}',
        '{"Semantic": {"text": "a", "quote": "b", "associations": null}, "decision": null}',
    ],
)
def test_the_json_is_found_as_models_write_it(reply):
    assert drafts(reply) == [Draft("semantic", "a", "b")]


def test_a_bad_draft_costs_only_itself():
    good = {"text": "a", "quote": "b", "associations": ["x", 5], "confidence": 1}
    reply = json.dumps({"decision": ["a", {"text": "a"}, {"text": 1, "quote": "b"}, good]})
    assert drafts(reply) == [*[LeftOut("malformed draft")] * 3, Draft("decision", "a", "b", ("x",))]


@pytest.mark.parametrize(
    ("reply", "reason"), [(" ", "empty"), (REPLY[:-5], "not JSON"), ("{}", "neither")]
)
def test_a_useless_reply_is_an_error(reply, reason):
    with pytest.raises(HermesError, match=reason):
        drafts(reply)


keys = st.sampled_from(["semantic", "decision", "text", "quote", "associations"])
values = st.recursive(st.none() | st.text(), lambda v: st.lists(v) | st.dictionaries(keys, v))


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(values)
def test_any_json_gives_drafts_or_an_error(value):
    with suppress(HermesError):
        assert all(isinstance(each, Draft | LeftOut) for each in drafts(json.dumps(value)))
