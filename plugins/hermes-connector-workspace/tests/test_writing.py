import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hermes_hookspecs import InvalidInput


@pytest.fixture
def call(hermes):
    """Has an employee make one call, and gives its receipt."""

    def make(verb, paths=None, employee="ada", **arguments):
        permissions = {"allow": ["workspace_write", "workspace_edit"]}
        permissions |= {} if paths is None else {"paths": paths}
        hermes.employee("ada", connectors=["workspace"], permissions=permissions)
        hermes.model.call(f"workspace_{verb}", **arguments).reply("Done.")
        return hermes.host().run(employee, "Go.", online=True).receipts[0]

    return make


def test_a_new_file_gets_its_folders_and_the_usual_mode(hermes, call):
    usual = hermes.write("usual.txt", "").stat().st_mode
    receipt = call("write", path="a/b/c.txt", content="olá\r\n")
    assert (receipt.status, receipt.opened) == ("ok", ("a/b/c.txt",))
    assert (Path("a/b/c.txt").read_bytes(), Path("a/b/c.txt").stat().st_mode) == (
        "olá\r\n".encode(),
        usual,
    )
    assert os.listdir("a/b") == ["c.txt"]


@pytest.mark.parametrize(
    ("verb", "arguments"),
    [("write", {"content": "a\nB\nC\n"}), ("edit", {"old": "b\nc", "new": "B\nC"})],
)
def test_line_endings_the_mark_and_the_mode_are_kept(hermes, call, verb, arguments):
    file = hermes.write("run.sh", "\ufeffa\r\nb\r\nc\r\n")
    file.chmod(0o750)
    with file.open("rb") as reader:  # it was replaced whole, so an open copy is as it was
        call(verb, path="run.sh", **arguments)
        assert reader.read().endswith(b"c\r\n")
    assert (file.read_bytes().decode(), file.stat().st_mode & 0o777) == (
        "\ufeffa\r\nB\r\nC\r\n",
        0o750,
    )


lines = st.lists(st.sampled_from(["a", "bb", "\n", "\r\n", "é"])).map("".join)


@settings(derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck)
@given(lines, lines)
def test_an_edit_touches_only_its_match(hermes, before, after):
    file = hermes.write("a.txt", f"{before}<x\r\ny>{after}")
    tools = {each.name: each for each in hermes.host().plugins.supply("connector:workspace").tools}
    assert tools["edit"].run({"path": "a.txt", "old": "<x\ny>", "new": "z"}).ok
    assert file.read_bytes().decode() == f"{before}z{after}"


@pytest.mark.parametrize(
    ("content", "old", "reason"),
    [
        (b"aaa", "aa", "more than once"),
        (b"abc", "x", "not in the file"),
        (b"abc", "[redacted]", "stands for a secret"),
        (b"abc", "", "not in the file"),
        (b"caf\xe9", "caf", "not UTF-8"),
        (b"a\0", "a", "not UTF-8"),
    ],
)
def test_a_doubtful_edit_changes_nothing(call, content, old, reason):
    Path("a.txt").write_bytes(content)
    receipt = call("edit", path="a.txt", old=old, new="z")
    assert (receipt.status, reason in receipt.result) == ("failed", True)
    assert Path("a.txt").read_bytes() == content


def test_a_redacted_secret_is_never_written_back(hermes, call):
    file = hermes.write("settings.py", 'password = "Tr0ub4dor3x"\n')
    assert (
        call("write", path="settings.py", content='password = "[redacted]"\nx = 1\n').status
        == "failed"
    )
    assert "Tr0ub4dor3x" in file.read_text()


def test_a_path_with_backslashes_makes_no_file_of_that_name(call):
    assert (call("write", path="src\\a.py", content="x").status, os.listdir()) == ("failed", [])


def test_an_edit_keeps_the_endings_of_its_own_lines(hermes, call):
    file = hermes.write("a.txt", "a\nb\nc\nd\r\ne\r\n")
    call("edit", path="a.txt", old="d\ne", new="d\nnew\ne")
    assert file.read_bytes() == b"a\nb\nc\nd\r\nnew\r\ne\r\n"


def test_a_call_that_changes_nothing_says_so(hermes, call):
    hermes.write("a.txt", "a\r\n")
    assert call("edit", path="a.txt", old="a\r\n", new="a\n").result.startswith("unchanged")


@pytest.mark.parametrize("name", ["config.toml", "employees/bob.toml"])
def test_settings_that_the_home_links_to_are_not_writable(hermes, call, name):
    hermes.model, hermes.employee("bob")
    (hermes.home / name).symlink_to((hermes.home / name).rename(Path("kept.toml").absolute()))
    assert call("write", path="kept.toml", content="").status == "denied"


def test_a_read_only_file_stays(hermes, call):
    hermes.write("a.txt", "a").chmod(0o444)
    assert call("write", path="a.txt", content="b").result == "that file is read-only"


@pytest.mark.parametrize(
    "path",
    [
        ".env",
        "src/.ENV.local",
        ".git/hooks/pre-commit",
        "src/.Git/config",
        "key.pem",
        "../out.txt",
        "out/a.txt",
        "build/a.txt",
        "dead",
        "~/notes.md",
        ".husky/pre-commit",
    ],
)
def test_some_places_are_never_writable(hermes, call, path):
    hermes.write(".gitignore", "build/")
    for name, text in {"HEAD": "", "objects/a": "", "config": "[core]\nhooksPath = .husky"}.items():
        hermes.write(f".git/{name}", text)
    Path("out").symlink_to(hermes.user_home)
    Path("dead").symlink_to(hermes.user_home / "new.txt")
    assert call("write", path=path, content="x").status == "denied"
    assert not Path(path).exists()


def test_neither_the_home_nor_its_own_file_is_writable(hermes, call, monkeypatch):
    own = 'connectors = ["workspace"]\nsoul.identity = "x"\npermissions.allow = ["workspace_write"]'
    file = hermes.write("own.toml", own)
    assert call("write", employee=file, path="own.toml", content="").status == "denied"
    monkeypatch.chdir(hermes.home.parent)
    assert call("write", path="home/config.toml", content="").status == "denied"


@pytest.mark.parametrize(
    ("patterns", "allowed", "denied"),
    [
        (
            ["src/**"],
            ["src/a/b.py"],
            ["a.py", "src2/a.py", "lib/src/a.py", "src/../a.py", "src/link"],
        ),
        (["./src/", "README.md"], ["src/a.py", "README.md"], ["docs/README.md"]),
        (["*.md"], ["a.md"], ["docs/a.md"]),
        (["**/*.md"], ["a.md", "docs/a/b.md"], ["a.md.sh", "b.md/run.sh"]),
        (["src\\*"], ["src/a.py"], ["src/a/b.py"]),
        (["app/[id]/**"], ["app/[id]/page.tsx"], ["app/x/page.tsx"]),
        ([], [], ["a.py"]),
    ],
)
def test_paths_say_where_it_may_write(hermes, call, patterns, allowed, denied):
    hermes.write("src/keep", "")
    Path("src/link").symlink_to("../a.py")
    statuses = [call("write", patterns, path=path, content="x").status for path in allowed + denied]
    assert statuses == ["ok"] * len(allowed) + ["denied"] * len(denied)


@pytest.mark.parametrize("pattern", ["/etc/**", "../**", "~/x", "!src/**", "{a,b}/**"])
def test_a_pattern_that_would_mislead_is_an_error(hermes, pattern):
    hermes.employee("ada", permissions={"paths": [pattern]})
    with pytest.raises(InvalidInput, match=r"ada\.toml: permissions\.paths\[0\]: a pattern"):
        hermes.host().employees.get("ada")
