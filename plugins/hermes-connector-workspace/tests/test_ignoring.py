import json
import os
import random
import subprocess

import pytest

from hermes_hookspecs import Denied

NAMES = ["a", "b.log", "ab", "7", "é", "#a", "!a", "a ", "[a]", "a\nb"]
FILES = [f"{folder}{name}" for folder in ("", "x/", "x/y/", "x/y/x/", "y/") for name in NAMES]
PATTERNS = [
    *("*", "**", "*/", "**/", "/*", "/", "x", "x/", "/x", "x/*", "x/*/", "x/**", "x/**/", "x/y"),
    *("**/y", "**/x/a", "x/**/a", "x/**/*", "*/a", "a**", "**b", "a/", "*.log", "a*", "?", "??"),
    *("[ab]", "[!a]", "[^a]b", "[0-9]", "[9-0]", "[[:digit:]]", "[[:nope:]]", "[]a]", "[a-]"),
    *("[", "a\\", "\\[a]", "\\#a", "#a", "\\!a", "a\\ ", "a  ", " a", "é", "x[!a]a", "a?b", "x//"),
]


@pytest.fixture
def git(root):
    def git(*arguments, cwd=root):
        environment = {key: os.environ[key] for key in ("PATH", "HOME")}
        environment["GIT_CONFIG_NOSYSTEM"] = "1"
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *arguments]
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, check=True)
        return done.stdout.decode()

    git("init")
    return git


@pytest.fixture
def files(call, root):
    def files(workspace=root):
        lines = call("list", workspace).text.split("\n")
        paths = {json.loads(line) if line.startswith('"') else line for line in lines}
        return {path for path in paths if not path.endswith("/")} - {"[no files]"}

    return files


def shown_by(git, folder):
    return set(git("ls-files", "-zco", "--exclude-standard", cwd=folder).split("\0")) - {""}


def test_each_pattern_means_what_it_means_to_git(git, files, write, root):
    write(dict.fromkeys(FILES, ""))
    for pattern in PATTERNS:
        write({".git/info/exclude": pattern})
        assert files() == shown_by(git, root), pattern


def test_nested_and_negated_patterns_combine_as_in_git(git, files, write, root):
    write(dict.fromkeys(FILES, ""))
    chance = random.Random(1)
    places = ["../user/.config/git/ignore", ".git/info/exclude", ".gitignore", "x/.gitignore"]
    for _ in range(100):
        rules = {
            place: "\n".join(chance.choice(["", "!"]) + p for p in chance.sample(PATTERNS, 4))
            for place in places
        }
        write(rules)
        assert files() == shown_by(git, root), rules


def test_a_subfolder_obeys_the_ignore_files_above_it(git, files, write, root):
    write(dict.fromkeys(FILES, ""))
    write({".gitignore": "/x/y/a\n*.log", "x/.gitignore": "!y/b.log", ".git/info/exclude": "7"})
    assert files(root / "x/y") == shown_by(git, root / "x/y")


def test_a_linked_worktree_obeys_the_shared_exclude_file(git, files, write, root):
    git("commit", "--allow-empty", "-m", "Start")
    git("worktree", "add", "../linked")
    write({".git/info/exclude": "local", "../linked/local": "", "../linked/kept": ""})
    assert files(root.parent / "linked") == shown_by(git, root.parent / "linked") == {"kept"}


def test_a_repository_within_another_has_its_own_rules(git, files, write):
    git("init", "inner")
    write({".git/info/exclude": "*.log", "a.log": "", "inner/a.log": ""})
    assert files() == {"inner/a.log"}


def test_a_workspace_that_its_repository_ignores_stands_alone(git, files, write, root):
    write({".gitignore": "*", "project/a": ""})
    assert files(root / "project") == {"a"}


def test_outside_git_only_the_workspace_s_own_files_count(files, write):
    write({"../.gitignore": "a", ".gitignore": "b\nc", ".ignore": "!c\nd"})
    write(dict.fromkeys("abcd", ""))
    assert files() == {".gitignore", ".ignore", "a", "c"}


def test_a_mark_crlf_and_bad_lines_spoil_nothing(files, write):
    write({".gitignore": b"\xef\xbb\xbfa\r\n[\r\n\xff\r\n[[:no:]]\r\nb\r\n"})
    write(dict.fromkeys("abc", ""))
    assert files() == {".gitignore", "c"}


def test_a_pattern_cannot_stall_a_walk(files, write):
    write({".gitignore": "*a" * 40 + "b\n" + "[" * 100_000, "a" * 200: ""})
    assert "a" * 200 in files()


def test_an_ignore_file_too_large_to_apply_fails_the_call(call, write):
    write({".gitignore": "a\n" * 600_000, "a": "local"})
    result = call("read", path="a")
    assert not result.ok
    assert "ignore file" in result.text


@pytest.mark.parametrize("path", ["build", "build/kept", "to-build/kept", "local", "x/../local"])
@pytest.mark.parametrize("verb", ["list", "read", "search"])
def test_an_ignored_path_is_denied_by_any_route(call, write, root, verb, path):
    write({".gitignore": "build/\n!build/kept\nlocal", "build/kept": "", "x/open": ""})
    (root / "to-build").symlink_to("build")
    (root / "local").symlink_to("x/open")
    with pytest.raises(Denied, match="ignore file"):
        call(verb, path=path, **({"pattern": "a"} if verb == "search" else {}))


def test_search_passes_over_ignored_files(call, write):
    write({".gitignore": "*.log", "x/a.log": "needle", "x/a.txt": "needle"})
    assert call("search", pattern="needle", path="x").text == "x/a.txt:1: needle"
