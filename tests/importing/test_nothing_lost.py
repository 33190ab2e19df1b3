import json
import resource
import signal
import subprocess
import sys
import time

import pytest

COUNT = 6_000  # several batches
COMMAND = [sys.executable, "-m", "hermes_host", "import", "chats", "--agent", "ada", "--write"]


@pytest.fixture(autouse=True)
def conversations(chat):
    for session in range(3):
        chat(*(f"walrus {session}x{n}" for n in range(COUNT // 3)), session=f"s{session}")


def assert_the_next_import_completes_it(hermes, imported):
    report = imported(agent="ada")
    assert report.new + report.known == COUNT
    lines = (hermes.home / "memory" / "transcript.jsonl").read_text().splitlines()
    ids = [json.loads(line)["id"] for line in lines if line.endswith("}")]
    assert len(ids) == len(set(ids)) == COUNT
    assert hermes.host().search("2x17", agent="ada")[0].text == "walrus 2x17"


@pytest.mark.parametrize("written", [0, 1, 1_000_000])
def test_after_a_kill(hermes, imported, written):
    store = hermes.home / "memory" / "transcript.jsonl"
    with subprocess.Popen(COMMAND) as process:
        while process.poll() is None and not (store.exists() and store.stat().st_size >= written):
            time.sleep(0.0005)
        process.kill()
    assert_the_next_import_completes_it(hermes, imported)


@pytest.mark.parametrize("room", [10_000, 1_000_000])
def test_after_a_full_disk(hermes, imported, room):
    def fill():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    done = subprocess.run(
        [COMMAND[0], "-B", *COMMAND[1:]], preexec_fn=fill, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert done.stderr.startswith(f"error: cannot use {hermes.home}/memory/transcript.jsonl: ")
    assert_the_next_import_completes_it(hermes, imported)


def test_after_four_at_once(hermes, imported):
    processes = [subprocess.Popen([*COMMAND, "--json"], stdout=subprocess.PIPE) for _ in range(4)]
    reports = [json.loads(process.communicate()[0]) for process in processes]
    assert sum(report["written"] for report in reports) == COUNT
    assert_the_next_import_completes_it(hermes, imported)
