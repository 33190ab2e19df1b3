"""Reads the TOML that people write. A mistake names the file, the key and the nearest spelling."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from hermes_hookspecs import InvalidInput
from hermes_hookspecs.support.text import read_text

from .spelling import nearest, suggestion

MAX_FILE_BYTES = 1_000_000
MAX_NESTING = 32


# Pydantic's own words for these speak of Python.
_PLAIN_WORDS = {
    "missing": "is required",
    "list_type": 'must be a list, such as ["a", "b"]',
    "dict_type": "must be a table",
    "model_type": "must be a table",
    "string_too_short": "must not be empty",
}


class Table(BaseModel):
    """A table with fixed keys, in any letter case."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _fold_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        folded = {key.lower(): value for key, value in table.items()}
        return folded if len(folded) == len(table) else table


def read_toml(path: Path) -> dict[str, Any]:
    """Parse a file, or raise `InvalidInput`."""
    try:
        table = tomllib.loads(text := read_text(path, MAX_FILE_BYTES))
        _refuse_depth(table)
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from error
    except ValueError as error:
        raise InvalidInput(f"{path}: not valid TOML: {error}{_culprit(text, error)}") from error
    except RecursionError as error:
        raise InvalidInput(f"{path}: its values are nested too deeply") from error
    return table


def _refuse_depth(value: object, depth: int = 0) -> None:
    """A dotted key nests without troubling the parser."""
    if depth > MAX_NESTING:
        raise RecursionError
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            _refuse_depth(inner, depth + 1)


def _culprit(text: str, error: ValueError) -> str:
    """Name a character that came with a paste, and looks like one that TOML would take."""
    if place := re.search(r"line (\d+), column (\d+)", str(error)):
        character = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]
        if character == "`" or not (character.isascii() or character.isalnum()):
            return f"; there it has a {unicodedata.name(character, 'strange character').lower()}"
    return ""


def validate[Model: BaseModel](
    model: type[Model], table: Mapping[str, Any], path: Path, under: str = ""
) -> Model:
    """Return the model, or raise `InvalidInput` with a line for each mistake.

    No message repeats a value, since a misplaced key would then reach a log.
    """
    try:
        return model.model_validate(table, extra=model.model_config.get("extra") or "forbid")
    except ValidationError as error:
        lines = (f"{path}: {_describe(model, each, under)}" for each in error.errors())
        raise InvalidInput("\n".join(lines)) from None


def _describe(model: type[BaseModel], error: ErrorDetails, under: str) -> str:
    steps = [under, *error["loc"]] if under else error["loc"]
    key = "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in steps).removeprefix(".")
    if error["type"] == "extra_forbidden":
        return f"unknown key '{key}'{_better_key(model, error['loc'])}"
    if error["type"] == "value_error":
        return f"{key}: {error['ctx']['error']}"
    return f"{key} {_PLAIN_WORDS.get(error['type']) or error['msg'].removeprefix('Input ')}"


def _better_key(model: type[BaseModel], location: tuple[int | str, ...]) -> str:
    *tables, written = (step for step in location if isinstance(step, str))
    keys = list(_keys(model))
    beside = [key for table, key in keys if _same_table(table, tables)]
    # In TOML a key belongs to the last heading above it, which is easy to overlook.
    elsewhere = {key: table for table, key in reversed(keys) if not _same_table(table, tables)}
    meant = nearest(written, [*beside, *elsewhere])
    if meant is None or meant in beside:
        return suggestion(written, beside)
    table = elsewhere[meant]
    return f"; '{meant}' belongs " + (f"under [{'.'.join(table)}]" if table else "above any table")


def _same_table(pattern: tuple[str, ...], tables: list[str]) -> bool:
    return len(pattern) == len(tables) and all(
        a in (b, "*") for a, b in zip(pattern, tables, strict=True)
    )


def _keys(annotation: Any, table: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield each valid key with the table that it belongs in; "*" stands for any name."""
    if len(table) > 4:  # a plugin's model may contain itself
        return
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield table, field.alias or name
            yield from _keys(field.annotation, (*table, field.alias or name))
    for inner in get_args(annotation):
        yield from _keys(inner, (*table, "*") if get_origin(annotation) is dict else table)
