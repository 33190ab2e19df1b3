import pytest

from hermes_hookspecs.testing.contracts import SkillsContract


class TestContract(SkillsContract):
    @pytest.fixture
    def plugin(self, hermes):
        hermes.skill("Tidy", "Tidy up.")
        return "skills:filesystem"
