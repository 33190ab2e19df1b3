"""The names of employees, agents, connectors and substores. They end up in paths, so are plain."""

import re

from hermes_hookspecs import InvalidInput

MODEL_EXAMPLES = "anthropic/claude-sonnet-4-6, openai/gpt-5.4 or ollama/qwen3"


def plain_name(text: str) -> str:
    """Return the name in lower case, or raise `InvalidInput`."""
    if not re.fullmatch(r"\w[\w.-]{0,63}", text.strip()):
        raise InvalidInput(
            f"{text!r} is not a valid name: use 1 to 64 letters, digits, '.', '-' and '_'"
        )
    return text.strip().lower()


def split_model(name: str) -> tuple[str, str]:
    """Return the provider and its own name for the model, or raise `InvalidInput`."""
    provider, _, model = name.strip().partition("/")
    if not provider or not model:
        raise InvalidInput(f"write the model as PROVIDER/MODEL, such as {MODEL_EXAMPLES}")
    return provider.lower(), model
