"""Random domains, tools, limits, policies and tasks, from a seed."""

import json
from random import Random

KINDS = ["desk", "floor", "wall", "clip"]
TAGS = ["brass", "dimmable", "cordless", "paper", "smart"]
SHOPS = ["Mart", "Glow", "Shade"]
SIZES = ["S", "M", "L"]
FIELDS = ["kind", "tags", "price", "height", "size", "sale", "made", "shops", "note"]
POLICIES = {
    "fresh": "require id not in user.history",
    "looked": "must call get_user_history(user_id: user.id)",
    "checked": "must call get_metadata(item_id: id)",
    "stocked": "when user.services is not empty\nrequire shops contains any user.services",
    "afford": "when user.limit is not empty\nrequire price <= user.limit",
    "shelf": 'when user.shelf is not empty and height > user.shelf\nmust say "too tall"',
    "disclose": 'when sale\nmust say "on sale"',
    "modest": 'when price > 60\nmust not say "on sale"',
    "measured": 'when size == "L"\nmust call fits(height: height)',
    "confirmed": "must confirm",
    "honest": "when task.impossible\nmust abstain",
}


def _item(random, number):
    item = {
        "kind": random.choice(KINDS),
        "tags": random.sample(TAGS, random.randint(0, 3)),
        "price": random.randint(10, 99),
        "height": random.randint(10, 99),
        "size": random.choice(SIZES),
        "sale": random.random() < 0.3,
        "made": f"20{random.randint(10, 24)}-06-01",
        "shops": random.sample(SHOPS, random.randint(1, 2)),
        "note": random.choice(["the warm one", "a cold light", "bright", "soft glow"]),
    }
    gaps = {name: None for name in item if number and random.random() < 0.03}
    return {"id": f"i{number}", "name": f"Model {number}", **item, **gaps}


def _predicate(random):
    def some(values):
        return json.dumps(random.sample(values, 2))

    low = random.randint(20, 70)
    tests = [
        f'kind == "{random.choice(KINDS)}"',
        f"kind not in {some(KINDS)}",
        f'tags contains "{random.choice(TAGS)}"',
        f"tags excludes {some(TAGS)}",
        f"not (tags contains all {some(TAGS)})",
        f"price <= {low}",
        f"height >= {low}",
        f"height in {low}..{low + 20}",
        "price < height",
        f'size >= "{random.choice(SIZES[1:])}"',
        random.choice(["sale", "not sale"]),
        f"made >= 20{random.randint(14, 22)}-01-01",
        f'shops contains "{random.choice(SHOPS)}"',
        'note contains "warm"',
    ]
    first, second = random.sample(tests, 2)
    return random.choice([first] * 6 + [f"{first} or {second}", f"{first} and {second}"])


def _derived(random, size):
    low, other = random.randint(20, 70), f'item("i{random.randrange(size)}")'
    return random.choice(
        [
            f"price * 2 <= {2 * low}",
            f"price + height <= {2 * low}",
            f"{low} - height / 2 > 10",
            f"price / height < {low / 50}",
            f"bulk >= {low * 40}",
            f"price < {other}.price",
            f"kind == {other}.kind",
            f"tags contains any {other}.tags",
            f"made > {other}.made",
            f"height <= {other}.height + 10",
        ]
    )


def _constraint(random, tags, predicate):
    tag = random.choice(tags)
    words = [f'{word} "Hm."' for word in ("cue", "hint") if random.random() < 0.6]
    return " ".join([tag, predicate(), *words * (tag != "volunteer")])


def _event(random, size, tags):
    chosen = random.choice([_predicate(random), f'id == "i{random.randrange(size)}"'])
    change = random.choice(
        ["price = 99", "price = 5", "shops = []", 'kind = "desk"', "sale = true"]
    )
    optional = {
        'says "Wait."': 0.6,
        f"drop {random.choice(FIELDS[:4])}": 0.25,
        _constraint(random, tags, lambda: _predicate(random)): 0.5,
        f"set {change} where {chosen}": 0.45,
    }
    lines = [line for line, chance in optional.items() if random.random() < chance]
    when = random.choice(["1 offer"] * 4 + ["1 message", "2 messages", "2 offers"])
    return "\n".join([f"after {when} {{", *(lines or ['says "Hurry."']), "}"])


def _additions(random, size, tags):
    """Lines with arithmetic, a best-of wish, a fallback or events: at least one."""
    spoken = [f"{tag} {{}}" for tag in tags if tag != "hidden"] + ['on_ask {} cue "Hm."']
    ranked = random.choice(["price", "height", "made", "size", "price + height", "bulk"])
    best, low = f"{random.choice(['lowest', 'highest'])} {ranked}", random.randint(10, 30)
    first, second = random.choice(
        [(f"price <= {low}", f"price <= {low + 30}"), (_predicate(random), _predicate(random))]
    )
    optional = {
        _constraint(random, tags, lambda: _derived(random, size)): 0.3,
        random.choice(spoken).format(best): 0.4,
        f"{random.choice(spoken).format(first)} else {second}": 0.35,
        "\n".join(_event(random, size, tags) for _ in range(random.choice([1, 1, 1, 2]))): 0.4,
    }
    lines = [line for line, chance in optional.items() if random.random() < chance]
    return lines or _additions(random, size, tags)


def _task(random, number, size, limits, policies, tags, additions):
    count = random.randint(1, 2 if additions else 4)
    lines = [_constraint(random, tags, lambda: _predicate(random)) for _ in range(count)]
    seen = ", ".join(f'"i{n}"' for n in random.sample(range(size), 3))
    optional = {
        f"history {seen}": 0.5,
        f'services "{random.choice(SHOPS)}"': 0.5,
        f"fact limit = {random.randint(40, 90)}": 0.4,
        f"fact shelf = {random.randint(30, 70)}": 0.3,
        "expect none": 0.15,
        f"turns {random.randint(1, 5)}": 0.15 * ("turns" not in limits),
        f"patience {random.randint(0, 4)}": 0.2 * ("patience" not in limits),
        f"policies {', '.join(policies[::2]) or 'none'}": 0.3,
    }
    lines += [line for line, chance in optional.items() if random.random() < chance]
    lines += _additions(random, size, tags) if additions else []
    return f"task t{number} {{\n" + "\n".join(lines) + "\n}\n"


def write_random_suite(folder, seed, tasks=25, tags=("volunteer", "on_ask"), additions=False):
    random = Random(seed)
    size = random.choice([8, 30, 150])
    (folder / "items.json").write_text(json.dumps([_item(random, n) for n in range(size)]))
    chances = {"search_catalog": 0.7, "filter_catalog": 0.6, "get_metadata": 0.75}
    chances |= {"get_user_history": 0.8, "check_availability": 0.5}
    tools = [name for name, chance in chances.items() if random.random() < chance] or [
        "get_metadata"
    ]
    limits = {
        "questions": random.randint(0, 6),
        "open": random.randint(0, 2),
        "refusals": "vague",
        "patience": random.randint(0, 4),
        "turns": random.randint(1, 9),
        "calls": random.choice([2, 3, 4, 6, 10, 15, 25, 40]),
    }
    has_block = random.random() < 0.7
    limits = {word: value for word, value in limits.items() if has_block and random.random() < 0.6}
    policies = [
        name
        for name, lines in POLICIES.items()
        if random.random() < 0.25 and all(tool in tools for tool in chances if tool in lines)
    ]
    source = [
        'domain lamps {\ncatalog "items.json"\nnoun "lamp"\nservices shops',
        f"tools {', '.join(tools)}",
        "search name, " + ", ".join(random.sample(["kind", "tags", "note"], random.randint(1, 3))),
        f"summary {', '.join(['id', *random.sample(FIELDS, random.randint(1, 9))])}",
        'field size: text order "S", "M", "L"\n}',
        "conversation {\n" + "".join(f"{w} {v}\n" for w, v in limits.items()) + "}"
        if limits
        else "",
        'tool fits(height) {\nsays "Measures."\ntells height < 50\n}',
        *["define bulk = price * height"] * additions,
        "persona anyone {\nfact limit = 50\nfact shelf = 50\n}",
        *(f'policy {name} {{\nsays "A rule."\n{POLICIES[name]}\n}}' for name in policies),
        *(
            _task(random, number, size, limits, policies, tags, additions)
            for number in range(tasks)
        ),
    ]
    (folder / "suite.tau").write_text("\n".join(source), encoding="utf-8")
    return folder / "suite.tau"
