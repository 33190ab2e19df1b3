import time

import pytest

from hermes_hookspecs import BrokenStream
from hermes_hookspecs.support.http import Client, HttpError
from hermes_hookspecs.testing.model import ScriptedModel


def post(model, path="/chat/completions", seconds=10):
    with Client({}).open("POST", model.url + path, {"n": 1}, seconds=seconds) as response:
        return b"".join(response.chunks()).decode()


def test_an_exhausted_script_says_so(model):
    with pytest.raises(HttpError, match="400: the script is exhausted"):
        post(model)
    assert [(each.path, each.body) for each in model.requests] == [
        ("/v1/chat/completions", {"n": 1})
    ]


def test_an_unknown_path_uses_up_no_step(model):
    model.reply("é")
    with pytest.raises(HttpError, match="404"):
        post(model, "/other")
    assert "é" in post(model)


def test_a_cycling_script_starts_again():
    with ScriptedModel(cycle=True) as model:
        model.reply("é").reply("ç")
        assert ["é" in post(model) for _ in range(4)] == [True, False, True, False]


def test_a_delay_does_not_hold_up_shutdown():
    started = time.monotonic()
    with ScriptedModel() as model, pytest.raises(BrokenStream):
        post(model.reply(delay=60), seconds=0.1)
    assert time.monotonic() - started < 5
