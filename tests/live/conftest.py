"""A real llama.cpp server with a small model. What is missing fails the tests; nothing skips."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

import pytest

HERE = Path(__file__).parent
START_SECONDS = 120


@dataclass(frozen=True)
class Llama:
    url: str
    key: str
    context: int = 4096


@pytest.fixture(scope="session")
def live_cache(pytestconfig):
    folder = Path(os.environ.get("HERMES_LIVE_CACHE") or pytestconfig.rootpath / ".tox/live-cache")
    folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()


@pytest.fixture(scope="session")
def llama_program(live_cache):
    prefix = live_cache / "llama"
    program = Path(shutil.which("llama-server") or prefix / "bin/llama-server")
    if not program.exists():
        if not shutil.which("micromamba"):
            pytest.fail("put llama-server on PATH, or micromamba to install it", pytrace=False)
        build = "llama.cpp=*=cpu*" if sys.platform == "linux" else "llama.cpp"
        prepare("micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", build)
    return program


@pytest.fixture(scope="session")
def small_model(live_cache):
    weights = live_cache / "smollm2-135m-q8.gguf"
    if not weights.exists():
        prepare(sys.executable, HERE / "convert_model.py", live_cache / "hub", weights)
    return weights


@pytest.fixture(scope="session")
def llama(llama_program, small_model, tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = Llama(f"http://127.0.0.1:{port}/v1", secrets.token_hex(16))
    options = {
        "--model": small_model,
        "--host": "127.0.0.1",
        "--port": port,
        "--api-key": server.key,
        "--ctx-size": server.context,
        "--parallel": 1,
        "--threads": 1,  # more are slower on shared cores
        "--chat-template-file": HERE / "tools.jinja",
    }
    command = [llama_program, "--jinja", "--offline", "--no-webui"]
    command += [str(word) for pair in options.items() for word in pair]
    home = tmp_path_factory.mktemp("llama")
    log = home / "log"
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output, env={"HOME": str(home)}) as process,
    ):
        try:
            if not becomes_healthy(process, port):
                pytest.fail(f"llama-server did not start:\n{log.read_text()}", pytrace=False)
            yield server
        finally:
            process.kill()


def prepare(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    if done.returncode:
        shown = " ".join(map(str, command))
        pytest.fail(f"{shown} failed:\n{done.stdout}{done.stderr}", pytrace=False)


def becomes_healthy(process, port):
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), closing(HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
            connection.request("GET", "/health")
            if connection.getresponse().status == 200:
                return True
        time.sleep(0.1)
    return False
