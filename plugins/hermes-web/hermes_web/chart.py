"""Spend by day and employee. Each employee has a row of its own, so no colour needs a legend."""

from collections import defaultdict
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
    is_employee: bool = True


@dataclass(frozen=True)
class Chart:
    days: list[str]
    in_tokens: bool  # nothing had a price
    total: Row
    rows: list[Row]
    unpriced: int

    def spell(self, value: float) -> str:
        return f"{value:,.0f}" if self.in_tokens else usd(value)

    def bars(self, row: Row) -> Iterator[tuple[float, str]]:
        """Yield each day's height in percent, and its label. The employees share one scale."""
        most = max(max(each.values) for each in ([row] if row is self.total else self.rows))
        for day, value in zip(self.days, row.values, strict=True):
            yield value and max(4, round(100 * value / most)), f"{day}: {self.spell(value)}"


def first_day(today: date) -> date:
    return today - timedelta(DAYS - 1)


def chart(spending: Sequence[Spending], today: date) -> Chart:
    days = [first_day(today) + timedelta(n) for n in range(DAYS)]
    in_tokens = not any(each.usd for each in spending)
    spent: dict[str, dict[str, float]] = defaultdict(dict)
    for each in spending:
        spent[each.employee][each.day] = each.tokens if in_tokens else each.usd
    rows = [Row(name, [own.get(str(day), 0) for day in days]) for name, own in spent.items()]
    rows.sort(key=lambda row: -sum(row.values))
    if len(rest := rows[_ROWS - 1 :]) > 1:
        rows[_ROWS - 1 :] = [_added(f"{len(rest)} others", rest)]
    unpriced = sum(each.unpriced for each in spending)
    return Chart(
        [f"{day.day} {day:%b}" for day in days], in_tokens, _added("all", rows), rows, unpriced
    )


def _added(name: str, rows: list[Row]) -> Row:
    return Row(name, [sum(row.values[day] for row in rows) for day in range(DAYS)], False)
