import pytest

from hermes_host.employee.definition import Limits


@pytest.fixture
def ada(hermes, install):
    source = """
        @hookimpl
        def hermes_connector():
            raise Unavailable("set JIRA_TOKEN")
    """
    install("connectors", "jira", source)
    connectors = ["jira", "workspace", "Jira", "gitlab"]
    hermes.employee("ada", connectors=connectors, skills=["gone"], limits={"steps": 7})


def test_offline_nothing_is_wired_and_each_has_its_reason_and_fix(hermes, ada):
    report = hermes.command("employee", "connectors", "ada", "--json").json
    assert report["wired"] == []
    reasons = {each["name"]: each["reason"] for each in report["unwired"]}
    assert list(reasons) == ["jira", "workspace", "gitlab"]
    assert "set JIRA_TOKEN" in reasons["jira"]
    assert "--online, hermes-connector-workspace" in reasons["workspace"]
    assert "hermes-connector-gitlab" in reasons["gitlab"]


def test_without_the_offline_plugin_still_nothing_is_wired(hermes, ada):
    hermes.configure(disabled_plugins=["connector:offline"])
    report = hermes.host().employees.connectors("ada")
    assert (report.wired, len(report.unwired)) == ([], 3)


def test_online_each_is_wired_or_explained(hermes, ada):
    report = hermes.host().employees.connectors("ada", online=True)
    assert [(each.name, len(each.tools)) for each in report.wired] == [("workspace", 3)]
    assert [each.name for each in report.unwired] == ["jira", "gitlab"]


def test_a_table_can_rename_a_connector_or_switch_it_off(hermes):
    hermes.configure(connectors={"files": {"kind": "workspace"}, "workspace": {"kind": "offline"}})
    hermes.employee("ada", connectors=["files", "workspace"])
    report = hermes.host().employees.connectors("ada", online=True)
    assert report.wired[0].tools[0] == "files_list"
    assert report.unwired[0].reason == "offline"


def test_explain_tags_what_it_read_what_is_default_and_what_it_cannot_know(hermes, ada):
    before = hermes.files()
    steps = hermes.command("employee", "explain", "ada", "--goal", "Go.", "--json").json["steps"]
    tags = {claim["text"]: claim["tag"] for step in steps for claim in step["claims"]}
    assert len(steps) == 10
    assert tags["The limit on steps is 7."] == "observed"
    assert tags[f"The limit on tokens is {Limits().tokens:,}."] == "inferred"
    assert tags["'gone' does not load, and is skipped."] == "unknown"
    about_connectors = steps[4]["claims"][1:]
    assert [(c["tag"], "unwired" in c["text"]) for c in about_connectors] == [("unknown", True)] * 3
    assert hermes.files() == before


def test_explain_promises_no_write_back_without_a_store(hermes):
    hermes.configure(disabled_plugins=["substore:jsonl"])
    (claim,) = hermes.host().employees.explain("reviewer", "Go.").steps[-1].claims
    assert (claim.tag, "disabled" in claim.text) == ("unknown", True)
