"""The runner's CPU time for one model call, against an instant mock in another process.

    python -m benchmarks.model_calls

Each trial is ten calls: five of tools, four messages and a decision. The time is the whole trial's,
so it includes the tools, the rule-based user, pricing and scoring.
"""

import argparse
import asyncio
import multiprocessing
import statistics
import time

from taurec_dsl.loading import load_suite
from taurec_dsl.runs.models.options import ModelOptions
from taurec_dsl.runs.players import Players
from tests.runs.models.mock_server import MockServer, calls, text
from tests.runs.models.playing import SUITE

REPLIES = [
    text("Happy to help! How long should it be?"),
    text("Which streaming services do you have?"),
    calls(("get_user_history", {"user_id": "user_1"})),
    calls(("search_catalog", {"query": "comedy"})),
    calls(("get_metadata", {"item_id": "m04"})),
    text("How about Last Orders at Noon?"),
    calls(("get_metadata", {"item_id": "m01"})),
    calls(("check_availability", {"item_id": "m01", "services": ["Netflix", "Hulu"]})),
    text("Then how about Paper Lanterns?"),
    calls(("recommend", {"item_id": "m01"})),
]


def serve(pipe):
    def handler(body):
        status, headers, reply = REPLIES[sum(m["role"] == "assistant" for m in body["messages"])]
        return status, headers, {**reply, "model": body["model"]}

    with MockServer(handler, record=False) as server:
        pipe.send(server.url)
        pipe.recv()


async def milliseconds_a_call(table, concurrency, trials_each):
    records = []
    jobs = [("evening", number) for number in range(trials_each)]
    began = time.process_time()
    await asyncio.gather(*(table.play(jobs, records.append) for _ in range(concurrency)))
    seconds = time.process_time() - began
    assert all(r.score and r.score.reward and r.usage["agent"].cost for r in records)
    return 1000 * seconds / sum(record.usage["agent"].requests for record in records)


async def measure(url, concurrency, rounds):
    players = Players("openai/gpt-4o-mini", agent_options=ModelOptions(base_url=url))
    async with players.open_runner(load_suite(SUITE), 0) as table:
        await milliseconds_a_call(table, 1, 1)  # Imports, the price list and the search index.
        return [await milliseconds_a_call(table, concurrency, 2) for _ in range(rounds)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--concurrency", type=int, default=64)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    ours, theirs = multiprocessing.Pipe()
    mock = multiprocessing.Process(target=serve, args=(theirs,), daemon=True)
    mock.start()
    times = asyncio.run(measure(ours.recv(), arguments.concurrency, arguments.rounds))
    ours.send(None)
    mock.join()
    print(
        f"{statistics.median(times):.2f} ms of CPU for one model call at concurrency "
        f"{arguments.concurrency} (median of {len(times)} rounds of "
        f"{arguments.concurrency * 2 * len(REPLIES):,} calls; {min(times):.2f} to {max(times):.2f})"
    )


if __name__ == "__main__":
    main()
