"""Each suite must fail on a plugin that is broken in the way that one of its tests checks.

The plugins are the scaffolds. breaks/KIND.toml says what to replace in the source, and gives words
from the name of the test that must then fail.
"""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from hermes_hookspecs.testing import contracts
from hermes_host import Host
from hermes_host.plugins.plugin import KINDS

BREAKS = [
    (path.stem, each["fails"], each["replace"])
    for path in sorted(Path(__file__).with_name("breaks").glob("*.toml"))
    for each in tomllib.loads(path.read_text(encoding="utf-8"))["break"]
]


@pytest.fixture(scope="module")
def failures(tmp_path_factory):
    """Runs the test that must fail for each broken plugin, and gives those that did."""
    folder = tmp_path_factory.mktemp("broken")
    for number, (kind, _, edits) in enumerate(BREAKS):
        (source,) = Host(folder).plugins.new(kind, f"n{number}", folder).glob("*/__init__.py")
        for old, new in edits:
            assert old in source.read_text()
            source.write_text(source.read_text().replace(old, new))
    paths = " ".join(each.name for each in folder.iterdir())
    (folder / "pytest.ini").write_text(f"[pytest]\npythonpath = {paths}")
    chosen = " or ".join(f"(_n{n}.py and {words})" for n, (_, words, _) in enumerate(BREAKS))
    options = ["-q", "--tb=no", "-rf", "-k", chosen, f"--basetemp={folder / 'tmp'}"]
    command = [sys.executable, "-m", "pytest", *options]
    output = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    return re.findall(r"FAILED hermes-\w+-n(\d+)/\S+::(\w+)", output)


def test_each_break_fails_the_test_that_checks_it(hermes, failures):
    (bubblewrap,) = hermes.host().plugins.check("sandbox:bubblewrap")  # that scaffold needs it
    uncaught = [
        (kind, words)
        for number, (kind, words, *_) in enumerate(BREAKS)
        if not any(int(n) == number and words in test for n, test in failures)
        and (kind != "sandbox" or bubblewrap.level == "ok")
    ]
    assert uncaught == []


@pytest.mark.parametrize("kind", KINDS)
def test_each_test_of_each_suite_has_a_break(kind):
    suite = getattr(contracts, f"{kind.title()}Contract")
    common = suite.__base__ if kind == "connector" else object
    tests = [name for name in (*vars(suite), *vars(common)) if name.startswith("test_")]
    words = [each[1] for each in BREAKS if each[0] == kind]
    assert [test for test in tests if not any(each in test for each in words)] == []
