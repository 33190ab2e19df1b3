"""The contract of a source of skills. The fixture must provide at least one."""

import pytest

from hermes_hookspecs import Skill, SkillSource

from ..kit import Kit
from .common import PluginContract


class SkillsContract(PluginContract):
    @pytest.fixture
    def source(self, hermes: Kit, plugin: str) -> SkillSource:
        source: SkillSource = hermes.host().plugins.supply(plugin)
        return source

    def test_each_skill_is_found_whole_by_each_lower_case_name(self, source: SkillSource) -> None:
        skills = [each for each in source.find(None) if isinstance(each, Skill)]
        assert skills, "the fixture must provide a skill"
        for skill in skills:
            for name in (skill.name, *skill.aliases):
                assert skill in list(source.find([name.lower()]))

    def test_an_unknown_name_finds_no_skill(self, source: SkillSource) -> None:
        found = source.find(["no-such-skill", "../..", "*"])
        assert [each for each in found if isinstance(each, Skill)] == []

    def test_finding_writes_nothing(self, hermes: Kit, source: SkillSource) -> None:
        before = hermes.files()
        list(source.find(None))
        assert hermes.files() == before
