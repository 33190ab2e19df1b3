"""A program that hangs, dies or floods is reported, and nothing of it stays."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from hermes_hookspecs import HermesError

BREED = "breed('family')"


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def survivors(hermes):
    def is_alive(pid):
        try:
            os.kill(pid, 0)
        except ProcessLookupError:
            return False
        return True

    return lambda: list(filter(is_alive, json.loads((hermes.user_home / "family").read_text())))


def test_a_server_ends_in_peace_and_its_children_go_too(hermes, connect, survivors):
    farewell = "print('bye', file=sys.stderr); open('saved', 'w')"
    with connect({"start": f"print('A banner'); {BREED}", "end": farewell}):
        assert len(survivors()) == 3
    assert survivors() == []
    assert (hermes.user_home / "saved").exists()


def test_one_that_dies_at_the_start_is_unwired_with_its_last_words(why_unwired, survivors, capfd):
    reason = why_unwired({"start": BREED + r"; sys.exit('\x1b[31mno\x07 database')"})
    assert "ended with status 1" in reason
    assert reason.endswith("its last output: no database")
    assert survivors() == []
    assert capfd.readouterr() == ("", "")


def test_one_that_hangs_at_the_start_is_killed(why_unwired, survivors):
    script = "trap '' TERM; echo [$$] > family; echo Log in first >&2; sleep 100"
    reason = why_unwired(command=["sh", "-c", script], start_seconds=1)
    assert "within start_seconds (1); its last output: Log in first" in reason
    assert survivors() == []


def test_a_call_that_hangs_fails_and_the_next_works(connect):
    with connect(call_seconds=0.7) as tools:
        with pytest.raises(HermesError, match=r"call_seconds \(0.7\); the call may still take"):
            tools["run"].run({"code": "hang()"})
        assert tools["run"].run({"code": ""}).ok


def test_one_that_dies_in_a_call_fails_every_later_call(configure, receipts, survivors):
    configure({"start": BREED})
    for receipt in receipts("os.write(2, b'out of memory'); os._exit(7)", "pass"):
        assert receipt.status == "failed"
        assert "status 7" in receipt.result
        assert "out of memory" in receipt.result
    assert survivors() == []


@pytest.mark.parametrize("piece", ["b'x' * 99_999", r"b'x\n' * 999"])
def test_one_that_floods_is_cut_off(configure, receipts, survivors, piece):
    configure({"start": BREED})
    (receipt,) = receipts(f"while True: os.write(1, {piece})")
    assert (receipt.status, "sent too much" in receipt.result) == ("failed", True)
    assert survivors() == []


def test_only_the_end_of_standard_error_is_kept_and_no_half_of_a_key(why_unwired):
    reason = why_unwired({"start": "sys.exit('noise ' * 500_000 + 'Q' * 600 + ' word' * 100)"})
    assert reason.endswith("its last output: …" + " word" * 100)


def test_a_key_that_it_prints_is_redacted(why_unwired, monkeypatch):
    monkeypatch.setenv("DATABASE", "hunter2-hunter2")
    script = {"start": "sys.exit('cannot use ' + os.environ['DATABASE'])"}
    assert why_unwired(script, pass_env=["DATABASE"]).endswith("cannot use [redacted]")


def test_leaving_ends_a_call_in_flight(hermes, connect, survivors):
    with ThreadPoolExecutor() as pool:
        with connect() as tools:
            call = pool.submit(tools["run"].run, {"code": f"{BREED}; hang()"})
            wait_until((hermes.user_home / "family").exists)
        assert "may have taken effect" in str(call.exception())
    assert survivors() == []
    with pytest.raises(HermesError):
        tools["run"].run({"code": ""})


@pytest.mark.parametrize(
    ("number", "moment"),
    [(signal.SIGINT, "start"), (signal.SIGINT, "call"), (signal.SIGKILL, "call")],
)
def test_nothing_outlives_an_interrupted_command(hermes, configure, survivors, number, moment):
    stall = f"{BREED}; hang()"
    configure({"start": stall} if moment == "start" else {"end": "hang()"})
    hermes.model.call("small_run", code=stall)
    command = [sys.executable, "-m", "hermes_host", "run", "ada", "--goal", "Try.", "--online"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_until((hermes.user_home / "family").exists)
        process.send_signal(number)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    wait_until(lambda: not survivors())


def test_a_program_that_speaks_only_the_newer_protocol_works(hermes, connect):
    code = """
import json, sys
kept = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
results = {
    "server/discover": {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}},
    "tools/list": {"tools": [{"name": "new", "inputSchema": {"type": "object"}}]},
}
for request in map(json.loads, sys.stdin):
    result = results.get(request["method"])
    reply = {"result": kept | result} if result else {"error": {"code": -32601, "message": "no"}}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""
    with connect(command=[sys.executable, "-IS", "-c", code]) as tools:
        assert list(tools) == ["new"]
