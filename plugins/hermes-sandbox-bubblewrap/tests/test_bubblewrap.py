import os
import sys

import pytest

from hermes_hookspecs import Confinement, Unavailable
from hermes_hookspecs.testing.contracts import SandboxContract

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap needs Linux")


class TestContract(SandboxContract):
    @pytest.fixture
    def plugin(self, hermes):
        (finding,) = hermes.host().plugins.check("sandbox:bubblewrap")
        if finding.level == "warning":
            pytest.skip(finding.text)
        return "sandbox:bubblewrap"


@pytest.fixture
def check(hermes):
    sandbox = hermes.host().plugins.supply("sandbox:bubblewrap")
    return lambda **more: sandbox.check(Confinement(hermes.workspace, {}, **more))


@pytest.fixture
def bwrap(hermes, monkeypatch):
    """Makes a script the only program on PATH."""

    def install(path, script):
        (program := hermes.write(path, f"#!/bin/sh\n{script}")).chmod(0o755)
        monkeypatch.setenv("PATH", str(program.parent))
        return program

    return install


@pytest.mark.parametrize(
    ("complaint", "remedy"),
    [
        ("bwrap: Unknown option --disable-userns", "0.8 or later"),
        ("bwrap: setting up uid map: Permission denied", "user namespaces.*run `sudo"),
    ],
)
def test_it_is_tried_once_and_a_fault_comes_with_its_remedy(
    hermes, bwrap, check, complaint, remedy
):
    tries = hermes.user_home / "tries"
    bwrap(hermes.user_home / "bin/bwrap", f"echo >> {tries}; echo {complaint} >&2; exit 1")
    for _ in range(2):
        with pytest.raises(Unavailable, match=f"{complaint}.*{remedy}"):
            check()
    assert tries.read_text() == "\n"


def test_a_program_that_a_command_could_have_written_is_never_run(
    hermes, bwrap, check, monkeypatch
):
    ran, user = hermes.user_home / "ran", hermes.user_home
    planted = bwrap("tools/bwrap", f"echo > {ran}")
    bwrap(user / "venv/bin/bwrap", f"echo > {ran}")
    hermes.write(user / "venv/pyvenv.cfg", "")
    (user / "linked").symlink_to(planted.parent)
    (user / "bwrap").symlink_to(planted)
    folders = [planted.parent, "tools", user / "linked", user, user / "venv/bin"]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    with pytest.raises(Unavailable, match="apt-get install bubblewrap"):
        check()
    assert not ran.exists()


def test_hosts_are_left_to_srt(check):
    with pytest.raises(Unavailable, match='sandbox = "srt"'):
        check(hosts=["127.0.0.1:9"])
