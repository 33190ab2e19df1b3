"""Real installs into scratch environments. Their only index is a loopback server."""

import json
import os
import shutil
import subprocess
import sysconfig
import threading
import venv
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder
from uv import find_uv_bin

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """A git repository with what the working tree holds now, committed or not."""
    folder = tmp_path_factory.mktemp("checkout")
    for name in ("docs", "hermes_host", "hookspecs", "plugins"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in (".gitignore", "LICENSE", "README.md", "hatch_build.py", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    commit(folder)
    return folder


def commit(folder):
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], [*author, "commit", "--message", "Change"]):
        variables = {"PATH": os.environ["PATH"], "HOME": str(folder)}
        subprocess.run(["git", *step], cwd=folder, env=variables, check=True, capture_output=True)


@pytest.fixture(name="commit")
def commit_fixture():
    return commit


@pytest.fixture(scope="session")
def sdist(checkout, tmp_path_factory):
    (built,) = SdistBuilder(str(checkout)).build(directory=str(tmp_path_factory.mktemp("sdist")))
    return Path(built)


@pytest.fixture(scope="session")
def wheels(checkout, tmp_path_factory):
    """Each distribution's wheel, by name. They share one folder."""
    folder = str(tmp_path_factory.mktemp("wheels"))
    builders = [WheelBuilder(str(each)) for each in (checkout, *checkout.glob("plugins/*"))]
    return {each.metadata.name: Path(*each.build(directory=folder)) for each in builders}


@pytest.fixture(scope="session")
def libraries(tmp_path_factory):
    """For each installer, a folder of links to this environment's third-party packages."""
    folders = {installer: tmp_path_factory.mktemp(installer) for installer in ("pip", "uv")}
    for each in Path(sysconfig.get_path("purelib")).iterdir():
        if "hermes" not in each.name:
            (folders["pip"] / each.name).symlink_to(each)
            if each.name != "pip":
                (folders["uv"] / each.name).symlink_to(each)
    return folders


class Index(SimpleHTTPRequestHandler):
    def log_request(self, *details):
        self.server.asked.append(self.path)

    def log_error(self, *details):
        """Keep quiet."""


@pytest.fixture
def index(tmp_path):
    """Serves `folder`. Every test fails if it was asked for one of our names."""
    folder = tmp_path / "index"
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Index, directory=folder)) as server:
        server.folder, server.asked = folder, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()
    assert not [path for path in server.asked if path.startswith("/simple/hermes")]


class Environment:
    """A virtual environment, with a home and a working directory of its own."""

    def __init__(self, folder, installer, libraries, index):
        self.installer, self.home = installer, folder / "home"
        self.bin, self.workspace = folder / "venv/bin", folder / "workspace"
        self.workspace.mkdir()
        venv.create(self.bin.parent, symlinks=True)
        (self.site,) = self.bin.parent.glob("lib/*/site-packages")
        (self.site / "libraries.pth").write_text(str(libraries[installer]))
        (self.bin / "uv").symlink_to(find_uv_bin())
        (self.bin / "git").symlink_to(shutil.which("git"))
        self.variables = {
            "PATH": f"{self.bin}{os.pathsep}{os.defpath}",
            "HOME": str(folder),
            "HERMES_HOST_HOME": str(self.home),
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PIP_INDEX_URL": f"{index.url}/simple",
            "PIP_NO_BUILD_ISOLATION": "0",  # pip reads 0 as "do not isolate"
            "UV_DEFAULT_INDEX": f"{index.url}/simple",
            "UV_NO_BUILD_ISOLATION": "1",
            "UV_NO_CONFIG": "1",
            "VIRTUAL_ENV": str(self.bin.parent),
        }

    def run(self, *command, status=0):
        done = subprocess.run(
            command, cwd=self.workspace, env=self.variables, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def install(self, *arguments):
        if self.installer == "pip":
            self.run("python", "-m", "pip", "install", "--no-compile", *arguments)
        else:  # uv does not see the linked libraries, and would fetch them
            self.run("uv", "pip", "install", "--no-deps", *arguments)

    def hermes(self, *arguments, status=0):
        """Run the installed command, and return its JSON."""
        return json.loads(self.run("hermes", *arguments, "--json", status=status).stdout)

    def installed(self):
        return {each.name.partition("-")[0] for each in self.site.glob("*.dist-info")}


@pytest.fixture
def installer():
    """Tests that depend on it override this. uv is the quicker."""
    return "uv"


@pytest.fixture
def empty(tmp_path, installer, libraries, index):
    return Environment(tmp_path, installer, libraries, index)


@pytest.fixture
def hosted(empty, wheels):
    """An environment with the host, installed from the folder that holds all the wheels."""
    empty.run("uv", "pip", "install", "--no-deps", wheels["hermes-host"])
    return empty
