"""Which tools a server gives, and what their results say."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from hermes_hookspecs import InvalidInput, Unavailable
from hermes_hookspecs.connectors import faults_of
from hermes_hookspecs.testing.contracts import ConnectorContract

OBJECT = {"type": "object"}


@pytest.fixture
def plugin(hermes):
    command = [sys.executable, "-IS", str(Path(__file__).with_name("small_server.py")), "{}"]
    return hermes.use("connector:mcp", command=command, trust_hints=True)


class TestContract(ConnectorContract):
    """All that the host relies on."""


def listing(*tools):
    return {"pages": [{"tools": list(tools)}]}


@pytest.mark.parametrize(
    ("settings", "effects"),
    [
        ({}, {"run": "write", "look": "write"}),
        ({"trust_hints": True}, {"run": "write", "look": "read"}),
        ({"read_only": ["run"]}, {"run": "read", "look": "write"}),
        ({"tools": ["look"]}, {"look": "write"}),
        ({"tools": []}, {}),
    ],
)
def test_the_settings_decide_what_is_taken_and_what_only_reads(connect, settings, effects):
    with connect(**settings) as tools:
        assert {name: tool.effect for name, tool in tools.items()} == effects


def test_a_hint_alone_does_not_let_a_tool_run(hermes, configure):
    configure()
    hermes.model.call("small_look", at="x").call("small_run", code="pass").reply("Done.")
    run = hermes.host().run("ada", "Try it.", online=True)
    assert [receipt.status for receipt in run.receipts] == ["denied", "ok"]


@pytest.mark.parametrize("key", ["tools", "read_only"])
def test_a_mistyped_tool_is_an_error_with_the_real_names(why_unwired, key):
    reason = why_unwired(**{key: ["lok"]})
    assert f"{key} under [connectors.small] names lok" in reason
    assert reason.endswith("run, look")


def test_every_name_becomes_usable_whatever_the_order(connect):
    names = ["a.b", "a_b", "a/b", "get.user", "x" * 70, "x" * 71, "ação"]
    seen = []
    for order in (names, names[::-1]):
        with connect(listing(*({"name": name, "inputSchema": OBJECT} for name in order))) as tools:
            assert faults_of("small", list(tools.values())) == []
            seen.append({tool.run({}).text.split()[0]: verb for verb, tool in tools.items()})
    assert seen[0] == seen[1]
    assert seen[0].keys() == set(names)
    assert (seen[0]["a_b"], seen[0]["get.user"]) == ("a_b", "get_user")


def test_all_pages_are_read_even_if_they_go_round(connect):
    pages = [{"tools": [{"name": f"t{n}"}], "nextCursor": str((n + 1) % 3)} for n in range(3)]
    with connect({"pages": pages}) as tools:
        assert list(tools) == ["t0", "t1", "t2"]


def test_a_tool_that_cannot_be_used_says_why_and_costs_no_other(connect):
    broken = {
        "list": {"type": "array"},
        "typo": {"properties": {"a": {"type": "strng"}}},
        "remote": {"properties": {"a": {"$ref": "http://127.0.0.1:9/schema"}}},
    }
    entries = [{"name": name, "inputSchema": schema} for name, schema in broken.items()]
    with connect(listing(*entries, 7, {"name": "fine", "annotations": 3})) as tools:
        assert faults_of("small", list(tools.values())) == []
        assert tools["fine"].run({}).text == "fine was called"
        for name in [*broken, "unnamed"]:
            with pytest.raises(Unavailable, match=f"'{name}' has a broken schema|without a name"):
                tools[name].check()
            with pytest.raises(Unavailable):
                tools[name].run({})


def test_the_host_reports_such_a_tool_as_unwired(why_unwired):
    reason = why_unwired(listing({"name": "odd", "inputSchema": {"type": "array"}}))
    assert reason == "the server's tool 'odd' has a broken schema: it does not describe an object"


@pytest.mark.parametrize(
    ("schema", "right", "wrong"),
    [
        ({"anyOf": [{"required": ["a"]}, {"required": ["b"]}]}, {"b": 1}, {}),
        (
            {
                "$schema": "http://json-schema.org/draft-07/schema#",
                "properties": {"a": {"items": [{"type": "string"}]}},
            },
            {"a": ["x"]},
            {"a": [1]},
        ),
    ],
)
def test_a_schema_that_models_refuse_is_described_and_still_enforced(connect, schema, right, wrong):
    with connect(listing({"name": "odd", "inputSchema": schema})) as tools:
        assert tools["odd"].parameters == {"type": "object", "properties": {}}
        assert '"a"' in tools["odd"].description
        assert tools["odd"].run(right).ok
        with pytest.raises(InvalidInput, match="wrong arguments"):
            tools["odd"].run(wrong)


def test_references_are_followed_and_patterns_are_left_to_the_server(connect):
    word = {"type": "string", "pattern": r"^\p{L}+$"}
    schema = {"$defs": {"word": word}, "properties": {"a": {"$ref": "#/$defs/word"}}}
    with connect(listing({"name": "t", "inputSchema": schema})) as tools:
        assert tools["t"].run({"a": "é"}).ok
        with pytest.raises(InvalidInput, match=r"\$\.a: 1 is not of type 'string'"):
            tools["t"].preview({"a": 1})


def words(text):
    return {"type": "text", "text": text}


IMAGE = {"type": "image", "mimeType": "image/png", "data": "QUJD" * 1000}
RESULTS = [
    ({"content": [words("a"), words("b")]}, "a\nb"),
    ({"content": []}, "[the server gave no content]"),
    ({"content": [words("cut \ud83d")]}, "cut \ufffd"),
    ({"content": [], "structuredContent": {"n": 1}}, '{"n": 1}'),
    ({"content": [words("One.")], "structuredContent": {"id": 7}}, 'One.\n{"id": 7}'),
    ({"content": [words('{"id":7}')], "structuredContent": {"id": 7}}, '{"id":7}'),
    ({"content": [words("a")], "structuredContent": {"content": "a"}}, "a"),
    (
        {"content": [IMAGE], "structuredContent": {"data": IMAGE["data"]}},
        '[image: image/png, about 3,000 bytes, not shown]\n{"data": "[not shown]"}',
    ),
    (
        {"content": [{"type": "audio", "mimeType": "audio/wav", "data": "QUJD"}]},
        "[audio: audio/wav, about 3 bytes, not shown]",
    ),
    (
        {
            "content": [
                {"type": "resource", "resource": {"uri": "file:///a", "text": "A."}},
                {"type": "resource", "resource": {"uri": "file:///b", "blob": "QUJD"}},
                {"type": "resource_link", "uri": "file:///c", "name": "c"},
            ]
        },
        "[resource file:///a]\nA.\n[resource file:///b: binary, about 3 bytes, not shown]\n"
        "[link to c at file:///c]",
    ),
]


def test_results_become_text(connect):
    with connect() as tools:
        for result, expected in RESULTS:
            assert tools["run"].run({"code": f"result = {result!a}"}).text == expected


def test_errors_are_failed_receipts_and_the_server_goes_on(configure, receipts):
    configure()
    refusal = f"result = json.loads({json.dumps({'content': [words('No.')], 'isError': True})!r})"
    refused, raised, garbled, fine = receipts(refusal, "int('x')", "result = {'content': 1}", "")
    assert (refused.status, refused.result) == ("failed", "No.")
    assert (raised.status, garbled.status, fine.status) == ("failed", "failed", "ok")
    assert "cannot: invalid literal" in raised.result


def test_calls_run_side_by_side(connect):
    with connect() as tools, ThreadPoolExecutor() as pool:
        results = pool.map(tools["run"].run, [{"code": "meeting.wait()"}] * 2)
        assert [result.text for result in results] == ["done", "done"]
