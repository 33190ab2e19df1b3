"""The front door: one home, its settings and its plugins."""

import os
import stat
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Any
lazy import logging

import platformdirs

from hermes_hookspecs import (
    Ceiling,
    Desk,
    HermesError,
    InvalidInput,
    Observer,
    Pending,
    Polled,
    Receipt,
    Run,
    Source,
    Terms,
)

from .importing.report import MAX_TOKENS, MAX_USD, Imported, Outlay
from .names import plain_name
lazy from .automation.automations import Automations
lazy from .config import Config, load_config
lazy from .doctor import examine
lazy from .employee.connectors import Wired
lazy from .employee.roster import Employees
lazy from .employee.skills import Skills
lazy from .finding import Finding
lazy from .importing.distilling import Distilling
lazy from .importing.importer import Importer, existing
lazy from .importing.sources import find
lazy from .jobs.calls import call_alone, call_tool, linked
lazy from .jobs.jobs import Jobs
lazy from .log import Log
lazy from .memory.memory import Memory
lazy from .memory.search import Match
lazy from .plugins.catalog import Plugins
lazy from .redaction import Redactor
lazy from .registry import Registry
lazy from .turn.order import Audience, make_order
lazy from .turn.preview import preview
lazy from .turn.turn import take_turn

type Warn = Callable[[str], object]
type Where = str | os.PathLike[str] | None  # a workspace; by default the working directory


def _log(text: str) -> None:
    logging.getLogger("hermes").warning(text)


class Host:
    """Does all that the `hermes` command does. Making one reads and writes nothing.

    `plugins` maps ids such as "connector:jira" to modules or objects that take the place of
    installed plugins. `warn` hears of whatever is skipped outside a turn; a turn's own warnings
    are in its result.
    """

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        plugins: Mapping[str, object] | None = None,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
        warn: Warn = _log,
    ) -> None:
        chosen = home or os.environ.get("HERMES_HOST_HOME")
        folder = chosen or platformdirs.user_data_dir("hermes-host", appauthor=False)
        self.home = Path(folder).expanduser().absolute()
        self.clock = clock
        self.warn = warn
        self._given_plugins = plugins or {}

    def run(
        self,
        employee: str | os.PathLike[str],
        goal: str,
        *,
        online: bool = False,
        model: str | None = None,
        workspace: Where = None,
        memory_write: bool = True,
        resume: str | None = None,
        on_event: Observer | None = None,
        on_text: Callable[[str], object] | None = None,
        on_ask: Callable[[Pending], bool | None] | None = None,
    ) -> Run:
        """Preview one turn or, with `online`, run it.

        What keeps a turn from starting raises `HermesError`. Once it has started, the result's
        `status` and `reason` say how it ended. `on_ask` approves or denies a call; without it, or
        if it returns None, the run is stored as `waiting`.
        """
        order = make_order(self, employee, goal, model, workspace, resume, memory_write)
        audience = Audience(on_event, on_text, on_ask)
        return take_turn(self, audience, order) if online else preview(self, order)

    def start(
        self,
        kind: str,
        request: Mapping[str, Any],
        *,
        online: bool = False,
        id: str | None = None,
        ceiling: Ceiling | None = None,
        queued: bool = False,
        **audience: Any,
    ) -> Run:
        """Preview a job of any kind or, with `online`, run it: a turn, an automation, a loop.

        A run with this `id` is started only once; a second try raises `Busy`. `queued` leaves
        decisions for `jobs.resume`. `audience` takes the callbacks of `run`, and `stop`: an event
        that ends the run so that it can be resumed.
        """
        if not online:
            return self.jobs.kind(kind).preview(request)
        return self.jobs.start(kind, request, id, Terms(ceiling=ceiling, queued=queued), **audience)

    def approve(
        self, run: str, *, call: int | None = None, state: str | None = None, **audience: Any
    ) -> Run:
        """Do what a run waits on, once, and let it go on. Return its tree's root.

        With `call` or `state`, only a `Pending` with that number or state will do. `audience`
        takes the callbacks of `run`.
        """
        return self.jobs.decide(run, True, "", call, state, **audience)

    def deny(self, run: str, reason: str = "", **options: Any) -> Run:
        """Refuse what a run waits on, and let it go on. It takes the options of `approve`."""
        return self.jobs.decide(run, False, reason, **options)

    def connector(self, name: str, *, workspace: Where = None) -> Wired:
        """Say what a connector offers, without reaching it. If it is unwired, raise why."""
        with linked(self, name, workspace, online=False) as link:
            return Wired.of(link)

    def call_tool(
        self,
        tool: str,
        arguments: Mapping[str, Any],
        *,
        online: bool = False,
        workspace: Where = None,
        within: Desk | None = None,
    ) -> Receipt:
        """Call a connector's tool with no model, `online` or `within` a job. Return its receipt."""
        if within is not None:
            return call_tool(self, within, tool, arguments, workspace)
        if not online:
            raise InvalidInput(f"{tool} may reach or change something, so it needs online=True")
        return call_alone(self, tool, arguments, workspace)

    def poll(
        self, connector: str, cursor: str | None, *, online: bool = False, workspace: Where = None
    ) -> Polled:
        """Return what a connector has seen happen since the cursor that it last gave."""
        if not online:
            raise InvalidInput("polling reaches an outside service, so it needs online=True")
        with linked(self, connector, workspace, online=False) as link:
            assert link.poll
            return link.poll(cursor)

    def search(
        self, query: str, *, agent: str, substores: Sequence[str] = (), limit: int = 10
    ) -> list[Match]:
        """Return an agent's records that best match `query`, from `substores` or from all."""
        return self.memory.search(query, [agent], self.memory.chosen(substores), limit)

    def import_(
        self,
        path: str | os.PathLike[str],
        *more: str | os.PathLike[str],
        agent: str,
        format: str | None = None,
        write: bool = False,
        include_forgotten: bool = False,
        distill: bool = False,
        online: bool = False,
        model: str | None = None,
        max_usd: float = MAX_USD,
        max_tokens: int = MAX_TOKENS,
        on_progress: Callable[[float], object] = lambda share: None,
        on_outlay: Callable[[Outlay], object] = lambda outlay: None,
    ) -> Imported:
        """Count the conversations under the paths or, with `write`, store them.

        `on_outlay` is told what `distill` will send, before any of it is sent.
        """
        agent = plain_name(agent)
        importer = Importer(self, (path, *more), agent, format)
        read = partial(importer.run, write, include_forgotten, on_progress)
        if not distill:
            if model:
                raise InvalidInput("--model is for --distill; importing alone needs no model")
            return read()
        if not online:
            raise InvalidInput("--distill sends conversations to a model, so it needs --online")
        distilling = Distilling(self, agent, model, max_usd, max_tokens, write)
        return distilling.run(read, on_outlay, on_progress)

    def sources(self, path: str | os.PathLike[str]) -> Iterator[Source]:
        """Yield the files under `path` as an import would offer them to transcript plugins."""
        return find(existing(path), self.home, lambda file, why: self.warn(f"{file}: {why}"))

    @cached_property
    def employees(self) -> Employees:
        """The `employee` commands."""
        return Employees(self)

    @cached_property
    def skills(self) -> Skills:
        """The `skill` commands."""
        return Skills(self)

    @cached_property
    def memory(self) -> Memory:
        """The `memory` commands."""
        return Memory(self, self.warn)

    @cached_property
    def log(self) -> Log:
        """The `log` commands."""
        return Log(self)

    @cached_property
    def automations(self) -> Automations:
        """The `automation` commands."""
        return Automations(self)

    @cached_property
    def jobs(self) -> Jobs:
        """Plans, stops, resumes and describes work of every kind."""
        return Jobs(self)

    @cached_property
    def plugins(self) -> Plugins:
        """The `plugin` commands."""
        return Plugins(self)

    def doctor(self, *, online: bool = False) -> list[Finding]:
        """Check the whole installation. Each finding comes with its fix."""
        return examine(self, online)

    def reload(self) -> None:
        """Read config.toml and look for plugins again, on next use."""
        for name in ("config", "registry", "redact", "log", "memory"):
            vars(self).pop(name, None)

    @cached_property
    def config(self) -> Config:
        """config.toml, validated."""
        return load_config(self.config_path)

    @property
    def config_path(self) -> Path:
        return self.home / "config.toml"

    @cached_property
    def redact(self) -> Redactor:
        """A function that takes the secrets out of a text."""
        return Redactor(os.environ, self.config.key_variables())

    @cached_property
    def registry(self) -> Registry:
        return Registry(self.config, self.config_path, self._given_plugins)

    def now(self) -> str:
        """The clock's time, as records spell it."""
        return self.clock().astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

    def prepare_home(self) -> None:
        """Before a write: make the home, and keep other users out of one that was made by hand."""
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise HermesError(f"cannot make the home {self.home}: {error.strerror}") from error
        mode = self.home.stat().st_mode
        if mode & 0o077 and not mode & stat.S_ISVTX:  # a sticky folder is shared on purpose
            with suppress(PermissionError):
                self.home.chmod(mode & 0o700)
