"""Hermes's own Python environment: what it holds, and the pip or uv that changes it."""

import re
import shutil
import site
import subprocess
import sys
import sysconfig
from importlib import invalidate_caches
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from importlib_metadata import Distribution, PackageNotFoundError, distribution, version
from packaging.requirements import Requirement

from hermes_hookspecs import HermesError

_URL_SECRETS = re.compile(r"(?<=://)[^/\s]+(?=@)|(?<=\S\?)[^\s#'\"`)]+")


def without_credentials(text: str) -> str:
    """Hide the user, the password and the query of each URL."""
    return _URL_SECRETS.sub("***", text)


def contents() -> dict[tuple[Path, int], str]:
    """Return each distribution's name, under a key that changes when it is installed again."""
    found = (info for folder in _folders() for info in Path(folder).glob("*.dist-info/METADATA"))
    return {(info, info.stat().st_ctime_ns): Distribution.at(info.parent).name for info in found}


def needs_of(name: str) -> list[Requirement]:
    """Return what an installed distribution requires here, without its extras."""
    needs = map(Requirement, distribution(name).requires or ())
    return [need for need in needs if not need.marker or need.marker.evaluate()]


def has(need: Requirement) -> bool:
    try:
        return need.specifier.contains(version(need.name), prereleases=True)
    except PackageNotFoundError:
        return False


def install(*arguments: str) -> None:
    """Install, but never a version of a library that Hermes cannot run with."""
    with TemporaryDirectory() as scratch:
        limits = Path(scratch, "needed-by-hermes.txt")
        limits.write_text("\n".join(map(str, needs_of("hermes-host"))))
        _run("install", "--constraint", str(limits), *arguments)
    for folder in _folders():
        site.addsitedir(folder)  # an editable install is a new .pth file


def uninstall(*names: str) -> None:
    _run("uninstall", *names)


def _folders() -> list[str]:
    user = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    return [*user, *{sysconfig.get_path(name) for name in ("purelib", "platlib")}]


def _run(verb: str, *arguments: str) -> None:
    if find_spec("pip"):
        command = [sys.executable, "-m", "pip", verb, *["--yes"] * (verb == "uninstall")]
    elif uv := shutil.which("uv"):
        command = [uv, "pip", verb, "--python", sys.executable]
    else:
        raise HermesError(f"found neither pip nor uv; run `{sys.executable} -m ensurepip`")
    done = subprocess.run(
        [*command, "--quiet", *arguments],
        cwd=sys.prefix,  # the working directory may hold a pip.py, or a project's settings for uv
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    invalidate_caches()
    if done.returncode:
        raise HermesError(f"could not {verb}:\n{without_credentials(done.stdout.strip())}")
