from threading import Event

import pytest

from hermes_hookspecs import Ending


def approval(site, run):
    return site.get(f"/runs/{run.id}/approval")


def test_an_approval_shows_the_call_and_acts_once(hermes, site, waiting):
    hermes.write("a.txt", "old\n")
    run = waiting()
    page = site.get(site.get().link("Review"))
    assert "path a.txt content new" in page.text
    assert "-old +new" in page.text
    hermes.model.reply("I wrote a.txt.")
    pages = [site.send(page.form("approve"), wait) for wait in (False, True)]
    assert "I wrote a.txt" in pages[1].text
    assert [each.ids("error") for each in pages] == [[], []]
    assert (hermes.workspace / "a.txt").read_text() == "new\n"
    assert (len(hermes.model.requests), hermes.host().log.get(run.id).status) == (2, "ok")


def test_a_denial_tells_the_model_why(hermes, site, waiting):
    form = approval(site, waiting()).form("deny")
    hermes.model.reply("I see.")
    assert "a person denied it: Not today." in site.send(form, reason="Not today.").text
    assert "Not today." in hermes.model.requests[-1].body["messages"][-1]["content"]
    assert not (hermes.workspace / "a.txt").exists()


@pytest.mark.parametrize("verb", ["approve", "deny"])
def test_a_stale_page_does_not_reach_the_same_call_asked_again(hermes, site, waiting, verb):
    run = waiting()
    form = approval(site, run).form(verb)
    hermes.model.call("workspace_write", path="a.txt", content="new\n")
    again = hermes.host().deny(run.id)
    assert again.pending.state == run.pending.state
    assert "is not the one that waits" in site.send(form).text
    assert "has changed since" in site.send(approval(site, run).form(verb), state="old").text
    assert hermes.host().log.get(run.id) == again


def test_a_delegate_s_call_is_decided_from_its_root(hermes, site):
    hermes.employee("boss", delegates=["ada"])
    hermes.employee("ada", connectors=["workspace"], permissions={"ask": ["workspace_write"]})
    hermes.model.call("delegate", employee="ada", goal="Write.")
    hermes.model.call("workspace_write", path="a.txt", content="new").reply("So.").reply("Done.")
    run = hermes.host().run("boss", "Lead.", online=True)
    assert site.get().ids("needs-") == [run.id]
    page = approval(site, run)
    assert "For Lead., by way of Write." in page.text
    assert "Answer Done." in site.send(page.form("approve")).text


def test_without_online_nothing_spends_and_the_page_says_how(hermes, offline, waiting):
    run = waiting()
    page = approval(offline, run)
    assert f"hermes web --online, or run hermes approve {run.id} --call 1" in page.text
    assert all("disabled" in given for tag, given in page.elements if tag == "button")
    assert [offline.send(form).status for form in page.forms] == [403, 403]
    assert (hermes.host().log.get(run.id), len(hermes.model.requests)) == (run, 1)
    assert "a person stopped it" in offline.send(offline.get(f"/runs/{run.id}").form("stop")).text


def test_what_keeps_a_run_from_going_on_is_shown_and_can_be_tried_again(hermes, site, waiting):
    run = waiting()
    hermes.configure(disabled_plugins=["connector:workspace"])
    assert "so the run still waits" in site.send(approval(site, run).form("approve")).text
    hermes.configure(disabled_plugins=[])
    hermes.model.reply("Done.")
    assert "Answer Done." in site.send(approval(site, run).form("approve")).text


def test_a_fleet_s_run_is_left_to_its_workers(hermes, site, waiting):
    run = waiting(queued=True)
    page = site.send(approval(site, run).form("approve"))
    assert "a fleet's worker will go on" in page.text
    assert (hermes.host().log.get(run.id).status, len(hermes.model.requests)) == ("queued", 1)


def test_work_goes_on_behind_the_page_and_is_resumed_after_ctrl_c(hermes, site, waiting):
    run = waiting()
    hermes.model.reply("Never.", delay=60).reply("Done.")
    assert "running" in site.send(approval(site, run).form("approve"), wait=False).text
    while len(hermes.model.requests) < 2:
        assert site.office.errands.are_going_on()
        Event().wait(0.005)
    site.office.errands.end()
    assert hermes.host().log.get(run.id).interrupted
    later = type(site)(hermes, online=True)
    assert later.get().ids("needs-") == [run.id]
    assert "Answer Done." in later.send(later.get(f"/runs/{run.id}").form("resume")).text
    assert len(hermes.host().log.get(run.id).receipts) == 1


def test_a_job_is_resumed_once_and_stopped(job, site, offline):
    run, lives = job.start(), []
    page = site.get(f"/runs/{run.id}")
    assert offline.send(offline.get(f"/runs/{run.id}").form("resume")).status == 403

    def work(desk):
        lives.append(desk.note("dig", {}, "Dug."))
        desk.stop.wait(60)
        return Ending("blocked", "it is stuck")

    job.work = work
    running = site.send(page.form("resume"), wait=False)
    stopped = site.send(running.form("stop")).text
    assert ("a person stopped it" in stopped, "Resume keeps its limits" in stopped) == (True, True)
    assert "things have changed" in site.send(page.form("resume"), once="another").text
    assert len(lives) == 1


def test_what_cannot_be_seen_is_spelled_out_in_an_approval(site, waiting):
    page = approval(site, waiting("a\u202eb\u200fc\u200bd\x1be\rf\xa0g\u3164h\U000e0041 Ação 你\n"))
    spelled = "aU+202EbU+200FcU+200BdU+001BeCRfU+00A0gU+3164hU+E0041 Ação 你"
    assert page.text.count(spelled) == 2  # in the call, and in the diff
