"""Imports OpenCode's conversations."""

from hermes_hookspecs import Transcript, hookimpl

from .reader import OpenCodeSessions

HERMES_CONTRACT = 1


@hookimpl
def hermes_transcript() -> Transcript:
    return OpenCodeSessions()
