"""The contract of a transcript. It also needs the fixture `sample`: a file with two messages."""

import shutil
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from hermes_hookspecs import InvalidInput, LeftOut, Said

from ..kit import Kit
from .common import PluginContract

_FOREIGN = (b"", b"\xff\xfe\0", b"[]", b'[{"a": 1}]', b'{"a": 1}\n{"a": 2}\n', b"[" * 100_000)


@dataclass
class Reading:
    """What a plugin made of some files."""

    said: list[Said] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    unreadable: list[str] = field(default_factory=list)

    @property
    def texts(self) -> list[tuple[str, str]]:
        return [(each.role, each.text) for each in self.said]


def read(hermes: Kit, plugin: str, path: Path) -> Reading:
    """Read all that the plugin recognises at or under the path. Nothing is redacted or stored."""
    host, reading = hermes.host(), Reading()
    transcript = host.plugins.supply(plugin)
    for source in filter(transcript.recognises, host.sources(path)):
        try:
            for item in transcript.read(source):
                if isinstance(item, Said):
                    reading.said.append(item)
                elif isinstance(item, LeftOut):
                    reading.left_out[item.reason] += item.count
                else:
                    reading.unreadable.append(item.reason)
        except InvalidInput as error:
            reading.unreadable.append(str(error))
    return reading


class TranscriptContract(PluginContract):
    def test_the_host_imports_each_message(self, hermes: Kit, plugin: str, sample: Path) -> None:
        """So no two have one key, each time has a zone, and no other plugin claims the file."""
        report = hermes.host().import_(sample, agent="ada")
        assert report.errors == []
        assert report.new == len(read(hermes, plugin, sample).said) >= 2

    def test_a_copy_elsewhere_reads_the_same(self, hermes: Kit, plugin: str, sample: Path) -> None:
        """So nothing but a title comes from the clock, or from the file's place."""
        copy = hermes.write(f"moved/{sample.name}", "")
        shutil.copy(sample, copy)
        there, here = (read(hermes, plugin, each).said for each in (copy, sample))
        for moved, original in zip(there, here, strict=True):
            assert replace(moved, title=original.title) == original

    def test_reading_changes_no_file(self, hermes: Kit, plugin: str, sample: Path) -> None:
        copy = Path(shutil.copy(sample, hermes.write(f"copy/{sample.name}", "")))
        before = hermes.files()
        read(hermes, plugin, copy)
        assert hermes.files() == before

    def test_foreign_files_are_not_recognised(self, hermes: Kit, plugin: str, sample: Path) -> None:
        file = hermes.write(f"foreign/notes{sample.suffix}", "")
        transcript = hermes.host().plugins.supply(plugin)
        for content in _FOREIGN:
            file.write_bytes(content)
            assert not any(map(transcript.recognises, hermes.host().sources(file)))

    def test_a_file_cut_short_is_no_crash(self, hermes: Kit, plugin: str, sample: Path) -> None:
        file, whole = hermes.write(f"cut/{sample.name}", ""), sample.read_bytes()
        for tenths in range(1, 10):
            file.write_bytes(whole[: len(whole) * tenths // 10])
            assert all(isinstance(each.text, str) for each in read(hermes, plugin, file).said)
