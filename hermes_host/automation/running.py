"""An automation, as a kind of job."""

from ..jobs.turns import Turns


class AutomationRuns(Turns):
    pass
