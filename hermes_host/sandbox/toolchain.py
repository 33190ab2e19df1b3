"""The interpreters and compilers outside the system's folders that a command needs."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from hermes_hookspecs.support.keys import is_secret_name

from .survey import start_of

_PYTHON = "lib/python3*/os.py"
# A folder on PATH is shown only if one of these says that it belongs to a toolchain.
_SIGNS = (
    *("pyvenv.cfg", "conda-meta", "shims", "Cellar", _PYTHON),
    *(f"bin/{name}" for name in ("node", "bun", "deno", "cargo", "go", "java", "ruby")),
)
# And then only these parts of it, since logins and settings lie beside them.
_PARTS = {
    "bin/*": ("bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg"),
    "shims": ("shims", "versions", "version", "installs", "plugins", "pyenv.d", "rbenv.d"),
    "conda-meta": ("share",),
    "Cellar": ("Cellar", "opt"),
    "bin/cargo": ("registry",),
    "bin/go": ("pkg", "src", "go.env", "VERSION"),
    "bin/java": ("conf", "release"),
}
_SETTINGS = (
    *("versions/*/pip.conf", "versions/*/envs/*/pip.conf", "versions/*/.condarc"),
    *("versions/*/etc/npmrc", "installs/*/*/etc/npmrc", "bin/postactivate"),
)
# Of ~/bin and ~/.local/bin only these are shown: a person's own scripts may hold tokens.
_TOOLS = re.compile(
    r"python[\d.]*|uvx?|poetry|pdm|hatch|[tn]ox|pytest|ruff|mypy|node|p?np[mx]|yarn"
)
_PASSED = ("VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_VERSION", "JAVA_HOME")
_CERTIFICATES = ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_PLAIN = {"LANG": "C.UTF-8", "TERM": "dumb", "NO_COLOR": "1", "GIT_OPTIONAL_LOCKS": "0"}


class Toolchain:
    """What the user's PATH leads to, and the Pythons behind virtual environments."""

    def __init__(self, root: Path, user_home: Path, environ: Mapping[str, str]) -> None:
        self._root = root
        self._personal = (user_home, user_home / ".local")
        self._seen: set[Path] = set()
        self._venvs: set[Path] = set()
        self.readable: list[Path] = []
        self.hidden: list[Path] = []
        path = [*environ.get("PATH", "").split(os.pathsep), *os.defpath.split(os.pathsep)]
        folders = list(dict.fromkeys(filter(os.path.isabs, path)))
        self.environment = _PLAIN | {name: environ[name] for name in _PASSED if name in environ}
        self.environment["PATH"] = os.pathsep.join(folders)
        if venv := environ.get("VIRTUAL_ENV"):
            folders.append(os.path.join(venv, "bin"))
        for folder in map(Path, folders):
            self._add_programs(folder, environ)

    def add_venvs(self, venvs: Iterable[Path]) -> None:
        """A command can write what a venv says, so that may lead to a Python and nothing else."""
        for venv in set(venvs) - self._venvs:
            self._venvs.add(venv)
            homes = re.findall(rb"(?m)^home *= *(/[^\0\n]*)", start_of(venv / "pyvenv.cfg"))
            programs = [Path(os.fsdecode(home.strip()), "python3") for home in homes]
            for program in (*programs, *_chain(venv / "bin/python")):
                prefix = Path(os.path.realpath(program)).parent.parent
                if (
                    program.match("bin/python*")
                    and os.path.isfile(program)
                    and _has(prefix, _PYTHON)
                ):
                    self._add_prefix(prefix)
                    if not self._is_inside(program):
                        self.readable.append(program)

    def _add_programs(self, folder: Path, environ: Mapping[str, str]) -> None:
        prefix = folder.parent
        if self._is_inside(folder) or folder.name not in ("bin", "shims"):
            return
        # Installers also link from there to a place of their own, such as /opt.
        if Path(os.path.realpath(prefix)) in (*self._personal, Path("/usr/local")):
            for program in (each for each in folder.glob("*") if _TOOLS.fullmatch(each.name)):
                if not any(map(self._is_inside, _chain(program))):
                    self.readable.append(program)
                    self._add_prefix(Path(os.path.realpath(program)).parent.parent)
            return
        self._add_prefix(prefix)
        if _has(prefix, "bin/rustup"):
            rustup = Path(environ.get("RUSTUP_HOME") or self._personal[0] / ".rustup")
            self.readable += [
                rustup / name for name in ("toolchains", "update-hashes", "settings.toml")
            ]
            self.environment |= {"RUSTUP_HOME": str(rustup), "CARGO_HOME": str(prefix)}

    def _add_prefix(self, prefix: Path) -> None:
        is_system = prefix == Path("/") or prefix.is_relative_to("/usr")
        if is_system or prefix in self._seen or self._is_inside(prefix):
            return
        self._seen.add(prefix)
        if Path(os.path.realpath(prefix)) in self._personal:
            self.readable += [*prefix.glob("lib/python3*"), prefix / "lib/node_modules"]
            self.environment["PYTHONUSERBASE"] = str(self._personal[1])
        elif any(_has(prefix, sign) for sign in _SIGNS):
            parts = [
                prefix / name for sign in _PARTS if _has(prefix, sign) for name in _PARTS[sign]
            ]
            self.readable += filter(self._is_part, parts)
            self.hidden += [path for path in prefix.glob("bin/*") if is_secret_name(path.name)]
            self.hidden += [*prefix.glob(pattern) for pattern in _SETTINGS]
            self.add_venvs([prefix])

    def _is_part(self, path: Path) -> bool:
        """It exists, and is no link to somewhere else."""
        real, prefix = os.path.realpath(path), os.path.realpath(path.parent)
        return os.path.exists(real) and prefix in map(str, Path(real).parents)

    def _is_inside(self, path: Path) -> bool:
        """A link in the workspace is a command's to change, wherever it leads now."""
        places = (Path(os.path.realpath(folder)) for folder in (path.parent, *path.parent.parents))
        return path == self._root or any(place.is_relative_to(self._root) for place in places)


def certificates(environ: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that name the user's certificate authorities."""
    return {name: environ[name] for name in _CERTIFICATES if os.path.isfile(environ.get(name, ""))}


def _has(prefix: Path, pattern: str) -> bool:
    return any(prefix.glob(pattern))


def _chain(path: Path) -> list[Path]:
    """Return the path, and each that its links name in turn."""
    chain = [path]
    while os.path.islink(chain[-1]) and len(chain) < 10:
        chain.append(Path(os.path.normpath(chain[-1].parent / os.readlink(chain[-1]))))
    return chain
