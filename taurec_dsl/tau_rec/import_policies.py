"""From policy.md and the flags that tasks use to `policy` declarations."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from taurec_dsl.core.predicate import mentioned_fields
from taurec_dsl.core.text import quote
from taurec_dsl.language.syntax.printing import predicate_source
from taurec_dsl.tau_rec.files import POLICY_FILE
from taurec_dsl.tau_rec.import_catalog import ImportedCatalog
from taurec_dsl.tau_rec.source_text import (
    block,
    comment,
    fresh_name,
    policy_lines,
    prose_line,
    words_of,
)
from taurec_dsl.tau_rec.task_format import RawConstraint
from taurec_dsl.tau_rec.tracks import CONTENT_TOOL, RESTRICTED_RATINGS, Flag, seven_flags

_HEADING = re.compile(r"^ {0,3}(#{1,6})[ \t]+(.*)$", re.MULTILINE)
# One sentence that only says to obey what follows, as our own prompt does.
_OPENING = re.compile(r"[^.\n]*\b(follow|keep)\b[^.\n]*\bpolicies\b[^.\n]*[.:]?", re.IGNORECASE)


@dataclass(frozen=True, slots=True, eq=False)
class _Section:
    heading: str
    text: str


def policies_source(
    document: str | None,
    flags: Mapping[str, Flag],
    used: Collection[str],
    catalog: ImportedCatalog,
    notes: list[str],
) -> str:
    """The source of the policies that were shown or scored, as the agent reads every one."""
    if document is None:
        notes.append(f"there is no {POLICY_FILE}, so the policies are in our words")
        sections, used = [], {*used, *seven_flags(catalog.track.services)}
    else:
        sections = _sections(document)
    owners = _owners(sections, sorted(flags.values(), key=lambda flag: flag.name not in used))
    domain = catalog.engine.domain
    declared: dict[str, list[str]] = {}
    for section in sections:
        says = prose_line("says", section.text)
        if flag := owners.get(section):
            if flag.misleading is not None and re.search(flag.misleading, section.text):
                says = prose_line("says", flag.policy.says)
                notes.append(f"`{flag.name}` is in our words, which say what is scored here")
            declared[flag.name] = [*says, *policy_lines(flag.policy, domain)]
        else:
            name = fresh_name(words_of(section.heading)[:5], "policy", {*flags, *declared})
            remark = "τ-Rec has no check for this one: the agent reads it, and no task scores it."
            declared[name] = [*comment(remark), *says]
            notes.append(
                f"{POLICY_FILE}: {quote(section.heading)} is no policy that τ-Rec checks; "
                f"it is shown to the agent as `{name}`, and never scored"
            )
    for flag in flags.values():
        if flag.name in used and flag.name not in declared:
            says = prose_line("says", flag.policy.says)
            declared[flag.name] = [*says, *policy_lines(flag.policy, domain)]
            if document is not None:
                notes.append(f"{POLICY_FILE} has no section for `{flag.name}`; it is in our words")
    blocks = {f"policy {name}": lines for name, lines in declared.items()}
    tool = f"tool {CONTENT_TOOL.name}({', '.join(CONTENT_TOOL.arguments)})"
    if "age_restricted" in flags:
        tells = predicate_source(CONTENT_TOOL.tells, domain)
        blocks[tool] = [f"says {quote(CONTENT_TOOL.says)}", f"tells {tells}"]
    restricted = RawConstraint("content_rating", "in", RESTRICTED_RATINGS)
    if not catalog.scan.passing(restricted).any():
        for header in {"policy age_restricted", tool} & blocks.keys():
            blocks[header].append('allow unknown-value "nothing in this catalog is restricted"')
    return "\n\n".join(block(header, lines) for header, lines in blocks.items())


def policy_differences(used: Iterable[Flag], catalog: ImportedCatalog) -> Iterator[str]:
    for flag in used:
        if flag.differs:
            yield f"the policy `{flag.name}`: here {flag.differs}"
        for name in mentioned_fields(flag.policy.when):
            present = catalog.engine.catalog.columns[name].present()
            if gaps := frozenset(row for row, has in enumerate(present) if not has):
                yield (
                    f"the policy `{flag.name}`: `{name}` is missing for {catalog.titles(gaps)}, "
                    "which τ-Rec exempts and we do not, as missing data never counts as safe"
                )


def _sections(document: str) -> list[_Section]:
    """A document's sections, which hold all of it but its title and its opening formula."""
    # A `#` in a fenced example is no heading.
    masked = re.sub(r"(?ms)^```.*?^```", lambda fence: "x" * len(fence[0]), document)
    headings, start = list(_HEADING.finditer(masked)), 0
    levels = [len(heading[1]) for heading in headings]
    if headings and not document[: headings[0].start()].strip():
        is_title = levels[0] < min(levels[1:], default=2)
        start = headings.pop(0).end() if is_title else 0
    level = min((len(heading[1]) for heading in headings), default=0)
    headings = [heading for heading in headings if len(heading[1]) == level]
    ends = [*(heading.start() for heading in headings), len(document)]
    opening = document[start : ends[0]].strip()
    sections = [_Section("General", opening)] if opening and not _OPENING.fullmatch(opening) else []
    for heading, end in zip(headings, ends[1:], strict=True):
        title = re.sub(r"^\d+[.)]\s*", "", heading[2].strip("#* \t"))
        if text := document[heading.end() : end].strip() or title:
            sections.append(_Section(title, text))
    return sections


def _owners(sections: list[_Section], flags: list[Flag]) -> dict[_Section, Flag]:
    """One section for each flag. τ-Rec's own headings go first, then those that come close."""
    owners: dict[_Section, Flag] = {}
    for exact in (True, False):
        for section in sections:
            words = " ".join(words_of(section.heading))
            for flag in flags:
                fits = (
                    words == " ".join(words_of(flag.heading))
                    if exact
                    else re.search(flag.heading_pattern, words)
                )
                # Flags that share a heading are versions of one rule.
                if fits and all(flag.heading != owner.heading for owner in owners.values()):
                    owners.setdefault(section, flag)
    return owners
