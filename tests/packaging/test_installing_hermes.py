"""Hermes, installed with pip outside the checkout."""

import shutil

import pytest

from hermes_hookspecs.testing.model import ScriptedModel

pytestmark = pytest.mark.live  # each runs the real pip

CONFIG = 'model = "local/model"\nproviders.local = {{ kind = "openai", base_url = "{}" }}'


@pytest.fixture
def installer():
    return "pip"


@pytest.mark.parametrize("form", ["git", "wheel", "sdist"])
def test_it_installs_alone_and_runs_the_main_job(form, empty, checkout, wheels, sdist, tmp_path):
    lone_wheel = shutil.copy(wheels["hermes-host"], tmp_path)
    empty.install({"git": f"git+{checkout.as_uri()}", "wheel": lone_wheel, "sdist": sdist}[form])
    assert empty.installed() == {"hermes_host"}

    job = ["run", "reviewer", "--goal", "Review the notes."]
    assert "Review the notes." in empty.run("hermes-host", *job).stdout
    assert not empty.home.exists()

    (empty.workspace / "notes.txt").write_text("The door is green.")
    with ScriptedModel() as model:
        model.call("workspace_read", path="notes.txt").reply("notes.txt says it is green.")
        empty.home.mkdir(mode=0o700)
        (empty.home / "config.toml").write_text(CONFIG.format(model.url))
        turn = empty.hermes(*job, "--online")
    assert (turn["status"], turn["answer"]) == ("ok", "notes.txt says it is green.")
    assert "The door is green." in turn["receipts"][0]["result"]


def test_every_distribution_installs_by_name_from_a_folder_of_wheels(empty, wheels):
    plugins = set(wheels) - {"hermes-host"}
    empty.install("--no-index", "--find-links", wheels["hermes-host"].parent, *plugins)
    assert empty.installed() == {name.replace("-", "_") for name in wheels}
    listed = empty.hermes("plugin", "list")
    assert [each for each in listed if each["status"] != "ok"] == []
    assert {each["distribution"] for each in listed} == plugins

    error = empty.hermes("plugin", "install", "hermes-transcript-chatgpt", status=2)["error"]
    assert "where Hermes came from is unknown" in error
    assert "--from a folder of wheels" in error
