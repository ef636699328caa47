import json
import os
import subprocess
from contextlib import asynccontextmanager
from itertools import takewhile

import pytest

from taurec_dsl import ModelOptions, UsageError, read_run, report_runs, run_suite
from taurec_dsl.report.verifying import verify
from taurec_dsl.runs.mcp_server import McpSession, offered_tools
from taurec_dsl.runs.plan import Plan
from taurec_dsl.runs.players import Players
from taurec_dsl.runs.recorder import open_recorder
from tests.runs.helpers import COMEDY, every_job, lines, scored_jobs
from tests.runs.models.mock_server import failure, script, text
from tests.support import TAUREC, warm_taurec

mcp = pytest.importorskip("mcp", reason="the extra `mcp` is not installed")


@asynccontextmanager
async def connected(bundle, out, *options, fresh=False):
    program, *arguments = TAUREC if fresh else warm_taurec(["taurec_dsl.runs.mcp_server"])
    arguments += ["serve", str(bundle), "-o", str(out), *options]
    server = mcp.StdioServerParameters(command=program, args=arguments, env=dict(os.environ))
    with (out.parent / "server.log").open("a") as log:
        async with mcp.Client(mcp.stdio_client(server, errlog=log)) as client:
            yield client


def endings(out):
    return [(line["trace"]["stop_reason"], line["score"]["reward"]) for line in lines(out)]


async def test_a_real_client_plays_a_run_and_learns_nothing_of_the_tasks(bundle, suite, out):
    async with connected(bundle, out, "--trials", "1", fresh=True) as client:
        heard = [client.instructions, await client.list_tools()]

        async def call(name, **arguments):
            heard.append(await client.call_tool(name, arguments))
            return json.loads(heard[-1].content[0].text)

        names = {tool.name for tool in heard[1].tools}
        assert {"next_task", "talk_to_user", "search_catalog", "recommend"} <= names
        assert "next_task" in (await call("search_catalog", query="comedy"))["error"]
        ends = []
        while not (opening := await call("next_task"))["done"]:
            assert len(opening["policies"]) == 7 and opening["user_id"] == "user_1"
            answer = await call("talk_to_user", message="How long may it be?")
            assert ("100" in answer["message"]) == ("comedy" in opening["message"].lower())
            assert '"id"' in (await call("recommend", id="m01"))["error"]
            assert heard[-1].is_error
            await call("recommend", item_id="m01", message="Enjoy!")
            ends.append(heard[-1])
    assert ends[0] == ends[1] == ends[2]
    seen = repr(heard) + (out.parent / "server.log").read_text().replace(str(out), "")
    assert not [word for word in ("marker", "reward", "pass^", "verdict") if word in seen]

    assert sorted(endings(out)) == [("recommended", 0), ("recommended", 0), ("recommended", 1)]
    assert [line["shared_connection"] for line in lines(out)] == [False, True, True]
    *_, misnamed, farewell, pick = lines(out)[0]["trace"]["events"]
    assert (misnamed["arguments"], misnamed["error"]) == ({"id": "m01"}, True)
    assert (farewell["text"], farewell["reply"]) == ("Enjoy!", pick["reply"])
    assert report_runs(out)["runs"][0]["complete"]
    assert verify(read_run(out), suite).passes(strict=True)
    assert scored_jobs(out) == every_job(suite.task_ids, 1)


def ask(process, method, **params):
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    print(json.dumps(request), file=process.stdin, flush=True)
    return json.loads(process.stdout.readline())["result"]


async def test_skipping_killing_and_disconnecting_each_lose_a_trial(bundle, out, start):
    options = ("--tasks", "marker_impossible", "--trials", "4")
    process = start("serve", bundle, "-o", out, *options, stdin=subprocess.PIPE)
    who = {"name": "test", "version": "1"}
    ask(process, "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=who)
    print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=process.stdin)
    ask(process, "tools/call", name="next_task")
    ask(process, "tools/call", name="next_task")
    for malformed in ('{"item_id": "m0', ["m01"], [], 0):
        assert ask(process, "tools/call", name="recommend", arguments=malformed)["isError"]
    process.kill()
    process.wait()

    async with connected(bundle, out, *options) as client:
        await client.call_tool("next_task")
        await client.call_tool("recommend")
        await client.call_tool("next_task")
    lost = ("walked_away", 0)
    assert endings(out) == [lost, lost, ("abstained", 1), lost]
    assert [event.get("error") for event in lines(out)[1]["trace"]["events"]] == [None] + [True] * 4
    assert [line["shared_connection"] for line in lines(out)] == [False, True, False, True]
    assert "Traceback" not in (out.parent / "server.log").read_text()
    assert verify(read_run(out), None).passes(strict=True)


async def test_a_server_that_is_started_twice_locks_the_run_for_its_first_task(bundle, out):
    async with connected(bundle, out) as second:
        async with connected(bundle, out) as first:
            assert not (await first.call_tool("next_task")).is_error
            refused = await second.call_tool("next_task")
            assert refused.is_error and "another process" in refused.content[0].text
            assert (out / "in_play.json").exists()
        assert not (await second.call_tool("next_task")).is_error
    assert endings(out) == [("walked_away", 0)] * 2


def test_a_run_that_cannot_be_resumed_is_refused_at_the_start(bundle, suite, out, start):
    run_suite(suite, output=out, trials=1)
    process = start("serve", bundle, "-o", out, stdin=subprocess.PIPE)
    assert "the agent was `careful`" in process.communicate()[1]
    assert process.returncode == 2


def test_each_bad_line_gets_json_rpcs_one_answer(bundle, out, start):
    process = start("serve", bundle, "-o", out, stdin=subprocess.PIPE)
    sent = {
        '{"jsonrpc": "2.0", "id": 2, "method": "pi': [(None, -32700)],
        "hello": [(None, -32700)],
        " ": [],
        "[]": [(None, -32600)],
        '{"foo": "boo"}': [(None, -32600)],
        '{"jsonrpc": "2.0", "id": 3, "method": 1}': [(3, -32600)],
        '{"jsonrpc": "2.0", "method": 1, "params": "bar"}': [(None, -32600)],
        '{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": 1}': [],
        '{"jsonrpc": "2.0", "id": 4, "error": 1}': [],
    }
    for line, errors in sent.items():
        print(line, '{"jsonrpc": "2.0", "id": 9, "method": "ping"}', sep="\n", file=process.stdin)
        process.stdin.flush()
        answers = takewhile(lambda answer: answer["id"] != 9, map(json.loads, process.stdout))
        assert [(answer["id"], answer["error"]["code"]) for answer in answers] == errors, line


@asynccontextmanager
async def session(suite, out, players=None, **settings):
    plan = Plan(suite, players or Players("mcp"), **settings)
    async with plan.players.open_user() as user:
        with open_recorder(out, suite, plan.info()) as recorder:
            yield McpSession(plan, lambda: recorder, user, print)


async def test_the_turn_limit_ends_a_trial_and_bad_talk_uses_no_turn(suite, out):
    async with session(suite, out, tasks=(COMEDY,)) as client:
        await client.call("next_task", {})
        for arguments in ({}, {"text": "Hi"}, {"message": 3}, "Hi"):
            assert (await client.call("talk_to_user", arguments)).error
        answers = [await client.call("talk_to_user", {"message": "Hm."}) for _ in range(21)]
    assert [bool(answer.remark) for answer in answers] == [False] * 19 + [True, False]
    assert answers[-1].error
    assert endings(out) == [("turn_limit", 0)]


async def test_a_change_to_the_catalog_ends_with_its_trial(make_suite, out):
    event = 'after 1 message {\nset runtime = 1 where id == "m01"\n}'
    suite = make_suite(f"task t {{\nvolunteer runtime > 0\n{event}\n}}")
    async with session(suite, out, trials=2) as client:
        for _ in range(2):
            for step, runtime in (("next_task", 96), ("talk_to_user", 1)):
                await client.call(step, {"message": "Hm."})
                answer = await client.call("get_metadata", {"item_id": "m01"})
                assert json.loads(answer.content)["runtime"] == runtime


async def test_a_trial_in_play_cannot_be_shed_by_changing_the_settings(suite, out):
    async with session(suite, out) as client:
        await client.call("next_task", {})
    with pytest.raises(UsageError, match="the seed was"):
        async with session(suite, out, seed=1):
            pass
    with pytest.raises(UsageError, match="the agent was `mcp`"):
        run_suite(suite, output=out)


async def test_the_users_outage_is_not_the_clients_loss(suite, out, server):
    voiced = Players("mcp", "openai/voice", user_options=ModelOptions(server.url))
    server.handler = script(text("A comedy, please."), failure(503))
    async with session(suite, out, voiced, tasks=(COMEDY,), trials=1) as client:
        await client.call("next_task", {})
        assert (await client.call("talk_to_user", {"message": "How long?"})).error
        client.leave()
    server.handler = script(failure(401, "wrong key"))
    async with session(suite, out, voiced, tasks=(COMEDY,), trials=1) as client:
        assert "wrong key" in (await client.call("next_task", {})).content
        client.leave()
    assert [trial.score for trial in read_run(out).trials()] == [None]


def test_a_suites_tool_cannot_shadow_the_servers(make_suite):
    suite = make_suite(
        'tool next_task(runtime) {\n says "Is it long?"\n tells runtime > 100\n}\n'
        'task t {\n volunteer genres contains "Drama"\n}\n'
    )
    with pytest.raises(UsageError, match="`next_task`"):
        offered_tools(Plan(suite))


async def test_next_task_tells_the_limits(write_suite, out):
    path = write_suite("conversation { questions 2 }\ntask t { on_ask runtime < 100 }")
    async with connected(path, out, "--trials", "1") as client:
        opening = json.loads((await client.call_tool("next_task", {})).content[0].text)
    assert "2 questions" in opening["rules"][0]
