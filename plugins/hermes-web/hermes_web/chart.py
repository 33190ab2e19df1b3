"""Spend by day and employee. Each employee has a row of its own, so no colour needs a legend."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from hermes_hookspecs import Spending

DAYS = 14
_ROWS = 6


@dataclass(frozen=True)
class Row:
    name: str
    values: list[float]  # by day
    is_employee: bool = True


@dataclass(frozen=True)
class Chart:
    days: list[date]
    in_tokens: bool  # nothing had a price
    total: Row
    rows: list[Row]
    unpriced: int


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
    return Chart(days, in_tokens, _added("all", rows), rows, unpriced)


def _added(name: str, rows: list[Row]) -> Row:
    return Row(name, [sum(row.values[day] for row in rows) for day in range(DAYS)], False)
