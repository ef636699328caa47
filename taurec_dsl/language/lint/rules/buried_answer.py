"""A search for what the user asks for shows no answer among its 20 results.

The query is all the text values that the `volunteer` and `on_ask` constraints ask for. If it fails,
the task measures luck with search. Offer `filter_catalog`, or ask for something that narrows the
search. A catalog of up to 20 items is never reported.

Bad:

    # Over a catalog with hundreds of dramas:
    task long_drama {
      volunteer genres contains "Drama"
      volunteer runtime >= 200
    }

Good:

    task long_drama {
      volunteer genres contains "Drama"
      volunteer director == "Odile Farrant"
      volunteer runtime >= 140
    }
"""

from collections.abc import Iterator

from taurec_dsl.core.domain import PAGE_SIZE
from taurec_dsl.core.normal_form import leaves, normal_form
from taurec_dsl.core.operators import ASKING
from taurec_dsl.core.predicate import inputs
from taurec_dsl.core.text import quote
from taurec_dsl.core.values import as_list
from taurec_dsl.language.diagnostic import Diagnostic
from taurec_dsl.language.lint.subject import Subject


def check(subject: Subject) -> Iterator[Diagnostic]:
    world, answers = subject.world, subject.solution.answers
    if "filter_catalog" in world.domain.tools or len(world.catalog) <= PAGE_SIZE or not answers:
        return
    if not (query := " ".join(dict.fromkeys(_values_asked_for(subject)))):
        return
    searchable = "search_catalog" in world.domain.tools
    if searchable and any(row in answers for row in world.search_index.search(query, PAGE_SIZE)):
        return
    yield subject.report(
        "buried-answer",
        f"a search for {quote(query)} shows no answer to {subject.name}",
        f"an agent has to find {subject.titles(answers)} some other way",
        "add `filter_catalog` to the domain's `tools`, or ask for something that search can find",
    )


def _values_asked_for(subject: Subject) -> Iterator[str]:
    stated = (c.predicate for c in subject.task.constraints if c.reveal != "hidden")
    for leaf in (leaf for predicate in stated for leaf in leaves(normal_form(predicate))):
        if (test := leaf.folded) is None or test.op not in ASKING:
            continue
        fields = inputs(test).fields
        if len(fields) == 1 and subject.world.domain.field[fields[0]].type in ("text", "list"):
            values = (subject.solution.scope.value(operand, {}) for operand in test.operands)
            yield from (str(entry) for value in values for entry in as_list(value))
