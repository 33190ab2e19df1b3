"""`hermes plugin install` and `uninstall`."""

import shutil
from pathlib import Path

import pytest
import tomlkit
from hatchling.builders.wheel import WheelBuilder

pytestmark = pytest.mark.live  # each runs the real pip or uv

OPTIONAL = "hermes-transcript-chatgpt"
COMMAND = """
import click
from hermes_hookspecs import hookimpl

@hookimpl
def hermes_command():
    return click.Command("greet", callback=lambda: print({!r}))
"""
with_each_installer = pytest.mark.parametrize("installer", ["pip", "uv"])


@pytest.fixture
def write(tmp_path):
    """Writes a project. With a greeting, it is a plugin that adds `hermes greet`."""

    def write(name="hermes-command-greet", greeting="", needs=()):
        folder, package = tmp_path / "projects" / name, name.replace("-", "_")
        (folder / package).mkdir(parents=True, exist_ok=True)
        (folder / package / "__init__.py").write_text(COMMAND.format(greeting))
        project = {"name": name, "version": "1", "dependencies": list(needs)}
        if greeting:
            project["entry-points"] = {"hermes_host.commands": {"greet": package}}
        build = {"requires": ["hatchling"], "build-backend": "hatchling.build"}
        text = tomlkit.dumps({"build-system": build, "project": project})
        (folder / "pyproject.toml").write_text(text)
        return folder

    return write


def build(project, into):
    return Path(*WheelBuilder(str(project)).build(directory=str(into)))


@with_each_installer
def test_a_changed_wheel_replaces_the_installed_one_until_it_is_removed(hosted, write, tmp_path):
    (hosted.workspace / "pip.py").write_text("raise SystemExit('not the real pip')")
    for greeting in ("hello", "goodbye"):
        wheel = build(write(greeting=greeting, needs=["hermes-host"]), tmp_path)
        (added,) = hosted.hermes("plugin", "install", wheel)
        assert (added["name"], added["status"]) == ("greet", "ok")
        assert hosted.run("hermes", "greet").stdout == f"{greeting}\n"
    assert hosted.hermes("plugin", "uninstall", "greet") == {"distribution": "hermes-command-greet"}
    assert hosted.installed() == {"hermes_host"}


@with_each_installer
def test_an_editable_folder_is_used_in_place(hosted, write):
    (added,) = hosted.hermes("plugin", "install", "--editable", write(greeting="hello"))
    assert added["status"] == "ok"
    write(greeting="goodbye")
    assert hosted.run("hermes", "greet").stdout == "goodbye\n"


def test_a_git_url_may_name_a_subdirectory(hosted, write, commit):
    folder = write(greeting="hello")
    commit(folder.parent)
    hosted.hermes("plugin", "install", f"git+{folder.parent.as_uri()}#subdirectory={folder.name}")
    assert hosted.run("hermes", "greet").stdout == "hello\n"


def test_a_copy_of_a_default_takes_over_until_it_is_removed(hosted, checkout, tmp_path):
    name = "hermes-connector-offline"
    copy = shutil.copytree(checkout / "plugins" / name, tmp_path / "copy")
    with (copy / "hermes_connector_offline/__init__.py").open("a") as source:
        source.write("raise RuntimeError('I am the copy')\n")
    (added,) = hosted.hermes("plugin", "install", copy, status=1)
    assert (added["status"], added["reason"]) == ("broken", "RuntimeError: I am the copy")
    assert hosted.hermes("plugin", "show", name) == added
    hosted.hermes("plugin", "uninstall", name)
    assert hosted.hermes("plugin", "show", name)["status"] == "ok"


@pytest.mark.parametrize(
    ("form", "installer"),
    [("folder", "uv"), ("wheel", "uv"), ("served wheel", "uv"), ("sdist", "pip")],
)
def test_a_name_is_found_where_hermes_came_from(form, empty, checkout, wheels, sdist, index):
    wheel = wheels["hermes-host"]
    shutil.copytree(wheel.parent, index.folder)
    served = f"{index.url}/{wheel.name}"
    empty.install({"folder": checkout, "wheel": wheel, "sdist": sdist}.get(form, served))
    (added,) = empty.hermes("plugin", "install", OPTIONAL)
    assert (added["distribution"], added["status"]) == (OPTIONAL, "ok")


@with_each_installer
def test_a_name_is_found_at_the_commit_that_hermes_came_from(empty, checkout, commit, tmp_path):
    repository = shutil.copytree(checkout, tmp_path / "repository")
    empty.install(f"git+{repository.as_uri()}")
    shutil.rmtree(repository / "plugins" / OPTIONAL)
    commit(repository)
    (added,) = empty.hermes("plugin", "install", OPTIONAL)
    assert (added["distribution"], added["status"]) == (OPTIONAL, "ok")
    error = empty.hermes("plugin", "install", "hermes-absent", status=1)["error"]
    assert "give its folder, its wheel or its git URL" in error


@with_each_installer
def test_plugins_come_from_the_folder_and_libraries_from_the_index(hosted, write, index, tmp_path):
    folder = tmp_path / "wheels"
    needs = ["hermes-host", "hermes-ledger-sqlite", "Hermes_Base>=1", "absent; os_name == 'none'"]
    build(write(greeting="hello", needs=needs), folder)
    build(write("hermes-base", needs=["library"]), folder)
    build(write("library", needs=["hermes-host"]), index.folder / "simple/library")
    hosted.hermes("plugin", "install", "--from", "../wheels", "hermes-command-greet")
    assert hosted.installed() == {"hermes_host", "hermes_command_greet", "hermes_base", "library"}


@pytest.mark.parametrize(
    ("need", "reason"),
    [
        ("hermes-absent", "hermes-absent is not where Hermes came from"),
        ("hermes-host>=99", "this Hermes is another version"),
        (f"{OPTIONAL}>=99", "another version was found"),
        ("click<2", "click>="),
    ],
)
def test_a_need_that_cannot_be_met_leaves_nothing_behind(need, reason, hosted, write, index):
    build(write("click"), index.folder / "simple/click")
    wheel = build(write(greeting="hello", needs=[need]), hosted.workspace)
    assert reason in hosted.hermes("plugin", "install", wheel, status=1)["error"]
    assert hosted.installed() == {"hermes_host"}


@with_each_installer
def test_no_message_holds_a_url_s_credentials(hosted, index):
    address = index.url.replace("//", "//swordfish:hunter2@")
    url = f"{address}/plugin-1-py3-none-any.whl?access=sesame"
    done = hosted.run("hermes", "plugin", "install", url, "--json", status=1)
    assert "404" in done.stderr
    for secret in ("swordfish", "hunter2", "sesame"):
        assert secret not in done.stdout + done.stderr


def test_a_mistake_is_explained_and_changes_nothing(hosted, wheels):
    for arguments, reason in [
        (["install", "./absent"], "there is no file or folder ./absent"),
        (["install", "absent.whl"], "there is no file or folder absent.whl"),
        (["install", "Hermes.Absent"], "give its folder, its wheel or its git URL"),
        (["install", f"{OPTIONAL}==1"], "to choose a version"),
        (["install", "library[extra]"], "extras are not followed"),
        (["install", "--from", "absent", OPTIONAL], "--from needs a folder"),
        (["install", "--editable", wheels[OPTIONAL]], "--editable needs a folder"),
        (["uninstall", "hermes-host"], "that is Hermes itself"),
        (["uninstall", "workspace"], "hermes plugin disable hermes-connector-workspace"),
        (["uninstall", "absent"], "absent is not installed"),
    ]:
        assert reason in hosted.hermes("plugin", *arguments, status=2)["error"]
    assert hosted.installed() == {"hermes_host"}


def test_a_library_stays_while_something_needs_it(hosted, write, tmp_path):
    projects = write("library"), write(greeting="hello", needs=["library"])
    hosted.hermes("plugin", "install", *(build(each, tmp_path) for each in projects))
    error = hosted.hermes("plugin", "uninstall", "library", status=2)["error"]
    assert error == "library stays, because hermes-command-greet needs it"


def test_without_pip_or_uv_python_s_own_wheel_of_pip_serves(hosted):
    (hosted.bin / "uv").unlink()
    hosted.variables["PATH"] = str(hosted.bin)
    hosted.hermes("plugin", "install", OPTIONAL)
    assert hosted.installed() == {"hermes_host", "hermes_transcript_chatgpt"}
