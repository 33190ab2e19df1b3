"""Finds one of Hermes's own plugins where Hermes itself was installed from."""

import json
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from hermes_hookspecs import InvalidInput

ALTERNATIVES = "give its folder, its wheel or its git URL, or --from a folder of wheels"


def locate(name: str) -> str:
    """Return a path or a URL, for a distribution's normalised name."""
    host = distribution("hermes-host")
    origin = json.loads(host.read_text("direct_url.json") or "{}")
    if not (url := origin.get("url")):
        raise InvalidInput(f"cannot find {name}: where Hermes came from is unknown; {ALTERNATIVES}")
    folder = Path(origin.get("subdirectory", ""), "plugins", name).as_posix()
    if vcs := origin.get("vcs_info"):
        return f"{vcs['vcs']}+{url}@{vcs['commit_id']}#subdirectory={folder}"
    if "dir_info" in origin:
        return _existing(name, _path(url) / folder)
    if not urlsplit(url).path.endswith(".whl"):  # an sdist, or an archive of the repository
        return f"{url}#subdirectory={folder}"
    wheel = f"{url.rpartition('/')[0]}/{name.replace('-', '_')}-{host.version}-py3-none-any.whl"
    return _existing(name, _path(wheel)) if url.startswith("file:") else wheel


def _path(url: str) -> Path:
    return Path(url2pathname(urlsplit(url).path))


def _existing(name: str, path: Path) -> str:
    if not path.exists():
        raise InvalidInput(f"{name} is not where Hermes came from (no {path}); {ALTERNATIVES}")
    return str(path)
