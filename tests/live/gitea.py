"""A real Gitea. To use it, import the fixtures `gitea_program`, `gitea` and `repository`."""

import json
import os
import pwd
import secrets
import shutil
import socket
import subprocess
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from .conftest import START_SECONDS, prepare

SCOPES = {
    "bot": "all",  # the owner
    "ada": "write:issue,write:repository",  # a collaborator
    "guest": "write:issue,read:repository",  # anyone
}
CONFIG = """
RUN_USER = {user}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
BATCH_LENGTH = 1
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[log]
LEVEL = warn
"""


@dataclass(frozen=True)
class Gitea:
    port: int
    tokens: dict

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def api(self, method, path, body=None, user="bot"):
        headers = {
            "authorization": f"Bearer {self.tokens[user]}",
            "content-type": "application/json",
        }
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=30)) as connection:
            connection.request(method, f"/api/v1/{path}", body and json.dumps(body), headers)
            response = connection.getresponse()
            data = response.read()
        assert response.status < 300, data
        return json.loads(data or "null")


@dataclass(frozen=True)
class Repository:
    """A repository of one test's own. It is the origin of the test's workspace."""

    gitea: Gitea
    name: str
    folder: Path

    def api(self, method, path, body=None, user="bot"):
        return self.gitea.api(method, f"repos/{self.name}/{path}".rstrip("/"), body, user)

    def git(self, *arguments):
        command = ["git", "-c", "user.name=Ada", "-c", "user.email=ada@example.com", *arguments]
        return subprocess.check_output(command, cwd=self.folder, text=True).strip()

    def push(self, branch, message):
        """Commit all that is in the workspace, and return the hash once Gitea knows the branch."""
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        login = f"http://x-access-token:{self.gitea.tokens['bot']}@127.0.0.1:{self.gitea.port}"
        self.git("push", "--quiet", f"{login}/{self.name}.git", f"HEAD:refs/heads/{branch}")
        eventually(lambda: not self.api("GET", "")["empty"])
        return self.git("rev-parse", "HEAD")


def eventually(condition):
    """Wait for work that Gitea does in the background."""
    deadline = time.monotonic() + START_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "Gitea did not get there in time"
        time.sleep(0.1)


@pytest.fixture(scope="session")
def gitea_program(live_cache):
    program = live_cache / "gitea/bin/gitea"
    if not program.exists():
        if not shutil.which("micromamba"):
            pytest.fail("put micromamba on PATH, to install Gitea", pytrace=False)
        prepare(
            "micromamba", "create", "-y", "-p", program.parents[1], "-c", "conda-forge", "gitea"
        )
    return program


@pytest.fixture(scope="session")
def gitea(gitea_program):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # Gitea refuses to be root, and nobody else may enter root's cache or pytest's folders.
    is_root = os.getuid() == 0
    user = pwd.getpwnam("nobody") if is_root else pwd.getpwuid(os.getuid())
    with TemporaryDirectory(prefix="gitea-", dir="/tmp" if is_root else None) as folder:
        config, log = Path(folder, "app.ini"), Path(folder, "output")
        config.write_text(CONFIG.format(user=user.pw_name, port=port))
        environment = {"HOME": folder, "USER": user.pw_name, "PATH": os.environ["PATH"]}
        options = {"cwd": folder, "env": environment, "text": True}
        if is_root:
            options |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
            gitea_program = shutil.copy(gitea_program, folder)
            for path in (folder, config, gitea_program):
                os.chown(path, user.pw_uid, user.pw_gid)
        command = [gitea_program, "-w", folder, "-c", config]
        server = Gitea(port, _make_users(command, options))
        with (
            log.open("w") as output,
            subprocess.Popen([*command, "web"], stdout=output, stderr=output, **options) as process,
        ):
            try:
                eventually(lambda: process.poll() is not None or _answers(server))
                assert process.poll() is None, f"Gitea did not start:\n{log.read_text()}"
                yield server
            finally:
                process.kill()


@pytest.fixture
def repository(gitea, hermes, monkeypatch):
    """An empty repository with two labels, and the github connector set up for its owner."""
    name = gitea.api("POST", "user/repos", {"name": f"shop-{secrets.token_hex(3)}"})["full_name"]
    made = Repository(gitea, name, hermes.workspace)
    made.api("PUT", "collaborators/ada", {"permission": "write"})
    for label in ("bug", "area/ui"):
        made.api("POST", "labels", {"name": label, "color": "#ededed"})
    made.git("init", "--quiet", "--initial-branch", "main")
    made.git("remote", "add", "origin", f"{gitea.url}/{name}.git")
    monkeypatch.setenv("GITEA_TOKEN", gitea.tokens["bot"])
    hermes.use("connector:github", base_url=f"{gitea.url}/api/v1", token_env="GITEA_TOKEN")
    return made


def _make_users(command, options):
    def run(line):
        return subprocess.check_output([*command, *line.split()], timeout=START_SECONDS, **options)

    run("migrate")
    for name in SCOPES:
        details = f"--email {name}@example.invalid --random-password --must-change-password=false"
        run(f"admin user create --username {name} {details}")
    token = "admin user generate-access-token --raw --username {} --scopes {}"
    return {name: run(token.format(name, SCOPES[name])).split()[-1] for name in SCOPES}


def _answers(server):
    with suppress(OSError):
        return server.api("GET", "version")
    return False
