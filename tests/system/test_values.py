"""Every value arrives as it was, or replication stops and says which column cannot hold it."""

import psycopg2.errors
import pytest

from support.samples import PORTABLE, SAMPLES, USER_TYPES

# Apply writes a few rows one by one, more as arrays, and many with COPY.
BATCH_SIZES = (1, 20, 250)


def base(declaration):
    return declaration.split(" COLLATE ")[0]


def define_types(pipeline):
    pipeline.source.execute(USER_TYPES)
    if pipeline.target.engine == "postgresql":
        # The same names then have other numbers on the target.
        pipeline.target.execute(f"CREATE TYPE filler AS ENUM ('a'); {USER_TYPES}")


def test_the_samples_cover_every_built_in_type(source):
    source.execute(USER_TYPES)
    missing = source.query(
        """SELECT typname FROM pg_type t
           WHERE typnamespace = 'pg_catalog'::regnamespace AND typtype IN ('b', 'r', 'm')
             AND NOT EXISTS (SELECT FROM pg_type WHERE typarray = t.oid)
             AND typarray <> 0 AND typname <> 'gtsvector' AND oid <> ALL (%s::regtype[])""",
        [base(declaration) for declaration in SAMPLES],
    )
    assert missing == []


def create_wide_table(session, table, samples):
    """Has each type and its array; TABLE_row(id) makes a row. Returns the list of columns."""
    columns, values = [], []
    for number, (declaration, texts) in enumerate(samples.items()):
        choices = " ".join(
            session.mogrify(f"WHEN {place} THEN %s::{base(declaration)}", (text,)).decode()
            for place, text in enumerate(texts)
        )
        value = f"CASE mod(id, {len(texts) + 1}) {choices} END"
        columns.append(f"c{number} {declaration}")
        values.append(value)
        if not declaration.endswith(("[]", "vector", "numbers")):
            columns.append(f"a{number} {base(declaration)}[]")
            values.append(f"ARRAY[{value}, NULL]")
    session.execute(f"CREATE TABLE {table} (id int PRIMARY KEY, {', '.join(columns)})")
    session.execute(
        f"CREATE FUNCTION {table}_row(id int) RETURNS {table}"
        f" LANGUAGE sql AS $row$ SELECT id, {', '.join(values)} $row$"
    )
    return ", ".join(column.split()[0] for column in columns)


def test_every_type_survives_the_load_and_each_way_of_writing(pipeline):
    define_types(pipeline)
    tables = {"portable": PORTABLE, "text_only": SAMPLES}
    with pipeline.source.session() as session:
        columns = {name: create_wide_table(session, name, types) for name, types in tables.items()}

    def change_both(statement):
        for table in tables:
            pipeline.source.execute(statement.format(t=table, columns=columns[table]))
        pipeline.catch_up()
        pipeline.assert_equal()

    insert = "INSERT INTO {{t}} SELECT r.* FROM generate_series({}, {}) n, {{t}}_row(n) r"
    change_both(insert.format(0, 11))
    for size in BATCH_SIZES:
        change_both(insert.format(size * 100, size * 101 - 1))
    change_both(
        "UPDATE {t} SET ({columns}) = (SELECT {columns} FROM {t}_row({t}.id + 1)) WHERE id < 12"
    )


def test_a_keyless_row_is_found_by_its_exact_values(pipeline):
    """Each row has one value, and only the first of each type stays."""
    define_types(pipeline)
    columns = {f"c{number}": declaration for number, declaration in enumerate(SAMPLES)}
    with pipeline.source.session() as session:
        declared = ", ".join(f"{name} {declaration}" for name, declaration in columns.items())
        session.execute(f"CREATE TABLE t ({declared}, touched bool); INSERT INTO t DEFAULT VALUES")
        later_rows = []
        for name, declaration in columns.items():
            for place, text in enumerate(SAMPLES[declaration]):
                session.execute(f"INSERT INTO t ({name}) VALUES (%s) RETURNING ctid", (text,))
                if place > 0:
                    later_rows.append(session.fetchone()[0])
    pipeline.catch_up()

    pipeline.source.execute("UPDATE t SET touched = true WHERE ctid = ANY (%s::tid[])", later_rows)
    pipeline.catch_up()
    pipeline.assert_equal()

    pipeline.source.execute("DELETE FROM t WHERE touched")
    pipeline.catch_up()
    pipeline.assert_equal()


@pytest.mark.parametrize("index", ["PRIMARY KEY", "UNIQUE"])
def test_every_type_with_an_order_finds_rows_through_an_index(pipeline, index):
    """A unique column that may be NULL is no key, so those tables are keyless."""
    define_types(pipeline)
    tables = {}
    with pipeline.source.session() as session:
        for number, (declaration, texts) in enumerate(SAMPLES.items()):
            try:
                session.execute(f"CREATE TABLE t{number} (k {declaration} {index}, n int)")
            except psycopg2.errors.UndefinedObject:
                continue
            tables[f"t{number}"] = texts
            for text in texts if index == "PRIMARY KEY" else [*texts, None, None]:
                insert = f"INSERT INTO t{number} VALUES (%s, 0) ON CONFLICT DO NOTHING"
                session.execute(insert, (text,))
    assert len(tables) > 60
    pipeline.catch_up()

    pipeline.source.execute(";".join(f"UPDATE {table} SET n = 1" for table in tables))
    with pipeline.source.session() as session:
        for table, texts in tables.items():
            session.execute(f"DELETE FROM {table} WHERE ctid = (SELECT min(ctid) FROM {table})")
            move = f"UPDATE {table} SET k = %s WHERE ctid = (SELECT max(ctid) FROM {table})"
            session.execute(move, (texts[0],))
    pipeline.catch_up()

    pipeline.assert_equal()


def test_settings_of_either_server_do_not_change_a_value(postgresql_pipeline):
    pipeline = postgresql_pipeline
    for database, settings in (
        (pipeline.source, ("Asia/Kolkata", "SQL, DMY", "sql_standard", "escape", "-5")),
        (pipeline.target, ("America/New_York", "German, MDY", "iso_8601", "escape", "0")),
    ):
        names = "timezone", "datestyle", "intervalstyle", "bytea_output", "extra_float_digits"
        for name, value in zip(names, settings, strict=True):
            database.execute(f"ALTER DATABASE {database.name} SET {name} = %s", value)
    insert = """INSERT INTO t VALUES ('2024-11-03 01:30-04', '2024-03-10 02:30', '2024-02-03',
                '-1 day -2 hours', '\\x00ff', 0.1::float8 + 0.2, '{"2024-11-03 01:30-05"}', 'x')"""
    pipeline.source.execute(
        "CREATE TABLE t (a timestamptz, b timestamp, c date, d interval, e bytea, f float8,"
        f" g timestamptz[], forces_text_format xml); {insert}"
    )
    pipeline.catch_up(env={"TZ": "Australia/Sydney"})

    pipeline.source.execute(f"UPDATE t SET c = c + 1; {insert}")
    pipeline.catch_up(env={"TZ": "Australia/Sydney"})

    pipeline.assert_equal()


# The source's type, the target's, a value that fits, and one that does not.
NARROWER = [
    ("text", "varchar(3)", "é😀c", "secret"),
    ("text", "varchar(6)", "a ", "secret "),
    ("text", "char(8)", "12345678", "secret "),
    ("bigint", "smallint", "-32768", "7654321"),
    ("numeric", "integer", "7", "765.4321"),
    ("numeric", "numeric(9,2)", "-0.05", "765.4321"),
    ("timestamp", "timestamp(3)", "2024-01-01 23:59:59.999", "2024-01-01 23:59:59.9996"),
    ("time", "time(0)", "24:00:00", "12:00:00.5"),
]


@pytest.mark.parametrize(("wide", "narrow", "fits", "too_much"), NARROWER)
def test_a_value_that_would_be_cut_or_rounded_stops_apply_until_the_column_is_widened(
    postgresql_pipeline, wide, narrow, fits, too_much
):
    pipeline = postgresql_pipeline
    pipeline.source.execute(f"CREATE TABLE t (id int PRIMARY KEY, payload {wide})")
    pipeline.target.execute(f"CREATE TABLE t (id int PRIMARY KEY, payload {narrow})")
    pipeline.source.execute("INSERT INTO t VALUES (1, %s)", fits)
    pipeline.catch_up()

    pipeline.source.execute("INSERT INTO t VALUES (2, %s)", fits)
    pipeline.source.execute("INSERT INTO t VALUES (3, %s)", too_much)
    stopped = pipeline.catch_up(check=False)

    assert stopped.returncode == 1
    assert "column payload of public.t" in stopped.stderr
    assert too_much.strip() not in stopped.stderr
    assert pipeline.target.query("SELECT id FROM t ORDER BY id") == [(1,), (2,)]

    pipeline.target.execute(f"ALTER TABLE t ALTER payload TYPE {wide}")
    pipeline.catch_up()
    pipeline.assert_equal()


@pytest.mark.parametrize("rows", BATCH_SIZES)
def test_no_way_of_writing_rounds_a_value(postgresql_pipeline, rows):
    pipeline = postgresql_pipeline
    pipeline.source.execute("CREATE TABLE t (id int PRIMARY KEY, amount numeric)")
    pipeline.target.execute("CREATE TABLE t (id int PRIMARY KEY, amount money)")
    pipeline.catch_up()

    pipeline.source.execute("INSERT INTO t SELECT n, 0.125 FROM generate_series(1, %s) n", rows)
    assert "would be rounded" in pipeline.catch_up(check=False).stderr
    assert "would be rounded" in pipeline.catch_up("--reload", "t", check=False).stderr

    assert pipeline.target.query("SELECT FROM t") == []


@pytest.mark.parametrize(
    ("source_type", "target_type"),
    [
        ("float8", "float4"),
        ("bigint", "float8"),
        ("json", "jsonb"),
        ("timestamp", "date"),
        ("timestamp", "timestamptz"),
        ("interval", "interval(0)"),
        ("numeric[]", "numeric(5,1)[]"),
        ("text", "name"),
        ("text", "uuid"),
        ("bytea", "text"),
    ],
)
def test_a_column_that_could_alter_values_unnoticed_is_refused(
    postgresql_pipeline, source_type, target_type
):
    pipeline = postgresql_pipeline
    pipeline.source.execute(f"CREATE TABLE t (id int PRIMARY KEY, payload {source_type})")
    pipeline.target.execute(f"CREATE TABLE t (id int PRIMARY KEY, payload {target_type})")

    refused = pipeline.catch_up(check=False)

    assert refused.returncode == 1
    assert "payload" in refused.stderr
    assert "would alter values" in refused.stderr


def test_wider_columns_take_the_values_and_find_their_rows(postgresql_pipeline):
    pipeline = postgresql_pipeline
    pipeline.source.execute(
        "CREATE TABLE t (a int2, b numeric(5,2), c varchar(3), d timestamp(0), e jsonb, f int[],"
        " g float4, h uuid, i char(3))"
    )
    pipeline.target.execute(
        "CREATE TABLE t (i text, h text, g float8, f bigint[], e json, d timestamp, c text,"
        " b numeric, a bigint)"
    )
    insert = """INSERT INTO t VALUES (-1, 1.5, 'a ', '2024-01-01', '{"a": 1.0}', '{1}', 0.1,
                gen_random_uuid(), 'abc')"""
    pipeline.source.execute(insert)
    pipeline.catch_up()

    pipeline.source.execute(f"{insert}; UPDATE t SET a = 2")
    pipeline.catch_up()

    pipeline.assert_equal()


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        ("label", "secret", "invalid input value for enum"),
        ("words", "secret 😀", "encoding lacks"),
        ("amount", "7654321", "out of range"),
    ],
)
def test_a_value_that_the_server_refuses_is_not_quoted(
    source, target_cluster, new_pipeline, column, value, cause
):
    target = target_cluster.create_database(options="ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
    source.execute("CREATE TABLE t (label text, words text, amount numeric)")
    target.execute(
        "CREATE TYPE e AS ENUM ('a'); CREATE TABLE t (label e, words text, amount numeric(3))"
    )
    pipeline = new_pipeline(source, target)
    assert "LATIN1" in pipeline.catch_up().stderr

    source.execute("INSERT INTO t VALUES ('a', 'é', 1)")
    source.execute(f"INSERT INTO t ({column}) VALUES (%s)", value)
    stopped = pipeline.catch_up(check=False)

    assert stopped.returncode == 1
    assert "public.t" in stopped.stderr
    assert cause in stopped.stderr
    assert value.split()[0] not in stopped.stderr
    assert target.query("SELECT words FROM t") == [("é",)]
    target_cluster.drop_database(target)
