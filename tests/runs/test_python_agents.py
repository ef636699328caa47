import asyncio
import json
import threading

import pytest

from taurec_dsl import (
    Briefing,
    ContextFull,
    ModelOptions,
    Outage,
    Reply,
    RunAborted,
    ToolCall,
    UsageError,
    render_report,
    report_runs,
    run_suite,
)
from taurec_dsl.env.tools import Toolbox
from taurec_dsl.env.user.simulator import RuleUser
from taurec_dsl.runs.agents.built_in import BUILT_IN_AGENTS
from taurec_dsl.runs.trial import trial_seed
from tests.runs.helpers import COMEDY, lines, outcomes, picks_m01, recommend, wait_until


def only_trial(suite, agent, out, task=COMEDY):
    (trial,) = run_suite(suite, agent, output=out, trials=1, tasks=task).trials()
    return trial


def test_changing_a_schema_does_not_reach_other_trials(suite, out):
    seen = []

    def factory(briefing):
        seen.append(briefing.tools[0].parameters.pop("required", None))
        return picks_m01(briefing)

    run_suite(suite, factory, output=out, trials=2, tasks=COMEDY)
    assert seen == [["query"], ["query"]]


class AsyncClass:
    def __init__(self, briefing):
        self.loop = asyncio.get_running_loop()

    async def __call__(self, observation):
        await asyncio.sleep(0)
        return recommend()


class ThreadBoundClass:
    def __init__(self, briefing):
        self.thread = threading.current_thread()
        self.replies = iter(["How long may it be?", recommend()])

    def __call__(self, observation):
        assert threading.current_thread() is self.thread
        return next(self.replies)


async def async_factory(briefing):
    return picks_m01(briefing)


def returns_awaitables(briefing):
    return lambda observation: asyncio.sleep(0, recommend())


@pytest.mark.parametrize(
    "factory", [picks_m01, AsyncClass, ThreadBoundClass, async_factory, returns_awaitables]
)
def test_agents_may_be_sync_or_async(suite, out, factory):
    trial = only_trial(suite, factory, out)
    assert (trial.error, trial.score.reward) == (None, 1)


def test_the_factory_is_called_once_a_trial_with_the_briefing_alone(suite, out):
    seen = []

    def factory(*arguments, **keywords):
        seen.append((arguments, keywords))
        return lambda observation: "Hello."

    run_suite(suite, factory, output=out, trials=2)
    assert [(list(map(type, a)), k) for a, k in seen] == [([Briefing], {})] * 6
    assert "marker" not in repr(seen)


def test_blocking_agents_play_at_once_up_to_the_concurrency(suite, out):
    threads = threading.active_count()
    barrier, in_play, most = threading.Barrier(12, timeout=120), [], []

    def factory(_briefing):
        in_play.append(1)
        most.append(len(in_play))
        barrier.wait()
        in_play.pop()
        return lambda _observation: recommend()

    run = run_suite(suite, factory, output=out, trials=8, concurrency=12)
    assert [trial.error for trial in run.trials()] == [None] * 24
    assert max(most) == 12
    wait_until(lambda: threading.active_count() <= threads)


@pytest.mark.parametrize("where", ["factory", "sync", "async"])
@pytest.mark.parametrize(
    "error",
    [ValueError("boom\ud800"), SystemExit(3), StopIteration(), asyncio.CancelledError(), OSError()],
    ids=lambda error: type(error).__name__,
)
def test_an_exception_loses_the_trial_for_good(suite, out, error, where):
    called = []

    def fail(_argument):
        called.append(1)
        raise error

    async def fail_later(argument):
        fail(argument)

    factory = {"factory": fail, "sync": lambda _: fail, "async": lambda _: fail_later}[where]
    for _ in range(2):
        trial = only_trial(suite, factory, out, "marker_impossible")
        assert (trial.trace.stop_reason, trial.score.reward) == ("agent_error", 0)
    assert type(error).__name__ in trial.error
    assert called == [1]


def test_the_same_error_is_shown_once_with_its_place(suite, out, caplog):
    run_suite(suite, lambda _: lambda _: json.loads(""), output=out, trials=1)
    assert caplog.text.count("(char 0) (at test_python_agents.py:") == 1
    assert all("JSONDecodeError" in line["error"] for line in lines(out))


@pytest.mark.parametrize("reply", [7, {"text": "hi"}, Reply(5), Reply("", None), Reply("", ["x"])])
def test_a_reply_of_the_wrong_type_is_the_agents_fault(suite, out, reply):
    trial = only_trial(suite, lambda _: lambda _: reply, out)
    assert (trial.trace.stop_reason, trial.score.reward) == ("agent_error", 0)
    assert "must" in trial.error


def _circular():
    value = {}
    value["self"] = value
    return value


@pytest.mark.parametrize(
    "arguments",
    [
        {"item_id": object()},
        {1: {2}},
        {"item_id": float("nan")},
        {"x": 10**5000},
        {"x": "\ud800"},
        {"x": json.loads("[" * 400 + "]" * 400)},
        _circular(),
        b"\xff",
    ],
    ids=range(8),
)
def test_any_arguments_can_be_stored_and_read_back(suite, out, arguments):
    replies = iter([Reply(calls=[ToolCall("get_metadata", arguments)]), recommend()])
    trial = only_trial(suite, lambda _: lambda _: next(replies), out)
    assert trial.trace.events[1].error
    assert trial.score.reward == 1


def test_none_walks_away_and_is_no_abstention(suite, out):
    trial = only_trial(suite, lambda _: lambda _: None, out, "marker_impossible")
    assert (trial.trace.stop_reason, trial.score.reward) == ("walked_away", 0)


def _raising(error):
    def fail(*_arguments):
        raise error

    return fail


def test_a_full_context_counts_and_an_outage_does_not(suite, out, tmp_path):
    full = only_trial(suite, _raising(ContextFull()), out)
    assert (full.trace.stop_reason, full.score.reward) == ("context_full", 0)
    down = only_trial(suite, _raising(Outage("no network")), tmp_path / "down")
    assert (down.trace.stop_reason, down.score, down.error) == ("outage", None, "no network")


def test_an_outage_inside_a_task_group_is_an_outage(suite, out):
    group = ExceptionGroup("several", [ExceptionGroup("inner", [Outage("no network")])])
    trial = only_trial(suite, _raising(group), out)
    assert (trial.score, trial.error) == (None, "no network")


def test_an_agent_can_stop_the_run(suite, out):
    with pytest.raises(RunAborted, match="wrong key"):
        run_suite(suite, _raising(RunAborted("wrong key")), output=out)
    assert lines(out) == []


@pytest.mark.parametrize("culprit", ["tools", "speak", "__init__", "built-in agent"])
@pytest.mark.parametrize("error", [TypeError("ours"), ContextFull("ours")], ids=["bug", "context"])
def test_a_fault_of_ours_or_of_the_user_is_never_a_loss(suite, out, monkeypatch, culprit, error):
    if culprit == "tools":
        monkeypatch.setattr(Toolbox, "use", _raising(error))
    elif culprit in ("speak", "__init__"):
        monkeypatch.setattr(RuleUser, culprit, _raising(error))
    else:
        monkeypatch.setitem(BUILT_IN_AGENTS, "eager", _raising(error))
    trial = only_trial(suite, "eager" if culprit == "built-in agent" else picks_m01, out)
    assert trial.score is None
    assert "ours" in trial.error


@pytest.mark.parametrize("agent", ["careful", "prober"])
def test_results_are_the_same_at_any_concurrency(suite, tmp_path, agent):
    one, many = (
        outcomes(run_suite(suite, agent, output=tmp_path / str(n), concurrency=n, trials=8).path)
        for n in (1, 64)
    )
    assert one == many


def test_seeds_are_stable_and_distinct():
    assert trial_seed(0, ("a", 0)) == 15513791703140829741
    jobs = [(task, trial) for task in ("a", "a1", "") for trial in (0, 1, 11)]
    assert len({trial_seed(seed, job) for seed in (0, 1, -1) for job in jobs}) == 27


def test_a_module_in_the_current_folder_is_found_and_an_edit_is_noticed(
    suite, out, tmp_path, caplog
):
    (tmp_path / "own_package").mkdir()
    file = tmp_path / "own_package" / "bot.py"
    file.write_text("from tests.runs.helpers import picks_m01 as make\n")
    assert only_trial(suite, "own_package.bot:make", out).score.reward == 1
    only_trial(suite, "own_package.bot:make", out)
    assert "has changed" not in caplog.text
    file.write_text("from tests.runs.helpers import picks_m01 as make  # Better now.\n")
    only_trial(suite, "own_package.bot:make", out)
    assert "the agent's code has changed" in caplog.text
    assert not report_runs(out)["warnings"], "the new code has played no trial"
    run_suite(suite, "own_package.bot:make", output=out, tasks=COMEDY, trials=3)
    file.write_text("from tests.runs.helpers import picks_m01 as make\n")
    run_suite(suite, "own_package.bot:make", output=out, tasks=COMEDY, trials=4)
    (warning,) = report_runs(out)["warnings"]
    assert warning["code"] == "code-changed" and "2 of its 4 trials" in warning["message"]
    assert "[code changed]" in render_report(out)


def test_an_edit_to_the_module_that_defines_an_agent_is_noticed(suite, out, tmp_path, caplog):
    (tmp_path / "outer.py").write_text("from inner import make\n")
    (tmp_path / "inner.py").write_text("make = lambda briefing: lambda observation: None\n")
    only_trial(suite, "outer:make", out)
    (tmp_path / "inner.py").write_text("make = lambda briefing: lambda observation: 'Hello.'\n")
    only_trial(suite, "outer:make", out)
    assert "the agent's code has changed" in caplog.text


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"agent": "carefull"}, "did you mean `careful`"),
        ({"agent": "no_such_module:make"}, "No module named 'no_such_module'"),
        ({"agent": "exits:make"}, r"SystemExit: 4 \(at exits.py:1\)"),
        ({"agent": "unparsed:make"}, r"SyntaxError.*\(at unparsed.py:1\)"),
        ({"agent": "tests.runs.helpers:picks_m1"}, "did you mean `picks_m01`"),
        ({"agent": "tests.runs.helpers:SOURCE"}, "must be a factory"),
        ({"agent": "agents/bot.py:make"}, "`agents.bot:make`"),
        ({"agent": "agents/bot.py"}, "package.module:name"),
        ({"agent": "exits:"}, "`exits:name`"),
        ({"agent": "openai/\udcff"}, "printable text"),
        ({"agent": lambda: None}, "must be a factory"),
        ({"agent": "openai/gpt-4o"}, "OPENAI_API_KEY"),
        ({"user": "friendly"}, "there is no user `friendly`"),
        ({"agent_options": ModelOptions(temperature=1)}, "`careful` is not a model"),
        ({"tasks": "marker_comdy"}, "no task matches `marker_comdy`; did you mean"),
        ({"tasks": ["marker_*", "x*"]}, r"no task matches `x\*`"),
        ({"tasks": []}, "empty"),
        ({"trial_timeout": 0}, "trial timeout must be finite"),
        ({"agent_options": ModelOptions(headers={"A": "b"})}, "`careful` is not a model"),
        ({"agent_options": ModelOptions(rate=5)}, "neither the agent nor the user is a model"),
        ({"trials": 0}, "trials must be"),
        ({"concurrency": 0}, "concurrency must be"),
        ({"max_cost": float("nan")}, "cost limit must be"),
        ({"agent": picks_m01, "max_cost": 1}, "cannot see what a Python agent spends"),
    ],
)
def test_wrong_settings_are_refused_before_anything_is_written(
    suite, out, tmp_path, settings, message
):
    (tmp_path / "exits.py").write_text("raise SystemExit(4)")
    (tmp_path / "unparsed.py").write_text("def make(:")
    with pytest.raises(UsageError, match=message):
        run_suite(suite, output=out, **settings)
    assert not out.exists()
