"""Spend by day and employee. Each employee has a row of its own, so no colour needs a legend."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from hermes_hookspecs import Spending

from .figures import usd

DAYS = 14
_ROWS = 6


@dataclass(frozen=True)
class Row:
    name: str
    values: list[float]  # by day
    unpriced: list[bool]  # by day: more was spent than is known
    is_employee: bool = True


@dataclass(frozen=True)
class Chart:
    days: list[str]
    in_tokens: bool  # nothing had a price
    total: Row
    rows: list[Row]
    unpriced: int

    def spell(self, row: Row, day: int | None = None) -> str:
        """Return a row's figure for one day, or for all."""
        days = range(DAYS) if day is None else [day]
        value = sum(row.values[each] for each in days)
        is_partial = any(row.unpriced[each] for each in days)
        return f"{value:,.0f}" if self.in_tokens else usd(value, is_partial)

    def bars(self, row: Row) -> Iterator[tuple[float, str]]:
        """Yield each day's height in percent, and its label. The employees share one scale."""
        most = max(max(each.values) for each in ([row] if row is self.total else self.rows))
        for day, value in enumerate(row.values):
            label = f"{self.days[day]}: {self.spell(row, day)}"
            yield value and max(4, round(100 * value / most)), label


def first_day(today: date) -> date:
    return today - timedelta(DAYS - 1)


def chart(spending: Sequence[Spending], today: date) -> Chart:
    days = [first_day(today) + timedelta(n) for n in range(DAYS)]
    in_tokens = not any(each.usd for each in spending)
    places = {str(day): place for place, day in enumerate(days)}
    named: dict[str, Row] = {}
    for each in spending:
        row = named.setdefault(each.employee, Row(each.employee, [0] * DAYS, [False] * DAYS))
        if (day := places.get(each.day)) is not None:  # another machine's clock may be ahead
            row.values[day] = each.tokens if in_tokens else each.usd
            row.unpriced[day] = each.unpriced > 0
    rows = sorted(named.values(), key=lambda row: -sum(row.values))
    if len(rest := rows[_ROWS - 1 :]) > 1:
        rows[_ROWS - 1 :] = [_added(f"{len(rest)} others", rest)]
    unpriced = sum(each.unpriced for each in spending)
    return Chart(
        [f"{day.day} {day:%b}" for day in days], in_tokens, _added("all", rows), rows, unpriced
    )


def _added(name: str, rows: list[Row]) -> Row:
    values = [sum(row.values[day] for row in rows) for day in range(DAYS)]
    return Row(name, values, [any(row.unpriced[day] for row in rows) for day in range(DAYS)], False)
