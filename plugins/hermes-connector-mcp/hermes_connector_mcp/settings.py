"""A server's table in config.toml, and the program or address that follows from it."""

import os
import re
import shutil
from dataclasses import dataclass, field
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator

from hermes_hookspecs import InvalidInput, Unavailable
from hermes_hookspecs.support.keys import (
    exposes_keys,
    is_loopback,
    is_web_address,
    key_in,
    variable_name,
)


@dataclass(frozen=True)
class Program:
    """A server to start."""

    command: list[str]
    directory: str
    variables: dict[str, str] = field(repr=False)


@dataclass(frozen=True)
class Address:
    """A server that runs already."""

    url: str
    is_local: bool
    headers: dict[str, str] = field(repr=False)


Variable = Annotated[str, AfterValidator(variable_name)]
Header = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Settings(BaseModel):
    """One MCP server. Set either `command` or `url`."""

    # A wrong value may be a key, pasted in the wrong place.
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, hide_input_in_errors=True)

    command: list[str] = Field([], description="The program to start, and its arguments.")
    directory: str | None = Field(None, description="Where it starts; by default, in ~.")
    pass_env: list[Variable] = Field([], description="The environment variables that it gets.")
    url: str | None = Field(None, description="The address of a streamable HTTP server.")
    token_env: Variable | None = Field(None, description="The variable with its bearer token.")
    headers_env: dict[Header, Variable] = Field(
        {}, description="Other headers, each with the variable that holds its value."
    )
    tools: list[str] | None = Field(None, description="The tools to take; by default, all.")
    read_only: list[str] = Field([], description="The tools that only read.")
    trust_hints: bool = Field(False, description="Believe the server about which tools only read.")
    start_seconds: Seconds = Field(30, description="How long it may take to list its tools.")
    call_seconds: Seconds = Field(60, description="How long one call may take.")

    @field_validator("command")
    @classmethod
    def _check_command(cls, command: list[str]) -> list[str]:
        words = [os.path.expanduser(word) if word.startswith("~/") else word for word in command]
        if words and os.path.dirname(words[0]) and not os.path.isabs(words[0]):
            raise ValueError("must start with a name on PATH or an absolute path")
        return words

    @field_validator("directory")
    @classmethod
    def _check_directory(cls, directory: str) -> str:
        if not os.path.isabs(directory := os.path.expanduser(directory)):
            raise ValueError("must be an absolute path")
        return directory

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str) -> str:
        if re.search(r"//[^/]*@|[?&][^=&]*(key|token|secret|password)=", url, re.I):
            raise ValueError("cannot hold a key; put it in a variable and set token_env")
        if not is_web_address(url):
            raise ValueError("must be an http or https address, such as https://example.com/mcp")
        return url

    def target(self, name: str) -> Program | Address:
        """Settle what the table `name` connects to, or say what is missing. Starts nothing."""
        table = f"[connectors.{name}]"
        if not (self.command or self.url):
            raise Unavailable(f"set command or url under {table}")
        other = {"command", "directory", "pass_env"} if self.url else {"token_env", "headers_env"}
        if misplaced := other & self.model_fields_set:
            own = "url" if self.url else "command"
            raise InvalidInput(f"{min(misplaced)} does not go with {own}; drop one under {table}")
        return self._address(self.url, table) if self.url else self._program(table)

    def _program(self, table: str) -> Program:
        # The working directory may be a stranger's repository, so nothing is looked up there:
        # not through PATH, and not by `npx` or `python -m`, which search where they start.
        path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path())) or os.defpath
        directory = self.directory or os.path.expanduser("~")
        program, *arguments = self.command
        if not (found := shutil.which(program, path=path)):
            raise Unavailable(f"the program {program} was not found; check command under {table}")
        if not os.path.isdir(directory):
            raise Unavailable(f"there is no folder {directory}; set directory under {table}")
        variables = {name: _value(name) for name in self.pass_env}
        return Program([found, *arguments], directory, variables | {"PATH": path})

    def _address(self, url: str, table: str) -> Address:
        if (self.token_env or self.headers_env) and exposes_keys(url):
            raise InvalidInput(
                f"a key goes over http only to this machine; use https under {table}"
            )
        headers = {header: _header_value(name) for header, name in self.headers_env.items()}
        if self.token_env:
            headers["Authorization"] = f"Bearer {_header_value(self.token_env)}"
        return Address(url, is_loopback(urlsplit(url).hostname), headers)


def _value(variable: str) -> str:
    if not os.environ.get(variable, "").strip():
        raise Unavailable(f"set {variable}")
    return os.environ[variable]


def _header_value(variable: str) -> str:
    return key_in(variable) or _value(variable)
