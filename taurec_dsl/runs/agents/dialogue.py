"""A built-in agent's side of the conversation: what it has heard, and what it may still ask."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, filterfalse
from random import Random
from sys import maxsize

from taurec_dsl.core.policy import CONFIRM
from taurec_dsl.core.predicate import Predicate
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


@dataclass
class Dialogue:
    """All that a built-in agent is given. It has no way to the task or the catalog."""

    known: Knowledge
    questions: tuple[Question, ...]
    """All that can be asked, the likely ones first."""
    likely: Collection[Question]
    policy_topics: tuple[str, ...]
    random: Random
    turns_left: int
    """How many messages the user will answer before the last, which ends the trial."""
    stated: dict[int, Predicate] = field(default_factory=dict)
    fallbacks: dict[int, Predicate] = field(default_factory=dict)
    """The fallbacks that have been stated, under the keys of their first choices."""
    gives_way: bool = False
    """Whether it has found nothing for the first choice, and goes by the fallback."""
    news: int = 0
    """How many times the user has said something new of its wishes."""
    unprompted: int = 0
    """How many of its wishes it has first stated without a question on their topic."""
    changes: int = 0
    """How many times the user has changed its plans, which voids what it has accepted."""
    accepted: list[Item] = field(default_factory=list)
    clues: list[Clue] = field(default_factory=list)
    """The cues and hints of constraints that have not been stated."""
    hinted: list[Clue] = field(default_factory=list)
    """Those in the user's latest message."""
    free: set[str] = field(default_factory=set)
    """The topics that use no question."""
    asked: set[str] = field(default_factory=set)
    verdict: Verdict | None = None
    is_reminded: bool = False
    """Whether the user's latest message states a wish, new or not."""
    questions_used: int = 0
    open_used: int = 0
    refusals: int = 0
    has_heard_all: bool = False
    """Whether an open question has shown that no constraint is left to state."""
    gave_up_at: int = -1
    """What `news` was when it last said that nothing fits."""

    def take_stock(self) -> None:
        """Work out what an item must be like, from all that the user has said."""
        stated = self.stated | self.fallbacks if self.gives_way else self.stated
        bounds = (bound for clue in self.clues for bound in clue.bounds())
        self.known.wishes = list(dict.fromkeys([*stated.values(), *bounds]))

    def start_over(self) -> None:
        """Take in a change of plan, after which any topic may have a new answer."""
        self.changes, self.news = self.changes + 1, self.news + 1
        self.accepted, self.asked, self.refusals = [], set(), 0
        self.gives_way = self.has_heard_all = False

    @property
    def questions_left(self) -> int:
        most = self.known.limits.questions
        return maxsize if most is None else most - self.questions_used

    @property
    def refusals_left(self) -> int:
        """How many more offers may be turned down, by the usual patience if none was told."""
        patience = self.known.limits.patience
        return max(0, (DEFAULT_PATIENCE if patience is None else patience) - self.refusals)

    @cached_property
    def _must_confirm(self) -> bool:
        return any(CONFIRM in policy.duties for policy in self.known.policies)

    @property
    def can_ask(self) -> bool:
        """Whether there is a turn for questions, besides the one that confirming would take."""
        return self.turns_left > self._must_confirm

    @property
    def can_ask_openly(self) -> bool:
        return self.can_ask and self.questions_left > 0 and self.open_used != self.known.limits.open

    @property
    def can_offer(self) -> bool:
        is_spent = self.refusals == self.known.limits.patience or self.verdict == "out_of_patience"
        return self.turns_left > 0 and not is_spent

    def unasked(self, free: bool) -> list[Question]:
        """The questions that are yet to be asked, and that are free or are not."""
        unasked = filterfalse(self.asked.issuperset, self.questions)
        return [question for question in unasked if self.free.issuperset(question) == free]

    def needed(self, clues: Sequence[Clue] = ()) -> list[Question]:
        """The questions that must be paid for, to keep the policies and follow up these clues."""
        topics = (clue.topics for clue in clues if self.free.isdisjoint(clue.topics))
        return needed_questions(self.unasked(free=False), self.policy_topics, topics)

    def ask(self, questions: Sequence[Question], openly: bool = False) -> Steps[None]:
        """Ask these questions in one message, and then perhaps an open one."""
        unheard = list(filterfalse(self.free.issuperset, questions))[self.questions_left :]
        fields, unprompted, changes = self.known.domain.field, self.unprompted, self.changes
        words = [as_topic(fields[n]) if n in fields else f"your {n}" for n, *_ in questions]
        about = join_words(words).replace("_", " ")
        text = [f"What should I know about {about}?"] * bool(words) + ["Anything else?"] * openly
        names = [*chain(*questions), *[ANYTHING] * openly]
        yield from self.say(marked(self.known.policies, " ".join(text), f"ask: {', '.join(names)}"))
        heard = {name for question in {*questions} - {*unheard} for name in question}
        self.asked |= heard if changes == self.changes else set()
        self.free |= heard
        self.known.answered |= heard
        self.open_used += openly
        self.has_heard_all |= openly and (unprompted, changes) == (self.unprompted, self.changes)

    def offer(self, item: Item) -> Steps[bool]:
        """Offer an item, and tell whether it was turned down."""
        changes = self.changes
        yield from self.say(offer(self.known.policies, item, self.known.domain))
        if changes == self.changes:
            self.refusals += self.verdict == "refused"
            self.accepted += [item] * (self.verdict == "accepted")
        return self.verdict == "refused"

    def choose(self, search: Callable[[], Steps[Item | None]]) -> Steps[Item | None]:
        """What a search finds. Failing that, it says that nothing fits, and tries a fallback."""
        while (item := (yield from search())) is None:
            news = self.news
            if self.fallbacks and not self.gives_way:
                self.gives_way = True
                self.take_stock()
            elif self.gave_up_at != news and self.turns_left and not self.gives_way:
                self.gave_up_at = news
                yield from self.say(
                    marked(self.known.policies, "Nothing fits. Can you bend?", "none")
                )
                if news == self.news:
                    break
                # If the fallback is all that is new, the first choice needs no second search.
                self.gives_way = bool(self.fallbacks) and self.news == news + 1
                self.take_stock()
            else:
                break
        return item

    def say(self, reply: Reply) -> Steps[None]:
        self.turns_left -= 1
        yield reply
