"""One entry of a server's list of tools, read leniently, so that it cannot cost the others."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.protocols import Validator
from jsonschema.validators import extend, validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from hermes_hookspecs import InvalidInput, Unavailable
from hermes_hookspecs.support.text import excerpt

_DESCRIPTION_LENGTH = 4_000
# A model service refuses the whole request if one tool's schema starts with one of these.
_REFUSED_AT_TOP = {"allOf", "anyOf", "oneOf", "not", "enum"}


def _any_object() -> dict[str, Any]:
    return {"type": "object", "properties": {}}


@dataclass(frozen=True)
class Listed:
    """A tool as the server describes it."""

    name: str
    description: str
    parameters: dict[str, Any] = field(default_factory=_any_object)  # as a model is shown them
    hints_read_only: bool = False
    validator: Validator | None = None  # None if it cannot be used; the description says why

    def check(self) -> Validator:
        if self.validator is None:
            raise Unavailable(self.description)
        return self.validator

    def validate(self, arguments: Mapping[str, Any]) -> None:
        errors = self.check().iter_errors(dict(arguments))
        if faults := [f"{each.json_path}: {each.message}" for each in errors]:
            raise InvalidInput(f"wrong arguments: {'; '.join(faults)}")


def read_listed(entry: object) -> Listed:
    if not isinstance(entry, dict) or not _text(name := entry.get("name")):
        return Listed("unnamed", "the server lists a tool without a name, which cannot be called")
    try:
        schema, validator = _read_schema(entry.get("inputSchema") or {})
    except (ValueError, RecursionError) as error:
        fault = excerpt(str(error), 200)
        return Listed(str(name), f"the server's tool {name!r} has a broken schema: {fault}")
    description = _text(entry.get("description")) or _text(entry.get("title")) or str(name)
    if len(description) > _DESCRIPTION_LENGTH:
        description = excerpt(description, _DESCRIPTION_LENGTH)
    if schema.keys() & _REFUSED_AT_TOP or _fault(Draft202012Validator, schema):
        description += f"\nIts arguments follow this JSON Schema: {json.dumps(schema)}"
        schema = _any_object()
    hints = entry.get("annotations")
    read_only = isinstance(hints, dict) and hints.get("readOnlyHint") is True
    return Listed(str(name), description, schema, read_only, validator)


def _text(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""


def _read_schema(given: object) -> tuple[dict[str, Any], Validator]:
    """Return the schema with its blanks filled in, and its validator, or raise `ValueError`."""
    if not isinstance(given, dict) or given.get("type", "object") != "object":
        raise ValueError("it does not describe an object")
    json.dumps(given, allow_nan=False)
    schema = _any_object() | {key: value for key, value in given.items() if value is not None}
    dialect = validator_for({"$schema": str(schema.pop("$schema", ""))}, Draft202012Validator)
    if fault := _fault(dialect, schema):
        raise ValueError(fault)
    nothing_else: Registry[Any] = Registry()  # the default one would fetch an address in a $ref
    resolver = nothing_else.resolver_with_root(DRAFT202012.create_resource(schema))
    for reference in _references(schema):
        try:
            resolver.lookup(reference)
        except Unresolvable:
            raise ValueError(f"it refers to {reference}, which is not in it") from None
    # Patterns are in JavaScript's dialect, which Python's misreads, so the server judges those.
    lenient = extend(dialect, {"pattern": lambda *given: ()})  # type: ignore[no-untyped-call]
    return schema, lenient(schema, registry=nothing_else)


def _fault(dialect: Any, schema: dict[str, Any]) -> str:
    try:
        dialect.check_schema(schema, format_checker=None)
    except SchemaError as error:
        return f"{error.json_path}: {error.message}"
    return ""


def _references(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        if isinstance(reference := value.get("$ref"), str):
            yield reference
        value = list(value.values())
    for inner in value if isinstance(value, list) else ():
        yield from _references(inner)
