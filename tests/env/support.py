import json
from pathlib import Path
from tempfile import TemporaryDirectory

from taurec_dsl.core.suite import Suite
from taurec_dsl.env.episode import Episode
from taurec_dsl.env.protocol import Reply, ToolCall
from taurec_dsl.language.compiler.compilation import Compiler
from taurec_dsl.runs.agents.built_in import BUILT_IN_AGENTS
from taurec_dsl.runs.trial import TrialContext
from tests.support import CASES

BASE = f'include "{(CASES / "base.tau").as_posix()}"\n'
EVERY_TOOL = "search_catalog, get_metadata, check_availability, get_user_history, filter_catalog"


def movies_domain(lines=""):
    """The twelve sample movies, with no policy."""
    catalog = (CASES / "movies.json").as_posix()
    return f'domain movies {{\ncatalog "{catalog}"\nnoun "movie"\n{lines}\n}}\n'


def compiled(source, items=None):
    """Without the linter, so that a task may be unwinnable. `items` are saved as items.json."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / "suite.tau"
        path.write_text(source, encoding="utf-8")
        (Path(folder) / "items.json").write_text(json.dumps(items), encoding="utf-8")
        result = Compiler(path).compile({})
    errors = [d.message for d in result.diagnostics if d.severity == "error"]
    assert not errors, errors
    return Suite(result.environment.world, tuple(checked.task for checked in result.tasks), {})


def task_of(lines, head=BASE, items=None):
    """The world and its one task. A semicolon ends a line."""
    body = lines.replace("; ", "\n")
    suite = compiled(f"{head}\ntask sample {{\n{body}\n}}\n", items)
    return suite.world, suite.tasks[0]


def call(name, **arguments):
    return ToolCall(name, arguments)


class Talk:
    """A started episode."""

    def __init__(self, world, task):
        self.episode = Episode(world, task)
        self.episode.start()
        self.opening = self.episode.events[0]

    def say(self, text):
        self.episode.step(text)
        return self.episode.events[-1]

    def send(self, *calls, text=""):
        return self.episode.step(Reply(text, calls))

    def use(self, tool, /, **arguments):
        return json.loads(self.send(call(tool, **arguments)).results[0].content)

    def look_up(self, *ids):
        self.send(*(call("get_metadata", item_id=item_id) for item_id in ids))
        return self

    def recommend(self, item_id, text=""):
        self.send(call("recommend", item_id=item_id), text=text)
        return self.episode.score


def talk(lines, head=BASE, items=None):
    return Talk(*task_of(lines, head, items))


def play(agent_name, world, task, seed=0):
    episode = Episode(world, task)
    agent = BUILT_IN_AGENTS[agent_name](TrialContext(world, task, seed), episode)
    observation = episode.start()
    while not observation.done:
        observation = episode.step(agent(observation))
    return episode
