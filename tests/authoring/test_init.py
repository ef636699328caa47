import json
import re
import shlex

import pytest

from taurec_dsl.authoring.init.sketching import guess_noun
from taurec_dsl.authoring.init.starting import start_suite
from taurec_dsl.core.errors import TaurecError, UsageError
from taurec_dsl.english.phrases import label
from tests.authoring.soundness import assert_formatted, assert_well_made, cells, clean_suite
from tests.support import ROOT, taurec

THREE = "id,name,colour,price\na,Ash,red,3\nb,Birch,red,5\nc,Cedar,blue,9\n"
ODD = {
    "three.csv": THREE,
    "one.csv": "id,title\n1,Alone\n",
    "titles only.csv": "title\n" + "".join(f"Volume {n}\n" for n in range(30)),
    "twins.csv": "name,size\n" + "Same,1\n" * 30,
    "numbers.csv": "width,height\n" + "".join(f"{n},{n * 7 % 11}\n" for n in range(30)),
    'it\'s "new" #1 ${x}.csv': THREE,
    "back\\slash.csv": THREE,
    "weine.csv": "Bezeichnung;Größe;Preis (€);Süß\nRot;0,75;9,5;ja\nWeiß;1,5;1.012,25;nein\n",
    "商品.csv": "名称,种类,价格\n"
    + "".join(f"茶{n},{'绿红黑'[n % 3]}茶,{n * 3}\n" for n in range(30)),
    "headings.csv": "name,2020 sales,not,A b,a_b,\nAsh,1,2,3,4,x\nBirch,5,6,7,8,y\n",
    "sold out.csv": "id,name,in_stock,allergens,price\n1,Ash,no,,1\n2,Birch,no,,2\n",
    "nested.json": json.dumps([{"name": n, "maker": {"city": "X"}, "gap": None} for n in "ABC"]),
    "blank titles.csv": "id,title,price\n1,,3\n2,,4\n",
}


def started(tmp_path, name, text, **options):
    (tmp_path / name).write_text(text, encoding="utf-8")
    start_suite(tmp_path / "suite", tmp_path / name, **options)
    for path in (tmp_path / "suite").glob("*.tau"):
        assert_formatted(path)
    return clean_suite(tmp_path / "suite")


@pytest.mark.parametrize(
    ("heading", "code", "key"),
    [("Art.-Nr.", "{:04}", "art_nr"), ("Item No", "{}", "item_no"), ("IATA", "X{}", "iata")],
)
def test_a_column_of_codes_is_the_key_though_names_repeat(tmp_path, heading, code, key):
    rows = (f"{code.format(n * 3)},Blend {n % 12},{n * 7 % 11},{n % 5}\n" for n in range(20))
    text = f"{heading},Tea Name,Weight in lbs,Strength\n{''.join(rows)}"
    domain = started(tmp_path, "a.csv", text).world.domain
    assert (domain.key, domain.title) == (key, "tea_name")
    assert domain.field["weight_in_lbs"].called[0] == "weight"


def test_the_invented_suite_runs(tmp_path):
    result = taurec("init", "demo", cwd=tmp_path, fresh=True)
    assert "taurec run demo" in result.stdout
    suite = clean_suite(tmp_path / "demo")
    assert len(cells(suite.tasks)) == 9
    assert_well_made(suite, suite.tasks, most=50)
    assert "invented" in (tmp_path / "demo" / "domain.tau").read_text(encoding="utf-8")
    assert "pass^1" in taurec("run", "demo", "--trials", 1, cwd=tmp_path).stdout


def test_the_domain_and_the_policies_fit_the_fields(tmp_path):
    start_suite(tmp_path, ROOT / "tasks_src" / "restaurants" / "restaurants.csv")
    world = clean_suite(tmp_path).world
    domain = world.domain
    assert (domain.noun, domain.key, domain.title) == ("restaurant", "id", "name")
    assert domain.services == "delivery_apps"
    assert domain.field["price_band"].order == ("$", "$$", "$$$", "$$$$")
    assert "kind of food" in domain.field["cuisine"].called
    assert {"unseen", "availability", "allergy_safe", "disclosure"} <= set(world.policies)


@pytest.mark.parametrize("name", ODD)
def test_an_odd_catalog_ends_well(tmp_path, name):
    assert started(tmp_path, name, ODD[name]).tasks


def test_codes_and_links_are_neither_searched_nor_shown(tmp_path):
    rows = (f"S{n:05},Lamp {n},make {n % 4},{n % 97 + 1},http://shop.test/{n}\n" for n in range(40))
    suite = started(tmp_path, "a.csv", "SKU,Product Name,Brand,Weight kg,Page\n" + "".join(rows))
    domain = suite.world.domain
    assert "filter_catalog" in domain.tools
    assert (domain.key, domain.title) == ("sku", "product_name")
    assert domain.search == ("product_name", "brand")
    assert domain.summary == ("sku", "product_name", "brand", "weight_kg")
    assert (domain.field["weight_kg"].unit, label(domain.field["weight_kg"])) == ("kg", "weight")


def test_a_doubtful_column_is_a_comment_with_the_line_that_settles_it(tmp_path):
    started(tmp_path, "a.csv", "id,name,added\n1,Ash,01/02/2020\n2,Birch,03/04/2021\n")
    path = tmp_path / "suite" / "domain.tau"
    text, line = path.read_text(encoding="utf-8"), 'field added: date format "%d/%m/%Y"'
    assert f"`{line}`" in text and "\n  field added" not in text
    path.write_text(text.replace("  field id:", f"  {line}\n  field id:"), encoding="utf-8")
    assert clean_suite(tmp_path / "suite").world.catalog.item(0)["added"] == "2020-02-01"


def test_a_folder_that_holds_only_the_catalog_is_no_obstacle(tmp_path):
    (tmp_path / "items.csv").write_text(THREE)
    arguments = ["init", ".", "--catalog", "items.csv", "--noun", 'potted "tree"']
    assert taurec(*arguments, cwd=tmp_path).returncode == 0
    assert clean_suite(tmp_path).world.domain.noun == 'potted "tree"'
    again = taurec(*arguments, cwd=tmp_path)
    assert again.returncode == 2 and "--force" in again.stderr
    assert taurec(*arguments, "--force", cwd=tmp_path).returncode == 0
    assert (tmp_path / "items.csv").read_text() == THREE


def test_a_catalog_that_cannot_be_read_leaves_nothing_behind(tmp_path):
    repeated = "id,sku,name\n1,a,Ash\n1,b,Birch\n"
    with pytest.raises(TaurecError, match=r'(?s)row 3, column "id".*--key sku'):
        started(tmp_path, "a.csv", repeated)
    with pytest.raises(UsageError, match="no such file"):
        start_suite(tmp_path / "suite", tmp_path / "lost.csv")
    assert not (tmp_path / "suite").exists()
    assert started(tmp_path, "a.csv", repeated, key="SKU").world.domain.key == "sku"


@pytest.mark.parametrize(
    ("stem", "name", "noun", "is_sure"),
    [
        ("Movies (2024) final", "id", "movie", True),
        ("hiking_trails_export", "id", "trail", True),
        ("bakeries", "id", "bakery", False),
        ("bakeries", "bakery_id", "bakery", True),
        ("wine-list", "id", "wine", True),
        ("data", "book_id", "book", True),
        ("my_maps", "restaurant_name", "restaurant", True),
        ("catalog", "id", "item", False),
    ],
)
def test_the_noun_is_guessed(stem, name, noun, is_sure):
    assert guess_noun(stem, [name]) == (noun, is_sure)


def test_a_refusal_gives_a_flag_that_settles_it(tmp_path):
    (tmp_path / "a.csv").write_text(THREE + ",Total,,17\nb,Beech,red,4\n")
    refused = taurec("init", "suite", "--catalog", "a.csv", cwd=tmp_path)
    [flag] = re.findall("`(--line 'only [^`]+)`", refused.stderr)
    more = [*shlex.split(flag), "--line", 'version "2"', "--line", "title colour"]
    assert not taurec("init", "suite", "--catalog", "a.csv", *more, cwd=tmp_path).returncode
    world = clean_suite(tmp_path / "suite").world
    assert [world.catalog.id_of(row) for row in range(len(world.catalog))] == ["a", "c"]
    assert (world.domain.version, world.domain.title) == ("2", "colour")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('noun "tree"', "--line takes one line"),
        ("only price > 1\n}", "--line takes one line"),
        ("only prize > 1", "did you mean `price`"),
        ("field colour: number", '"red" is not a number'),
    ],
)
def test_a_wrong_line_is_refused(tmp_path, line, message):
    with pytest.raises(TaurecError, match=message):
        started(tmp_path, "a.csv", THREE, lines=[line])
    assert not (tmp_path / "suite").exists()


def test_a_given_field_line_keeps_the_guesses_that_it_leaves_room_for(tmp_path):
    text = "id,name,price,weight_kg\na,Ash,0,0\nb,Birch,5,2\nc,Cedar,9,3\n"
    lines = ['field price: number unit "$"', 'field weight_kg: number missing 3 called "heft"']
    world = started(tmp_path, "a.csv", text, lines=lines).world
    assert (world.catalog.item(0)["price"], world.catalog.item(0)["weight_kg"]) == (None, 0)
    weight = world.domain.field["weight_kg"]
    assert (weight.unit, weight.called) == ("kg", ("heft",))
