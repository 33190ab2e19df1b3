"""What a released version stored opens whole in this one. make.py adds a version."""

import pytest

from .reading import VERSIONS, assert_opens_whole, lay_out


@pytest.mark.parametrize("version", VERSIONS)
def test_its_home_opens_whole(hermes, version):
    folder = lay_out(hermes, version)
    assert_opens_whole(hermes.host(), folder)
    assert hermes.warnings == []
