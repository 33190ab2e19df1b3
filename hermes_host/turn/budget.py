"""A turn's limits, checked before each spend. A delegate's turn spends from its parent's too."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from math import floor, inf
from threading import Condition, Event, Lock
from time import monotonic
from typing import Literal

from hermes_hookspecs import BrokenStream, Ceiling, HermesError, Reply, Request, Spent, Usage

from ..employee.definition import Limits
from .conversation import text_of
from .models import Model
from .prices import Facts
from .prompt import estimate_tokens
from .work import INTERRUPTED, awaited

MIN_REPLY_TOKENS = 64  # with room for less, a request would be paid for and then cut


class OverBudget(HermesError):
    """No more may be spent. The message says which limit was reached."""


class Clock:
    """The time of one tree of turns. It stands still while a person is asked."""

    def __init__(self) -> None:
        self._asking = Lock()
        self._lost = 0.0
        self._stood_at: float | None = None

    def __call__(self) -> float:
        return self._stood_at or monotonic() - self._lost

    @contextmanager
    def standing(self) -> Iterator[None]:
        with self._asking:
            self._stood_at = stood_at = self()
            try:
                yield
            finally:
                self._lost, self._stood_at = monotonic() - stood_at, None


class Budget:
    """What has been spent, and what may be."""

    def __init__(
        self,
        limits: Limits,
        parent: Budget | None = None,
        spelling: str = "[limits] {} = {:.10g}",
        stop: Event | None = None,
    ) -> None:
        self.clock: Clock = parent.clock if parent else Clock()
        self.depth: int = parent.depth + 1 if parent else 0
        self.usage = Usage(usd=0.0)
        self.on_spend: Callable[[], object] = lambda: None  # by anything but its own requests
        self._stop = stop
        self._halted: str | None = None
        self._lowered: set[str] = set()
        self._too_low: set[str] = set()  # limits under which a request found no room
        self._limits = limits
        self._spelling = spelling  # of a limit, as its user sets it
        self._chain: list[Budget] = [self, *parent._chain] if parent else [self]
        self._books: Condition = parent._books if parent else Condition()
        self._began = self.clock()
        self._steps = 0
        self._usd = 0.0  # where the price is known: one free model must not lift the limit
        self._promised: list[Usage] = []  # the most that each request under way can cost
        self._last_request = (0, Facts())

    @property
    def spent(self) -> Spent:
        return Spent(self._steps, self._usd, self.clock() - self._began)

    def go_on_from(self, spent: Spent, usage: Usage) -> None:
        self._steps, self._usd, self.usage = spent.steps, spent.usd, usage
        self._began -= spent.seconds

    def lower_to(self, ceiling: Ceiling) -> None:
        lower = {k: v for k, v in vars(ceiling).items() if v < getattr(self._limits, k)}
        self._limits, self._lowered = self._limits.model_copy(update=lower), set(lower)

    def halt(self, reason: str) -> None:
        """Let nothing more be spent, by it or by what works for it."""
        self._halted = self._halted or reason

    @property
    def halted(self) -> str | None:
        reasons = (
            each._halted or (INTERRUPTED if each._stop and each._stop.is_set() else None)
            for each in reversed(self._chain)
        )
        return next(filter(None, reasons), None)

    @property
    def seconds_left(self) -> float:
        return min(each._limits.seconds - each.spent.seconds for each in self._chain)

    def overdue(self) -> str | None:
        """Say so if the time is up."""
        if halted := self.halted:
            return halted
        late = (each for each in self._chain if each.spent.seconds >= each._limits.seconds)
        return next((self._reached(each, "seconds") for each in late), None)

    def spent_up(self) -> str | None:
        """Say so if any limit is reached."""
        for each in self._chain:
            tokens = each.usage.input_tokens + each.usage.output_tokens
            for key, spent in (("usd", each._usd), ("tokens", tokens)):
                if spent >= getattr(each._limits, key) or key in each._too_low:
                    return self.overdue() or self._reached(each, key)
        return self.overdue()

    def lack(self) -> Literal["usd", "tokens"] | None:
        """Say which of its own limits leaves no room for another request like the last."""
        room = self._room(*self._last_request, [])
        if self._usd >= self._limits.usd or room["usd"] < MIN_REPLY_TOKENS:
            return "usd"
        return "tokens" if room["tokens"] < MIN_REPLY_TOKENS else None

    def pay(self, usd: float | None) -> None:
        """Count what was spent elsewhere. None: the amount is unknown."""
        self._add(Usage(), usd, steps=0)
        self.on_spend()

    def count_lost_request(self, input_tokens: int, facts: Facts) -> None:
        """A killed turn may have had one under way, and the provider would charge for that."""
        usage = Usage(input_tokens, estimated=True)
        self._add(usage, facts.price.of(usage) if facts.price else None, steps=0)

    def allowance(self, input_tokens: int, facts: Facts, *, promised: bool = True) -> int | str:
        """Return how many tokens the next reply may have, or why there can be no next request."""
        if overdue := self.overdue():
            return overdue
        most: float = facts.reply_tokens
        for each in self._chain:
            for key, room in each._room(input_tokens, facts, each._promised * promised).items():
                if room < MIN_REPLY_TOKENS:
                    if not (promised and each._promised):
                        each._too_low.add(key)
                    needed = f": the next request has about {input_tokens:,} tokens"
                    return self._reached(each, key) + needed * (key != "steps")
                most = min(most, room)
        return floor(most)

    def ask(
        self,
        model: Model,
        request: Request,
        input_tokens: int,
        on_text: Callable[[str], object] | None = None,
    ) -> Reply:
        """Make the request within what is left, and count it, even if it breaks off."""
        streamed: list[str] = []

        def hear(text: str) -> None:
            streamed.append(text)
            if on_text:
                on_text(text)

        def estimate(output: str) -> Usage:
            return Usage(input_tokens, estimate_tokens(output), estimated=True)

        with self._promising(input_tokens, request.max_tokens, model.facts) as max_tokens:
            seconds = min(request.seconds, self.seconds_left)
            request = replace(request, max_tokens=max_tokens, seconds=seconds)
            try:
                reply = awaited(partial(model.ask, request), hear, self._check_time)
            except (HermesError, KeyboardInterrupt) as error:
                begun = isinstance(error, BrokenStream | KeyboardInterrupt) or self.overdue()
                if streamed or begun:  # the provider may well charge for it
                    self._charge(estimate("".join(streamed)), model.facts)
                raise
            self._charge(reply.usage or estimate(text_of(reply.message)), model.facts)
        return reply

    def _check_time(self) -> None:
        if overdue := self.overdue():
            raise OverBudget(overdue)

    @contextmanager
    def _promising(self, input_tokens: int, wanted: int, facts: Facts) -> Iterator[int]:
        """Turns that run side by side wait for each other where both could not be paid for."""
        with self._books:
            for each in self._chain:
                each._last_request = input_tokens, facts
            allowance = self.allowance(input_tokens, facts)
            while allowance != self.allowance(input_tokens, facts, promised=False):
                self._books.wait(1)
                allowance = self.allowance(input_tokens, facts)
            if isinstance(allowance, str):
                raise OverBudget(allowance)
            worst = Usage(input_tokens, min(wanted, allowance))
            worst = replace(worst, usd=facts.price.at_most(worst) if facts.price else None)
            for each in self._chain:
                each._promised.append(worst)
        try:
            yield worst.output_tokens
        finally:
            with self._books:
                for each in self._chain:
                    each._promised.remove(worst)
                self._books.notify_all()

    def _room(self, input_tokens: int, facts: Facts, promised: list[Usage]) -> dict[str, float]:
        """Return the output that each limit leaves room for."""
        limits, usages = self._limits, [self.usage, *promised]
        tokens = sum(each.input_tokens + each.output_tokens for each in usages)
        usd = limits.usd - self._usd - sum(each.usd or 0 for each in promised)
        return {
            "steps": inf if self._steps + len(promised) < limits.steps else 0,
            "tokens": limits.tokens - tokens - input_tokens,
            "usd": facts.price.output_for(usd, input_tokens) if facts.price else inf,
        }

    def _charge(self, usage: Usage, facts: Facts) -> None:
        self._add(usage, facts.price.of(usage) if facts.price else None, steps=1)

    def _add(self, usage: Usage, usd: float | None, steps: int) -> None:
        with self._books:
            for each in self._chain:
                before = each.usage
                each._steps, each._usd = each._steps + steps, round(each._usd + (usd or 0), 9)
                each.usage = Usage(
                    input_tokens=before.input_tokens + usage.input_tokens,
                    output_tokens=before.output_tokens + usage.output_tokens,
                    cache_read_tokens=before.cache_read_tokens + usage.cache_read_tokens,
                    cache_write_tokens=before.cache_write_tokens + usage.cache_write_tokens,
                    usd=None if None in (usd, before.usd) else each._usd,
                    estimated=before.estimated or usage.estimated,
                )
        for each in self._chain[1:]:  # now, or a kill would lose it
            each.on_spend()

    def _reached(self, budget: Budget, key: str) -> str:
        if key in budget._lowered:
            return (
                f"it reached what was set aside for it ({key} = {getattr(budget._limits, key):g})"
            )
        whose = "its limit" if budget is self else "the limit of the run that it works for"
        return f"it reached {whose} ({self._spelling.format(key, getattr(budget._limits, key))})"
