"""What the `hermes` fixture gives a test."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest
import tomlkit

from hermes_host import Host

from .model import ScriptedModel

_GROUPS = {"skills": "skills", "sandbox": "sandboxes"}
_KEPT_VARIABLES = ("PATH", "LANG", "TMPDIR", "SYSTEMROOT", "PYTHONPATH", "PYTEST_", "COVERAGE_")


@dataclass(frozen=True)
class Outcome:
    """How a command ended."""

    exit_code: int
    stdout: str
    stderr: str

    @property
    def json(self) -> Any:
        return json.loads(self.stdout)


class Kit(ExitStack):
    """An installation of its own. The test's working directory is `workspace`."""

    def __init__(self, folder: Path, monkeypatch: pytest.MonkeyPatch) -> None:
        super().__init__()
        self.home = folder / "home"
        self.user_home = folder / "user"  # stands in for ~
        self.workspace = folder / "workspace"
        self.now = datetime(2030, 1, 1, 9, tzinfo=UTC)  # what `host()` takes for the time
        self.warnings: list[str] = []  # what `host()` reported outside a turn
        self._config: dict[str, Any] = {}
        self._plugins: dict[str, object] = {}
        for each in (self.home, self.user_home, self.workspace):
            each.mkdir(mode=0o700)
        for name in [name for name in os.environ if not name.startswith(_KEPT_VARIABLES)]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("HOME", str(self.user_home))
        monkeypatch.setenv("HERMES_HOST_HOME", str(self.home))
        monkeypatch.chdir(self.workspace)

    @cached_property
    def model(self) -> ScriptedModel:
        """A model to script. On first use it starts, and becomes the default, "scripted/model"."""
        model = self.enter_context(ScriptedModel())
        provider = {"kind": "openai", "base_url": model.url}
        self.configure(model="scripted/model", providers={"scripted": provider})
        return model

    def write(self, path: str | Path, text: str) -> Path:
        """Write a file, and the folders above it. A relative path starts at the workspace."""
        file = self.workspace / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
        return file

    def configure(self, **keys: Any) -> None:
        """Add keys and tables to config.toml."""
        _merge(self._config, keys)
        self.write(self.home / "config.toml", tomlkit.dumps(self._config))

    def employee(self, employee_id: str, **keys: Any) -> Path:
        """Write an employee with these keys and tables, and a plain soul."""
        definition = _merge({"soul": {"identity": "You are being tested."}}, keys)
        return self.write(
            self.home / "employees" / f"{employee_id}.toml", tomlkit.dumps(definition)
        )

    def skill(self, name: str, body: str) -> Path:
        """Write a skill into the home, and return its folder."""
        text = f"---\nname: {name}\ndescription: For a test.\n---\n{body}"
        return self.write(self.home / "skills" / name / "SKILL.md", text).parent

    def use(self, plugin_id: str, module: object = None, /, **settings: Any) -> str:
        """Give KIND:NAME its settings and return its id. With `module` it need not be installed."""
        kind, _, name = plugin_id.partition(":")
        if module is not None:
            self._plugins[plugin_id] = module
        if settings:
            self.configure(**{_GROUPS.get(kind, f"{kind}s"): {name: settings}})
        return plugin_id

    def host(self) -> Host:
        """Return a new host, with the plugins from `use` and the fixed clock."""
        return Host(
            self.home, plugins=self._plugins, clock=lambda: self.now, warn=self.warnings.append
        )

    def command(self, *arguments: str | Path, stdin: str = "") -> Outcome:
        """Run the real command in a process of its own. It sees installed plugins only."""
        done = subprocess.run(
            [sys.executable, "-P", "-m", "hermes_host", *arguments],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        return Outcome(done.returncode, done.stdout, done.stderr)

    def files(self) -> dict[Path, bytes | None]:
        """Return all that is in the scratch folders, to compare before and after."""
        found = self.home.parent.rglob("*")
        return {path: path.read_bytes() if path.is_file() else None for path in found}

    def files_with(self, word: str) -> list[Path]:
        """Return the files under the home whose bytes hold this word, in any letter case."""
        files = (path for path in self.home.rglob("*") if path.is_file())
        return [path for path in files if word.lower().encode() in path.read_bytes().lower()]


def _merge(into: dict[str, Any], keys: dict[str, Any]) -> dict[str, Any]:
    for key, value in keys.items():
        into[key] = _merge(into.get(key, {}), value) if isinstance(value, dict) else value
    return into
