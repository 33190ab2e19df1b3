import tomllib

import pytest

from hermes_hookspecs import InvalidInput

WITH_SETTINGS = """
    from pydantic import BaseModel, Field, PositiveInt

    class Settings(BaseModel):
        project: str = Field(description="Its key.")
        board: PositiveInt | None = None
        page_size: int = 50
        labels: dict[str, bool] = {"bug": True}

    hermes_settings = hookimpl(lambda: Settings)

    @hookimpl
    def hermes_connector(settings):
        def project() -> str:
            "Name it."
            return f"{settings.project} {settings.page_size}"

        return Connector([tool(project, effect="read")])
"""


def test_show_prints_the_settings_with_their_defaults_as_toml(hermes, install):
    install("connectors", "jira", WITH_SETTINGS)
    shown = hermes.command("plugin", "show", "jira").stdout
    assert "# Its key. (str, required)" in shown
    assert "# (int | None)\n# board =\n" in shown
    assert tomllib.loads(shown) == {
        "connectors": {"jira": {"page_size": 50, "labels": {"bug": True}}}
    }


def test_a_plugin_gets_its_table_validated(hermes, install, turn):
    install("connectors", "jira", WITH_SETTINGS)
    hermes.employee("ada", connectors=["jira"])
    hermes.model.call("jira_project").reply("Done.")
    assert "connectors.jira.project is required" in hermes.host().run("ada", "Go.").warnings[0]
    hermes.use("connector:jira", project="ZOO")
    assert turn(employee="ada").receipts[0].result == "ZOO 50"
    hermes.use("connector:jira", pagesize=5)
    assert "did you mean 'page_size'?" in hermes.host().run("ada", "Go.").warnings[0]


def test_disabling_and_enabling_keep_the_rest_of_the_configuration(hermes):
    text = '# mine\nmodel = "ollama/a"  # local\n\n[skills]\npaths = []\n'
    path = hermes.write(hermes.home / "config.toml", text)
    assert (
        hermes.command("plugin", "disable", "workspace", "--json").json[0]["status"] == "disabled"
    )
    assert (
        "hermes plugin enable connector:workspace"
        in hermes.host().run("reviewer", "Go.").warnings[0]
    )
    assert hermes.command("plugin", "enable", "hermes-connector-workspace").exit_code == 0
    assert path.read_text().replace("disabled_plugins = []\n", "") == text


@pytest.mark.parametrize("entry", ["Ollama", "provider:ollama", "hermes_provider_openai"])
def test_every_name_of_a_plugin_disables_it_in_the_configuration(hermes, entry):
    hermes.configure(disabled_plugins=[entry])
    assert hermes.host().plugins.show("ollama")[0].status == "disabled"


def test_enabling_one_plugin_leaves_the_rest_of_its_distribution_off(hermes):
    hermes.configure(disabled_plugins=["hermes-provider-openai"])
    assert hermes.host().plugins.enable("ollama")[0].status == "ok"
    assert hermes.host().plugins.show("openrouter")[0].status == "disabled"


def test_a_configuration_whose_link_leads_nowhere_is_not_taken_for_none(hermes):
    (hermes.home / "config.toml").symlink_to("moved.toml")
    with pytest.raises(InvalidInput, match=r"config\.toml: it cannot be read"):
        hermes.host().run("reviewer", "Go.")


@pytest.mark.parametrize("table", [{}, {"box": {"base_url": "http://127.0.0.1:1/v1"}}])
def test_a_provider_that_nothing_supplies_is_told_how_to_be_added(hermes, table):
    hermes.configure(providers=table)
    assert "set kind " in hermes.host().run("reviewer", "Go.", model="box/m").warnings[0]


def test_a_name_that_is_unknown_or_ambiguous_is_refused(hermes, install):
    install("observers", "sqlite", "")
    with pytest.raises(InvalidInput, match="did you mean 'workspace'"):
        hermes.host().plugins.show("workspce")
    with pytest.raises(InvalidInput, match=r"ledger:sqlite .*observer:sqlite"):
        hermes.host().plugins.disable("sqlite")


def test_check_fails_only_for_a_broken_plugin(hermes, install):
    install("connectors", "bad", "import no_such_module")
    good, bad = (hermes.command("plugin", "check", name) for name in ("workspace", "bad"))
    assert (good.exit_code, "workspace_read (read)" in good.stdout, bad.exit_code) == (0, True, 1)


def test_a_plugin_or_a_table_adds_a_substore(hermes):
    hermes.configure(substores={"notes": {}})
    hermes.host().memory.add("notes", "walrus", agent="ada")
    assert [record.substore for record in hermes.host().search("walrus", agent="ada")] == ["notes"]
