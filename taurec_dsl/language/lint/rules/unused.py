"""Nothing uses this persona or define.

A task may have been meant to. Remove it, or use it.

Bad:

    define short = runtime <= 100

    task comedy {
      volunteer genres contains "Comedy"
    }

Good:

    define short = runtime <= 100

    task comedy {
      volunteer genres contains "Comedy"
      on_ask short
    }
"""

import re
from collections.abc import Container, Iterable, Iterator

from taurec_dsl.language.compiler.compilation import Compilation, persona_name
from taurec_dsl.language.compiler.predicates import names_in
from taurec_dsl.language.diagnostic import Diagnostic
from taurec_dsl.language.syntax import tree


def defines_used(block: tree.Block, defines: Container[str]) -> Iterator[str]:
    for line in tree.all_lines(block.lines) if defines else ():
        uses: object = ()
        if isinstance(line, tree.ConstraintLine | tree.PredicateLine | tree.SetLine):
            uses = line.predicate
        elif isinstance(line, tree.MustCallLine):
            uses = tuple(value for call in line.calls for _, value in call.arguments)
        yield from (name for name in names_in(uses) if name in defines)


def check_suite(
    compilation: Compilation, used_by_tasks: Iterable[str], errors: list[Diagnostic]
) -> Iterator[Diagnostic]:
    declared = compilation.declarations
    if not compilation.sources.whole or not declared.tasks:
        return
    personas = set(declared.personas) - {persona_name(task) for task in declared.tasks}
    defines = set(declared.defines).difference(used_by_tasks)
    for define in declared.defines.values():
        defines.difference_update(names_in(define.predicate))
    for wish in declared.wishes.values():
        defines.difference_update(names_in(wish.predicate))
    blocks = [*declared.tools.values(), *declared.policies.values()]
    for block in [*blocks, declared.domain] if declared.domain else blocks:
        defines.difference_update(defines_used(block, declared.defines))
    if not (personas or defines):
        return
    # A use may be in a line that did not parse, or be misspelt.
    doubtful = {fix.replacement for error in errors for fix in error.fixes}
    for passage in {error.span.passage for error in errors}:
        doubtful.update(re.findall(r"\w+", passage.text))
    unused = [("persona", declared.personas[name].name) for name in personas - doubtful]
    unused += [("define", declared.defines[name].name) for name in defines - doubtful]
    for kind, name in unused:
        message = f"nothing uses {kind} `{name.text}`"
        yield Diagnostic("unused", message, name.span, ("use it in a task, or remove it",))
