"""The tables that Strait creates, compared with their originals through both catalogs."""

import re

import pytest

from harness import run_strait

OURS = "nspname !~ '^(pg_|information_schema$|_strait)'"
TABLES = f"""(
  SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  WHERE relkind IN ('r', 'p', 'c') AND NOT relispartition AND {OURS})"""

CATALOG = {
    "columns": f"""
        SELECT attrelid::regclass::text, rank() OVER (PARTITION BY attrelid ORDER BY attnum),
          attname, format_type(atttypid, atttypmod), attcollation::regcollation::text, attnotnull,
          attidentity, attgenerated, pg_get_expr(adbin, adrelid),
          pg_get_serial_sequence(attrelid::regclass::text, attname)
        FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
        WHERE attrelid IN {TABLES} AND attnum > 0 AND NOT attisdropped""",
    "constraints": f"""
        SELECT conrelid::regclass::text, contypid::regtype::text, conname,
          pg_get_constraintdef(k.oid)
        FROM pg_constraint k JOIN pg_namespace n ON n.oid = connamespace
        WHERE {OURS} AND contype <> 'n' AND conparentid = 0
          AND (conrelid = 0 OR conrelid IN {TABLES})""",
    "indexes": f"""
        SELECT replace(pg_get_indexdef(indexrelid), ' ON ONLY ', ' ON ') FROM pg_index
        WHERE indrelid IN {TABLES}""",
    "types": f"""
        SELECT t.oid::regtype::text, typtype, format_type(typbasetype, typtypmod), typnotnull,
          typdefault, typcollation::regcollation::text,
          (SELECT string_agg(enumlabel, '|' ORDER BY enumsortorder) FROM pg_enum
           WHERE enumtypid = t.oid),
          (SELECT concat_ws(' ', rngsubtype::regtype, rngsubdiff, rngcollation::regcollation)
           FROM pg_range WHERE rngtypid = t.oid)
        FROM pg_type t JOIN pg_namespace n ON n.oid = typnamespace
        WHERE {OURS} AND typtype IN ('d', 'e', 'r', 'm')""",
    "collations": f"""
        SELECT (to_jsonb(c) - '{{oid,collnamespace,collowner}}'::text[])::text, nspname
        FROM pg_collation c JOIN pg_namespace n ON n.oid = collnamespace WHERE {OURS}""",
    "sequences": f"""
        SELECT seqrelid::regclass::text, seqtypid, seqstart, seqincrement, seqmin, seqmax,
          seqcache, seqcycle FROM pg_sequence JOIN pg_class c ON c.oid = seqrelid
        JOIN pg_namespace n ON n.oid = relnamespace WHERE {OURS}""",
    "extensions": "SELECT extname, extnamespace::regnamespace::text FROM pg_extension",
}

EVERYTHING = """
CREATE SCHEMA kinds; CREATE SCHEMA "Add-ons";
CREATE EXTENSION citext; CREATE EXTENSION btree_gist; CREATE EXTENSION pg_trgm SCHEMA "Add-ons";
CREATE COLLATION kinds.plain (locale = 'C');
CREATE TYPE mood AS ENUM ('sad', 'it''s ok'); ALTER TYPE mood ADD VALUE 'dull' BEFORE 'sad';
CREATE SEQUENCE kinds.tickets AS smallint START 7 INCREMENT 3 MAXVALUE 99 CACHE 2 CYCLE;
CREATE DOMAIN kinds.ticket AS int DEFAULT nextval('kinds.tickets') CHECK (VALUE > 0);
CREATE DOMAIN code AS varchar(5) COLLATE kinds.plain NOT NULL CHECK (VALUE <> '');
CREATE DOMAIN short_code AS code CONSTRAINT "is short" CHECK (length(VALUE) < 4);
CREATE TYPE kinds.pair AS (gone int, feeling mood, label text COLLATE "C", codes short_code[]);
ALTER TYPE kinds.pair DROP ATTRIBUTE gone;
CREATE TYPE span AS RANGE (subtype = float8, subtype_diff = float8mi, multirange_type_name = spans);
CREATE TYPE words AS RANGE (subtype = text, collation = "C");

CREATE TABLE people (
  id serial PRIMARY KEY, gone int, email citext UNIQUE, name text COLLATE kinds.plain NOT NULL,
  ticket kinds.ticket, pairs kinds.pair[], spans spans, words words,
  joined timestamptz(3) DEFAULT now(), age int DEFAULT 18 CHECK (age >= 0),
  UNIQUE (age, name) INCLUDE (joined) DEFERRABLE INITIALLY DEFERRED);
ALTER TABLE people DROP gone;
CREATE INDEX ON people USING gin (name "Add-ons".gin_trgm_ops);
CREATE INDEX ON people (age DESC NULLS LAST, lower(name)) WITH (fillfactor = 70);
CREATE UNIQUE INDEX "one child" ON people (name) WHERE age < 18;
INSERT INTO people (email, name, pairs, spans, words, age)
VALUES ('A@b', 'Ann', ARRAY[('sad', 'x', '{ab}')::kinds.pair], '{[1,2)}', '[a,b)', 200);
ALTER TABLE people ADD CONSTRAINT "user" CHECK (age < 150) NOT VALID;

CREATE TABLE kinds.bookings (
  id bigint GENERATED ALWAYS AS IDENTITY (START 10 INCREMENT 5) PRIMARY KEY,
  person int REFERENCES people MATCH FULL ON DELETE CASCADE ON UPDATE SET NULL DEFERRABLE,
  follows bigint REFERENCES kinds.bookings, room int, during int4range,
  nights int GENERATED ALWAYS AS (upper(during) - lower(during)) STORED,
  EXCLUDE USING gist (room WITH =, during WITH &&));
INSERT INTO kinds.bookings (person, room, during) VALUES (1, 1, '[1,4)');

CREATE TABLE visits (day int, person int REFERENCES people, who people, PRIMARY KEY (person, day))
  PARTITION BY RANGE (day);
CREATE TABLE all_visits PARTITION OF visits DEFAULT;
CREATE INDEX ON visits (day);
CREATE TABLE notes (day int, person int);
INSERT INTO visits SELECT 1, 1, people FROM people; INSERT INTO notes VALUES (1, 1), (9, 9);
ALTER TABLE notes ADD FOREIGN KEY (person, day) REFERENCES visits (person, day) NOT VALID;
"""

WITH_ICU = """
CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE phrases (a text COLLATE blind UNIQUE, b text COLLATE "de-x-icu")"""

FROM_VERSION = {
    15: """
        CREATE TABLE tags (day int, person int, UNIQUE NULLS NOT DISTINCT (day, person),
          FOREIGN KEY (person, day) REFERENCES visits ON DELETE SET NULL (day))""",
    18: """
        CREATE TABLE rates (
          room int4range, valid daterange, n int CHECK (n > 0) NOT ENFORCED,
          twice int GENERATED ALWAYS AS (n * 2) VIRTUAL,
          PRIMARY KEY (room, valid WITHOUT OVERLAPS));
        INSERT INTO rates VALUES ('[1,2)', '[2024-01-01,2025-01-01)', -1)""",
}

NEEDS_A_FUNCTION = """
CREATE FUNCTION twice(n int) RETURNS int IMMUTABLE RETURN n * 2;
CREATE DOMAIN small AS int CHECK (twice(VALUE) < 100) CHECK (VALUE > 0);
"""


def create_everything(source):
    version = int(source.value("SHOW server_version_num")) // 10000
    newer = [sql for first, sql in FROM_VERSION.items() if first <= version]
    source.execute(";".join([EVERYTHING, *newer]))
    if source.query("SELECT FROM pg_collation WHERE collprovider = 'i' AND collname = 'de-x-icu'"):
        source.execute(WITH_ICU)


def assert_same_definitions(pipeline):
    for aspect, sql in CATALOG.items():
        assert sorted(pipeline.target.query(sql)) == sorted(pipeline.source.query(sql)), aspect


def problems(pipeline):
    """What `strait check` prints when it must fail."""
    check = run_strait("check", pipeline.source.url, pipeline.target.url, check=False)
    assert check.returncode != 0, check
    return check.stdout


def test_created_tables_have_the_definitions_of_their_originals(postgresql_pipeline):
    pipeline = postgresql_pipeline
    create_everything(pipeline.source)

    assert "left out" not in pipeline.catch_up().stderr
    assert_same_definitions(pipeline)
    pipeline.assert_equal()

    assert "left out" not in pipeline.catch_up("--reload", "*").stderr
    assert_same_definitions(pipeline)
    pipeline.assert_equal()


@pytest.mark.parametrize("failpoint", ["after_create:2", "after_copy:2", "after_index:1"])
def test_definitions_are_finished_once_after_a_crash(postgresql_pipeline, failpoint):
    pipeline = postgresql_pipeline
    create_everything(pipeline.source)
    assert pipeline.catch_up(failpoint=f"load.{failpoint}", check=False).returncode < 0

    pipeline.catch_up()

    assert_same_definitions(pipeline)
    pipeline.assert_equal()


def test_generated_and_identity_columns_follow_the_source(postgresql_pipeline):
    pipeline = postgresql_pipeline
    pipeline.source.execute("""
        CREATE TABLE t (
          twice int GENERATED ALWAYS AS (n * 2) STORED,
          id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
          other int GENERATED BY DEFAULT AS IDENTITY (START 50), n int);
        CREATE INDEX ON t (twice);
        INSERT INTO t (n) VALUES (1), (2), (3); DELETE FROM t WHERE n = 1""")
    pipeline.catch_up()
    pipeline.assert_equal()

    pipeline.source.execute("""
        INSERT INTO t (n) VALUES (4); UPDATE t SET n = 20 WHERE n = 2;
        UPDATE t SET id = DEFAULT, other = DEFAULT WHERE n = 3""")
    pipeline.catch_up()
    pipeline.assert_equal()


def test_the_default_schema_lands_in_the_default_schema_of_the_target(postgresql_pipeline):
    source, target = postgresql_pipeline.source, postgresql_pipeline.target
    source.execute("""
        CREATE TYPE mood AS ENUM ('ok');
        CREATE TABLE a (id serial PRIMARY KEY, m mood DEFAULT 'ok');
        CREATE SCHEMA other; CREATE TABLE other.b (a int REFERENCES a, m mood);
        INSERT INTO a DEFAULT VALUES; INSERT INTO other.b VALUES (1, 'ok')""")
    target.execute(f"CREATE SCHEMA copy; ALTER DATABASE {target.name} SET search_path = copy")
    target.execute("DROP SCHEMA public")

    postgresql_pipeline.catch_up()

    target.execute("INSERT INTO copy.a DEFAULT VALUES")
    assert target.query("SELECT * FROM copy.a ORDER BY id") == [(1, "ok"), (2, "ok")]
    assert target.query("SELECT a, m = 'ok'::copy.mood FROM other.b") == [(1, True)]
    keys = "SELECT confrelid = 'copy.a'::regclass FROM pg_constraint WHERE contype = 'f'"
    assert target.value(keys)


def test_what_needs_a_missing_function_is_left_out_with_a_warning(postgresql_pipeline):
    pipeline = postgresql_pipeline
    pipeline.source.execute(f"""{NEEDS_A_FUNCTION}
        CREATE TABLE t (id int PRIMARY KEY, a int DEFAULT twice(1), b small DEFAULT 5,
                        CONSTRAINT fancy CHECK (twice(a) > 0), CONSTRAINT simple CHECK (a > 0));
        CREATE INDEX by_function ON t (twice(a)); CREATE INDEX by_column ON t (a);
        INSERT INTO t VALUES (1)""")

    printed = pipeline.catch_up().stderr

    pipeline.assert_equal()
    for part in "default of column a", "check fancy", "index by_function", "check small_check":
        assert re.search(f"{part} of .* is left out", printed), printed
    constraints = {name for _, _, name, _ in pipeline.target.query(CATALOG["constraints"])}
    assert constraints == {"t_pkey", "simple", "small_check1"}
    assert pipeline.target.value("SELECT to_regclass('by_column')")


@pytest.mark.parametrize(
    "table",
    [
        "CREATE TABLE t (a int, b int GENERATED ALWAYS AS (twice(a)) STORED)",
        "CREATE TABLE t (a int); CREATE UNIQUE INDEX ON t (twice(a))",
    ],
)
def test_a_function_that_a_table_cannot_do_without_is_asked_for(postgresql_pipeline, table):
    pipeline = postgresql_pipeline
    pipeline.source.execute(f"{NEEDS_A_FUNCTION} {table}; INSERT INTO t VALUES (1)")

    refused = pipeline.catch_up(check=False)

    assert refused.returncode == 1
    assert "function public.twice" in refused.stderr
    pipeline.target.execute(NEEDS_A_FUNCTION)
    pipeline.catch_up()
    assert_same_definitions(pipeline)
    pipeline.assert_equal()


def test_an_enum_that_lacks_labels_is_reported_with_the_statement(postgresql_pipeline):
    pipeline = postgresql_pipeline
    pipeline.source.execute("""
        CREATE TYPE mood AS ENUM ('sad', 'it''s ok');
        CREATE TABLE t (m mood[]); INSERT INTO t VALUES ('{"it''s ok"}')""")
    pipeline.target.execute("CREATE TYPE mood AS ENUM ('sad')")

    [statement] = re.findall("ALTER TYPE .*;", problems(pipeline))

    pipeline.target.execute(statement)
    pipeline.catch_up()
    pipeline.assert_equal()


def test_the_grants_that_check_prints_are_enough_to_create_tables(
    source, new_cluster, new_pipeline
):
    source.execute("""
        CREATE EXTENSION citext; CREATE SCHEMA other;
        CREATE TABLE a (id int PRIMARY KEY, name citext);
        CREATE TABLE other.b (a int REFERENCES a ON DELETE CASCADE);
        INSERT INTO a VALUES (1), (2); INSERT INTO other.b VALUES (1), (2)""")
    admin = new_cluster().create_database()
    admin.execute("CREATE USER plain PASSWORD 'pw'; REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    pipeline = new_pipeline(source, admin.as_user("plain", "pw"))

    grants = re.findall("GRANT [A-Z, ]*CREATE ON [^;\n]*", problems(pipeline))

    admin.execute(";".join(grants))
    pipeline.catch_up()
    # Without the replica role the key acts on Strait's writes, so it must not cascade.
    key = "SELECT condeferrable, confdeltype FROM pg_constraint WHERE contype = 'f'"
    assert admin.query(key) == [(True, "a")]
    source.execute("DELETE FROM a WHERE id = 1")
    pipeline.catch_up()
    pipeline.assert_equal()


def test_an_extension_that_the_target_does_not_offer_is_reported(postgresql_pipeline):
    postgresql_pipeline.source.execute("""
        CREATE EXTENSION citext; CREATE TABLE t (name citext);
        UPDATE pg_extension SET extname = 'homemade' WHERE extname = 'citext'""")

    assert "extension homemade, which is not available" in problems(postgresql_pipeline)


def test_a_type_in_the_way_of_a_table_is_reported(postgresql_pipeline):
    postgresql_pipeline.source.execute("CREATE TABLE t (id int)")
    postgresql_pipeline.target.execute("CREATE TYPE t AS ENUM ()")

    assert "type named public.t" in problems(postgresql_pipeline)


def test_an_index_whose_name_is_taken_is_built_once_under_another(postgresql_pipeline):
    pipeline = postgresql_pipeline
    pipeline.source.execute("CREATE TABLE t (id int PRIMARY KEY, n int); CREATE INDEX i ON t (n)")
    pipeline.target.execute("CREATE TABLE t_pkey (n int); CREATE INDEX i ON t_pkey (n)")

    assert pipeline.catch_up(failpoint="load.after_index", check=False).returncode < 0
    pipeline.catch_up()

    indexes = "SELECT indisprimary FROM pg_index WHERE indrelid = 't'::regclass ORDER BY 1"
    assert pipeline.target.query(indexes) == [(False,), (True,)]


def test_a_table_that_exists_keeps_its_own_definition(postgresql_pipeline):
    pipeline = postgresql_pipeline
    pipeline.source.execute("""
        CREATE TABLE t (id int PRIMARY KEY, up int REFERENCES t, n int UNIQUE);
        INSERT INTO t VALUES (1, 1, 1)""")
    pipeline.target.execute("CREATE TABLE t (n bigint, extra text DEFAULT 'x', up int, id int)")

    pipeline.catch_up()

    assert pipeline.target.query("SELECT * FROM t") == [(1, "x", 1, 1)]
    assert pipeline.target.query(CATALOG["constraints"]) == []


def test_a_foreign_key_waits_for_its_parent_to_be_replicated(postgresql_pipeline):
    pipeline = postgresql_pipeline
    pipeline.source.execute("""
        CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child (id int REFERENCES parent);
        INSERT INTO parent VALUES (1); INSERT INTO child VALUES (1)""")

    pipeline.catch_up("--tables", "child")
    assert pipeline.target.query(CATALOG["constraints"]) == []

    pipeline.catch_up("--tables", "child,parent")
    assert_same_definitions(pipeline)


def test_a_foreign_key_that_the_rows_break_is_left_out_with_a_warning(postgresql_pipeline):
    pipeline = postgresql_pipeline
    pipeline.source.execute("""
        CREATE TABLE parent (id int PRIMARY KEY);
        CREATE TABLE child (a int CONSTRAINT broken REFERENCES parent, b int REFERENCES parent);
        SET session_replication_role = replica; INSERT INTO child VALUES (1, NULL)""")

    assert "foreign key broken of table public.child is left out" in pipeline.catch_up().stderr

    keys = "SELECT conname FROM pg_constraint WHERE conrelid = 'child'::regclass"
    assert pipeline.target.query(keys) == [("child_b_fkey",)]
    pipeline.assert_equal()


def test_sqlite_gets_the_keys_and_indexes_that_it_can_build(sqlite_pipeline):
    sqlite_pipeline.source.execute("""
        CREATE TABLE t (a int, b int, c text NOT NULL, d int, PRIMARY KEY (b, a) INCLUDE (d),
                        UNIQUE (c), UNIQUE (d) DEFERRABLE);
        CREATE INDEX ON t (c, a); CREATE UNIQUE INDEX ON t (a) WHERE b = 0;
        CREATE UNIQUE INDEX ON t (a, lower(c));
        INSERT INTO t VALUES (1, 1, 'x'), (1, 2, 'y')""")

    sqlite_pipeline.catch_up()

    sqlite_pipeline.assert_equal()
    indexes = sqlite_pipeline.target.query("""
        SELECT (SELECT group_concat(name) FROM pragma_index_info(i.name)), "unique"
        FROM pragma_index_list('t') i""")
    assert sorted(indexes) == [("b,a", 1), ("c", 1), ("c,a", 0), ("d", 0)]


def test_sqlite_needs_a_table_with_generated_columns_to_exist(sqlite_pipeline):
    pipeline = sqlite_pipeline
    pipeline.source.execute("""
        CREATE TABLE t (twice int GENERATED ALWAYS AS (n * 2) STORED, n int);
        INSERT INTO t (n) VALUES (4)""")
    assert "generated columns (twice)" in problems(pipeline)

    pipeline.target.execute("CREATE TABLE t (twice INTEGER AS (n * 2), n INTEGER)")
    pipeline.catch_up()

    assert pipeline.target.query("SELECT * FROM t") == [(8, 4)]
