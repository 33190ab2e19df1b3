import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT.parent / "shared" / "samples" / "claude-code"


@pytest.fixture(scope="module")
def replay():
    if not SAMPLES.is_dir():
        pytest.skip("the sample conversations are not here")
    command = [sys.executable, ROOT / "benchmarks" / "claims.py", SAMPLES, "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def test_over_95_percent_of_planted_specifics_are_caught(replay):
    assert replay["caught"] > 0.95 * replay["answers"], replay["missed"]


def test_no_more_is_flagged_than_the_docs_say(replay):
    assert replay["answers_flagged"] <= 8, replay["flags"]
    assert replay["specifics_flagged"] <= 14, replay["flags"]
