"""Distillers: what is worth keeping from a conversation."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, runtime_checkable

from .substores import Record
from .transcripts import LeftOut

# Asks the chosen model, within the budget. Takes instructions and a text; returns the reply.
Complete = Callable[[str, str], str]


@dataclass(frozen=True)
class Draft:
    """A conclusion. The host stamps it as inferred, and drops it if the quote is not there."""

    substore: Literal["semantic", "decision"]
    text: str
    quote: str  # words from one of the messages
    associations: tuple[str, ...] = ()


@runtime_checkable
class Distiller(Protocol):
    """A way to draw conclusions."""

    def distil(self, messages: Sequence[Record], complete: Complete) -> Iterator[Draft | LeftOut]:
        """Yield the drafts for a part of one conversation, which is small enough for one request.

        Yield nothing if nothing is worth keeping: that part is then done. Raise `HermesError` if
        the reply is of no use, so that the part can be tried again.
        """
