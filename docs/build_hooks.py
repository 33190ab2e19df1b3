"""Builds hooks.md from the hookspecs. Run it after changing them; a test says when it is due."""

import ast
import inspect
import textwrap
from annotationlib import Format
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from hermes_hookspecs import errors, hooks
from hermes_hookspecs.testing import contracts
from hermes_host.plugins.plugin import KINDS

INTRODUCTION = f"""\
# Hook reference

<!-- Built by docs/build_hooks.py. Edit the hookspecs, not this file. -->

This is contract version {hooks.CONTRACT_VERSION}. [Plugins](plugins.md) has the rules that all
hooks share. A hook takes only the arguments that it needs. Every name here is in
`hermes_hookspecs`.
"""


def reference() -> str:
    specs = [each for name, each in vars(hooks).items() if name.startswith("hermes_")]
    return "\n".join([INTRODUCTION, *map(entry, specs), "## Errors\n", types(errors)])


def entry(spec) -> str:
    written = inspect.signature(spec, annotation_format=Format.STRING)
    signature = f"def {spec.__name__}{written.format(quote_annotation_strings=False)}"
    parts = [f"## `{spec.__name__}`\n", code(signature), f"{inspect.getdoc(spec)}\n"]
    if kind := KINDS.get(spec.__name__.removeprefix("hermes_")):
        suite = getattr(contracts, f"{kind.name.title()}Contract")
        tests = [name[5:].replace("_", " ") for name in vars(suite) if name.startswith("test_")]
        facts = (
            f"Entry points: `hermes_host.{kind.group}`. Settings: `[{kind.group}.NAME]`. "
            f"`{suite.__name__}` tests that: {'; '.join(tests)}."
        )
        parts.append(textwrap.fill(facts, 100) + "\n")
        if find_spec(module := f"hermes_hookspecs.{kind.group}"):
            parts.append(types(import_module(module)))
    return "\n".join(parts)


def types(module) -> str:
    """Return the module's source from the end of its imports to its first function."""
    source = inspect.getsource(module)
    body = ast.parse(source).body
    first = max(n.end_lineno for n in body if isinstance(n, ast.Import | ast.ImportFrom | ast.Expr))
    last = min((n.lineno - 1 for n in body if isinstance(n, ast.FunctionDef)), default=None)
    shown = [line for line in source.splitlines()[first:last] if line != "@runtime_checkable"]
    return code("\n".join(shown).strip().replace("\n\n\n", "\n\n"))


def code(text: str) -> str:
    return f"```python\n{text}\n```\n"


if __name__ == "__main__":
    Path(__file__).with_name("hooks.md").write_text(reference(), encoding="utf-8")
