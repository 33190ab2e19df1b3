"""Typed functions as tools."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, Literal, get_type_hints

from pydantic import ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from hermes_hookspecs import Denied, HermesError, Tool, ToolResult


class _WithoutTitles(GenerateJsonSchema):
    """Titles repeat the names, and are paid for in every request."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def tool(
    function: Callable[..., str | ToolResult],
    *,
    effect: Literal["read", "write"],
    name: str | None = None,
) -> Tool:
    """Describe a function by its signature and docstring, and validate what it is called with.

    Wrong arguments, a `HermesError` and an `OSError` become a failed result for the model to read.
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
            valid = model.model_validate(arguments)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            return ToolResult(f"wrong arguments: {'; '.join(faults)}", ok=False)
        try:
            result = function(**dict(valid))
        except Denied:
            raise
        except (HermesError, OSError) as error:
            return ToolResult(getattr(error, "strerror", None) or str(error), ok=False)
        return ToolResult(result) if isinstance(result, str) else result

    description = " ".join((function.__doc__ or "").split())
    return Tool(name or function.__name__, description, schema, effect, run)
