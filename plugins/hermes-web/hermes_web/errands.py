"""What a button starts. It goes on in a thread of its own, and a page shows how it went."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from threading import Event, Lock, Thread
from typing import Any

_KEPT = 100
_PATIENCE_SECONDS = 0.5  # most have begun or failed by then, so the next page can say which


@dataclass
class Errand:
    stop: Event
    begun: Event = field(default_factory=Event)
    ended: Event = field(default_factory=Event)
    result: Mapping[str, object] = field(default_factory=dict)  # for the page that follows
    error: str | None = None

    @property
    def audience(self) -> dict[str, Any]:
        """For the host's methods that let a run go on."""
        return {"stop": self.stop, "on_event": lambda event: self.begun.set()}


class Errands:
    def __init__(self, explain: Callable[[Exception], str]) -> None:
        self._explain = explain
        self._errands: dict[str, Errand] = {}
        self._lock = Lock()
        self._stop = Event()

    def start(self, key: str, work: Callable[[Errand], object]) -> None:
        """Do the work, unless some with this key was started before."""
        with self._lock:
            if (errand := self._errands.get(key)) is None:
                for old in [k for k, each in self._errands.items() if each.ended.is_set()][:-_KEPT]:
                    del self._errands[old]
                errand = self._errands[key] = Errand(self._stop)
                # A daemon, so that a second Ctrl-C need not wait.
                Thread(target=self._do, args=[errand, work], daemon=True).start()
        errand.begun.wait(_PATIENCE_SECONDS)

    def get(self, key: str) -> Errand | None:
        return self._errands.get(key)

    def are_going_on(self) -> bool:
        return not all(errand.ended.is_set() for errand in self._all())

    def end(self) -> None:
        """Interrupt the runs, and wait until each has recorded where it was."""
        self._stop.set()
        for errand in self._all():
            errand.ended.wait()

    def _all(self) -> list[Errand]:
        with self._lock:
            return list(self._errands.values())

    def _do(self, errand: Errand, work: Callable[[Errand], object]) -> None:
        try:
            work(errand)
        except Exception as error:  # noqa: BLE001 - nobody but the page could hear of it
            errand.error = self._explain(error)
        finally:
            errand.ended.set()
            errand.begun.set()
