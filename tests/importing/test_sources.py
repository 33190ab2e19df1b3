import os
import zipfile
from compression import zstd
from pathlib import Path

import pytest

from hermes_hookspecs import InvalidInput
from hermes_host.importing import sources


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return Path(path)


def names(hermes, path):
    return [str(each.path.relative_to(hermes.workspace)) for each in hermes.host().sources(path)]


def test_every_packing_gives_the_same_records(hermes, chat, imported):
    plain = chat("olá", "two").read_bytes()
    Path("a.jsonl.zst").write_bytes(b"".join(map(zstd.compress, plain.splitlines(True))))
    Path("B.JSONL").write_bytes(b"\xef\xbb\xbf" + plain.replace(b"\n", b"\r\n\r\n"))
    zipped("Export.ZIP", {"deep/a.jsonl": plain, "__MACOSX/._a.jsonl": b"\0", "../b.png": b"\0"})
    imported()
    for path in ("a.jsonl.zst", "B.JSONL", "Export.ZIP"):
        report = imported(path)
        assert (report.known, report.new, report.errors) == (2, 0, [])


def test_a_plain_file_wins_over_its_packed_twin(hermes):
    hermes.write("in/a.jsonl", "plain")
    hermes.write("in/a.jsonl.zst", "packed")
    assert [each.head for each in hermes.host().sources("in")] == [b"plain"]


def test_secrets_pipes_and_the_home_are_never_offered(hermes):
    for name in ("auth.json", ".credentials.json", "oauth_creds.json", ".git/a.json", "b/c.json"):
        hermes.write(f"in/{name}", "{}")
    hermes.write(hermes.home / "memory" / "transcript.jsonl", "{}")
    Path("in/home").symlink_to(hermes.home)
    os.mkfifo("in/pipe.jsonl")
    zipped("in/a.zip", {"x/auth.json": "{}"})
    assert names(hermes, "in") == ["in/b/c.json"]


def test_links_are_followed_once(hermes):
    hermes.write("elsewhere/a.jsonl", "")
    Path("in").mkdir()
    for name, target in {"out": "../elsewhere", "loop": ".", "dead": "nowhere"}.items():
        Path("in", name).symlink_to(target)
    assert names(hermes, "in") == ["in/out/a.jsonl"]


def test_damaged_packing_costs_only_itself(hermes, chat, imported):
    plain = chat("one").read_bytes()
    Path("chats/cut.zip").write_bytes(zipped("whole.zip", {"a.jsonl": plain}).read_bytes()[:-30])
    hermes.write("chats/junk.jsonl.zst", "no frame")
    zipped("chats/outer.zip", {"inner.zip": Path("whole.zip").read_bytes()})
    report = imported()
    faulty = sorted(Path(each.path).name for each in report.errors)
    assert (report.written, faulty) == (1, ["cut.zip", "inner.zip", "junk.jsonl.zst"])


def test_a_packed_file_that_is_cut_short_is_reported(chat, imported):
    plain = chat(*(os.urandom(500).hex() for _ in range(1000))).read_bytes()
    Path("a.jsonl.zst").write_bytes(zstd.compress(plain)[:-50_000])
    report = imported("a.jsonl.zst")
    assert 0 < report.written < 1000
    assert report.errors or report.skipped["unfinished last line"]


def test_a_bomb_is_refused_at_the_limit(hermes):
    Path("a.jsonl.zst").write_bytes(zstd.compress(b"\n" * (sources.ALWAYS_UNPACKED + 1)))
    (source,) = hermes.host().sources("a.jsonl.zst")
    with source.open() as stream, pytest.raises(InvalidInput, match="unpacks to more than"):
        stream.read(sources.ALWAYS_UNPACKED + 1)


def test_a_zip_that_admits_to_being_a_bomb_is_not_unpacked(hermes, imported):
    with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.jsonl", b"a" * (sources.ALWAYS_UNPACKED + 1))
    (source,) = hermes.host().sources("a.zip")
    with pytest.raises(InvalidInput, match="unpacks to more than"):
        assert source.head


def test_endless_blank_lines_are_given_up(imported):
    Path("a.jsonl.zst").write_bytes(zstd.compress(b"\n" * 10**6))
    with pytest.raises(InvalidInput, match="100,000 blank lines"):
        imported("a.jsonl.zst")


def test_a_zip_is_opened_once_for_all_its_members(hermes):
    archive = zipped("a.zip", {"a.jsonl": "one", "b.jsonl": "two"})
    members = list(hermes.host().sources(archive))
    archive.unlink()
    assert [each.head for each in members] == [b"one", b"two"]
