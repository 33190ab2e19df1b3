"""What the built distributions hold and declare."""

import ast
import shutil
import sys
import tarfile
import tomllib
from importlib.metadata import PathDistribution, packages_distributions
from zipfile import Path as ZipPath
from zipfile import ZipFile

import pytest
from hatchling.builders.sdist import SdistBuilder
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

# pydantic pins it exactly, so a version of our own could only conflict.
COMES_WITH = {"pydantic-core": "pydantic"}


@pytest.fixture
def project(checkout):
    return tomllib.loads((checkout / "pyproject.toml").read_text())


def files(wheel):
    with ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def needs(wheel, extra=""):
    with ZipFile(wheel) as archive:
        (info,) = (each for each in ZipPath(archive).iterdir() if each.suffix == ".dist-info")
        declared = map(Requirement, PathDistribution(info).requires)
    wanted = (
        each for each in declared if not each.marker or each.marker.evaluate({"extra": extra})
    )
    return {canonicalize_name(each.name): each.specifier for each in wanted}


def imports(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def floor(specifiers):
    return max([Version("0"), *(Version(s.version) for s in specifiers if s.operator == ">=")])


def test_the_host_s_dependencies_cover_the_bundled_plugins(project, wheels):
    host = needs(wheels["hermes-host"])
    for plugin in project["tool"]["hatch"]["build"]["targets"]["wheel"]["hooks"]["custom"][
        "bundle"
    ]:
        for name, wanted in needs(wheels[plugin]).items():
            if name != "hermes-host":
                assert name in host, f"{plugin} needs {name}"
                assert floor(host[name]) >= floor(wanted), f"{plugin} needs {name}{wanted}"
                assert {each for each in wanted if each.operator != ">="} <= set(host[name])


def test_every_third_party_import_is_declared(wheels):
    suppliers = packages_distributions()
    undeclared = set()
    for name, wheel in wheels.items():
        declared = {extra: needs(wheel, extra) for extra in ("", "testing")}
        for path, source in files(wheel).items():
            allowed = declared["testing" if "/testing/" in path else ""]
            for module in imports(source) if path.endswith(".py") else ():
                if module not in sys.stdlib_module_names and not module.startswith("hermes_"):
                    found = map(canonicalize_name, suppliers.get(module, [module]))
                    if not any(COMES_WITH.get(each, each) in allowed for each in found):
                        undeclared.add((name, module))
    assert not undeclared


def test_every_package_has_our_prefix_and_is_marked_as_typed(wheels):
    for wheel in wheels.values():
        paths = [path.removeprefix("hermes_host_defaults/") for path in files(wheel)]
        for top in {path.partition("/")[0] for path in paths}:
            assert top.startswith("hermes_")
            assert top.endswith(".dist-info") or f"{top}/py.typed" in paths


def test_the_sdist_holds_no_stray_files(checkout, sdist, tmp_path):
    untidy = shutil.copytree(checkout, tmp_path / "untidy")
    for stray in (".env", "notes.txt", "uv.lock", "plugins/.env", "hermes_host/__pycache__/a.pyc"):
        (untidy / stray).parent.mkdir(exist_ok=True)
        (untidy / stray).touch()
    (built,) = SdistBuilder(str(untidy)).build(directory=str(tmp_path))
    with tarfile.open(built) as archive, tarfile.open(sdist) as tidy:
        assert archive.getnames() == tidy.getnames()
        assert {name.split("/")[1] for name in archive.getnames()} == {
            *(".gitignore", "LICENSE", "PKG-INFO", "README.md", "hatch_build.py", "pyproject.toml"),
            *("docs", "hermes_host", "hookspecs", "plugins"),
        }


def test_the_import_rules_name_every_plugin(project, checkout):
    packages = {"hermes_host", *(each.name for each in checkout.glob("plugins/*/hermes_*"))}
    rules = project["tool"]["importlinter"]
    assert set(rules["root_packages"]) == {*packages, "hermes_hookspecs"}
    assert set(rules["contracts"][0]["layers"][0].split(" | ")) == packages
