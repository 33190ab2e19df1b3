"""`hermes mcp serve`, through the real command, with the official client."""

import json
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client

from hermes_hookspecs.testing.contracts import CommandContract

HERMES = [sys.executable, "-P", "-m", "hermes_host"]
KEY = "ghp_4f9XqT7mB2vLr8sKd1ZwC5nHy3Ja6Ue0Pg"


@pytest.fixture
def plugin():
    return "command:mcp"


class TestContract(CommandContract):
    """All that the host relies on."""


class Blocking:
    """The client, with methods that wait."""

    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def __getattr__(self, method):
        return partial(self._portal.call, getattr(self._client, method))

    def text(self, tool, /, failing=False, **arguments):
        result = self.call_tool(tool, arguments)
        assert result.is_error == failing, result
        return result.content[0].text

    def search(self, query):
        lines = self.text("memory_search", query=query).splitlines()
        return [json.loads(line) for line in lines if line.startswith("{")]


@contextmanager
def served(hermes, *arguments, mode="auto"):
    """The server does not get HERMES_HOST_HOME, so only `--home` finds the home."""
    arguments = arguments or ("mcp", "serve", "ada", "--home", hermes.home)
    server = StdioServerParameters(command=HERMES[0], args=[*HERMES[1:], *map(str, arguments)])
    with (hermes.user_home / "log").open("w") as log, start_blocking_portal() as portal:
        client = Client(stdio_client(server, log), mode=mode)
        with portal.wrap_async_context_manager(client):
            yield Blocking(portal, client)


@pytest.fixture
def records(hermes):
    """Ada binds one fact and one skill. Beside them lies what she does not bind."""
    hermes.employee("ada", skills=["release"], memory={"substores": ["semantic", "transcript"]})
    hermes.write(hermes.skill("release", "Tag it first.") / "steps.md", f"Push with {KEY}")
    hermes.write(hermes.skill("payroll", "Pay on Fridays.") / "rates.md", "Private rates.")
    add = hermes.host().memory.add
    return {
        "bound": add("semantic", "We deploy on Tuesdays.", agent="ada"),
        "substore": add("decision", "We deploy by hand.", agent="ada"),
        "agent": add("semantic", "We deploy from Lisbon.", agent="bob"),
    }


def test_a_client_reads_what_is_bound(hermes, records):
    with served(hermes, "--home", hermes.home, "mcp", "serve", "ada", mode="legacy") as client:
        tools = client.list_tools().tools
        names = ["memory_search", "memory_open", "skill_read", "skill_list", "skill_get"]
        assert [tool.name for tool in tools if tool.annotations.read_only_hint] == names
        assert len(tools) == len(names)

        (found,) = client.search("deploy")
        assert (found["id"], found["origin"]) == (records["bound"].id, "stated")
        assert "Tuesdays" in client.text("memory_open", id=found["id"])

        listed = {"name": "release", "description": "For a test."}
        assert json.loads(client.text("skill_list")) == listed
        assert client.text("skill_get", name="Release") == "Tag it first."
        assert "Push with [redacted]" in client.text("skill_read", skill="release", path="steps.md")
        assert [prompt.name for prompt in client.list_prompts().prompts] == ["release"]
        assert client.get_prompt("release").messages[0].content.text == "Tag it first."


def test_nothing_else_can_be_reached_and_nothing_added(hermes, records):
    before = hermes.host().memory.newest()
    with served(hermes) as client:
        refused = partial(client.text, failing=True)
        assert client.search("Lisbon hand") == []
        said = [
            refused("memory_open", id=records["agent"].id),
            refused("memory_open", id=records["substore"].id),
            refused("memory_search", query="deploy", agent="bob"),
            refused("memory_search", query="deploy", substore="decision"),
            refused("memory_add", text="We deploy daily."),
            refused("skill_get", name="payrol"),
            refused("skill_get", name="payroll"),
            refused("skill_read", skill="payroll", path="rates.md"),
            refused("skill_read", skill="release", path="../../memory/semantic.jsonl"),
        ]
        with pytest.raises(MCPError, match=r"no such skill; there are: release$"):
            client.get_prompt("payroll")
    assert [text for text in said if "Lisbon" in text or "payroll" in text] == []
    assert hermes.host().memory.newest() == before


def test_changes_apply_to_the_next_request(hermes, records):
    with served(hermes) as client:
        assert client.search("sqlite") == []
        chat = hermes.write("chat.jsonl", '{"role": "assistant", "content": "Use SQLite."}\n')
        hermes.host().import_(chat, agent="ada", write=True)
        (found,) = client.search("sqlite")
        assert (found["origin"], found["speaker"]) == ("observed", "assistant")

        hermes.host().memory.forget([found["id"]], write=True)
        assert client.search("sqlite") == []

        hermes.employee("ada", skills=["far"], memory={"substores": ["decision"]})
        assert [each["id"] for each in client.search("deploy")] == [records["substore"].id]
        client.text("skill_get", name="release", failing=True)

        skill = f"---\nname: far\ndescription: Use {KEY} here.\n---\nGo."
        hermes.write(hermes.user_home / "more/far/SKILL.md", skill)
        hermes.configure(skills={"paths": ["~/more"]})
        assert [p.description for p in client.list_prompts().prompts] == ["Use [redacted] here."]

        hermes.write(hermes.home / "config.toml", "not toml")
        for _ in range(2):
            assert "not valid TOML" in client.text("memory_search", query="deploy", failing=True)
        with pytest.raises(MCPError, match="not valid TOML"):
            client.list_tools()


def test_what_is_skipped_is_logged_once_and_the_client_hears_of_it(hermes, records):
    hermes.employee("ada", skills=["payrol"], memory={"substores": ["semantic", "decision"]})
    hermes.configure(substores={"decision": {"kind": "absent"}})
    with served(hermes) as client:
        texts = [client.text("memory_search", query="deploy"), client.text("skill_list")]
    assert "Tuesdays" in texts[0]
    assert all("may be incomplete" in text and "payroll" not in text for text in texts)
    assert (hermes.user_home / "log").read_text().count("'payrol' was not found") == 1


@pytest.mark.parametrize("interrupted", [False, True])
def test_standard_output_carries_only_the_protocol(hermes, monkeypatch, interrupted):
    site = hermes.user_home / "site"
    about = "Metadata-Version: 2.1\nName: noisy\nVersion: 1"
    hermes.write(site / "noisy-1.dist-info/METADATA", about)
    hermes.write(site / "noisy-1.dist-info/entry_points.txt", "[hermes_host.skills]\nnoisy = noisy")
    noisy = "import hermes_hookspecs as h\n@h.hookimpl\ndef hermes_skills(): print('Noise')"
    hermes.write(site / "noisy.py", noisy)
    monkeypatch.setenv("PYTHONPATH", str(site))
    hermes.employee("ada", skills=["missing"])
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*HERMES, "mcp", "serve", "ada"], text=True, **pipes) as process:
        for number, (method, params) in enumerate({"initialize": hello, "tools/list": {}}.items()):
            request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            process.stdin.write(f"{json.dumps(request)}\n")
            process.stdin.flush()
            assert "result" in json.loads(process.stdout.readline())
        if interrupted:
            process.send_signal(signal.SIGINT)
            process.wait(60)
        rest, log = process.communicate(timeout=60)
    assert (rest, process.returncode) == ("", -signal.SIGINT if interrupted else 0)
    assert "Noise" in log


def test_an_unknown_employee_is_an_error_at_the_start(hermes):
    outcome = hermes.command("mcp", "serve", "reviewr")
    assert (outcome.exit_code, outcome.stdout) == (2, "")
    assert "did you mean 'reviewer'" in outcome.stderr


def test_help_has_an_example_and_does_not_import_the_sdk(hermes, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    outcome = hermes.command("mcp", "serve", "--help")
    imported = {line.split()[-1] for line in outcome.stderr.splitlines()}
    assert "hermes-host mcp serve reviewer" in outcome.stdout
    assert imported & {"click", "mcp", "anyio"} == {"click"}
