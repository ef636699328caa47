"""Compiles `policy` and `tool` blocks."""

from collections.abc import Mapping

from taurec_dsl.core import policy as model
from taurec_dsl.core.domain import BUILT_IN_TOOLS, RECOMMEND, DeclaredTool, ToolParameter
from taurec_dsl.core.predicate import ALWAYS, AllOf, Operand, Predicate, inputs, mentioned_fields
from taurec_dsl.language.compiler.literals import Type, field_type
from taurec_dsl.language.compiler.predicates import Lowering
from taurec_dsl.language.compiler.reporter import Rejected
from taurec_dsl.language.source import MAX_TOOL_NAME, Span
from taurec_dsl.language.syntax import tree

Signatures = Mapping[str, tuple[ToolParameter, ...] | None]
"""Each tool's parameters by its name; None for a tool that has an error."""


def _says(block: tree.Block, lowering: Lowering) -> str:
    reporter, seen, says = lowering.reporter, dict[str, Span](), ""
    for line in block.lines:
        if isinstance(line, tree.Setting):
            with reporter.recovering():
                reporter.once(seen, "`says`", line.span)
                says = lowering.literals.words(line.values[0], "says").value
    if not seen and not block.damaged:
        message = f"{block.kind} `{block.name.text}` says nothing to the agent"
        reporter.error("incomplete", message, block.name.span, 'add a line `says "…"`')
    return says


def _conjunction(block: tree.Block, keyword: str, lowering: Lowering) -> Predicate | None:
    """A block's lines of one kind as one predicate, since all must hold."""
    found = []
    for line in block.lines:
        if isinstance(line, tree.PredicateLine) and line.keyword == keyword:
            with lowering.reporter.recovering():
                found.append(lowering.predicate(line.predicate))
    return None if not found else found[0] if len(found) == 1 else AllOf(tuple(found))


def compile_tool(block: tree.Block, lowering: Lowering) -> DeclaredTool | None:
    reporter, name, compiled = lowering.reporter, block.name.text, lowering.vocabulary.domain
    failures, seen = reporter.failures, dict[str, Span]()
    if name in BUILT_IN_TOOLS:
        reporter.error(
            "duplicate-name", f"`{name}` is a built-in tool", block.name.span, "rename it"
        )
    elif not name.isascii() or len(name) > MAX_TOOL_NAME:
        message = (
            f"models take only tool names of up to {MAX_TOOL_NAME} ASCII letters, digits and `_`"
        )
        reporter.error("limit", message, block.name.span, "rename it")
    for argument in block.arguments:
        with reporter.recovering():
            reporter.once(seen, f"argument `{argument.text}`", argument.span)
            if compiled is not None and compiled.require_field(argument, reporter) is None:
                raise reporter.unknown(
                    "field", argument, compiled.domain.field, code="unknown-field"
                )
    says, tells = _says(block, lowering), _conjunction(block, "tells", lowering)
    if block.damaged or reporter.failures > failures:
        return None
    if tells is None:
        advice = "add a line `tells PREDICATE`, over its arguments"
        reporter.error("incomplete", f"tool `{name}` tells nothing", block.name.span, advice)
        return None
    arguments = tuple(argument.text for argument in block.arguments)
    span = next(line.predicate.span for line in block.lines if isinstance(line, tree.PredicateLine))
    for field in mentioned_fields(tells):
        if field not in arguments:
            advice = f"write `tool {name}({', '.join([*arguments, field])})`"
            reporter.error("unknown-name", f"`{field}` is no argument of `{name}`", span, advice)
    if inputs(tells).task:
        message = "a tool cannot read `task.impossible`: it would give the task away"
        reporter.mismatch(message, span, "test only the tool's arguments and the user")
    return DeclaredTool(name, says, arguments, tells) if reporter.failures == failures else None


def compile_policy(block: tree.Block, lowering: Lowering, tools: Signatures) -> model.Policy | None:
    reporter, failures = lowering.reporter, lowering.reporter.failures
    says = _says(block, lowering)
    when, require = _conjunction(block, "when", lowering), _conjunction(block, "require", lowering)
    duties = []
    for line in block.lines:
        with reporter.recovering():
            if duty := _duty(line, lowering, tools):
                duties.append(duty)
    if block.damaged or reporter.failures > failures:
        return None
    return model.Policy(block.name.text, says, when or ALWAYS, require, tuple(duties))


def _duty(line: tree.Line, lowering: Lowering, tools: Signatures) -> model.Duty | None:
    literals = lowering.literals
    match line:
        case tree.MustCallLine():
            return model.MustCall(tuple(_call(call, lowering, tools) for call in line.calls))
        case tree.MustSayLine():
            if not (phrases := literals.strings(line.phrases, "say")):
                raise lowering.reporter.mismatch("there is no phrase here", line.span, "list some")
            if line.negated:
                return model.MustNotSay(phrases)
            within = literals.count(line.within, "within", 1) if line.within else None
            return model.MustSay(phrases, within)
        case tree.MustLimitLine():
            return model.MustRecommendAtMost(literals.count(line.limit, "at most", 0))
        case tree.MustEndLine():
            return model.MustEnd("abstain" if line.abstain else "decide")
        case tree.MustConfirmLine():
            return model.CONFIRM
    return None


def _call(call: tree.Call, lowering: Lowering, tools: Signatures) -> model.CallPattern:
    reporter, name, compiled = lowering.reporter, call.tool.text, lowering.vocabulary.domain
    if compiled is None or (name not in tools and name in compiled.excused):
        raise Rejected
    if name == RECOMMEND:
        message = "`recommend` ends the trial, so it cannot be called before the recommendation"
        raise reporter.mismatch(message, call.span, "write `must decide`")
    if name not in tools and name in BUILT_IN_TOOLS:
        needs = {"check_availability": "a `services` line", "get_user_history": "a key"}.get(name)
        advice = "list it in the domain's `tools`" + (f"; it also needs {needs}" if needs else "")
        raise reporter.error(
            "unknown-name", f"the domain does not offer `{name}`", call.tool.span, advice
        )
    if name not in tools:
        raise reporter.unknown("tool", call.tool, tools)
    if (signature := tools[name]) is None:
        raise Rejected
    parameters, seen = {p.name: p for p in signature}, dict[str, Span]()
    arguments: list[tuple[str, Operand]] = []
    for argument, node in call.arguments:
        if argument.text not in parameters:
            raise reporter.unknown(f"argument of `{name}` called", argument, parameters)
        reporter.once(seen, f"argument `{argument.text}`", argument.span)
        side, declared = lowering.side(node), parameters[argument.text].type
        if declared == "filters":
            message = "`filters` cannot be matched"
            raise reporter.mismatch(message, argument.span, f"write `{name}()`")
        wanted = {"id": Type("text"), "integer": Type("number")}.get(declared) or field_type(
            declared
        )
        if not side.type.agrees(wanted) or (side.type.many and not wanted.many):
            message = f"`{argument.text}` takes {wanted}, but `{side}` is {side.type}"
            raise reporter.mismatch(message, side.span, f"give it {wanted}")
        arguments.append((argument.text, side.operand))
    return model.CallPattern(name, tuple(arguments))
