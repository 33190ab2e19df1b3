"""Confines commands with bubblewrap, on Linux."""

from hermes_hookspecs import Sandbox, hookimpl

from .bubblewrap import Bubblewrap

HERMES_CONTRACT = 1


@hookimpl
def hermes_sandbox() -> Sandbox:
    return Bubblewrap()
