"""Playing trials on Dask workers, which get the bundle from the driver and write nothing."""

import asyncio
import logging
import multiprocessing
import re
import signal
import sys
import uuid
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from multiprocessing import resource_tracker
from typing import Any

from distributed import Client, KilledWorker, LocalCluster, WorkerPlugin, get_worker, secede

from taurec_dsl.core.background import Background
from taurec_dsl.core.bundle import ANSWERS, PARTS, decode_bundle, encode_bundle
from taurec_dsl.core.errors import Outage, RunAborted, TaurecError, UsageError
from taurec_dsl.core.trace import Trial
from taurec_dsl.runs.agents.contract import describe
from taurec_dsl.runs.agents.python import module_digest
from taurec_dsl.runs.driver import Executor, ProgressListener
from taurec_dsl.runs.plan import Plan
from taurec_dsl.runs.store import BEHAVIOUR_VERSION
from taurec_dsl.runs.trial import Job, Keep, TrialRunner, without_trace

_MOST_LOCAL_WORKERS = 256
_SECONDS_TO_CONNECT = 10
# A built-in agent's trial takes less time than sending it does, and is free to play again.
_BATCH_OF_FREE_TRIALS = 32
_PARTS = [name for name in PARTS if name != ANSWERS]  # Workers solve the tasks themselves.


@asynccontextmanager
async def open_cluster(
    plan: Plan, address: str, listener: ProgressListener
) -> AsyncIterator[Executor]:
    if plan.players.model:
        raise UsageError("a Model holds its credentials, and is not sent to a cluster")
    async with AsyncExitStack() as stack:
        client = await _connect(address, stack)
        if not (workers := len(await client.nthreads())):
            listener.note("The cluster has no worker yet; waiting for one.")
        plan = replace(plan, players=replace(plan.players, processes=max(workers, 1)))
        name = f"taurec-{uuid.uuid4().hex}"
        stack.push_async_callback(_dismiss, client, name)
        try:
            await client.register_plugin(_RunnerPlugin(plan), name=name)
            await client.submit(_play_on_worker, name, [], pure=False)
            # An agent that is given by its name is imported on the workers alone.
            is_named = plan.players.agent_is_own_code and isinstance(plan.players.agent, str)
            found = await client.run(module_digest, plan.players.agent) if is_named else {}
        except TaurecError:
            raise
        except Exception as error:
            raise UsageError(
                f"the cluster cannot play this run: {describe(error)}. Its scheduler and workers "
                "need the same taurec, with the same extras, as this machine"
            ) from error
        free = not (plan.players.uses_a_model or plan.players.agent_is_own_code)
        batch = _BATCH_OF_FREE_TRIALS if free else 1
        yield Executor(
            partial(_play, client, name), batch, min(filter(None, found.values()), default=None)
        )


async def _connect(address: str, stack: AsyncExitStack) -> Any:
    # Dask logs tracebacks for what it then recovers from, or raises here anyway.
    for log in map(logging.getLogger, ("distributed", "distributed.client")):
        stack.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL)
    target = address
    if address.partition(":")[0] == "local":
        try:
            with _interrupts_held():
                target = await stack.enter_async_context(_local_cluster(address))
        except (OSError, RuntimeError) as error:
            raise TaurecError(f"cannot start the workers of `{address}`: {error}") from error
    try:
        client = Client(
            target, asynchronous=True, set_as_default=False, timeout=_SECONDS_TO_CONNECT
        )
        stack.push_async_callback(client.close)
        return await client
    except (OSError, ValueError, TypeError) as error:
        raise UsageError(
            f"cannot reach a Dask scheduler at `{address}` ({error}); "
            "give an address such as tcp://HOST:8786, or local:N"
        ) from None


def _local_cluster(address: str) -> Any:
    count = re.fullmatch(r"local:([0-9]{1,4})", address)
    if not count or not 1 <= int(count[1]) <= _MOST_LOCAL_WORKERS:
        raise UsageError(
            f"`{address}` must give from 1 to {_MOST_LOCAL_WORKERS} workers, as in local:4"
        )
    return LocalCluster(
        n_workers=int(count[1]),
        threads_per_worker=1,
        memory_limit=None,
        host="127.0.0.1",
        dashboard_address=None,
        # Without a dashboard, the scheduler would still serve HTTP on port 8787.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
        preload=[__name__],
        asynchronous=True,
    )


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Hold Ctrl-C back from this thread, and so from new workers until they can ignore it."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # Started later, it would let the signal through again.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def dask_setup(_worker: object) -> None:
    """Make a local Dask worker ignore Ctrl-C, which reaches it too but is for the driver."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])


async def _dismiss(client: Any, name: str) -> None:
    with suppress(Exception):  # The scheduler may be gone, or may never have had it.
        await asyncio.wait_for(client.unregister_worker_plugin(name), _SECONDS_TO_CONNECT)


async def _play(client: Any, name: str, jobs: list[Job], keep: Keep) -> None:
    future = None
    try:
        future = client.submit(_play_on_worker, name, jobs, pure=False)
        trials = await future
    except KilledWorker:
        cause = Outage("each worker that played this trial died")
        trials = [without_trace(job, cause) for job in jobs]
    except TaurecError:
        raise
    except CancelledError as error:  # Dask's, which is not asyncio's.
        raise RunAborted("the cluster cancelled a trial, or its scheduler is gone") from error
    except Exception as error:
        raise RunAborted(f"the cluster failed: {describe(error)}") from error
    finally:
        # A result that the scheduler still counts as wanted is played again if its worker dies.
        if future is not None:
            future.release()
    for trial in trials:
        keep(trial)


class _RunnerPlugin(WorkerPlugin):
    """Opens a trial runner on each worker, also on one that joins or restarts later."""

    def __init__(self, plan: Plan) -> None:
        self._bundle = encode_bundle(plan.suite, _PARTS)
        self._players = plan.players
        self._seed = plan.seed
        self._release = _release()

    def setup(self, worker: object) -> None:
        # An agent may start processes as it does elsewhere. Dask's workers are daemons, which may
        # not, and they inherit the start method `spawn`.
        if multiprocessing.parent_process():
            multiprocessing.current_process().daemon = False
            multiprocessing.set_start_method(None, force=True)
        # Trials get a loop of their own, since a busy one would make the worker look dead.
        self._runner: Future[TrialRunner] = Future()
        self._background = Background(self._host())

    def teardown(self, worker: object) -> None:
        self._background.cancel()

    def play(self, jobs: list[Job]) -> list[Trial]:
        trials: list[Trial] = []
        playing = self._runner.result().play(jobs, trials.append)
        asyncio.run_coroutine_threadsafe(playing, self._background.loop).result()
        return trials

    async def _host(self) -> None:
        try:
            if self._release != _release():
                raise UsageError(f"a worker has {_release()}, and this machine {self._release}")
            suite = decode_bundle(self._bundle, parts=_PARTS)
            async with self._players.open_runner(suite, self._seed) as runner:
                self._runner.set_result(runner)
                try:
                    await asyncio.Event().wait()
                finally:
                    # Before the players' connections close under them.
                    for task in asyncio.all_tasks() - {asyncio.current_task()}:
                        task.cancel()
        except UsageError as error:
            self._runner.set_exception(UsageError(f"on a worker: {error}"))
        except Exception as error:
            self._runner.set_exception(error)


def _release() -> str:
    return f"taurec {version('taurec')} (behaviour {BEHAVIOUR_VERSION})"


def _play_on_worker(name: str, jobs: list[Job]) -> list[Trial]:
    host = get_worker().plugins[name]
    assert isinstance(host, _RunnerPlugin)
    secede()  # A trial mostly waits, so it must not hold one of the worker's few threads.
    return host.play(jobs)
