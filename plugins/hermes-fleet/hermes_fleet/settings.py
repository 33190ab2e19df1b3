"""The table `[commands.fleet]`."""

import os
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from .caps import Amount, Caps

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1)]
Seconds = Annotated[float, Field(ge=0, le=24 * 3600)]
Dollars = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Tokens = Annotated[int, Field(gt=0)]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _in_any_case(cls, table: Any) -> Any:
        return {k.lower(): v for k, v in table.items()} if isinstance(table, dict) else table


class OwnCap(_Table):
    daily_usd: Dollars | None = None
    daily_tokens: Tokens | None = None


class Trigger(_Table):
    connector: Name = "github"
    event: Name
    when: dict[Name, str | int | list[str | int]] = Field({})  # a list: any of these
    workspace: Text
    kind: Name = "turn"
    goal: Text
    request: dict[str, Any] = Field({})

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not os.path.isabs(os.path.expanduser(self.workspace)):
            raise ValueError("workspace must be an absolute path")
        if self.kind == "automation":
            raise ValueError("an automation's prompt is fixed, so no event can start one")
        return self


class Settings(_Table):
    daily_usd: Dollars = Field(25.0, description="What the fleet may spend in a day (UTC).")
    daily_tokens: Tokens = Field(50_000_000, description="The same in tokens.")
    employee_daily_usd: Dollars = Field(10.0, description="What each employee may spend of that.")
    employee_daily_tokens: Tokens = Field(20_000_000, description="The same in tokens.")
    employees: dict[Name, OwnCap] = Field({}, description="Other caps for some employees.")
    concurrency: int = Field(4, ge=1, le=256, description="How many jobs a worker runs at once.")
    retry_seconds: list[Seconds] = Field(
        [30, 300, 1800], description="The waits after a job's failures. One more parks it."
    )
    takeover_seconds: Seconds = Field(
        8, description="How long a dead worker's last requests get to land."
    )
    drain_seconds: Seconds = Field(60, description="How long running jobs get after SIGTERM.")
    poll_seconds: Seconds = Field(60, ge=1, description="How often each trigger looks for events.")
    triggers: dict[Name, Trigger] = Field({}, description="Events that start jobs.")

    @property
    def caps(self) -> Caps:
        usual = Amount(self.employee_daily_usd, self.employee_daily_tokens)
        own = {
            name: Amount(cap.daily_usd or usual.usd, cap.daily_tokens or usual.tokens)
            for name, cap in self.employees.items()
        }
        return Caps(Amount(self.daily_usd, self.daily_tokens), usual, own)
