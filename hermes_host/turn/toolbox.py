"""Runs the calls that a model asks for. Each one, run or not, gets a receipt."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import batched, groupby
from typing import Any

import msgspec
from pydantic_core import from_json

from hermes_hookspecs import Denied, HermesError, Pending, Receipt, Tool, ToolCall
from hermes_hookspecs.support.text import REDACTED

from ..spelling import suggestion
from .work import INTERRUPTED, Crew, Outcome, Work, outcome_of
lazy from .budget import Budget
lazy from .delegation import Delegation
lazy from .permissions import Approvals
lazy from .recorder import Recorder

DELEGATE = "delegate"
MAX_REPEATS = 3
MAX_SIDE_BY_SIDE = 8

type Numbered = tuple[int, ToolCall]


class Toolbox:
    """The tools that were offered in one turn."""

    def __init__(
        self,
        tools: Sequence[Tool],
        approvals: Approvals,
        delegation: Delegation,
        recorder: Recorder,
        budget: Budget,
        crew: Crew,
    ) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._approvals = approvals
        self._delegation = delegation
        self._recorder = recorder
        self._budget = budget
        self._crew = crew
        self._repeats: Counter[bytes] = Counter()
        self._were_stored = sum(len(reply.calls) for reply in recorder.run.replies)
        for receipt in recorder.run.receipts:
            self._count(receipt)

    def settle(self, calls: Sequence[ToolCall], withheld: str | None) -> list[Receipt] | Pending:
        """Return the receipts of the last reply's calls, or the first thing that needs a person."""
        run = self._recorder.run
        first = sum(len(reply.calls) for reply in run.replies[:-1]) + 1
        settled = {each.number for each in run.receipts if _is_settled(each)}
        for batch in self._batches([n for n in enumerate(calls, first) if n[0] not in settled]):
            if self._budget.halted == INTERRUPTED and not withheld:
                break  # without a receipt, they run when the turn is taken up
            reason = withheld or self._budget.overdue() or self.stuck()
            works = {}
            for number, call in batch:
                if isinstance(work := self._work(number, call, reason), Pending):
                    return work  # such a call is alone in its batch
                works[number] = work
            if waiting := self._run(batch, works):
                return waiting
        return list(self._recorder.run.receipts[first - 1 :])

    def stuck(self) -> str | None:
        """Say so if the model is going round in circles."""
        if max(self._repeats.values(), default=0) < MAX_REPEATS:
            return None
        return f"it repeated the same call with the same result {MAX_REPEATS} times"

    def _batches(self, calls: list[Numbered]) -> Iterator[Sequence[Numbered]]:
        """Neighbours that only read run side by side, and so do those that delegate."""

        def company(numbered: Numbered) -> object:
            number, call = numbered
            tool = self._tools.get(call.name)
            if tool is None or self._approvals.needed_for(call.name, number):
                return number
            if tool.effect == "read":
                return "read"
            return DELEGATE if call.name == DELEGATE else number

        for _, group in groupby(calls, company):
            yield from batched(group, MAX_SIDE_BY_SIDE, strict=False)

    def _work(self, number: int, call: ToolCall, withheld: str | None) -> Work | Pending:
        """Decide what becomes of a call. Nothing is run yet."""
        if (begun := self._recorder.receipt(number)) and begun.run:
            return self._delegation.going_on(begun.run)
        may_be_redacted = number <= self._were_stored and not self._approvals.decision(number)
        try:
            if withheld or (may_be_redacted and REDACTED in call.arguments):
                raise HermesError(f"not run: {withheld or 'a secret in it was not stored'}")
            tool, arguments = self._understood(call)
            if begun and tool.effect == "write":
                return self._after_a_cut(tool, arguments, begun)
            asked = self._approvals.needed_for(call.name, number)
            run = (
                self._approvals.gate(tool, arguments, number)
                if asked
                else partial(tool.run, arguments)
            )
            if isinstance(run, Pending):
                return run
            if call.name == DELEGATE:
                return replace(self._delegation.beginning(arguments), approved=asked)
            return Work(partial(outcome_of, run), approved=asked)
        except HermesError as error:
            if begun:
                return Work(replace(_in_doubt(Outcome.of_error(error)), unfinished=True))
            return Work(Outcome.of_error(error))

    def _after_a_cut(self, tool: Tool, arguments: dict[str, Any], begun: Receipt) -> Work | Pending:
        """A write whose outcome is unknown is looked up, or else handed to a person."""
        doubt = f"This call began at {begun.at}, and was cut short. It may have taken effect."
        if tool.look_up and not self._approvals.decision(begun.number):
            try:
                if found := tool.look_up(arguments, begun.at):
                    return Work(outcome_of(lambda: found))
                if not self._approvals.needed_for(tool.name, begun.number):
                    return Work(partial(outcome_of, partial(tool.run, arguments)))
                doubt = ""
            except HermesError as error:
                doubt += f" That could not be looked up: {error}"
        run = self._approvals.gate(tool, arguments, begun.number, doubt)
        if isinstance(run, Pending):
            return run
        return Work(lambda: _in_doubt(outcome_of(run)) if doubt else outcome_of(run), approved=True)

    def _understood(self, call: ToolCall) -> tuple[Tool, dict[str, Any]]:
        if (tool := self._tools.get(call.name)) is None:
            raise Denied(f"that is not one of your tools{suggestion(call.name, self._tools)}")
        if not isinstance(arguments := _parsed(call.arguments), dict):
            raise HermesError("the arguments are not a valid JSON object")
        return tool, arguments

    def _run(self, batch: Sequence[Numbered], works: dict[int, Work]) -> Pending | None:
        """Return what the first delegate that waits is waiting for."""
        begun = {
            number: self._recorder.call_started(
                number,
                call.name,
                _parsed(call.arguments),
                approved=works[number].approved,
                run=works[number].child,
            )
            for number, call in batch
        }
        waiting: dict[int, Pending] = {}

        def done(number: int, outcome: Outcome, seconds: float) -> None:
            self._count(self._recorder.call_finished(begun[number], outcome, seconds))
            if outcome.pending:
                waiting[number] = outcome.pending

        self._crew.finish(works, done)
        # Nobody is asked on behalf of a turn whose time is up.
        return waiting[min(waiting)] if waiting and not self._budget.overdue() else None

    def _count(self, receipt: Receipt) -> None:
        if not _is_settled(receipt):
            return
        outcome = [receipt.tool, receipt.arguments, receipt.status, receipt.result]
        key, tool = msgspec.json.encode(outcome, order="sorted"), self._tools.get(receipt.tool)
        if receipt.status == "ok" and tool and tool.effect != "read":
            # Something changed, so other calls are worth making again.
            self._repeats = Counter({key: self._repeats[key]})
        self._repeats[key] += 1


def _is_settled(receipt: Receipt) -> bool:
    """A refusal to repeat a call is final, though its outcome stays unknown."""
    return receipt.status == "denied" or (receipt.status != "waiting" and not receipt.unfinished)


def _in_doubt(outcome: Outcome) -> Outcome:
    """That a second try came to nothing says nothing of the first."""
    if outcome.status == "ok":
        return outcome
    text = f"the call began earlier, and its outcome is unknown; this time, {outcome.result.text}"
    result = replace(outcome.result, text=text)
    return replace(outcome, result=result, unfinished=outcome.status == "denied")


def _parsed(arguments: str) -> Any:
    """Return the object, or the bare text if it is none."""
    try:
        value = from_json(arguments.strip() or "{}", allow_inf_nan=False)
    except ValueError:
        return arguments
    return value if isinstance(value, dict) else arguments
