import multiprocessing
import os
import socket
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from unittest.mock import patch

import psutil
import pytest

from taurec_dsl import ModelOptions, RunAborted, UsageError, run_suite
from tests.runs.helpers import (
    COMEDY,
    asks_then_recommends,
    every_job,
    lines,
    outcomes,
    picks_m01,
    recommend,
    scored_jobs,
    wait_until,
)
from tests.runs.models.mock_server import failure, script

distributed = pytest.importorskip("distributed", reason="the extra `cluster` is not installed")


@pytest.fixture(scope="module")
def cluster():
    with (
        patch.dict(os.environ),  # Dask leaves a hash seed there, which later commands would get.
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        ) as running,
    ):
        yield running


@pytest.mark.parametrize("agent", ["careful", picks_m01, asks_then_recommends])
def test_two_workers_give_the_results_of_one_process(suite, cluster, out, tmp_path, agent):
    run_suite(suite, agent, output=out, trials=25, cluster=cluster.scheduler_address)
    alone = run_suite(suite, agent, output=tmp_path / "alone", trials=25)
    assert outcomes(out) == outcomes(alone.path)
    assert len(lines(out)) == 75
    assert not [name for name in cluster.scheduler.worker_plugins if name.startswith("taurec")]


def test_a_model_plays_on_the_workers_and_a_wrong_key_stops_the_run(suite, cluster, out, server):
    def run(trials):
        options = {"agent_options": ModelOptions(server.url), "cluster": cluster.scheduler_address}
        run_suite(suite, "openai/mock", output=out, trials=trials, **options)

    run(1)
    server.handler = script(failure(401, "wrong key"))
    with pytest.raises(RunAborted, match="wrong key"):
        run(2)
    assert [line["usage"]["agent"]["input_tokens"] for line in lines(out)] == [200] * 3


def starts_children(briefing):
    ours, theirs = multiprocessing.Pipe()
    forks = multiprocessing.get_all_start_methods()[0] == "fork"
    target = (lambda: theirs.send("m01")) if forks else partial(theirs.send, "m01")
    child = multiprocessing.Process(target=target)
    child.start()
    child.join()
    with ProcessPoolExecutor(1) as pool:
        pick = pool.submit(str, ours.recv()).result()
    return lambda _observation: recommend(pick)


def test_an_agent_may_start_processes_on_a_worker(suite, cluster, out):
    address = cluster.scheduler_address
    run = run_suite(suite, starts_children, output=out, tasks=COMEDY, trials=2, cluster=address)
    assert [(trial.score.reward, trial.error) for trial in run.trials()] == [(1, None)] * 2


def test_an_edit_to_an_agent_that_only_the_workers_import_is_marked(suite, cluster, out, tmp_path):
    with distributed.Client(cluster, set_as_default=False) as client:
        client.run(lambda folder: sys.path.append(folder), str(tmp_path))
    for trials in (1, 2):
        source = f"make = lambda briefing: lambda observation: None  # {trials}"
        (tmp_path / "remote_bot.py").write_text(source)
        chosen = {"tasks": COMEDY, "trials": trials, "cluster": cluster.scheduler_address}
        run = run_suite(suite, "remote_bot:make", output=out, **chosen)
    assert [trial.other_code is None for trial in run.trials()] == [True, False]
    assert "remote_bot" not in sys.modules


def test_a_workers_traceback_reaches_the_driver(suite, cluster, out):
    with pytest.raises(RunAborted, match=r"(?s)Traceback.*in <lambda>.*KeyError: 'id'"):
        run_suite(suite, lambda _: {}["id"], output=out, cluster=cluster.scheduler_address)


def test_an_agent_that_the_workers_lack_is_named(suite, cluster, out):
    with pytest.raises(UsageError, match=r"on a worker: .*No module named 'absent'"):
        run_suite(suite, "absent:make", output=out, cluster=cluster.scheduler_address)
    assert not out.exists()


GATED_AGENT = """
import os, pathlib, time, uuid
from taurec_dsl import Reply, ToolCall

def make(briefing):
    trial = f"{os.getpid()}-{uuid.uuid4()}"
    pathlib.Path("begun", trial).touch()
    if len(os.listdir("begun")) > 20:
        pathlib.Path("held", trial).touch()
        while not os.path.exists("open"):
            time.sleep(0.02)
    pick = ToolCall("recommend", {"item_id": "m01"})
    replies = iter(["How long may it be?", Reply(calls=[pick])])
    return lambda observation: next(replies)
"""


def test_a_killed_worker_changes_nothing(bundle, suite, out, start, tmp_path):
    (tmp_path / "gated.py").write_text(GATED_AGENT)
    begun, held = tmp_path / "begun", tmp_path / "held"
    begun.mkdir()
    held.mkdir()
    options = ("--agent", "gated:make", "--trials", 20, "--cluster", "local:2")
    process = start("run", bundle, *options, "-o", out)
    wait_until(lambda: len(list(held.iterdir())) == 16, process)

    driver = psutil.Process(process.pid)
    connections = [c for p in (driver, *driver.children(True)) for c in p.net_connections()]
    listening = [c.laddr for c in connections if c.status == "LISTEN"]
    assert {address.ip for address in listening} == {"127.0.0.1"}
    assert 8787 not in {address.port for address in listening}
    pids = [int(file.name.partition("-")[0]) for file in held.iterdir()]
    workers = [child for child in driver.children(True) if child.pid in pids]
    assert len(workers) == 2
    assert not [file for w in workers for file in w.open_files() if str(out) in file.path]
    workers[0].kill()
    (tmp_path / "open").touch()

    _, stderr = process.communicate(timeout=240)
    assert process.returncode == 0 and "Traceback" not in stderr, stderr
    assert scored_jobs(out) == every_job(suite.task_ids, 20)
    assert len(list(begun.iterdir())) == 60 + pids.count(workers[0].pid)
    alone = run_suite(suite, "gated:make", output=tmp_path / "alone", trials=20)
    assert outcomes(out) == outcomes(alone.path)


@pytest.mark.parametrize("address", ["local:0", "local:many", "local", "nonsense://127.0.0.1:0"])
def test_a_wrong_address_is_refused(suite, out, address):
    with pytest.raises(UsageError, match="local:"):
        run_suite(suite, output=out, cluster=address)


def test_a_scheduler_that_is_not_there_is_reported(suite, out, monkeypatch):
    monkeypatch.setattr("taurec_dsl.runs.cluster._SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as unused, pytest.raises(UsageError, match="cannot reach"):
        unused.bind(("127.0.0.1", 0))
        run_suite(suite, output=out, cluster=f"127.0.0.1:{unused.getsockname()[1]}")
