"""Hermes: a plugin host for AI employees that cannot misreport their work.

`Host` is the whole public API. The types that it returns and raises are in `hermes_hookspecs`.
"""

lazy from .host import Host

__all__ = ["Host"]
