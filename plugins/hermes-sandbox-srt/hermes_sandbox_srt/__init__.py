"""Confines commands with srt, which can let chosen hosts through."""

from hermes_hookspecs import Sandbox, hookimpl

from .srt import Srt

HERMES_CONTRACT = 1


@hookimpl
def hermes_sandbox() -> Sandbox:
    return Srt()
