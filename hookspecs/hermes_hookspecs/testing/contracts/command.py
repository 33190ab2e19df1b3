"""The contract of a command."""

from click.testing import CliRunner

from ..kit import Kit
from .common import PluginContract


class CommandContract(PluginContract):
    def test_help_says_what_it_does(self, hermes: Kit, plugin: str) -> None:
        host = hermes.host()
        command = host.plugins.supply(plugin)
        result = CliRunner().invoke(command, ["--help"], obj=host)
        assert (result.exit_code, "Usage:" in result.output) == (0, True)
        assert command.help, "give the command a docstring"
