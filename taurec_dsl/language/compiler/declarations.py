"""The suite's one namespace: declarations by kind and name."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from taurec_dsl.language.compiler.reporter import Reporter
from taurec_dsl.language.diagnostic import ERROR_CODES, WARNING_CODES
from taurec_dsl.language.syntax.parser import ParsedPassage
from taurec_dsl.language.syntax.tree import AllowLine, Block, Define


@dataclass
class Declarations:
    domain: Block | None = None
    defines: dict[str, Define] = field(default_factory=dict)
    tools: dict[str, Block] = field(default_factory=dict)
    policies: dict[str, Block] = field(default_factory=dict)
    personas: dict[str, Block] = field(default_factory=dict)
    tasks: list[Block] = field(default_factory=list)
    """Their names are compared once families have been expanded."""


def collect_declarations(passages: Iterable[ParsedPassage], reporter: Reporter) -> Declarations:
    found = Declarations()
    named = {"tool": found.tools, "policy": found.policies, "persona": found.personas}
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
            else:
                kind, first = node.kind, named[node.kind].setdefault(node.name.text, node)
            if first is not node:
                message, advice = f"{kind} `{node.name.text}` is declared twice", "rename one"
                if kind == "domain":
                    message = "a suite has one `domain`, and this is a second"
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
