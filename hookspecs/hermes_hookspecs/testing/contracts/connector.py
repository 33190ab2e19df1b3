"""The contract of a connector. Its tools are really called, so point its settings at a fake."""

from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from typing import Any

import pytest
from jsonschema import Draft202012Validator

from hermes_hookspecs import Connector, HermesError, Tool, ToolResult
from hermes_hookspecs.connectors import faults_of

from ..kit import Kit
from .common import PluginContract

_PLAUSIBLE = {"integer": 1, "number": 1, "boolean": False, "array": [], "object": {}}


class ConnectorContract(PluginContract):
    @pytest.fixture
    def tools(self, hermes: Kit, plugin: str) -> Iterator[list[Tool]]:
        connector: Connector = hermes.host().plugins.supply(plugin)
        with connector.connect() if connector.connect else nullcontext(()) as more:
            yield [*connector.tools, *more]

    def test_each_tool_has_a_name_a_description_and_an_effect(self, tools: list[Tool]) -> None:
        assert faults_of("its", tools) == []

    def test_each_schema_is_valid(self, tools: list[Tool]) -> None:
        schemas = Draft202012Validator(Draft202012Validator.META_SCHEMA)
        assert [e.message for tool in tools for e in schemas.iter_errors(tool.parameters)] == []

    def test_wrong_arguments_give_a_failed_result(self, tools: list[Tool]) -> None:
        for tool in tools:
            valid = _plausible(tool, "a.txt")
            attempts = [{}, *({**valid, key: [[{"a": None}]]} for key in _properties(tool))]
            for arguments in attempts:
                if not Draft202012Validator(tool.parameters).is_valid(arguments):
                    assert not _result(tool, arguments).ok, f"{tool.name} accepted {arguments}"

    def test_a_tool_that_reads_changes_nothing_and_reports_errors_as_results(
        self, hermes: Kit, tools: list[Tool]
    ) -> None:
        hermes.write("a.txt", "Some text.\n")
        before = hermes.files()
        for tool in tools:
            for text in ("a.txt", "no such thing", "") if tool.effect == "read" else ():
                assert isinstance(_result(tool, _plausible(tool, text)).text, str)
        assert hermes.files() == before

    def test_polling_reports_nothing_while_nothing_happens(self, hermes: Kit, plugin: str) -> None:
        connector: Connector = hermes.host().plugins.supply(plugin)
        assert bool(connector.events) == bool(connector.poll), "events and poll go together"
        if connector.poll:
            first = connector.poll(None)
            later = hermes.host().plugins.supply(plugin).poll(first.cursor)
            assert [*first.occurrences, *later.occurrences] == []


def _result(tool: Tool, arguments: Mapping[str, Any]) -> ToolResult:
    try:
        result = tool.run(arguments)
    except HermesError as error:
        return ToolResult(str(error), ok=False)
    assert isinstance(result, ToolResult)
    return result


def _properties(tool: Tool) -> dict[str, Any]:
    return dict(tool.parameters.get("properties", {}))


def _plausible(tool: Tool, text: str) -> dict[str, Any]:
    types = {key: str(schema.get("type")) for key, schema in _properties(tool).items()}
    required = tool.parameters.get("required", ())
    return {key: _PLAUSIBLE.get(types.get(key, ""), text) for key in required}
