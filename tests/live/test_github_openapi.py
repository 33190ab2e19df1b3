"""The GitHub connector's requests, and its fake's replies, against GitHub's own description."""

import json
import os
import subprocess
import sys

import pytest

from .openapi import description  # noqa: F401

# ruff: noqa: F811
pytestmark = pytest.mark.live

COMMENT = {"method": "POST", "path": "/repos/a/b/issues/1/comments", "query": {}}


@pytest.fixture(scope="module")
def traffic(pytestconfig, tmp_path_factory):
    """Each distinct exchange of the connector's own tests."""
    folder = tmp_path_factory.mktemp("traffic")
    file = folder / "traffic.jsonl"
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-pno:cacheprovider", "plugins/hermes-connector-github"],
        cwd=pytestconfig.rootpath,
        env={"PATH": os.environ["PATH"], "HOME": str(folder), "GITHUB_FAKE_TRAFFIC": str(file)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    exchanges = (json.loads(line) | {"headers": None} for line in file.read_text().splitlines())
    return list({repr(each): each for each in exchanges}.values())


def faults_in(traffic, find):
    return sorted({f"{e['method']} {e['path']}: {fault}" for e in traffic for fault in find(e)})


def test_every_request_is_one_that_github_describes(description, traffic):
    assert faults_in(traffic, description.request_faults) == []


def test_every_reply_of_the_fake_is_one_that_github_describes(description, traffic):
    def find(request):
        reply = request["reply"]
        return description.reply_faults(request, reply["status"], reply["body"])

    # A scripted reply is a mishap that a test asked for, such as a broken proxy's.
    assert faults_in([each for each in traffic if not each["reply"]["scripted"]], find) == []


def test_these_are_all_the_writes(description, traffic):
    writes = (each for each in traffic if each["method"] != "GET")
    assert {description.operation(each)["operationId"] for each in writes} == {
        *("issues/create", "issues/create-comment", "issues/update"),
        *("issues/add-labels", "issues/remove-label", "pulls/create", "pulls/create-review"),
    }


@pytest.mark.parametrize(
    "mistake",
    [
        {"path": "/repos/a/b/issues/1/remarks"},
        {"query": {"limit": "5"}},
        {"body": {"body": None}},
        {"body": {"body": "Hi", "title": "Hi"}},
    ],
)
def test_the_check_finds_a_wrong_request(description, mistake):
    right = COMMENT | {"body": {"body": "Hi"}}
    assert description.request_faults(right) == []
    assert description.request_faults(right | mistake)


@pytest.mark.parametrize("status", [200, 201])
def test_the_check_finds_a_wrong_reply(description, status):
    assert description.reply_faults(COMMENT, status, {"id": 1})
