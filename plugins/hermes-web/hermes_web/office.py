"""What all pages share: the host, the door, and the errands."""

import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from hashlib import blake2b
from typing import Any, cast

from flask import abort, g, has_request_context, redirect, request, url_for
from werkzeug import Response
from werkzeug.local import LocalProxy

from hermes_hookspecs import HermesError, InvalidInput
from hermes_host import Host

from .door import Door
from .errands import Errand, Errands

OFFLINE = "That would spend, so it needs `hermes web --online`."


class Office:
    def __init__(self, open_host: Callable[[], Host], online: bool, debug: bool = False) -> None:
        self.online = online
        self.door = Door()
        self.errands = Errands(self.explain)
        self.open_host = open_host
        self._debug = debug
        self._config_path = open_host().config_path
        self._reader = lru_cache(1)(self._open_reader)

    @property
    def host(self) -> Host:
        """The one that pages read through, until config.toml changes."""
        try:
            return self._reader(self._config_path.stat().st_mtime_ns)
        except OSError:
            return self._reader(None)

    def explain(self, error: Exception) -> str:
        text = str(error)
        if not isinstance(error, HermesError | OSError):
            text = f"Hermes met a fault: {type(error).__name__}: {error} (--debug shows where)"
            if self._debug:
                traceback.print_exception(error)
        with suppress(HermesError):  # config.toml itself is wrong, and the text says how
            text = self.host.redact(text)
        return text

    def _open_reader(self, version: int | None) -> Host:
        reader = self.open_host()
        reader.warn = warn
        return reader


office = cast(Office, LocalProxy(lambda: g.office))
host = cast(Host, LocalProxy(lambda: g.host))


def warn(text: str) -> None:
    """Have the page say what it had to pass over."""
    if has_request_context() and text not in g.warnings:
        g.warnings.append(text)


def digest(*values: object) -> str:
    return blake2b(repr(values).encode(), digest_size=10).hexdigest()


def still(shown: str, now: str) -> None:
    """A form carries a digest of what its page showed."""
    if shown != now:
        raise InvalidInput("nothing was done, as things have changed since that page was shown")


def send(
    work: Callable[[Host, Errand], object], then: str, *, spends: bool, **values: Any
) -> Response:
    """Start what a form asks for, and lead on to a page that shows how it goes.

    A form that is sent twice is one errand. It gets a new host, as a command would.
    """
    if spends and not office.online:
        abort(403, OFFLINE)
    key, fresh = digest(request.full_path, sorted(request.form.items())), office.open_host()
    office.errands.start(key, lambda errand: work(fresh, errand))
    return redirect(url_for(then, errand=key, **values), 303)
