"""The contract of a distiller. Override the fixture `reply` if its model answers otherwise."""

import json
from contextlib import suppress

import pytest

from hermes_hookspecs import Draft, HermesError, Record

from ..kit import Kit
from .common import ODD_TEXT, PluginContract

MESSAGES = [
    Record(f"m{n}", "ada", "transcript", None, text, "observed", 1.0, ("session:s",), "user")
    for n, text in enumerate(["We decided to use SQLite, because it needs no server.", ODD_TEXT])
]


class DistillerContract(PluginContract):
    @pytest.fixture
    def reply(self) -> str:
        """What a good model would answer."""
        draft = {"text": "They use SQLite.", "quote": "We decided to use SQLite"}
        return json.dumps({"semantic": [], "decision": [draft]})

    def test_its_drafts_quote_the_messages(self, hermes: Kit, plugin: str, reply: str) -> None:
        given = hermes.host().plugins.supply(plugin).distil(MESSAGES, lambda *asked: reply)
        quotes = [each.quote for each in given if isinstance(each, Draft)]
        assert quotes
        assert all(quote and any(quote in each.text for each in MESSAGES) for quote in quotes)

    def test_a_useless_reply_is_no_crash(self, hermes: Kit, plugin: str) -> None:
        distiller = hermes.host().plugins.supply(plugin)
        for reply in ("", "Sorry.", "[1]", '{"semantic": 5}', '{"decision": [null]}', "[" * 10_000):
            with suppress(HermesError):
                given = list(distiller.distil(MESSAGES, lambda *asked, reply=reply: reply))
                assert all(each.text for each in given if isinstance(each, Draft))

    def test_the_end_of_the_budget_is_not_hidden(self, hermes: Kit, plugin: str) -> None:
        """Else the host would take the part for done."""
        refused = []

        def refuse(instructions: str, text: str) -> str:
            refused.append(text)
            raise HermesError("the budget is spent")

        with suppress(HermesError):
            list(hermes.host().plugins.supply(plugin).distil(MESSAGES, refuse))
            assert not refused
