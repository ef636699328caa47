"""The report as a JSON document. Scripts rely on its keys."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any, get_args

from taurec_dsl.core.trace import Cause, ReadBy
from taurec_dsl.report.behaviour import Behaviour, Durations, share
from taurec_dsl.report.health import FlatTask
from taurec_dsl.report.results import RunFigures
from taurec_dsl.report.summary import Summary

_ABOUT_A_SUITE = ("name", "version", "license", "about")

if TYPE_CHECKING:
    from taurec_dsl.report.comparison import Pair


def report_document(summary: Summary) -> dict[str, Any]:
    return {
        "complete": summary.complete,
        "comparable": summary.comparable,
        "warnings": [asdict(caution) for caution in summary.cautions],
        "runs": [_run(run) for run in summary.runs],
        "ranking": {str(k): _ranking(summary, k) for k in summary.ks},
        "differences": [_pair(pair, summary) for k in summary.ks for pair in summary.pairs(k)],
        "task_health": {
            outcome: list(map(_flat_task, tasks)) for outcome, tasks in summary.flat_tasks.items()
        },
    }


def _run(run: RunFigures) -> dict[str, Any]:
    results = run.results
    domain = results.suite and results.suite.world.domain
    return {
        "name": run.name,
        "complete": results.complete,
        "trials": results.scored,
        "errored": results.errored,
        "missing": results.missing,
        "trials_per_task": results.trials_per_task,
        "path": str(results.path),
        "agent": results.agent,
        "oracle": results.is_oracle,
        "shared_connection": results.shared_connection,
        "setting": run.setting,
        "conditions": asdict(results.conditions),
        "suite": domain and {key: getattr(domain, key) for key in _ABOUT_A_SUITE},
        **_group(run, list(results.tallies)),
        "by": _groups(run, run.by),
        "grid": _groups(run, run.grid),
        "behaviour": _behaviour(results.behaviour) if results.behaviour else None,
        "per_task": {id: {"n": t.scored, "c": t.wins} for id, t in results.tallies.items()},
    }


def _group(run: RunFigures, task_ids: list[str]) -> dict[str, Any]:
    estimates = {str(k): asdict(run.estimate(k, task_ids)) for k in run.ks}
    return {"tasks": len(task_ids), "pass": estimates}


def _groups(run: RunFigures, groups: dict[str, dict[str, list[str]]]) -> dict[str, Any]:
    return {
        outer: {inner: _group(run, ids) for inner, ids in values.items() if ids}
        for outer, values in groups.items()
    }


def _behaviour(seen: Behaviour) -> dict[str, Any]:
    counts = {
        "turns": seen.turns,
        "tool_calls": seen.tool_calls,
        "tool_errors": seen.tool_errors,
        "offers": seen.offers,
        "refusals": seen.refusals,
    }
    return {
        "constraint_score": seen.constraint_score,
        "policy_score": seen.policy_score,
        "causes": {cause: seen.causes[cause] for cause in get_args(Cause)},
        "policies": {
            name: {
                "scored": scored,
                "broken": seen.policy_broken[name],
                "decisive": seen.policy_decisive[name],
            }
            for name, scored in sorted(seen.policy_scored.items())
        },
        "stop_reasons": dict(sorted(seen.stop_reasons.items())),
        "per_trial": {name: share(count, seen.trials) for name, count in counts.items()},
        "on_ask": {
            "total": seen.on_ask,
            "elicited": seen.elicited,
            "in_refusals": seen.elicited_in_refusals,
        },
        "questions": {"used": seen.questions_used, "wasted": seen.questions_wasted},
        "cues": {"total": seen.cues, "followed_up": seen.cues_followed_up},
        "read_by": {
            way: share(seen.read_by[way], seen.read_by.total()) for way in get_args(ReadBy)
        },
        "picks": {
            "total": seen.picks,
            "verified": seen.verified_picks,
            "accepted": seen.accepted_picks,
        },
        "seconds": {"trial": _seconds(seen.trial_seconds), "reply": _seconds(seen.reply_seconds)},
        "usage": {role: asdict(usage) for role, usage in sorted(seen.usage.items())},
        "cost": seen.cost,
        "models": _models(seen),
        "without_calls": seen.without_calls,
        "other_code": seen.other_code,
    }


def _models(seen: Behaviour) -> dict[str, Any]:
    if not seen.model_replies:
        return {}
    from taurec_dsl.report.serving import document

    return document(seen)


def _seconds(times: Durations) -> dict[str, float | None]:
    return {"mean": times.mean, "median": times.quantile(0.5), "p95": times.quantile(0.95)}


def _ranking(summary: Summary, k: int) -> list[dict[str, Any]]:
    return [
        {
            "rank": rank,
            "name": run.name,
            **asdict(run.estimate(k)),
            "complete": run.results.complete,
            "setting": run.setting,
        }
        for run, rank in summary.ranking(k).items()
    ]


def _pair(pair: "Pair", summary: Summary) -> dict[str, Any]:
    unknown = dict.fromkeys(("value", "low", "high"))
    return {
        "k": pair.k,
        "first": pair.first.name,
        "second": pair.second.name,
        "first_run": summary.runs.index(pair.first),
        "second_run": summary.runs.index(pair.second),
        "value_is": f"{pair.first.name} minus {pair.second.name}",
        "tasks": pair.tasks,
        **(asdict(pair.difference) if pair.difference else unknown),
        "finding": pair.finding,
        "winner": pair.winner.name if pair.winner else None,
        "complete": pair.first.results.complete and pair.second.results.complete,
        "comparable": pair.comparable,
    }


def _flat_task(task: FlatTask) -> dict[str, Any]:
    figures = task.figures
    return {
        "id": task.id,
        "runs": [run.name for run in task.runs],
        "trials": task.trials,
        "complete": task.complete,
        "guess_rate": figures.guess_rate if figures else None,
        "ask_rate": figures.ask_rate if figures else None,
        "warnings": [asdict(finding) for finding in figures.warnings] if figures else None,
    }
