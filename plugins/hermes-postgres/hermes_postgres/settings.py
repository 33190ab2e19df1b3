"""The table `[ledgers.postgres]`, which the substore shares."""

import os
import re
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from hermes_hookspecs import Unavailable
from hermes_hookspecs.support.keys import variable_name

EXAMPLE = "postgresql://USER@HOST/DATABASE"
# With an @ anywhere else, part of a password would be taken for the host, and shown in errors.
_URL = re.compile(r"(?i:postgres(?:ql)?(?:\+\w+)?)://((?:[^@/\s]*@)?[^@\s]*)")
_FORM = f"a URL such as {EXAMPLE}, with any @, / or % in a name or password as %40, %2F or %25"


def _without_password(url: str) -> str:
    if re.search(r"://[^/@]*:.*@|[?&]password=", url):
        raise ValueError("must hold no password; use url_env, PGPASSWORD or ~/.pgpass")
    if not _URL.fullmatch(url):
        raise ValueError(f"must be {_FORM}")
    return url


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True, defer_build=True)

    url_env: Annotated[str, AfterValidator(variable_name)] = Field(
        default="HERMES_POSTGRES_URL", description="The environment variable that holds the URL."
    )
    url: Annotated[str, AfterValidator(_without_password)] | None = Field(
        default=None, description="The URL itself, without a password."
    )

    @model_validator(mode="after")
    def _only_one(self) -> Self:
        if {"url", "url_env"} <= self.model_fields_set:
            raise ValueError("give url or url_env, not both")
        return self

    def address(self) -> str:
        """Return the URL as libpq spells it, or raise `Unavailable`."""
        if not (url := self.url or os.environ.get(self.url_env, "").strip()):
            raise Unavailable(f"set {self.url_env} to the database's URL, such as {EXAMPLE}")
        if not (found := _URL.fullmatch(url)):
            raise Unavailable(f"{self.url_env} must hold {_FORM}")
        return f"postgresql://{found[1]}"
