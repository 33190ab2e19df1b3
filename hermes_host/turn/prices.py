"""What a model costs and how much it holds: from config.toml, else from genai-prices."""

from contextlib import suppress
from datetime import UTC, datetime
from math import inf
from typing import Any
from urllib.parse import urlsplit

import msgspec
lazy from genai_prices.data_snapshot import get_snapshot

from hermes_hookspecs import Usage

from ..names import split_model
lazy from ..host import Host

MAX_REPLY_TOKENS = 16_000


class Rates(msgspec.Struct, frozen=True):
    """Dollars for a million tokens, in a request with more than `above` tokens of input."""

    above: int
    input: float
    output: float
    cache_read: float
    cache_write: float


class Price(msgspec.Struct, frozen=True):
    tiers: list[Rates]

    def rates(self, input_tokens: int) -> Rates:
        return next(tier for tier in reversed(self.tiers) if input_tokens > tier.above)

    def of(self, usage: Usage) -> float:
        """Return the dollars for one request."""
        rates = self.rates(usage.input_tokens)
        fresh = max(0, usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens)
        return (
            fresh * rates.input
            + usage.cache_read_tokens * rates.cache_read
            + usage.cache_write_tokens * rates.cache_write
            + usage.output_tokens * rates.output
        ) / 1e6

    def at_most(self, usage: Usage) -> float:
        """The same, if no cache is hit."""
        rates = self.rates(usage.input_tokens)
        dearest = max(rates.input, rates.cache_write)
        return (usage.input_tokens * dearest + usage.output_tokens * rates.output) / 1e6

    def output_for(self, usd: float, input_tokens: int) -> float:
        """Return the tokens of output that this money surely buys, after the input."""
        left, rate = usd - self.at_most(Usage(input_tokens)), self.rates(input_tokens).output
        return left * 1e6 / rate if rate else inf if left >= 0 else 0


class Facts(msgspec.Struct, frozen=True):
    """None means unknown: never free, never endless."""

    price: Price | None = None
    context: int | None = None

    @property
    def reply_tokens(self) -> int:
        return min(MAX_REPLY_TOKENS, self.context // 4) if self.context else MAX_REPLY_TOKENS

    @property
    def room(self) -> int | None:
        """The input that leaves space for a reply."""
        return self.context - self.reply_tokens if self.context else None


def look_up(host: Host, name: str, base_url: str, *, remember: bool) -> Facts:
    """Return what is known of PROVIDER/MODEL. Only with `remember` is the cache written."""
    listed = _cached(host, name, base_url, remember)
    own = host.config.models.get(name)
    if own is None:
        return listed
    price = listed.price
    if own.input_usd is not None and own.output_usd is not None:
        price = Price([Rates(-1, own.input_usd, own.output_usd, own.input_usd, own.input_usd)])
    return Facts(price, own.context or listed.context)


def _cached(host: Host, name: str, base_url: str, remember: bool) -> Facts:
    """Importing the price list takes half as long as a whole turn, so a look-up lasts a day."""
    path, today = host.home / "cache" / "prices.json", host.now()[:10]
    key = f"{today} {urlsplit(base_url).hostname} {name}"
    cache: dict[str, Facts] = {}
    with suppress(OSError, msgspec.DecodeError):
        cache = msgspec.json.decode(path.read_bytes(), type=dict[str, Facts])
    if key not in cache:
        cache = {old: facts for old, facts in cache.items() if old.startswith(today)}
        cache[key] = _listed(name, base_url, host.clock())
        if remember:
            with suppress(OSError):
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(msgspec.json.encode(cache))
    return cache[key]


def _listed(name: str, base_url: str, now: datetime) -> Facts:
    provider, model = split_model(name)
    # Never by the model's name alone: the same weights are free at home and dear elsewhere.
    for provider_id, url in ((None, base_url), (provider, None)):
        with suppress(LookupError):
            seller, info = get_snapshot().find_provider_model(model, None, provider_id, url)
            if url or seller.id == provider:
                # Some prices drop at night. A limit must hold by day too.
                hours = (now.astimezone(UTC).replace(hour=hour) for hour in range(24))
                prices = filter(None, (_price(info.get_prices(hour)) for hour in hours))
                dearest = max(prices, key=lambda price: price.tiers[0].output, default=None)
                return Facts(dearest, info.context_window)
    return Facts()


def _price(listed: Any) -> Price | None:
    if listed.input_mtok is None or listed.output_mtok is None:
        return None
    cached = (listed.cache_read_mtok, listed.cache_write_mtok)
    columns = [listed.input_mtok, listed.output_mtok]
    columns += [listed.input_mtok if rate is None else rate for rate in cached]
    starts = {tier.start for column in columns for tier in getattr(column, "tiers", ())}

    def rate(column: Any, above: int) -> float:
        reached = [tier.price for tier in getattr(column, "tiers", ()) if tier.start <= above]
        return float(reached[-1] if reached else getattr(column, "base", column))

    return Price([Rates(at, *(rate(c, at) for c in columns)) for at in (-1, *sorted(starts))])
