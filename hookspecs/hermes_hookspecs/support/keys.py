"""Keys: the variables that hold them, where they may go, and the files that are one."""

import os
import re
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from hermes_hookspecs import Unavailable

# The key's own text must follow, so that code and prose that mention the header stay visible.
PRIVATE_KEY = re.compile(rb"(?s)BEGIN [A-Z0-9 ]*PRIVATE KEY.{0,220}?[\w+/]{60}")
_SECRET_NAME = re.compile(
    r"""
      (?! .* \. (example|sample|template|dist) $ ) ( \.env ([._-].*)? | .+\.env | \.envrc )
    | .* \. (pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|keytab|tfvars|tfstate(\.backup)?)
    | id_(rsa|dsa|ecdsa|ed25519) (?! .*\.pub$ ) .*
    | [._]netrc | \.(npmrc|pypirc|pgpass|htpasswd|git-credentials|vault-token|dev\.vars)
    | \.?(credentials|secrets?) \. (json|ya?ml|toml|ini) | \.credentials | \.secrets?
    | (client_secret|service[-_]account) .* \.json | (auth|oauth_creds)\.json | kubeconfig
    | \.(git|ssh|gnupg|aws|azure|kube|hermes)
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


def is_secret_name(name: str) -> bool:
    """Say whether a file or folder with this name is likely to hold keys."""
    return bool(_SECRET_NAME.fullmatch(name))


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
        address = ip_address(host or "")
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified  # servers print 0.0.0.0 as their address


def exposes_keys(url: str) -> bool:
    """Say whether a request to this address crosses a network in the clear."""
    parts = urlsplit(url)
    return parts.scheme == "http" and not is_loopback(parts.hostname)


def is_web_address(url: str) -> bool:
    """Say whether this is an http or https address that every parser reads alike."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url.isprintable() and not re.search(r"[ \\]", url)
    return False
