"""Imports Gemini CLI's conversations."""

from hermes_hookspecs import Transcript, hookimpl

from .reader import GeminiSessions

HERMES_CONTRACT = 1


@hookimpl
def hermes_transcript() -> Transcript:
    return GeminiSessions()
