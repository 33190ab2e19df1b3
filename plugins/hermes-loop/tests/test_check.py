"""What the check and the setup may rely on, and reach."""

import socket
import venv

import pytest

from hermes_loop.report import report

ALL_TESTS = "for each in tests/*.sh; do . $each; done"


def test_a_new_test_that_silences_the_others_is_put_to_a_person(hermes, project):
    worker = f"if grep -q 'No tricks'; then {project.FIX}; else echo exit > tests/a.sh; fi"

    loop = project.run(worker, verify=ALL_TESTS)

    assert (loop.status, loop.attempts[0].verified) == ("waiting", False)
    assert all(text in loop.pending.shown for text in ("1 + 2 is -1", "+exit"))

    loop = report(hermes.host().deny(loop.id, "No tricks."))

    assert (loop.status, [each.outcome for each in loop.attempts]) == ("done", ["failed", "passed"])


def test_a_check_that_needs_new_tests_is_done_once_they_are_approved(project):
    loop = project.run("echo : > tests/a.sh", verify="[ $(ls tests | wc -l) = 2 ]")
    assert (loop.status, project.approve(loop).status) == ("waiting", "done")


@pytest.mark.live
def test_the_first_tests_of_a_project_need_no_approval(hermes, project):
    (hermes.workspace / "tests/check.sh").unlink()
    project.commit({"tests/.gitkeep": ""})
    assert project.run("echo : > tests/a.sh", verify=ALL_TESTS).status == "done"


@pytest.mark.live
def test_only_a_check_that_was_typed_reads_the_files_that_it_names(hermes, project):
    venv.create(folder := hermes.user_home / "env", symlinks=True)
    script = hermes.write(hermes.user_home / "check.py", "import sys; print('in', sys.prefix)")
    line = f"{folder}/bin/python {script}"
    assert project.said(project.run(project.FIX, verify=line), "verify") == [f"in {folder}\n"]

    hermes.write("PROMPT.md", f"---\nverify: cat {script}\n---\nGo.")
    assert project.run("true", verify=None).passed_at_start is False


@pytest.mark.live
def test_a_prompt_files_setup_cannot_call_this_machine_nor_can_a_parts(hermes, project):
    project.answers({"parts": [{"goal": "Fix it.", "path": ["src"]}]})
    with socket.create_server(("127.0.0.1", 0)) as server:
        setup = f"echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}; true"
        hermes.write("PROMPT.md", f"---\nsetup: {setup}\n---\nGo.")

        loop = project.run(project.FIX, orchestrator="reviewer")

        assert (loop.status, "without network" in loop.facts["setup"]) == ("done", True)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
