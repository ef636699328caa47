import os
import signal
import socket
import threading

import psutil
import pytest

from taurec_dsl import ModelOptions, RunAborted, UsageError, run_suite
from tests.models.mock_server import failure, script
from tests.runs.helpers import (
    asks_then_picks_m01,
    every_job,
    lines,
    outcomes,
    picks_m01,
    scored_jobs,
    wait_until,
)

distributed = pytest.importorskip("distributed", reason="the extra `cluster` is not installed")


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as running:
        yield running


@pytest.mark.parametrize("agent", ["careful", picks_m01])
def test_two_workers_give_the_results_of_one_process(suite, cluster, out, tmp_path, agent):
    run_suite(suite, agent, output=out, trials=25, cluster=cluster.scheduler_address)
    alone = run_suite(suite, agent, output=tmp_path / "alone", trials=25)
    assert outcomes(out) == outcomes(alone.path)
    assert len(lines(out)) == 75
    assert not [name for name in cluster.scheduler.worker_plugins if name.startswith("taurec")]


def test_a_wrong_key_on_a_worker_stops_the_run(suite, cluster, out, server):
    server.handler = script(failure(401, "wrong key"))
    with pytest.raises(RunAborted, match="wrong key"):
        run_suite(
            suite,
            "openai/mock",
            output=out,
            agent_options=ModelOptions(server.url),
            cluster=cluster.scheduler_address,
        )
    assert lines(out) == []


def test_an_agent_that_the_workers_lack_is_named(suite, cluster, out):
    with pytest.raises(UsageError, match=r"on a worker: .*No module named 'absent'"):
        run_suite(suite, "absent:make", output=out, cluster=cluster.scheduler_address)
    assert not out.exists()


def test_a_killed_worker_changes_nothing(bundle, suite, out, server, start, tmp_path):
    options = ModelOptions(server.url)
    alone = run_suite(suite, "openai/mock", output=tmp_path / "a", trials=20, agent_options=options)
    server.requests.clear()
    held, released = [], threading.Event()

    def handler(body):
        if len(server.requests) > 50 and not released.is_set():
            held.append(1)
            released.wait(180)
        return asks_then_picks_m01(body)

    server.handler = handler
    process = start(
        *("run", bundle, "--agent", "openai/mock", "--agent-base-url", server.url),
        *("--trials", 20, "--cluster", "local:2", "-o", out),
    )
    wait_until(lambda: len(held) == 16, process)
    driver = psutil.Process(process.pid)
    connections = {p: p.net_connections() for p in (driver, *driver.children(recursive=True))}
    listening = [c.laddr for cs in connections.values() for c in cs if c.status == "LISTEN"]
    assert {address.ip for address in listening} == {"127.0.0.1"}
    assert 8787 not in {address.port for address in listening}
    busy = [
        child
        for child, open_ones in connections.items()
        if any(c.raddr and c.raddr.port == server.server_port for c in open_ones)
    ]
    assert len(busy) == 2 and driver not in busy
    assert not [file for worker in busy for file in worker.open_files() if str(out) in file.path]
    os.kill(busy[0].pid, signal.SIGKILL)
    released.set()

    _, stderr = process.communicate(timeout=240)
    assert process.returncode == 0 and "Traceback" not in stderr, stderr
    assert scored_jobs(out) == every_job(suite.task_ids, 20)
    assert outcomes(out) == outcomes(alone.path)
    assert len(server.requests) <= 2 * (60 + 16)


@pytest.mark.parametrize("address", ["local:0", "local:many", "local", "nonsense://127.0.0.1:0"])
def test_a_wrong_address_is_refused(suite, out, address):
    with pytest.raises(UsageError, match="local:"):
        run_suite(suite, output=out, cluster=address)


def test_a_scheduler_that_is_not_there_is_reported(suite, out, monkeypatch):
    monkeypatch.setattr("taurec_dsl.runner.cluster._SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as unused, pytest.raises(UsageError, match="cannot reach"):
        unused.bind(("127.0.0.1", 0))
        run_suite(suite, output=out, cluster=f"127.0.0.1:{unused.getsockname()[1]}")
