"""The messages of a turn: one growing list, which sheds old results when it must."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from hashlib import sha256

import msgspec

from hermes_hookspecs import InvalidInput, Message, Receipt, Run, Tool, ToolCall

from ..memory.shown import MEMORY_TOOLS
from .prompt import Prompt, estimate_tokens, show_tools
lazy from ..employee.definition import Employee
lazy from ..host import Host
lazy from ..redaction import Redactor

_SHED = "[This result was dropped to fit the context. Call again, for less, if you need it.]"
_STALE = "[Memory may have changed since. Search again if you need this.]"
_NEVER_RAN = "The turn ended before this call ran."


class Conversation:
    """What is sent to the model at each step."""

    def __init__(self, prompt: Prompt, tools: Sequence[Tool], earlier: Sequence[Run]) -> None:
        self.system = prompt.system
        self.tools = tools
        self._earlier = [*_replayed(run) for run in earlier]
        self.messages = [*self._earlier, Message("user", prompt.user)]
        self._overhead = estimate_tokens(self.system + (show_tools(tools) if tools else ""))

    def earlier_text(self) -> str:
        return "\n\n".join(f"[{each.role}] {text_of(each)}" for each in self._earlier)

    def tokens(self) -> int:
        """Estimate the size of the next request."""
        return self._overhead + sum(estimate_tokens(text_of(each)) for each in self.messages)

    def calibrate(self, counted: int) -> None:
        """Learn from the provider's count of what was just sent, where the estimate fell short."""
        self._overhead += max(0, counted - self.tokens())

    def add_result(self, call: ToolCall, receipt: Receipt) -> None:
        self.messages.append(_result(call, receipt))

    def stored(self, redact: Redactor) -> tuple[str, tuple[Message, ...]]:
        """Return what a `Pause` keeps of it."""
        messages = [redacted(each, redact) for each in self.messages]
        natives = msgspec.to_builtins([each.native for each in self.messages], enc_hook=repr)
        is_intact = natives == [each.native for each in self.messages] == redact.within(natives)
        if is_intact and messages == [replace(each, native=None) for each in self.messages]:
            messages = self.messages
        return self._opening(), tuple(messages)

    def go_on_from(self, run: Run) -> None:
        """Put it back as it stood. If the last reply has calls, their results are still to come."""
        if run.pause:
            self.messages = list(run.pause.messages)
            if run.pause.opening != self._opening():
                self._drop_natives()
            return
        if run.prompt.startswith(f"{self.system}\n\n"):  # else its employee has changed since
            self.messages[-1] = Message("user", run.prompt[len(self.system) + 2 :])
        # An answer that was never judged may not have been whole, so it is asked for again.
        replies, receipts = [each for each in run.replies if each.calls], iter(run.receipts)
        for reply in replies:
            self.messages.append(reply)
            if reply is not run.replies[-1]:
                self.messages += map(_result, reply.calls, receipts, strict=False)

    def shed(self, target: int) -> int:
        """Drop tool results, oldest first, until about `target` tokens are left. Count them."""
        excess, shed = self.tokens() - target, 0
        for index, message in enumerate(self.messages):
            if excess > 0 and message.role == "tool" and len(message.text) > len(_SHED):
                excess -= estimate_tokens(message.text) - estimate_tokens(_SHED)
                self.messages[index] = replace(message, text=_SHED)
                shed += 1
        if shed:
            self._drop_natives()
        return shed

    def _drop_natives(self) -> None:
        """Signed thinking is void once anything before it changes."""
        self.messages = [replace(message, native=None) for message in self.messages]

    def _opening(self) -> str:
        return sha256((self.system + show_tools(self.tools)).encode()).hexdigest()


def redacted(message: Message, redact: Redactor) -> Message:
    """Return it as it may be stored."""
    calls = tuple(
        replace(call, name=redact(call.name), arguments=_redacted_json(call.arguments, redact))
        for call in message.calls
    )
    return replace(message, text=redact(message.text), calls=calls, native=None)


def _redacted_json(text: str, redact: Redactor) -> str:
    """By value, since JSON's escapes can hide a secret, and its quotes can feign one."""
    try:
        value = json.loads(text)
        return text if (clean := redact.within(value)) == value else json.dumps(clean)
    except ValueError, RecursionError:
        return redact(text)


def text_of(message: Message) -> str:
    return message.text + "".join(call.name + call.arguments for call in message.calls)


def earlier_runs(host: Host, employee: Employee, run_id: str) -> list[Run]:
    """Return the conversation that ends with this run, if it is the employee's own."""
    runs = [host.log.get(run_id, employee.id)]
    while (previous := runs[-1].resumes) and all(run.id != previous for run in runs):
        runs.append(host.log.get(previous))
    for run in runs:
        if (run.employee, run.employee_file) != (
            employee.id,
            host.employees.outside_file(employee),
        ):
            owner = run.employee_file or run.employee
            raise InvalidInput(f"run {run.id} belongs to '{owner}', and only it can resume it")
        if run.status == "running":
            raise InvalidInput(f"run {run.id} is still running")
        if run.status in ("waiting", "queued"):
            raise InvalidInput(f"run {run.id} waits for a decision; approve or deny it first")
    return runs[::-1]


def _replayed(run: Run) -> Iterator[Message]:
    """What was recalled then is left out: it may no longer be bound."""
    yield Message("user", run.goal)
    receipts = iter(run.receipts)
    for reply in run.replies:
        yield reply
        for call in reply.calls:
            if (receipt := next(receipts, None)) is None:
                yield Message("tool", _NEVER_RAN, call_id=call.id, failed=True)
            else:
                stale = receipt.tool in MEMORY_TOOLS
                yield _result(call, replace(receipt, result=_STALE) if stale else receipt)


def _result(call: ToolCall, receipt: Receipt) -> Message:
    failed = receipt.status != "ok"
    text = f"{receipt.status}: {receipt.result}" if failed else receipt.result or "[no output]"
    return Message("tool", text, call_id=call.id, failed=failed)
