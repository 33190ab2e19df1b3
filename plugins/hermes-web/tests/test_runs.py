import re
from dataclasses import replace

import pytest

from hermes_hookspecs import Claim, Description, Ending, Receipt, Run, Section, Step, Usage


def save(hermes, number, employee="ada", status="ok", usd=0.25, day=1, **more):
    usage = Usage(100, 0, usd=usd)
    at = f"2030-01-{day:02}T08:00:00Z"
    run = Run(f"{number:012}", employee, f"Goal {number}", status, at, at, usage=usage, **more)
    hermes.host().log.replace(run)
    return run


def numbers(page):
    return list(map(int, page.ids("run-")))


def test_runs_are_filtered_and_paged(hermes, site):
    for number in range(60):
        save(hermes, number, "ab"[number % 2], "failed" if number % 20 == 1 else "ok")
    save(hermes, 60, "c", parent=f"{0:012}")
    assert numbers(site.get()) == list(range(59, 34, -1))
    first = site.get("/?employee=b&status=")
    last = site.get(first.link("Older"))
    assert numbers(first) + numbers(last) == list(range(59, 0, -2))
    assert "Older" not in last.text
    assert numbers(site.get("/?status=failed")) == [41, 21, 1]
    assert numbers(site.get("/?employee=c")) == [60]
    assert "No run matches" in site.get("/?kind=loop&before=none").text


def test_spend_is_summed_by_day_and_employee_and_an_unknown_price_is_not_free(hermes, site):
    hermes.now = hermes.now.replace(day=20)
    spent = [("ada", 9, 6), ("ada", 1.5, 7), ("ada", 0.25, 20), ("bob", 2, 20), ("bob", None, 20)]
    for number, (employee, usd, day) in enumerate(spent):
        save(hermes, number, employee, usd=usd, day=day)
    text = site.get().text
    assert "3 runs today (UTC). Cost: ≥ $2.25, for 300 tokens." in text
    assert "≥ $3.75highest day ≥ $2.25" in text
    assert "20 Jan ≥ $2.00 $0.25" in text
    assert "7 Jan $0.00 $1.50" in text
    assert re.search(r"Goal 4 bob [\w: ]+ unknown ", text)


def test_spend_at_no_known_price_is_not_zero(hermes, site):
    hermes.now = hermes.now.replace(day=2)
    save(hermes, 1, "ada")
    save(hermes, 2, "bob", usd=None, day=2)
    text = site.get().text
    for words in ("Cost: unknown, for 100 tokens", "bobunknown", "2 Jan $0.00 unknown"):
        assert words in text


@pytest.mark.parametrize("status", ["waiting", "blocked", "stopped"])
def test_all_that_needs_a_person_is_counted_or_said_to_be_more(hermes, site, status):
    for number in range(20):
        save(hermes, number, status=status, interrupted=status == "stopped")
    page = site.get()
    assert (len(page.ids("needs-")), "More than" in page.text) == (20, False)
    save(hermes, 20, status=status, interrupted=status == "stopped")
    page = site.get()
    assert "More than 20 runs need you" in page.text
    assert len(numbers(site.get(page.link("All that are").partition("#")[0]))) == 21


def test_a_filter_keeps_to_the_automation_that_is_shown(site):
    field = {"type": "hidden", "name": "subject", "value": "nightly"}
    assert ("input", field) in site.get("/?subject=nightly").elements


def test_without_prices_the_chart_counts_tokens_and_small_spenders_share_a_row(hermes, site):
    for number in range(9):
        save(hermes, number, f"e{number}", usd=None)
    text = site.get().text
    assert "Tokens14 days" in text
    assert "4 others400" in text


def test_a_run_links_its_claims_and_shows_receipts_prompt_and_tree(hermes, site):
    hermes.write("a.py", "print()")
    hermes.employee("boss", connectors=["workspace"], delegates=["reviewer"])
    hermes.model.call("delegate", employee="reviewer", goal="Look around.").reply("Fine.")
    hermes.model.call("workspace_read", path="a.py").reply("`a.py` fixes #12, unlike b.py.")
    run = hermes.host().run("boss", "Is #12 fixed?", online=True)
    page = site.get(f"/runs/{run.id}")
    assert "`a.py receipt 2` fixes #12 the goal, unlike b.py unsupported." in page.text
    assert (page.link("a.py"), page.link("#12")) == ("#receipt-2", "#goal")
    assert page.ids("receipt-") == ["1", "2"]
    assert "result 1 print()" in page.text
    assert len(page.ids("part-")) == 3
    assert "soulYou are being tested.6 tokens" in page.text
    assert page.ids("branch-") == [run.id, run.receipts[0].run]
    assert "Answer Fine." in site.get(page.link("Look around.")).text


def test_a_claim_leads_to_its_evidence_wherever_that_is(hermes, site):
    receipts = tuple(Receipt(n, "look", {}, "ok", "", "") for n in range(1, 121))
    stated = hermes.host().memory.add("semantic", "Mind c.py.", agent="ada")
    earlier = save(hermes, 1, receipts=receipts[:3])
    sources = {
        "a": "receipt 101",
        "b": f"receipt 3 of run {earlier.id}",
        "c": f"record {stated.id}",
    }
    claims = tuple(Claim(f"{name}.py", "path", source) for name, source in sources.items())
    run = save(hermes, 2, answer="a.py b.py c.py", claims=claims, receipts=receipts)
    page = site.get(f"/runs/{run.id}")
    assert len(page.ids("receipt-")) == 50
    for name in ("a.py", "b.py"):
        address, _, number = page.link(name).partition("#receipt-")
        assert number in site.get(address).ids("receipt-")
    assert "Mind c.py." in site.get(page.link("c.py")).text


def test_a_job_is_shown_as_its_kind_describes_it(job, site):
    sections = [Section("Diff", "@@ -1 +1 @@\n-a\n+b\n", "diff"), Section("Reflection", "Hm.")]
    steps = [Step(f"Attempt {n}", "failed", sections=sections) for n in range(1, 16)]
    job.description = Description({"branch": "dig/1"}, steps)
    page = site.get(f"/runs/{job.start().id}")
    assert "Branch dig/1" in page.text
    assert ("div", {"class": "added", "data-n": "1"}) in page.elements
    assert ("Attempt 15" in page.text, "Attempt 3 " in page.text) == (True, False)
    assert "Attempt 3 " in site.get(page.link("Earlier")).text


def test_without_its_plugin_a_job_still_shows_its_receipts(hermes, site):
    receipts = (Receipt(1, "verify", None, "ok", "3 passed", "", exit_code=0),)
    run = save(hermes, 1, status="blocked", kind="gone", receipts=receipts)
    page = site.get(f"/runs/{run.id}")
    assert "only its receipts are shown: no installed plugin supplies the job 'gone'" in page.text
    assert ("3 passed" in page.text, page.forms) == (True, [])


def test_a_huge_text_is_folded_and_comes_whole_piece_by_piece(hermes, site):
    lines = [f"line{n}" for n in range(2_500)]
    receipt = Receipt(1, "look", {}, "ok", "\n".join(lines), "")
    run = save(hermes, 1, receipts=(receipt,))
    pages = [site.get(f"/runs/{run.id}")]
    assert "line11 Show more 2,488 lines folded line2492" in pages[0].text
    while "Show more" in pages[-1].text:
        pages.append(site.get(pages[-1].link("Show more")))
    shown = " ".join(page.text.partition("Show more")[0] for page in pages).split()
    assert [word for word in shown if re.fullmatch(r"line\d+", word)] == lines
    hermes.host().log.save_receipt(run.id, replace(receipt, result=f"new\n{receipt.result}"))
    assert site.get(pages[0].link("Show more")).status == 409


def test_a_folded_approval_lists_every_file_and_says_that_it_covers_them(job, site):
    big = "diff --git a/big b/big\n@@ -0,0 +1,50000 @@\n" + "+x\n" * 50_000
    diff = f"{big}diff --git a/sly b/sly\n--- a/sly\n+++ b/sly\n@@ -1 +1 @@\n-safe\n+unsafe\n"
    job.work = lambda desk: Ending("waiting", pending=desk.question("change", {}, diff, "1"))
    page = site.get(f"/runs/{job.start().id}/approval")
    assert len(page.html) < 100_000
    assert "sly folded +1 −1" in page.text
    assert "Approving also covers the folded lines" in page.text
    assert "+unsafe" in site.get(page.link("sly")).text


def test_a_carriage_return_joins_no_figures(hermes, site):
    run = save(hermes, 1, receipts=(Receipt(1, "look", {}, "ok", "1\r2 left\r\ndone", ""),))
    assert "1⟨CR⟩2 left\ndone" in site.get(f"/runs/{run.id}").html


def test_arguments_that_are_left_out_are_counted(hermes, site):
    receipt = Receipt(1, "look", {f"a{n}": n for n in range(32)}, "ok", "", "")
    assert "2 more arguments" in site.get(f"/runs/{save(hermes, 1, receipts=(receipt,)).id}").text


def test_a_specific_is_marked_where_a_fold_cuts_it(hermes, site):
    answer = f"{'a ' * 7_498}ghost.py {'b ' * 7_000}"
    run = save(hermes, 1, answer=answer, claims=(Claim("ghost.py", "path", None),))
    page = site.get(f"/runs/{run.id}")
    assert "a ghos unsupported" in page.text
    assert "t.py unsupported b" in site.get(page.link("Show more")).text


def test_an_answer_keeps_its_marks_when_a_step_repeats_it(hermes, job, site):
    answer = "Words.\n" * 300 + "ghost.py"
    job.description = Description({}, [Step("Dig", "ok", sections=[Section("Said", answer)])])
    run = save(hermes, 1, kind="dig", answer=answer, claims=(Claim("ghost.py", "path", None),))
    more = site.get(f"/runs/{run.id}").link("Show more")
    assert "ghost.py unsupported" in site.get(more).text
