"""Runs a command when a turn needs a person."""

import shutil
import subprocess

from pydantic import BaseModel, Field

from hermes_hookspecs import (
    Event,
    HermesError,
    Observer,
    RunStatus,
    TurnFinished,
    Unavailable,
    hookimpl,
)

HERMES_CONTRACT = 1

SECONDS = 10  # the turn waits for its observers


class Settings(BaseModel):
    command: list[str] = Field(
        ["notify-send", "Hermes"], min_length=1, description="The message is its last argument."
    )
    statuses: list[RunStatus] = Field(
        ["waiting", "unverified", "stopped", "failed"], description="The endings to report."
    )


@hookimpl
def hermes_settings() -> type[BaseModel]:
    return Settings


@hookimpl
def hermes_observer(settings: Settings) -> Observer:
    program = settings.command[0]
    if shutil.which(program) is None:
        raise Unavailable(f"install {program}, or set another command under [observers.notify]")

    def observe(event: Event) -> None:
        if not isinstance(event, TurnFinished) or event.run.status not in settings.statuses:
            return
        run = event.run
        message = f"{run.employee}: {run.status}. See: hermes log show {run.id}"
        try:
            subprocess.run(
                [*settings.command, message],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=SECONDS,
                check=True,
            )
        except (OSError, subprocess.SubprocessError) as error:
            raise HermesError(f"{program} did not deliver the message: {error}") from error

    return observe
