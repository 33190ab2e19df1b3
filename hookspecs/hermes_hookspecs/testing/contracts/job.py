"""The contract of a kind of job. Also supply the fixture `job_request`: one that ends by itself."""

from threading import Event
from typing import Any

import pytest

from hermes_hookspecs import InvalidInput

from ..kit import Kit
from .common import PluginContract


class JobContract(PluginContract):
    @pytest.fixture
    def kind(self, plugin: str) -> str:
        return plugin.partition(":")[2]

    def test_a_preview_changes_nothing(self, hermes: Kit, kind: str, job_request: Any) -> None:
        before = hermes.files()
        assert hermes.host().start(kind, job_request).status == "preview"
        assert hermes.files() == before

    def test_an_unknown_key_is_refused(self, hermes: Kit, kind: str, job_request: Any) -> None:
        with pytest.raises(InvalidInput):
            hermes.host().jobs.plan(kind, {**job_request, "no_such_key": 1})

    def test_it_ends_and_is_described_from_its_record(
        self, hermes: Kit, kind: str, job_request: Any
    ) -> None:
        run = hermes.host().start(kind, job_request, online=True)
        assert run.status in ("ok", "done"), run.reason
        other = hermes.host()
        assert other.jobs.describe(other.log.get(run.id)).steps

    def test_it_heeds_a_stop_and_goes_on_afterwards(
        self, hermes: Kit, kind: str, job_request: Any
    ) -> None:
        (stop := Event()).set()
        run = hermes.host().start(kind, job_request, online=True, stop=stop)
        assert run.status == "stopped"
        assert hermes.host().jobs.resume(run.id).status in ("ok", "done")
