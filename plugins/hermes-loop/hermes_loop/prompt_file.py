"""A prompt file, with its front matter. It may come from a stranger."""

import re
from pathlib import Path
from typing import Any

lazy import yaml

from hermes_hookspecs import InvalidInput
from hermes_hookspecs.support.text import read_text

from .agents import Agent
from .options import checked, flag

MAX_BYTES = 1_000_000
_MAX_FRONT_MATTER = 20_000
_ONLY_BY_HAND = ("online", "allow_host", "pass_env", "max_usd", "pull_request", "base")
_OPENING = re.compile(r"\s*---[ \t]*(?=\n)")
_CLOSING = re.compile(r"\n---[ \t]*(?:\n|\Z)")


def read_prompt(path: Path, given: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """Return the prompt, and the options: those given, and the file's where it may supply them."""
    try:
        text = read_text(path, MAX_BYTES)
        if not (opening := _OPENING.match(text)):
            return text, given
        if not (closing := _CLOSING.search(text, opening.end())):
            raise InvalidInput("its front matter never ends; close it with a `---` line")
        keys = _keys(text[opening.end() : closing.start()])
        if refused := [name for name in keys if name in _ONLY_BY_HAND]:
            raise InvalidInput(f"a prompt file cannot set {flag(refused[0])}; pass that yourself")
        return text[closing.end() :], _joined(checked(keys), given)
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from error


def _keys(front_matter: str) -> dict[str, Any]:
    if len(front_matter) > _MAX_FRONT_MATTER:
        raise InvalidInput(f"its front matter has over {_MAX_FRONT_MATTER:,} characters")
    try:
        # As nodes, every value is text, and a repeated key still shows.
        top = yaml.compose(front_matter, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = f" at line {mark.line + 1}" if mark else ""
        hint = "quote a value that starts with * or holds a colon"
        raise InvalidInput(f"its front matter is not valid YAML{line}; {hint}") from error
    if top and not isinstance(top, yaml.MappingNode):
        raise InvalidInput("its front matter must be `key: value` lines")
    keys: dict[str, Any] = {}
    for key, node in top.value if top else ():
        is_list = isinstance(node, yaml.SequenceNode)
        if not all(
            isinstance(each.value, str) for each in [key, *(node.value if is_list else [node])]
        ):
            raise InvalidInput("each value in its front matter must be text, or a list of texts")
        if (name := key.value.lower().removeprefix("--").replace("-", "_")) in keys:
            raise InvalidInput(f"its front matter sets {name} twice")
        keys[name] = [each.value for each in node.value] if is_list else node.value
    return keys


def _joined(own: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """What is given wins, except that guards add up."""
    replaced = {*given, *(("worker", "command") if given.keys() & {"worker", "command"} else ())}
    used = {name: value for name, value in own.items() if name not in replaced}
    for name in (used.get("worker"), used.get("orchestrator"), *used.get("checker", ())):
        if name and ("/" in name or name.lower().endswith(".toml")):
            raise InvalidInput("a prompt file may name an employee only by its id")
    if "command" in used and Agent(used["command"]).needs_trust:
        raise InvalidInput("its command would get your key or files; pass --command yourself")
    guards = {name: (*own.get(name, ()), *given.get(name, ())) for name in ("protect", "ask")}
    return used | given | guards | {"borrowed": (*used, *given.get("borrowed", ()))}
