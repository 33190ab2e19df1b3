"""Installs into Hermes's own environment, with whichever installer that environment has.

None of Hermes's names is published, so an index could only answer with a stranger's package. No
name that starts with `hermes` is therefore sent to one, not even as another plugin's dependency.
"""

import os
import re
import shutil
import site
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from importlib import invalidate_caches
from importlib.util import find_spec
from pathlib import Path

from importlib_metadata import Distribution

from hermes_hookspecs import HermesError, InvalidInput

from .plugin import same_distribution

_OURS = re.compile(r"(?i)hermes[-_.][\w.-]+(?![^@]*@)")


def install(sources: Sequence[str], editable: bool, wheels: str | None) -> list[str]:
    """Return the names of the distributions that the sources hold."""
    where = [] if wheels is None else ["--no-index", "--find-links", wheels]
    targets = [_target(source, from_folder=wheels is not None) for source in sources]
    before = _installed()
    flags = ["--editable"] if editable else []
    _run("install", "--no-deps", *where, *(part for each in targets for part in (*flags, each)))
    new = [Distribution.at(folder) for folder, _ in sorted(_installed() - before)]
    needs = [
        need for each in new for need in each.requires or () if not re.search(r";.*extra", need)
    ]
    if others := [need for need in needs if not _OURS.match(need)]:
        _run("install", *where, *others)
    invalidate_caches()
    site.addsitedir(sysconfig.get_path("purelib"))  # an editable install is a new .pth file
    return [each.name for each in new]


def uninstall(name: str) -> None:
    present = (Distribution.at(folder).name for folder, _ in _installed())
    if same_distribution(name, "hermes-host"):
        raise InvalidInput("that is Hermes itself; remove it with the tool that installed it")
    if not any(same_distribution(name, each) for each in present):
        raise InvalidInput(
            f"{name} is not installed by itself. If it comes with Hermes, "
            f"switch it off: hermes plugin disable {name}"
        )
    _run("uninstall", name)


def _target(source: str, *, from_folder: bool) -> str:
    if os.path.exists(source):
        return os.path.abspath(source)  # or an installer would take a bare folder for a name
    if source.startswith(("-", ".", "/")) or source.endswith("]"):
        raise InvalidInput(f"there is no file or folder {source}")
    if _OURS.match(source) and not from_folder:
        raise InvalidInput(
            f"there is no file or folder {source}, and Hermes's plugins are on no index. "
            "Give a path, a wheel or a git URL, or --from a folder of wheels"
        )
    return source


def _installed() -> set[tuple[Path, int]]:
    folders = {Path(sysconfig.get_path(name)) for name in ("purelib", "platlib")}
    return {(d, d.stat().st_mtime_ns) for folder in folders for d in folder.glob("*.dist-info")}


def _run(verb: str, *arguments: str) -> None:
    if find_spec("pip"):
        command = [sys.executable, "-m", "pip", verb, *["--yes"] * (verb == "uninstall")]
    elif uv := shutil.which("uv"):
        command = [uv, "pip", verb, "--python", sys.executable]
    else:
        raise HermesError(f"found neither pip nor uv; run `{sys.executable} -m ensurepip`")
    # Its own account of a failure is the best one, so it goes to standard error as it is.
    done = subprocess.run([*command, "--quiet", *arguments], stdin=subprocess.DEVNULL, stdout=2)
    if done.returncode:
        raise HermesError(f"the installer could not {verb} it; its reason is above")
