"""Keys: the variables that hold them, where they may go, and the files that are one."""

import os
import re
from ipaddress import ip_address

from hermes_hookspecs import Unavailable

# The key's own text must follow, so that code and prose that mention the header stay visible.
PRIVATE_KEY = re.compile(rb"(?s)BEGIN [A-Z0-9 ]*PRIVATE KEY.{0,220}?[\w+/]{60}")


def variable_name(name: str) -> str:
    """Validate a setting that ends in `_env`."""
    # Some keys, such as gsk_4f9Xq…, are valid names. Their long random part gives them away.
    looks_random = any(
        len(part) >= 16 and not (part.isalpha() and part.isupper()) for part in name.split("_")
    )
    if looks_random or not (name.isascii() and name.isidentifier()):
        raise ValueError("must name an environment variable, such as MY_KEY, not hold the key")
    return name


def key_in(variable: str) -> str:
    """Return the variable's value, fit for a header. It is empty if the variable is not set."""
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise Unavailable(f"{variable} holds a character that no key has; set it again")
    return key


def is_loopback(host: str | None) -> bool:
    """Say whether plain http to this host stays on this machine."""
    try:
        return ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"
