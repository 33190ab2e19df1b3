"""What OpenAI's two protocols share."""

from hermes_hookspecs import Tool, Usage
from hermes_hookspecs.support.streaming import Json, count_of


def bearer(key: str) -> dict[str, str]:
    """Return the header that carries the key, if there is one."""
    return {"authorization": f"Bearer {key}"} if key else {}


def function_of(tool: Tool) -> Json:
    """Describe a tool."""
    return {"name": tool.name, "description": tool.description, "parameters": dict(tool.parameters)}


def usage_of(usage: Json | None, input_field: str, output_field: str) -> Usage | None:
    """Read the counts. Cached tokens are already part of the input."""
    if not usage or not count_of(usage, input_field):  # some servers send zeros for "unknown"
        return None
    details = usage.get(f"{input_field}_details")
    return Usage(
        count_of(usage, input_field),
        count_of(usage, output_field),
        count_of(details, "cached_tokens"),
        count_of(details, "cache_write_tokens"),
    )
