import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taurec_dsl.core.predicate import AllOf, AnyOf, Not
from taurec_dsl.core.task import Constraint
from taurec_dsl.env.user.wording import Wording
from tests.env.support import task_of

ITEMS = [
    {
        "id": "a1",
        "name": "Alpha",
        "price": 5,
        "weight": 2,
        "sales": 9,
        "build_year": 2001,
        "opening_day": "2020-01-02",
        "size": "S",
        "colour": "red",
        "tags": ["x"],
        "shops": ["Mart"],
        "is_new": True,
        "has_wifi": True,
        "free_parking": True,
        "takes_cards": True,
        "refurbished": True,
        "no_pets": True,
        "spicy": True,
    }
]
HEAD = """domain d {
  catalog "items.json"
  services shops
  field price: number unit "$"
  field weight: number unit "grams" called "how heavy"
  field size: text order "S", "M", "L"
}
define cheap = price < 10 says "something cheap"
define small = size == "S" says "It must fit in a pocket."
define broke = price < 3 says "I am broke"
define light = weight < 5
"""
USER = 'services "Mart", "Co"; fact budget = 30; fact tools = ["x", "y"]; fact allergies = []'
SENTENCES = {
    "price <= 20": "The price should be at most $20.",
    "not (weight > 1)": "The weight should be at most 1 gram.",
    "price in 5..9.5": "The price should be between $5 and $9.5.",
    "not (weight in 5..9)": "The weight should not be between 5 and 9 grams.",
    "sales > 20000": "The number of sales should be more than 20,000.",
    "price < 0.00001": "The price should be less than $0.00001.",
    "build_year >= 2015": "The build year should be 2015 or later.",
    "opening_day < 2025-06-01": "The opening day should be before June 1, 2025.",
    'size <= "M"': "The size should be M or below.",
    'colour not in ["red", "blue"]': "The colour should not be red or blue.",
    'colour == "red" or colour == "blue"': "The colour should be red or blue.",
    'colour contains "dark"': 'I need the colour to mention "dark".',
    'tags contains all ["x", "y"]': "I need the tags to include both x and y.",
    'not (tags contains all ["x", "y"])': "The tags should not include both x and y.",
    'not (tags excludes ["x", "y"])': "I need the tags to include x or y.",
    '"x" not in tags': "The tags should not include x.",
    "20 >= price": "The price should be at most $20.",
    "tags is empty": "I need it to have no tags listed.",
    "colour is not empty": "The colour should be listed.",
    "is_new": "It should be new.",
    "not has_wifi": "It should not have wifi.",
    "free_parking == true": "I need it to have free parking.",
    "takes_cards != false": "I need it to take cards.",
    "refurbished == false": "It should not be refurbished.",
    "weight < sales": "The weight should be less than its number of sales.",
    'id != "a1"': 'It should not be "Alpha".',
    "id not in user.history": "It should be new to me.",
    "price <= user.budget": "The price should be at most $30.",
    "shops contains any user.services": "I need it to be available on Mart or Co.",
    "user.tools contains all tags": "I need the tags to be limited to x and y.",
    "user.tools excludes tags": "The tags should not include x or y.",
    "tags excludes user.allergies and is_new": "It should be new.",
    "user.budget > 50 or is_new": "It should be new.",
    "cheap": "I'd like something cheap.",
    "not cheap": "It should not be something cheap.",
    "small and light": "It must fit in a pocket. The weight should be less than 5 grams.",
    "broke": "I am broke.",
    "broke or spicy": "Either the price should be less than $3, or it should be spicy.",
    "not no_pets": 'It should not be marked "no pets".',
    "tags excludes shops": "The tags should not have anything in common with its shops.",
    'tags contains all ["x", "y"] or tags contains "z"': (
        "Either the tags should include both x and y, or the tags should include z."
    ),
    "not small": "The size should not be S.",
    "cheap or (is_new and has_wifi)": (
        "Either it should be something cheap, or it should be new and it should have wifi."
    ),
    "not (is_new or has_wifi)": "It should not be new. It should not have wifi.",
    'price < 9 says "nothing over 9"': "I'd like nothing over 9.",
    'price < 9 says "money is tight"': "Money is tight.",
}
WORLD, TASK = task_of("; ".join([USER, *(f"on_ask {source}" for source in SENTENCES)]), HEAD, ITEMS)
WORDING = Wording(WORLD, TASK.persona)


@pytest.mark.parametrize(("position", "source"), list(enumerate(SENTENCES)))
def test_constraints(position, source):
    assert WORDING.constraint(TASK.constraints[position]).text == SENTENCES[source]


def test_the_values_to_keep_are_those_that_were_said():
    values = {c.says or c.text: WORDING.constraint(c).values for c in TASK.constraints}
    assert values["shops contains any user.services"] == ("Mart", "Co")
    assert values["nothing over 9"] == ("9",)
    assert values["money is tight"] == ()


def test_facts():
    assert [WORDING.fact(fact).text for fact in TASK.persona.facts] == [
        "My budget is 30.",
        "My tools are x and y.",
        "I have no allergies.",
    ]


PREDICATES = st.recursive(
    st.sampled_from([constraint.predicate for constraint in TASK.constraints]),
    lambda inner: (
        inner.map(Not) | st.tuples(inner, inner).map(AllOf) | st.tuples(inner, inner).map(AnyOf)
    ),
    max_leaves=6,
)


@given(PREDICATES)
def test_no_predicate_is_spoken_in_the_languages_syntax(predicate):
    sentence = WORDING.constraint(Constraint("on_ask", predicate, "never spoken"))
    assert re.fullmatch(r"[A-Z].*\.", sentence.text)
    assert not re.search(r"[<>=_\[\]]|\.\.|user\.|True|False|None|never spoken", sentence.text)
    assert all(value in sentence.text for value in sentence.values)
