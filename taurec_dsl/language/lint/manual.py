"""Each rule's own description, for `taurec rule` and the docs."""

import textwrap
from dataclasses import dataclass
from importlib import import_module
from importlib.resources import files

from taurec_dsl.core.errors import UsageError
from taurec_dsl.core.spelling import did_you_mean
from taurec_dsl.language.diagnostic import ERROR_CODES, WARNING_CODES

CODES = (*ERROR_CODES, *WARNING_CODES)
_RULES = "taurec_dsl.language.lint.rules"


@dataclass(frozen=True, slots=True)
class RuleText:
    code: str
    severity: str
    summary: str
    details: str
    bad: str
    good: str


def rule_text(code: str) -> RuleText:
    if code not in CODES:
        hint = did_you_mean(code, CODES) or "; `taurec rule` lists them"
        raise UsageError(f"there is no rule `{code}`{hint}")
    name = code.replace("-", "_")
    if (page := files(_RULES) / f"{name}.md").is_file():
        text = page.read_text(encoding="utf-8")
    else:
        text = import_module(f"{_RULES}.{name}").__doc__ or ""
    summary, _, text = text.partition("\n\n")
    details, _, text = text.partition("\n\nBad:\n\n")
    bad, _, good = text.partition("\n\nGood:\n\n")
    severity = "warning" if code in WARNING_CODES else "error"
    examples = (textwrap.dedent(example).strip() for example in (bad, good))
    return RuleText(code, severity, summary, details, *examples)


def rule_list() -> str:
    lines = (
        textwrap.fill(
            f"{rule.code:<20} {rule.severity:<8} {rule.summary}", 100, subsequent_indent=" " * 30
        )
        for rule in map(rule_text, CODES)
    )
    return "\n".join(lines)


def rule_page(code: str) -> str:
    rule = rule_text(code)
    bad, good = (textwrap.indent(example, "    ") for example in (rule.bad, rule.good))
    heading = f"{rule.severity}[{code}]"
    return f"{heading}\n\n{rule.summary}\n\n{rule.details}\n\nBad:\n\n{bad}\n\nGood:\n\n{good}"
