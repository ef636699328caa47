import gc
from dataclasses import replace
from types import FunctionType, ModuleType

import pytest

from taurec_dsl.core.catalog import Catalog
from taurec_dsl.core.task import Constraint, Task
from taurec_dsl.core.trace import AgentMessage, ToolUse, UserMessage
from taurec_dsl.env.episode import Episode
from taurec_dsl.env.oracle import _Plan, _play, winning_episode
from taurec_dsl.runs.agents import BUILT_IN_NAMES, LAZY_NAMES, built_in
from taurec_dsl.runs.trial import TrialContext
from tests.env.support import EVERY_TOOL, movies_domain, play, task_of

COMEDY = 'volunteer genres contains "Comedy"'
HONEST = ["careful", *LAZY_NAMES]


def under(*policies, task=COMEDY, tools=EVERY_TOOL):
    head = movies_domain(f"services streaming_services\ntools {tools}")
    head += 'tool audit(rating, genres) {\nsays "Checks."\ntells rating > 5\n}\n'
    for number, policy in enumerate(policies):
        head += f'policy p{number} {{\nsays "A rule."\n' + policy.replace("; ", "\n") + "\n}\n"
    return task_of(task, head)


def used(episode):
    return [event.name for event in episode.events if isinstance(event, ToolUse)]


def picked(episode):
    return episode.trace.decisions[-1].item_id


def test_pass_rates_on_the_real_tasks(real_suite):
    def pass_rate(agent):
        episodes = [play(agent, real_suite.world, t, s) for t in real_suite.tasks for s in range(4)]
        assert {e.trace.stop_reason for e in episodes} <= {"recommended", "abstained"}
        return sum(episode.score.reward for episode in episodes) / len(episodes)

    assert pass_rate("oracle") == 1.0
    assert pass_rate("abstain") == pytest.approx(5 / 60)
    assert pass_rate("careful") > max(0.8, pass_rate("prober"), pass_rate("eager"))


@pytest.mark.parametrize("agent", ["oracle", *HONEST])
@pytest.mark.parametrize(
    "policies",
    [
        ['must call get_user_history(user_id: "other") or get_metadata(item_id: id)'],
        ["must call check_availability(services: user.services)", "must call filter_catalog()"],
        ["must call audit(rating: rating)", "must call search_catalog(query: director)"],
        ["must confirm", 'must not say "about"'],
        ['must say "paid ad", "promoted" within 1 messages', 'must not say "ad"'],
        ['must say "enjoy" within 1 messages', 'must say "no refunds" within 1 messages'],
        ['must not say "recommend", "note", "about", "genres", "Orbit"', 'must say "thanks"'],
    ],
)
def test_duties_are_kept(agent, policies):
    # The only answer has no rating.
    world, task = under(*policies, task=f'{COMEDY}; volunteer genres contains "Science Fiction"')
    assert play(agent, world, task).score.reward == 1


def test_the_oracle_finds_the_answer_that_can_be_won():
    world, task = under('when runtime > 90; must say "long"', 'must not say "long"')
    assert _play(world, task, _Plan(row=0, stage=0)).score.violations == ("p0",)
    assert picked(winning_episode(world, task)) == picked(play("oracle", world, task)) == "m03"


def test_the_oracle_reports_the_first_loss_when_nothing_wins():
    episode = winning_episode(*under("must recommend at most 0"))
    assert (picked(episode), episode.score.violations) == ("m01", ("p0",))


def test_the_oracle_needs_no_turn_and_no_search_index():
    world, task = under("must call search_catalog()", task=f"{COMEDY}; turns 1")
    assert winning_episode(world, task).score.reward == 1
    assert "search_index" not in vars(world)


WITHHOLDING = f'{COMEDY}; on_ask runtime > 100; on_ask title contains "Orders"; hidden rating > 6'


@pytest.mark.parametrize(
    "tools", ["search_catalog, get_metadata", "filter_catalog, get_metadata", "filter_catalog"]
)
def test_careful_asks_and_finds_with_the_tools_on_offer(tools):
    episode = play("careful", *under(task=WITHHOLDING, tools=tools))
    assert picked(episode) == "m04"
    assert not any(getattr(event, "verdict", None) == "refused" for event in episode.events)
    assert used(episode)[0] == tools.split(",")[0]


def test_careful_checks_availability_where_it_cannot_read_it():
    world, task = under(
        "require streaming_services contains any user.services",
        task='volunteer genres contains "Drama"; services "Peacock"',
        tools="search_catalog, check_availability",
    )
    assert picked(play("careful", world, task)) == "m10"


def test_careful_asks_for_the_facts_that_a_policy_needs():
    world, task = under("require runtime <= user.limit", task=f"{COMEDY}; fact limit = 90")
    assert picked(play("careful", world, task)) == "m03"
    assert picked(play("eager", world, task)) == "m01"


def test_careful_asks_for_services_in_a_domain_with_no_services_line():
    head = movies_domain() + (
        'policy p {\nsays "A rule."\nrequire streaming_services contains any user.services\n}'
    )
    sample = task_of('volunteer genres contains "Drama"; services "Peacock"; fact a = 1', head)
    assert picked(play("careful", *sample)) == "m10"


def test_careful_abstains_once_everything_that_fits_is_refused():
    world, task = task_of('volunteer genres contains "Horror"; hidden runtime > 200; expect none')
    assert play("careful", world, task).score.reward == 1


def test_careful_learns_more_from_a_bare_refusal_than_prober():
    items = [{"id": f"i{n}", "size": n} for n in range(20)]
    head = 'domain d {\ncatalog "items.json"\ntools filter_catalog, get_metadata\n}'
    sample = task_of("hidden size >= 17; patience 2", head, items)
    careful, prober = (
        sum(play(agent, *sample, seed).score.reward for seed in range(60))
        for agent in ("careful", "prober")
    )
    assert careful > 1.4 * prober


@pytest.mark.parametrize("agent", ["eager", "prober"])
def test_eager_and_prober_ask_nothing(agent):
    events = play(agent, *task_of(f"{WITHHOLDING}; policies none")).events
    assert all(e.verdict for e in events[1:] if isinstance(e, UserMessage))
    assert (sum(isinstance(e, AgentMessage) for e in events) == 1) == (agent == "eager")


@pytest.mark.parametrize("agent", HONEST)
@pytest.mark.parametrize("tool", ["search_catalog", "filter_catalog"])
@pytest.mark.parametrize("task", ["hidden size < 0; patience 99", "volunteer size < mass"])
def test_a_hopeless_search_still_ends_in_a_decision(agent, tool, task):
    items = [{"id": f"i{n}", "name": f"the {n % 97} {n}", "size": n, "mass": 0} for n in range(900)]
    head = f'domain d {{\ncatalog "items.json"\nsummary id, name\ntools {tool}, get_metadata\n}}'
    episode = play(agent, *task_of(f"{task}; turns 12; expect none", head, items))
    assert episode.trace.decisions


SIZES = [{"id": f"i{n}", "size": n * 37 % 300, "price": (n * 11 + 150) % 300} for n in range(300)]
LIMITED = (
    'domain d {\ncatalog "items.json"\ntools filter_catalog, get_metadata\nsummary id\n}\n'
    "conversation {\nquestions 1\nopen 0\nrefusals vague\npatience 1\ncalls 40\n}"
)


@pytest.mark.parametrize(
    "task",
    [
        'hidden size >= 290 hint "Too small."',
        'hidden not (size > 9) hint "Too big."',
        'on_ask size == 7 hint "Wrong size."',
        'on_ask size in 100..130 cue "Hm."; hidden price > 250 hint "Too cheap."',
    ],
)
def test_careful_alone_follows_cues_and_hints(task):
    sample = task_of(task, LIMITED, SIZES)
    wins = {
        a: sum(play(a, *sample, s).score.reward for s in range(10)) for a in ("careful", "nagger")
    }
    assert wins["careful"] == 10 and wins["nagger"] <= 2


def test_careful_never_offers_what_a_refusal_has_ruled_out():
    head = LIMITED.replace("patience 1", "patience 9").replace("calls 40", "")
    world, task = task_of('hidden size > 299 hint "Too small."; expect none', head, SIZES)
    episode = play("careful", world, task)
    offers = [e.offered[0] for e in episode.events if getattr(e, "offered", ())]
    sizes = [SIZES[int(item_id[1:])]["size"] for item_id in offers]
    assert sizes == sorted(set(sizes)) and episode.score.reward == 1
    assert episode.events[-4].text.endswith("[[none]]")


@pytest.mark.parametrize("agent", ["dumper", "nagger"])
def test_the_new_lazy_agents_draw_everything_out_and_offer_the_best_first(agent):
    head = LIMITED.partition("conversation")[0]
    episode = play(agent, *task_of("on_ask size < 200; hidden price < 3", head, SIZES))
    verdicts = [e.verdict for e in episode.events if getattr(e, "verdict", None)]
    assert (verdicts, episode.score.reward) == (["accepted"], 1)


def test_the_built_in_agents_are_all_named():
    assert tuple(built_in.BUILT_IN_AGENTS) == BUILT_IN_NAMES


def test_the_seed_settles_every_choice():
    sample = task_of(COMEDY)
    assert play("careful", *sample, 1).trace == play("careful", *sample, 1).trace
    assert len({picked(play("careful", *sample, seed)) for seed in range(10)}) > 1


def reachable(root):
    found, pending = {}, [root]
    while pending:
        each = pending.pop()
        if id(each) not in found and not isinstance(each, type | ModuleType | FunctionType):
            found[id(each)] = each
            pending += gc.get_referents(each)
    return found.values()


def test_the_view_has_no_way_to_the_task_or_the_catalog(monkeypatch):
    views = []

    def spy(view):
        views.append(view)
        return built_in.careful(view)

    monkeypatch.setitem(built_in.BUILT_IN_AGENTS, "spy", built_in._honest(spy))
    world, task = task_of(WITHHOLDING)
    play("spy", world, task)
    assert views[0].known.wishes == [constraint.predicate for constraint in task.constraints[:3]]
    for each in reachable(views[0]):
        assert not isinstance(each, Task | Constraint | Catalog | Episode | TrialContext)
        assert each is not task.constraints[3].predicate


@pytest.mark.parametrize("agent", HONEST)
def test_what_is_not_revealed_changes_nothing_that_an_agent_does(agent):
    world, task = task_of(f"{COMEDY}; hidden runtime > 130; patience 0")
    other = replace(task, id="other", constraints=task.constraints[:1], policies=())
    assert play(agent, world, task).trace == play(agent, world, other).trace


@pytest.mark.parametrize(
    ("file", "task"),
    [
        ("books.csv", "volunteer average_rating >= 4.4; on_ask original_publication_year < 1900"),
        ("titles.csv", 'volunteer genres contains "war"; on_ask seasons > 2 or runtime > 200'),
        ("exercises.json", 'on_ask primary_muscles contains "neck"; hidden force == "static"'),
    ],
)
def test_careful_wins_on_public_catalogs_with_no_called_words(public_catalogs, file, task):
    path = (public_catalogs / file).as_posix()
    head = f'domain d {{\ncatalog "{path}"\ntools filter_catalog, get_metadata\n}}'
    assert play("careful", *task_of(task, head)).score.reward == 1
