"""Daily caps. A job reserves the most that it may spend, and gives back what it did not."""

from dataclasses import dataclass, field
from math import inf

from hermes_hookspecs import Run

_LEAST_SHARE = 20  # on the last twentieth of a cap, one job after another would start only to stop
_MOST_TOKENS = 5_000_000  # at a time, so that a job with no real limit leaves room for others


@dataclass(frozen=True)
class Amount:
    usd: float = 0.0  # where the price is known
    tokens: int = 0

    @classmethod
    def spent_by(cls, run: Run | None) -> Amount:
        if run is None:
            return cls()
        return cls(run.known_usd, run.usage.input_tokens + run.usage.output_tokens)

    def __add__(self, other: Amount) -> Amount:
        return Amount(round(self.usd + other.usd, 9), self.tokens + other.tokens)

    def __sub__(self, other: Amount) -> Amount:
        """Never less than nothing."""
        return Amount(max(0.0, round(self.usd - other.usd, 9)), max(0, self.tokens - other.tokens))

    def within(self, other: Amount) -> Amount:
        return Amount(min(self.usd, other.usd), min(self.tokens, other.tokens))


@dataclass(frozen=True)
class Caps:
    fleet: Amount
    employee: Amount
    employees: dict[str, Amount]

    def of(self, employee: str) -> Amount:
        return self.employees.get(employee, self.employee)

    def within(self, other: Caps) -> Caps:
        """Return the stricter of each."""
        names = {*self.employees, *other.employees}
        own = {name: self.of(name).within(other.of(name)) for name in names}
        return Caps(self.fleet.within(other.fleet), self.employee.within(other.employee), own)


@dataclass(frozen=True)
class Reservation:
    employee: str
    amount: Amount
    before: Amount = Amount()  # what its run had spent by then
    attempt: str = ""


@dataclass
class Books:
    """One entry of the ledger, so that each change to it is atomic."""

    day: str = ""
    total: Amount = Amount()
    spent: dict[str, Amount] = field(default_factory=dict)  # by employee
    reserved: dict[str, Reservation] = field(default_factory=dict)  # by job

    def on(self, day: str) -> Books:
        """What is reserved at midnight counts on the new day too. A slow clock turns none back."""
        return Books(day, reserved=self.reserved) if day > self.day else self

    def held(self, employee: str | None = None) -> Amount:
        mine = (each for each in self.reserved.values() if employee in (None, each.employee))
        return sum((each.amount for each in mine), Amount())

    def offer(
        self, employee: str, wanted: Amount, caps: Caps, too_little: Amount | None = None
    ) -> Amount | str:
        """Return what can be reserved of this, or why the job must wait."""
        accounts = [
            (f"'{employee}'", caps.of(employee), self.spent.get(employee, Amount()), employee),
            ("the fleet", caps.fleet, self.total, None),
        ]
        offered = wanted = wanted.within(Amount(inf, _MOST_TOKENS))
        for whose, cap, spent, _ in accounts:
            if refusal := _refusal(cap, cap - spent, wanted, too_little or Amount()):
                return f"the daily cap of {whose} {refusal}"
            offered = offered.within(cap - spent)
        for whose, cap, spent, holder in accounts:
            if offered.within(cap - spent - self.held(holder)) != offered:
                return f"running jobs have reserved the rest of the daily cap of {whose}"
        return offered

    def settle(self, job: str, spent: Amount, attempt: str | None = None) -> None:
        """Count what the job's run has spent since, unless another attempt has taken over."""
        if (mine := self.reserved.get(job)) and attempt in (None, mine.attempt):
            del self.reserved[job]
            cost = spent - mine.before
            self.total += cost
            self.spent[mine.employee] = self.spent.get(mine.employee, Amount()) + cost


def _refusal(cap: Amount, left: Amount, wanted: Amount, too_little: Amount) -> str | None:
    for unit, spelled in (("usd", f"${cap.usd:g}"), ("tokens", f"{cap.tokens:,} tokens")):
        whole, rest, want, short = (getattr(each, unit) for each in (cap, left, wanted, too_little))
        if whole <= short:
            return f"({spelled}) is too small for its next request"
        if rest <= short or rest < min(want, whole / _LEAST_SHARE):
            return f"({spelled}) has too little left until 00:00 UTC"
    return None
