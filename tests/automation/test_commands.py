def test_from_a_schedule_to_an_entry_in_the_zone_of_its_activation(hermes, monkeypatch):
    hermes.employee("ada", schedule=[{"cron": "0 9 * * 1", "goal": "Triage."}])
    [written] = hermes.command("employee", "schedule", "ada", "--out", "--json").json
    assert (written["id"], written["outcome"]) == ("emp-ada-0", "written")

    monkeypatch.setenv("TZ", "Asia/Tokyo")
    shown = hermes.command("automation", "activate", "emp-ada-0").stdout
    assert shown.count("09:00 JST") == 5
    assert "1 run, 500,000 tokens" in shown

    monkeypatch.setenv("TZ", "America/Lima")
    hermes.write(hermes.home / "automations/bad/automation.toml", "[")
    listed = hermes.command("automation", "list", "--json")
    assert [each["status"] for each in listed.json] == ["broken", "ACTIVE"]
    assert listed.json[1]["next_run"].endswith("T00:00:00Z")
    assert "bad/automation.toml: not valid TOML" in listed.stderr

    hermes.model.reply("Triaged.")
    assert hermes.command("automation", "run", "emp-ada-0", "--online").exit_code == 3
    assert "model's words: Triaged." in hermes.command("automation", "show", "emp-ada-0").stdout
