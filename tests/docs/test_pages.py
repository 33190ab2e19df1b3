"""What the manual shows must work. Every page in `pages.PAGES` is covered.

A page's blocks are taken in order, in one scratch installation:

    ```toml    validates as config.toml or as an employee (a fragment needs no soul)
    ```python  runs; a page's blocks share one namespace
    ```sh      each `hermes …` in it runs and must exit with 0. Nothing else runs: pipes,
               redirections and variables are left out, `~` is expanded, and standard input
               holds one line of text
    any other  is left alone; use ```text for output and synopses

A comment on the line before a block, invisible once rendered, changes that:

    <!-- test: skip WHY -->     commands are only parsed against the real options, Python is only
                                compiled, and TOML is only parsed
    <!-- test: save PATH -->    the block is written to PATH and not run
    <!-- test: append PATH -->  the same, at the end of PATH

PATH starts at the workspace, at `~/` or at `<home>/`. To keep a block from readers, close the
comment after the block. `plugin install` and `uninstall` are always only parsed, since they would
change the environment of the tests; test_tutorial.py runs them in one of its own.

The workspace holds README.md, app.py and examples/, and ~/.claude/projects holds one session.
Every provider that comes with Hermes, and `local`, leads to one scripted model, which lists the
workspace and then answers. A request to another machine meets a dead proxy.
"""

import json
import os
import re
import runpy
import shlex
import shutil
import sys
import tomllib
from contextlib import suppress
from pathlib import Path
from types import ModuleType

import click
import pytest

import hermes_hookspecs.support
from hermes_hookspecs import Unavailable
from hermes_host.cli.main import root
from hermes_host.config import Config
from hermes_host.employee.definition import Employee
from hermes_host.plugins.plugin import KINDS

from .pages import PAGES, ROOT, blocks, hermes_commands, prose, source

TESTED_ELSEWHERE = ("docs/hooks.md", "docs/tutorial.md")


def pages_with(*languages):
    return [page for page in PAGES if any(f"```{each}\n" in source(page) for each in languages)]


@pytest.mark.parametrize("page", pages_with("toml"))
def test_toml_is_a_valid_employee_or_configuration(hermes, page):
    for block in (each for each in blocks(page) if each.language == "toml"):
        table = tomllib.loads(block.text)
        if block.verb == "skip" or table.keys() & {"project", "build-system", "tool"}:
            continue
        own_keys = Employee.model_fields.keys() - Config.model_fields.keys()
        if table.keys() & own_keys or isinstance(table.get("skills"), list):
            (hermes.home / "config.toml").unlink(missing_ok=True)
            assert hermes.host().employees.get(hermes.employee(f"line-{block.line}", **table))
        else:
            hermes.write(hermes.home / "config.toml", block.text)
            validate_settings(hermes.host())


def validate_settings(host):
    for kind in KINDS.values():
        for name in host.config.tables(kind.group):
            with suppress(Unavailable):  # an example may speak of a plugin that is not installed
                host.registry.settings(host.registry.select(kind, name), name)


@pytest.fixture
def furnished(hermes, model):
    model.call("workspace_list").reply("It is a small project.")
    hermes.write("README.md", "# A small project\n")
    hermes.write("app.py", "print('hello')\n")
    shutil.copytree(ROOT / "examples", hermes.workspace / "examples")
    said = {"user": "Why SQLite?", "assistant": [{"type": "text", "text": "It needs no server."}]}
    lines = (
        {
            "type": role,
            "uuid": f"m{number}",
            "sessionId": "s1",
            "timestamp": f"2026-01-01T09:00:0{number}Z",
            "message": {"role": role, "content": content},
        }
        for number, (role, content) in enumerate(said.items())
    )
    session = hermes.user_home / ".claude/projects/shop/s1.jsonl"
    hermes.write(session, "".join(f"{json.dumps(line)}\n" for line in lines))


@pytest.mark.parametrize(
    "page", [page for page in pages_with("sh", "python") if page not in TESTED_ELSEWHERE]
)
def test_commands_and_code_run(hermes, furnished, monkeypatch, page):
    module = ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", module)  # dataclasses and pydantic look it up
    for block in blocks(page):
        if block.verb in ("save", "append"):
            block.write(hermes, hermes.workspace)
        elif block.language == "python":
            code = compile("\n" * (block.line - 1) + block.text, ROOT / page, "exec")
            if block.verb != "skip":
                exec(code, vars(module))
        elif block.language == "sh":
            for arguments in hermes_commands(block.text):
                try_command(hermes, block, arguments)


def try_command(hermes, block, arguments):
    shown = f"{block}: hermes {shlex.join(arguments)}"
    try:
        names = parse(arguments)
    except click.UsageError as error:
        pytest.fail(f"{shown}\n{error.format_message()}", pytrace=False)
    if block.verb == "skip" or names in (["plugin", "install"], ["plugin", "uninstall"]):
        return
    arguments = [os.path.expanduser(each) for each in arguments]
    for each in arguments:
        place = Path(os.path.abspath(each.rpartition("=")[2]))
        assert place.is_relative_to(hermes.home.parent), f"{shown}\nleaves the scratch folders"
    outcome = hermes.command(*arguments, stdin="Review app.py\n")
    assert outcome.exit_code == 0, f"{shown}\n{outcome.stdout}{outcome.stderr}"


def parse(arguments):
    """Return the names of the command that these arguments would run, or raise `UsageError`."""
    command, context, names = root, None, []
    with suppress(click.exceptions.Exit):  # --help
        while True:
            context = click.Context(command, context, **command.context_settings)
            arguments = click.Command.parse_args(command, context, list(arguments))
            if not isinstance(command, click.Group) or not arguments:
                break
            name, command, arguments = command.resolve_command(context, arguments)
            names.append(name)
    return names


@pytest.mark.parametrize("page", PAGES)
def test_relative_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = (ROOT / page).parent / path if path else ROOT / page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def anchors(path):
    headings = re.findall(r"(?m)^#+ (.*)", prose(path))
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES)
def test_no_command_sends_one_of_our_names_to_an_index(page):
    installer = r"(pipx? install|uv add|uv tool install|uvx)( -\S+)*"
    by_name = installer + r" ['\"]?hermes[-_][\w-]++(?!\S* ?@|\S*\.whl)"
    lines = [line for line in source(page).splitlines() if "--no-index" not in line]
    assert [line for line in lines if re.search(f"{by_name}|--find-links", line)] == []


def test_the_hook_reference_is_up_to_date():
    built = runpy.run_path(str(ROOT / "docs/build_hooks.py"))["reference"]()
    assert source("docs/hooks.md") == built, "run: python docs/build_hooks.py"


def test_each_key_kind_and_support_module_is_documented(hermes):
    employee = hermes.host().employees.get("reviewer").model_dump()
    tables = {key: value for key, value in employee.items() if isinstance(value, dict)}
    support = Path(hermes_hookspecs.support.__file__).parent.glob("[!_]*.py")
    wanted = {
        "docs/employees.md": [
            *(employee.keys() - tables.keys()),
            *(f"{table}.{key}" for table, keys in tables.items() for key in keys),
        ],
        "docs/configuration.md": Config.model_fields,
        "docs/plugins.md": [*KINDS, *(path.stem for path in support)],
    }
    missing = [
        (page, name)
        for page, names in wanted.items()
        for name in names
        if not re.search(rf"(?m)^\|.*`\[*{re.escape(name)}\b", source(page))
    ]
    assert missing == []


def test_commands_are_found_wherever_a_shell_would_run_them():
    script = (
        'eval "$(hermes completion bash)"  # hermes not-this\n'
        "git diff | NO_COLOR=1 hermes run a \\\n --goal 'b | #1' 2> log && hermes-host doctor\n"
        "cd hermes-connector-git\n"
    )
    expected = [["completion", "bash"], ["run", "a", "--goal", "b | #1"], ["doctor"]]
    assert list(hermes_commands(script)) == expected


@pytest.mark.parametrize("line", ["plugin instal x", "plugin install --edit x", "run reviewer"])
def test_a_command_that_is_only_parsed_must_still_be_right(hermes, line):
    with pytest.raises(click.UsageError):
        parse(line.split())


def test_a_page_reaches_no_other_machine(hermes, model):
    hermes.configure(providers={"other": {"kind": "openai", "base_url": "http://model.invalid"}})
    run = hermes.host().run("reviewer", "Hello.", online=True, model="other/model")
    assert run.status == "failed"
    assert "refused" in run.reason  # by the proxy; without one, the name would be unknown
