"""Which paths and refs the model may name, and which files it may see."""

import re

from hermes_hookspecs import Denied, HermesError, Workspace
from hermes_hookspecs.support.keys import PRIVATE_KEY


def checked_ref(ref: str) -> str:
    """Refuse what git would. `owner:branch` names a fork, and `branch:path` a file."""
    if not ref.isprintable() or re.search(r"[ :?*~^\[\\]|\.\.|@\{|^-", ref):
        raise HermesError("that is not the name of a branch, tag or commit of this repository")
    return ref


def checked_path(path: str, workspace: Workspace) -> str:
    """Return the path from the repository's top, which is the empty string."""
    names = [name for name in path.split("/") if name not in ("", ".")]
    if ".." in names or not path.isprintable():
        raise Denied("that is not a path within the repository")
    if is_secret("/".join(names), workspace):
        raise Denied("that path may hold secrets, and is never shown")
    return "/".join(names)


def is_secret(path: str, workspace: Workspace) -> bool:
    """Ask the host about each step of the path, as if the file lay in the workspace."""
    names = path.split("/")
    steps = ("/".join(names[:end]) for end in range(1, len(names) + 1))
    return any(workspace.hides(f"{workspace.root}/{step}") for step in steps)


def holds_key(text: str) -> bool:
    """A private key can have any name, and a page from its middle would escape redaction."""
    return bool(PRIVATE_KEY.search(text.encode(errors="replace")))
