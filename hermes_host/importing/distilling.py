"""Has a distiller draw conclusions from conversations, within a budget."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, nullcontext
from dataclasses import replace
from functools import partial
from itertools import groupby
from math import ceil, inf
from typing import TYPE_CHECKING

from hermes_hookspecs import (
    ContextOverflow,
    Draft,
    HermesError,
    InvalidInput,
    LeftOut,
    Message,
    Request,
    Usage,
)

from ..employee.definition import Limits
from ..memory.bookkeeping import Bookkeeping, alone
from ..plugins.plugin import DISTILLER
from ..turn.budget import Budget, OverBudget
from ..turn.models import available_models, first_model, preferences
from ..turn.prompt import BYTES_PER_TOKEN, estimate_tokens
from .drafts import CONFIDENCE, Drafting
from .parts import Part, Waiting
from .report import Distilled, Fault, Imported, Outlay

if TYPE_CHECKING:
    from ..host import Host
    from .importer import Progress
    from .intake import OnRecords

PART_BYTES = 24_000
MAX_REPLY_TOKENS = 4_000
MAX_FAILURES = 3  # in a row; more would only spend money
_REQUEST_SECONDS = 600
_INSTRUCTION_BYTES = 1_000  # an allowance, since only the distiller knows


class Distilling:
    """Making one chooses the model, so that an import without one fails before it stores."""

    def __init__(
        self, host: Host, agent: str, model: str | None, usd: float, tokens: int, write: bool
    ) -> None:
        if not (0 < usd < inf and tokens > 0):
            raise InvalidInput("--max-usd and --max-tokens must be finite, and above 0")
        self._host = host
        self._agent = agent
        self._write = write
        employee = host.employees.get(agent) if agent in host.employees.ids() else None
        names, reasons = preferences(host, employee, model), list[str]()
        models = available_models(host, names, reasons.append, remember=write)
        self._model = first_model(host, models, reasons)
        for reason in reasons:
            host.warn(reason)
        name = host.config.distiller.lower()
        self._plugin = host.registry.select(DISTILLER, name)
        self._distiller = host.registry.supply(DISTILLER, self._plugin, name)
        limits = Limits.model_construct(steps=10**9, seconds=inf, usd=usd, tokens=tokens)
        self._budget = Budget(limits, spelling="--max-{} {:.10g}")
        self._books = Bookkeeping(host, writable=write)
        self._stopped: str | None = None

    def run(
        self,
        import_: Callable[[OnRecords], Imported],
        on_outlay: Callable[[Outlay], object],
        on_progress: Progress,
    ) -> Imported:
        """Import, and then distil all that the import met."""
        with alone(self._host) if self._write else nullcontext(), closing(Waiting()) as waiting:
            report = import_(waiting.add)
            report.distilled = self._distil_all(waiting, on_outlay, on_progress)
        return report

    def _distil_all(
        self, waiting: Waiting, on_outlay: Callable[[Outlay], object], on_progress: Progress
    ) -> Distilled:
        result = Distilled(self._outlay(waiting))
        on_outlay(result.outlay)
        failures = 0
        for number, (part, drafting) in enumerate(self._work(waiting)):
            on_progress(number / result.outlay.requests)
            if fault := self._distil(part, drafting, result):
                failures += 1
                if not self._stopped:
                    result.errors.append(Fault(f"session:{part.session}", self._host.redact(fault)))
            else:
                failures = 0
            if failures == MAX_FAILURES:
                self._stopped = self._stopped or f"{MAX_FAILURES} requests in a row were of no use"
            if self._stopped:
                break
        if result.outlay.requests and not self._stopped:
            on_progress(1.0)
        return replace(result, usage=self._budget.usage, stopped=self._stopped)

    def _parts(self, waiting: Waiting) -> Iterator[Part]:
        room = self._model.facts.room
        size = PART_BYTES if room is None else min(PART_BYTES, room * 2 - _INSTRUCTION_BYTES)
        return waiting.parts(size, partial(self._books.distilled, self._agent))

    def _work(self, waiting: Waiting) -> Iterator[tuple[Part, Drafting]]:
        for session, parts in groupby(self._parts(waiting), lambda part: part.session):
            drafting = Drafting(self._host, self._books, self._agent, session, self._model.name)
            yield from ((part, drafting) for part in parts)

    def _outlay(self, waiting: Waiting) -> Outlay:
        sizes = [(part.session, part.size + _INSTRUCTION_BYTES) for part in self._parts(waiting)]
        requests = [Usage(ceil(size / BYTES_PER_TOKEN)) for _, size in sizes]
        price = self._model.facts.price
        usd = sum(map(price.of, requests)) if price else None
        estimate = Usage(sum(each.input_tokens for each in requests), usd=usd, estimated=True)
        size = sum(size for _, size in sizes)
        return Outlay(self._model.name, len(dict(sizes)), len(sizes), size, estimate)

    def _distil(self, part: Part, drafting: Drafting, result: Distilled) -> str | None:
        """Return why the part is not done, if it is not."""
        dropped: Counter[str] = Counter()
        try:
            drafts = list(self._drafts(part, dropped))
        except ContextOverflow as error:
            return f'{error}; set `context` under [models."{self._model.name}"] in config.toml'
        except HermesError as error:
            return str(error)
        records = list(drafting.records(drafts, part.messages, dropped))
        result.dropped.update(dropped)
        result.drafts += records
        if dropped and not records and not dropped["distilled before"]:
            return "none of its drafts could be used"
        if self._write:
            for substore in CONFIDENCE:
                if own := [record for record in records if record.substore == substore]:
                    result.written += self._host.memory.store(substore).append(own)
            self._books.mark_distilled(self._agent, part.session, part.pieces)
        return None

    def _drafts(self, part: Part, dropped: Counter[str]) -> Iterator[Draft]:
        with self._plugin.guard():
            for item in self._distiller.distil(part.messages, self._complete):
                if isinstance(item, LeftOut):
                    dropped[item.reason] += item.count
                else:
                    yield self._plugin.expect(item, Draft)
        if self._stopped:  # even if the plugin hid the refusal
            raise HermesError(self._stopped)

    def _complete(self, instructions: str, text: str) -> str:
        instructions, text = self._host.redact(instructions), self._host.redact(text)
        tokens = estimate_tokens(instructions + text)
        messages = (Message("user", text),)
        request = Request(
            self._model.id, instructions, messages, (), MAX_REPLY_TOKENS, _REQUEST_SECONDS
        )
        try:
            reply = self._budget.ask(self._model, request, tokens)
        except OverBudget as error:
            self._stopped = str(error)
            raise
        if reply.stop != "done":
            raise HermesError(f"the model's reply was {reply.stop}")
        return reply.message.text
