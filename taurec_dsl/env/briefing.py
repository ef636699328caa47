"""What an agent is told before the user speaks."""

from copy import deepcopy

from taurec_dsl.core.conversation import NO_LIMITS
from taurec_dsl.core.suite import World
from taurec_dsl.core.task import Persona
from taurec_dsl.env.protocol import Briefing
from taurec_dsl.env.tool_specs import tool_specs
from taurec_dsl.env.tools import Toolbox


def briefing_for(world: World, persona: Persona) -> Briefing:
    policies = tuple(policy.says for policy in world.policies.values())
    # An agent that adapts the schemas to its provider must not change other trials' tools.
    tools = deepcopy(tool_specs(world))
    rules: tuple[str, ...] = ()
    if world.conversation != NO_LIMITS:
        from taurec_dsl.env.rules import conversation_rules

        rules = tuple(conversation_rules(world))
    history = Toolbox(world, persona).history() if world.no_tools else None
    return Briefing(world.domain.noun, persona.user_id, policies, tools, rules, history)
