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
    read = count_of(usage, input_field)
    if not usage or not read:  # some servers send zeros for "unknown"
        return None
    details = usage.get(f"{input_field}_details")
    return Usage(
        read,
        # Gemini and xAI charge for thinking, and count it only in the total.
        max(count_of(usage, output_field), count_of(usage, "total_tokens") - read),
        count_of(details, "cached_tokens"),
        count_of(details, "cache_write_tokens"),
    )
