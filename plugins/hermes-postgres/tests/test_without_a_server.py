"""What needs a server is in tests/live."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_hookspecs import InvalidInput, Unavailable
from hermes_postgres import postings
from hermes_postgres.texts import decoded, encoded, escaped, unescaped

URL = "postgresql://ada@127.0.0.1:9/work"
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)


def test_being_installed_changes_nothing(hermes):
    hermes.use("substore:postgres", url=URL)
    host = hermes.host()
    assert host.memory.substores() == ["episodic", "semantic", "decision", "transcript"]
    record = host.memory.add("semantic", "A walrus.", agent="ada")
    assert host.memory.forget([record.id], write=True).removed == 1


def test_without_an_address_the_check_only_says_what_to_set(hermes):
    findings = hermes.host().plugins.check("hermes-postgres")
    assert [each.level for each in findings] == ["ok", "warning", "warning"]
    assert "set HERMES_POSTGRES_URL" in findings[1].text


def test_a_plain_turn_imports_no_driver(hermes):
    hermes.employee("ada", memory={"substores": ["episodic"]})
    turn = "import sys, hermes_host; hermes_host.Host().run('ada', 'Go'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", turn], text=True).split()
    assert "hermes_memory_jsonl" in modules
    assert "psycopg" not in modules


@pytest.mark.parametrize("table", ["ledger:postgres", "substore:postgres"])
def test_one_table_serves_the_ledger_and_every_substore(hermes, table):
    hermes.configure(ledger="postgres", substore="postgres")
    hermes.use(table, url_env="WORK_URL")
    host = hermes.host()
    assert "set WORK_URL" in host.memory.fault_of("episodic")
    with pytest.raises(Unavailable, match="set WORK_URL"):
        host.log.newest()


@pytest.mark.parametrize("url", [URL.replace("ada", "ada:s3cr/et"), f"{URL}?password=s3cr"])
def test_the_settings_hold_no_password(hermes, url):
    hermes.use("ledger:postgres", url=url)
    with pytest.raises(InvalidInput, match="no password") as caught:
        hermes.host().plugins.supply("ledger:postgres")
    assert "s3cr" not in str(caught.value)


@pytest.mark.parametrize("password", ["a@s3cr", "s3cr/b", "s3cr%zz", "s3cr b"])
def test_a_password_that_spoils_the_url_is_not_quoted(hermes, monkeypatch, password):
    monkeypatch.setenv("HERMES_POSTGRES_URL", URL.replace("ada", f"ada:{password}"))
    with pytest.raises(Unavailable, match="%25") as caught:
        hermes.host().plugins.supply("ledger:postgres")
    assert "s3cr" not in str(caught.value)


def test_the_host_redacts_the_password_however_it_is_spelled(hermes, monkeypatch):
    monkeypatch.setenv("HERMES_POSTGRES_URL", URL.replace("ada", "ada:tusk%409x"))
    assert hermes.host().redact("tusk@9x or tusk%409x") == "[redacted] or [redacted]"


@seeded
@given(st.text("a0\0\x01\ud800é\\"))
def test_any_text_can_be_stored(text):
    assert b"\0" not in escaped(text).encode()
    assert unescaped(escaped(text)) == text
    assert decoded(unescaped(escaped(encoded([text]))), list[str]) == [text]


@seeded
@given(st.dictionaries(st.integers(0, 9000), st.sets(st.sampled_from("bcdfg"), min_size=1)))
def test_the_best_records_are_those_with_the_highest_sums(held):
    pieces = list(postings.pieces((n, " ".join(terms)) for n, terms in held.items()))
    bitmaps = {
        term: postings.bitmap_of(*zip(*((p[1], p[3]) for p in pieces if p[2] == term), strict=True))
        for term in set().union(*held.values())
    }
    weights = {t: max(postings.best({t: bitmaps[t]}, len(held), 1).values()) for t in bitmaps}
    sums = sorted(((sum(map(weights.get, terms)), n) for n, terms in held.items()), reverse=True)
    assert list(postings.best(bitmaps, len(held), 5).items()) == [(n, s) for s, n in sums[:5]]
