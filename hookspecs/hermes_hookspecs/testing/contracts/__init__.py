"""A suite for each kind of plugin, with the tests of all that the host relies on.

Inherit one in a class whose name starts with `Test`, and supply the fixture `plugin`:

    @pytest.fixture
    def plugin(hermes):
        return hermes.use("connector:jira", hermes_connector_jira, base_url=FAKE_JIRA)

    class TestContract(ConnectorContract):
        pass
"""

from .command import CommandContract
from .connector import ConnectorContract
from .distiller import DistillerContract
from .job import JobContract
from .ledger import LedgerContract
from .observer import ObserverContract
from .provider import ProviderContract
from .sandbox import SandboxContract
from .skills import SkillsContract
from .substore import SubstoreContract
from .transcript import TranscriptContract

__all__ = [
    "CommandContract",
    "ConnectorContract",
    "DistillerContract",
    "JobContract",
    "LedgerContract",
    "ObserverContract",
    "ProviderContract",
    "SandboxContract",
    "SkillsContract",
    "SubstoreContract",
    "TranscriptContract",
]
