"""Runs every rule on a compiled suite."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from taurec_dsl.core.predicate import inputs
from taurec_dsl.core.suite import World
from taurec_dsl.core.task import Figures
from taurec_dsl.english.prose import counted
from taurec_dsl.language.compiler.compilation import Compilation, TaskBlock
from taurec_dsl.language.compiler.environment import Environment
from taurec_dsl.language.compiler.tasks import CheckedTask
from taurec_dsl.language.diagnostic import Diagnostic
from taurec_dsl.language.lint.proof import Proof, Verdict
from taurec_dsl.language.lint.rules import (
    avoidable_event,
    blocked_by_policy,
    buried_answer,
    duplicate_task,
    hidden_conflict,
    inert_constraint,
    inert_event,
    label_mismatch,
    leaked_constraint,
    lottery,
    missing_fact,
    nothing_to_elicit,
    policy_conflict,
    reversed_range,
    says_mismatch,
    unexpected_count,
    unknown_value,
    unreachable,
    unsatisfiable,
    untested_policy,
    unused,
    unwinnable,
)
from taurec_dsl.language.lint.rules.duplicate_task import task_identity
from taurec_dsl.language.lint.subject import Subject
from taurec_dsl.language.lint.wishes import check_wishes
from taurec_dsl.language.source import Span

# A task that fails one proof is spared the later ones, which would only repeat the news.
_PROOFS = (unsatisfiable.check, blocked_by_policy.check, unexpected_count.check, unwinnable.check)
# These look at a task's stages together, and the rest at each by itself.
_ACROSS_STAGES = (
    nothing_to_elicit.check,
    inert_constraint.check,
    untested_policy.check,
    inert_event.check,
    avoidable_event.check,
)
_WARNINGS = (
    policy_conflict.check,
    hidden_conflict.check,
    leaked_constraint.check,
    says_mismatch.check,
    buried_answer.check,
    unreachable.check,
    lottery.check,
)


Stop = Callable[[int], bool]
"""Says, given how many tasks are still to be proved, whether to leave them for later."""


class Linter:
    """Lints a suite, and remembers each block's proof for as long as the compiler keeps it."""

    def __init__(self) -> None:
        self.proofs: dict[TaskBlock, Proof] = {}
        self._wishes: tuple[Environment, list[Diagnostic]] | None = None

    def prove(self, compilation: Compilation, stop: Stop | None = None) -> list[TaskBlock]:
        """Prove the blocks that have no proof yet, and return those that `stop` leaves."""
        self.proofs = {b: self.proofs[b] for b in compilation.blocks if b in self.proofs}
        waiting = [block for block in compilation.blocks if block not in self.proofs]
        left = sum(len(block.ids) for block in waiting)
        for position, block in enumerate(waiting):
            if stop and stop(left):
                return waiting[position:]
            self.proofs[block] = _proof(block)
            left -= len(block.ids)
        return []

    def lint(self, compilation: Compilation) -> tuple[list[Diagnostic], list[Verdict]]:
        """The compiler's errors and all else that no `allow` silences, and the tasks' verdicts."""
        environment, world = compilation.environment, compilation.environment.world
        proofs = {b: self.proofs[b] for b in compilation.blocks if b in self.proofs}
        verdicts = [v for b, p in proofs.items() if compilation.blocks[b] for v in p.verdicts]
        errors = [*(d for p in proofs.values() for d in p.errors), *compilation.shared_errors]
        found: list[Diagnostic] = []
        if len(proofs) == len(compilation.blocks):
            used = (name for proof in proofs.values() for name in proof.defines)
            found += unused.check_suite(compilation, used, errors)
        found += unreachable.check_suite(compilation)
        if world is not None:
            if self._wishes is None or self._wishes[0] is not environment:
                self._wishes = environment, list(check_wishes(world, environment.wishes.values()))
            found += self._wishes[1]
            found += (diagnostic for verdict in verdicts for diagnostic in verdict.diagnostics)
            found += duplicate_task.check_suite(verdicts)
            found += unknown_value.check_mentions(
                world, environment.rule_mentions, any_will_do=True
            )
            found += unknown_value.check_mentions(world, environment.define_mentions)
            found += unknown_value.check_mentions(world, dict.fromkeys(environment.wish_mentions))
            if domain := environment.vocabulary.domain:
                found += unknown_value.check_orders(world, domain.orders)
            for persona in compilation.personas.values():
                found += unknown_value.check_mentions(world, persona.mentions)
        ranges = [warning for verdict in verdicts for warning in verdict.reversed_ranges]
        found = reversed_range.merge([*environment.reversed_ranges, *ranges], found)
        kept = _once_for_a_wish(_not_allowed(found, verdicts, compilation), compilation)
        # A task's warnings are stored, and this one is newer than some bundles' digests.
        found = [replace(d, task=None) if d.code == "reversed-range" else d for d in kept]
        return errors + found, verdicts


def _proof(block: TaskBlock) -> Proof:
    (tasks, errors), world = block.compiled, block.environment.world
    defines = {*unused.defines_used(block.block, block.environment.defines)}
    verdicts = tuple(_verdict(world, checked) for checked in tasks) if world else ()
    return Proof(tuple(errors), tuple(defines), verdicts)


def _verdict(world: World, checked: CheckedTask) -> Verdict:
    task, (found, figures) = checked.task, _examine(world, checked)
    return Verdict(
        id=task.id,
        name=checked.name,
        labels=tuple(task.labels.items()),
        allowed=tuple(checked.allowed),
        reversed_ranges=checked.reversed_ranges,
        diagnostics=tuple(found),
        figures=figures,
        identity=task_identity(task, world.domain) if figures else None,
    )


def _examine(world: World, checked: CheckedTask) -> tuple[list[Diagnostic], Figures | None]:
    stages = [Subject(world, checked, stage) for stage in range(len(checked.task.events) + 1)]
    subject = stages[0]
    found = [*unknown_value.check(stages), *label_mismatch.check(subject)]
    if not checked.whole:
        if not any(inputs(constraint.whole).user for constraint in checked.task.constraints):
            found += unsatisfiable.check(subject)
        return found, None
    if missing := list(missing_fact.check(subject)):
        return found + missing, None
    proofs = (list(proof(stage)) for stage in stages for proof in _PROOFS)
    errors = next(filter(None, proofs), list[Diagnostic]())
    found += errors or (unwinnable.check_events(world, subject) if stages[1:] else ())
    found += [diagnostic for rule in _ACROSS_STAGES for diagnostic in rule(stages)]
    earlier: set[tuple[str, Span]] = set()
    for stage in stages:
        warnings = [diagnostic for rule in _WARNINGS for diagnostic in rule(stage)]
        found += [d for d in warnings if (d.code, d.span) not in earlier]
        earlier.update((d.code, d.span) for d in warnings)
    return found, stages[-1].solution.figures


def _once_for_a_wish(found: Iterable[Diagnostic], compilation: Compilation) -> Iterator[Diagnostic]:
    """A fault in a wish's words is told once, however many tasks are spoken in them."""
    passages = {block.span.passage for block in compilation.declarations.wishes.values()}
    alike: dict[tuple[str, Span], list[Diagnostic]] = {}
    for diagnostic in found:
        if diagnostic.span.passage in passages:
            alike.setdefault((diagnostic.code, diagnostic.span), []).append(diagnostic)
        else:
            yield diagnostic
    for first, *rest in alike.values():
        others = {each.task for each in rest if first.task} - {first.task}
        more = [f"the same goes for {counted(len(others), 'more task')}"] if others else []
        yield replace(first, help=(*first.help, *more))


def _not_allowed(
    found: list[Diagnostic], verdicts: list[Verdict], compilation: Compilation
) -> Iterator[Diagnostic]:
    environment = compilation.environment
    by_task = {verdict.id: verdict.allowed for verdict in verdicts if verdict.allowed}
    by_passage = environment.allowed | {
        block.span.passage: compilation.personas[name].allowed
        for name, block in compilation.declarations.personas.items()
    }
    for diagnostic in found:
        if not (
            diagnostic.code in environment.allowed_everywhere
            or diagnostic.code in by_task.get(diagnostic.task or "", ())
            or diagnostic.code in by_passage.get(diagnostic.span.passage, ())
        ):
            yield diagnostic
