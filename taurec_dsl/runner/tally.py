"""Running totals of a run, for its progress line and its cost limit."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from taurec_dsl.model.trace import Trial, Usage
from taurec_dsl.runner.store import TrialSet, add_usage
from taurec_dsl.runner.trial import Job


@dataclass(slots=True)
class Tally:
    planned: int = 0
    scored: int = 0
    wins: int = 0
    errored: set[Job] = field(default_factory=set)
    """The trials whose latest record is errored."""
    done: TrialSet = field(default_factory=TrialSet)
    """The scored ones."""
    usage: dict[str, Usage] = field(default_factory=dict)
    """By role, over every record, since errored trials were paid for too."""

    def add(self, trial: Trial) -> None:
        job = (trial.task_id, trial.trial)
        add_usage(self.usage, trial.usage)
        if trial.score is None:
            self.errored.add(job)
        else:
            self.errored.discard(job)
            self.done.add(*job)
            self.scored += 1
            self.wins += trial.score.reward

    def unplayed(self, jobs: Iterable[Job]) -> Iterator[Job]:
        return (job for job in jobs if not self.done.has(*job))

    @property
    def cost(self) -> float | None:
        return sum(self.usage.values(), Usage()).cost

    def affords_another(self, limit: float | None, in_play: int) -> bool:
        """Trials in play are reckoned at the mean cost, so a limit is passed by about one trial."""
        if limit is None:
            return True
        if (spent := self.cost) is None or spent >= limit:
            return False
        return not in_play or (self.scored > 0 and spent * (1 + in_play / self.scored) < limit)
