import subprocess
import sys
from dataclasses import replace
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_hookspecs import Found, Hit, Record, hookimpl
from hermes_host.memory.passages import passage

ROOT = Path(__file__).parents[2]
LOCOMO = ROOT.parent / "shared" / "locomo"
DIFF = "".join(f"+    row{n} = cells[{n}] + margin  # widen column{n}\n" for n in range(2_500))


class Memory:
    def __init__(self, host):
        self.memory, self._numbers = host.memory, count()

    def talk(self, *texts, speakers=(None, None), day="2030-01-01", agent="ada"):
        """Store one session, in which the user and the assistant take turns."""
        self.memory.store("transcript").append(self._messages(texts, speakers, day, agent))

    def apart(self, *texts):
        """Store each text as a session of its own."""
        messages = [
            m for text in texts for m in self._messages([text], [None], "2030-01-01", "ada")
        ]
        self.memory.store("transcript").append(messages)

    def state(self, *texts):
        for text in texts:
            self.memory.add("decision", text, agent="ada")

    def search(self, query, limit=10, **how):
        return self.memory.search(query, ["ada"], ["transcript", "decision"], limit, **how)

    def texts(self, query, **how):
        return [match.text for match in self.search(query, **how)]

    def _messages(self, texts, speakers, day, agent):
        session = f"session:{next(self._numbers)}"
        common = Record(
            "", agent, "transcript", f"{day}T09:00:00Z", "", "observed", 1.0, (session,)
        )
        return [
            replace(common, id=f"{session}-{n}", text=text, role=role, speaker=speakers[n % 2])
            for n, text in enumerate(texts)
            for role in ["assistant" if n % 2 else "user"]
        ]


@pytest.fixture
def memory(hermes):
    return Memory(hermes.host())


@pytest.mark.parametrize(
    ("identifier", "lookalike"),
    [
        ("parseInvoiceTotal", "parse_invoice_total and parseInvoiceTotals parse the invoice total"),
        ("ERR_CONN_42", "ERR_CONN_421 is err 42 of a conn"),
        ("src/auth/login.py", "src/auth/login.pyc is for login and auth"),
        ("3f9c2ab41d", "3f9c2ab99e"),
        ("#123", "123 or #1234"),
        ("PROJ-77", "proj 77"),
    ],
)
def test_an_exact_identifier_comes_first(memory, identifier, lookalike):
    wanted = f"{'Many other things were said. ' * 200}Then `{identifier}`."
    memory.talk("Why did the nightly build fail?", wanted, "The nightly build did fail.")
    memory.apart(*[f"The nightly build can fail: {lookalike}"] * 250)
    memory.state("The nightly build must not fail.")
    for query in (identifier, f"Why did the nightly build fail in {identifier}?"):
        first = memory.search(query)[0]
        assert (first.text, identifier in first.match) == (wanted, True)


def test_a_hash_is_found_whole_or_shortened(memory):
    memory.apart("Reverted 3f9c2ab41d07e5a6.", "Tagged 77aa01b.")
    assert memory.texts("3f9c2ab") == memory.texts("3f9c2ab41") == ["Reverted 3f9c2ab41d07e5a6."]
    assert memory.texts("77aa01b5c2d9") == ["Tagged 77aa01b."]


def test_a_common_brand_is_a_word_and_not_an_identifier(memory):
    memory.apart(*["JavaScript is fine."] * 40, "The webhook retries twice.")
    assert memory.texts("JavaScript webhook retries")[0] == "The webhook retries twice."


@pytest.mark.parametrize("only_relevant", [False, True])
@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("invoice total", "Rounding is in parseInvoiceTotal."),
        ("invoice total", "Rounding is in parse_invoice_total."),
        ("migracao", "A migração falhou."),
        ("Quais são as versões?", "Fixamos a versão do banco."),
        ("我们什么时候部署？", "我们每周二部署到生产环境。"),
        ("猫", "她养了一只猫。"),
        ("デプロイはいつ？", "火曜日にデプロイします。"),
        ("배포 언제", "화요일에 배포합니다"),
        ("When do we deploy?", "We deploy on Tuesdays."),
        ("Which database did we choose?", "We chose Postgres as our database."),
        ("Deploy the billing service to staging, then email Maria", "We deploy on Tuesdays."),
        (f"Review this change to the invoices.\n{DIFF}", "Invoices need a second review."),
        (f"{DIFF}\nIs it safe for the invoices of tenants?", "Tenants share the invoices table."),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_query_finds_just_its_record(memory, query, text, only_relevant):
    memory.state(text, "Lunch is at noon.", "O almoço é às doze.", "午饭在十二点。")
    assert memory.texts(query, only_relevant=only_relevant) == [text]


@pytest.mark.parametrize(
    "goal",
    [
        "What is it that we do?",
        "Write a new haiku about autumn that I can use today.",
        "Translate the poem about autumn leaves for the project newsletter.",
        "O que é que você tem para nós?",
        "请写一首关于秋天的诗",
        f"Review this.\n{DIFF}",
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_goal_that_shares_only_incidental_words_recalls_nothing(memory, goal):
    memory.state("We use the new queue, as it is what we have today.", "Nós temos o que é preciso.")
    memory.state("我们今天写了一个关系数据库。", "Our margin on hardware fell after freight rose.")
    memory.apart(*[f"Project {n} shipped." for n in range(40)])
    memory.apart(
        "Subagents on the Haiku model search the web, read pages and cite links in reports."
    )
    assert memory.texts(goal, only_relevant=True) == []


def test_stop_words_are_searched_when_there_is_nothing_else(memory):
    memory.state("To be or not to be.", "Lunch at noon.")
    assert memory.texts("not to be") == ["To be or not to be."]


def test_the_reply_comes_with_a_matching_question_and_the_rest_does_not(memory):
    memory.talk("Hello.", "Hi.", "When do we deploy?", "On Tuesdays.", "Lunch?", "Sure.")
    assert memory.texts("deploy?", only_relevant=True) == ["On Tuesdays.", "When do we deploy?"]


def test_a_stated_decision_beats_thousands_of_transcripts(memory):
    memory.talk(*["Is the database for billing up?", "The billing database is up."] * 1_000)
    memory.state("Billing keeps its own database.", "Lunch is at noon.")
    assert memory.texts("Which database does billing use?")[0] == "Billing keeps its own database."


def test_a_named_speaker_comes_first(memory):
    memory.talk("I prefer tabs.", "I prefer spaces, Grace.", speakers=("Grace Hopper", "Linus"))
    assert memory.texts("What does Grace prefer?")[0] == "I prefer tabs."
    assert memory.texts("What does Linus prefer?")[0] == "I prefer spaces, Grace."


@pytest.mark.parametrize(
    "date",
    ["on 2029-03-05", "on 5 March 2029", "March 5th", "in March", "em março de 2029", "2029年3月"],
)
def test_a_named_date_comes_first(memory, date):
    for day in ("2029-01-05", "2029-03-05", "2029-06-05"):
        memory.talk("The outage began.", day=day)
    assert memory.search(f"the outage {date}")[0].at.startswith("2029-03-05")


def test_a_match_deep_in_a_long_message_is_shown(memory):
    filler = "The walrus slept. " + "Nothing much happened here. " * 2_000
    memory.apart(f"{filler}The walrus tusks were measured. {filler}")
    (found,) = memory.search("walrus tusks", match_length=120)
    assert "The walrus tusks were measured." in found.match
    assert (found.match[0], found.match[-1], len(found.match) <= 120) == ("…", "…", True)


@given(st.text("ab é数.\n") | st.text(), st.integers(0, 60))
def test_a_passage_is_a_part_of_the_text_that_fits(text, length):
    found = passage(text, length, {"ab": 1.0, "数": 2.0}, ["a.b"])
    assert (len(found) <= length, found.strip("…") in text) == (True, True)
    assert found == text or len(text) > length


def test_any_text_is_a_valid_query(memory):
    memory.talk("Is it a walrus?", "It is.", "So it is.")

    @settings(max_examples=60)
    @given(
        st.text() | st.from_regex(r"[\d/#.:_\"*-]{,9} ?(31 February|0000-13-99)?", fullmatch=True)
    )
    def check(noise):
        found = memory.texts(f"{noise} \ud800 walrus", limit=2)
        assert (len(found), "Is it a walrus?" in found) == (2, True)

    check()


def test_around_gives_the_exchange_only_to_its_own_agent(hermes, memory):
    memory.talk("one", "two", "three", "four")
    store = hermes.host().memory.store("transcript")
    assert [each.text for each in store.around("session:0-1", ["ada"], 1)] == [
        "one",
        "two",
        "three",
    ]
    assert store.around("session:0-1", ["bob"], 1) == store.around("missing", ["ada"], 1) == []
    assert hermes.warnings == []


def test_a_key_that_is_known_only_later_is_shown_in_no_field(hermes, monkeypatch):
    key = "walrus42quokka"
    record = Record(
        "1", "ada", "semantic", None, key, "inferred", 0.4, (f"title:{key}",), quote=key
    )
    hermes.host().memory.store("semantic").append([record])
    monkeypatch.setenv("LATE_TOKEN", key)
    (shown,) = hermes.host().memory.show("1")
    assert key not in repr(shown)


def test_a_careless_substore_cannot_pass_off_a_stranger_as_a_neighbour(hermes):
    hit = Record("1", "ada", "transcript", None, "Key?", "observed", 1.0, ("session:s",), "user")
    reply = replace(hit, id="2", text="password = 'hunter2hunter2'", confidence=7, role="assistant")
    strays = [replace(reply, id="3", agent="bob"), replace(reply, id="4", associations=())]
    found = Found([Hit(hit, strays, [*strays, reply])])
    reads = dict.fromkeys(["get", "newest", "around", "search"], lambda *_: found)
    store = SimpleNamespace(append=len, remove=len, agents=list, scan=lambda *_: iter(()), **reads)
    hook = hookimpl(lambda: store)
    hermes.use("substore:transcript", SimpleNamespace(HERMES_CONTRACT=1, hermes_substore=hook))
    matches = hermes.host().search("key", agent="ada")
    assert {(m.id, m.confidence, "hunter2" in m.text) for m in matches} == {
        ("1", 1, False),
        ("2", 1, False),
    }
    assert "withheld" in hermes.warnings[0]


@pytest.mark.skipif(not LOCOMO.exists(), reason="LoCoMo is not part of the project")
def test_recall_at_ten_on_locomo_is_at_least_eighty():
    command = [sys.executable, ROOT / "benchmarks" / "locomo.py", LOCOMO]
    output = subprocess.run(command, capture_output=True, text=True, check=True, env={}).stdout
    assert float(output.split()[1]) >= 80
