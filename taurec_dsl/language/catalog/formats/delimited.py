"""CSV, TSV and their kin."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from taurec_dsl.language.catalog.cells import RawTable, UnreadableCatalog, open_text, place
from taurec_dsl.language.catalog.formats.grid import Row, read_grid

_DELIMITERS = ",;\t|"


class _BadQuotes(UnreadableCatalog):
    pass


def read_delimited(content: bytes, encoding: str) -> RawTable:
    csv.field_size_limit(2**31 - 1)
    start = open_text(content, encoding).read(200_000)
    told = re.match(r'"?sep=([^"\r\n ])"?[,;\t]*[\r\n]', start)
    delimiter = told[1] if told else max(_DELIMITERS, key=lambda d: _fitness(start, d))

    def read(quoted: bool) -> RawTable:
        rows = _rows(open_text(content, encoding), delimiter, quoted)
        return read_grid(islice(rows, 1 if told else 0, None), delimiter)

    try:
        return read(quoted=True)
    except _BadQuotes as error:
        if delimiter != "\t" or '""' in start:
            raise
        # Databases write tab-separated text in which a quote mark is only a quote mark.
        try:
            return read(quoted=False)
        except UnreadableCatalog:
            raise error from None


def _fitness(start: str, delimiter: str) -> tuple[int, bool, int]:
    """How well a delimiter fits. The true one splits nearly every row into as many cells."""
    reader = csv.reader(io.StringIO(start, newline=""), delimiter=delimiter, skipinitialspace=True)
    widths = [len(row) for row in islice((r for r in reader if "".join(r).strip()), 100)]
    split = Counter(width for width in widths if width > 1)
    if not split:
        return 0, False, 0
    width, agreeing = split.most_common(1)[0]
    # A bar more often parts the entries of a list.
    return split.total() + agreeing, delimiter != "|", width


def _rows(text: io.TextIOWrapper, delimiter: str, quoted: bool) -> Iterator[Row]:
    reader = csv.reader(
        text,
        delimiter=delimiter,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    number = line = 1
    try:
        for cells in reader:
            yield number, line, cells
            number, line = number + 1, reader.line_num + 1
    except csv.Error:
        raise _BadQuotes(
            f"{place(number, line)} has a cell that starts with a quote mark but ends without one",
            'put the whole cell in quote marks, and double those inside it: "The ""Big"" One"',
        ) from None
