"""An honest agent cannot get to an answer, or only by luck.

It is reported when:

- the tools lead to no answer, as when a task has only numbers and there is only `search_catalog`;
- a constraint or a `require` turns on a field or a history that no tool shows;
- a policy's `says` names a tool that is not offered;
- `turns`, `questions` or `calls` are too few for what must be asked and checked. Where `questions`
  cannot cover every topic, an `on_ask` constraint needs a cue, an open question or a refusal to
  lead to it. A best-of wish needs a cue or an open question, since no refusal leads to it;
- only a hidden constraint makes the first choice before an `else` fail;
- an event changes what the user wants, and the user says nothing of it.

Bad:

    task short_comedy {
      volunteer genres contains "Comedy"
      on_ask runtime <= 90
      turns 1
    }

Good:

    task short_comedy {
      volunteer genres contains "Comedy"
      on_ask runtime <= 90
      turns 4
    }
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from taurec_dsl.core.domain import BUILT_IN_TOOLS
from taurec_dsl.english.prose import counted, join_words
from taurec_dsl.env.user.topics import topics_of
from taurec_dsl.language.compiler.compilation import Compilation
from taurec_dsl.language.diagnostic import Diagnostic, Fix
from taurec_dsl.language.lint.asking import Asking, ask_within
from taurec_dsl.language.lint.rules.buried_answer import is_buried
from taurec_dsl.language.lint.searching import search_frugally, unshown
from taurec_dsl.language.lint.subject import Subject
from taurec_dsl.language.syntax.tree import Setting

_MOST_MORE = 12
_SNAKE = r"[a-z]+(?:_[a-z]+)+"
_CALLED = re.compile(
    rf"\b(?:[Cc]all|[Rr]un)(?:ing|ning)? (?:the )?`?({_SNAKE})|({_SNAKE})(?:\(|`? tool)"
)


def check(subject: Subject) -> Iterator[Diagnostic]:
    if bool(subject.solution.answers) != subject.task.impossible:
        asking = ask_within(subject, subject.world.conversation.questions, subject.task.turns)
        found = (each(subject, asking) for each in (_unseen, _unasked, _unfound))
        yield from islice(chain(_unsaid(subject), *found), 1)


def check_suite(compilation: Compilation) -> Iterator[Diagnostic]:
    """Find the policies that tell the agent to use a tool which it does not have."""
    if (world := compilation.environment.world) is None:
        return
    known = {*world.signatures, *compilation.declarations.tools, *world.domain.field}
    for name, policy in world.policies.items():
        called = (found[1] or found[2] for found in _CALLED.finditer(policy.says))
        named = {*called, *BUILT_IN_TOOLS.keys() & re.findall(r"\w+", policy.says)}
        lines = compilation.declarations.policies[name].lines
        for tool in sorted(named - known):
            how = "list it in the domain's `tools`" if tool in BUILT_IN_TOOLS else "declare it"
            yield Diagnostic(
                "unreachable",
                f"policy `{name}` tells the agent of `{tool}`, which is not offered",
                next(line.span for line in lines if isinstance(line, Setting)),
                (f"{how}, or reword the policy",),
            )


def _unsaid(subject: Subject) -> Iterator[Diagnostic]:
    task, solution, whole = subject.task, subject.solution, subject.whole_task
    if (position := solution.given_up) is not None and solution.answers:
        spoken = tuple(c for c in task.constraints if c.reveal != "hidden")
        seeming = subject.world.solve(replace(task, constraints=spoken))
        if seeming.given_up is None:
            first = task.constraints[position].text
            yield subject.report(
                "unreachable",
                f"in {subject.name}, only a hidden constraint makes `{first}` fail",
                f"all that the user will say fits {subject.titles(seeming.answers)}, "
                "so an agent cannot know to fall back",
                "tag that constraint `on_ask`, or tighten the first choice",
                at=subject.checked.constraints[position].predicate,
            )
    if (
        (stage := subject.stage)
        and whole.changes_wishes(stage)
        and not whole.events[stage - 1].says
    ):
        changed = (c for c in whole.constraints if stage in (c.since, c.until))
        if not any(c.reveal == "volunteer" or c.cue for c in changed):
            yield subject.report(
                "unreachable",
                f"the user's wishes change in task `{task.id}`, and it says nothing of that",
                "give the event a `says`, or its constraint a `cue`",
                at=subject.checked.events[stage - 1].header,
            )


def _unseen(subject: Subject, asking: Asking) -> Iterator[Diagnostic]:
    tools = subject.world.domain.tools
    if subject.solution.answers and not {"search_catalog", "filter_catalog"}.intersection(tools):
        yield subject.report(
            "unreachable",
            f"no tool lists items, so nothing leads to an answer to {subject.name}",
            "add `search_catalog` or `filter_catalog` to the domain's `tools`",
        )
    for demand, names in unshown(subject, asking.unasked):
        is_history = names == ["user.history"]
        tool = "get_user_history" if is_history else "get_metadata"
        yield subject.report(
            "unreachable",
            f"in {subject.name}, {demand} turns on {_code(names)}, which no tool shows",
            f"add `{tool}` to the domain's `tools`"
            + ", or the field to its `summary`" * (not is_history),
        )


def _unasked(subject: Subject, asking: Asking) -> Iterator[Diagnostic]:
    if not asking.missed:
        return
    questions, turns = subject.world.conversation.questions, subject.task.turns
    missed, more = join_words(asking.missed), range(1, _MOST_MORE + 1)
    advice: list[str] = []
    fixes: tuple[Fix, ...] = ()
    limit = f"`turns {turns}`"
    if enough := next(
        (turns + n for n in more if not ask_within(subject, questions, turns + n).missed), 0
    ):
        advice.append(f"`turns {enough}` would be enough")
        if subject.world.conversation.turns is None:
            advice.append("the agent is told the limit only if a `conversation` block sets it")
        if (line := subject.checked.lines.get("turns")) and not subject.task.family:
            fixes = (Fix(f"Write turns {enough}", line, f"turns {enough}"),)
    elif questions is not None:
        limit = f"`questions {questions}`"
        if asking.uncued:
            advice.append(
                f"give {subject.constraints(asking.uncued)} a `cue`, which shows what to ask"
            )
        counts = range(questions + 1, len(topics_of(subject.world).questions) + 1)
        if enough := next((n for n in counts if not ask_within(subject, n, turns).missed), 0):
            advice.append(
                f"as it stands, it needs `questions {enough}`"
                + ", for every cue and all that the policies must know" * (not asking.uncued)
            )
    yield subject.report(
        "unreachable",
        f"with {limit}, an agent cannot be sure to learn {missed} in {subject.name}",
        *advice or ["raise `turns` and `questions`, or volunteer more"],
        fixes=fixes,
    )


def _unfound(subject: Subject, asking: Asking) -> Iterator[Diagnostic]:
    if subject.task.impossible or is_buried(subject):
        return
    search = search_frugally(subject)
    # What questions may not draw out is no help in finding the first item to offer.
    lacks = asking.unasked, asking.untold
    first = search_frugally(subject, *lacks) if any(lacks) else None
    if first and (search is None or (search.found and not first.found)):
        search = first
    if search is None:
        return
    most = subject.world.conversation.calls
    # Each refusal that states a constraint starts the search again.
    needed = max(search.calls, (first or search).calls) + asking.refusals * search.calls_to_find
    if not search.found:
        tried = counted(search.calls_to_find, "call")
        knows = "all that it can ask for" if search is first else "every constraint"
        has_filters = "filter_catalog" in subject.world.domain.tools
        yield subject.report(
            "unreachable",
            f"the tools lead to no answer to {subject.name}",
            f"an agent that knows {knows} finds none in {tried}",
            "add a constraint that a filter can test"
            if has_filters
            else "add `filter_catalog` to the domain's `tools`, which can sort"
            if subject.solution.wish is not None
            else "add `filter_catalog` to the domain's `tools`, or ask for a word to search by",
        )
    elif most is not None and needed > most:
        yield subject.report(
            "unreachable",
            f"`calls {most}` is too few for {subject.name}",
            f"finding an answer, keeping the policies and recommending it takes `calls {needed}`",
        )


def _code(names: list[str]) -> str:
    return join_words(f"`{name}`" for name in names)
