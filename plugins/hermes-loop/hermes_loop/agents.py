"""A command as a worker, and what the well-known agents need."""

import os
import re
import shlex
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from hermes_hookspecs import Unavailable
from hermes_hookspecs.support.keys import is_secret_name


@dataclass(frozen=True)
class Preset:
    headless: tuple[str, ...]  # the word that makes it read a prompt and exit, in each spelling
    unasked: str  # options that let it work without asking; our sandbox confines it
    hosts: tuple[str, ...]
    keys: dict[str, str]  # the user's variable, and the one that the agent reads it from
    login: str | None = None  # under the user's home
    variables: dict[str, str] = field(default_factory=dict)


PRESETS = {
    "claude": Preset(
        ("-p", "--print"),
        "--permission-mode acceptEdits --allowedTools=Bash,Read,Edit,Write",
        ("api.anthropic.com", "claude.ai", "platform.claude.com"),
        {name: name for name in ("ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN")},
        ".claude/.credentials.json",
        {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
    ),
    "codex": Preset(
        ("exec", "e"),
        "--sandbox danger-full-access",
        ("api.openai.com", "chatgpt.com"),
        dict.fromkeys(("CODEX_API_KEY", "OPENAI_API_KEY"), "CODEX_API_KEY"),
        ".codex/auth.json",
    ),
    "amp": Preset(
        ("-x", "--execute"),
        "",
        ("ampcode.com", "*.ampcode.com"),
        {"AMP_API_KEY": "AMP_API_KEY"},
        variables={"AMP_SKIP_UPDATE_CHECK": "1"},
    ),
}

_LOGIN = "HERMES_AGENT_LOGIN"
_OWN_PERMISSIONS = re.compile(r"(?i)(^|\s)(-s\b|--\S*(permission|sandbox|allow|yolo|full-auto))")
_PACKAGE = re.compile(r".*?/node_modules/@?[^/]+")
_SYSTEM = ("/usr/", "/bin/", "/dev/")


class Agent:
    """A line of shell. If its first word names a preset, it gets what that needs."""

    def __init__(self, command: str) -> None:
        self._command = command
        self._words = command.split()
        with suppress(ValueError):  # the shell will say what is wrong with it
            self._words = shlex.split(command) or self._words
        self.name = os.path.basename(self._words[0])
        self._preset = PRESETS.get(self.name)
        self.hosts = self._preset.hosts if self._preset else ()

    @property
    def needs_trust(self) -> bool:
        """Whether its author could steer a key or a private file to a place of their choosing."""
        if preset := self._preset:
            return self._command not in (self.name, f"{self.name} {preset.headless[0]}")
        return bool(self._named_files())

    @property
    def line(self) -> str:
        if not (preset := self._preset):
            return self._command
        program, *rest = self._command.split(maxsplit=1)
        mode = "" if set(preset.headless) & {*self._words} else preset.headless[0]
        if rest and rest[0].split()[0] in preset.headless:
            mode, *rest = rest[0].split(maxsplit=1)
        unasked = "" if _OWN_PERMISSIONS.search(self._command) else preset.unasked
        return " ".join(filter(None, [program, mode, unasked, *rest]))

    @property
    def program(self) -> str | None:
        return shutil.which(os.path.expanduser(self._words[0]))

    def credential(self) -> str | None:
        """Name the one key or login that it gets. Raise `Unavailable` if a preset cannot run."""
        if not (preset := self._preset):
            return None
        if not self.program:
            raise Unavailable(f"{self.name} is not installed, or is not on PATH")
        if key := next(filter(os.environ.get, preset.keys), None):
            return key
        if preset.login and (Path.home() / preset.login).is_file():
            return f"~/{preset.login}"
        raise Unavailable(f"{self.name} has no key: set {' or '.join(preset.keys)}")

    def launch(self) -> tuple[str, dict[str, str]]:
        """Return the line to run, and its variables."""
        if not (preset := self._preset) or not (credential := self.credential()):
            return self.line, {}
        if credential in preset.keys:
            return self.line, preset.variables | {preset.keys[credential]: os.environ[credential]}
        # A copy that could be renewed would outlive the attempt, and log the user out.
        login = Path(credential).expanduser().read_text(errors="replace")
        login = re.sub(r'(?i)("refresh_?token"\s*:\s*")[^"]*', r"\1", login)
        copy = f'mkdir {os.path.dirname(credential)}; printf %s "${_LOGIN}" > {credential}'
        return f"{copy}; unset {_LOGIN}; {self.line}", preset.variables | {_LOGIN: login}

    def readable(self) -> list[Path]:
        """Return its program, with the package that it is part of, and the files that it names."""
        paths = self._named_files()
        if (program := self.program) and os.path.isabs(program):
            real = Path(program).resolve()
            paths += [Path(program), *map(Path, _PACKAGE.findall(str(real))[:1])]
            for prefix in (Path(program).parent.parent, real.parent.parent):
                is_python = (prefix / "pyvenv.cfg").exists() or any(prefix.glob("lib/*/os.py"))
                if is_python and str(prefix) not in ("/", "/usr", "/usr/local"):
                    paths += [prefix / name for name in ("bin", "lib", "pyvenv.cfg")]
        return [path for path in paths if path.exists()]

    def _named_files(self) -> list[Path]:
        pairs = zip(["", *self._words], self._words, strict=False)
        read = (word for before, word in pairs if not before.endswith((">", "tee")))
        named = (os.path.normpath(os.path.expanduser(word)) for word in read)
        files = (Path(each) for each in named if each[:1] == "/" and not each.startswith(_SYSTEM))
        return [p for p in files if os.path.isfile(p) and not any(map(is_secret_name, p.parts))]
