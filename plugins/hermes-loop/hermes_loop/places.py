"""What each of a loop's commands may reach."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from hermes_hookspecs import ANY_HOST, Place

from .agents import Agent
from .options import Options
from .site import Site

_PROGRAMS = (".venv/bin", "venv/bin", "node_modules/.bin")
# HOME does not outlast a command, so what these tools would keep there goes into the folder.
_STORES = {"UV_PYTHON_INSTALL_DIR": "python", "CARGO_HOME": "cargo", "GOMODCACHE": "go"}
_IN_PROJECT = {"POETRY_VIRTUALENVS_IN_PROJECT": "true", "PIPENV_VENV_IN_PROJECT": "1"}
_EDITABLE = ("*.pth", "__editable__*.py", "_editable_impl_*.py", "*.egg-link")


class Places:
    def __init__(self, site: Site, options: Options) -> None:
        self._site = site
        self._options = options

    def for_setup(self, folder: Path) -> Place:
        hosts = (ANY_HOST, *self._options.allow_host) if self._options.is_setup_online else ()
        return replace(self._place(folder, {}), hosts=hosts, screened=False)

    def for_check(self) -> Place:
        """The copy holds only what is committed, and real projects commit test certificates."""
        return replace(self.for_reading(), readable=self._named_by_check, screened=False)

    def for_reading(self) -> Place:
        """The copy, for an employee."""
        return self._prepared(self._site.copy.root)

    def for_work(self, folder: Path, keys: Mapping[str, str]) -> Place:
        place, agent = self._prepared(folder), self._options.agent
        return replace(
            place,
            hosts=self._options.hosts,
            environment={**place.environment, **keys},
            readable=agent.readable() if agent else (),
        )

    def _prepared(self, folder: Path) -> Place:
        variables = {"UV_NO_SYNC": "1"}  # or `uv run` would look for the network
        if made := [str(folder / each) for each in _PROGRAMS if each in self._site.prepared]:
            variables["PATH"] = os.pathsep.join([*made, *filter(os.path.isabs, os.get_exec_path())])
        if self._editable:
            variables["PYTHONPATH"] = os.pathsep.join(str(folder / p) for p in self._editable)
        return self._place(folder, variables)

    def _place(self, folder: Path, variables: dict[str, str]) -> Place:
        if self._options.setup:
            stores = {name: str(folder / ".hermes-setup" / own) for name, own in _STORES.items()}
            variables = variables | stores | _IN_PROJECT
        passed = {name: os.environ[name] for name in self._options.pass_env if name in os.environ}
        return Place(folder, environment=variables | passed, hidden=[self._site.git.top])

    @cached_property
    def _named_by_check(self) -> list[Path]:
        """What the user named, but nothing in their checkout: it would be judged for the work."""
        verify, top = self._options.verify, self._site.git.top
        if not verify or "verify" in self._options.borrowed:
            return []
        named = Agent(verify).readable()
        return [path for path in named if top not in (*path.parents, *path.resolve().parents)]

    @cached_property
    def _editable(self) -> list[str]:
        """The checkout's folders that the user's Python imports. The loop's take their place."""
        return sorted(set(_imported_from(self._site.git.top, self._named_by_check)))


def _imported_from(checkout: Path, shown: list[Path]) -> Iterator[str]:
    prefixes = {os.environ.get("VIRTUAL_ENV"), *map(os.path.dirname, os.get_exec_path())}
    prefixes |= {str(path.parent) for path in shown}
    named = re.compile(rf"""{re.escape(str(checkout))}(/[^'"\n]*)?(?=['"\n]|\Z)""")
    for prefix in filter(None, prefixes):
        for packages in Path(prefix).glob("lib/python3*/site-packages"):
            for file in (*packages.glob(pattern) for pattern in _EDITABLE):
                for path in named.findall(file.read_text(errors="replace")):
                    # A finder names the package itself, and the others the folder that holds it.
                    yield (os.path.dirname(path) if file.suffix == ".py" else path).lstrip("/")
