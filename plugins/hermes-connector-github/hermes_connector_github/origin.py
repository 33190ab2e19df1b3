"""The repository that a workspace was cloned from.

A checkout's configuration is untrusted and can make git run programs, so it is only read as text.
"""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from hermes_hookspecs import InvalidInput, Unavailable
from hermes_hookspecs.support.text import read_text

from .settings import REPOSITORY

_MAX_BYTES = 1_000_000
_REMOTES = (
    r"(?P<scheme>https?|ssh|git)://(?:[^/?#\\]*@)?(?P<host>[\w.-]+)(?::(?P<port>\d{1,5}))?/(?P<path>.+)",
    r"(?P<scheme>)(?:[^/@:]*@)?(?P<host>[\w.-]+)(?P<port>):(?!//)/?(?P<path>[^@]+)",  # as for scp
)
_PORTS = {"http": 80, "https": 443}


def origin_repository(folder: Path, base_url: str, table: str) -> str:
    """Return owner/name, or raise `Unavailable`."""
    try:
        return repository_at(origin_url(_config(folder)), base_url)
    except InvalidInput as error:
        fix = f'set repository = "owner/name" under [connectors.{table}]'
        raise Unavailable(f"{error}; {fix}") from None


def origin_url(config: str) -> str:
    """Find the origin's first address in the text of a git configuration."""
    in_origin = False
    for line in config.split("\n"):
        if line.lstrip().startswith("["):
            in_origin = bool(re.match(r'\s*\[(?i:remote)\s+"origin"\]', line))
        elif in_origin and (url := re.match(r'(?i)\s*url\s*=\s*(?:"([^"]*)"|([^\s#;]+))', line)):
            return url[1] or url[2] or ""
    raise InvalidInput("the workspace has no remote named origin")


def repository_at(remote: str, base_url: str) -> str:
    """Return the owner/name in a remote's address. It may hold a password, so no error shows it."""
    found = next(filter(None, (re.fullmatch(each, remote, re.ASCII) for each in _REMOTES)), None)
    if not found:
        raise InvalidInput("the workspace's origin is not on a forge")
    api = urlsplit(base_url)
    site = (api.hostname or "").removeprefix("api.")
    is_same = found["host"].lower() in (api.hostname, site, f"ssh.{site}", f"www.{site}")
    path = found["path"].rstrip("/").removesuffix(".git")
    if found["scheme"] in _PORTS:  # one host can serve several forges, by port or by folder
        port = int(found["port"] or _PORTS[found["scheme"]])
        folder = api.path.rpartition("/api/")[0] + "/"
        is_same &= port == (api.port or _PORTS[api.scheme]) and f"/{path}".startswith(folder)
        path = f"/{path}".removeprefix(folder)
    if not is_same:
        raise InvalidInput(f"the workspace's origin is not on the forge at base_url, {base_url}")
    if not REPOSITORY.fullmatch(path):
        raise InvalidInput("the workspace's origin does not name a repository")
    return path


def _is_taken(place: Path) -> bool:
    """Git passes over an empty `.git`, such as the shell keeps while a command runs."""
    try:
        return bool(os.listdir(place))
    except OSError:
        return os.path.lexists(place)


def _config(folder: Path) -> str:
    places = (each / ".git" for each in (folder, *folder.parents))
    git = next(filter(_is_taken, places), None)
    if git is None:
        raise InvalidInput("the workspace is not a git checkout")
    try:
        if not git.is_dir():  # a linked worktree or a submodule says where its folder is
            git = git.parent / read_text(git, _MAX_BYTES).strip().removeprefix("gitdir: ")
        if (git / "commondir").exists():
            git /= read_text(git / "commondir", _MAX_BYTES).strip()
        return read_text(git / "config", _MAX_BYTES)
    except InvalidInput, OSError, ValueError:
        raise InvalidInput("the workspace's git configuration cannot be read") from None
