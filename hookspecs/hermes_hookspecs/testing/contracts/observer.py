"""The contract of an observer."""

import io
from contextlib import redirect_stdout
from dataclasses import replace

from hermes_hookspecs import CallFinished, CallStarted, TurnFinished, TurnStarted, Warned

from ..kit import Kit
from .common import PluginContract, a_receipt, a_run


class ObserverContract(PluginContract):
    def test_it_takes_every_event_and_prints_nothing(self, hermes: Kit, plugin: str) -> None:
        """Prices can be unknown, arguments can be bare text, and a turn can end unanswered."""
        observe = hermes.host().plugins.supply(plugin)
        run, receipt = a_run("r1"), a_receipt(1)
        with redirect_stdout(io.StringIO()) as printed:
            observe(TurnStarted(replace(run, status="running", ended=None, answer=None)))
            observe(Warned(run.id, "a skill was skipped"))
            observe(CallStarted(run.id, receipt.tool, receipt.arguments))
            observe(CallFinished(run.id, receipt))
            observe(CallStarted(run.id, receipt.tool, '{"cut'))
            observe(CallFinished(run.id, replace(receipt, arguments='{"cut', status="failed")))
            observe(TurnFinished(replace(run, receipts=(receipt,))))
            observe(TurnFinished(replace(run, status="failed", answer=None)))
        assert printed.getvalue() == "", "standard output belongs to the command"
