"""Runs the calls that a model asks for. Each one, run or not, gets a receipt."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from time import monotonic
from typing import Any, Literal

import msgspec
from pydantic_core import from_json

from hermes_hookspecs import Denied, HermesError, Receipt, Tool, ToolCall, ToolResult

from ..redaction import Redactor
from ..spelling import suggestion
from .recorder import Recorder

MAX_REPEATS = 3
MAX_RESULT_LENGTH = 100_000

Status = Literal["ok", "failed", "denied"]


class Toolbox:
    """The tools that were offered in one turn."""

    def __init__(self, tools: Sequence[Tool], recorder: Recorder, redact: Redactor) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._recorder = recorder
        self._redact = redact
        self._repeats: Counter[bytes] = Counter()

    def call(self, call: ToolCall, *, withheld: str | None = None) -> Receipt:
        """Run the call, unless there is a reason to withhold it."""
        shown = _parsed(self._redact(call.arguments))
        begun = self._recorder.call_started(self._redact(call.name), shown)
        started = monotonic()
        status: Status = "failed"
        result = ToolResult(f"not run: {withheld}")
        if withheld is None:
            status, result = self._run(call)
        text = self._redact(result.text)
        if len(text) > MAX_RESULT_LENGTH:
            text = f"{text[:MAX_RESULT_LENGTH]}\n[cut: the result has {len(text):,} characters]"
        opened = tuple(map(self._redact, result.opened)) if status == "ok" else ()
        seconds = round(monotonic() - started, 3)
        receipt = replace(begun, status=status, result=text, opened=opened, seconds=seconds)
        self._recorder.call_finished(receipt)
        self._count(receipt)
        return receipt

    def stuck(self) -> str | None:
        """Say so if the model is going round in circles."""
        if max(self._repeats.values(), default=0) < MAX_REPEATS:
            return None
        return f"it repeated the same call with the same result {MAX_REPEATS} times"

    def _run(self, call: ToolCall) -> tuple[Status, ToolResult]:
        tool, arguments = self._tools.get(call.name), _parsed(call.arguments)
        if tool is None:
            hint = suggestion(call.name, self._tools)
            return "denied", ToolResult(f"that is not one of your tools{hint}")
        if not isinstance(arguments, dict):
            return "failed", ToolResult("the arguments are not a valid JSON object")
        try:
            result = tool.run(arguments)
        except HermesError as error:
            return "denied" if isinstance(error, Denied) else "failed", ToolResult(str(error))
        return "ok" if result.ok else "failed", result

    def _count(self, receipt: Receipt) -> None:
        outcome = [receipt.tool, receipt.arguments, receipt.status, receipt.result]
        key = msgspec.json.encode(outcome, order="sorted")
        if receipt.status == "ok" and self._tools[receipt.tool].effect != "read":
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
