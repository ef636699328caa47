"""The words and number formats that every kind of report shares."""

from taurec_dsl.core.domain import Domain
from taurec_dsl.core.trace import Cause, Usage
from taurec_dsl.english.prose import counted
from taurec_dsl.report.behaviour import Behaviour, Durations
from taurec_dsl.report.health import FlatTask, Outcome
from taurec_dsl.report.results import RunFigures
from taurec_dsl.report.statistics import Estimate

ABSENT = "–"
SHORT_OF_TRIALS = "A task with fewer than k scored trials counts as 0."

CAUSES: dict[Cause, str] = {
    "broke_volunteered": "broke a volunteered constraint",
    "broke_told": "broke a constraint that it was told",
    "broke_never_asked": "broke a constraint that it never asked for",
    "broke_hidden": "broke a hidden constraint",
    "not_best": "recommended what fits, but is not the best",
    "broke_policy": "broke a policy",
    "abstained_wrongly": "abstained wrongly",
    "failed_to_abstain": "failed to abstain",
    "unknown_item": "recommended an unknown item",
    "never_decided": "never decided",
}


def marked_name(run: RunFigures) -> str:
    return run.name + "".join(f" [{mark}]" for mark in run.marks)


def rate(value: float | None, decimals: int = 3) -> str:
    """A rate as text, never rounded to all or nothing when it is neither."""
    if value is None:
        return ABSENT
    text, step = f"{value:.{decimals}f}", 10**-decimals
    if 0 < value < 1 and float(text) in (0, 1):
        return f"<{step:.{decimals}f}" if value < step else f">{1 - step:.{decimals}f}"
    return text


def interval(estimate: Estimate) -> str:
    """An interval as text, with a third decimal where two would hide its width."""
    decimals = 2 if estimate.high - estimate.low >= 0.02 else 3
    return f"{estimate.low:.{decimals}f}–{estimate.high:.{decimals}f}"


def with_interval(estimate: Estimate) -> str:
    return f"{rate(estimate.value)} ({interval(estimate)})"


def percent(part: int, whole: int) -> str:
    """A share as text, in which only all is 100% and only none is 0%."""
    text = f"{part / whole:.0%}"
    return {"0%": "<1%", "100%": ">99%"}.get(text, text) if 0 < part < whole else text


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    if cost >= 0.1 or not cost:
        return f"${cost:,.2f}"
    return f"${cost:.4f}" if cost >= 0.0001 else "<$0.0001"


def description(run: RunFigures) -> str:
    """What a run played, as in "60 tasks × 4 trials of movies, user rules"."""
    results, conditions = run.results, run.results.conditions
    size = f"{counted(len(results.tallies), 'task')} × {counted(results.trials_per_task, 'trial')}"
    parts = [f"{size} of {results.suite.world.domain.name}" if results.suite else size]
    if conditions.user:
        parts.append(f"user {conditions.user}")
    if not results.run:
        parts.append(f"played in {conditions.runner} {conditions.version or ''}".rstrip())
    return ", ".join(parts)


def edition(domain: Domain) -> str | None:
    """A suite's version, licence and `about`, on one line; None if it has none of them."""
    lines = {"version": domain.version, "licence": domain.license}
    named = "".join(f", {word} {text}" for word, text in lines.items() if text)
    about = f": {domain.about}" if domain.about else ""
    return " ".join(f"{domain.name}{named}{about}".split()) if named or about else None


def incomplete_mark(complete: bool) -> str:
    return "" if complete else " [incomplete]"


def health_title(outcome: Outcome, tasks: list[FlatTask]) -> str:
    mark = incomplete_mark(all(task.complete for task in tasks))
    return f"{counted(len(tasks), 'task')} {outcome.replace('_', ' ')}{mark}"


def health_cells(task: FlatTask) -> tuple[str, str, str, str]:
    """A task's cells in a table: its name, guess_rate, ask_rate and lint findings."""
    settings = sorted({run.setting for run in task.runs if run.setting})
    name = f"[{','.join(settings)}] {task.id}" if settings else task.id
    if (figures := task.figures) is None:
        return name, ABSENT, ABSENT, "unknown without --suite"
    codes = ", ".join(dict.fromkeys(finding.code for finding in figures.warnings))
    name += "" if figures.answers else " (expect none)"
    return name, rate(figures.guess_rate, 2), rate(figures.ask_rate, 2), codes or "none"


def failure_title(seen: Behaviour) -> str:
    lost = seen.causes.total()
    return (
        f"Why {lost:,} of {counted(seen.trials, 'trial')} failed"
        if lost
        else "No scored trial failed"
    )


def failures(seen: Behaviour) -> list[tuple[Cause, str, int]]:
    """Each cause that occurred, with its words and number of trials, the commonest first."""
    found = []
    for cause, words in CAUSES.items():
        if cause == "broke_policy":
            names = sorted(seen.policy_decisive, key=lambda n: (-seen.policy_decisive[n], n))
            words += f": {', '.join(names)}"
        if seen.causes[cause]:
            found.append((cause, words, seen.causes[cause]))
    return sorted(found, key=lambda entry: -entry[2])


def conduct(seen: Behaviour) -> list[tuple[str, str]]:
    """How the agent went about its trials, as pairs of a topic and a line."""
    lines = _scored_conduct(seen) if seen.trials else []
    if seen.model_replies:
        from taurec_dsl.report import serving

        lines += serving.conduct(seen)
    for role, usage in sorted(seen.usage.items()):
        lines.append((f"tokens, {role}", f"{_tokens(usage)}; cost {dollars(usage.cost)}"))
    if len(seen.usage) != 1:
        lines.append(("cost", dollars(seen.cost)))
    return lines


def _scored_conduct(seen: Behaviour) -> list[tuple[str, str]]:
    trials = seen.trials
    scores = f"constraints {rate(seen.constraint_score)}"
    lines = [("scores", f"{scores}, policies {rate(seen.policy_score)}")]
    if seen.policy_broken:
        broken = sorted(seen.policy_broken.items(), key=lambda entry: (-entry[1], entry[0]))
        each = (f"{name} {count:,} of {seen.policy_scored[name]:,}" for name, count in broken)
        lines.append(("policies broken", ", ".join(each)))
    if seen.on_ask:
        elicited = _part(seen.elicited, seen.on_ask, "on_ask constraint")
        refusals = seen.elicited_in_refusals
        lines.append(("elicited", elicited + (f", {refusals:,} in a refusal" if refusals else "")))
    if used := seen.questions_used:
        wasted = (
            f"{seen.questions_wasted:,} of {used:,} wasted ({percent(seen.questions_wasted, used)})"
        )
        lines.append(("questions", f"{used / trials:.1f} used a trial; {wasted}"))
    if seen.cues:
        lines.append(("followed up", _part(seen.cues_followed_up, seen.cues, "cue")))
    if total := seen.read_by.total():
        ways = ", ".join(f"{way} {percent(n, total)}" for way, n in seen.read_by.most_common())
        lines.append(("read by", f"{ways} of {counted(total, 'message')}"))
    if seen.picks:
        accepted = f"the user had accepted {percent(seen.accepted_picks, seen.picks)}"
        lines.append(("verified", f"{_part(seen.verified_picks, seen.picks, 'pick')}; {accepted}"))
    effort = {
        "turns": seen.turns,
        "tool calls": seen.tool_calls,
        "offers": seen.offers,
        "refusals": seen.refusals,
    }
    lines.append(("per trial", ", ".join(f"{n / trials:.1f} {what}" for what, n in effort.items())))
    times = {"trial": seen.trial_seconds, "reply": seen.reply_seconds}
    latency = "; ".join(_latency(t, of) for of, t in times.items() if t.counts)
    lines.append(("latency", latency or "unknown"))
    return lines


def _part(part: int, whole: int, noun: str) -> str:
    return f"{part:,} of {counted(whole, noun)} ({percent(part, whole)})"


def _tokens(usage: Usage) -> str:
    if usage.input_tokens is None or usage.output_tokens is None:
        return "unknown"
    cached = f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""
    return f"{usage.input_tokens:,} in{cached}, {usage.output_tokens:,} out"


def _latency(times: Durations, of: str) -> str:
    median, slow = (_duration(times.quantile(level) or 0.0) for level in (0.5, 0.95))
    return f"{of} median {median}, p95 {slow}"


def _duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:,.{1 if seconds < 100 else 0}f} s"
    return f"{seconds * 1000:.0f} ms" if seconds >= 0.001 else "<1 ms"
