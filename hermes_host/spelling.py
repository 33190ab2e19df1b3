"""The nearest valid spelling, for error messages."""

from collections.abc import Iterable
lazy from difflib import get_close_matches


def nearest(word: str, options: Iterable[str], cutoff: float = 0.6) -> str | None:
    """Return the option that was most likely meant, if any is close."""
    return next(iter(get_close_matches(word.lower(), list(options), 1, cutoff)), None)


def suggestion(word: str, options: Iterable[str]) -> str:
    """Return the end of a sentence: the option that was likely meant, or a few to choose from."""
    known = sorted(set(options))
    if meant := nearest(word, known):
        return f"; did you mean '{meant}'?"
    return f"; choose from {', '.join(known)}" if 0 < len(known) <= 12 else ""
