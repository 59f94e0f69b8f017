"""Brings a PostgreSQL table into line from out-of-sync XML chunks alone, without Strait.

usage: resync.py DATABASE_URL CHUNK.xml...

Unlike Strait's own repair, it knows nothing of replication: run it while the source is quiet.
"""

import sys
from collections.abc import Iterator
from xml.etree.ElementTree import Element, parse

import psycopg2

Statement = tuple[str, list[object]]


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""').replace("%", "%%") + '"'


def values(row: Element, side: str, types: dict[str, str]) -> dict[str, object]:
    def decoded(value: Element) -> object:
        if value.get("null"):
            return None
        if not value.get("encoding"):
            return value.text or ""
        raw = bytes.fromhex(value.text or "")
        return raw if types[value.attrib["column"]] == "binary" else raw.decode()

    return {value.attrib["column"]: decoded(value) for value in row.iterfind(f"{side}/value")}


def statements(chunk: Element, operation: str) -> Iterator[Statement]:
    [target] = chunk.iterfind("table/target")
    table = f"{quoted(target.attrib['schema'])}.{quoted(target.attrib['name'])}"
    columns = chunk.findall("table/column")
    types = {column.attrib["name"]: column.attrib["type"] for column in columns}
    key = [column.attrib["name"] for column in columns if column.get("key") == "true"] or [*types]
    for row in chunk.iterfind(f"row[@op='{operation}']"):
        if problem := row.get("problem"):
            sys.exit(f"a row cannot be written: {problem}")
        new, old = values(row, "source", types), values(row, "target", types)
        names, markers = ", ".join(map(quoted, new)), ", ".join(["%s"] * len(new))
        match = " AND ".join(f"{quoted(name)} IS NOT DISTINCT FROM %s" for name in key)
        one_row = f"ctid = (SELECT ctid FROM {table} WHERE {match} LIMIT 1)"
        sql = {
            "delete": f"DELETE FROM {table} WHERE {one_row}",
            "update": f"UPDATE {table} SET ({names}) = ROW({markers}) WHERE {one_row}",
            "insert": f"INSERT INTO {table} ({names}) VALUES ({markers})",
        }[operation]
        arguments = [*new.values(), *(old[name] for name in key if old)]
        yield from [(sql, arguments)] * int(row.get("count", 1))


def main(url: str, *paths: str) -> None:
    with psycopg2.connect(url) as connection, connection.cursor() as cursor:
        cursor.execute("SET LOCAL TimeZone = 'UTC'")
        for operation in "delete", "update", "insert":
            for path in paths:
                for sql, arguments in statements(parse(path).getroot(), operation):
                    cursor.execute(sql, arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
