"""Which transcript plugin reads a file. In doubt, none does."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hermes_hookspecs import (
    HermesError,
    InvalidInput,
    LeftOut,
    Said,
    Transcript,
    Unavailable,
    Unreadable,
)
from hermes_hookspecs.support.jsonl import Decoder

from ..plugins.plugin import TRANSCRIPT, BrokenPlugin, Plugin
from .sources import HEAD_BYTES, File
lazy from ..host import Host

_JSON = (".json", ".jsonl", ".ndjson")
# Only to name a plugin that is missing. These never decide who reads a file.
_SIGNS = {
    "chatgpt": rb'"mapping"\s*:\s*\{',
    "claude-web": rb'"chat_messages"\s*:\s*\[',
    "gemini": rb'"projectHash"\s*:',
    "opencode": rb'"(?:sessionID|projectID)"\s*:',
    "codex": rb'"type"\s*:\s*"session_meta"',
    "claude": rb'"parentUuid"\s*:',
}


class NotInstalled(InvalidInput):
    """Formats whose plugins one command would install."""

    def __init__(self, *names: str) -> None:
        plugins = " ".join(f"hermes-transcript-{name}" for name in names)
        super().__init__(f"to read {', '.join(names)}, run `hermes plugin install {plugins}`")
        self.names = names


@dataclass(frozen=True)
class Format:
    name: str
    plugin: Plugin
    transcript: Transcript

    def recognises(self, file: File) -> bool:
        with self.plugin.guard():
            return bool(self.transcript.recognises(file))

    def read(self, file: File) -> Iterator[Said | LeftOut | Unreadable]:
        with self.plugin.guard():
            for item in self.transcript.read(file):
                if isinstance(item, LeftOut | Unreadable):
                    yield self.plugin.expect(item, type(item))
                elif (said := self.plugin.expect(item, Said)).at and not said.at.tzinfo:
                    raise BrokenPlugin(self.plugin, "it gave a time without a zone")
                else:
                    yield said

    def edition(self) -> object:
        """Changes when the plugin is upgraded or edited, and may read a file differently."""
        file = getattr(self.plugin.load(), "__file__", None)
        return file and max(each.stat().st_mtime_ns for each in Path(file).parent.glob("*.py*"))


class Formats:
    """The enabled transcript plugins, or the one that was asked for."""

    def __init__(self, host: Host, asked: str | None) -> None:
        self._host = host
        self._asked = asked and asked.strip().lower()
        self.all: list[Format] = []
        self._missing: dict[str, str] = {}
        for name in [self._asked] if self._asked else host.registry.names(TRANSCRIPT):
            try:
                plugin = host.registry.select(TRANSCRIPT, name)
                self.all.append(
                    Format(name, plugin, host.registry.supply(TRANSCRIPT, plugin, name))
                )
            except HermesError as error:
                if self._asked and isinstance(error, Unavailable):
                    raise self._why_missing(name) or InvalidInput(str(error)) from error
                if self._asked:
                    raise
                self._missing[name] = str(error)
                host.warn(f"the format '{name}' is left out: {error}")

    def choose(self, file: File, *, named: bool) -> Format | None:
        """Return None for a file that holds no conversation. Raise for one that may."""
        if self._asked and named:
            return self.all[0]
        claims = [each for each in self.all if self._claims(each, file)]
        if len(claims) > 1:
            names = " or ".join(each.name for each in claims)
            raise InvalidInput(f"its format could be {names}; choose one with --format")
        if claims or self._asked:
            return next(iter(claims), None)
        suspected, suffix = _suspected(file), file.path.suffix.lower()
        if suspected and (missing := self._why_missing(suspected)):
            raise missing
        if suffix == ".zip":
            raise InvalidInput("a zip inside a zip is not opened; unpack the outer one")
        if suffix in _JSON and file.head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
            raise InvalidInput("it is not UTF-8 text; save it as UTF-8")
        if named or (suffix == ".jsonl" and file.head.strip()):
            raise InvalidInput(_flaw(file) or f"its format is none of {self.names}")
        if suspected and (flaw := _flaw(file)):
            raise InvalidInput(flaw)
        return None

    @property
    def names(self) -> str:
        return ", ".join(each.name for each in self.all) or "those installed"

    def _claims(self, format: Format, file: File) -> bool:
        try:
            return format.recognises(file)
        except BrokenPlugin as error:
            if self._missing.get(format.name) is None:
                self._host.warn(self._host.redact(f"{file.shown}: {error}"))
            self._missing[format.name] = str(error)
            return False

    def _why_missing(self, name: str) -> InvalidInput | None:
        registry = self._host.registry
        installed = [p for p in registry.plugins if p.kind is TRANSCRIPT and p.name == name]
        if not installed and name in _SIGNS:
            return NotInstalled(name)
        if installed and all(map(registry.is_disabled, installed)):
            return InvalidInput(f"to read {name}, run `hermes plugin enable transcript:{name}`")
        return InvalidInput(self._missing[name]) if name in self._missing else None


def _suspected(file: File) -> str | None:
    if file.path.name == "opencode.db":
        return "opencode"
    if file.path.suffix.lower() not in _JSON:
        return None
    return next((name for name, sign in _SIGNS.items() if re.search(sign, file.head)), None)


def _flaw(file: File) -> str | None:
    """Say what keeps a file from having any format, if that can be seen."""
    if not (head := file.head.strip()):
        return "it is empty"
    if (suffix := file.path.suffix.lower()) in (".gz", ".tgz", ".tar", ".7z", ".xz", ".bz2"):
        return "only zip and Zstandard are opened; unpack it first"
    is_by_line = suffix != ".json"
    if suffix not in _JSON or (len(file.head) == HEAD_BYTES and head[:1] in b"[{"):
        return None
    if is_by_line and head.startswith(b"["):
        return "it is a list; write one object a line"
    try:
        Decoder[object](object)(head.partition(b"\n")[0] if is_by_line else head)
    except ValueError as error:
        return f"line 1: {error}; write one object a line" if is_by_line else str(error)
    return None
