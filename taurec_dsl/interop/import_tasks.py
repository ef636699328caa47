"""From τ-Rec's task files to `task` and `persona` declarations."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile

from taurec_dsl.interop.files import Unfit
from taurec_dsl.interop.flags import RESTRICTED_RATINGS, Flag
from taurec_dsl.interop.import_catalog import ImportedCatalog
from taurec_dsl.interop.import_constraints import import_comparison
from taurec_dsl.interop.layout import block, comment, fresh_name, prose_line, texts_line, words_of
from taurec_dsl.interop.task_format import Comparison, TaskFile, decode_task
from taurec_dsl.model.limits import MAX_CONSTRAINTS
from taurec_dsl.model.names import did_you_mean
from taurec_dsl.model.predicate import Predicate
from taurec_dsl.model.task import DEFAULT_USER_ID, Constraint, Persona, derived_labels
from taurec_dsl.model.text import counted, quote
from taurec_dsl.semantics.evaluate import Scope
from taurec_dsl.syntax.printing import literal_source, name_source, predicate_source

_LEADING = {"you", "youre", "are", "i", "im", "am", "someone", "somebody", "who", "have"}
_ARTICLES = {"a", "an", "the", "your", "very"}
_JOINING = {"who", "that", "which", "and", "but", "with", "in", "on", "at", "for", "to", "about"}


@dataclass(frozen=True, slots=True)
class ImportedTask:
    file: TaskFile
    constraints: tuple[Constraint, ...]
    dropped: tuple[str, ...]
    """What the task was imported without, and why."""
    differences: tuple[str, ...]
    """Where it means something else here."""


def import_task(
    document: object, catalog: ImportedCatalog, flags: Mapping[str, Flag]
) -> ImportedTask:
    try:
        json.dumps(document, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise Unfit("it has a `\\u` escape that is half of a character") from None
    dropped: list[str] = []
    task = decode_task(document, dropped)
    if len(task.constraints) > MAX_CONSTRAINTS:
        raise Unfit(f"it has more than {MAX_CONSTRAINTS} constraints")
    domain, constraints = catalog.engine.domain, []
    differences: list[str] = []
    for reveal, comparison in task.constraints:
        try:
            predicate = import_comparison(comparison, catalog)
            differences += _difference(f"`{comparison}`", comparison, predicate, catalog)
        except Unfit as reason:
            raise Unfit(f"`{comparison}`: {reason}") from None
        constraints.append(Constraint(reveal, predicate, predicate_source(predicate, domain)))
    task = _without_unknown_names(task, catalog, flags, dropped)
    for what, comparison in _policy_comparisons(task, flags, domain.services):
        predicate = import_comparison(comparison, catalog)
        differences += _difference(what, comparison, predicate, catalog)
    return ImportedTask(task, tuple(constraints), tuple(dropped), tuple(differences))


def _policy_comparisons(
    task: TaskFile, flags: Mapping[str, Flag], services: str | None
) -> Iterator[tuple[str, Comparison]]:
    """The task's policies compare text too."""
    if services and task.persona.services and any(flags[f].needs == services for f in task.flags):
        carried = Comparison(services, "contains_any", list(task.persona.services))
        yield "the check of the user's services", carried
    if "age_restricted" in task.flags:
        yield "`age_restricted`", Comparison("content_rating", "in", list(RESTRICTED_RATINGS))


def _difference(
    what: str, comparison: Comparison, predicate: Predicate, catalog: ImportedCatalog
) -> Iterator[str]:
    engine = catalog.engine
    theirs = catalog.scan.rows(comparison)
    ours = frozenset(engine.passing(predicate, Scope(engine.domain)).rows().tolist())
    if ours != theirs:
        sides = (("here", ours - theirs), ("there", theirs - ours))
        only = "; ".join(f"only {side}: {catalog.titles(rows)}" for side, rows in sides if rows)
        yield (
            f"{what} matches {counted(len(ours), engine.domain.noun)} here and {len(theirs):,} in "
            f"τ-Rec ({only}). τ-Rec compares case exactly, finds substrings and takes blank text "
            "as a value; we ignore case, find whole words and take it as missing"
        )


def _without_unknown_names(
    task: TaskFile, catalog: ImportedCatalog, flags: Mapping[str, Flag], dropped: list[str]
) -> TaskFile:
    dropped += [
        f"the policy flag {quote(flag)}: there is no such check for this catalog"
        f"{did_you_mean(flag, flags)}"
        for flag in task.flags
        if flag not in flags
    ]
    known = tuple(flag for flag in task.flags if flag in flags)
    if len(set(known)) < len(known):
        dropped.append("the repeats in `policy_flags`: a policy is scored once")
    history = []
    for seen in task.persona.history:
        if catalog.engine.catalog.row_of(seen.id) is None:
            dropped.append(f"{quote(seen.id)} in its history: the catalog has no such item")
        else:
            history.append(seen)
    persona = replace(task.persona, history=tuple(history))
    return replace(task, flags=tuple(dict.fromkeys(known)), persona=persona)


def tasks_source(tasks: Sequence[ImportedTask]) -> tuple[str, str]:
    """The personas that several tasks share, each with the lines they agree on; and the tasks."""
    users: defaultdict[str, list[dict[str, list[str]]]] = defaultdict(list)
    for task in tasks:
        users[task.file.persona.about or ""].append(_persona_lines(task.file.persona))
    names: dict[str, str] = {}
    shared: dict[str, dict[str, list[str]]] = {}
    for about, (first, *others) in users.items():
        if about and others:
            names[about] = fresh_name(_naming_words(about), "user", names.values())
            shared[about] = {k: v for k, v in first.items() if all(o[k] == v for o in others)}
    personas = [
        block(f"persona {name}", [line for lines in shared[about].values() for line in lines])
        for about, name in names.items()
    ]
    blocks = []
    for task in tasks:
        about = task.file.persona.about or ""
        lines = [f"persona {names[about]}"] if about in names else []
        for kind, own in _persona_lines(task.file.persona).items():
            lines += [] if kind in shared.get(about, ()) else own
        blocks.append(_task_block(task, lines))
    return "\n\n".join(personas), "\n\n".join(blocks)


def _task_block(task: ImportedTask, persona: list[str]) -> str:
    derived = derived_labels(task.constraints)
    lines = [
        *(line for text in task.dropped for line in comment(f"Imported without {text}")),
        *(line for text in task.differences for line in comment(f"Differs from τ-Rec: {text}")),
        *persona,
        *(f"{constraint.reveal} {constraint.text}" for constraint in task.constraints),
        f"policies {', '.join(task.file.flags) or 'none'}",
        *(["expect none"] if task.file.impossible else []),
        *(f"label {k} = {quote(v)}" for k, v in task.file.labels.items() if v != derived[k]),
    ]
    return block(f"task {name_source(task.file.id)}", lines)


def _persona_lines(persona: Persona) -> dict[str, list[str]]:
    history = ", ".join(
        quote(seen.id) + ("" if seen.rating is None else f" rated {literal_source(seen.rating)}")
        for seen in persona.history
    )
    own_id = persona.user_id != DEFAULT_USER_ID
    return {
        "about": [] if persona.about is None else prose_line("about", persona.about),
        "likes": [texts_line("likes", persona.likes)] if persona.likes else [],
        "services": [texts_line("services", persona.services)] if persona.services else [],
        "history": [f"history {history}"] if history else [],
        "user_id": [f"user_id {quote(persona.user_id)}"] if own_id else [],
    }


def _naming_words(about: str) -> list[str]:
    """From "You are a horror fan who has seen everything", horror and fan."""
    clause = re.split(r"[.,;:!?—\n]", about.strip())[0]
    words = (word[:20] for word in words_of(clause) if word not in _ARTICLES)
    chosen: list[str] = []
    for word in dropwhile(_LEADING.__contains__, words):
        if len(chosen) == 4 or (chosen and (word in _JOINING or word.endswith("ing"))):
            break
        chosen.append(word)
    return chosen
