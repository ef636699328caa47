"""Parquet, through DuckDB."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb

from taurec_dsl.language.catalog.cells import ROWS_AT_ONCE, RawTable, UnreadableCatalog
from taurec_dsl.language.catalog.formats.records import Record, read_records

_OFFLINE: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}
_CASTS = {
    # Widened directly, a 32-bit 7.1 would be 7.099999904632568, and fail `>= 7.1`.
    "FLOAT": "{}::VARCHAR::DOUBLE",
    "FLOAT[]": "{}::VARCHAR[]",
    # In UTC, so that the day does not depend on where the file is read.
    "TIMESTAMP WITH TIME ZONE": "make_timestamp(epoch_us({}))",
}


def read_parquet(content: bytes) -> RawTable:
    # DuckDB would take the user's own path for a pattern, or its folders for columns.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "catalog.parquet")
        copy.write_bytes(content)
        try:
            with duckdb.connect(config=_OFFLINE) as connection:
                return read_records(_records(connection, copy))
        except (duckdb.Error, ValueError) as error:
            reason = str(error).partition("\n")[0].replace(str(copy), "")
            raise UnreadableCatalog(f"it is not a whole Parquet file ({reason})") from None


def _records(connection: duckdb.DuckDBPyConnection, path: Path) -> Iterator[Record]:
    connection.execute("SET enable_progress_bar = false")
    source = "FROM read_parquet(?, hive_partitioning = false)"
    members = []
    for name, kind, *_ in connection.execute(f"DESCRIBE {source}", [str(path)]).fetchall():
        column = '"{}"'.format(name.replace('"', '""'))
        members.append(f"{column} := {_CASTS.get(kind, '{}').format(column)}")
    connection.execute(f"SELECT to_json(struct_pack({', '.join(members)})) {source}", [str(path)])
    decode = json.JSONDecoder(object_pairs_hook=tuple).decode
    row = 0
    while batch := connection.fetchmany(ROWS_AT_ONCE):
        for (text,) in batch:
            row += 1
            yield row, row, decode(text)
