"""An audit in words: its verdict, its tables, and the bounds of a build that it misses."""

from collections.abc import Iterable, Mapping
from typing import Any

from taurec_dsl.authoring.audit import MAX_LAZY, MIN_CAREFUL, TRIALS
from taurec_dsl.core.text import one_line, quote
from taurec_dsl.english.prose import counted, join_words
from taurec_dsl.report.tables import table


def missed_bounds(
    audit: dict[str, Any], min_careful: float | None, max_lazy: float | None
) -> list[str]:
    """The bounds of a build that a suite misses, in words."""
    careful, lazy, missed = audit["agents"]["careful"]["pass"], audit["lazy"], []
    if min_careful is not None and careful < min_careful:
        missed.append(f"careful wins {careful:.3f}, which is under --min-careful {min_careful:g}")
    if max_lazy is not None and lazy is None:
        missed.append("no solvable task withholds anything, so --max-lazy cannot be met")
    elif max_lazy is not None and lazy["pass"] > max_lazy:
        missed.append(
            f"{lazy['agent']} wins {lazy['pass']:.3f}, which is over --max-lazy {max_lazy:g}"
        )
    return missed


def _headline(audit: dict[str, Any]) -> Iterable[str]:
    careful, lazy = audit["agents"]["careful"]["pass"], audit["lazy"]
    is_fair, is_earned = careful >= MIN_CAREFUL, lazy and lazy["pass"] <= MAX_LAZY
    fair = "Fair" if is_fair else "Not fair"
    yield f"{fair}: careful wins {careful:.3f} of all tasks (aim for {MIN_CAREFUL} or more)."
    if lazy:
        tasks = counted(audit["withholding"]["tasks"], "solvable task")
        yield (
            f"{'Earned' if is_earned else 'Not earned'}: the best lazy agent, {lazy['agent']}, "
            f"wins {lazy['pass']:.3f} of the {tasks} with something withheld "
            f"(aim for {MAX_LAZY} or less)."
        )
    else:
        yield "Not earned: no solvable task withholds anything."
    if audit["abstaining_wins"]:
        yield f"Always abstaining wins {audit['agents']['abstain']['pass']:.3f} of all tasks."
    if idle := [f"`{one_line(task_id)}`" for task_id in audit["unconstrained"]]:
        yield f"No constraint rules anything out in {join_words(idle)}."


def _task_list(heading: str, reasons: Mapping[str, str]) -> str:
    lines = [f"  {one_line(task_id)}, {one_line(reason)}" for task_id, reason in reasons.items()]
    return "\n".join([heading, *lines]) if lines else ""


def render_audit(audit: dict[str, Any], noun: str) -> str:
    columns = list(next(iter(audit["grid"].values())))
    grid = [(row, *counts.values()) for row, counts in audit["grid"].items()]
    policies = [(name, use["scored"], use["traps"]) for name, use in audit["policies"].items()]
    agents = [
        (name, played["pass"], *map(played["by_reveal_difficulty"].get, columns))
        for name, played in audit["agents"].items()
    ]
    lazy, why = (audit["lazy"] or {}).get("agent"), audit["why"]
    sections = [
        "\n".join(_headline(audit)),
        f"{counted(audit['tasks'], 'task')} over {counted(audit['items'], one_line(noun))}:"
        f" {audit['unique']:,} with one answer, {audit['impossible']:,} impossible",
        table(("tasks", *columns), grid),
        table(("policy", "scored in", "a trap in"), policies) if policies else "",
        table(("agent", "pass^1", *columns), agents),
        "\n".join(_remarks(audit)),
        _task_list("Lost by careful:", why["lost_by_careful"]),
        _task_list(f"Won by {lazy}:", why["won_by_lazy"]),
    ]
    return "\n\n".join(filter(None, sections))


def _remarks(audit: dict[str, Any]) -> Iterable[str]:
    yield f"Each agent played {TRIALS} trials a task. The oracle is given the answers."
    if (withholding := audit["withholding"])["tasks"]:
        rates = "mean guess_rate {guess_rate:.2f} and ask_rate {ask_rate:.2f}".format(**withholding)
        yield f"Solvable tasks that withhold something: {withholding['tasks']:,}, with {rates}."
    for key, remark in (
        ("best_item", "The best single item, {}, wins {} if an agent only ever recommends it."),
        ("commonest_answer", "The commonest answer, {}, fits {}."),
    ):
        if best := audit[key]:
            tasks = f"{counted(best['tasks'], 'task')} ({best['share']:.0%})"
            yield remark.format(quote(best["title"]), tasks)
    if audit["warnings"]:
        yield (
            "Warnings: " + ", ".join(f"{n:,} {code}" for code, n in audit["warnings"].items()) + "."
        )
