import pytest

from hermes_hookspecs import InvalidInput


def skill(name, body):
    return f"---\nname: {name}\ndescription: A test.\n---\n{body}"


def test_a_skill_is_bound_once_by_either_name(hermes):
    hermes.write(hermes.user_home / ".claude/skills/pw/SKILL.md", skill("Playwright", "Click."))
    hermes.employee("ada", skills=["PW", "playwright"])
    assert hermes.host().run("ada", "Go.").prompt.count("Click.") == 1


def test_a_shadowed_skill_is_reported_wherever_it_matters(hermes):
    hermes.write(hermes.user_home / ".codex/skills/tidy/SKILL.md", skill("tidy", "Loser."))
    hermes.write(hermes.user_home / "mine/tidy/SKILL.md", skill("tidy", "Winner."))
    hermes.configure(skills={"paths": ["~/mine"]})
    hermes.employee("ada", skills=["tidy"], connectors=["workspace"])
    host = hermes.host()
    run = host.run("ada", "Go.")
    assert ("Winner." in run.prompt, "Loser." in run.prompt) == (True, False)
    assert [each.body for each in host.skills.all()] == ["Winner."]
    assert [finding.level for finding in host.skills.check("tidy")] == ["ok", "warning"]
    for (report,) in (run.warnings, hermes.warnings):
        assert ".codex/skills/tidy/SKILL.md is shadowed by " in report


def test_the_commands_list_show_and_check(hermes):
    hermes.skill("tidy", "Tidy up.")
    hermes.write(hermes.home / "skills/torn/SKILL.md", "No front matter.")
    listed = hermes.command("skill", "list", "--json")
    assert ([each["name"] for each in listed.json], "torn" in listed.stderr) == (["tidy"], True)
    assert hermes.command("skill", "show", "tidy").stdout == "Tidy up.\n"
    assert hermes.command("skill", "check").exit_code == 2


def test_a_mistyped_name_gets_the_nearest(hermes):
    hermes.skill("tidy", "Tidy up.")
    for ask in (hermes.host().skills.get, hermes.host().skills.check):
        with pytest.raises(InvalidInput, match="did you mean 'tidy'"):
            ask("tidi")
