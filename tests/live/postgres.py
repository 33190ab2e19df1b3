"""A real Postgres. To use it, import the fixtures `postgres` and `database`.

A benchmark uses the class: `with Postgres.running(cache) as server: url = server.new_database()`.
"""

import os
import pwd
import secrets
import socket
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg
import pytest


class Postgres:
    """A server on loopback, with the default settings and a password."""

    def __init__(self, prefix, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.password = f"pw{secrets.token_hex(8)}"
        self.data, self.log = folder / "data", folder / "log"
        self._options = {"cwd": folder, "env": {"HOME": str(folder), "PATH": os.defpath}}
        if os.getuid() == 0:  # Postgres refuses to be root
            user = pwd.getpwnam("nobody")
            self._options |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
            os.chown(folder, user.pw_uid, user.pw_gid)
        self._programs = prefix / "bin"
        (secret := folder / "password").write_text(self.password)
        secret.chmod(0o644)
        login = ["--username=postgres", "--auth=scram-sha-256", f"--pwfile={secret}"]
        self._run("initdb", "--encoding=UTF8", "--no-sync", *login)

    @classmethod
    @contextmanager
    def running(cls, cache):
        """Install Postgres into the folder `cache`, unless it is there, and run a new server."""
        with TemporaryDirectory(prefix="postgres-", dir=None if os.getuid() else "/tmp") as folder:
            # Nobody else may enter root's cache, and a copy would still look for its files there.
            prefix = Path(cache if os.getuid() else folder).resolve() / "postgres"
            if not (prefix / "bin/initdb").exists():
                create = ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge"]
                subprocess.run([*create, "postgresql"], check=True, timeout=900)
            server = cls(prefix, Path(folder))
            try:
                server.start()
                yield server
            finally:
                with suppress(RuntimeError):
                    server.stop("immediate")

    def start(self):
        options = f"-p {self.port} -k '' -h 127.0.0.1"
        self._run("pg_ctl", "start", "--wait", f"--log={self.log}", f"--options={options}")

    def stop(self, mode="fast"):
        """The mode "immediate" is as good as a crash."""
        self._run("pg_ctl", "stop", "--wait", f"--mode={mode}")

    def restart(self, mode="fast"):
        self.stop(mode)
        self.start()

    def url(self, database="postgres"):
        return f"postgresql://postgres:{self.password}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """Make an empty database, and return its URL."""
        name = f"hermes_{secrets.token_hex(4)}"
        sql(self.url(), f"CREATE DATABASE {name}")
        return self.url(name)

    def _run(self, program, *arguments):
        command = [self._programs / program, f"--pgdata={self.data}", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, **self._options)
        if done.returncode:
            log = self.log.read_text()[-2000:] if self.log.exists() else ""
            raise RuntimeError(f"{program} failed:\n{done.stdout}{done.stderr}{log}")


def sql(url, statement, *values):
    """Run one statement on a connection of its own, and return its rows."""
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, values or None)
        return cursor.fetchall() if cursor.description else []


@pytest.fixture(scope="session")
def postgres(live_cache):
    with Postgres.running(live_cache) as server:
        yield server


@pytest.fixture
def database(postgres, hermes, monkeypatch):
    """The URL of an empty database. It is in HERMES_POSTGRES_URL, and the home is set to use it."""
    url = postgres.new_database()
    monkeypatch.setenv("HERMES_POSTGRES_URL", url)
    hermes.configure(ledger="postgres", substore="postgres")
    yield url
    sql(postgres.url(), f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")
