"""Random tasks are solved, played and scored by the product and by the naive model."""

from collections import Counter

from hypothesis import given, note, settings
from hypothesis import strategies as st

from taurec_dsl.language.analysis import analyze
from tests.core import naive_trial, random_tasks, strategies
from tests.env.support import Talk

TRIALS = 8
UNSOUND = {"unsatisfiable", "blocked-by-policy", "unexpected-count"}


def pick(rng, trial):
    """Leans to the items that matter, since most of a catalog is simply wrong."""
    stage = trial.stage
    pools = [
        stage.items,
        stage.answers,
        rng.choice(trial.stages).answers,
        [item for item in stage.items if not stage.broken(item)],
        [item for item in stage.items if item["id"] in trial.accepted],
    ]
    return rng.choice(rng.choice([pool for pool in pools if pool]))["id"]


def message(rng, trial):
    """The marks, and what they mean."""
    wished = sorted(name for c in trial.stage.constraints for name in c.fields)
    asked = rng.choice([*wished, rng.choice(random_tasks.FIELDS), "anything"])
    offered = sorted({pick(rng, trial) for _ in range(rng.choice([1] * 7 + [2]))})
    marks = {
        "asked": (f"[[ask: {asked}]]", asked),
        "nothing_fits": ("[[none]]", True),
        "offered": (f"[[offer: {', '.join(offered)}]]", offered),
    }
    kinds = rng.choice(
        [["offered"]] * 5 + [["asked"]] * 2 + [["nothing_fits"], ["asked", "offered"]]
    )
    return " ".join(marks[kind][0] for kind in kinds), {kind: marks[kind][1] for kind in kinds}


def play(rng, model, world, task):
    """Check one trial, and yield what it came across."""
    trial, talk = naive_trial.Trial(model), Talk(world, task)
    heard = [talk.opening]
    note("A new trial")
    for _ in range(rng.randint(0, 8)):
        text, meaning = message(rng, trial)
        heard.append(talk.say(text))
        note(f"{text} -> {heard[-1].text}")
        had_accepted, verdict = bool(trial.accepted), trial.hear(**meaning)
        assert (heard[-1].verdict, heard[-1].stage) == (verdict, trial.number)
        for told, expected in [
            ({p for answer in heard for p in answer.revealed}, trial.stated),
            ({p for answer in heard for p in answer.relaxed}, trial.relaxed),
            ({p for answer in heard for p in answer.withdrawn}, trial.withdrawn),
        ]:
            assert told == model.positions(expected)
        if verdict:
            yield verdict
        if had_accepted and not trial.accepted:
            yield "voided"

    item_id = pick(rng, trial) if rng.random() < 0.85 else None
    note(f"recommend {item_id}")
    score, cause = talk.recommend(item_id), trial.cause(item_id)
    assert (score.reward, score.cause) == (int(cause is None), cause)
    yield cause or "won"
    yield f"decided in stage {trial.number}"
    for name, happened in [
        ("decided before the last stage", trial.number < len(model.events)),
        ("fallback in force", trial.stage.gives_way),
        ("fallback stated", trial.relaxed),
        ("withdrawn", trial.withdrawn),
    ]:
        if happened:
            yield name


def test_stages_verdicts_and_rewards_agree_with_a_naive_model(tmp_path_factory):
    seen = Counter()

    @settings(max_examples=200)
    @given(st.randoms(use_true_random=True))
    def check(rng):
        model, folder = random_tasks.task(rng), tmp_path_factory.mktemp("stages")
        strategies.write_catalog(folder, model.items)
        (folder / "suite.tau").write_text(strategies.DOMAIN + model.source(), encoding="utf-8")
        note(f"In {folder}:\n{model.source()}")

        analysis = analyze(folder)
        assert [error.message for error in analysis.errors if error.code not in UNSOUND] == []
        assert bool(analysis.errors) != model.is_sound()
        world, task = analysis.world, analysis.tasks[0].task
        for number, stage in enumerate(model.stages()):
            rows = world.solve(task, number).answers.rows().tolist()
            assert [f"i{row}" for row in rows] == [item["id"] for item in stage.answers]

        seen.update(["suites", *["compiled"] * (not analysis.errors)])
        for _ in range(0 if analysis.errors else TRIALS):
            seen.update({"trials", *play(rng, model, world, task)})

    check()
    print(seen)
    # Agreement proves little if the trials stop reaching these.
    wanted = ["won", "not_best", "broke_policy", "failed_to_abstain", "out_of_patience", "voided"]
    wanted += ["decided in stage 3", "decided before the last stage", "withdrawn"]
    wanted += ["fallback in force", "fallback stated"]
    assert [name for name in wanted if seen[name] < 0.03 * seen["trials"]] == [], seen
