"""What holds for every kind."""

from hermes_hookspecs import Claim, Message, Part, Receipt, Run, ToolCall, Usage

from ..kit import Kit

ODD_TEXT = "Ação \u2028 你好 🙂 \"quoted\" 'twice' \\ %s {x}\n\tand a second line"


class PluginContract:
    def test_it_loads_and_passes_plugin_check(self, hermes: Kit, plugin: str) -> None:
        """Among other things: it prints nothing, and its hook does not use the network."""
        findings = hermes.host().plugins.check(plugin)
        assert [finding.text for finding in findings if finding.level != "ok"] == []

    def test_its_hook_writes_nothing(self, hermes: Kit, plugin: str) -> None:
        before = hermes.files()
        hermes.host().plugins.supply(plugin, writable=False)
        assert hermes.files() == before


def a_receipt(number: int, result: str = ODD_TEXT) -> Receipt:
    arguments = {"path": "a.txt", "more": [1, None, {"deep": True}]}
    return Receipt(
        number, "files_read", arguments, "ok", result, "2030-01-01T09:00:01Z", 0.25, ("a",)
    )


def a_run(run_id: str, employee: str = "ada") -> Run:
    """Return a run with something in each kind of field, and no receipts."""
    return Run(
        run_id,
        employee,
        ODD_TEXT,
        "unverified",
        "2030-01-01T09:00:00Z",
        ended="2030-01-01T09:00:02Z",
        reason="no evidence",
        model="some/model",
        prompt=ODD_TEXT,
        parts=(Part("goal", 10, 3),),
        answer="See b.txt.",
        replies=(Message("assistant", "Reading.", (ToolCall("c1", "files_read", "{}"),)),),
        claims=(Claim("b.txt", "path", None),),
        unsupported=("b.txt",),
        usage=Usage(100, 20),
        warnings=("a warning",),
    )
