"""Has a distiller draw conclusions from conversations, within a budget."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from functools import cache, partial
from math import ceil, inf

from hermes_hookspecs import (
    ContextOverflow,
    Draft,
    Ending,
    HermesError,
    InvalidInput,
    LeftOut,
    Message,
    Request,
    Run,
    Usage,
)

from ..employee.definition import Limits
from ..memory.bookkeeping import MEMORY_LOCK, Bookkeeping
from ..plugins.plugin import DISTILLER
from ..turn.budget import Budget, OverBudget
from ..turn.models import available_models, first_model, preferences
from ..turn.order import new_run_id
from ..turn.prompt import BYTES_PER_TOKEN, estimate_tokens
from ..turn.recorder import Recorder
from ..turn.stopping import heeding_stop
from .drafts import CONFIDENCE, Drafting
from .parts import Part, Waiting
from .report import Distilled, Fault, Imported, Outlay
lazy from ..host import Host
lazy from .importer import Progress
lazy from .intake import OnRecords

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
        self._recorder = Recorder(host, new_run_id(), None, self._budget)
        self._books = Bookkeeping(host, writable=write)
        self._drafting = cache(partial(Drafting, host, self._books, agent, self._model.name))
        self._stopped: str | None = None

    def run(
        self,
        import_: Callable[[OnRecords], Imported],
        on_outlay: Callable[[Outlay], object],
        on_progress: Progress,
    ) -> Imported:
        """Import, and then distil all that the import met."""
        self._host.prepare_home()
        alone = self._host.log.hold(MEMORY_LOCK) if self._write else nullcontext()
        with alone, closing(Waiting()) as waiting:
            report = import_(waiting.add)
            report.distilled = result = Distilled(self._outlay(waiting))
            on_outlay(result.outlay)
            if result.outlay.requests:
                with self._in_the_log(result):
                    self._distil_all(waiting, result, on_progress)
        return report

    def _outlay(self, waiting: Waiting) -> Outlay:
        room, price = self._model.facts.room, self._model.facts.price
        most = PART_BYTES if room is None else min(PART_BYTES, room * 2 - _INSTRUCTION_BYTES)
        parts = waiting.split(most, partial(self._books.distilled, self._agent))
        sizes = [size + _INSTRUCTION_BYTES for _, size in parts]
        requests = [Usage(ceil(size / BYTES_PER_TOKEN)) for size in sizes]
        usd = sum(map(price.of, requests)) if price else None
        estimate = Usage(sum(each.input_tokens for each in requests), usd=usd, estimated=True)
        return Outlay(self._model.name, len(dict(parts)), len(parts), sum(sizes), estimate)

    @contextmanager
    def _in_the_log(self, result: Distilled) -> Iterator[None]:
        """The run holds counts and costs, and no word of any conversation."""
        host, recorder = self._host, self._recorder
        run = Run(
            "", self._agent, "Distil past conversations", "running", host.now(), kind="distill"
        )
        with host.log.hold(recorder.id), heeding_stop(host, recorder.id, self._budget):
            recorder.start(replace(run, model=self._model.name, estimate=result.outlay.estimate))
            ending = Ending("stopped", "it was cut short")
            try:
                yield
                ending = _ending(result)
            finally:
                recorder.end(ending)
                result.run, result.usage = recorder.finish().id, self._budget.usage

    def _distil_all(self, waiting: Waiting, result: Distilled, on_progress: Progress) -> None:
        failures = 0
        for number, part in enumerate(waiting.parts()):
            if failures == MAX_FAILURES:
                result.stopped = f"{MAX_FAILURES} requests in a row were of no use"
                return
            on_progress(number / result.outlay.requests)
            fault = self._distil(part, result)
            self._recorder.save()
            if self._stopped:
                result.stopped = self._stopped
                return
            failures = failures + 1 if fault else 0
            if fault:
                result.errors.append(Fault(f"session:{part.session}", self._host.redact(fault)))
            if self._write:
                self._books.mark_sent(self._agent, part.session, part.pieces, done=not fault)
        on_progress(1.0)

    def _distil(self, part: Part, result: Distilled) -> str | None:
        """Return why the part is not done, if it is not."""
        dropped: Counter[str] = Counter()
        try:
            drafts = list(self._drafts(part, dropped))
        except ContextOverflow as error:
            return f'{error}; set `context` under [models."{self._model.name}"] in config.toml'
        except HermesError as error:
            return str(error)
        records = list(self._drafting(part.session).records(drafts, part.messages, dropped))
        result.dropped.update(dropped)
        result.drafts += records
        if dropped and not records and not dropped["distilled before"]:
            return "none of its drafts could be used"
        if self._write:
            for substore in CONFIDENCE:
                if own := [record for record in records if record.substore == substore]:
                    result.written += self._host.memory.store(substore).append(own)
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


def _ending(result: Distilled) -> Ending:
    drafts, failed = len(result.drafts), len(result.errors)
    answer = f"Drafts: {drafts:,}. Written: {result.written:,}. Failed requests: {failed:,}."
    if result.stopped:
        return Ending("stopped", result.stopped, answer)
    if failed == result.outlay.requests:
        return Ending("failed", "no request was of use", answer)
    return Ending("ok", None, answer)
