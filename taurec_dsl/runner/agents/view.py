"""All that `careful`, `eager` and `prober` may know, beside their tools' results."""

from dataclasses import dataclass, field

from taurec_dsl.model.domain import Domain
from taurec_dsl.model.policy import Policy
from taurec_dsl.model.predicate import Predicate
from taurec_dsl.model.signatures import Parameter
from taurec_dsl.model.task import Fact
from taurec_dsl.model.trace import Verdict


@dataclass(slots=True)
class View:
    """It has no way to the task or the catalog: what the user reveals is put into it."""

    domain: Domain
    policies: tuple[Policy, ...]
    """Every one of the suite's, scored or not."""
    signatures: dict[str, tuple[Parameter, ...]]
    user_id: str
    seed: int
    wishes: list[Predicate] = field(default_factory=list)
    """The constraints that have been stated."""
    facts: dict[str, Fact] = field(default_factory=dict)
    services: tuple[str, ...] | None = None
    """None until they are told."""
    verdict: Verdict | None = None
    """In the user's latest message."""
