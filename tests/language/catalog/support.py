import csv
import io
import json

from openpyxl import Workbook

from taurec_dsl.language.catalog.reading import read_catalog
from taurec_dsl.language.catalog.spec import CatalogSpec

HEADINGS = ["id", "title", "release_date", "runtime", "genres", "rating", "votes", "sponsored"]
ITEMS = [
    dict(zip(HEADINGS, values, strict=True))
    for values in [
        ("007", "1776", "2021-09-25", 96, ("Comedy", "Family"), 7.1, 812, False),
        ("m2", "Rails, Inc.", "2020-03-07", 134, ("Comedy",), 6.4, 12400, True),
        ("m3", 'Café "Noir"', "2019-12-01", None, ("Drama", "Science Fiction"), 8, 1240, False),
        ("m4", "N/A", None, 88, None, 5.25, 1500000, None),
    ]
]


def rows(**writers):
    """The sample as text, with a writer of one's own for any column."""
    writers = {"genres": "|".join, "sponsored": json.dumps, **writers}
    blank = writers.pop("blank", "")
    return [
        list(HEADINGS),
        *(
            [blank if v is None else writers.get(name, str)(v) for name, v in item.items()]
            for item in ITEMS
        ),
    ]


def delimited(table, **options):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **options}).writerows(table)
    return text.getvalue()


def workbook(*sheets, adjust=lambda book: None):
    book = Workbook()
    book.remove(book.active)
    for table in sheets:
        sheet = book.create_sheet()
        for row in table:
            sheet.append(row)
    adjust(book)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def read(folder, content, name="items.csv", *fields, **spec):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_catalog(CatalogSpec(path, fields=fields, **spec))


def items(reading):
    assert (reading.problems, dict(reading.doubts)) == ((), {})
    return [dict(reading.catalog.item(row)) for row in range(len(reading.catalog))]


def values(reading, name):
    return [reading.catalog.item(row)[name] for row in range(len(reading.catalog))]


def said(problem):
    return "\n".join([problem.message, *problem.help])
