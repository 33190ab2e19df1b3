"""The tool loop: ask the model, run its calls, and again, until it answers or must stop."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from hermes_hookspecs import (
    BrokenStream,
    ContextOverflow,
    Ending,
    HermesError,
    Message,
    Pending,
    Reply,
    Request,
    Unreachable,
)

from .budget import Budget, OverBudget
from .models import Model
from .plan import Plan
from .preview import misfit
from .recorder import Recorder
from .toolbox import Toolbox

MAX_RETRIES = 2  # of a broken or empty reply, in a row

_NOT_WHOLE = {
    "cut": "the reply was cut short at its token limit",
    "refused": "the model or its provider refused to answer",
    "paused": "the reply was paused before its end",
}


@dataclass
class Loop:
    plan: Plan
    model: Model
    fallbacks: Iterator[Model]
    budget: Budget
    toolbox: Toolbox
    recorder: Recorder
    on_text: Callable[[str], object] | None
    _retries: int = 0
    _paused_text: str = ""

    def run(self) -> Ending:
        # A run that goes on may have a reply whose calls are not all settled.
        last = self.plan.conversation.messages[-1]
        ending = self._call(last) if last.calls else None
        while ending is None:
            ending = self._step()
        return ending

    def _step(self) -> Ending | None:
        conversation, room = self.plan.conversation, self.model.facts.room
        if room is not None and conversation.tokens() > room:
            self._shed(room * 3 // 4)  # well below the limit, since each shedding voids the cache
        try:
            reply = self._ask()
        except HermesError as error:
            return self._recover(error)
        message = reply.message
        if reply.stop == "done" and not (message.calls or message.text.strip()):
            return self._recover(BrokenStream("the reply was empty"))
        self._retries = 0
        conversation.messages.append(message)
        self.recorder.replied(message)
        return self._call(message, _NOT_WHOLE.get(reply.stop)) or self._ending(reply)

    def _call(self, message: Message, withheld: str | None = None) -> Ending | None:
        settled = self.toolbox.settle(message.calls, withheld)
        if isinstance(settled, Pending):
            return Ending("waiting", f"{settled.tool} needs approval", pending=settled)
        if len(settled) < len(message.calls):
            return Ending("stopped", self.budget.halted)
        for call, receipt in zip(message.calls, settled, strict=True):
            self.plan.conversation.add_result(call, receipt)
            self.plan.evidence.add_receipt(receipt, f"receipt {receipt.number}")
        stuck = not withheld and self.toolbox.stuck()
        return Ending("stopped", stuck) if stuck else None

    def _ending(self, reply: Reply) -> Ending | None:
        message = reply.message
        text = "" if message.calls else self._paused_text + message.text
        self._paused_text = text if reply.stop == "paused" else ""
        if reply.stop == "refused":
            return Ending("failed", " ".join([f"{_NOT_WHOLE['refused']}.", text]).strip())
        if reply.stop == "cut":
            return Ending("stopped", _NOT_WHOLE["cut"], text.strip() or None)
        return None if message.calls or reply.stop == "paused" else Ending("ok", None, text.strip())

    def _ask(self) -> Reply:
        conversation = self.plan.conversation
        request = Request(
            model=self.model.id,
            system=conversation.system,
            messages=tuple(conversation.messages),
            tools=conversation.tools,
            max_tokens=self.model.facts.reply_tokens,
            seconds=self.budget.seconds_left,
        )
        reply = self.budget.ask(self.model, request, conversation.tokens(), self.on_text)
        conversation.calibrate(reply.usage.input_tokens if reply.usage else 0)
        return reply

    def _recover(self, error: HermesError) -> Ending | None:
        """Return None if another request is worth making."""
        if (overdue := self.budget.overdue()) or isinstance(error, OverBudget):
            return Ending("stopped", overdue or str(error))
        if isinstance(error, BrokenStream) and self._retries < MAX_RETRIES:
            self._retries += 1
            self.recorder.warn(f"{error}; asking again ({self._retries} of {MAX_RETRIES})")
            return None
        if isinstance(error, ContextOverflow):
            if self._shed(self.plan.conversation.tokens() * 2 // 3):
                return None
            advice = "Skills are never cut: bind fewer, or choose a larger model"
            return Ending("failed", f"the prompt does not fit {self.model.name}: {error}. {advice}")
        unspent = self.budget.spent.steps == 0
        if isinstance(error, Unreachable) and unspent and (other := next(self.fallbacks, None)):
            self.recorder.warn(f"{self.model.name} is not available: {error}")
            self.model = other
            self.recorder.save(model=other.name)
            return Ending("failed", fault) if (fault := misfit(self.plan, other)) else None
        return Ending("failed", str(error))

    def _shed(self, target: int) -> bool:
        before = self.plan.conversation.tokens()
        if shed := self.plan.conversation.shed(target):
            self.recorder.warn(
                f"the conversation outgrew the context at about {before:,} tokens, "
                f"so old tool results were shed ({shed}); their receipts are kept"
            )
        return shed > 0
