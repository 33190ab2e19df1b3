def levels(outcome):
    found = {(each["subject"], each["level"]) for each in outcome.json if each["level"] != "ok"}
    return found - {("sandbox", "warning")}  # this machine need not have one


def test_a_sound_installation_is_checked_without_a_call_a_write_or_a_key_shown(hermes, monkeypatch):
    monkeypatch.setenv("MY_KEY", key := "k3y-0123456789abcdef")
    model = hermes.model
    hermes.configure(providers={"scripted": {"api_key_env": "MY_KEY"}})
    before = hermes.files()
    outcome = hermes.command("doctor", "--json")
    assert (outcome.exit_code, levels(outcome), len(outcome.json)) == (0, set(), 9)
    assert (model.requests, hermes.files(), key in outcome.stdout) == ([], before, False)


def test_each_fault_is_found_and_none_hides_another(hermes, install):
    install("observers", "bad", "import no_such_module")
    hermes.home.chmod(0o755)
    hermes.configure(model="anthropic/x", connectors={"jira": {"url": "x"}})
    hermes.employee("ada", skills=["gone"])
    hermes.write(hermes.home / "skills/torn/SKILL.md", "No front matter.")
    hermes.write(hermes.home / "memory/semantic.jsonl", "torn\n")
    hermes.write(hermes.home / "ledger.db", "not a database" * 100)
    outcome = hermes.command("doctor", "--json")
    errors = {
        (each, "error") for each in ("configuration", "plugins", "employees", "models", "ledger")
    }
    warnings = {(each, "warning") for each in ("home", "skills", "memory")}
    assert (outcome.exit_code, levels(outcome)) == (1, errors | warnings)
    for fix in ("chmod 700", "set ANTHROPIC_API_KEY", "hermes plugin disable plugin-bad"):
        assert fix in outcome.stdout


def test_online_it_really_asks_the_model(hermes):
    hermes.model.reply("ok").fail(401, "wrong key")
    found = [[f for f in hermes.host().doctor(online=True) if f.subject == "models"] for _ in "12"]
    assert [finding.level for (finding,) in found] == ["ok", "error"]


def test_a_sandbox_that_is_named_must_work(hermes):
    hermes.configure(sandbox="buble-wrap")
    (finding,) = [each for each in hermes.host().doctor() if each.subject == "sandbox"]
    assert (finding.level, "did you mean 'bubblewrap'" in finding.text) == ("error", True)
