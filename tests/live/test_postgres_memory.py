"""Memory in Postgres: what the contract cannot see, and the copy from a home and back."""

import random
from dataclasses import replace

import pytest

from hermes_hookspecs import HermesError, Record
from hermes_hookspecs.testing.contracts.common import a_receipt, a_run
from hermes_hookspecs.testing.contracts.substore import a_record, ids
from hermes_postgres import postings
from hermes_postgres.copying import Tally, copy
from hermes_postgres.ledger import PostgresLedger
from hermes_postgres.substore import PostgresSubstore

from .postgres import database, postgres, sql  # noqa: F401

# ruff: noqa: F811
pytestmark = pytest.mark.live


@pytest.fixture
def local(hermes, database):
    hermes.configure(ledger="sqlite", substore="jsonl")
    return _opened(hermes)


@pytest.fixture
def shared(hermes, database):
    hermes.configure(ledger="postgres", substore="postgres")
    return _opened(hermes)


def _opened(hermes):
    hermes.model  # noqa: B018
    hermes.employee("ada", memory={"substores": ["episodic", "semantic"]})
    host = hermes.host()
    assert host.config
    return host


def recalling(hermes, host):
    hermes.model.reply("It is the quokka.")
    run = host.run("ada", "What is our mascot?", online=True)
    assert "quokka" in run.prompt
    return run


def everything(host):
    records = [list(host.memory.store(name).scan(None)) for name in host.memory.substores()]
    return records, list(host.log.scan()), host.log.shelf("s", int).all()


def files_with(postgres, url, word):
    sql(url, "CHECKPOINT")
    ((oid,),) = sql(url, "SELECT oid FROM pg_database WHERE datname = current_database()")
    return [file for file in (postgres.data / f"base/{oid}").iterdir() if word in file.read_bytes()]


def test_any_text_survives_and_is_found(database):
    odd = "a\0b \ud83d \x01"
    text = f"{odd} walrus {random.Random(0).randbytes(4000).hex()}x"
    record = Record(odd, odd, "semantic", None, text, "stated", 1.0, (f"session:{odd}",))
    store = PostgresSubstore(database, "semantic")
    store.append([record])
    assert list(store.scan(odd, odd)) == [record]
    assert ids(store.search(["walrus"], [odd], 5)) == [odd]


def test_the_index_is_exact_through_appends_and_removals(database, monkeypatch):
    monkeypatch.setattr(postings, "BLOCK", 32)
    store, chance, held = PostgresSubstore(database, "semantic"), random.Random(1), {}
    for step in range(40):
        texts = {str(chance.randrange(300)): chance.sample("bcdfghjk", 2) for _ in range(step % 9)}
        store.append([a_record(name, " ".join(words)) for name, words in texts.items()])
        held = texts | held
        if step % 13 == 12:
            gone = chance.sample(sorted(held), 9)
            assert store.remove(gone) == len([held.pop(name) for name in gone])
    for term in "bcdfghjk":
        found, holders = store.search([term], ["ada"], 300), [n for n in held if term in held[n]]
        assert sorted(ids(found)) == sorted(holders)
        assert (found.searched, found.holding) == (len(held), {term: len(holders)})


def test_an_index_of_older_rules_is_rebuilt_at_the_next_append(database):
    store = PostgresSubstore(database, "semantic")
    store.append([a_record("a", "walrus")])
    sql(database, "UPDATE hermes.parts SET words = '{1}'; UPDATE hermes.postings SET term = 'old'")
    store.append([a_record("b")])
    assert [ids(store.search([term], ["ada"], 5)) for term in ("walrus", "old")] == [["a"], []]


def test_what_is_forgotten_is_in_no_file_of_the_database(hermes, shared, postgres, database):
    record = shared.memory.add("semantic", "Our mascot is a quokka.", agent="ada")
    recalling(hermes, shared)
    sql(database, "ANALYZE")
    assert files_with(postgres, database, b"quokka")
    shared.memory.forget([record.id], write=True)
    assert files_with(postgres, database, b"quokka") == []
    assert hermes.files_with(postgres.password) == []


def test_a_role_that_cannot_clear_the_tables_is_told_so(database, postgres):
    PostgresLedger(database).save(a_run("r1"))
    sql(database, f"CREATE ROLE guest LOGIN PASSWORD '{postgres.password}'")
    sql(database, "GRANT pg_read_all_data, pg_write_all_data TO guest")
    with pytest.raises(HermesError, match="only the owner"):
        PostgresLedger(database.replace("//postgres:", "//guest:")).purge()


def test_a_home_goes_there_and_back_whole_and_only_once(hermes, local, shared, database):
    local.memory.add("semantic", "Our mascot is a quokka.", agent="ada")
    local.memory.store("semantic").append([a_record(n, agent="xy"[n < "c"]) for n in "dacb"])
    recalling(hermes, local)
    local.log.replace(replace(a_run("a"), receipts=(a_receipt(1), a_receipt(2))))
    local.log.shelf("s", int).update("n", lambda old: 1)
    whole, before = everything(local), hermes.files()

    preview = copy(local)
    assert (preview.records, preview.runs, preview.entries) == (Tally(6), Tally(2), Tally(1))
    assert (sql(database, "SELECT to_regnamespace('hermes')"), hermes.files().keys()) == (
        [(None,)],
        before.keys(),
    )
    assert copy(local, write=True) == replace(preview, written=True)
    assert copy(shared, write=True).records == Tally(known=6)
    assert everything(shared) == whole

    other = hermes.workspace / "other"
    done = hermes.command("postgres", "copy", "--back", "--write", "--json", "--home", other)
    assert (done.exit_code, done.json["runs"]["new"]) == (0, 2)
    assert everything(type(local)(other)) == whole


def test_the_newer_stays_whichever_way_the_copy_goes(local, shared):
    waiting = replace(a_run("r"), status="waiting", ended=None)
    for name in "abc":
        local.log.save(replace(waiting, id=name))
    for key in "abcd":
        local.log.shelf("s", int).update(key, lambda old: 1)
    copy(local, write=True)
    for host, name in ((local, "a"), (shared, "b")):
        host.log.replace(replace(a_run(name), receipts=(a_receipt(1),)))
        host.log.shelf("s", int).update(name, lambda old: 2)
    for host, status in ((local, "ok"), (shared, "denied")):
        host.log.replace(replace(a_run("c"), receipts=(replace(a_receipt(1), status=status),)))
        host.log.shelf("s", int).update("c", lambda old, status=status: len(status))
    shared.log.shelf("s", int).update("d", lambda old: None)

    assert len(copy(local, write=True).notes) == len(copy(local, back=True, write=True).notes) == 2
    for host, own in ((local, "ok"), (shared, "denied")):
        assert [run.receipts[0].status for run in host.log.scan()] == ["ok", "ok", own]
        assert host.log.shelf("s", int).all() == {"a": 2, "b": 2, "c": len(own)}


def test_a_live_run_is_not_copied(local, shared):
    with local.log.hold("r"):
        local.log.save(replace(a_run("r"), status="running"))
        assert copy(local, write=True).runs == Tally(left_out=1)
    assert copy(local, write=True).runs == Tally(new=1)
    assert shared.log.get("r").interrupted


@pytest.mark.parametrize("back", [False, True])
def test_what_one_side_forgot_comes_back_on_neither(hermes, local, shared, back):
    source, target = (shared, local) if back else (local, shared)
    record = source.memory.add("semantic", "Our mascot is a quokka.", agent="ada")
    recalling(hermes, source)
    copy(local, back=back, write=True)
    target.memory.forget([record.id], write=True)
    later = recalling(hermes, source)

    assert copy(local, back=back, write=True).runs == Tally(left_out=2)
    assert "quokka" not in str(everything(target))
    assert record.id in copy(local, back=not back).forgotten
    assert "quokka" in str(everything(source))
    copy(local, back=not back, write=True)
    assert copy(local, back=back, write=True).notes == []
    assert "quokka" not in str([everything(source), everything(target)])
    assert target.log.find(later.id)
