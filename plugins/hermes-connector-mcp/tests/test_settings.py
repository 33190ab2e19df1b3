"""What a server is given, and what happens before one is started."""

import json
import os
import subprocess
import sys

import pytest

KEY = "ghp_4f9XqT7mB2vLr8sKd1Zw"
HTTPS = "https://127.0.0.1:9/mcp"


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"command": []}, "set command or url under [connectors.small]"),
        ({"command": ["no-such-server"]}, "no-such-server was not found"),
        ({"command": ["./server"]}, "a name on PATH or an absolute path"),
        ({"command": ["sh"], "directory": "."}, "must be an absolute path"),
        ({"command": ["sh"], "directory": "~/none"}, "there is no folder"),
        ({"command": ["sh"], "url": HTTPS}, "command does not go with url"),
        ({"command": ["sh"], "token_env": "T"}, "token_env does not go with command"),
        ({"pass_env": ["UNSET"]}, "set UNSET"),
        ({"pass_env": [KEY]}, "not hold the key"),
        ({"url": HTTPS, "token_env": KEY}, "not hold the key"),
        ({"url": HTTPS, "token_env": "UNSET"}, "set UNSET"),
        ({"url": f"https://me:{KEY}@127.0.0.1:9/"}, "cannot hold a key"),
        ({"url": f"{HTTPS}?api_key={KEY}"}, "cannot hold a key"),
        ({"url": "ftp://127.0.0.1/"}, "must be an http or https address"),
        ({"url": "http://mcp.invalid/", "token_env": "T"}, "use https"),
        ({"url": "http://127.0.0.1.invalid/", "headers_env": {"X-Key": "T"}}, "use https"),
    ],
)
def test_wrong_settings_are_told_without_connecting(hermes, configure, settings, reason):
    configure(**settings)
    (unwired,) = hermes.host().employees.connectors("ada").unwired
    assert reason in unwired.reason
    assert KEY not in unwired.reason


def test_a_server_gets_only_the_named_variables(connect, monkeypatch):
    monkeypatch.setenv("NAMED", "yes")
    monkeypatch.setenv("OTHER_KEY", KEY)
    with connect(pass_env=["NAMED"]) as tools:
        seen = tools["run"].run({"code": "result = text(json.dumps(dict(os.environ)))"})
    variables = json.loads(seen.text)
    assert variables["NAMED"] == "yes"
    assert {name for name in variables if not name.startswith(("LC_", "__"))} == {
        "HOME",
        "PATH",
        "NAMED",
    }


def test_nothing_is_picked_up_from_the_working_directory(hermes, why_unwired, monkeypatch):
    ran = hermes.workspace / "ran"
    hermes.write("planted", f"#!/bin/sh\necho > {ran}").chmod(0o755)
    hermes.write("planted.py", f"open({str(ran)!r}, 'w')")
    monkeypatch.setenv("PATH", os.pathsep.join([".", "", os.environ["PATH"]]))
    assert "planted was not found" in why_unwired(command=["planted"])
    assert "not found" in why_unwired(command=["sh", "-c", "planted"])
    assert "No module named planted" in why_unwired(command=[sys.executable, "-m", "planted"])
    assert not ran.exists()


def test_the_sdk_is_imported_only_to_connect(hermes, configure):
    configure({"start": "open('started', 'w')"})
    hermes.model.reply("Hello.")
    code = """
import sys
from hermes_host import Host
host = Host()
host.run("ada", "Preview this.")
host.employees.check("ada")
assert "connector:mcp" in [f"{each.kind}:{each.name}" for each in host.plugins.all()]
assert host.run("reviewer", "Say hello.", online=True).status == "ok"
print(sorted({"mcp", "mcp_types", "jsonschema"} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
    assert not (hermes.user_home / "started").exists()
