"""config.toml: the host's own settings, and a table for each plugin."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator
lazy import tomlkit

from hermes_hookspecs import HermesError, InvalidInput
from hermes_hookspecs.support.files import is_there, write_atomically
from hermes_hookspecs.support.text import read_text

from .names import split_model
from .plugins.plugin import KINDS
from .spelling import suggestion
from .validation import MAX_FILE_BYTES, Table, read_toml, validate


def checked_by(check: Callable[[str], str]) -> AfterValidator:
    """Use one of the host's own checks on a field."""

    def validator(text: str) -> str:
        try:
            return check(text)
        except InvalidInput as error:
            raise ValueError(str(error)) from None

    return AfterValidator(validator)


def _by_lower_name(tables: dict[str, Any]) -> dict[str, Any]:
    folded = {name.lower(): table for name, table in tables.items()}
    if len(folded) < len(tables):
        raise ValueError("two names differ only in letter case")
    return folded


def _skill_tables(tables: dict[str, Any]) -> dict[str, Any]:
    for key, value in tables.items():
        if key == "paths":
            if not isinstance(value, list) or not all(isinstance(path, str) for path in value):
                raise ValueError('paths must be a list, such as ["~/skills"]')
        elif not isinstance(value, dict):
            raise ValueError(f"unknown key '{key}'{suggestion(key, ['paths'])}")
    return tables


ModelName = Annotated[str, checked_by(lambda name: "/".join(split_model(name)))]
PluginTables = Annotated[dict[str, dict[str, Any]], AfterValidator(_by_lower_name)]
Price = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class ModelSettings(Table):
    """What the price list does not know, or has wrong. Prices are for a million tokens."""

    context: int | None = Field(None, gt=0)
    input_usd: Price | None = None
    output_usd: Price | None = None

    @model_validator(mode="after")
    def _both_prices(self) -> Self:
        if (self.input_usd is None) != (self.output_usd is None):
            raise ValueError("give both input_usd and output_usd")
        return self


class Config(Table):
    model: ModelName | None = None
    ledger: str = "sqlite"
    substore: str = "jsonl"
    distiller: str = "model"
    sandbox: str | None = None
    disabled_plugins: list[str] = Field([])
    models: dict[ModelName, ModelSettings] = Field({})

    skills: Annotated[
        dict[str, Any], AfterValidator(_by_lower_name), AfterValidator(_skill_tables)
    ] = Field({})
    connectors: PluginTables = Field({})
    substores: PluginTables = Field({})
    ledgers: PluginTables = Field({})
    transcripts: PluginTables = Field({})
    distillers: PluginTables = Field({})
    providers: PluginTables = Field({})
    sandboxes: PluginTables = Field({})
    jobs: PluginTables = Field({})
    commands: PluginTables = Field({})
    observers: PluginTables = Field({})

    def tables(self, group: str) -> dict[str, dict[str, Any]]:
        """Return the settings of one kind of plugin, by name."""
        return {k: v for k, v in getattr(self, group).items() if isinstance(v, dict)}

    def key_variables(self) -> list[str]:
        """Return the variables that hold keys: the values of settings whose names end in `_env`."""
        settings = (
            value
            for kind in KINDS.values()
            for table in self.tables(kind.group).values()
            for key, value in table.items()
            if key.endswith("_env")
        )
        return [*_texts_in(value) for value in settings]


def _texts_in(value: object) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [*_texts_in(part) for part in value]
    return [str(value)]


def set_config_key(path: Path, key: str, value: object) -> None:
    """Change one top-level key, and keep the rest of the file as it was written."""
    document = tomlkit.parse(read_text(path, MAX_FILE_BYTES) if path.exists() else "")
    document[next((written for written in document if written.lower() == key), key)] = value
    try:
        write_atomically(path, document.as_string().encode())
    except OSError as error:
        raise HermesError(f"cannot write {path}: {error.strerror}") from error


def load_config(path: Path) -> Config:
    """Read the file. Without one, every setting has its default."""
    if not (is_there(path) or path.is_symlink()):  # a link that leads nowhere is an error
        return Config.model_construct()
    return validate(Config, read_toml(path), path)
