"""Typed functions as tools."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal, get_type_hints

from pydantic import BaseModel, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from hermes_hookspecs import Change, Denied, HermesError, Tool, ToolResult


class _WithoutTitles(GenerateJsonSchema):
    """Titles repeat the names, and are paid for in every request."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def tool(
    function: Callable[..., str | ToolResult],
    *,
    effect: Literal["read", "write"],
    name: str | None = None,
    preview: Callable[..., Change] | None = None,
    check: Callable[[], object] | None = None,
    look_up: Callable[..., str | ToolResult | None] | None = None,
) -> Tool:
    """Describe a function by its signature and docstring, and validate what it is called with.

    Wrong arguments, a `HermesError` and an `OSError` become a failed result for the model to read.
    `preview` is called with the same arguments as the function, and `look_up` with the time
    before them.
    """
    hints = get_type_hints(function, include_extras=True)
    fields: dict[str, Any] = {
        each.name: (hints[each.name], ... if each.default is each.empty else each.default)
        for each in inspect.signature(function).parameters.values()
    }
    model = create_model("Arguments", __config__={"extra": "forbid"}, **fields)
    schema = model.model_json_schema(schema_generator=_WithoutTitles)
    del schema["title"]

    def run(arguments: Mapping[str, Any]) -> ToolResult:
        try:
            result = _call(function, model, arguments)
        except Denied:
            raise
        except HermesError as error:
            return ToolResult(str(error), ok=False)
        return ToolResult(result) if isinstance(result, str) else result

    def found(arguments: Mapping[str, Any], since: str) -> ToolResult | None:
        assert look_up
        result = _call(partial(look_up, since), model, arguments)
        return ToolResult(result) if isinstance(result, str) else result

    description = " ".join((function.__doc__ or "").split())
    look = partial(_call, preview or (lambda **valid: Change("", "")), model)
    name = name or function.__name__
    return Tool(name, description, schema, effect, run, look, check, found if look_up else None)


def _call[T](function: Callable[..., T], model: type[BaseModel], arguments: Mapping[str, Any]) -> T:
    try:
        valid = model.model_validate(arguments)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise HermesError(f"wrong arguments: {'; '.join(faults)}") from None
    try:
        return function(**dict(valid))
    except OSError as error:
        raise HermesError(error.strerror or str(error)) from error
