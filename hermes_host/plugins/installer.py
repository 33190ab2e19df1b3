"""Installs plugins and what they need, and removes them.

None of Hermes's names is published, so an index could only answer with a stranger's package. A
plugin is therefore installed without its dependencies first, and those named hermes-* are then
looked for in the folder of wheels, or where Hermes came from.
"""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from hermes_hookspecs import HermesError, InvalidInput

from ..spelling import suggestion
from . import discovery, environment, origin
from .environment import without_credentials
from .plugin import same_distribution

_URL = re.compile(r"[a-z+]+://")
_ARCHIVES = (".whl", ".zip", ".tar.gz")


def install(sources: Sequence[str], editable: bool, wheels: str | None) -> list[str]:
    """Return the names of the distributions that the sources hold. A failure adds nothing."""
    if wheels is not None and not os.path.isdir(wheels := os.path.abspath(wheels)):
        raise InvalidInput(f"--from needs a folder of wheels, and there is none at {wheels}")
    before = set(environment.contents().values())
    try:
        names = _install_alone(sources, wheels, editable=editable)
        _install_libraries(_gather_needs(names, wheels), wheels)
    except HermesError:
        if added := set(environment.contents().values()) - before:
            environment.uninstall(*added)
        raise
    return names


def uninstall(name: str) -> None:
    if same_distribution(name, "hermes-host"):
        raise InvalidInput("that is Hermes itself; remove it with the tool that installed it")
    present = sorted(environment.contents().values())
    if not any(same_distribution(name, each) for each in present):
        if any(same_distribution(name, point.about("Name")) for point in discovery.installed()):
            raise InvalidInput(
                f"{name} was not installed by itself; switch it off: hermes plugin disable {name}"
            )
        raise InvalidInput(f"{name} is not installed{suggestion(name, present)}")
    for each in present:
        if any(same_distribution(name, need.name) for need in environment.needs_of(each)):
            raise InvalidInput(f"{name} stays, because {each} needs it")
    environment.uninstall(name)


def _install_alone(
    sources: Sequence[str], wheels: str | None, *, editable: bool = False
) -> list[str]:
    targets = [_target(source, wheels) for source in sources]
    if editable and not all(map(os.path.isdir, targets)):
        raise InvalidInput("--editable needs a folder")
    before = environment.contents()
    for source, target in zip(sources, targets, strict=True):
        offline = ["--no-index", "--find-links", wheels] if wheels and _is_name(target) else []
        try:
            # Forced, or a changed copy with the same version would be passed over.
            options = ["--no-deps", "--force-reinstall", *offline, *["--editable"] * editable]
            environment.install(*options, target)
        except HermesError as error:
            if _is_name(source) and _URL.match(target):
                hint = f"if {source} is not where Hermes came from, {origin.ALTERNATIVES}"
                raise HermesError(f"{error}\n{hint}") from error
            raise
    return sorted(name for key, name in environment.contents().items() if key not in before)


def _target(source: str, wheels: str | None) -> str:
    """Return what to tell the installer."""
    if os.path.exists(source):
        return os.path.abspath(source)  # or an installer would take a bare folder for a name
    if _URL.match(source):
        return source
    need, shown = _parse(source), without_credentials(source)
    if need is None or (source.endswith(_ARCHIVES) and not need.url):
        raise InvalidInput(f"there is no file or folder {shown}")
    if need.extras:
        raise InvalidInput(f"{shown}: extras are not followed; name their packages instead")
    if _is_ours(need.name) and not need.url and not wheels:
        if need.specifier:
            raise InvalidInput(f"to choose a version of {need.name}, {origin.ALTERNATIVES}")
        return origin.locate(canonicalize_name(need.name))
    return source


def _gather_needs(names: list[str], wheels: str | None) -> list[Requirement]:
    """Install the plugins that these need in turn, and return the libraries that all need."""
    discovery.installed()  # puts the bundled plugins on the path, so that they count as present
    libraries, pending = [], list(names)
    for name in pending:
        for need in environment.needs_of(name):
            if not _is_ours(need.name) and not need.url:
                libraries.append(need)
            elif not environment.has(need):
                pending += _install_needed(name, need, wheels)
    return libraries


def _install_needed(name: str, need: Requirement, wheels: str | None) -> list[str]:
    problem = without_credentials(f"{name} needs {need}")
    if same_distribution(need.name, "hermes-host"):
        raise HermesError(f"{problem}, and this Hermes is another version")
    source = need.url or (f"{need.name}{need.specifier}" if wheels else need.name)
    try:
        added = _install_alone([source], wheels)
    except HermesError as error:
        raise HermesError(f"{problem}: {error}") from error
    if not environment.has(need):
        raise HermesError(f"{problem}, but another version was found; {origin.ALTERNATIVES}")
    return added


def _install_libraries(needs: list[Requirement], wheels: str | None) -> None:
    if all(environment.has(need) and not need.extras for need in needs):
        return
    ours = [name for name in environment.contents().values() if _is_ours(name)]
    if wheels:
        with suppress(HermesError):  # the folder may hold plugins only
            environment.install(
                "--no-index", "--find-links", wheels, *map(str, needs), settled=ours
            )
            return
    environment.install(*map(str, needs), settled=ours)


def _parse(source: str) -> Requirement | None:
    with suppress(InvalidRequirement):
        return Requirement(source)
    return None


def _is_name(source: str) -> bool:
    return (need := _parse(source)) is not None and not need.url


def _is_ours(name: str) -> bool:
    return canonicalize_name(name).split("-")[0] == "hermes"
