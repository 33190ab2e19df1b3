"""The ledger: a row of JSON for each run and each receipt."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace

from hermes_hookspecs import Receipt, Run, Selection, Spending

from .session import Session, Statement
from .texts import decoded, encoded

_PLACE = "(SELECT started, position FROM hermes.runs WHERE id = {})"
_RECEIPTS = "ARRAY(SELECT json FROM hermes.receipts WHERE run = id ORDER BY number)"
_SAVE = """INSERT INTO hermes.runs
(id, started, employee, status, kind, subject, is_root, usd, tokens, unpriced, json)
VALUES ({}) ON CONFLICT (id) DO UPDATE SET (status, usd, tokens, unpriced, json)
= (excluded.status, excluded.usd, excluded.tokens, excluded.unpriced, excluded.json)"""
_SAVE_ALONE = _SAVE.format(", ".join(f"${n}" for n in range(1, 12)))
_SAVE_IN_SCRIPT = _SAVE.format(", ".join(["%s"] * 11))
_SAVE_RECEIPT = """INSERT INTO hermes.receipts VALUES ($1, $2, $3)
ON CONFLICT (run, number) DO UPDATE SET json = excluded.json"""
_SPENDING = """SELECT left(started, 10), employee, count(*), sum(usd), sum(tokens)::bigint,
sum(unpriced) FROM hermes.runs WHERE is_root AND started >= $1 GROUP BY 1, 2 ORDER BY 1, 2"""
# There may be no row to lock.
_READ_ENTRY = """SELECT pg_advisory_xact_lock(hashtext(%s), hashtext(%s));
SELECT text FROM hermes.entries WHERE shelf = %s AND key = %s"""
_WRITE_ENTRY = """INSERT INTO hermes.entries VALUES (%s, %s, %s)
ON CONFLICT (shelf, key) DO UPDATE SET text = excluded.text"""


class PostgresLedger:
    def __init__(self, url: str) -> None:
        self._session = Session(url)

    def save(self, run: Run) -> None:
        self._write(run.id, _SAVE_ALONE, *_row(run))

    def swap(self, old: Run, new: Run) -> bool:
        def decide(stored: str | None) -> Statement | None:
            self._session.check_holder(old.id)
            is_same = stored and replace(decoded(stored, Run), receipts=old.receipts) == old
            return (_SAVE_IN_SCRIPT, _row(new)) if is_same else None

        read = "SELECT json FROM hermes.runs WHERE id = %s FOR UPDATE"
        return self._session.exchange((read, [old.id]), decide)

    def save_receipt(self, run_id: str, receipt: Receipt) -> None:
        self._write(run_id, _SAVE_RECEIPT, run_id, receipt.number, encoded(receipt))

    def get(self, run_id: str) -> Run | None:
        return next(iter(self._runs("WHERE id = $1", run_id)), None)

    def newest(self, selection: Selection, limit: int) -> list[Run]:
        where, values = _where(
            {
                "employee = {}": selection.employee,
                "status = {}": selection.status,
                "kind = {}": selection.kind,
                "subject = {}": selection.subject,
                "is_root = {}": selection.roots or None,
                f"(started, position) < {_PLACE}": selection.before,
            }
        )
        order = f"ORDER BY started DESC, position DESC LIMIT {limit:d}"
        return self._runs(f"{where} {order}", *values, whole=selection.receipts)

    def spending(self, since: str) -> list[Spending]:
        return [Spending(*row) for row in self._session.read(_SPENDING, since)]

    def scan(self) -> Iterator[Run]:
        order = "ORDER BY started, position LIMIT 100"
        runs = self._runs(order)
        while runs:
            yield from runs
            after = f"WHERE (started, position) > {_PLACE.format('$1')}"
            runs = self._runs(f"{after} {order}", runs[-1].id)

    def purge(self) -> None:
        self._session.rewrite("runs", "receipts", "entries")

    def hold(self, name: str) -> AbstractContextManager[object]:
        return self._session.hold(name)

    def is_held(self, name: str) -> bool:
        return self._session.is_held(name)

    def entries(self, shelf: str | None, key: str | None) -> list[tuple[str, str, str]]:
        where, values = _where({"shelf = {}": shelf, "key = {}": key})
        return sorted(self._session.read(f"SELECT * FROM hermes.entries {where}", *values))

    def update(self, shelf: str, key: str, change: Callable[[str | None], str | None]) -> None:
        def decide(old: str | None) -> Statement | None:
            if (new := change(old)) == old:
                return None
            if new is None:
                return "DELETE FROM hermes.entries WHERE shelf = %s AND key = %s", [shelf, key]
            return _WRITE_ENTRY, [shelf, key, new]

        self._session.exchange((_READ_ENTRY, [shelf, key] * 2), decide)

    def _write(self, run_id: str, statement: str, *values: object) -> None:
        def work() -> None:
            self._session.check_holder(run_id)
            self._session.rows(statement, *values)

        self._session.write(work)

    def _runs(self, clause: str, *values: object, whole: bool = True) -> list[Run]:
        query = f"SELECT json, {_RECEIPTS if whole else 'NULL'} FROM hermes.runs {clause}"
        return [
            replace(decoded(run, Run), receipts=tuple(decoded(r, Receipt) for r in receipts or ()))
            for run, receipts in self._session.read(query, *values)
        ]


def _row(run: Run) -> list[object]:
    usage = run.usage
    filed = run.id, run.started, run.employee, run.status, run.kind, run.subject, not run.parent
    cost = float(run.known_usd), usage.input_tokens + usage.output_tokens, int(usage.usd is None)
    return [*filed, *cost, encoded(replace(run, receipts=()))]


def _where(tests: dict[str, object]) -> tuple[str, list[object]]:
    """Join the tests whose value is not None."""
    given = {test: value for test, value in tests.items() if value is not None}
    numbered = (test.format(f"${number}") for number, test in enumerate(given, 1))
    return f"WHERE {' AND '.join(numbered) or 'true'}", list(given.values())
