"""A provider's settings, and the address and key that follow from them."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator

from hermes_hookspecs import Unavailable

from .keys import exposes_keys, is_web_address, key_in, variable_name

LIMIT_FIELDS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
_OWN_FIELDS = {"model", "messages", "input", "system", "instructions", "tools", "stream"}


def _address(url: str) -> str:
    """Validate an address. No message repeats any of it."""
    if re.search(r"^[^/]*(//[^/]*)?@|[?#]", url):
        raise ValueError(
            "cannot hold credentials or a query; put the key in a variable and set api_key_env"
        )
    if not is_web_address(url):
        raise ValueError("must be an http or https address, such as http://127.0.0.1:8080/v1")
    return url


class ProviderSettings(BaseModel):
    """A table under `[providers]`."""

    # A wrong value may be a key, pasted in the wrong place.
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    base_url: Annotated[str, AfterValidator(_address)] | None = Field(
        default=None, description="The service's address, such as http://127.0.0.1:8080/v1."
    )
    api_key_env: Annotated[str, AfterValidator(variable_name)] | None = Field(
        default=None, description="The name of the environment variable that holds the key."
    )
    body: dict[str, Any] = Field(
        default={}, description="Fields added to each request, such as temperature or thinking."
    )

    @field_validator("body")
    @classmethod
    def _check_body(cls, body: dict[str, Any]) -> dict[str, Any]:
        if taken := sorted(_OWN_FIELDS & body.keys()):
            raise ValueError(f"cannot set {', '.join(taken)}, which Hermes fills in")
        for name in LIMIT_FIELDS:
            if name in body and (type(body[name]) is not int or body[name] < 1):
                raise ValueError(f"{name} must be a whole number above 0")
        try:
            json.dumps(body, allow_nan=False)
        except TypeError, ValueError:
            raise ValueError("can hold only what JSON can: no dates, nan or inf") from None
        return body


@dataclass(frozen=True)
class Endpoint:
    """Where one provider's requests go, and what they carry."""

    name: str
    base_url: str
    base_url_source: str  # the setting or variable to check when the address is wrong
    key_env: str
    key: str = field(repr=False)
    body: Mapping[str, Any]
    context: int | None = None


@dataclass(frozen=True)
class Service:
    """What a provider plugin does with no settings."""

    name: str  # its entry point's
    base_url: str
    key_env: str = ""
    base_url_env: str = ""
    suffix: str = ""  # added to an address that does not end with it
    context: int | None = None  # beyond which it may cut a prompt in silence

    def endpoint(self, name: str, settings: ProviderSettings) -> Endpoint:
        """Settle the address and key of the table `name`, or raise `Unavailable`.

        Only the table with the service's own name gets the usual variables, so that the usual key
        never goes to another table's address unasked. Nor does it cross a network in the clear.
        """
        own = name == self.name
        if not (own or settings.base_url or settings.api_key_env):
            raise Unavailable(f"set base_url or api_key_env under [providers.{name}]")
        url, source = settings.base_url, f"base_url under [providers.{name}]"
        if not url and own and (url := os.environ.get(self.base_url_env, "").strip()):
            source = self.base_url_env
            try:
                _address(url)
            except ValueError as fault:
                raise Unavailable(f"{source} {fault}") from None
        url = (url or self.base_url).rstrip("/").removesuffix(self.suffix) + self.suffix

        key_env = settings.api_key_env or (self.key_env if own and not exposes_keys(url) else "")
        key = key_in(key_env)
        if not key and key_env and (settings.api_key_env or url == self.base_url):
            raise Unavailable(f"set {key_env}")
        return Endpoint(name, url, source, key_env, key, settings.body, self.context)
