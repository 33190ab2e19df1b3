"""What needs no srt. The live tests put the real one through the contract."""

import pytest

from hermes_hookspecs import Confinement, Unavailable


@pytest.fixture
def check(hermes, monkeypatch):
    monkeypatch.setenv("PATH", f"{hermes.workspace}:{hermes.user_home}")
    sandbox = hermes.host().plugins.supply("sandbox:srt")
    return lambda: sandbox.check(Confinement(hermes.workspace, {}))


def test_what_is_missing_is_named_with_the_line_that_installs_it(hermes, check):
    hermes.write("srt", "#!/bin/sh\n").chmod(0o755)  # a command could have written this one
    with pytest.raises(Unavailable, match=r"without srt, node.*npm install -g @anthropic-ai"):
        check()


def test_an_srt_that_runs_nothing_does_not_pass_for_working(hermes, check):
    for name in ("srt", "node", "bash", "which", "bwrap", "socat", "rg"):
        hermes.write(hermes.user_home / name, "#!/bin/sh\necho Bad settings >&2").chmod(0o755)
    with pytest.raises(Unavailable, match="the sandbox failed: Bad settings; run `npm install"):
        check()
