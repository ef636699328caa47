"""The suite's one namespace, and what tasks are compiled against: domain, defines and the rest."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from taurec_dsl.core.conversation import NO_LIMITS
from taurec_dsl.core.domain import ToolParameter, signatures
from taurec_dsl.core.policy import Policy
from taurec_dsl.core.suite import World
from taurec_dsl.language.catalog.spec import CatalogReading, CatalogSpec
from taurec_dsl.language.compiler.catalogs import compile_domain
from taurec_dsl.language.compiler.conversation import compile_conversation
from taurec_dsl.language.compiler.literals import Literals, Mention
from taurec_dsl.language.compiler.personas import Facts
from taurec_dsl.language.compiler.phrasebook import Phrasebook
from taurec_dsl.language.compiler.policies import compile_policy, compile_tool
from taurec_dsl.language.compiler.predicates import Lowering, Vocabulary, compile_defines
from taurec_dsl.language.compiler.reporter import Reporter
from taurec_dsl.language.compiler.sources import Sources
from taurec_dsl.language.compiler.wishes import Wish, compile_wish
from taurec_dsl.language.diagnostic import ERROR_CODES, WARNING_CODES, Diagnostic
from taurec_dsl.language.source import Passage, Span
from taurec_dsl.language.syntax.parser import ParsedPassage
from taurec_dsl.language.syntax.tree import AllowLine, Block, Define


@dataclass
class Declarations:
    domain: Block | None = None
    conversation: Block | None = None
    defines: dict[str, Define] = field(default_factory=dict)
    wishes: dict[str, Block] = field(default_factory=dict)
    tools: dict[str, Block] = field(default_factory=dict)
    policies: dict[str, Block] = field(default_factory=dict)
    personas: dict[str, Block] = field(default_factory=dict)
    tasks: list[Block] = field(default_factory=list)
    """The task blocks, in a list since duplicate names show only once families are expanded."""

    @property
    def shared(self) -> list[Block | Define]:
        """The declarations that the environment is compiled from."""
        named = (self.defines, self.wishes, self.tools, self.policies)
        single = filter(None, (self.domain, self.conversation))
        return [*single, *(declaration for kind in named for declaration in kind.values())]


def collect_declarations(passages: Iterable[ParsedPassage], reporter: Reporter) -> Declarations:
    found = Declarations()
    named = {
        "wish": found.wishes,
        "tool": found.tools,
        "policy": found.policies,
        "persona": found.personas,
    }
    for parsed in passages:
        for node in parsed.declarations:
            first: Block | Define
            if isinstance(node, Define):
                kind, first = "define", found.defines.setdefault(node.name.text, node)
            elif not isinstance(node, Block):
                continue
            elif node.kind == "task":
                found.tasks.append(node)
                continue
            elif node.kind == "domain":
                kind, first = "domain", found.domain or node
                found.domain = first
            elif node.kind == "conversation":
                kind, first = "conversation", found.conversation or node
                found.conversation = first
            else:
                kind, first = node.kind, named[node.kind].setdefault(node.name.text, node)
            if first is not node:
                message, advice = f"{kind} `{node.name.text}` is declared twice", "rename one"
                if kind in ("domain", "conversation"):
                    message = f"a suite has one `{kind}`, and this is a second"
                    advice = "a folder is one suite; if these are two, check each by itself"
                reporter.duplicate(message, node.name.span, first.name.span, advice)
    return found


def allowed_codes(block: Block, reporter: Reporter) -> frozenset[str]:
    """The warnings that a block's `allow` lines silence."""
    codes = set()
    for line in block.lines:
        if not isinstance(line, AllowLine):
            continue
        if line.code.text in WARNING_CODES:
            codes.add(line.code.text)
        elif line.code.text in ERROR_CODES:
            message = f"`{line.code.text}` is an error, and only a warning can be allowed"
            advice = f"`taurec rule {line.code.text}` shows how to mend it"
            reporter.error("unknown-name", message, line.code.span, advice)
        else:
            reporter.unknown("warning", line.code, WARNING_CODES)
    return frozenset(codes)


@dataclass(eq=False)
class Environment:
    vocabulary: Vocabulary
    defines: dict[str, Define]
    whole: bool
    world: World | None = None
    """The world, less the policies and tools with errors; None without a readable domain."""
    policies: dict[str, Policy | None] = field(default_factory=dict)
    """The policies by name; None for one that has an error."""
    wishes: dict[str, Wish] = field(default_factory=dict)
    """The wishes that have no error, in source order."""
    phrasebook: Phrasebook = field(default_factory=Phrasebook)
    limits: dict[str, Span] = field(default_factory=dict)
    """The places of the `conversation` block's lines, by keyword."""
    define_mentions: list[Mention] = field(default_factory=list)
    wish_mentions: list[Mention] = field(default_factory=list)
    rule_mentions: list[Mention] = field(default_factory=list)
    """The text values that policies and tools look for."""
    allowed: dict[Passage, frozenset[str]] = field(default_factory=dict)
    allowed_everywhere: frozenset[str] = frozenset()
    diagnostics: list[Diagnostic] = field(default_factory=list)
    reversed_ranges: list[Diagnostic] = field(default_factory=list)


def compile_environment(
    declared: Declarations,
    facts: Facts,
    sources: Sources,
    read: Callable[[CatalogSpec], CatalogReading],
) -> Environment:
    reporter = Reporter(whole=sources.whole)
    compiled = None
    if declared.domain:
        compiled = compile_domain(declared.domain, sources.beside, read, reporter, declared.defines)
    if compiled:
        compiled.domain = replace(compiled.domain, facts=facts.kinds)
    vocabulary = Vocabulary(compiled, facts)
    result = Environment(vocabulary, declared.defines, sources.whole)
    result.define_mentions = compile_defines(declared.defines, vocabulary, reporter)
    for name, block in declared.wishes.items():
        if wish := compile_wish(block, vocabulary, reporter, result.wish_mentions):
            result.wishes[name] = wish
    result.phrasebook = Phrasebook(result.wishes.values())

    lowering = Lowering(vocabulary, Literals(reporter))
    tools = {
        name: tool for name, b in declared.tools.items() if (tool := compile_tool(b, lowering))
    }
    offered: dict[str, tuple[ToolParameter, ...] | None] = dict.fromkeys(declared.tools)
    if compiled:
        offered |= signatures(compiled.domain, tools.values())
    result.policies = {
        n: compile_policy(b, lowering, offered) for n, b in declared.policies.items()
    }
    result.rule_mentions = lowering.mentions
    conversation = NO_LIMITS
    if declared.conversation:
        conversation, result.limits = compile_conversation(
            declared.conversation, Literals(reporter)
        )
    if compiled:
        sound = {name: policy for name, policy in result.policies.items() if policy}
        result.world = World(compiled.domain, compiled.catalog, sound, tools, conversation)

    blocks = [*declared.wishes.values(), *declared.tools.values(), *declared.policies.values()]
    result.allowed = {block.span.passage: allowed_codes(block, reporter) for block in blocks}
    for block in filter(None, (declared.domain, declared.conversation)):
        result.allowed_everywhere |= allowed_codes(block, reporter)
    result.diagnostics, result.reversed_ranges = reporter.diagnostics, reporter.reversed_ranges
    return result
