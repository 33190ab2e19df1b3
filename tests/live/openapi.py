"""GitHub's published description of its API. Import the fixture `description` to use it."""

import json
import re
import shutil
import tarfile
from tempfile import TemporaryDirectory

import pytest
from jsonschema import Draft4Validator, ValidationError, validators

from .conftest import prepare

VERSION = "24.0.0"


@pytest.fixture(scope="session")
def description(live_cache):
    file = live_cache / f"github-openapi-{VERSION}.json"
    if not file.exists():
        if not shutil.which("npm"):
            pytest.fail("put npm on PATH, to fetch GitHub's OpenAPI description", pytrace=False)
        with TemporaryDirectory(dir=live_cache) as folder:
            options = ["--pack-destination", folder, "--cache", folder, "--ignore-scripts"]
            prepare("npm", "pack", f"@octokit/openapi@{VERSION}", *options)
            with tarfile.open(f"{folder}/octokit-openapi-{VERSION}.tgz") as archive:
                wanted = next(m for m in archive if m.name.endswith("/api.github.com.json"))
                with open(f"{folder}/whole", "wb") as whole:
                    shutil.copyfileobj(archive.extractfile(wanted), whole)
            shutil.move(f"{folder}/whole", file)
    return Description(json.loads(file.read_bytes()))


class Description:
    """Finds faults. A request is a dictionary with method, path, query and body."""

    def __init__(self, document):
        self._document = document
        self._root = _Validator(document)

    def operation(self, request):
        # Links and redirects name a repository by its id, which the description leaves out.
        path = re.sub(r"^/repositories/\d+", "/repos/owner/name", request["path"])
        method = request["method"].lower()
        found = [
            template
            for template, operations in self._document["paths"].items()
            if method in operations
            and template[:6] == path[:6]
            and re.fullmatch(re.sub(r"{.*?}", "[^/]+", template.replace("{path}", ".*")), path)
        ]
        best = min(found, key=lambda template: template.count("{"), default=None)
        return self._document["paths"][best][method] if best else None

    def request_faults(self, request):
        if not (operation := self.operation(request)):
            return ["no such operation"]
        parameters = map(self._resolved, operation.get("parameters", ()))
        query = {each["name"]: each for each in parameters if each["in"] == "query"}
        schema = {
            "properties": {name: each["schema"] for name, each in query.items()},
            "required": [name for name, each in query.items() if each.get("required")],
        }
        given = {
            name: int(text) if name in ("page", "per_page") else text
            for name, text in request["query"].items()
        }
        body = operation.get("requestBody", {}).get("content", {}).get("application/json")
        body_schema = body["schema"] if body else {"type": "null"}
        return self._faults(schema, given) + self._faults(body_schema, request["body"])

    def reply_faults(self, request, status, body):
        if not (reply := self.operation(request)["responses"].get(str(status))):
            return [f"it never answers {status}"]
        content = self._resolved(reply)["content"]["application/json"]
        return self._faults(content["schema"], body)

    def _faults(self, schema, value):
        errors = self._root.evolve(schema=schema).iter_errors(value)
        return [f"{each.json_path}: {each.message[-200:]}" for each in errors]

    def _resolved(self, node):
        if "$ref" not in node:
            return node
        _, _, kind, name = node["$ref"].split("/")
        return self._document["components"][kind][name]


def _or_null(keyword):
    """OpenAPI adds `nullable` to JSON Schema."""

    def check(validator, wanted, value, schema):
        if value is not None or not schema.get("nullable"):
            yield from Draft4Validator.VALIDATORS[keyword](validator, wanted, value, schema)

    return check


def _properties(validator, properties, value, schema):
    """Stricter than the description, which would pass a misspelt or invented field."""
    yield from Draft4Validator.VALIDATORS["properties"](validator, properties, value, schema)
    known = {*properties, *schema.get("required", ())}
    if isinstance(value, dict) and (unknown := value.keys() - known):
        yield ValidationError(f"unknown fields: {sorted(unknown)}")


def _all_of(validator, parts, value, schema):
    """A field that one part does not know may be another's."""
    for error in _or_null("allOf")(validator, parts, value, schema):
        if error.path or len(parts) == 1 or not error.message.startswith("unknown fields"):
            yield error


_KEYWORDS = {each: _or_null(each) for each in ("type", "enum", "anyOf", "oneOf")}
_KEYWORDS |= {"properties": _properties, "allOf": _all_of}
_Validator = validators.extend(Draft4Validator, _KEYWORDS)
