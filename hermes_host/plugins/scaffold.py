"""Writes a new plugin: a distribution that works, and passes its kind's contract, as it is."""

import re
from pathlib import Path
from string import Template

from hermes_hookspecs import CONTRACT_VERSION, InvalidInput

from ..spelling import suggestion
from .plugin import KINDS

_TEMPLATES = Path(__file__).parent / "templates"


def write(kind_name: str, name: str, parent: Path) -> Path:
    """Return the new folder. Nothing is ever overwritten."""
    spellings = {s: k for k in KINDS.values() for s in (k.name, k.group, k.group[:-1])}
    if (kind := spellings.get(kind_name.lower())) is None:
        raise InvalidInput(f"there is no kind '{kind_name}'{suggestion(kind_name, KINDS)}")
    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name := name.lower()) or len(name) > 30:
        raise InvalidInput(f"'{name}' cannot name a plugin: use up to 30 letters, digits and '-'")
    distribution = f"hermes-{kind.name}-{name}"
    package = distribution.replace("-", "_")
    if (folder := parent / distribution).exists():
        raise InvalidInput(f"{folder} exists already")
    # A kind's template is its source, its tests and its README, parted by lines of `====`.
    source, tests, usage = _template(kind.name).split("====\n")
    files = {
        "pyproject.toml": _template("pyproject"),
        ".gitignore": "__pycache__/\n.venv/\ndist/\n",
        "README.md": _template("readme") + usage,
        f"{package}/__init__.py": source,
        f"{package}/py.typed": "",
        f"tests/test_{package}.py": tests,
    }
    values = {
        "name": name,
        "distribution": distribution,
        "package": package,
        "group": kind.group,
        "contract": CONTRACT_VERSION,
        "summary": source.split('"""')[1].rstrip("."),
    }
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(Template(text).substitute(values), encoding="utf-8")
    return folder


def _template(name: str) -> str:
    return (_TEMPLATES / f"{name}.txt").read_text(encoding="utf-8")
