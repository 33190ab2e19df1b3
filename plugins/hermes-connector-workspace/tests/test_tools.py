import json
import os
import subprocess
import sys

import pytest

from hermes_connector_workspace.content import MAX_BYTES
from hermes_hookspecs import Denied, ToolResult
from hermes_host import Host

KEY_HEADER = "-----BEGIN " + "PRIVATE KEY-----"
SECRETS = {
    ".env": "needle",
    "deep/server.pem": "needle",
    ".git/config": "needle",
    "data/home/memory/episodic.jsonl": "needle",
    "deploy": f"{KEY_HEADER}\n{'A' * 64}\nneedle",
    "project-1.json": json.dumps({"private_key": f"{KEY_HEADER}\n{'A' * 64}", "id": "needle"}),
}


def test_three_reading_tools_cost_under_1300_bytes(root):
    tools = Host(root).plugins.supply("connector:workspace").tools[:3]
    sent = [
        {"name": f"workspace_{t.name}", "description": t.description, "parameters": t.parameters}
        for t in tools
    ]
    assert [(t.name, t.effect) for t in tools] == [(n, "read") for n in ("list", "read", "search")]
    assert len(json.dumps(sent)) < 1300


def test_offering_the_tools_does_not_load_the_regex_engine():
    script = (
        "import sys, types, hermes_connector_workspace as plugin;"
        "plugin.hermes_connector(None, types.SimpleNamespace(check=None));"
        "print('re2' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_list_gives_shallow_entries_first(call, write, root):
    write({"a/b/deep": "", "a/z": "", "z": ""})
    assert call("list") == ToolResult("a/\nz\na/b/\na/z\na/b/deep", opened=(".",))
    assert call("list", path=str(root / "a/b")) == ToolResult("a/b/deep", opened=("a/b",))
    assert call("list", path="z").text == "z"


def test_long_results_come_in_pages(call, write):
    write({f"{n:03}": "needle" for n in range(401)})
    more = "\n[more follows: call again with start=401]"
    assert call("list").text.endswith("399" + more)
    assert call("list", start=401).text == "400"
    assert call("search", pattern="needle").text.endswith("399:1: needle" + more)
    assert call("search", pattern="needle", start=401).text == "400:1: needle"


def test_search_stops_once_the_page_is_full(call, write):
    write({"a": "needle\n" * 500, "b": b"\0"})
    assert "binary" not in call("search", pattern="needle").text
    assert "1 binary" in call("search", pattern="needle", start=401).text


def test_read_follows_an_inner_link_and_names_what_it_opened(call, write, root):
    write({"docs/guide": "one\ntwo\nthree\n"})
    (root / "link").symlink_to("docs")
    assert call("read", path="./link/guide", start=2, lines=1) == ToolResult(
        "2\ttwo\n[more follows: call again with start=3]", opened=("docs/guide",)
    )


def test_a_walk_follows_no_link(call, write, root):
    write({"../outside/file": "needle"})
    (root / "folder").symlink_to("../outside")
    (root / "file").symlink_to("../outside/file")
    assert call("list").text == "file (link)\nfolder (link)"
    assert call("search", pattern="needle").text == (
        "[no matches]\n[files or folders passed over: 2 linked]"
    )


def test_a_walk_shows_no_secret(call, write):
    write({**SECRETS, "parser.py": f"needle = '{KEY_HEADER}'"})
    assert call("list").text == "data/\ndeep/\nparser.py"
    assert call("search", pattern="needle").text == f"parser.py:1: needle = '{KEY_HEADER}'"


@pytest.mark.parametrize("path", [*SECRETS, "../outside", "exit", "to-secret", "loop/../exit"])
def test_no_tool_reaches_a_secret_or_the_outside(call, write, root, path):
    write({**SECRETS, "../outside": "needle"})
    for link, target in {"exit": "../outside", "to-secret": ".env", "loop": "loop"}.items():
        (root / link).symlink_to(target)
    for verb, arguments in {"list": {}, "read": {}, "search": {"pattern": "needle"}}.items():
        with pytest.raises(Denied) as denial:
            call(verb, path=path, **arguments)
        assert path not in str(denial.value)


@pytest.mark.parametrize(
    ("verb", "arguments"),
    [
        ("list", {"path": "invented"}),
        ("read", {"path": "invented"}),
        ("read", {"path": "invented" * 100}),
        ("read", {"path": "invented/.."}),
        ("read", {"path": "a", "start": "invented"}),
        ("search", {"pattern": "invented"}),
        ("search", {"pattern": "(invented"}),
        ("search", {"pattern": "a", "path": "invented"}),
    ],
)
def test_arguments_are_never_echoed(call, verb, arguments):
    result = call(verb, **arguments)
    assert "invented" not in result.text
    assert result.opened == ()


def test_pipes_are_never_waited_on(call, root):
    for name in ("pipe", ".gitignore", ".git"):
        os.mkfifo(root / name)
    assert call("list").text == "[no files]\n[files or folders passed over: 2 special]"
    assert "2 special" in call("search", pattern="a").text
    assert not call("read", path="pipe").ok
    assert not call("search", pattern="a", path="pipe").ok


def test_search_counts_what_it_cannot_search(call, write, root):
    write({"binary": b"needle\0", "huge": "a" * 70_000, "large": "a\n" * 70_000 + "needle"})
    os.truncate(root / "huge", MAX_BYTES + 1)
    assert call("search", pattern="needle").text == (
        "large:70001: needle\n[files or folders passed over: 1 binary, 1 over 16 MB]"
    )


@pytest.mark.skipif(os.geteuid() == 0, reason="root reads everything")
def test_unreadable_files_and_folders_are_counted(call, write, root):
    write({"file": "needle", "folder/a": "needle", "open": "needle"})
    for name in ("file", "folder"):
        (root / name).chmod(0)
    found, read = call("search", pattern="needle"), call("read", path="file")
    (root / "folder").chmod(0o700)
    assert found.text == "open:1: needle\n[files or folders passed over: 2 unreadable]"
    assert read == ToolResult("Permission denied", ok=False)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
@pytest.mark.parametrize("name", ["two\nlines", "\x1b[2J", os.fsdecode(b"caf\xe9")], ids=ascii)
def test_an_odd_name_is_quoted_in_a_form_that_can_be_read_back(call, write, name):
    write({name: "needle", ".git/info/exclude": "*.log"})
    label = call("list").text
    assert label.isprintable()
    assert call("search", pattern="needle").text == f"{label}:1: needle"
    assert call("read", path=json.loads(label)) == ToolResult("1\tneedle", opened=(label,))


@pytest.mark.parametrize(
    ("pattern", "numbers"),
    [
        ("one", [1, 2]),
        ("One", [1]),
        (r"\Sne", [1, 2]),
        ("(?i)ONE", [1, 2]),
        ("^one$", [1]),
        ("^$", [3]),
        ("", [1, 2, 3, 4]),
        ("été", [4]),
        (r"one\s+one", [2]),
        ("one[^x]*ÉTÉ", []),
    ],
)
def test_search_matches_line_by_line_with_smart_case(call, write, pattern, numbers):
    lines = ["One", "one one", "", "ÉTÉ"]
    write({"a": "\ufeff" + "\r\n".join(lines) + "\r\n"})
    expected = "\n".join(f"a:{n}: {lines[n - 1]}" for n in numbers)
    assert call("search", pattern=pattern).text == (expected or "[no matches]")


def test_search_shows_the_matching_part_of_a_long_line(call, write):
    write({"a": "x" * 50_000 + "needle" + "y" * 50_000})
    assert call("search", pattern="needle").text == f"a:1: …{'x' * 100}needle{'y' * 194}…"


def test_a_pattern_cannot_stall_a_search(call, write):
    write({"a": "a" * 50_000})
    assert call("search", pattern="(a+)+b").text == "[no matches]"


@pytest.mark.parametrize("pattern", ["(", "*a", "(?<=a)b", r"(a)\1", "a{1001}", "\\", "[é"])
def test_an_invalid_pattern_is_explained_and_nothing_is_logged(call, capfd, pattern):
    result = call("search", pattern=pattern)
    assert not result.ok
    assert result.text.startswith("not a valid regular expression")
    assert capfd.readouterr() == ("", "")
