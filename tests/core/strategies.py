"""Random catalogs, and well-typed predicates over them, in the naive model's terms."""

import datetime
import json

from hypothesis import strategies as st

from tests.core import naive

WORDS = [
    "red",
    "Red",
    " red ",
    "redder",
    "dark red",
    "blue",
    "Zoë",
    "Zoe\u0308",
    "STRASSE",
    "straße",
]
USER = {"budget": 3, "avoids": ["red", "blue"], "history": ["i0"], "colour": "dark red"}
PERSONA = """
  fact budget = 3
  fact avoids = ["red", "blue"]
  fact colour = "dark red"
  history "i0"
"""
DOMAIN = """
domain things {
  catalog "things.json"
  field price: number
  field weight: number
  field made: date
  field sale: bool
  field note: text
  field size: text order "S", "M", "L"
  field tags: list
  field extras: list
}
"""
_SUM = ("define", "total", ("+", ("field", "price"), ("field", "weight")))
NAMED_NUMBERS = [
    _SUM,
    ("define", "share", ("/", _SUM, ("user", "budget"))),
    ("define", "tenth", ("value", 0.1)),
]
DEFINES = "".join(f"define {name} = {naive.source(body)}\n" for _, name, body in NAMED_NUMBERS)

numbers = st.sampled_from([-1, 0, 1, 2.5, 3, 3.0, 7, 120])
tenths = st.sampled_from([0.1, 0.2, 0.3])
decimals = numbers | tenths
dates = st.dates(datetime.date(2024, 12, 30), datetime.date(2025, 1, 3))
words = st.sampled_from(WORDS)
word_lists = st.lists(words, max_size=3)
sizes = st.sampled_from(["S", "m", "L"])
ids = st.sampled_from(["i0", "i1", "I1", "i2", "i70"])


def _or_missing(values):
    return st.one_of(values, values, values, st.none())


def _items(numbers):
    return st.fixed_dictionaries(
        {
            "price": _or_missing(numbers),
            "weight": _or_missing(numbers),
            "made": _or_missing(dates),
            "sale": _or_missing(st.booleans()),
            "note": _or_missing(words | st.just("  ")),
            "size": _or_missing(sizes | st.just("XL")),
            "tags": _or_missing(word_lists),
            "extras": _or_missing(word_lists),
        }
    )


@st.composite
def catalogs(draw, min_size=1, numbers=numbers):
    """Repeats take some of them past one 64-bit word."""
    items = draw(st.lists(_items(numbers), min_size=min_size, max_size=12))
    items *= draw(st.sampled_from([1, 1, 7]))
    return [{"id": f"i{row}", "title": f"Thing {row}", **item} for row, item in enumerate(items)]


def write_catalog(folder, items):
    (folder / "things.json").write_text(json.dumps(items, default=str), encoding="utf-8")


def _fields(*names):
    return st.sampled_from([("field", name) for name in names])


def _values(values):
    return values.map(lambda value: ("value", value))


def _ops(*names):
    return st.sampled_from(names)


_equality, _membership = _ops("==", "!="), _ops("in", "not in")
_comparison = _ops("==", "!=", "<", "<=", ">", ">=")
_number = _fields("price", "weight") | _values(numbers) | st.just(("user", "budget"))
_date = _fields("made") | _values(dates)
_text = _fields("note") | _values(words) | st.just(("user", "colour"))
_list = _fields("tags", "extras") | _values(word_lists) | st.just(("user", "avoids"))
_range = st.just("range")

tests = st.one_of(
    st.tuples(_comparison, _fields("price", "weight"), _values(numbers)),
    st.tuples(_comparison, _number, _number),
    st.tuples(_comparison, _fields("made"), _date),
    st.tuples(_comparison, _fields("size"), _values(sizes)),
    st.tuples(_comparison, _values(sizes), _fields("size")),
    st.tuples(_range, _fields("price"), _number, _number),
    st.tuples(_range, _fields("made"), _date, _date),
    st.tuples(_equality, _text, _text),
    st.tuples(_equality, _fields("sale"), _values(st.booleans())),
    st.tuples(_equality, _fields("id"), _values(ids)),
    st.tuples(_membership, _fields("id"), _values(st.lists(ids)) | st.just(("user", "history"))),
    st.tuples(_membership, _fields("price"), _values(st.lists(numbers, max_size=3))),
    st.tuples(_membership, _text, _list),
    st.tuples(_ops("contains", "excludes"), _list | _text, _text),
    st.tuples(_ops("contains any", "contains all", "excludes"), _list | _text, _list),
    st.tuples(_ops("is empty", "is not empty"), _fields("price", "made", "sale", "note", "tags")),
    st.tuples(st.just("flag"), _fields("sale")),
)


def _others(*names):
    return st.sampled_from([("item", key, name) for key in ("i0", "i1") for name in names])


_term = _number | _values(decimals) | _others("price") | st.sampled_from(NAMED_NUMBERS)
_sign = _ops(*naive.ARITHMETIC)
_pair = st.tuples(_sign, _term, _term)
_calculation = st.tuples(_sign, _term | _pair, _term | _pair)

computed_tests = st.one_of(
    st.tuples(_comparison, _calculation, _term),
    st.tuples(_comparison, _term, _calculation),
    # Equal on paper, and often not in binary.
    st.tuples(
        _comparison,
        st.tuples(_ops("+", "-"), _fields("price", "weight"), _values(tenths)),
        _values(tenths),
    ),
    st.builds(
        lambda op, signs, x, y: (op, (signs[1], (signs[0], x, y), y), x),
        _comparison,
        _ops("+-", "-+", "*/", "/*"),
        _term,
        _term | _pair,
    ),
    st.tuples(_range, _term | _pair, _term | _pair, _pair),
    st.tuples(_membership, _pair, _values(st.lists(decimals, max_size=3))),
    st.tuples(_ops("is empty", "is not empty"), _pair | _others("price", "note", "tags")),
    st.sampled_from(["price", "made", "size"]).flatmap(
        lambda name: st.tuples(_comparison, _fields(name), _others(name))
    ),
    st.tuples(_equality, _text, _others("note")),
    st.tuples(_equality, _fields("sale"), _others("sale")),
    st.tuples(_ops("contains any", "contains all", "excludes"), _list, _others("tags")),
)


def _joined(leaves):
    return st.recursive(
        leaves,
        lambda inner: st.tuples(st.just("not"), inner) | st.tuples(_ops("and", "or"), inner, inner),
        max_leaves=5,
    )


predicates = _joined(tests)
# These need DEFINES, and a catalog of two items or more.
computed_predicates = computed_tests | _joined(tests | computed_tests)
