"""Which models answered in a run and how their replies ended, with the cautions that follow."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from taurec_dsl.core.trace import ModelReply
from taurec_dsl.english.prose import counted, some
from taurec_dsl.report.behaviour import Behaviour
from taurec_dsl.runs.store import RunInfo
from taurec_dsl.runs.watch import CALL_IN_TEXT

_NAMED_AT_MOST = 4
# What a server adds to the name that it was asked for, or drops from it, for the same model.
_VARIANT = re.compile(r"[-:@](latest|free|nitro|floor|exacto)$|\.gguf$")
_SNAPSHOT = re.compile(r"[-@](\d{4}-\d\d-\d\d|\d{8}|\d{4}|0\d\d)$")


def _roles(seen: Behaviour) -> dict[str, Counter[ModelReply]]:
    found: dict[str, Counter[ModelReply]] = {}
    for reply, count in seen.model_replies.most_common():
        found.setdefault(reply.role, Counter())[reply] = count
    return dict(sorted(found.items()))


def _totals(replies: Counter[ModelReply], *keys: str) -> list[tuple[Any, ...]]:
    """Each combination of these keys' values with its count, the commonest first."""
    totals: Counter[tuple[Any, ...]] = Counter()
    for reply, count in replies.items():
        if (values := tuple(getattr(reply, key) for key in keys))[0] is not None:
            totals[values] += count
    return sorted(((*values, n) for values, n in totals.items()), key=lambda t: (-t[-1], str(t)))


def _served_by(replies: Counter[ModelReply]) -> str:
    served = _totals(replies, "model", "provider")
    names = [f"{model}{f' at {at}' * bool(at)} ({n:,})" for model, at, n in served]
    return some(names, _NAMED_AT_MOST)


def _is_as_asked(answered: str, asked: str) -> bool:
    def parts(name: str) -> tuple[list[str], list[str]]:
        """The words in any order, since gateways move them, and the numbers in theirs."""
        return sorted(re.findall("[a-z]+", name)), re.findall("[0-9]+", name)

    answered, asked = (
        _VARIANT.sub("", re.split(r"[/\\]", n.lower())[-1]) for n in (answered, asked)
    )
    return parts(asked) in (parts(answered), parts(_SNAPSHOT.sub("", answered)))


def _other_models(info: RunInfo, seen: Behaviour) -> Iterator[tuple[str, str]]:
    """A code and a sentence's end for each role that was not played by the one model named."""
    for role, replies in _roles(seen).items():
        served, asked = _totals(replies, "model", "provider"), getattr(info, role)
        if len(served) > 1:
            yield "model-changed", f"the {role}'s model changed: {_served_by(replies)} replied."
        elif served and not _is_as_asked(served[0][0], asked):
            yield "other-model", f"the {role} was asked for as {asked}, and {served[0][0]} replied."


def cautions(name: str, info: RunInfo, seen: Behaviour) -> Iterator[tuple[str, str]]:
    """Each caution's code and message."""
    yield from ((code, f"In {name}, {what}") for code, what in _other_models(info, seen))
    replies = _roles(seen)
    for role, advice in (("agent", "--max-tokens"), ("user", "--user-max-tokens")):
        ended = dict(_totals(replies.get(role, Counter()), "outcome"))
        of_all = f"of the {role}'s {counted(sum(ended.values()), 'reply')} in {name}"
        if cut := ended.get("cut_off"):
            limits = f"Raise {advice}, or the server's output limit or context size"
            yield "cut-off", f"The output limit cut off {cut:,} {of_all}. {limits}."
        if late := ended.get("timed_out"):
            unknown = "so what they used is unknown. Raise --request-timeout or --trial-timeout"
            yield "timed-out", f"There was no time for {late:,} {of_all}, {unknown}."
        if role == "agent" and (left := ended.get("call_in_text")):
            found = f"A tool call was left in the text of {left:,} {of_all}"
            yield "call-in-text", f"{found}. {CALL_IN_TEXT}."


def conduct(seen: Behaviour) -> Iterator[tuple[str, str]]:
    for role, replies in _roles(seen).items():
        ends = _totals(replies, "outcome")
        endings = ", ".join(f"{n:,} {outcome.replace('_', ' ')}" for outcome, n in ends)
        yield f"replies, {role}", "; by ".join(filter(None, [endings, _served_by(replies)]))


def document(seen: Behaviour) -> dict[str, Any]:
    keys = ("model", "provider", "replies")
    return {
        role: {
            "served_by": [
                dict(zip(keys, row, strict=True)) for row in _totals(replies, "model", "provider")
            ],
            "finish_reasons": dict(_totals(replies, "finish_reason")),
            "outcomes": dict(_totals(replies, "outcome")),
        }
        for role, replies in _roles(seen).items()
    }
