"""A conversation's limits as sentences for the agent, since one that it cannot know is a trap."""

from collections.abc import Iterator

from taurec_dsl.core.policy import CONFIRM
from taurec_dsl.core.suite import World
from taurec_dsl.english.prose import counted
from taurec_dsl.env.user.topics import SERVICES, topics_of


def conversation_rules(world: World) -> Iterator[str]:
    limits, noun = world.conversation, world.domain.noun
    if limits.questions is not None:
        yield (
            f"The user answers {counted(limits.questions, 'question')} in all, in the order asked. "
            f"Each topic (a field of the {noun}, a fact about the user, or their services) uses "
            "one the first time that you ask about it, whatever the answer, unless the user has "
            "already stated a requirement on it."
        )
    such = 'such as "Anything else?"'
    if limits.open == 0:
        yield f"The user takes no open questions, {such}, so ask about something in particular."
    elif limits.open is not None:
        yield f"The user takes {counted(limits.open, 'open question')} at most, {such}"
    if limits.open != 0 and limits.questions is not None:
        yield f"An open question, {such}, uses one of your questions too."
    if limits.refusals == "vague":
        yield (
            "In turning a suggestion down, the user may hint at the reason, but states no "
            "requirement that you have not been told."
        )
    if limits.patience == 0:
        yield "The user judges no suggestions, so you must decide alone."
    elif limits.patience is not None:
        refusals = counted(limits.patience, "suggestion")
        needs_yes = any(CONFIRM in policy.duties for policy in world.policies.values())
        then = "so get a yes before then" if needs_yes else "and you must decide alone"
        yield f"After turning down {refusals}, the user judges no more, {then}."
    if limits.turns is not None:
        yield (
            f"You have {counted(limits.turns, 'turn')}, and each message to the user uses one. "
            "Decide before you use the last: it ends the conversation with no decision."
        )
    if limits.calls is not None:
        yield (
            f"You have {counted(limits.calls, 'tool call')} in all, `recommend` among them. If you "
            "use them up, the conversation ends with no decision."
        )
    if limits.marks:
        openly = "[[ask: anything]] for an open question, " * (limits.open != 0)
        yield (
            "To be understood exactly, put marks in your messages: [[ask: TOPIC, TOPIC]] for what "
            f"you ask about, {openly}[[offer: ID]] for the {noun} that you suggest, and [[none]] "
            "if nothing fits. A message with a mark is read by its marks alone."
        )
        topics = topics_of(world)
        names = (name for name in topics.names if name != SERVICES or topics.has_services)
        yield f"The topics are: {', '.join(names)}."
