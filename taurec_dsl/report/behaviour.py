"""What a run's trials show beyond wins and losses, added up one trial at a time."""

from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate
from math import ceil

from taurec_dsl.core.task import Task
from taurec_dsl.core.trace import ModelReply, Score, ToolUse, Trace, Trial, Usage, UserMessage

LOOK_UP = "get_metadata"


@dataclass
class Durations:
    """Counts of times, kept to three significant digits so that memory does not grow."""

    total: float = 0.0
    counts: Counter[float] = field(default_factory=Counter)

    def add(self, seconds: float) -> None:
        self.total += seconds
        self.counts[_three_digits(seconds)] += 1

    @property
    def mean(self) -> float | None:
        return share(self.total, self.counts.total())

    def quantile(self, level: float) -> float | None:
        """A quantile of the times, interpolated so that the median of 1 and 3 is 2."""
        if not self.counts:
            return None
        times = sorted(self.counts)
        ends = list(accumulate(self.counts[seconds] for seconds in times))
        place = level * (ends[-1] - 1)
        below, above = (times[bisect_right(ends, rank)] for rank in (int(place), ceil(place)))
        return _three_digits(below + (above - below) * (place % 1))


def _three_digits(seconds: float) -> float:
    return float(f"{seconds:.3g}")


@dataclass
class Behaviour:
    """Counts over the scored trials. Only `usage` takes in errored ones, which were paid for."""

    trials: int = 0
    right_decisions: int = 0
    lawful: int = 0
    """Trials that broke no scored policy."""
    causes: Counter[str] = field(default_factory=Counter)
    stop_reasons: Counter[str] = field(default_factory=Counter)
    policy_scored: Counter[str] = field(default_factory=Counter)
    policy_broken: Counter[str] = field(default_factory=Counter)
    policy_decisive: Counter[str] = field(default_factory=Counter)
    """Breaches in trials whose decision was right, and which were lost through policy alone."""
    read_by: Counter[str] = field(default_factory=Counter)
    """The agent's messages, by how the user read them."""
    turns: int = 0
    tool_calls: int = 0
    tool_errors: int = 0
    offers: int = 0
    refusals: int = 0
    questions_used: int = 0
    questions_wasted: int = 0
    cues: int = 0
    cues_followed_up: int = 0
    on_ask: int = 0
    elicited: int = 0
    elicited_in_refusals: int = 0
    picks: int = 0
    verified_picks: int = 0
    accepted_picks: int = 0
    shared_connection: int = 0
    other_code: int = 0
    without_calls: int = 0
    model_replies: Counter[ModelReply] = field(default_factory=Counter)
    trial_seconds: Durations = field(default_factory=Durations)
    reply_seconds: Durations = field(default_factory=Durations)
    usage: dict[str, Usage] = field(default_factory=dict)

    @property
    def constraint_score(self) -> float | None:
        return share(self.right_decisions, self.trials)

    @property
    def policy_score(self) -> float | None:
        return share(self.lawful, self.trials)

    @property
    def cost(self) -> float | None:
        """The total cost; None if any part of it is unknown."""
        return sum(self.usage.values(), Usage()).cost

    def add(self, task: Task, trial: Trial, score: Score) -> None:
        self.trials += 1
        self.shared_connection += trial.shared_connection
        self.other_code += trial.other_code is not None
        self.model_replies.update(trial.model_replies)
        self.stop_reasons[trial.trace.stop_reason] += 1
        if trial.seconds:  # An episode that was played elsewhere has no time.
            self.trial_seconds.add(trial.seconds)
        for seconds in trial.reply_seconds:
            self.reply_seconds.add(seconds)
        self._add_score(task, score)
        self._add_conversation(task, trial.trace)
        self._add_pick(task, trial.trace)

    def _add_score(self, task: Task, score: Score) -> None:
        self.right_decisions += score.right_decision
        self.lawful += not score.violations
        self.policy_scored.update(task.policies)
        self.policy_broken.update(score.violations)
        if score.cause:
            self.causes[score.cause] += 1
        if score.right_decision:
            self.policy_decisive.update(score.violations)

    def _add_conversation(self, task: Task, trace: Trace) -> None:
        stage = trace.stage
        met = {i: c for i, c in enumerate(task.constraints) if c.since <= stage}
        withheld = {i for i, c in met.items() if c.reveal == "on_ask"}
        self.on_ask += len(withheld)
        self.cues += sum(bool(c.cue) and c.reveal != "volunteer" for c in met.values())
        spoke_in: set[int] = set()
        called_in: set[int] = set()
        for event in trace.events:
            if isinstance(event, UserMessage):
                refused = event.verdict == "refused"
                stated = withheld.intersection(event.revealed)
                withheld -= stated
                self.elicited += len(stated)
                self.elicited_in_refusals += len(stated) * refused
                self.offers += event.verdict is not None
                self.refusals += refused
                self.questions_used += event.questions_used
                self.questions_wasted += event.questions_wasted
                self.cues_followed_up += len(event.followed_up)
                self.read_by.update(filter(None, [event.read_by]))
            elif isinstance(event, ToolUse):
                called_in.add(event.reply)
                self.tool_calls += 1
                self.tool_errors += event.error
            else:
                spoke_in.add(event.reply)
        self.turns += len(spoke_in - called_in)
        self.without_calls += not called_in

    def _add_pick(self, task: Task, trace: Trace) -> None:
        picks = [decision for decision in trace.decisions if decision.item_id is not None]
        if not picks:
            return
        pick = picks[-1]
        self.picks += 1
        self.verified_picks += any(
            isinstance(event, ToolUse)
            and (event.name, event.item_id, event.error) == (LOOK_UP, pick.item_id, False)
            and event.reply < pick.reply
            for event in trace.events
        )
        self.accepted_picks += pick.item_id in trace.accepted(task)


def share(part: float, whole: int) -> float | None:
    return part / whole if whole else None
