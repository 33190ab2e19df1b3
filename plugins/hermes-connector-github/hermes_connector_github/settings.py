"""The table `[connectors.github]`."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator

from hermes_hookspecs import Unavailable
from hermes_hookspecs.support.keys import exposes_keys, key_in, variable_name

GITHUB_API = "https://api.github.com"
REPOSITORY = re.compile(r"\w[\w.-]*/(?!\.\.?\Z)[\w.-]+", re.ASCII)


class Settings(BaseModel):
    # A wrong value may be a token, pasted in the wrong place.
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    repository: str | None = Field(
        default=None, description="owner/name. By default, the workspace's origin."
    )
    token_env: Annotated[str, AfterValidator(variable_name)] = Field(
        default="GITHUB_TOKEN", description="The environment variable that holds the token."
    )
    base_url: str = Field(
        default=GITHUB_API, description="The API's address. One that ends in /api/v1 is Gitea's."
    )

    def token(self, table: str) -> str:
        """Return the token, or raise `Unavailable`."""
        # GitHub's usual token must not go unasked to a second forge.
        is_second_forge = table != "github" and self.base_url != GITHUB_API
        if is_second_forge and "token_env" not in self.model_fields_set:
            raise Unavailable(f"set token_env under [connectors.{table}]")
        if not (token := key_in(self.token_env)):
            raise Unavailable(f"set {self.token_env} to an access token for the repository")
        return token

    def web_address(self, repository: str) -> str:
        site, folder, _ = self.base_url.rpartition("/api/v")
        return f"{site if folder else self.base_url.replace('://api.', '://', 1)}/{repository}"

    @field_validator("repository")
    @classmethod
    def _check_repository(cls, name: str | None) -> str | None:
        if name is not None and not REPOSITORY.fullmatch(name):
            raise ValueError("must be owner/name")
        return name

    @field_validator("base_url")
    @classmethod
    def _check_base_url(cls, url: str) -> str:
        if not re.fullmatch(r"https?://([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?(/[\w./~-]*)?", url, re.A):
            raise ValueError(f"must be an address such as {GITHUB_API}, with no login or query")
        parts = urlsplit(url)
        if parts.port == 0:  # reading it also refuses one that is too high
            raise ValueError("has no valid port")
        if parts.hostname in ("github.com", "www.github.com"):
            raise ValueError(f"must be the API's address, {GITHUB_API}")
        if exposes_keys(url):
            raise ValueError("must be https, since http would expose the token on the network")
        return url.rstrip("/")
