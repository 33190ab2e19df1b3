"""Keeps a careless plugin from reaching a service while it loads, or in its hook.

Previews and checks call hooks too, and promise to reach nothing. This sees Python's own sockets,
in the calling thread: it is a guard against mistakes, and no sandbox.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

_NETWORK = frozenset(
    {"socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"}
)
_attempts: ContextVar[list[str] | None] = ContextVar("attempts", default=None)


@contextmanager
def without_network() -> Iterator[None]:
    """Refuse each attempt, and fail the block even if it caught the refusal."""
    _listen()
    attempts: list[str] = []
    token = _attempts.set(attempts)
    try:
        yield
    finally:
        _attempts.reset(token)
        if attempts:
            raise ConnectionError("it used the network while loading or in a hook")


@cache  # an audit hook cannot be removed, so there is only ever one
def _listen() -> None:
    def refuse(event: str, arguments: object) -> None:
        if event in _NETWORK and (attempts := _attempts.get()) is not None:
            attempts.append(event)
            raise ConnectionError("a hook must not use the network")

    sys.addaudithook(refuse)
