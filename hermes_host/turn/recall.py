"""What one turn may remember. Whatever reaches the model from memory comes through here."""

from collections.abc import Sequence

from hermes_hookspecs import InvalidInput, Record
from hermes_hookspecs.support.text import excerpt

from ..employee.definition import Employee
from ..memory.memory import Memory
from ..memory.search import Match
from ..memory.shown import show_records
from .claims import Evidence

RECALL_LIMIT = 8
RECALL_LENGTH = 4_000  # characters of records' text, in a prompt or in one search
_MATCH_LENGTH = 800
_OPENED_LENGTH = 20_000
_NEIGHBOUR_LENGTH = 2_000


class Recall:
    def __init__(self, memory: Memory, employee: Employee, evidence: Evidence) -> None:
        self._memory = memory
        self._bound = employee.agents, employee.memory.substores
        self._evidence = evidence

    def search(self, query: str, *, only_relevant: bool = False) -> list[Match]:
        """Return the best matches that fit the budget."""
        matches = self._memory.search(
            query,
            *self._bound,
            RECALL_LIMIT,
            match_length=_MATCH_LENGTH,
            only_relevant=only_relevant,
        )
        while sum(len(each.match) for each in matches) > RECALL_LENGTH:
            matches.pop()
        return matches

    def show(self, matches: Sequence[Match]) -> str:
        return self._shown([(each, each.match) for each in matches]) if matches else ""

    def open(self, record_id: str) -> str:
        if not (exchange := self._memory.around(record_id, *self._bound, distance=2)):
            raise InvalidInput("no record of yours has that id")
        lengths = (_OPENED_LENGTH if r.id == record_id else _NEIGHBOUR_LENGTH for r in exchange)
        pairs = zip(exchange, lengths, strict=True)
        return self._shown(
            [(r, r.text if len(r.text) <= n else excerpt(r.text, n)) for r, n in pairs]
        )

    def shown_before(self, ids: Sequence[str]) -> None:
        """Count as evidence again what a run was shown before it waited."""
        self._shown([(r, "") for i in ids for r in self._memory.around(i, *self._bound, 0)])

    def _shown(self, shown: list[tuple[Record, str]]) -> str:
        for record, _ in shown:
            typed = record.origin == "observed" and record.role == "user"
            if record.origin == "stated" or typed:  # all else may be a model's words
                self._evidence.add(f"record {record.id}", record.text)
        return show_records(shown)
