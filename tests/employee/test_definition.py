import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_hookspecs import InvalidInput, hookimpl
from hermes_host.employee.definition import Limits

SOUL = '[soul]\nidentity = "You help."\n'


@pytest.fixture
def load(hermes):
    def from_text(text, name="ada.toml"):
        path = hermes.write(hermes.home / "employees" / name, "")
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return hermes.host().employees.get("ada")

    return from_text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "soul.identity is required"),
        (f"skils = []\n{SOUL}", "unknown key 'skils'; did you mean 'skills'?"),
        (f"{SOUL}[limits]\nstep = 3", "unknown key 'limits.step'; did you mean 'steps'?"),
        (f"{SOUL}skills = []", "unknown key 'soul.skills'; 'skills' belongs above any table"),
        ('identity = "x"', "'identity' belongs under [soul]"),
        (f'{SOUL}[[schedule]]\ncorn = "x"', "unknown key 'schedule[0].corn'; did you mean 'cron'?"),
        (f'skills = "one"\n{SOUL}', "skills must be a list"),
        (f'connectors = ["../x"]\n{SOUL}', "connectors[0]: '../x' is not a valid name"),
        (f'{SOUL}model_preferences = ["gpt"]', "soul.model_preferences[0]: write the model as"),
        (f"{SOUL}[limits]\nsteps = 0", "limits.steps should be greater than 0"),
        (f"{SOUL}[limits]\nsteps = true", "limits.steps should be a valid integer"),
        (f"{SOUL}[limits]\nusd = inf", "limits.usd should be a finite number"),
        (f"{SOUL}[limits]\nseconds = nan", "limits.seconds should be"),
        ('[soul]\nidentity = " "', "soul.identity must not be empty"),
        ("[soul\n", "not valid TOML: Expected ']' at the end of a table declaration (at line 1"),
        ("a = " + "[" * 5000, "nest"),
        (SOUL.encode("utf-16"), "not UTF-8"),
        (SOUL + "#" * 1_000_000, "larger than the limit"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_mistake_names_the_file_the_key_and_the_nearest_spelling(load, text, message):
    with pytest.raises(InvalidInput) as caught:
        load(text)
    assert "employees/ada.toml: " in str(caught.value)
    assert message in str(caught.value)


def test_a_file_as_windows_saves_it_is_the_same(load):
    clean = 'connectors = ["workspace"]\n[soul]\nidentity = """a\nb"""\n'
    clean += '[memory]\nsubstores = ["episodic"]'
    expected = load(clean).model_dump()
    typed = clean.replace("[soul]\nidentity", "\n[Soul]\nIdentity").replace("episodic", "Episodic")
    assert load("\ufeff" + typed.replace("\n", "\r\n")).model_dump() == expected


def test_an_id_is_found_in_any_letter_case_and_two_spellings_are_an_error(hermes, load):
    assert load(SOUL, "Ada.TOML").id == hermes.host().employees.get("ADA").id == "ada"
    with pytest.raises(InvalidInput, match="have the same id"):
        load(SOUL)


def test_any_text_loads_or_is_invalid_input(load):
    keys = st.sampled_from(
        ["name", "skills", "soul", "soul.identity", "limits.usd", "schedule", "x"]
    )
    values = st.sampled_from(
        ['"a"', "1", "[]", '["a"]', "{}", "[{}]", "[[1]]", "1979-05-27", "-inf"]
    )
    lines = st.builds("{} = {}".format, keys, values) | st.text(max_size=10)

    @given(st.lists(lines, max_size=5))
    def check(chosen):
        try:
            outcome = load("\n".join(chosen)).soul.identity
        except InvalidInput as error:
            outcome = "ada.toml" in str(error)
        assert outcome

    check()


def test_the_reviewer_ships_with_all_substores_and_no_permission(hermes):
    reviewer = hermes.host().employees.get("reviewer")
    assert reviewer.memory.substores == ["episodic", "semantic", "decision", "transcript"]
    assert (reviewer.connectors, reviewer.permissions.allow) == (["workspace"], [])


def test_a_new_employee_runs_as_it_is_and_is_never_overwritten(hermes, turn):
    employees = hermes.host().employees
    text = employees.new("Ada").path.read_text()
    hermes.model.reply("Hello.")
    assert (turn(employee="ada").status, employees.check("ada")[0].level) == ("ok", "ok")
    assert f"# steps = {Limits().steps}\n" in text
    for wrong, message in (("ada", "exists already"), ("../up", "not a valid name")):
        with pytest.raises(InvalidInput, match=message):
            employees.new(wrong)


def test_what_show_prints_loads_as_the_same_employee(hermes, load):
    shown = hermes.command("employee", "show", "reviewer").stdout
    assert load(shown).soul == hermes.host().employees.get("reviewer").soul


def test_one_broken_file_hides_no_other(hermes):
    hermes.employee("ada")
    hermes.write(hermes.home / "employees/bad.toml", "= oops")
    outcome = hermes.command("employee", "list", "--json")
    statuses = {each["id"]: each["status"] for each in outcome.json}
    assert statuses == {"ada": "ok", "bad": "broken", "reviewer": "ok"}
    assert (outcome.exit_code, "bad.toml" in outcome.stderr) == (0, True)
    assert hermes.command("employee", "check").exit_code == 2


def test_check_finds_each_name_that_leads_nowhere(hermes):
    hermes.skill("tidy", "Tidy.")
    hermes.employee(
        "ada",
        skills=["tidi"],
        connectors=["workspace", "jira"],
        delegates=["reviewr"],
        memory={"substores": ["episodc"]},
        permissions={"allow": ["workspace_reed", "jira_anything"]},
    )
    errors = [f.text for f in hermes.host().employees.check("ada") if f.level == "error"]
    meant = ["'tidy'", "hermes-connector-jira", "'episodic'", "'reviewer'", "'workspace_read'"]
    assert len(errors) == len(meant)
    assert all(any(each in error and "ada.toml" in error for error in errors) for each in meant)


def test_checking_all_searches_once_for_their_skills_and_gives_each_its_own_faults(hermes):
    searches = []

    class Counting:
        HERMES_CONTRACT = 1

        @hookimpl
        def hermes_skills(self):
            return self

        def find(self, names):
            searches.append(names and set(names))
            return []

    hermes.use("skills:counting", Counting())
    hermes.skill("tidy", "Tidy.")
    for name, skill in {"ada": "tidy", "bob": "tidi", "eve": "tidy", "joe": "tidu"}.items():
        hermes.employee(name, skills=[skill])
    findings = hermes.host().employees.check()
    assert [each.subject for each in findings if each.level == "error"] == ["bob", "joe"]
    assert searches == [{"tidy", "tidi", "tidu"}, None]  # the second is for the nearest spelling


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('modle = "a/b"', "unknown key 'modle'; did you mean 'model'?"),
        ('[skills]\npath = ["a"]', "did you mean 'paths'?"),
        ('[models."a/b"]\ncontxt = 1', "did you mean 'context'?"),
        ('[models."a/b"]\ninput_usd = 1', "give both"),
        ('[providers.ollama]\napi_key = "hunter2"', "'providers.ollama.api_key'; did you mean"),
        ('[connectors.workspace]\nroot = "hunter2"', "connector:workspace has no settings"),
    ],
)
def test_a_mistake_in_the_configuration_is_named_without_its_value(hermes, text, message):
    hermes.write(hermes.home / "config.toml", text)
    errors = " ".join(f.text for f in hermes.host().doctor() if f.level == "error")
    assert ("config.toml" in errors, message in errors, "hunter2" in errors) == (True, True, False)


@pytest.mark.parametrize(
    ("text", "name"), [('name =\xa0"a"', "no-break space"), ("name = “a”", "left double quotation")]
)
def test_a_pasted_character_that_toml_refuses_is_named(hermes, text, name):
    with pytest.raises(InvalidInput, match=f"line 1, column .*there it has a {name}"):
        hermes.host().employees.get(hermes.write("ada.toml", text))


def test_a_key_with_endless_dots_is_refused(hermes):
    hermes.write(hermes.home / "config.toml", "connectors" + ".a" * 900 + " = 1")
    with pytest.raises(InvalidInput, match=r"config\.toml: its values are nested too deeply"):
        hermes.host().run("reviewer", "Hello.")
