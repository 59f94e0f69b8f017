"""What two databases' catalogs say of their tables, by plain SQL."""

import re

from harness import mixed_oracle, oracle
from harness.database import quote
from harness.mysql_database import backquote

POSTGRESQL_PARTS = """
SELECT format('%%I %%s %%s %%s %%s %%s', attname, format_type(atttypid, atttypmod), attnotnull,
  attidentity, pg_get_expr(adbin, adrelid),
  (SELECT array_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = atttypid))
FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
WHERE attrelid = %s AND attnum > 0 AND NOT attisdropped
UNION ALL SELECT regexp_replace(pg_get_indexdef(indexrelid), 'INDEX .* USING', '')
FROM pg_index WHERE indrelid = %s
UNION ALL SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = %s AND contype <> 'n'
"""


def table_names(database):
    if database.engine == "postgresql":
        return {
            table if schema == "public" else f"{schema}.{table}"
            for _, schema, table in database.query(oracle.TABLES)
        }
    listing = "SHOW TABLES"
    if database.engine == "sqlite":
        listing = "SELECT name FROM sqlite_schema WHERE type = 'table'"
    return {name for (name,) in database.query(listing) if not name.startswith("_strait")}


def column_names(database, table):
    return set(mixed_oracle.column_types(database, table))


def definitions(database):
    """Every part of every table, in the engine's own words and in no order."""
    if database.engine == "postgresql":
        return {
            (schema, table): sorted(database.query(POSTGRESQL_PARTS, oid, oid, oid))
            for oid, schema, table in database.query(oracle.TABLES)
        }
    found = {}
    for table in table_names(database):
        [(_, statement)] = database.query(f"SHOW CREATE TABLE {backquote(table)}")
        statement = re.sub(r" AUTO_INCREMENT=\d+| CHARACTER SET \w+(?= COLLATE)", "", statement)
        found[table] = sorted(line.rstrip(",") for line in statement.splitlines())
    return found


def unique_keys(database, table):
    if database.engine == "postgresql":
        keys = database.query(
            """SELECT array_agg(attname::text) FROM pg_index JOIN pg_attribute
               ON attrelid = indrelid AND attnum = ANY (indkey)
               WHERE indrelid = %s::regclass AND indisunique AND indpred IS NULL
               GROUP BY indexrelid""",
            quote(table),
        )
        return {frozenset(columns) for (columns,) in keys}
    if database.engine == "mysql":
        listing = """SELECT group_concat(column_name) FROM information_schema.statistics
            WHERE table_schema = database() AND table_name = %s AND NOT non_unique GROUP BY
                index_name"""
        keys = database.query(listing, table)
    else:
        listing = """SELECT group_concat(c.name) FROM pragma_index_list(?1) i,
            pragma_index_info(i.name) c
            WHERE i."unique" GROUP BY i.name
            UNION SELECT group_concat(name) FROM pragma_table_info(?1) WHERE pk HAVING count(*)"""
        keys = database.query(listing, table)
    return {frozenset(columns.split(",")) for (columns,) in keys}


def assert_mirrored(pipeline):
    """The same tables, columns, unique keys and rows; on one engine, the same definitions."""
    source, target = pipeline.source, pipeline.target
    if source.url.split(":")[0] == target.url.split(":")[0]:
        assert definitions(target) == definitions(source)
    else:
        assert table_names(target) == table_names(source)
        for table in table_names(source):
            assert column_names(target, table) == column_names(source, table), table
            assert unique_keys(target, table) == unique_keys(source, table), table
    pipeline.assert_equal()


def reloads(pipeline):
    """The tables that its runs have had loaded afresh by themselves, in order."""
    said = "".join(strait.stderr for strait in pipeline.started)
    return re.findall(r"\.(\S+) is to be loaded afresh", said)


def edit(pipeline, file, change, *flags):
    """Passes the text of the home's capture.prm or apply.prm through `change`."""
    path = pipeline.home / "dirprm" / f"{file}.prm"
    if not path.exists():
        pipeline.start("--params-only", *flags).wait()
    path.write_text(change(path.read_text()))


def add_to_apply(pipeline, lines):
    edit(pipeline, "apply", lambda text: text.replace("MAP *.*", f"{lines}\nMAP *.*"))


def without_ddl(pipeline, *flags):
    edit(pipeline, "capture", lambda text: text.replace("DDL INCLUDE MAPPED\n", ""), *flags)
    return pipeline


def loaded(pipeline, schema, *flags):
    pipeline.source.execute(schema)
    pipeline.catch_up(*flags)
    return pipeline
