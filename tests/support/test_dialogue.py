import json
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, datetime

import pytest

from hermes_hookspecs import InvalidInput, LeftOut, Unreadable
from hermes_hookspecs.support.dialogue import Dialogue, key_by_id

START, LATER = datetime(2025, 1, 1, tzinfo=UTC), datetime(2025, 1, 2, tzinfo=UTC)
UUID = "11111111-2222-3333-4444-555555555555"


def test_words_are_joined_and_the_rest_is_accounted_for():
    pieces = ["one\n", LeftOut("tool call"), " ", "  two"]
    left_out, said = Dialogue("s", "Title", START).say(UUID, "assistant", None, pieces)
    assert left_out == LeftOut("tool call")
    assert (said.text, said.at, said.key, said.title) == ("one\n\n  two", START, UUID, "Title")


def test_a_message_with_nothing_in_it_is_counted():
    assert [*Dialogue("s", None, None).say("1", "user", None, [" "])] == [LeftOut("empty message")]


def test_a_short_id_is_not_trusted_to_be_unique():
    keys = {key_by_id("1", at, text) for at in (START, LATER) for text in ("yes", "no")}
    assert len(keys) == 4


# The formats that are built on these modules, each with the least that is one of its files.
TALK = {"mapping": {"mapping": 1}, "chat_messages": "chat_messages", "info": "projectHash"}
FILES = {
    "chatgpt": {"mapping": {"a": {"parent": None, "message": None}}, "title": "chat_messages"},
    "claude-web": {"uuid": "u", "chat_messages": [], "name": "mapping"},
    "gemini": {"sessionId": "s", "projectHash": "h", "messages": []},
    "opencode": {"info": {"id": "s", "projectID": "p", "time": {"created": 1}}, "messages": []},
    "claude": {"type": "user", "sessionId": "s", "uuid": "u", "message": {"content": "hi"}},
    "codex": {"type": "session_meta", "timestamp": "2025-01-01", "payload": {"id": "s"}},
    "messages": {"messages": [{"role": "user", "content": json.dumps(TALK)}]},
    "account": {"id": "user-1", "uuid": "u", "email": "someone@example.com"},
    "schema": {"id": "index", "mapping": {"properties": {"type": "text"}}, "info": {"id": "a"}},
    "talk": TALK,
}


@pytest.mark.parametrize("name", [*FILES][:4])
def test_a_format_takes_only_its_own_files_even_when_forced(hermes, name):
    for kind, value in FILES.items():
        for file, text in [("conversations.json", [value]), ("session-1.jsonl", value)]:
            hermes.write(f"{kind}/{file}", json.dumps(text) + "\n")
    hermes.write("binary/a.db", "").write_bytes(b"SQLite format 3\0" + bytes(range(256)) * 9)
    hermes.write("binary/a.json", "").write_bytes(b'{"mapping"\xff"info"\0"messages"]')
    hermes.write("empty/a.json", "")
    hermes.write("empty/b.json", "[]")
    host = hermes.host()
    transcript = host.plugins.supply(f"transcript:{name}")
    for source in host.sources(hermes.workspace):
        if source.path.parent.name == name:
            assert source.path.suffix != ".json" or transcript.recognises(source)
            continue
        assert not transcript.recognises(source), source.path
        with suppress(InvalidInput):
            assert {type(each) for each in transcript.read(source)} == {Unreadable}, source.path


def test_loading_the_formats_loads_no_database_library():
    modules = ", ".join(f"hermes_transcript_{name}".replace("-", "_") for name in [*FILES][:4])
    program = f"import sys, {modules}; sys.exit('sqlite3' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
