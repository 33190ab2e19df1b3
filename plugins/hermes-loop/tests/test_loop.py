import os
import shutil
import signal
import sys
import threading
from pathlib import Path

import pytest

from hermes_hookspecs import CallFinished, CallStarted, InvalidInput
from hermes_hookspecs.testing.contracts import JobContract
from hermes_loop.cleaning import clean
from hermes_loop.report import report


def outcomes(loop):
    return [attempt.outcome for attempt in loop.attempts]


class TestContract(JobContract):
    @pytest.fixture
    def plugin(self):
        return "job:loop"

    @pytest.fixture
    def job_request(self, project):
        return project.request(project.FIX)


def test_it_goes_on_until_the_check_passes_and_leaves_the_checkout_alone(hermes, project):
    hermes.write("src/calc.sh", "# the user's own edit\n")
    before = project.own_state()

    loop = project.run(f"cat; if [ -e src/notes ]; then {project.FIX}; else {project.BUSY}; fi")

    assert (loop.status, [each.verified for each in loop.attempts]) == ("done", [False, True])
    assert project.changed(loop) == ["src/calc.sh", "src/notes"]
    assert project.git("status", "--porcelain", at=loop.worktree) == ""
    assert project.own_state() == before
    first, second = project.said(loop, "work")
    assert first.startswith("# Fix add")
    assert second.startswith(first.strip())
    assert "1 + 2 is -1" in second
    assert any("uncommitted" in warning for warning in loop.warnings)
    assert loop.usage.usd is None


def test_three_failures_block_it_and_resuming_gives_it_more(hermes, project):
    loop = project.run(f"{project.BUSY}; [ $(wc -l < src/notes) != 4 ] || {project.FIX}")

    assert (loop.status, loop.reason) == ("blocked", "3 attempts in a row failed")
    page = Path(loop.worktree, "BLOCKED.md").read_text()
    assert all(text in page for text in ("src/notes", "1 + 2 is -1", f"loop resume {loop.id}"))

    loop = project.resume(loop)

    assert (loop.status, project.changed(loop)) == ("done", ["src/calc.sh", "src/notes"])
    assert not Path(loop.worktree, "BLOCKED.md").exists()


def test_an_attempt_that_breaks_a_rule_is_discarded_and_the_next_is_told(project):
    told = "grep -q 'README.md is outside --path'"
    loop = project.run(
        f"{told} || echo x | tee README.md tests/check.sh; {project.FIX}", path=["src"]
    )

    assert (outcomes(loop), project.changed(loop)) == (["discarded", "passed"], ["src/calc.sh"])
    assert loop.attempts[0].violations[0] == "README.md is outside --path (src/**)"


@pytest.mark.parametrize(
    ("command", "expected", "reason"),
    [
        ("echo Not logged in; exit 4", ["unchanged"], "exited with 4: Not logged in"),
        ("bash ../worker.sh", ["unchanged"], "names by absolute paths"),
        ("rm src/notes || touch src/notes", ["failed", "repeated"], "an earlier state"),
    ],
)
def test_going_nowhere_ends_it_early(project, command, expected, reason):
    loop = project.run(command)
    assert (loop.status, outcomes(loop)) == ("blocked", expected)
    assert reason in loop.reason


def test_without_a_check_it_is_never_done(project):
    loop = project.run(project.BUSY, verify=None, max_attempts=2, max_failures=1)
    assert (loop.status, outcomes(loop)) == ("stopped", ["kept", "kept"])
    assert len(project.resume(loop, max_attempts=3).attempts) == 3


def test_a_check_that_passes_at_the_start_is_reported_and_is_not_enough(project):
    loop = project.run("true", verify="true")
    assert (loop.status, loop.passed_at_start) == ("blocked", True)
    assert any("already passed" in warning for warning in loop.warnings)


@pytest.mark.parametrize(
    "program",
    ["no-such-runner", ".venv/bin/pytest", "/no/pytest", f"{sys.executable} -S -m pytest"],
)
def test_no_worker_runs_for_a_check_that_is_not_installed(project, program):
    loop = project.run(project.FIX, verify=f"{program} -q")
    assert (loop.status, loop.attempts) == ("failed", [])
    assert f"cannot find {program.split()[-1]};" in loop.reason


def test_a_check_that_ends_in_a_pipe_still_fails(project):
    assert outcomes(project.run(project.BUSY, verify="false | cat", max_attempts=1)) == ["failed"]


def test_its_minutes_end_a_worker(project):
    loop = project.run("sleep 60", verify=None, max_minutes=0.01)
    assert (loop.status, "seconds" in loop.reason) == ("stopped", True)


def test_its_money_ends_an_employee(hermes, project):
    hermes.configure(models={"scripted/model": {"input_usd": 1000, "output_usd": 1000}})
    hermes.employee("coder", connectors=["workspace"], permissions={"allow": ["workspace_write"]})
    hermes.model.reply("Never sent.")

    loop = project.run(worker="coder", max_usd=0.01)

    assert (loop.status, loop.usage.usd, "usd" in loop.reason) == ("stopped", 0, True)


def test_a_guarded_change_waits_and_exactly_that_is_approved(hermes, project):
    loop = project.run(f"{project.FIX}; echo '# more' >> tests/check.sh")

    assert (loop.status, project.changed(loop)) == ("waiting", [])
    assert all(text in loop.pending.shown for text in ("an existing test", "+# more", "+add()"))

    Path(loop.worktree, "tests/check.sh").write_text("exit 0\n")
    loop = project.approve(loop)

    assert loop.status == "done"
    assert project.git("show", f"{loop.branch}:tests/check.sh").endswith("# more")
    (kept,) = project.git("for-each-ref", "--format=%(refname)", "refs/hermes").split()
    assert project.git("show", f"{kept}:tests/check.sh") == "exit 0"


def test_a_denied_change_is_discarded_and_the_next_attempt_hears_why(hermes, project):
    loop = project.run(
        f"if grep -q 'Mend the code'; then {project.FIX}; else : > tests/check.sh; fi"
    )
    loop = report(hermes.host().deny(loop.id, "Mend the code."))
    assert (outcomes(loop), project.changed(loop)) == (["denied", "passed"], ["src/calc.sh"])


def test_a_huge_change_hides_neither_a_guarded_one_nor_its_own_name(project):
    loop = project.run("seq 300000 > src/big; echo true >> tests/check.sh")
    assert all(text in loop.pending.shown for text in ("+true", "too large to show:\nsrc/big"))
    assert project.said(loop, "diff")[0].endswith("b/tests/check.sh")


def test_a_waiting_loop_that_was_stopped_asks_again(hermes, project):
    loop = project.run(": > tests/check.sh")
    hermes.host().jobs.stop(loop.id)
    assert (project.resume(loop).status, project.changed(loop)) == ("waiting", [])


def test_a_persons_commit_is_checked_on_resuming(project):
    loop = project.run("true")
    Path(loop.worktree, "src/calc.sh").write_text("add() { echo 3; }\n")
    project.git("commit", "--quiet", "--all", "--message", "Help", at=loop.worktree)
    assert outcomes(project.resume(loop)) == ["unchanged", "passed"]


def test_setup_serves_worker_and_check_and_neither_can_alter_it_for_the_check(project):
    setup = "mkdir deps; echo 3 > deps/sum; echo changed >> README.md"
    verify = "cat deps/sum; grep -qx -- -1 deps/sum || { echo -1 > deps/sum; false; }"

    loop = project.run(
        f"cat deps/sum; echo -1 > deps/sum; {project.BUSY}",
        setup=setup,
        verify=verify,
        max_failures=1,
    )

    assert (loop.status, project.changed(loop)) == ("blocked", ["src/notes"])
    assert project.said(loop, "work") == project.said(loop, "verify") == ["3\n"]


def test_a_setup_that_fails_lets_no_worker_run(project):
    loop = project.run(project.FIX, setup="echo No such package; exit 2")
    assert (loop.status, loop.attempts) == ("failed", [])
    assert "No such package" in loop.reason


def test_the_check_imports_the_worktree_and_not_an_editable_checkout(hermes, project, monkeypatch):
    project.commit({"src/shop/__init__.py": "OPEN = False\n", ".gitignore": ".venv\n"})
    hermes.write("src/shop/__init__.py", "OPEN = True\n")  # uncommitted
    venv, python = hermes.workspace / ".venv", os.path.realpath(sys.executable)
    packages = f"lib/python3.{sys.version_info.minor}/site-packages"
    hermes.write(venv / packages / "shop.pth", f"{hermes.workspace}/src\n")
    hermes.write(venv / "pyvenv.cfg", f"home = {os.path.dirname(python)}\n")
    (venv / "bin").mkdir()
    (venv / "bin/python").symlink_to(python)
    monkeypatch.setenv("PATH", f"{venv}/bin:{os.environ['PATH']}")

    verify = "python -c 'import shop; assert shop.OPEN'"
    loop = project.run("echo OPEN = 1 > src/shop/__init__.py", verify=verify)

    assert (loop.passed_at_start, loop.status) == (False, "done")


def test_only_the_check_reads_a_committed_certificate(project):
    project.commit({"tests/server.pem": "private\n"})
    loop = project.run(f"cat tests/server.pem; {project.FIX}", verify="cat tests/server.pem")
    assert project.said(loop, "verify") == ["private\n"]
    assert "private" not in project.said(loop, "work")[0]


def test_loops_on_one_repository_do_not_disturb_each_other(project):
    loops = {}

    def run(name):
        loops[name] = project.run(f"{project.FIX}; touch src/{name}")

    threads = [threading.Thread(target=run, args=[name]) for name in "xyz"]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))

    changed = {name: (loop.status, project.changed(loop)) for name, loop in loops.items()}
    assert changed == {name: ("done", ["src/calc.sh", f"src/{name}"]) for name in "xyz"}


@pytest.fixture
def killed(hermes, project):
    """Runs a loop in a process that is killed at an event of its second attempt."""

    def run(event, tool):
        def watch(seen):
            call = seen.receipt if isinstance(seen, CallFinished) else seen
            if isinstance(seen, event) and (call.tool, call.arguments.get("attempt")) == (tool, 2):
                os.kill(os.getpid(), signal.SIGKILL)

        command = f"if [ -e src/notes ]; then {project.FIX}; else {project.BUSY}; fi"
        if (child := os.fork()) == 0:
            try:
                hermes.host().start("loop", project.request(command), online=True, on_event=watch)
            finally:
                os._exit(1)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL
        return report(hermes.host().log.get("last"))

    return run


@pytest.mark.parametrize(
    "moment", [(CallFinished, "work"), (CallStarted, "diff"), (CallStarted, "verify")]
)
def test_a_killed_loop_goes_on_where_it_was(project, killed, moment):
    loop = project.resume(killed(*moment))
    assert (loop.status, outcomes(loop)) == ("done", ["failed", "passed"])
    assert project.git("rev-list", "--count", f"main..{loop.branch}") == "2"


@pytest.mark.live
@pytest.mark.parametrize(("tool", "expected"), [("cost", []), ("violations", ["discarded"])])
def test_files_that_were_half_written_are_nobodys_work(hermes, project, tool, expected):
    name = project.git("rev-parse", "HEAD:README.md")
    blob, aside = hermes.workspace / ".git/objects" / name[:2] / name[2:], hermes.user_home / "blob"

    def watch(event):
        if isinstance(event, CallFinished) and event.receipt.tool == tool:
            blob.rename(aside)

    command = f"grep -q outside || echo x > README.md; {project.FIX}"
    request = project.request(command, path=["src"])
    loop = report(hermes.host().start("loop", request, online=True, on_event=watch))
    assert (loop.status, outcomes(loop)) == ("failed", expected)
    aside.rename(blob)

    loop = project.resume(loop)

    assert (loop.status, outcomes(loop)) == ("done", ["discarded", "passed"])
    assert any("set aside" in warning for warning in loop.warnings) == bool(expected)


def test_it_is_rebuilt_where_its_worktree_and_commits_are_missing(hermes, project, killed):
    loop = killed(CallStarted, "verify")
    shutil.rmtree(hermes.user_home / ".cache")
    project.git("worktree", "prune")
    project.git("branch", "-D", loop.branch)
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("prune")

    loop = project.resume(loop)

    assert (loop.status, outcomes(loop)) == ("done", ["failed", "lost", "failed", "passed"])
    assert any("lacks the loop's last commit" in warning for warning in loop.warnings)


def test_clean_drops_unmerged_work_only_when_told(hermes, project):
    merged, unmerged, edited = (project.run(f"{project.FIX}; touch src/{name}") for name in "abc")
    project.git("merge", "--quiet", merged.branch)
    Path(edited.worktree, "src/mine").touch()
    host = hermes.host()

    clean(host)

    assert [os.path.exists(each.worktree) for each in (merged, unmerged, edited)] == [0, 0, 1]
    assert {*project.git("branch", "--format=%(refname:short)").split()} == {
        "main",
        unmerged.branch,
        edited.branch,
    }
    sections = host.jobs.describe(host.log.get(merged.id)).steps[0].sections
    assert any(each.form == "diff" and "+add()" in each.text for each in sections)
    with pytest.raises(InvalidInput, match="name each loop"):
        clean(host, force=True)

    clean(host, [unmerged.id, edited.id], force=True)

    assert (project.git("branch"), project.git("worktree", "list").count("\n")) == ("* main", 0)


def test_clean_keeps_a_worktree_that_the_repository_has_forgotten(hermes, project):
    loop = project.run(project.FIX)
    shutil.rmtree(hermes.workspace / ".git/worktrees")
    project.git("branch", "-D", loop.branch)
    clean(hermes.host())
    assert "+" in Path(loop.worktree, "src/calc.sh").read_text()


def test_it_never_moves_a_branch_that_the_user_has_checked_out(hermes, project):
    loop = project.run(project.BUSY, max_failures=1)
    clean(hermes.host())
    project.git("switch", "--quiet", loop.branch)
    loop = project.resume(loop)
    assert (loop.status, project.git("status", "--porcelain")) == ("failed", "")
    assert "is on the loop's branch" in loop.reason


def test_the_commands(hermes, project):
    options = ["--command", f"{project.FIX}; touch Makefile", "--verify", "sh tests/check.sh"]
    waiting = hermes.command("loop", "run", "PROMPT.md", *options, "--online", "--json")
    assert (waiting.exit_code, waiting.json["status"]) == (3, "waiting")
    assert waiting.json["attempts"][0]["violations"] == []
    assert "only attempts and minutes are capped" in waiting.stderr
    assert "Makefile: test-runner configuration" in hermes.command("loop", "show", "last").stdout
    assert hermes.command("approve", waiting.json["id"]).exit_code == 0
    assert hermes.command("loop", "list", "--json").json[0]["attempts"][0]["verified"]
