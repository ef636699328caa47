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
from taurec_dsl.core.text import quote
from taurec_dsl.language.diagnostic import Diagnostic
from taurec_dsl.language.lint.subject import Subject


def check(subject: Subject) -> Iterator[Diagnostic]:
    if is_buried(subject):
        yield subject.report(
            "buried-answer",
            f"a search for {quote(subject.query)} shows no answer to {subject.name}",
            f"an agent has to find {subject.titles(subject.solution.answers)} some other way",
            "add `filter_catalog` to the domain's `tools`, "
            "or ask for something that search can find",
        )


def is_buried(subject: Subject) -> bool:
    world, answers = subject.world, subject.solution.answers
    if "filter_catalog" in world.domain.tools or len(world.catalog) <= PAGE_SIZE or not answers:
        return False
    return bool(subject.query) and not any(row in answers for row in subject.first_page)
