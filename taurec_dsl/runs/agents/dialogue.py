"""A built-in agent's side of the conversation: what it has heard, and what it may still ask."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random
from sys import maxsize

from taurec_dsl.core.policy import CONFIRM
from taurec_dsl.core.task import DEFAULT_PATIENCE
from taurec_dsl.core.trace import Verdict
from taurec_dsl.english.prose import join_words
from taurec_dsl.env.marks import ANYTHING
from taurec_dsl.env.protocol import Reply
from taurec_dsl.env.scripting import Steps, marked, offer
from taurec_dsl.env.search.needs import Item, Knowledge
from taurec_dsl.env.user.topics import Question, needed_questions
from taurec_dsl.env.user.wording import as_topic
from taurec_dsl.runs.agents.clues import Clue


@dataclass(slots=True)
class Dialogue:
    """All that a built-in agent is given. It has no way to the task or the catalog."""

    known: Knowledge
    questions: tuple[Question, ...]
    """All that can be asked, the likely ones first."""
    likely: tuple[Question, ...]
    policy_topics: tuple[str, ...]
    random: Random
    turns_left: int
    """How many messages the user will answer before the last, which ends the trial."""
    clues: list[Clue] = field(default_factory=list)
    """The cues and hints of constraints that have not been stated."""
    hinted: list[Clue] = field(default_factory=list)
    """Those in the user's latest message."""
    free: set[str] = field(default_factory=set)
    """The topics that use no question."""
    asked: set[str] = field(default_factory=set)
    verdict: Verdict | None = None
    questions_used: int = 0
    open_used: int = 0
    refusals: int = 0
    has_heard_all: bool = False
    """Whether an open question has shown that no constraint is left to state."""

    @property
    def questions_left(self) -> int:
        most = self.known.limits.questions
        return maxsize if most is None else most - self.questions_used

    @property
    def refusals_left(self) -> int:
        """How many more offers may be turned down, by the usual patience if none was told."""
        patience = self.known.limits.patience
        return max(0, (DEFAULT_PATIENCE if patience is None else patience) - self.refusals)

    @property
    def can_ask(self) -> bool:
        """Whether there is a turn for questions, besides the one that confirming would take."""
        return self.turns_left > any(CONFIRM in policy.duties for policy in self.known.policies)

    @property
    def can_ask_openly(self) -> bool:
        return self.can_ask and self.questions_left > 0 and self.open_used != self.known.limits.open

    @property
    def can_offer(self) -> bool:
        is_spent = self.refusals == self.known.limits.patience or self.verdict == "out_of_patience"
        return self.turns_left > 0 and not is_spent

    def unasked(self, free: bool) -> list[Question]:
        """The questions that are yet to be asked, and that are free or are not."""
        unasked = (question for question in self.questions if not self.asked.issuperset(question))
        return [question for question in unasked if self.free.issuperset(question) == free]

    def needed(self, clues: Sequence[Clue] = ()) -> list[Question]:
        """The questions that must be paid for, to keep the policies and follow up these clues."""
        topics = (clue.topics for clue in clues if self.free.isdisjoint(clue.topics))
        return needed_questions(self.unasked(free=False), self.policy_topics, topics)

    def ask(self, questions: Sequence[Question], openly: bool = False) -> Steps[None]:
        """Ask these questions in one message, and then perhaps an open one."""
        paid = [question for question in questions if not self.free.issuperset(question)]
        unheard = paid[self.questions_left :]
        domain, wishes = self.known.domain, len(self.known.wishes)
        firsts = (question[0] for question in questions)
        words = [as_topic(domain.field[n]) if n in domain.field else f"your {n}" for n in firsts]
        about = join_words(word.replace("_", " ") for word in words)
        text = [f"What should I know about {about}?"] * bool(words) + ["Anything else?"] * openly
        names = [*(name for question in questions for name in question), *[ANYTHING] * openly]
        yield from self.say(marked(self.known.policies, " ".join(text), f"ask: {', '.join(names)}"))
        heard = {name for question in questions if question not in unheard for name in question}
        self.asked |= heard
        self.free |= heard
        self.known.answered |= heard
        self.open_used += openly
        self.has_heard_all |= openly and wishes == len(self.known.wishes)

    def offer(self, item: Item) -> Steps[bool]:
        """Offer an item, and tell whether it was turned down."""
        yield from self.say(offer(self.known.policies, item, self.known.domain))
        self.refusals += self.verdict == "refused"
        return self.verdict == "refused"

    def say(self, reply: Reply) -> Steps[None]:
        self.turns_left -= 1
        yield reply
