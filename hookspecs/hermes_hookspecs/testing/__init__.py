"""The plugin author's kit. pytest loads it by itself; it adds one fixture and does nothing else."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from .kit import Kit

pytest.register_assert_rewrite(f"{__name__}.contracts")


@pytest.fixture
def hermes(
    tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch
) -> Iterator[Kit]:
    """A scratch Hermes: its own home and workspace, no keys, a scripted model and a fixed clock."""
    from .kit import Kit  # not `lazy`: pytest reads every name in its plugins

    with Kit(tmp_path_factory.mktemp("hermes"), monkeypatch) as kit:
        yield kit
