"""What a transport knows of a failure, beyond the SDK's "Connection closed"."""

import re
from dataclasses import dataclass

MAX_REPLY_BYTES = 32_000_000
FLOODED = "the server sent too much without finishing a reply"

_KEPT_BYTES = 1_000
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\0-\x1f\x7f-\x9f]")


@dataclass
class Trouble:
    """The cause, if the transport saw one, and the last that the server printed."""

    cause: str = ""
    _output: bytes = b""

    def overhear(self, output: bytes) -> None:
        self._output = (self._output + output)[-_KEPT_BYTES:]

    def explain(self, reason: str) -> str:
        """Return the reason on one harmless line, with the end of the server's output."""
        output = self._output
        if len(output) == _KEPT_BYTES:  # Redaction would miss a key that was cut in two.
            output = re.sub(rb"^\S*", "…".encode(), output)
        said = _plain(output.decode(errors="replace"))
        return f"{_plain(reason)}; its last output: {said}" if said else _plain(reason)


def _plain(text: str) -> str:
    return " ".join(_TERMINAL_CODES.sub(" ", text).split())
