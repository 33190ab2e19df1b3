"""Runs the calls that a model asks for. Each one, run or not, gets a receipt."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, islice
from typing import TYPE_CHECKING, Any

import msgspec
from pydantic_core import from_json

from hermes_hookspecs import Denied, HermesError, Pending, Receipt, Tool, ToolCall

from ..redaction import MARK, Redactor
from ..spelling import suggestion
from .work import Outcome, Work, finish, outcome_of

if TYPE_CHECKING:
    from .budget import Budget
    from .delegation import Delegation
    from .permissions import Approvals
    from .recorder import Recorder

DELEGATE = "delegate"
MAX_REPEATS = 3
MAX_SIDE_BY_SIDE = 8
MAX_RESULT_LENGTH = 100_000

Numbered = tuple[int, ToolCall]


class Toolbox:
    """The tools that were offered in one turn."""

    def __init__(
        self,
        tools: Sequence[Tool],
        approvals: Approvals,
        delegation: Delegation,
        recorder: Recorder,
        budget: Budget,
        redact: Redactor,
    ) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._approvals = approvals
        self._delegation = delegation
        self._recorder = recorder
        self._budget = budget
        self._redact = redact
        self._repeats: Counter[bytes] = Counter()
        self._were_stored = sum(len(reply.calls) for reply in recorder.run.replies)
        for receipt in recorder.run.receipts:
            self._count(receipt)

    def settle(self, calls: Sequence[ToolCall], withheld: str | None) -> list[Receipt] | Pending:
        """Return the receipts of the last reply's calls, or the first thing that needs a person."""
        run = self._recorder.run
        first = sum(len(reply.calls) for reply in run.replies[:-1]) + 1
        settled = {each.number for each in run.receipts if each.status != "waiting"}
        for batch in self._batches([n for n in enumerate(calls, first) if n[0] not in settled]):
            reason = withheld or self._budget.overdue() or self.stuck()
            works = [self._work(number, call, reason) for number, call in batch]
            if waiting := next((each.pending for each in works if each.pending), None):
                return waiting
            if waiting := self._run(batch, works):
                return waiting
        return list(self._recorder.run.receipts[first - 1 :])

    def stuck(self) -> str | None:
        """Say so if the model is going round in circles."""
        if max(self._repeats.values(), default=0) < MAX_REPEATS:
            return None
        return f"it repeated the same call with the same result {MAX_REPEATS} times"

    def _batches(self, calls: list[Numbered]) -> Iterator[list[Numbered]]:
        """Neighbours that only read run side by side, and so do those that delegate."""

        def company(numbered: Numbered) -> object:
            number, call = numbered
            tool = self._tools.get(call.name)
            if tool is None or self._approvals.needed_for(call.name, number):
                return number
            return (
                "read" if tool.effect == "read" else DELEGATE if call.name == DELEGATE else number
            )

        for _, group in groupby(calls, company):
            while batch := list(islice(group, MAX_SIDE_BY_SIDE)):
                yield batch

    def _work(self, number: int, call: ToolCall, withheld: str | None) -> Work:
        """Decide what becomes of a call. Nothing is run yet."""
        receipts = self._recorder.run.receipts
        if child := number <= len(receipts) and receipts[number - 1].run:
            return self._delegation.going_on(child)
        try:
            asked = self._approvals.needed_for(call.name, number)
            if withheld or (number <= self._were_stored and MARK in call.arguments and not asked):
                raise HermesError(f"not run: {withheld or 'a secret in it was not stored'}")
            tool, arguments = self._understood(call)
            if asked and (pending := self._approvals.gate(tool, arguments, number)):
                return Work(pending=pending)
            if call.name == DELEGATE:
                return replace(self._delegation.beginning(arguments), approved=asked)
            return Work(partial(outcome_of, partial(tool.run, arguments)), approved=asked)
        except HermesError as error:
            return Work(partial(Outcome.of_error, error))

    def _understood(self, call: ToolCall) -> tuple[Tool, dict[str, Any]]:
        if (tool := self._tools.get(call.name)) is None:
            raise Denied(f"that is not one of your tools{suggestion(call.name, self._tools)}")
        if not isinstance(arguments := _parsed(call.arguments), dict):
            raise HermesError("the arguments are not a valid JSON object")
        return tool, arguments

    def _run(self, batch: list[Numbered], works: list[Work]) -> Pending | None:
        begun = [
            self._recorder.call_started(
                number,
                self._redact(call.name),
                self._redact.within(_parsed(call.arguments)),
                approved=work.approved,
                run=work.child,
            )
            for (number, call), work in zip(batch, works, strict=True)
        ]
        waiting = None
        for receipt, (outcome, seconds) in zip(begun, finish(works, self._budget), strict=True):
            receipt = self._completed(replace(receipt, seconds=round(seconds, 3)), outcome)
            self._recorder.call_finished(receipt)
            self._count(receipt)
            waiting = waiting or outcome.pending
        return waiting

    def _completed(self, receipt: Receipt, outcome: Outcome) -> Receipt:
        result = outcome.result
        text = self._redact(result.text)
        if len(text) > MAX_RESULT_LENGTH:
            text = f"{text[:MAX_RESULT_LENGTH]}\n[cut: the result has {len(text):,} characters]"
        opened = tuple(map(self._redact, result.opened)) if outcome.status == "ok" else ()
        return replace(
            receipt, status=outcome.status, result=text, opened=opened, exit_code=result.exit_code
        )

    def _count(self, receipt: Receipt) -> None:
        if receipt.status == "waiting":
            return
        outcome = [receipt.tool, receipt.arguments, receipt.status, receipt.result]
        key, tool = msgspec.json.encode(outcome, order="sorted"), self._tools.get(receipt.tool)
        if receipt.status == "ok" and tool and tool.effect != "read":
            # Something changed, so other calls are worth making again.
            self._repeats = Counter({key: self._repeats[key]})
        self._repeats[key] += 1


def _parsed(arguments: str) -> Any:
    """Return the object, or the bare text if it is none."""
    try:
        value = from_json(arguments.strip() or "{}", allow_inf_nan=False)
    except ValueError:
        return arguments
    return value if isinstance(value, dict) else arguments
