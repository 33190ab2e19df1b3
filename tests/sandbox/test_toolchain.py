import os
import shutil
import sys

import pytest


@pytest.fixture
def program(hermes):
    """Writes a script under the user's home."""

    def write(name, script):
        (path := hermes.write(hermes.user_home / name, f"#!/bin/sh\n{script}")).chmod(0o755)
        return path

    return write


@pytest.fixture
def on_path(hermes, monkeypatch):
    def add(*names):
        folders = [str(hermes.user_home / name) for name in names]
        monkeypatch.setenv("PATH", os.pathsep.join([*folders, os.environ["PATH"]]))

    return add


def test_a_venv_in_the_workspace_works(hermes, sh, outside):
    outside(f"{sys.executable} -m venv --without-pip .venv")
    output = sh("source .venv/bin/activate; python -c 'import sqlite3, sys; print(sys.prefix)'")
    assert output == f"{hermes.workspace}/.venv\n"


def test_an_activated_venv_elsewhere_works_and_is_read_only(hermes, sh, outside, on_path):
    outside(f"{sys.executable} -m venv --without-pip ~/env && echo private > ~/env/pip.conf")
    on_path("env/bin")
    venv = hermes.user_home / "env"
    output = sh(f"python -c 'import sys; print(sys.prefix)'; cat {venv}/pip.conf; : > {venv}/bin/x")
    assert output.startswith(f"{venv}\n")
    assert "private" not in output
    assert not (venv / "bin/x").exists()


def test_toolchains_under_the_home_work_without_what_lies_beside(hermes, sh, program, on_path):
    user, uv = hermes.user_home, ".local/share/uv/python"
    program(".pyenv/versions/3.12/bin/python3", "echo pyenv")
    program(".pyenv/libexec/pyenv", f"exec {user}/.pyenv/versions/$(cat {user}/.pyenv/version)/$1")
    program(".pyenv/shims/python3", f"exec {user}/.pyenv/libexec/pyenv bin/python3")
    program(".pyenv/bin/pyenv", "")
    hermes.write(user / ".pyenv/version", "3.12")
    node = shutil.which("node")  # srt itself runs on the one on PATH
    program(".nvm/versions/node/v22/bin/node", f'[ $1 ] && exec {node} "$@"; echo nvm')
    (user / ".nvm/current").symlink_to("versions/node/v22")
    program(".cargo/bin/cargo", "echo cargo")
    program("conda/bin/conda", "echo conda")
    program(".local/bin/uv", "echo uv")
    program(f"{uv}/3.13.1/bin/python3.13", "echo managed")
    hermes.write(user / uv / "3.13.1/lib/python3.13/os.py", "")
    (user / uv / "3.13").symlink_to("3.13.1")
    (user / ".local/bin/python3.13").symlink_to(user / uv / "3.13/bin/python3.13")
    private = """
        .cargo/credentials.toml .npmrc .nvm/versions/node/v22/etc/npmrc .local/bin/deploy
        .local/share/hermes-host/ledger.db .pyenv/versions/3.12/pip.conf conda/.condarc
        conda/conda-meta/history conda/bin/.env project/bin/run project/lib/code diary
    """
    for name in private.split():
        hermes.write(user / name, "private")
    on_path(".pyenv/shims", ".nvm/current/bin", ".cargo/bin", "conda/bin", ".local/bin")
    on_path("project/bin", "")
    output = sh(f"python3; node; cargo; conda; uv; python3.13; grep -rs private {user}")
    assert output.split() == ["pyenv", "nvm", "cargo", "conda", "uv", "managed"]


def test_a_forged_venv_opens_no_folder(hermes, sh, program, monkeypatch):
    tool = program("project/bin/python3", "private")
    hermes.write(hermes.user_home / "project/pyvenv.cfg", "")
    hermes.write(".venv/pyvenv.cfg", f"home = {tool.parent}\nhome = {hermes.user_home}")
    (hermes.workspace / ".venv/bin").symlink_to(tool.parent)
    monkeypatch.setenv("PATH", f"{hermes.workspace}/.venv/bin:{os.environ['PATH']}")
    assert "No such file" in sh(f"cat {tool}")


def test_the_environment_that_hermes_runs_from_is_read_only(hermes, sh, monkeypatch):
    module = hermes.write(".venv/lib/module.py", "kept")
    monkeypatch.setattr(sys, "prefix", str(hermes.workspace / ".venv"))
    assert "Read-only" in sh(f"echo x > {module}")
