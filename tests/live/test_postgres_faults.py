"""The Postgres ledger, when connections break and the server restarts."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from select import select
from threading import Barrier, Event, Thread

import pytest

from hermes_hookspecs import Busy, HermesError, Selection, Unreachable
from hermes_hookspecs.testing.contracts.common import a_receipt, a_run
from hermes_postgres import database as database_module
from hermes_postgres.ledger import PostgresLedger

from .postgres import database, postgres, sql  # noqa: F401

# ruff: noqa: F811
pytestmark = pytest.mark.live
RUN = a_run("r1")


class Cable:
    """A way to the server that a test can cut."""

    def __init__(self, url, port):
        self._listener, self._port = socket.create_server(("127.0.0.1", 0)), port
        own = self._listener.getsockname()[1]
        self.url = url.replace(f":{port}/", f":{own}/") + "?sslmode=disable"
        self.unplugged = False
        self.cut_at = None  # bytes in a request, and whether it is lost, delivered or left open
        self.left_open = []
        self._ended = Event()
        self._threads = [Thread(target=self._serve)]
        self._threads[0].start()

    def close(self):
        self._ended.set()
        for each in self._threads:
            each.join()
        for each in (self._listener, *self.left_open):
            each.close()

    def _serve(self):
        while not self._ended.is_set():
            if select([self._listener], [], [], 0.05)[0]:
                self._threads.append(Thread(target=self._carry, args=self._listener.accept()[:1]))
                self._threads[-1].start()

    def _carry(self, client):
        address = "127.0.0.1", self._port
        with client, suppress(OSError), socket.create_connection(address) as server:
            while not (self.unplugged or self._ended.is_set()):
                ready = select([client, server], [], [], 0.05)[0]
                if not all(self._passed(each, client, server) for each in ready):
                    return

    def _passed(self, source, client, server):
        data = source.recv(1 << 16)
        if source is client and self.cut_at and self.cut_at[0] in data:
            (_, how), self.cut_at = self.cut_at, None
            if how == "delivered":
                server.sendall(data)
                server.recv(1 << 16)
            if how == "left open":
                self.left_open.append(server.dup())
            return False
        (server if source is client else client).sendall(data)
        return bool(data)


@pytest.fixture
def cable(database, postgres):
    made = Cable(database, postgres.port)
    yield made
    made.close()


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def locks(url):
    return len(sql(url, "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND granted"))


def test_nul_and_lone_surrogates_survive(database):
    ledger, odd = PostgresLedger(database), "a\0b \ud83d c\x010000 \\u0000 %s $1 é"
    run = replace(RUN, id=odd, employee=odd, subject=odd, goal=odd, state={odd: [odd]})
    receipt = replace(a_receipt(1, odd), arguments={odd: odd})
    with ledger.hold(odd):
        ledger.save(replace(run, status="running"))
        ledger.save_receipt(odd, receipt)
        assert ledger.swap(replace(run, status="running"), run)
    ledger.update(odd, odd, lambda old: odd)
    ledger.update(odd, odd, lambda old: old * 2)
    assert ledger.newest(Selection(odd, subject=odd), 1) == [replace(run, receipts=(receipt,))]
    assert ledger.entries(odd, odd) == [(odd, odd, odd * 2)]


def test_reading_makes_no_table_and_many_may_make_them_at_once(database):
    ledger, together = PostgresLedger(database), Barrier(8)
    assert (ledger.get("r1"), ledger.is_held("r1"), ledger.purge()) == (None, False, None)
    assert sql(database, "SELECT to_regnamespace('hermes')") == [(None,)]

    def save(number):
        together.wait()
        PostgresLedger(database).save(a_run(str(number)))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(save, range(8)))
    assert len(ledger.newest(Selection(), 20)) == 8


def test_a_newer_format_is_refused(database):
    PostgresLedger(database).save(RUN)
    sql(database, "UPDATE hermes.format SET version = 9")
    with pytest.raises(HermesError, match="has format 9"):
        PostgresLedger(database).get("r1")


def test_one_connection_holds_many_names_for_many_threads(database):
    ledger, together = PostgresLedger(database), Barrier(6)

    def work(number):
        with ledger.hold(str(number)):
            together.wait()
            ledger.update("s", "n", lambda text: str(int(text or 0) + 1))

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))
    own = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database()"
    own += " AND backend_type = 'client backend'"
    assert (ledger.entries("s", "n"), len(sql(database, own)) - 1) == ([("s", "n", "6")], 1)


@pytest.mark.parametrize("how", ["lost", "delivered", "left open"])
def test_an_update_and_a_swap_without_an_answer_happen_once(cable, how):
    ledger = PostgresLedger(cable.url)
    with ledger.hold("r1"):
        ledger.save(RUN)
        cable.cut_at = b"COMMIT", how
        ledger.update("s", "n", lambda text: str(int(text or 0) + 1))
        assert cable.cut_at is None
        cable.cut_at = b"COMMIT", how
        assert ledger.swap(RUN, replace(RUN, answer="new"))
        assert cable.cut_at is None
        assert not ledger.swap(RUN, replace(RUN, answer="newer"))
    assert (ledger.entries("s", "n"), ledger.get("r1").answer) == ([("s", "n", "1")], "new")


@pytest.mark.parametrize("has_let_go", [False, True])
def test_a_run_that_was_taken_over_takes_no_more_from_its_old_holder(cable, database, has_let_go):
    old, new = PostgresLedger(cable.url), PostgresLedger(database)
    with old.hold("r1"), old.hold("r2"):
        old.save(RUN)
        cable.unplugged = True
        eventually(lambda: not new.is_held("r1"))
        taken = new.hold("r1")
        taken.__enter__()
        if has_let_go:
            taken.__exit__(None, None, None)
        cable.unplugged = False
        for write in (
            lambda: old.save_receipt("r1", a_receipt(1)),
            lambda: old.save(replace(RUN, answer="stale")),
            lambda: old.swap(RUN, replace(RUN, answer="stale")),
        ):
            with pytest.raises(Busy, match="taken over"):
                write()
        old.save(a_run("r2"))
        assert (new.is_held("r2"), old.is_held("r1")) == (True, not has_let_go)
    assert (new.get("r1"), new.is_held("r1")) == (RUN, not has_let_go)
    taken.__exit__(None, None, None)


def test_a_worker_gets_its_name_back_by_itself(cable, database):
    worker, other = PostgresLedger(cable.url), PostgresLedger(database)
    with worker.hold("worker one"):
        cable.unplugged = True
        eventually(lambda: not other.is_held("worker one"))
        with other.hold("worker one"):
            cable.unplugged = False
        eventually(lambda: other.is_held("worker one"))


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_a_restart_is_waited_out_and_robs_nobody(cable, database, postgres, mode):
    worker, other = PostgresLedger(cable.url), PostgresLedger(database)
    with worker.hold("r1"), ThreadPoolExecutor() as pool:
        cable.unplugged = True
        postgres.stop(mode)
        saving = pool.submit(worker.save, RUN)
        postgres.start()
        try:
            assert other.is_held("r1")
            with pytest.raises(Busy), other.hold("r1"):
                pass
            assert not saving.done()
        finally:
            cable.unplugged = False
        saving.result()
        eventually(lambda: locks(database) == 1)
    assert (other.get("r1"), other.is_held("r1")) == (RUN, False)


def test_a_holder_that_does_not_come_back_after_a_restart_is_given_up(cable, database, postgres):
    other = PostgresLedger(database)
    with PostgresLedger(cable.url).hold("r1"):
        cable.unplugged = True
        postgres.restart()
    assert other.is_held("r1")
    sql(database, "UPDATE hermes.lives SET since = since - interval '10 s'")
    sql(database, "UPDATE hermes.holds SET taken = taken - interval '10 s'")
    assert not other.is_held("r1")


def test_the_server_gives_up_a_silent_machine_within_twenty_seconds(database):
    names = "tcp_keepalives_idle", "tcp_keepalives_interval", "tcp_keepalives_count"
    session = database_module.Database(database)
    idle, interval, count = (
        int(session.run(lambda name=name: session.rows(f"SHOW {name}"))[0][0]) for name in names
    )
    assert 0 < idle + interval * count <= 20


def test_a_wrong_address_or_password_is_named_and_the_password_is_not(
    hermes, database, postgres, cable, monkeypatch
):
    monkeypatch.setattr(database_module, "FIRST_SECONDS", 0)
    cable.unplugged = True
    wrong = {
        "password authentication failed": database.replace(postgres.password, "Wr0ngword"),
        'database "absent" does not exist': postgres.url("absent"),
        "server closed the connection": cable.url,
    }
    for cause, url in wrong.items():
        monkeypatch.setenv("HERMES_POSTGRES_URL", url)
        with pytest.raises(Unreachable, match=cause) as caught:
            hermes.host().log.newest()
        assert not any(word in str(caught.value) for word in ("Wr0ngword", postgres.password))


def test_a_turn_whose_run_was_taken_over_starts_no_tool_call(hermes, cable, database, monkeypatch):
    monkeypatch.setenv("HERMES_POSTGRES_URL", cable.url)
    hermes.employee("ada", connectors=["workspace"], permissions={"allow": ["workspace_write"]})
    hermes.model.call("workspace_write", path="a.txt", content="a")
    other = PostgresLedger(database)

    def take_over(event):
        if type(event).__name__ == "TurnStarted":
            cable.unplugged = True
            eventually(lambda: not other.is_held(event.run.id))
            with other.hold(event.run.id):
                cable.unplugged = False

    run = hermes.host().run("ada", "Write.", online=True, on_event=take_over)
    assert (run.status, "taken over" in run.reason) == ("failed", True)
    assert not (hermes.workspace / "a.txt").exists()
    assert other.get(run.id).status == "running"
