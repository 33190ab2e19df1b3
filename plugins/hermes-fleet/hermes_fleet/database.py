"""A fleet's database is wherever its ledger is, so that the two cannot disagree."""

from hermes_hookspecs import InvalidInput
lazy from hermes_host import Host


def postgres_url(host: Host) -> str | None:
    """Return None for one machine on SQLite. Refuse settings that share only a part."""
    config, path = host.config, host.config_path
    ledger, substore = config.ledger.lower(), config.substore.lower()
    if ledger not in ("sqlite", "postgres"):
        raise InvalidInput(f'{path}: a fleet needs ledger = "sqlite" or "postgres"')
    if ledger == substore == "postgres":
        return str(host.plugins.settings("ledger:postgres").address())
    if "postgres" in (ledger, substore, *config.ledgers):
        raise InvalidInput(
            f"{path} names Postgres, but this worker would keep its runs or its memory to itself. "
            'To join a fleet, set ledger = "postgres" and substore = "postgres" above any table. '
            "To work alone, remove those lines and [ledgers.postgres]"
        )
    return None
