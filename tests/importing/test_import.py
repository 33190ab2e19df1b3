import json
import os
import shutil
import subprocess
import sys
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import pytest

from hermes_hookspecs import InvalidInput, Said, hookimpl

SAMPLES = Path(__file__).parents[3] / "shared" / "samples"
KEY = "sk-ant-api03-" + "Zq8Lm2Xv9Rt4Yw7Nb1Kc5Hd3"


def counts(report):
    return report.sessions, report.new, report.known, report.written


def a_format(recognises=lambda source: True, read=lambda source: iter(())):
    transcript = SimpleNamespace(recognises=recognises, read=read)
    return SimpleNamespace(hermes_transcript=hookimpl(lambda: transcript))


def test_the_default_counts_and_changes_nothing(hermes, chat, imported):
    chat("one", "two")
    for expected in [(1, 2, 0, 0), (1, 0, 2, 0)]:
        before = hermes.files()
        assert counts(imported(write=False)) == expected
        assert hermes.files() == before
        imported()


def test_a_record_takes_all_from_its_source(chat, imported, stored):
    imported(chat("yes", "Sure?", "yes"))
    first, second, third = stored()
    assert (first.at, first.origin, first.confidence) == ("2023-11-14T22:13:20Z", "observed", 1)
    assert (first.role, second.role, third.text) == ("user", "assistant", "yes")
    assert first.associations == ("session:s1", "format:messages", "message:m0")


@pytest.mark.parametrize("write", [False, True])
def test_a_copy_in_the_same_import_is_counted_once(chat, imported, write):
    shutil.copy(chat("one", "two"), "chats/copy.jsonl")
    assert counts(imported(write=write)) == (1, 2, 2, 2 * write)


def test_only_what_is_new_is_added(chat, imported, stored):
    chat("one", "two")
    assert [counts(imported()) for _ in range(2)] == [(1, 2, 0, 2), (1, 0, 2, 0)]
    chat("one", "two", "three")
    assert counts(imported()) == (1, 1, 2, 1)
    assert counts(imported(shutil.move("chats", "moved"))) == (1, 0, 3, 0)
    assert counts(imported("moved", agent="other")) == (1, 3, 0, 3)
    assert len({record.id for record in stored()}) == 6


def test_an_unchanged_file_is_read_again_only_if_the_store_lost_it(hermes, imported):
    readings = []

    def read(source):
        readings.append(source.path.name)
        yield Said("k", "s", "user", "hello", None)

    hermes.use("transcript:mine", a_format(read=read))
    hermes.write("chats/a.txt", "x")
    assert [imported().written for _ in range(2)] == [1, 0]
    assert readings == ["a.txt"]
    shutil.rmtree(hermes.home / "memory")
    assert imported().written == 1


def test_a_source_that_reads_beside_itself_is_always_read(hermes, imported):
    def read(source):
        yield Said(text := source.on_disk().with_name("b").read_text(), "s", "user", text, None)

    hermes.use("transcript:mine", a_format(lambda source: source.path.name == "a", read))
    hermes.write("chats/a", "x")
    for text in ("one", "two"):
        hermes.write("chats/b", text)
        assert imported().written == 1


def test_secrets_are_redacted_and_counted(hermes, chat, imported, stored):
    report = imported(
        chat(f"Use {KEY}.", "Or postgres://me:hunter2x@db/app", session=KEY, path="a.jsonl")
    )
    assert report.redacted == 2
    assert stored()[0].text == "Use [redacted]."
    assert hermes.files_with(KEY) == hermes.files_with("hunter2x") == []


def test_a_very_long_message_is_cut_and_says_so(chat, imported, stored):
    report = imported(chat("word." * 300_000))
    assert report.skipped == {"end of a very long message": 1}
    assert stored()[0].text.endswith("[cut: the message has 1,500,000 characters]")


def test_a_bad_line_or_file_costs_only_itself_and_is_reported_each_time(hermes, chat, imported):
    first, second = chat("one", "two").read_text().splitlines()
    hermes.write("chats/s1.jsonl", f"{first}\n" + "oops\n" * 8 + f"{second}\n")
    hermes.write("chats/other.jsonl", '{"event": 1}\n')
    hermes.write("chats/notes.md", "# Notes")
    hermes.write("chats/export.json", 'Exporting…\n{"info": {"projectID": "a"}}')
    hermes.write("chats/empty.jsonl", "")
    for report in (imported(), imported()):
        assert (report.new + report.known, report.skipped["unreadable"]) == (2, 8)
        names = [Path(each.path).name for each in report.errors]
        assert names == ["export.json", "other.jsonl", *["s1.jsonl"] * 5]
        assert report.errors[2].reason == "line 2: it is not JSON"


@pytest.mark.parametrize(
    ("path", "options", "message"),
    [
        ("absent", {}, "there is no file or folder absent"),
        ("", {}, "there is no file or folder"),
        ("notes/a.txt", {}, r"a\.txt: its format is none of .*claude.*codex.*messages"),
        ("chats", {"model": "a/b"}, "--model is for --distill"),
        ("notes", {}, "holds no conversation"),
        ("chats", {"format": "mesages"}, "did you mean 'messages'"),
        ("chats", {"format": "codex"}, "holds no conversation in the formats codex"),
        ("chats", {"agent": "../x"}, "not a valid name"),
        ("chats", {"distill": True}, "needs --online"),
    ],
)
def test_a_wrong_request_stores_nothing(hermes, chat, imported, path, options, message):
    chat("one")
    hermes.write("notes/a.txt", "hello")
    before = hermes.files()
    with pytest.raises(InvalidInput, match=message):
        imported(path, **options)
    assert hermes.files() == before


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", '{"mapping": {}}'.encode("utf-16"), "save it as UTF-8"),
        ("a.json", b'[{"title": "a",}]', "it is not JSON"),
        ("a.jsonl", b'[{"role": "user", "content": "hi"}]', "it is a list; write one object"),
        ("a.jsonl", b'{\n"role": "user"}', "line 1: it is not JSON"),
        ("a.jsonl.gz", b"\x1f\x8b", "unpack it first"),
    ],
)
def test_a_file_of_no_format_is_told_why(imported, name, content, cause):
    Path(name).write_bytes(content)
    with pytest.raises(InvalidInput, match=cause):
        imported(name)


def test_several_paths_are_one_import(hermes, chat):
    one, two = chat("one", path="a/1.jsonl"), chat("two", session="s2", path="b/2.jsonl")
    assert counts(hermes.host().import_(one, two.parent, one, agent="ada")) == (2, 2, 0, 0)


def test_an_ambiguous_file_is_read_only_when_told_how(hermes, chat, imported):
    hermes.use("transcript:greedy", a_format())
    with pytest.raises(InvalidInput, match="could be greedy or messages; choose one with --format"):
        imported(chat("one"))
    assert imported(format="Messages").written == 1


def test_a_missing_or_disabled_plugin_is_named(hermes, imported):
    export = hermes.write("conversations.json", '[{"mapping": {}, "current_node": null}]')
    other, host = hermes.write("session.json", '{"projectHash": "a"}'), hermes.host()
    host.registry.plugins = [
        p for p in host.registry.plugins if p.name not in ("chatgpt", "gemini")
    ]
    with pytest.raises(
        InvalidInput, match="install hermes-transcript-chatgpt hermes-transcript-gem"
    ):
        host.import_(export, other, agent="ada")
    hermes.configure(disabled_plugins=["transcript:chatgpt"])
    with pytest.raises(InvalidInput, match="hermes plugin enable transcript:chatgpt"):
        imported(export)


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        ({"text": "hi"}, "it gave dict"),
        (Said("k", "s", "system", "hi", None), "role"),
        (Said("k", "s", "user", "hi", datetime(2030, 1, 1)), "without a zone"),
    ],
)
def test_a_careless_plugin_costs_only_its_own_file(hermes, chat, imported, item, cause):
    careless = a_format(lambda source: source.path.suffix == ".txt", lambda source: iter([item]))
    hermes.use("transcript:careless", careless)
    hermes.use("transcript:crashing", a_format(lambda source: 1 / 0))
    chat("one")
    hermes.write("chats/a.txt", "x")
    report = imported()
    assert (report.written, len(report.errors)) == (1, 1)
    assert "transcript:careless" in report.errors[0].reason
    assert cause in report.errors[0].reason
    assert ["ZeroDivisionError" in each for each in hermes.warnings] == [True]


def test_the_command_reports_and_says_how_to_bind(hermes, chat):
    chat("one", "two")
    dry = hermes.command("import", "chats", "--agent", "ada")
    assert "2 new messages" in dry.stdout
    assert ("--write" in dry.stderr, "no employee binds" in dry.stderr) == (True, True)
    hermes.employee("ada", memory={"substores": ["semantic"]})
    done = hermes.command("import", "chats", "--agent", "ada", "--write", "--json")
    expected = {"sessions": 1, "new": 2, "known": 0, "written": 2, "redacted": 0, "errors": []}
    assert done.json.items() >= expected.items()
    assert 'ada.toml, set: substores = ["semantic", "transcript"]\n' in done.stderr
    assert hermes.command("import", "chats", "--agent", "reviewer", "--write").stderr == ""


@pytest.mark.skipif(not SAMPLES.exists(), reason="the samples are not here")
def test_real_conversations_are_recalled_in_a_turn(hermes, turn):
    shutil.copytree(SAMPLES / "claude-code", hermes.user_home / ".claude")
    done = hermes.command(
        "import", "~/.claude/projects", "--agent", "reviewer", "--write", "--json"
    )
    assert (done.json["errors"], done.json["written"] > 100) == ([], True)
    hermes.model.reply("For performance.")
    turn("Why did we migrate to AudioWorklet?")
    sent = json.dumps(hermes.model.requests[0].body)
    assert "Let's also Migrate to AudioWorklet" in sent
    assert "moving audio processing off the main thread" in sent


@pytest.mark.skipif(not SAMPLES.exists(), reason="the samples are not here")
def test_all_samples_import_as_one_folder(imported):
    report = imported(shutil.copytree(SAMPLES, "samples"))
    assert (report.errors, len(report.formats)) == ([], 6)
    assert imported(shutil.move("samples", "moved")).new == 0


def test_what_was_brought_back_is_known_by_every_path(hermes, chat, imported):
    imported(file := chat("one", "two"))
    hermes.host().memory.forget(session="s1", write=True)
    assert imported().skipped == {"forgotten": 2}
    imported(file, include_forgotten=True)
    assert counts(imported()) == (1, 0, 2, 0)


def test_a_bad_file_beside_forgotten_ones_is_no_wrong_request(hermes, chat, imported):
    imported(chat("one"))
    hermes.host().memory.forget(session="s1", write=True)
    hermes.write("chats/other.jsonl", '{"event": 1}\n')
    report = imported()
    assert (report.skipped, len(report.errors)) == ({"forgotten": 1}, 1)


def test_a_terminal_shows_one_bar(chat):
    path, (screen, terminal) = chat("one", "two"), os.openpty()
    command = [sys.executable, "-m", "hermes_host", "import", path, "--agent", "ada"]
    subprocess.run(command, stdout=terminal, stderr=terminal, check=True)
    shown = os.read(screen, 10_000).decode()
    os.close(screen), os.close(terminal)
    assert ["100%" in line for line in shown.split("\n") if "reading" in line] == [True]
