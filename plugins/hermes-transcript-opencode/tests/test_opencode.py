import json
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hermes_hookspecs.testing.contracts.transcript import TranscriptContract, read

PLUGIN = "transcript:opencode"
SAMPLES = Path(__file__).parents[4] / "shared/samples/opencode"
START = 1_770_000_000_000
SESSION = {"id": "ses_1", "projectID": "p", "directory": "/src/loom", "time": {"created": START}}
SCHEMA = """PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
    CREATE TABLE session (id, parent_id, directory, title, revert, time_created);
    CREATE TABLE message (id, session_id, time_created, data);
    CREATE TABLE part (id, message_id, data);
    CREATE VIEW account AS SELECT no_such_function();"""  # so reading it would fail


def message(number, *parts, **info):
    """Odd numbers are the person's."""
    role, time = "user" if number % 2 else "assistant", START + number
    times = {"created": time} | ({} if number % 2 else {"completed": time})
    parts = [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts]
    return {
        "info": {"id": f"msg_{number}", "role": role, "time": times} | info,
        "parts": [part | {"id": f"prt_{number}_{n}"} for n, part in enumerate(parts)],
    }


def as_export(folder, session, messages):
    path = folder / "session.json"
    path.write_text(json.dumps({"messages": messages, "info": session}, indent=2))
    return path


def as_storage(folder, session, messages):
    files = {f"session/p/{session['id']}": session}
    for each in messages:
        files[f"message/{session['id']}/{each['info']['id']}"] = each["info"]
        files |= {f"part/{each['info']['id']}/{part['id']}": part for part in each["parts"]}
    for name, value in files.items():
        (path := folder / f"storage/{name}.json").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(value))
    return folder / "storage"


def as_database(folder, session, messages):
    def data(value):
        return json.dumps({key: each for key, each in value.items() if key != "id"})

    (path := folder / "opencode.db").unlink(missing_ok=True)
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript(SCHEMA)
        about = [session.get(key) for key in ("id", "parentID", "directory", "title")]
        revert = json.dumps(session["revert"]) if "revert" in session else None
        database.execute("INSERT INTO session VALUES (?,?,?,?,?,?)", [*about, revert, START])
        for info, parts in (each.values() for each in reversed(messages)):
            row = info["id"], session["id"], info["time"].get("created"), data(info)
            database.execute("INSERT INTO message VALUES (?,?,?,?)", row)
            rows = [(part["id"], info["id"], data(part)) for part in reversed(parts)]
            database.executemany("INSERT INTO part VALUES (?,?,?)", rows)
    return path


LAYOUTS = [as_export, as_storage, as_database]
TALK = [message(1, "yes"), message(2, "Warp", "Weft"), message(3, "yes")]


def texts(reading):
    return [each.text for each in reading.said]


@pytest.fixture(params=LAYOUTS)
def session(hermes, request):
    def read_session(*messages, **about):
        return read(hermes, PLUGIN, request.param(hermes.workspace, SESSION | about, messages))

    return read_session


class TestContract(TranscriptContract):
    @pytest.fixture
    def plugin(self):
        return PLUGIN

    @pytest.fixture(params=[as_export, as_database])
    def sample(self, hermes, request):
        return request.param(hermes.workspace, SESSION, TALK)


def test_messages_come_in_order_of_time_and_parts_in_order_of_id(session):
    reading = session(message(1, "yes", id="msg_9"), TALK[1], title="New session - 2026-02-02")
    assert reading.texts == [("user", "yes"), ("assistant", "Warp\n\nWeft")]
    first = reading.said[0]
    assert (first.session, first.id, first.title) == ("ses_1", "msg_9", "/src/loom")
    assert first.at == datetime(2026, 2, 2, 2, 40, 0, 1000, UTC)
    assert session(*TALK, title="Weaving").said[0].title == "Weaving"


def test_what_is_not_dialogue_is_counted(session):
    made = [{"type": "text", "text": "x", flag: True} for flag in ("synthetic", "ignored")]
    kinds = ["step-start", "reasoning", "tool", "subtask", "hologram"]
    reading = session(
        message(1, "Mine", *made, {"type": "file"}, summary={"diffs": []}),
        message(2, *({"type": kind, "text": "x"} for kind in kinds)),
        message(3, {"type": "compaction"}),
        message(4, "So far we wove.", summary=True),
        message(6, error={"name": "APIError"}),
    )
    assert texts(reading) == ["Mine"]
    once = ["attachment", "bookkeeping", "reasoning", "tool call", "prompt to a subagent"]
    counts = dict.fromkeys([*once, "unknown type", "error notice"], 1)
    assert reading.left_out == counts | {"injected context": 2, "recap": 2}


def test_a_shell_escape_is_kept_as_it_was_typed(session):
    notice = {"type": "text", "text": "The following tool was executed by the user"}
    call = {"type": "tool", "state": {"input": {"command": "ls"}, "output": "loom.py"}}
    assert texts(session(message(1, notice | {"synthetic": True}), message(2, call))) == ["!ls"]


def test_a_subagent_was_not_prompted_by_a_person(session):
    one, other = (session(*TALK, id=id, parentID="ses_0") for id in ("ses_1", "ses_2"))
    assert [(each.role, each.speaker) for each in one.said] == [("assistant", "subagent")]
    assert one.left_out == {"prompt to a subagent": 2}
    assert one.said[0].key != other.said[-1].key


def test_what_was_undone_stays_out(session):
    reading = session(*TALK, revert={"messageID": "msg_2"})
    assert (texts(reading), reading.left_out) == (["yes"], {"abandoned branch": 2})
    assert texts(session(*TALK, revert={"messageID": "msg_2", "partID": "prt_2_1"})) == [
        "yes",
        "Warp",
    ]


def test_a_reply_waits_until_it_is_complete_or_another_follows(session):
    growing = message(2, {"type": "step-start"}, "Wa", time={"created": START + 2})
    reading = session(TALK[0], growing, TALK[2])
    assert (texts(reading), reading.left_out) == (["yes", "yes"], {"unfinished message": 1})
    assert texts(session(TALK[0], growing, TALK[2], message(4, "Ok"))) == ["yes", "Wa", "yes", "Ok"]


def test_a_bad_message_costs_only_itself(session):
    reading = session(TALK[0], message(2, "x", role=7), message(3, "\udcb2"))
    assert (texts(reading), len(reading.unreadable)) == (["yes", "\ufffd"], 1)


def test_three_layouts_and_a_fork_add_each_message_once(hermes):
    def new(path):
        return hermes.host().import_(path, agent="ada", write=True).new

    assert [new(layout(hermes.workspace, SESSION, TALK)) for layout in LAYOUTS] == [3, 0, 0]
    copies = [each | {"info": each["info"] | {"id": f"msg_f{n}"}} for n, each in enumerate(TALK)]
    fork = [*copies, message(4, "Forked")]
    assert new(as_export(hermes.workspace, SESSION | {"id": "ses_2"}, fork)) == 1
    assert new(as_storage(hermes.workspace, SESSION, [*TALK, message(5, "yes")])) == 1


@settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.tuples(st.sampled_from([None, START]), st.sampled_from(["yes", "y es"]))))
def test_no_two_messages_share_a_key_whatever_their_times(hermes, said):
    talk = [message(1, text, id=f"m{n}", time={"created": t}) for n, (t, text) in enumerate(said)]
    reading = read(hermes, PLUGIN, as_export(hermes.workspace, SESSION, talk))
    assert len({each.key for each in reading.said if each.at}) == len(said)


def test_an_export_cut_short_keeps_its_whole_messages(hermes):
    cut = hermes.write("cut.json", json.dumps({"info": SESSION, "messages": TALK})[:-9])
    reading = read(hermes, PLUGIN, cut)
    assert (texts(reading), len(reading.unreadable)) == (["yes", "Warp\n\nWeft"], 1)


def test_an_id_cannot_lead_out_of_the_storage_folder(hermes):
    storage = as_storage(hermes.workspace, SESSION, TALK[:1])
    hermes.write("outside/a.json", '{"type": "text", "text": "private"}')
    hermes.write(storage / "message/ses_1/b.json", '{"id": "../../outside", "role": "user"}')
    reading = read(hermes, PLUGIN, storage)
    assert (texts(reading), len(reading.unreadable)) == (["yes"], 1)


WRITER = """import sqlite3, sys
database = sqlite3.connect(sys.argv[1], isolation_level=None)
database.execute('''INSERT INTO part VALUES ('z', 'msg_3', '{"type":"text","text":"recent"}')''')
print(flush=True)
sys.stdin.read()"""


@contextmanager
def kept_open(path):
    command, pipe = [sys.executable, "-IS", "-c", WRITER, path], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as writer:
        writer.stdout.readline()
        yield


@pytest.mark.parametrize("copied", [None, ["", "-wal"], ["", "-wal", "-shm"]], ids=str)
def test_rows_in_the_log_are_read_and_no_byte_changes(hermes, copied):
    with kept_open(path := as_database(hermes.workspace, SESSION, TALK)):
        folder = hermes.write("an odd #folder?/notes", "").parent if copied else path.parent
        for suffix in copied or ():
            shutil.copy(f"{path}{suffix}", folder / f"Renamed.DB{suffix}")
        before = hermes.files()
        folder.chmod(0o500)
        assert texts(read(hermes, PLUGIN, folder))[-1] == "yes\n\nrecent"
        folder.chmod(0o700)
        assert hermes.files() == before


@pytest.mark.parametrize(
    ("change", "kept", "reports"),
    [
        ("CREATE TABLE session_v2 AS SELECT 1", 3, 1),
        ("CREATE TABLE session_message AS SELECT 'ses_2' AS session_id", 3, 1),
        ("CREATE TABLE session_message AS SELECT 'ses_1' AS session_id", 3, 0),
        ("CREATE TABLE session_v2 (id); DROP TABLE message", 0, 1),
    ],
)
def test_sessions_of_version_2_are_reported(hermes, change, kept, reports):
    with closing(sqlite3.connect(path := as_database(hermes.workspace, SESSION, TALK))) as database:
        database.executescript(change)
    reading = read(hermes, PLUGIN, path)
    assert len(reading.said) == kept
    assert ["OpenCode 2" in reason for reason in reading.unreadable] == [True] * reports


def test_a_damaged_database_is_reported(hermes):
    path = as_database(hermes.workspace, SESSION, TALK)
    path.write_bytes(path.read_bytes().replace(b"CREATE TABLE part", b"CREATE TA\xffLE part"))
    assert "the database cannot be read" in read(hermes, PLUGIN, path).unreadable[0]


def test_a_packed_database_asks_to_be_unpacked(hermes):
    with zipfile.ZipFile(packed := hermes.workspace / "a.zip", "w") as archive:
        archive.write(as_database(hermes.workspace, SESSION, TALK), "opencode.db")
    assert "unpack it" in read(hermes, PLUGIN, packed).unreadable[0]


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the real sessions are absent")
def test_real_sessions(hermes):
    reading = read(hermes, PLUGIN, shutil.copytree(SAMPLES, hermes.workspace / "copy"))
    speakers = [each.speaker or each.role for each in reading.said]
    assert speakers == ["user", "assistant", "subagent", "user", "assistant"]
    assert (reading.left_out["tool call"], reading.left_out["unknown type"]) == (12, 0)
    assert reading.unreadable == []
