"""Imports a ChatGPT export."""

from hermes_hookspecs import Transcript, hookimpl

from .reader import ChatGptExport

HERMES_CONTRACT = 1


@hookimpl
def hermes_transcript() -> Transcript:
    return ChatGptExport()
