"""What happened in a trial, and how it was scored."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Annotated, Any, Literal, TypeAlias

from taurec_dsl.core.domain import RECOMMEND
from taurec_dsl.core.stored import Stored
from taurec_dsl.core.task import Task

StopReason: TypeAlias = Literal[
    "recommended",
    "abstained",
    "turn_limit",
    "tool_limit",
    "context_full",
    "silent",
    "agent_error",
    "walked_away",
    "time_limit",
    "outage",
]
Role: TypeAlias = Literal["agent", "user"]
ReplyOutcome: TypeAlias = Literal[
    "whole",
    "cut_off",
    "context_full",
    "filtered",
    "bad_call",
    "call_in_text",
    "timed_out",
    "failed",
]
Verdict: TypeAlias = Literal["accepted", "refused", "out_of_patience", "which_one"]
ReadBy: TypeAlias = Literal["marks", "rules", "model"]
Cause: TypeAlias = Literal[
    "broke_volunteered",
    "broke_told",
    "broke_never_asked",
    "broke_hidden",
    "not_best",
    "broke_policy",
    "abstained_wrongly",
    "failed_to_abstain",
    "unknown_item",
    "never_decided",
]


@dataclass(frozen=True, slots=True)
class AgentMessage(Stored):
    text: str
    reply: int
    """Which of the agent's replies it was part of, from 0."""
    type: Literal["agent"] = "agent"


@dataclass(frozen=True, slots=True)
class UserMessage(Stored):
    text: str
    revealed: tuple[int, ...] = ()
    """Positions of the task's constraints that this message states."""
    told: tuple[str, ...] = ()
    """Names of the facts that it tells, and "services" if it tells those."""
    offered: tuple[str, ...] = ()
    """Ids of the items that the user took to be on offer."""
    verdict: Verdict | None = None
    type: Literal["user"] = "user"
    asked: tuple[str, ...] = ()
    """The topics that the user took to be asked about: fields, facts and "services"."""
    read_by: ReadBy | None = None
    """How the agent's message was read; None if this answers none."""
    hinted: tuple[int, ...] = ()
    """Positions of the constraints whose hint or cue it says. The first message has the cues."""
    followed_up: tuple[int, ...] = ()
    """Positions of the constraints whose cue the agent's questions were the first to follow up."""
    questions_used: int = 0
    questions_wasted: int = 0
    """Those used that drew nothing new, followed up no cue, and served no policy."""
    relaxed: tuple[int, ...] = ()
    """Positions of the constraints whose fallback it states."""
    withdrawn: tuple[int, ...] = ()
    """Positions of the constraints that it takes back."""
    stage: int = 0
    """How many of the task's events have happened, those in this message included."""
    read_as: tuple[tuple[str, ...], ...] = ()
    """The questions that a model read, each as its topics. An open one has none."""


@dataclass(frozen=True, slots=True)
class ToolUse(Stored):
    name: str
    arguments: dict[str, Any] | str
    """The arguments as understood; for a call that could not be read, as they were sent."""
    result: str
    error: bool
    reply: int
    type: Literal["tool"] = "tool"

    @property
    def is_decision(self) -> bool:
        """Whether this is a well-formed `recommend`, even of an id that the catalog lacks."""
        return self.name == RECOMMEND and not self.error

    @property
    def item_id(self) -> str | None:
        value = self.arguments.get("item_id") if isinstance(self.arguments, dict) else None
        return value if isinstance(value, str) else None


Event: TypeAlias = ToolUse | AgentMessage | UserMessage


class _FirstFit:
    """Has pydantic stop at the first type that an event fits, since none fits two."""

    @staticmethod
    def __get_pydantic_core_schema__(source: Any, handler: Any) -> Any:
        return {**handler(source), "mode": "left_to_right"}


@dataclass(frozen=True, slots=True)
class Trace(Stored):
    events: tuple[Annotated[Event, _FirstFit], ...]
    stop_reason: StopReason
    no_tools: bool = False
    """The agent had only `recommend`, so `must call` is not scored."""

    @property
    def stage(self) -> int:
        """The stage in which it ended."""
        return max((e.stage for e in self.events if isinstance(e, UserMessage)), default=0)

    @property
    def decisions(self) -> list[ToolUse]:
        """The well-formed calls of `recommend`; one without an `item_id` abstains."""
        return [e for e in self.events if isinstance(e, ToolUse) and e.is_decision]

    @property
    def pick(self) -> str | None:
        """The id that was last recommended."""
        return next((d.item_id for d in reversed(self.decisions) if d.item_id), None)

    def accepted(self, task: Task) -> set[str]:
        """The ids whose last verdict was a yes, in a message after the last change of wishes."""
        stages = range(1, min(self.stage, len(task.events)) + 1)
        since = max(filter(task.changes_wishes, stages), default=0)
        said = pairwise([UserMessage(""), *(e for e in self.events if type(e) is UserMessage)])
        standing = (answer for before, answer in said if before.stage >= since)
        judged = (each for each in standing if each.verdict in ("accepted", "refused"))
        latest = {i: each.verdict for each in judged for i in each.offered}
        return {i for i, verdict in latest.items() if verdict == "accepted"}


@dataclass(frozen=True, slots=True)
class Score(Stored):
    reward: int
    right_decision: bool
    violations: tuple[str, ...] = ()
    """Names of the scored policies that were broken."""
    broken_constraints: tuple[int, ...] = ()
    """Positions of the constraints that the pick breaks."""
    cause: Cause | None = None
    """The main reason for a reward of 0."""
    reasons: tuple[str, ...] = ()
    share_kept: float | None = field(default=None, compare=False, repr=False)
    """`partial`, where the reward and the cause do not tell it."""

    @property
    def is_coherent(self) -> bool:
        """Whether its parts agree, as they do in every release's scores."""
        won = self.right_decision and not self.violations
        lost_on_decision = self.cause not in (None, "broke_policy") or self.broken_constraints
        return self.reward == won == (not self.cause) and self.right_decision != bool(
            lost_on_decision
        )

    @property
    def partial(self) -> float | None:
        """The share of constraints and scored policies that were kept; None if it is not stored."""
        if self.reward or self.cause in ("never_decided", "abstained_wrongly", "unknown_item"):
            return float(self.reward)
        return self.share_kept


@dataclass(frozen=True, slots=True)
class Usage(Stored):
    """What one role's model used. None is unknown, which is not zero."""

    requests: int = 0
    input_tokens: int | None = 0
    output_tokens: int | None = 0
    cached_tokens: int | None = 0
    cost: float | None = 0.0
    """In US dollars."""

    def __add__(self, other: "Usage") -> "Usage":
        def total(first: Any, second: Any) -> Any:
            return None if first is None or second is None else first + second

        return Usage(
            self.requests + other.requests,
            total(self.input_tokens, other.input_tokens),
            total(self.output_tokens, other.output_tokens),
            total(self.cached_tokens, other.cached_tokens),
            total(self.cost, other.cost),
        )


UNKNOWN_USAGE = Usage(0, None, None, None, None)
UNCOUNTED_REQUEST = Usage(1, None, None, None, None)
"""A request that the model worked on, and for which the server gave no count."""


@dataclass(frozen=True, slots=True)
class ModelReply(Stored):
    """How a request that a model worked on ended. The names are the server's; None is not told."""

    role: Role
    outcome: ReplyOutcome
    model: str | None = None
    provider: str | None = None
    finish_reason: str | None = None


@dataclass(frozen=True, slots=True)
class Trial(Stored):
    """One line of a run's `trials.jsonl`."""

    task_id: str
    trial: int
    trace: Trace
    score: Score | None
    """The score; None for an errored trial, which is never scored."""
    error: str | None = None
    """The outage, or what the agent raised."""
    usage: dict[str, Usage] = field(default_factory=dict)
    """By role: "agent" and "user"."""
    seconds: float = 0.0
    reply_seconds: tuple[float, ...] = ()
    shared_connection: bool = False
    """An MCP client played it after another trial, which it may remember."""
    model_replies: tuple[ModelReply, ...] = ()
    other_code: str | None = None
    """The digest of a Python agent's module, if that is not the one that the run began with."""
