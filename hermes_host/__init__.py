"""Hermes: a plugin host for AI employees that cannot misreport their work.

`Host` is the whole public API. The types that it returns and raises are in `hermes_hookspecs`.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .host import Host

__all__ = ["Host"]


def __getattr__(name: str) -> object:
    # On first use, so that `hermes --help` does not pay for it.
    if name == "Host":
        from .host import Host

        return Host
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
