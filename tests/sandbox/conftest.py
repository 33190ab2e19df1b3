import os
import subprocess

import pytest

from hermes_hookspecs.support.patterns import plain_pattern
from hermes_host.sandbox.shell import ConfinedShell
from hermes_host.workspace import Folder

CHOSEN = os.environ.get("HERMES_TEST_SANDBOX")


@pytest.fixture
def sandbox(hermes):
    """Skips without bubblewrap. HERMES_TEST_SANDBOX, which the live tests set, names another."""
    (finding,) = hermes.host().plugins.check(f"sandbox:{CHOSEN or 'bubblewrap'}")
    if finding.level != "ok":
        (pytest.fail if CHOSEN else pytest.skip)(finding.text)
    hermes.configure(sandbox=CHOSEN or "bubblewrap")
    return CHOSEN or "bubblewrap"


@pytest.fixture
def folder(hermes):
    def make(paths=("**",), protected=(), root=None):
        patterns = [plain_pattern(each) for each in paths]
        return Folder(root or hermes.workspace, hermes.home, patterns, protected)

    return make


@pytest.fixture
def shell(hermes, sandbox, folder):
    return lambda **options: ConfinedShell(hermes.host(), folder(**options))


@pytest.fixture
def sh(shell):
    """Runs a line in a new shell, and gives its output."""
    return lambda line, **options: shell(**options).run(line, 60).output


@pytest.fixture
def outside(hermes):
    """Runs a line as the user would, in no sandbox."""
    hermes.write(hermes.user_home / ".gitconfig", "[user]\nname = Ada\nemail = ada@example.invalid")

    def run(line):
        done = subprocess.run(line, shell=True, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
