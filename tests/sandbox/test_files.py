import os
import socket

import pytest

from hermes_hookspecs import Unavailable
from hermes_host.sandbox.shell import ConfinedShell, narrower

KEY = "-----BEGIN OPENSSH " + "PRIVATE KEY-----\n" + "private" * 10 + "\n"


def changes(hermes, before):
    after = hermes.files()
    changed = (path for path in {*before, *after} if before.get(path, 0) != after.get(path, 0))
    return sorted(os.path.relpath(path, hermes.workspace) for path in changed)


def test_only_folders_that_a_pattern_covers_whole_are_writable(hermes, sh):
    for name in ("README.md", "src/a", "docs/a.md", "packages/p/src/a", "packages/p/a", "x/t/a"):
        hermes.write(name, "old")
    before = hermes.files()
    paths = ["src", "README.md", "docs/*.md", "packages/*/src/**", "**/t/**", "new/out", "unused"]
    sh("for f in $(find . -type f) new/out/a new/a top; do echo new > $f; done", paths=paths)
    changed = ["new", "new/out", "new/out/a", "packages/p/src/a", "src/a", "x/t/a"]
    assert changes(hermes, before) == changed


def test_narrower_names_the_patterns_that_the_shell_cannot_honour(hermes, folder):
    hermes.write("Makefile", "")
    hermes.write("src/a.py", "")
    (hermes.workspace / "link").symlink_to(hermes.user_home)
    honoured = ["src", "src/*.py", "src/a.py", "new", "packages/*/src/**", "lib/**/*"]
    others = ["Makefile/**", "NOTES.md/**", "*.md", "docs/**/*.md", "link/**", ".git/**"]
    assert narrower(folder(honoured + others)) == others
    assert narrower(folder(["**", "*.md"])) == []


def test_a_link_makes_nothing_writable(hermes, sh):
    hermes.write("lib/a", "old")
    hermes.write("src/a", "old")
    links = {"out": hermes.user_home, "alias": "lib", "src/up": "../lib", "gone": "../user/new"}
    for name, target in links.items():
        (hermes.workspace / name).symlink_to(target)
    before = hermes.files()
    line = "for d in out alias alias/new src/up gone src; do echo new > $d/a; done; ln lib/a src/b"
    sh(line, paths=["out", "alias", "alias/new", "src", "gone"])
    assert changes(hermes, before) == ["src/a"]


def test_secrets_are_hidden_and_stay_where_they_are(hermes, sh):
    for name in (".env", "a/b/.env.local", "a/.aws/config", "a/plain.txt", "node_modules/.npmrc"):
        hermes.write(name, "private")
    hermes.write("a/deploy", KEY)
    hermes.write(".env.example", "public")
    (hermes.workspace / "link").symlink_to(".env")
    (hermes.workspace / "loop").symlink_to("loop")
    (hermes.workspace / "server.key").symlink_to("a/plain.txt")
    output = sh("grep -R '' .; mv a/b a/c; mv a z; ln .env hard; echo x > .env; rm a/b/.env.local")
    assert "public" in output
    assert "private" not in output
    assert [(hermes.workspace / n).read_text() for n in (".env", "a/b/.env.local")] == [
        "private"
    ] * 2


def test_guards_hold_inside_a_writable_part_of_the_workspace(hermes, sh):
    hermes.write("src/a/.env", "private")
    hermes.write("src/a/.git/config", "")
    employee = hermes.write("src/team/ada.toml", "rules")
    before = hermes.files()
    line = (
        "cd src; cat a/.env; echo x | tee new a/new a/.env a/.git/config team/*; mv a b; mv team c"
    )
    assert "private" not in sh(line, paths=["src"], protected=[employee])
    assert changes(hermes, before) == ["src/a/new", "src/new"]


def test_a_secret_that_appears_between_commands_is_hidden(hermes, shell):
    hermes.write("a/notes", "public")
    one = shell()
    assert one.run("cat a/notes", 60).output == "public"
    hermes.write("a/.env", "private")
    assert "private" not in one.run("cat a/.env", 60).output


def test_a_secret_is_not_reached_by_locking_its_folder(hermes, shell):
    hermes.write("a/.env", "private")
    hermes.workspace.joinpath("a").chmod(0o300)
    assert "private" not in shell().run("chmod 700 a; cat a/.env", 60).output
    hermes.workspace.joinpath("a").chmod(0o700)


def test_installed_packages_keep_their_secret_looking_files(hermes, sh):
    hermes.write(".venv/lib/python3.11/site-packages/certifi/cacert.pem", "one ")
    hermes.write("node_modules/tls/test/server.key", "two")
    assert sh("cat .venv/lib/*/*/certifi/* node_modules/tls/test/*") == "one two"


def test_a_socket_in_the_workspace_is_hidden(hermes, sh):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("agent")
        assert sh("test -S agent || echo hidden") == "hidden\n"


def test_the_hermes_home_and_the_employee_are_safe_inside_the_workspace(hermes, sandbox, sh):
    hermes.home = hermes.workspace / "data/hermes"
    hermes.configure(sandbox=sandbox)
    hermes.write(hermes.home / "memory", "private")
    employee = hermes.write("team/ada.toml", "rules")
    before = hermes.files()
    line = "cat team/* data/*/*; echo x | tee team/* data/hermes/new; mv team a; mv data b; rm -r *"
    output = sh(line, protected=[employee])
    assert "rules" in output
    assert "private" not in output
    assert changes(hermes, before) == []


def test_the_home_folder_and_the_environment_are_out_of_reach(hermes, sh, monkeypatch):
    monkeypatch.setenv("SOME_SETTING", "private")
    diary = hermes.write(hermes.user_home / "diary", "private")
    (hermes.workspace / "link").symlink_to(diary)
    output = sh(f"echo $SOME_SETTING; cat {diary} ~/diary link; grep -a private /proc/*/environ")
    assert "No such file" in output
    assert "private" not in output


@pytest.mark.parametrize("place", ["user", "home/skills", ".", "/"])
def test_a_workspace_that_holds_a_home_is_refused(hermes, folder, place):
    shell = ConfinedShell(hermes.host(), folder(root=hermes.home.parent / place))
    with pytest.raises(Unavailable, match="--workspace"):
        shell.check()
    with pytest.raises(Unavailable, match="--workspace"):
        shell.run("true", 60)


def test_a_home_that_a_command_could_redirect_is_refused(hermes, folder):
    (link := hermes.workspace / "state").symlink_to(hermes.home)
    hermes.home = link
    with pytest.raises(Unavailable, match="could redirect"):
        ConfinedShell(hermes.host(), folder()).check()
