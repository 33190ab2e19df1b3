"""Carries the default plugins inside the host's wheel, so that no install asks an index for them.

Each is built as its own wheel and unpacked, metadata included, into one folder. The host puts that
folder last on `sys.path`: they are then ordinary entry points, and an installed copy takes over.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.builders.wheel import WheelBuilder


class BundlePlugins(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = TemporaryDirectory()
        unpacked = Path(self.scratch.name, "unpacked")
        for name in self.config["bundle"]:
            builder = WheelBuilder(str(Path(self.root, "plugins", name)))
            (wheel,) = builder.build(directory=self.scratch.name, versions=[version])
            with ZipFile(wheel) as archive:
                archive.extractall(unpacked)
        build_data["force_include"][str(unpacked)] = "hermes_host_defaults"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
