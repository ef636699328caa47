"""What to say about the word or the constraint under the cursor, as Markdown or plain text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from lsprotocol import types

from taurec_dsl.core.catalog import NumericColumn
from taurec_dsl.core.domain import BUILT_IN_TOOLS
from taurec_dsl.core.engine import ItemSet
from taurec_dsl.core.evaluate import Scope
from taurec_dsl.core.predicate import is_about_items
from taurec_dsl.core.suite import World
from taurec_dsl.core.text import printable, quote
from taurec_dsl.english.prose import counted
from taurec_dsl.language.compiler.literals import Literals
from taurec_dsl.language.compiler.personas import USER_ATTRIBUTES
from taurec_dsl.language.compiler.predicates import Lowering
from taurec_dsl.language.compiler.reporter import Rejected, Reporter
from taurec_dsl.language.compiler.tasks import CheckedTask
from taurec_dsl.language.lint.manual import CODES, rule_text
from taurec_dsl.language.lint.subject import Subject, name_items
from taurec_dsl.language.source import Span
from taurec_dsl.language.syntax import tree
from taurec_dsl.lsp.documents import DocumentView, holds
from taurec_dsl.lsp.symbols import Symbol, commonest, landmarks, named_declaration, symbol_at

_MOST_LISTED = 8
_MOST_SOURCE_LINES = 20
_MARKUP = re.compile(
    r"\\(?P<escaped>[!-/:-@\[-`{-~])|^(?P<fence>`{3,})\w*\n(?P<block>.*?)\n(?P=fence)$"
    r"|(?P<ticks>`+)(?P<code>.+?)(?<!`)(?P=ticks)(?!`)|\*\*|^#+ ",
    re.DOTALL | re.MULTILINE,
)


def hover(
    view: DocumentView, position: types.Position, markup: types.MarkupKind
) -> types.Hover | None:
    if (place := view.declaration_at(position)) is None:
        return None
    declaration, offset = place
    sections, span = [], declaration.span
    lines = (
        tree.all_lines(declaration.lines) if isinstance(declaration, tree.Block) else [declaration]
    )
    for line in lines:
        tests = isinstance(
            line, tree.ConstraintLine | tree.PredicateLine | tree.SetLine | tree.Define
        )
        if tests and holds(line.span, offset):
            sections.append("\n\n".join(_about_line(view, line)))
            span = line.span
    if isinstance(declaration, tree.Block) and (wished := declaration.predicate):
        header = declaration.span._replace(end=wished.span.end)
        if holds(header, offset):
            sections.append("\n\n".join(_about_wish(view, declaration)))
            span = header
    if (symbol := symbol_at(view, declaration, offset)) and not (
        symbol.kind == "define" and symbol.span == getattr(declaration, "name", symbol).span
    ):
        sections.append("\n\n".join(_about_symbol(view, symbol)))
        span = symbol.span
    if not any(sections):
        return None
    text = "\n\n---\n\n".join(filter(None, sections))
    is_plain = markup == types.MarkupKind.PlainText
    content = types.MarkupContent(markup, _MARKUP.sub(_as_shown, text) if is_plain else text)
    return types.Hover(content, view.document.units.range(span))


def _as_shown(found: re.Match[str]) -> str:
    return found["escaped"] or found["block"] or (found["code"] or "").strip()


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    """Text as a code span, inside which Markdown obeys nothing."""
    text = printable(text).replace("\n", " ")
    fence, gap = _fence(text, 1), " " * ("`" in text)
    return f"{fence}{gap}{text}{gap}{fence}"


def _plain(text: str) -> str:
    return re.sub(r"[!-+./:-@\[-`{-~]", r"\\\g<0>", " ".join(printable(text).split()))


def _source(span: Span) -> str:
    lines = printable(span.text).split("\n")
    shown = "\n".join(lines[:_MOST_SOURCE_LINES] + ["…"] * (len(lines) > _MOST_SOURCE_LINES))
    return f"{_fence(shown, 3)}tau\n{shown}\n{_fence(shown, 3)}"


def _share(world: World, items: ItemSet) -> str:
    return f"**{len(items):,} of {_plain(counted(len(world.catalog), world.domain.noun))}**"


def _about_line(view: DocumentView, line: tree.Line | tree.Declaration) -> Iterator[str]:
    if (world := view.analysis.world) is None:
        return
    uses = [
        (checked, position)
        for checked in view.analysis.tasks
        if checked.name.passage is line.span.passage
        for position, source in enumerate(checked.constraints)
        if source.line == line.span
    ]
    for checked, position in uses[:_MOST_LISTED]:
        subject = Subject(world, checked, checked.task.constraints[position].since)
        sentences = _narrowing(subject, subject.positions.index(position))
        yield from [f"{_code(checked.task.id)}: {' '.join(sentences)}"] if uses[1:] else sentences
    if more := len(uses[_MOST_LISTED:]):
        yield f"And {counted(more, 'more task')}."
    if isinstance(line, tree.PredicateLine) and line.keyword == "only":
        yield f"Keeps **{_plain(counted(len(world.catalog), world.domain.noun))}** of the file."
    elif not uses:
        yield from _about_predicate(view, getattr(line, "predicate", None))


def _about_wish(view: DocumentView, block: tree.Block) -> Iterator[str]:
    wish = view.analysis.compilation.environment.wishes.get(block.name.text)
    if wish is None or (world := view.analysis.world) is None:
        return
    for value in wish.values[:_MOST_LISTED] if wish.has_parameter else [None]:
        constraint = wish.constraint(value)
        if not constraint.best and is_about_items(constraint.predicate):
            items = world.engine.passing(constraint.predicate, Scope(world.domain))
            yield f"{_code(constraint.text)} holds for {_share(world, items)}."
    if wish.says:
        sources = (source for checked in view.analysis.tasks for source in checked.constraints)
        count = sum(part.wish == wish.name for s in sources for part in (s, s.fallback) if part)
        yield f"Its words are used for {counted(count, 'constraint')}."


def _narrowing(subject: Subject, position: int) -> list[str]:
    world, solution = subject.world, subject.solution
    sentences = [f"Leaves {_share(world, solution.fitting[position])}."]
    if position == solution.wish:
        fitting = len(solution.fits_without(()))
        sentences = [f"Picks {len(solution.answers):,} of the {fitting:,} that fit the rest."]
    elif position == solution.given_up:
        sentences.insert(0, "The first choice has no answer, so the fallback holds.")
    if position and position != solution.wish:
        left = world.engine.intersection(solution.fitting[: position + 1])
        sentences.append(f"With the constraints above it: {len(left):,}.")
    if subject.checked.whole:
        answers, without = len(solution.answers), len(solution.answers_without([position]))
        whose = "Its stage" if subject.whole_task.events else "The task"
        sentences.append(f"{whose} has {counted(answers, 'answer')}, and {without:,} without it.")
    return sentences


def _about_predicate(view: DocumentView, node: tree.Expression | None) -> Iterator[str]:
    """What to say of a predicate. With no task's user, only a test of the item has a count."""
    if node is None or (world := view.analysis.world) is None:
        return
    lowering = Lowering(view.analysis.compilation.environment.vocabulary, Literals(Reporter()))
    with suppress(Rejected):
        predicate = lowering.predicate(node)
        if is_about_items(predicate):
            items = world.engine.passing(predicate, Scope(world.domain))
            yield f"Holds for {_share(world, items)}."


def _about_symbol(view: DocumentView, symbol: Symbol) -> Iterator[str]:
    world, name = view.analysis.world, symbol.name
    if named := named_declaration(view, symbol):
        yield _source(named.span)
        if isinstance(named, tree.Define):
            yield from _about_predicate(view, named.predicate)
    elif symbol.kind == "code" and name in CODES:
        rule = rule_text(name)
        yield from (rule.summary, rule.details)
    elif symbol.kind == "tool" and name in BUILT_IN_TOOLS:
        arguments = ", ".join(parameter.name for parameter in BUILT_IN_TOOLS[name])
        yield f"{_code(f'{name}({arguments})')}, a built-in tool"
    elif symbol.kind == "fact":
        kinds = view.analysis.compilation.environment.vocabulary.facts.types | USER_ATTRIBUTES
        if name in kinds:
            yield f"{_code(f'user.{name}')} is {kinds[name]}."
    elif world and symbol.kind == "field" and name in world.domain.field:
        yield from _about_field(world, name)
    elif world and symbol.kind == "task":
        tasks = [t for t in view.analysis.tasks if t.name == symbol.span and t.whole]
        yield from (_about_task(world, checked) for checked in tasks[:_MOST_LISTED])


def _about_task(world: World, checked: CheckedTask) -> str:
    answers = world.solve(checked.task).answers
    titles = f": {_code(name_items(world, answers))}" if answers else "."
    return f"{_code(checked.task.id)} has **{counted(len(answers), 'answer')}**{titles}"


def _about_field(world: World, name: str) -> Iterator[str]:
    field, column = world.domain.field[name], world.catalog.columns[name]
    unit = f", in {_plain(field.unit)}" if field.unit else ""
    heading = f", from the column {_code(field.column)}" if field.column not in ("", name) else ""
    yield f"{_code(name)}: {field.type}{unit}{heading}"
    if not isinstance(column, NumericColumn):
        values = [
            f"{_code(quote(column.vocabulary[code]))} ({count:,})"
            for code, count in islice(commonest(column), _MOST_LISTED)
        ]
        values += ["…"] * (len(values) < len(column.vocabulary))
        yield f"{counted(len(column.vocabulary), 'value')}: {', '.join(values)}"
    elif field.type == "bool":
        yield f"True for {_share(world, ItemSet.from_flags(column.numbers == 1))}."
    elif marks := landmarks(column):
        yield f"From {marks['lowest']} to {marks['highest']}; the median is {marks['median']}."
    if missing := ItemSet.from_flags(~column.present()):
        yield f"Missing for {_share(world, missing)}."
