import json
import subprocess
import sys
import time

import pytest

from hermes_hookspecs.testing.contracts.substore import a_record, ids
from hermes_memory_jsonl.store import JsonlSubstore

OPENING = """
import sys
from pathlib import Path
from hermes_hookspecs import Record
from hermes_memory_jsonl.store import JsonlSubstore
store = JsonlSubstore(Path(sys.argv[1]), writable=True)
"""
APPEND = """
for batch in range(20):
    ids = (str(batch * 50 + n) for n in range(50))
    store.append([Record(n, "ada", "semantic", None, "walrus " * 50, "stated", 1.0) for n in ids])
    print(flush=True)
"""
READ = """
while True:
    print(len(store.search(["walrus"], ["ada"], 5).problems), flush=True)
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "semantic.jsonl"


def start(path, script):
    command = [sys.executable, "-c", OPENING + script, path]
    return subprocess.Popen(command, stdout=subprocess.PIPE, env={})


def test_writers_that_are_killed_leave_a_store_that_the_others_complete(path):
    *doomed, last = [start(path, APPEND) for _ in range(4)]
    for number, writer in enumerate(doomed):
        with writer:
            writer.stdout.readline()
            time.sleep(0.007 * number)
            writer.kill()
    last.communicate()
    stored = [record.id for record in JsonlSubstore(path, writable=True).scan(None, None)]
    assert (last.returncode, stored) == (0, [str(n) for n in range(1000)])


def test_a_reader_never_sees_half_an_append(path):
    store, problems = JsonlSubstore(path, writable=True), []
    with start(path, APPEND) as writer:
        while writer.poll() is None:
            problems += store.newest(None, 1).problems
    assert (problems, ids(store.newest(None, 1))) == ([], ["999"])
    assert len([json.loads(line) for line in path.read_bytes().splitlines()]) == 1000


def test_a_busy_reader_does_not_put_removed_words_back(path):
    store = JsonlSubstore(path, writable=True)
    store.append([a_record("kept", "walrus")])
    with start(path, READ) as reader:
        try:
            for _ in range(8):
                store.append([a_record("gone", "quokka")])
                assert reader.stdout.readline() == b"0\n"
                assert store.remove(["gone"]) == 1
                search = ["grep", "-rls", "quokka", path.parent]  # its files come and go
                assert subprocess.run(search, capture_output=True).stdout == b""
        finally:
            reader.kill()
