import hermes_observer_notify
import pytest

from hermes_hookspecs.testing.contracts import ObserverContract


@pytest.fixture
def plugin(hermes):
    command = ["sh", "-c", 'echo "$0" >> told.txt']
    return hermes.use("observer:notify", hermes_observer_notify, command=command)


class TestContract(ObserverContract):
    """All that the host relies on."""


def test_only_a_turn_that_needs_a_person_is_reported(hermes, plugin):
    hermes.model.reply("Hello.").reply("The fault is in src/invented.py.")

    hermes.host().run("reviewer", "Say hello.", online=True)
    run = hermes.host().run("reviewer", "Find the fault.", online=True)

    told = (hermes.workspace / "told.txt").read_text()
    assert told == f"reviewer: unverified. See: hermes log show {run.id}\n"


@pytest.mark.parametrize(
    ("program", "warning"), [("false", "did not deliver"), ("not-there", "install not-there")]
)
def test_a_bad_command_is_a_warning_and_spoils_no_turn(hermes, plugin, program, warning):
    hermes.use(plugin, command=[program], statuses=["ok"])
    hermes.model.reply("Hello.")

    run = hermes.host().run("reviewer", "Say hello.", online=True)

    assert run.status == "ok"
    assert warning in run.warnings[0]
