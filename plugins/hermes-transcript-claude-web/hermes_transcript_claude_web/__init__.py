"""Imports a Claude.ai export."""

from hermes_hookspecs import Transcript, hookimpl

from .reader import ClaudeExport

HERMES_CONTRACT = 1


@hookimpl
def hermes_transcript() -> Transcript:
    return ClaudeExport()
