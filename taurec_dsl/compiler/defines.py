"""Lowers defines, each after those that it uses."""

from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

from taurec_dsl.compiler.checked import Mention
from taurec_dsl.compiler.literals import Literals
from taurec_dsl.compiler.predicates import Lowered, Lowering, Vocabulary
from taurec_dsl.compiler.reporter import Reporter
from taurec_dsl.model.diagnostic import Label
from taurec_dsl.model.predicate import Defined
from taurec_dsl.syntax import tree


def flag_names(node: tree.Expression | None) -> Iterator[str]:
    """The names that stand alone as tests, which is how a define is used."""
    if isinstance(node, tree.Junction):
        for part in node.parts:
            yield from flag_names(part)
    elif isinstance(node, tree.Negation):
        yield from flag_names(node.inner)
    elif isinstance(node, tree.Comparison) and isinstance(node.left, tree.Name):
        yield node.left.text


def compile_defines(
    defines: Mapping[str, tree.Define], vocabulary: Vocabulary, reporter: Reporter
) -> list[Mention]:
    """Fills `vocabulary.defines`."""
    fields = vocabulary.domain.domain.field if vocabulary.domain else {}
    lowered: dict[str, Lowered | None] = dict.fromkeys(defines)
    vocabulary.defines = lowered
    uses = {}
    for name, define in defines.items():
        if name in fields:
            message = f"define `{name}` has the name of a field"
            reporter.error("duplicate-name", message, define.name.span, "rename the define")
        else:
            uses[name] = [used for used in flag_names(define.predicate) if used in defines]
    literals = Literals(reporter)
    lowering = Lowering(vocabulary, literals)
    for name in _in_order(uses, defines, reporter):
        define = defines[name]
        if name in uses and define.predicate is not None:
            with reporter.recovering():
                body = lowering.measured(define.predicate)
                says = literals.words(define.says.values[0], "says").value if define.says else None
                lowered[name] = Lowered(
                    Defined(name, body.predicate, says), body.tests, body.depth + 1
                )
    return lowering.mentions


def _in_order(
    uses: dict[str, list[str]], defines: Mapping[str, tree.Define], reporter: Reporter
) -> list[str]:
    """Reports each cycle, and takes its members out of `uses`."""
    position = {name: index for index, name in enumerate(defines)}
    while True:
        try:
            return list(TopologicalSorter(uses).static_order())
        except CycleError as error:
            cycle = error.args[1][:0:-1]
        first = cycle.index(min(cycle, key=position.__getitem__))
        cycle = cycle[first:] + cycle[:first]
        path = " → ".join(f"`{name}`" for name in [*cycle[:8], cycle[0]])
        reporter.error(
            "circular-definition",
            f"`{cycle[0]}` is defined by way of itself: {path}",
            defines[cycle[0]].name.span,
            "write one of them in terms of fields alone",
            labels=tuple(Label(defines[n].name.span, "", n == cycle[0]) for n in cycle[:8]),
        )
        for name in cycle:
            del uses[name]
