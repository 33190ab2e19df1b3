"""Turns a message into a record. Nothing here reads the clock, or knows where a file lies."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache
from hashlib import blake2b

from hermes_hookspecs import Record, Said
from hermes_hookspecs.support.text import excerpt

from ..memory.memory import MAX_TEXT_LENGTH
from ..redaction import Redactor

_LABEL_LENGTH = 200


class Stamper:
    """Makes one agent's records."""

    def __init__(self, agent: str, redact: Redactor) -> None:
        self._agent = agent
        self._redact = redact
        # Sessions, titles and speakers repeat from message to message.
        self._label: Callable[[str], str] = lru_cache(1000)(self._make_label)

    def id_of(self, format: str, said: Said) -> str:
        identity = f"{self._agent}\0{format}\0{said.key}".encode(errors="surrogatepass")
        return f"msg-{blake2b(identity, digest_size=10).hexdigest()}"

    def record(self, record_id: str, format: str, said: Said) -> tuple[Record, int]:
        """Return the record, and how many secrets were taken out of it."""
        text, secrets = self._redact.counted(said.text[: 2 * MAX_TEXT_LENGTH])  # no key is cut
        if (length := len(said.text)) > MAX_TEXT_LENGTH:
            text = f"{text[:MAX_TEXT_LENGTH]}\n[cut: the message has {length:,} characters]"
        links = [f"session:{self._label(said.session)}", f"format:{format}"]
        if said.id:
            links.append(f"message:{self._make_label(said.id)}")
        if said.title:
            links.append(f"title:{self._label(said.title)}")
        speaker = self._label(said.speaker) if said.speaker else None
        at = _spelled(said.at) if said.at else None
        record = Record(
            record_id,
            self._agent,
            "transcript",
            at,
            text,
            "observed",
            1.0,
            tuple(links),
            said.role,
            speaker,
        )
        return record, secrets

    def _make_label(self, text: str) -> str:
        text = self._redact(text)
        if len(text) <= _LABEL_LENGTH:
            return text
        # Two long names that begin alike must stay apart.
        return excerpt(text, _LABEL_LENGTH) + blake2b(text.encode(), digest_size=6).hexdigest()


def _spelled(time: datetime) -> str:
    spelling = time.astimezone(UTC).isoformat(timespec="milliseconds")
    return spelling.removesuffix("+00:00").removesuffix(".000") + "Z"
