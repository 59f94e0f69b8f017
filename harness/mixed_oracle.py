"""The oracle for pairs with MySQL or MariaDB in them: each side is read through its own driver."""

import re
import struct
from collections import Counter
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

from harness.database import Database, Row, quote
from harness.mysql_database import backquote

POSTGRESQL_SETTINGS = """
SET timezone = 'UTC'; SET datestyle = 'ISO'; SET intervalstyle = 'postgres';
SET extra_float_digits = 3;
"""

BYTES = r"bytea|.*blob|.*binary|geom.*|.*point|.*polygon|.*linestring"


def seconds(text: str) -> Decimal:
    hours, minutes, rest = map(Decimal, text.lstrip("-").split(":"))
    return (hours * 3600 + minutes * 60 + rest) * (-1 if text.startswith("-") else 1)


def moment(text: str) -> str:
    return re.sub(r"(\.\d*?[1-9])0+$|\.0+$", r"\1", text.removesuffix("+00"))


# What a value means, by the source's name for its type, however a side spells it.
MEANINGS: dict[str, Callable[[Any], object]] = {
    r"boolean": lambda value: str(value) in ("t", "1"),
    r".*int|integer|numeric|decimal|bit|year": lambda value: Decimal(str(value)),
    r"float|real": lambda value: struct.pack("f", float(value)),
    r"double.*": lambda value: struct.pack("d", float(value)),
    r"char|character": lambda value: value.rstrip(" "),
    r"time|time without.*": seconds,
    r"datetime|timestamp.*": moment,
    BYTES: bytes,
    r".*": str,
}


def column_types(database: Database, table: str) -> dict[str, str]:
    if database.engine == "sqlite":
        return {row[1]: row[2] for row in database.query(f"PRAGMA table_info({quote(table)})")}
    schema = "database()" if database.engine == "mysql" else "'public'"
    columns = database.query(
        "SELECT column_name, data_type FROM information_schema.columns"
        f" WHERE table_schema = {schema}"
        " AND table_name = %s ORDER BY ordinal_position",
        table,
    )
    return {row[0]: row[1] for row in columns}


def expression(engine: str, column: str, kind: str) -> str:
    name = backquote(column) if engine == "mysql" else quote(column)
    if engine == "sqlite" or re.fullmatch(BYTES, kind):
        return name
    if engine == "postgresql":
        return f"CASE num_nulls({name}) WHEN 0 THEN concat({name}) END"
    exact = {"float": f"{name} * 1e0", "double": f"{name} * 1e0", "bit": f"{name} + 0"}
    return exact.get(kind, f"CAST({name} AS char)")


def read(database: Database, table: str, source_types: dict[str, str]) -> Counter[Row]:
    types = column_types(database, table)
    if not source_types.keys() <= types.keys():
        return Counter()
    values = ", ".join(expression(database.engine, name, types[name]) for name in source_types)
    settings = POSTGRESQL_SETTINGS if database.engine == "postgresql" else ""
    meanings = [
        next(meaning for pattern, meaning in MEANINGS.items() if re.fullmatch(pattern, kind))
        for kind in source_types.values()
    ]
    return Counter(
        tuple(
            None if value is None else mean(value)
            for value, mean in zip(row, meanings, strict=True)
        )
        for row in database.query(
            f"{settings} SELECT {values} FROM {database.table_name('public', table)}"
        )
    )


def describe(columns: list[str], missing: list[Row], extra: list[Row]) -> str:
    text = f"{len(missing)} missing, {len(extra)} extra"
    if not missing or not extra:
        return f"{text}, such as {(missing or extra)[0]!r:.1500}"

    def unlike(row: Row, other: Row) -> list[str]:
        pairs = zip(columns, row, other, strict=True)
        return [
            f"{name} {one!r:.200} became {two!r:.200}" for name, one, two in pairs if one != two
        ]

    for row in missing[:5]:
        nearest = min((unlike(row, other) for other in extra[:100]), key=len)
        text += "; " + ", ".join(nearest)
    return text


def differences(source: Database, target: Database, tables: Sequence[str] = ()) -> list[str]:
    """Describes each table that differs, of those named or of all in the default schema."""
    schema = "database()" if source.engine == "mysql" else "'public'"
    listed = source.query(
        "SELECT table_name FROM information_schema.tables"
        f" WHERE table_schema = {schema} AND table_type = 'BASE TABLE'"
        " AND left(table_name, 7) <> '_strait'"
    )
    if not listed:
        raise LookupError("the source has no table to compare")
    found = []
    for table in tables or sorted(name for (name,) in listed):
        types = column_types(source, table)
        expected, actual = read(source, table, types), read(target, table, types)
        if not column_types(target, table):
            found.append(f"{table}: not on the target")
        elif expected != actual:
            missing, extra = list(expected - actual), list(actual - expected)
            found.append(f"{table}: {describe(list(types), missing, extra)}")
    return found
