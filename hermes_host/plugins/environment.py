"""Hermes's own Python environment: what it holds, and the pip or uv that changes it."""

import os
import re
import shutil
import site
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from importlib import invalidate_caches
from importlib.metadata import Distribution, PackageNotFoundError, distribution, version
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.requirements import Requirement

from hermes_hookspecs import HermesError

_URL_SECRETS = re.compile(r"(?<=://)[^/\s]+(?=@)|(?<=\S\?)[^\s#'\"`)]+")


def without_credentials(text: str) -> str:
    """Hide the user, the password and the query of each URL."""
    return _URL_SECRETS.sub("***", text)


def contents() -> dict[tuple[Path, int], str]:
    """Return each distribution's name, under a key that changes when it is installed again."""
    found = (*Path(folder).glob("*.dist-info/METADATA") for folder in _folders())
    infos = (metadata.parent for metadata in found)  # its files may be links into uv's cache
    return {(info, info.stat().st_mtime_ns): Distribution.at(info).name for info in infos}


def needs_of(name: str) -> list[Requirement]:
    """Return what an installed distribution requires here, without its extras."""
    needs = map(Requirement, distribution(name).requires or ())
    return [need for need in needs if not need.marker or need.marker.evaluate()]


def has(need: Requirement) -> bool:
    try:
        return need.specifier.contains(version(need.name), prereleases=True)
    except PackageNotFoundError:
        return False


def install(*arguments: str, settled: Iterable[str] = ()) -> None:
    """Install, but never a version of a library that Hermes cannot run with.

    The `settled` distributions are present. pip sees that; uv must be told, or it asks the index.
    """
    with TemporaryDirectory() as scratch:
        limits, excluded = Path(scratch, "needed-by-hermes.txt"), Path(scratch, "settled.txt")
        limits.write_text("\n".join(map(str, needs_of("hermes-host"))))
        excluded.write_text("\n".join(settled))
        _run("install", "--constraint", str(limits), *arguments, UV_EXCLUDE=str(excluded))
    for folder in _folders():
        site.addsitedir(folder)  # an editable install is a new .pth file


def uninstall(*names: str) -> None:
    _run("uninstall", *names)


def _folders() -> list[str]:
    user = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    return [*user, *{sysconfig.get_path(name) for name in ("purelib", "platlib")}]


def _command(verb: str) -> list[str]:
    for_pip = [verb, "--yes"] if verb == "uninstall" else [verb]
    if find_spec("pip"):
        return [sys.executable, "-m", "pip", *for_pip]
    if uv := shutil.which("uv"):
        return [uv, "pip", verb, "--python", sys.executable]
    # pipx may have used a uv of its own. Python carries a wheel of pip, which runs as it is.
    bundled = Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")
    for folder in (bundled, Path(sysconfig.get_config_var("WHEEL_PKG_DIR") or bundled)):
        for wheel in folder.glob("pip-*.whl"):
            return [sys.executable, str(wheel / "pip"), *for_pip]
    raise HermesError(f"found no installer; put uv on PATH, or add pip to {sys.prefix}")


def _run(verb: str, *arguments: str, **variables: str) -> None:
    done = subprocess.run(
        [*_command(verb), "--quiet", *arguments],
        cwd=sys.prefix,  # the working directory may hold a pip.py, or a project's settings for uv
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    invalidate_caches()
    if done.returncode:
        reason = re.sub(r"(?im)^error: |^\n", "", done.stdout.strip())
        raise HermesError(f"could not {verb}: {without_credentials(reason)}")
