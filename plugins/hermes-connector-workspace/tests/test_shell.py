import pytest

from hermes_hookspecs import Unavailable


@pytest.fixture
def tool(hermes):
    tools = hermes.host().plugins.supply("connector:workspace").tools
    return next(each for each in tools if each.name == "shell")


@pytest.fixture
def run(tool):
    try:
        tool.check()
    except Unavailable as error:
        pytest.skip(str(error))
    return lambda command, **more: tool.run({"command": command, **more})


def test_a_command_that_ran_is_ok_whatever_its_exit_code(run):
    result = run("echo out; echo err >&2; exit 3")
    assert (result.ok, result.exit_code, result.text) == (True, 3, "[exit code 3]\nout\nerr")


def test_a_command_that_was_stopped_has_failed(run):
    result = run("sleep 600", seconds=1)
    assert (result.ok, result.exit_code) == (False, 124)
    assert result.text == "[stopped; its limit was 1 s]"


def test_cut_output_says_so_and_keeps_whole_lines(run):
    lines = run("seq 100000 200000").text.splitlines()[1:]
    (remark,) = (line for line in lines if len(line) != 6)
    assert remark == f"[{(100_001 - len(lines) + 1) * 7 + 1:,} bytes of output cut]"
    assert (lines[0], lines[-1]) == ("100000", "200000")


def test_only_real_and_visible_paths_count_as_opened(hermes, run):
    for name in ("tests/test_a.py", "my notes.md", ".env"):
        hermes.write(name, "")
    result = run("echo tests/test_a.py::test_b 'my notes.md' made_up.py .env /usr .. >new.txt")
    assert result.opened == ("tests/test_a.py", "my notes.md", "new.txt")


def test_a_command_that_cannot_be_passed_on_has_no_exit_code(run):
    result = run("echo \0")
    assert (result.ok, result.exit_code) == (False, None)


@pytest.mark.parametrize("seconds", [0, 3601])
def test_the_time_limit_is_bounded(tool, seconds):
    result = tool.run({"command": "true", "seconds": seconds})
    assert not result.ok
    assert result.text.startswith("wrong arguments: seconds")


def test_a_pipe_does_not_hide_a_failure(run):
    commands = ("(exit 4) 2>&1 | tail", "yes | head -1", "false | cat; true")
    assert [run(command).exit_code for command in commands] == [4, 0, 0]
