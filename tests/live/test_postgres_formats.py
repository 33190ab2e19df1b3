"""What a released version stored in Postgres opens whole in this one."""

import pytest

from ..homes.reading import VERSIONS, assert_opens_whole, lay_out
from .postgres import database, postgres, sql  # noqa: F401

pytestmark = pytest.mark.live


@pytest.mark.parametrize("version", VERSIONS)
def test_its_database_opens_whole(hermes, database, version):  # noqa: F811
    folder = lay_out(hermes, version)
    hermes.configure()  # the kept home's settings name the local stores
    sql(database, (folder / "postgres.sql").read_text())
    assert_opens_whole(hermes.host(), folder)
