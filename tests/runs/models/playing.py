"""Trials played by the real runner, with a model in either context or both."""

from contextlib import AsyncExitStack
from pathlib import Path

from taurec_dsl.env.protocol import Reply, ToolCall
from taurec_dsl.env.user.simulator import RuleUser
from taurec_dsl.runs.models.opening import model_agent, model_user
from taurec_dsl.runs.models.options import ModelOptions
from taurec_dsl.runs.trial import TrialRunner
from tests.runs.models.mock_server import calls

SUITE = Path(__file__).with_name("suite.tau")
WIN = calls(("recommend", {"item_id": "m01"}))


def model(server, spec="openai/mock", **options):
    return spec, ModelOptions(**{"base_url": server.url, **options})


def opened_model(wire, server, **options):
    return model(server, wire.spec, base_url=wire.url(server), **options)


def saying(*messages):
    """An agent that looks the comedies up, says `messages` in turn, and recommends m01."""

    def factory(_seat, _episode):
        search = Reply(calls=[ToolCall("search_catalog", {"query": "comedy"})])
        decision = Reply(calls=[ToolCall("recommend", {"item_id": "m01"})])
        replies = iter([search, *messages, decision])
        return lambda _observation: next(replies)

    return factory


async def play_all(suite, agent, user=None, tasks=("evening",)):
    """A player is a factory, or what `model` returns."""
    records = []
    async with AsyncExitStack() as stack:
        if isinstance(agent, tuple):
            agent = await stack.enter_async_context(model_agent(*agent))
        if user:
            user = await stack.enter_async_context(model_user(*user))
        table = TrialRunner(
            suite, 0, agent, user or (lambda context: RuleUser(context.world, context.task))
        )
        await table.play([(task, number) for number, task in enumerate(tasks)], records.append)
    return records


async def play(suite, agent, user=None, task="evening"):
    (record,) = await play_all(suite, agent, user, [task])
    return record


def outcomes(record):
    return [reply.outcome for reply in record.model_replies]


def events(record, kind):
    return [event for event in record.trace.events if event.type == kind]
