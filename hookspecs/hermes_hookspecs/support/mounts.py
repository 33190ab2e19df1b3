"""A confinement as the mounts and links that make up a command's file system."""

import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from glob import glob
from typing import Literal

from hermes_hookspecs import ANY_HOST, Confinement

Access = Literal["read", "write", "hide"]

# Never all of / or /etc: they hold keys, and sockets that answer even without a network.
# Each mount costs every command a third of a millisecond.
_SYSTEM = """
    /usr /bin /sbin /lib /lib32 /lib64 /nix/store /etc/alternatives /etc/ld.so.cache /etc/passwd
    /etc/group /etc/hosts /etc/localtime /etc/os-release /etc/ssl/certs /etc/pki/tls/certs
    /etc/pki/ca-trust /etc/ca-certificates/extracted /etc/java* /etc/maven/m2.conf /etc/services
"""
_RESOLVER = ("/etc/resolv.conf", "/etc/nsswitch.conf")
_MACOS = """
    /System/Library /System/Cryptexes /System/Volumes/Preboot /Library/Apple /Library/Developer
    /Library/Frameworks /Library/Java /Applications/Xcode.app /opt/homebrew /dev /var/select
    /var/db/dyld /var/db/timezone /etc/ssl/cert.pem
"""


@dataclass(frozen=True)
class Layout:
    mounts: dict[str, Access]  # real paths that exist, each after those that it lies in
    links: dict[str, str]  # links that no mount shows, on the way to what is readable


def lay_out(confinement: Confinement) -> Layout:
    """Work out the fewest mounts that enforce it."""
    system, system_links = _system()
    resolver = _RESOLVER if ANY_HOST in confinement.hosts else ()
    given, given_links = _followed([*map(str, confinement.readable), *resolver])
    readable = system | given
    writable, protected, hidden = (
        {os.path.realpath(path) for path in paths if os.path.exists(path)}
        for paths in (confinement.writable, confinement.protected, confinement.hidden)
    )
    writable = {path for path in writable if protected.isdisjoint(_upwards(path))}
    # Which paths, what they get, and what they must lie in for that to change anything.
    rules: list[tuple[set[str], Access, set[Access | None]]] = [
        (readable, "read", {None, "hide"}),
        (writable, "write", {None, "hide", "read"}),
        (protected, "read", {"write"}),
        (hidden, "hide", {"read", "write"}),
    ]
    mounts: dict[str, Access] = {}
    for path in sorted(readable | writable | protected | hidden):
        for paths, access, within in rules:
            if path in paths and _access(mounts, path) in within:
                mounts[path] = access
    links = {
        place: target
        for place, target in (system_links | given_links).items()
        if _access(mounts, place) in (None, "hide")
    }
    return Layout(dict(sorted((_pins(mounts) | mounts).items())), links)


def _pins(mounts: dict[str, Access]) -> dict[str, Access]:
    """A mount cannot be renamed, so each writable folder above a guarded path becomes one."""
    above = {*_upwards(path) for path in mounts if mounts[path] != "write"}
    return {folder: "write" for folder in above if _access(mounts, folder) == "write"}


def _access(mounts: dict[str, Access], path: str) -> Access | None:
    return next((mounts[each] for each in _upwards(path) if each in mounts), None)


def _upwards(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]


def _followed(paths: Iterable[str]) -> tuple[set[str], dict[str, str]]:
    """Return where those that exist really are, and the links that lead there."""
    real = {path: os.path.realpath(path) for path in paths if os.path.exists(path)}
    links = (*_links_on_the_way(path) for path in real if real[path] != path)
    return set(real.values()), dict(links)


def _links_on_the_way(path: str) -> Iterator[tuple[str, str]]:
    for link in filter(os.path.islink, _upwards(path)):
        folder, target = os.path.realpath(os.path.dirname(link)), os.readlink(link)
        yield os.path.join(folder, os.path.basename(link)), target
        yield from _links_on_the_way(os.path.join(folder, target))


@cache
def _system() -> tuple[set[str], dict[str, str]]:
    patterns = (_SYSTEM + _MACOS * (sys.platform == "darwin")).split()
    return _followed([*glob(pattern) for pattern in patterns])
