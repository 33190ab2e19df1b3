"""A turn's limits, checked before each spend."""

from collections.abc import Callable
from math import floor, inf
from time import monotonic

from hermes_hookspecs import BrokenStream, HermesError, Reply, Request, Usage

from ..employee.definition import Limits
from .conversation import text_of
from .models import Model
from .prices import Facts
from .prompt import estimate_tokens

MIN_REPLY_TOKENS = 64  # with room for less, a request would be paid for and then cut


class Budget:
    """What has been spent, and what may be."""

    def __init__(self, limits: Limits, spelling: str = "[limits] {} = {:.10g}") -> None:
        self._spelling = spelling  # of a limit, as its user sets it
        self._limits = limits
        self._deadline = monotonic() + limits.seconds
        self.steps = 0
        self.spent = Usage(usd=0.0)

    @property
    def seconds_left(self) -> float:
        return self._deadline - monotonic()

    def overdue(self) -> str | None:
        """Say so if the time is up."""
        return None if self.seconds_left > 0 else self._reached("seconds")

    def allowance(self, input_tokens: int, facts: Facts) -> int | str:
        """Return how many tokens the next reply may have, or why there can be no next request."""
        limits, spent = self._limits, self.spent
        if overdue := self.overdue():
            return overdue
        if self.steps >= limits.steps:
            return self._reached("steps")
        needed = f": the next request has about {input_tokens:,} tokens"
        by_tokens = limits.tokens - spent.input_tokens - spent.output_tokens - input_tokens
        if by_tokens < MIN_REPLY_TOKENS:
            return self._reached("tokens") + needed
        by_price = self._affordable(input_tokens, facts)
        if by_price < MIN_REPLY_TOKENS:
            return self._reached("usd") + needed
        return floor(min(by_tokens, by_price, facts.reply_tokens))

    def ask(
        self,
        model: Model,
        request: Request,
        input_tokens: int,
        on_text: Callable[[str], object] = lambda text: None,
    ) -> Reply:
        """Make a request that `allowance` allowed, and count it, even if it breaks off."""
        streamed: list[str] = []

        def hear(text: str) -> None:
            streamed.append(text)
            on_text(text)

        def estimate(output: str) -> Usage:
            return Usage(input_tokens, estimate_tokens(output), estimated=True)

        try:
            reply = model.ask(request, hear)
        except (HermesError, KeyboardInterrupt) as error:
            begun = isinstance(error, BrokenStream | KeyboardInterrupt) or self.overdue()
            if streamed or begun:  # the provider may well charge for it
                self.charge(estimate("".join(streamed)), model.facts)
            raise
        self.charge(reply.usage or estimate(text_of(reply.message)), model.facts)
        return reply

    def charge(self, usage: Usage, facts: Facts) -> None:
        """Count one request."""
        spent, usd = self.spent, None
        if facts.price is not None and spent.usd is not None:
            usd = round(spent.usd + facts.price.of(usage), 9)
        self.steps += 1
        self.spent = Usage(
            input_tokens=spent.input_tokens + usage.input_tokens,
            output_tokens=spent.output_tokens + usage.output_tokens,
            cache_read_tokens=spent.cache_read_tokens + usage.cache_read_tokens,
            cache_write_tokens=spent.cache_write_tokens + usage.cache_write_tokens,
            usd=usd,
            estimated=spent.estimated or usage.estimated,
        )

    def _affordable(self, input_tokens: int, facts: Facts) -> float:
        """The output that the money left would buy, even if no cache is hit."""
        if facts.price is None or self.spent.usd is None:
            return inf
        rates = facts.price.rates(input_tokens)
        left = (self._limits.usd - self.spent.usd) * 1e6
        left -= input_tokens * max(rates.input, rates.cache_write)
        return left / rates.output if rates.output else inf if left >= 0 else 0

    def _reached(self, key: str) -> str:
        return f"it reached its limit ({self._spelling.format(key, getattr(self._limits, key))})"
