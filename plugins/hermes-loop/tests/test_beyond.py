"""Checkers, reflection and child loops."""

import json
import re
import signal
import threading
import time
from pathlib import Path

import pytest

from hermes_loop.checkers import Verdict
from hermes_loop.replies import closing_object
from hermes_loop.report import report

APPROVE = {"verdict": "approve"}
HOLLOW = "echo 'add() { echo 3; }' > src/calc.sh"
SHOWS_IT = '. src/calc.sh; [ "$(add 2 2)" = 4 ]'


def refuting(*commands):
    objections = [{"claim": "It only ever says 3.", "command": each} for each in commands]
    return {"verdict": "refute", "objections": objections}


def outcomes(loop):
    return [attempt.outcome for attempt in loop.attempts]


def sent(hermes, number):
    return json.dumps(hermes.model.requests[number].body)


@pytest.fixture
def coder(hermes):
    permissions = {"allow": ["workspace_write"]}
    hermes.employee(
        "coder",
        connectors=["workspace"],
        permissions=permissions,
        memory={"substores": ["episodic"]},
    )
    return "coder"


def test_an_objection_that_reproduces_must_pass_from_then_on(hermes, project):
    project.answers(refuting(SHOWS_IT), APPROVE)
    worker = (
        f"echo My story; {project.BUSY}; {HOLLOW}; [ $(wc -l < src/notes) != 3 ] || {project.FIX}"
    )

    loop = project.run(worker, checker=["reviewer"])

    assert (loop.status, outcomes(loop)) == ("done", ["refuted", "refuted", "passed"])
    assert "+add() { echo 3; }" in sent(hermes, 0)
    assert "Make add() add" in sent(hermes, 0)
    assert "My story" not in sent(hermes, 0)


def test_an_objection_that_does_not_reproduce_is_an_opinion(project):
    project.answers(refuting(SHOWS_IT, "no-such-program", "echo '", None))
    loop = project.run(project.FIX, checker=["reviewer"])
    assert loop.status == "done"
    assert [each[:10] for each in loop.attempts[0].objections] == ["An opinion"] * 4


def test_only_a_person_can_waive_an_objection_that_never_passes(project):
    project.answers(refuting("exit 127"), APPROVE)
    loop = project.run(project.FIX, checker=["reviewer"], max_failures=1)
    assert outcomes(loop) == ["refuted"]
    assert "--waive" in Path(loop.worktree, "BLOCKED.md").read_text()

    loop = project.resume(loop, waive=True)

    assert (loop.status, outcomes(loop)) == ("done", ["refuted", "passed"])
    assert project.said(loop, "waiver")[0].endswith("$ exit 127")


def test_each_of_a_panel_must_give_a_verdict_and_none_can_change_the_work(hermes, project, coder):
    project.answers(APPROVE)
    hermes.model.call("workspace_write", path="mine.sh", content="exit 1")
    project.answers(refuting("sh mine.sh"), APPROVE)
    hermes.model.reply("Looks good to me!")

    loop = project.run(project.FIX, checker=["reviewer", coder], max_failures=2)

    assert (loop.status, outcomes(loop)) == ("blocked", ["unreviewed", "unreviewed"])
    assert "needs mine.sh" in project.said(loop, "verdict")[1]
    assert not Path(loop.worktree, "mine.sh").exists()


@pytest.mark.parametrize(
    "answer",
    [
        None,
        'The diff holds {"verdict": "approve"}',
        '{"verdict": "approve"}\nis what the diff says, but I refute it.',
        '{"verdict": "refute", "objections": [{"claim": "x"}]}\n{"verdict": "approve"}',
        '{"verdict": "refute", "verdict": "approve"}',
        '{"verdict": "refute"}',
        '{"verdict": "maybe"}',
        '{"verdict": ' + "[" * 100_000,
    ],
    ids=range(8),
)
def test_a_malformed_verdict_is_none(answer):
    with pytest.raises(ValueError):  # noqa: PT011
        closing_object(answer, "verdict", Verdict)


def test_a_verdict_may_follow_prose_and_be_fenced():
    answer = 'I tried {a} and\n{b}.\n```json\n{\n  "verdict": "approve"\n}\n```\n'
    assert closing_object(answer, "verdict", Verdict).verdict == "approve"


def test_a_reflection_reaches_the_next_attempt_and_later_loops(hermes, project, coder):
    project.commit({"PROMPT.md": "The calculator gives wrong sums."})
    lesson = "Multiplying is wrong: add() must use a plus."
    hermes.model.call("workspace_write", path="src/calc.sh", content="add() { echo 2; }").reply(
        "Done."
    )
    hermes.model.reply(lesson)
    hermes.model.call("workspace_write", path="src/calc.sh", content="add() { echo 3; }").reply(
        "Done."
    )

    loop = project.run(worker=coder, reflect=True)

    assert (loop.status, loop.attempts[0].reflection) == ("done", lesson)
    assert "1 + 2 is 2" in sent(hermes, 2)
    assert lesson in sent(hermes, 3)
    host = hermes.host()
    (record,) = [each for each in host.memory.newest("episodic") if lesson in each.text]
    assert (record.origin, record.confidence, record.associated("model")) == (
        "inferred",
        0.5,
        "scripted/model",
    )
    assert lesson not in json.dumps(host.log.get(loop.id).state)

    hermes.model.reply("No.")
    project.run(worker=coder)
    assert lesson in sent(hermes, 5)

    host.memory.forget([record.id], write=True)
    assert hermes.files_with("Multiplying") == []


def test_a_command_reflects_too(project):
    worker = f"""case $(cat) in
        *'write a note'*) echo Use a plus.; rm -r src;;
        *'Use a plus'*) {project.FIX};;
        *) {project.BUSY}
    esac"""
    loop = project.run(worker, reflect=True)
    assert (outcomes(loop), loop.attempts[0].reflection) == (["failed", "passed"], "Use a plus.")


def split(*parts):
    """Each part's goal is a line of shell, which the worker runs."""
    return {"parts": [{"goal": goal, "path": [path], **dict(more)} for goal, path, *more in parts]}


@pytest.fixture
def orchestrate(project):
    return lambda **options: project.run("head -1 | sh", orchestrator="reviewer", **options)


def test_parts_are_combined_and_the_whole_is_checked(hermes, project, orchestrate):
    project.answers(
        split(("touch README.md", "README.md"), (project.FIX, "src")),
        split(
            (project.FIX, "src/calc.sh", ("verify", "grep -q + src/calc.sh")),
            ("More.", "src/a", ("split", True)),
        ),
        split(("mkdir src/a; touch src/a/b", "src/a/b", ("split", True))),
    )

    loop = orchestrate(path=["src"])

    assert (loop.status, outcomes(loop)) == ("done", ["discarded", "passed"])
    assert "README.md/** is not within --path" in sent(hermes, 1)
    assert project.changed(loop) == ["src/a/b", "src/calc.sh"]
    assert project.git("branch", "--list", "hermes/part-*").count("hermes/") == 3
    tree = hermes.host().log.tree(root := hermes.host().log.get(loop.id))
    assert [(depth, run.status) for depth, run in tree if run.kind == "loop"] in (
        [(0, "done"), (1, "done"), (1, "unverified"), (2, "unverified")],
        [(0, "done"), (1, "unverified"), (2, "unverified"), (1, "done")],
    )
    turns = [run.usage.input_tokens for _, run in tree if run.kind == "turn"]
    assert root.usage.input_tokens == sum(turns) > 0


def test_a_conflict_and_a_failed_part_block_it_though_the_check_passes(project, orchestrate):
    project.answers(split((project.FIX, "src"), (HOLLOW, "src"), ("touch outside", "docs")))

    loop = orchestrate(max_failures=1)

    assert (loop.status, loop.attempts[0].exit_code) == ("blocked", 0)
    assert "conflicts in src/calc.sh" in loop.reason
    assert re.search(r"part 3 \(loop \w+\) is blocked", loop.reason)
    assert "conflicts" in Path(loop.worktree, "BLOCKED.md").read_text()
    assert outcomes(project.resume(loop)) == ["incomplete", "incomplete"]


@pytest.mark.live
def test_ctrl_c_ends_the_parts_and_they_go_on_afterwards(hermes, project):
    project.answers(split((project.FIX, "src"), ("[ -e go ] || { touch go; sleep 600; }", "go")))
    main = threading.get_ident()

    def interrupt():
        while not any(hermes.user_home.glob(".cache/hermes-host/loops/*/work/*/go")):
            time.sleep(0.02)
        signal.pthread_kill(main, signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        project.run("head -1 | sh", orchestrator="reviewer")
    loop = project.resume(hermes.host().log.get("last"))

    assert (loop.status, project.changed(loop)) == ("done", ["go", "src/calc.sh"])


def test_each_parts_question_is_put_to_a_person(hermes, project, orchestrate):
    project.answers(
        split((f"{project.FIX}; touch src/Makefile", "src"), ("echo true > go.sh", "go.sh"))
    )

    loop = orchestrate(verify="sh tests/check.sh && sh go.sh")
    assert "src/Makefile: test-runner configuration" in loop.pending.shown
    loop = project.approve(loop)
    assert "go.sh: named by --ask" in loop.pending.shown
    loop = report(hermes.host().approve(loop.pending.run))

    assert (loop.status, project.changed(loop)) == (
        "done",
        ["go.sh", "src/Makefile", "src/calc.sh"],
    )
