"""The contract of a sandbox. It is tried on scratch files, and on servers of its own."""

import os
import select
import socket
from collections.abc import Callable
from dataclasses import replace
from threading import Event
from typing import Any

import pytest

from hermes_hookspecs import Command, Confinement, HermesError, Ran, Unavailable

from ..kit import Kit
from .common import PluginContract

type Run = Callable[..., Ran]
_COMMAND = Command([], seconds=60, output_bytes=2000)


class SandboxContract(PluginContract):
    @pytest.fixture
    def run(self, hermes: Kit, plugin: str) -> Run:
        """Runs a line of bash in the workspace. Keywords change the confinement."""
        sandbox = hermes.host().plugins.supply(plugin)
        usual = Confinement(hermes.workspace, {"PATH": os.defpath}, [hermes.workspace])

        def run(line: str, command: Command = _COMMAND, **changes: Any) -> Ran:
            confinement = replace(usual, **changes)
            sandbox.check(confinement)
            ran: Ran = sandbox.run(replace(command, arguments=["bash", "-c", line]), confinement)
            return ran

        return run

    def test_it_passes_input_output_and_the_exit_code(self, run: Run) -> None:
        ran = run("cat; echo 'twö' >&2; echo $((1 + 2)); exit 7", replace(_COMMAND, stdin=b"one\n"))
        assert ran == Ran(7, "one\ntwö\n3\n")

    def test_long_output_keeps_its_start_and_its_end(self, run: Run) -> None:
        output = run("echo first; seq 50000; echo last").output
        assert (output[:6], output[-5:]) == ("first\n", "last\n")
        assert len(output) < _COMMAND.output_bytes + 100

    def test_its_own_failure_is_no_exit_code(self, hermes: Kit, run: Run) -> None:
        with pytest.raises(HermesError):
            run("true", folder=hermes.workspace / "missing")

    def test_only_the_given_variables_and_files_are_seen(
        self, hermes: Kit, run: Run, monkeypatch: pytest.MonkeyPatch
    ) -> None:
        monkeypatch.setenv("KEPT_OUT", "private")
        outside = hermes.write(hermes.user_home / "diary", "private")
        line = f'cat "{outside}"; echo "$KEPT_OUT $GIVEN" > ~/a; cp ~/a $TMPDIR/b; cat $TMPDIR/b'
        output = run(line, environment={"PATH": os.defpath, "GIVEN": "it's here"}).output
        assert "it's here" in output
        assert "private" not in output

    def test_only_what_is_writable_changes(self, hermes: Kit, run: Run) -> None:
        rules, out = hermes.write("[out]/in/rules", "kept"), hermes.workspace / "[out]"
        before = hermes.files()
        line = "for f in new '[out]/new' '[out]/in/rules'; do echo x > \"$f\"; done"
        run(f"{line}; cd '[out]'; mv in moved; rm -r in", writable=[out], protected=[rules])
        assert hermes.files() == before | {out / "new": b"x\n"}

    def test_what_is_hidden_is_neither_read_nor_replaced(self, hermes: Kit, run: Run) -> None:
        hidden = [hermes.write("a/b/key", "private"), hermes.write("c/d/key", "private").parent]
        before = hermes.files()
        line = "cat a/b/key c/d/key; echo x | tee a/b/key c/d/key; mv a e; mv c f; rm -r a c"
        assert "private" not in run(line, writable=[hermes.workspace], hidden=hidden).output
        assert hermes.files() == before

    def test_there_is_no_network(self, run: Run) -> None:
        with socket.create_server(("127.0.0.1", 0)) as server:
            assert run(f"echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}").exit_code
            assert not _is_ready(server, 0)

    def test_hosts_are_let_through_or_refused_in_advance(self, run: Run) -> None:
        with socket.create_server(("127.0.0.1", 0)) as allowed:
            with socket.create_server(("127.0.0.1", 0)) as other:
                hosts = [f"127.0.0.1:{each.getsockname()[1]}" for each in (allowed, other)]
                try:
                    run(f"curl -m 2 http://{hosts[0]} http://{hosts[1]}", hosts=hosts[:1])
                except Unavailable:
                    return
                assert not _is_ready(other, 0)
            assert _is_ready(allowed, 0)

    def test_it_stops_at_the_limit_and_when_told_to(self, run: Run) -> None:
        (stop := Event()).set()
        for command in (replace(_COMMAND, seconds=0.05), replace(_COMMAND, stop=stop)):
            ran = run("trap '' TERM; sleep 3", command)
            assert ran.stopped
            assert ran.exit_code

    def test_no_process_is_left(self, hermes: Kit, run: Run) -> None:
        os.mkfifo(pipe := hermes.workspace / "pipe")
        with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as reader:
            line = "exec 3> pipe; set -m; sleep 5 > /dev/null 2>&1 &"  # in a group of its own
            assert run(line, writable=[hermes.workspace]).exit_code == 0
            assert _is_ready(reader, 1), "a process still holds the pipe open"


def _is_ready(source: Any, seconds: float) -> bool:
    return bool(select.select([source], [], [], seconds)[0])
