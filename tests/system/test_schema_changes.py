"""Schema changes on PostgreSQL arrive by themselves, in order with the rows."""

import pytest

from support.capture import assert_streamed, stream_eagerly
from support.definitions import assert_mirrored, column_names, loaded, reloads, table_names

TARGETS = ["postgresql", "sqlite", "mysql", "mariadb"]

TABLE = """
    CREATE TYPE mood AS ENUM ('glad', 'sad');
    CREATE TABLE t (id int PRIMARY KEY, a int, b int, m mood DEFAULT 'sad', s varchar(9));
    INSERT INTO t VALUES (1, 10, 100), (2, 20, 200);
    CREATE TABLE other (n int)
"""

# Each step is one transaction, and none needs a load.
IN_PLACE = [
    "INSERT INTO t VALUES (3); ALTER TABLE t ADD c int DEFAULT 5; "
    "INSERT INTO t (id, c) VALUES (4, 6)",
    "ALTER TABLE t ADD at timestamptz NOT NULL DEFAULT now(), ADD note text DEFAULT 'it''s \\ é'",
    "ALTER TABLE t ADD bytes bytea DEFAULT '\\x00ff', ADD flag boolean NOT NULL DEFAULT true",
    "ALTER TABLE t ADD x int; INSERT INTO t (id, x) VALUES (5, 1); ALTER TABLE t ADD y int",
    "INSERT INTO t (id, x) VALUES (6, 2); ALTER TABLE t DROP x; "
    "INSERT INTO t (id, y) VALUES (7, 3)",
    "ALTER TABLE t RENAME b TO was_b; UPDATE t SET was_b = 1 WHERE id = 1",
    "ALTER TABLE t DROP y, ADD y int; UPDATE t SET y = 9 WHERE id = 2",
    "ALTER TABLE t RENAME a TO z; ALTER TABLE t RENAME c TO a; ALTER TABLE t RENAME z TO c",
    "ALTER TABLE t ALTER c TYPE bigint, ALTER s TYPE varchar(99); "
    "UPDATE t SET c = 1e12, s = repeat('x', 50)",
    "ALTER TABLE t ALTER c SET NOT NULL, ALTER c SET DEFAULT 8, ALTER flag DROP NOT NULL; "
    "UPDATE t SET flag = NULL",
    "ALTER TABLE t ALTER note DROP DEFAULT, ADD CHECK (id > 0); CREATE INDEX ON t (a)",
    "UPDATE t SET y = id; CREATE UNIQUE INDEX by_y ON t (y)",
    "DROP INDEX by_y; UPDATE t SET y = 1",
    "ALTER TYPE mood ADD VALUE 'a much longer label' BEFORE 'sad'",
    "UPDATE t SET m = 'a much longer label' WHERE id = 1",
    """CREATE TABLE child (id serial PRIMARY KEY, t_id int REFERENCES t, m mood);
       INSERT INTO child (t_id, m) VALUES (1, 'glad'), (2, NULL)""",
    "ALTER TABLE t ALTER id TYPE bigint; ALTER TABLE child ALTER t_id TYPE bigint",
    "ALTER TABLE child DROP CONSTRAINT child_t_id_fkey; INSERT INTO child (t_id) VALUES (99)",
    "ALTER TABLE t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (id, c); INSERT INTO t (id) VALUES (1)",
    "UPDATE t SET a = 0 WHERE id = 1 AND c = 8; ALTER TABLE t DROP CONSTRAINT t_pkey",
    "DELETE FROM t WHERE id = 2; UPDATE t SET a = 77 WHERE id = 3",
    "INSERT INTO other VALUES (1); TRUNCATE other; INSERT INTO other VALUES (2)",
    """ALTER TABLE t RENAME TO swap; ALTER TABLE other RENAME TO t;
        ALTER TABLE swap RENAME TO other;
       INSERT INTO t VALUES (3); UPDATE other SET a = 4""",
    "DROP TABLE t; CREATE TABLE t (word text); INSERT INTO t VALUES ('again'); "
    "UPDATE t SET word = 'b'",
    """DO $$ BEGIN ALTER TABLE t ADD n int DEFAULT 1; INSERT INTO t VALUES ('in a block', 2);
       EXECUTE 'CREATE TABLE made (n int PRIMARY KEY)'; INSERT INTO made VALUES (1); END $$""",
    """CREATE TABLE "Odd ""name"".x" ("select" int PRIMARY KEY, "a b" text);
       INSERT INTO "Odd ""name"".x" VALUES (1, 'x');
           ALTER TABLE "Odd ""name"".x" RENAME "a b" TO "`'" """,
    "SAVEPOINT s; ALTER TABLE t DROP n; INSERT INTO t VALUES ('no'); ROLLBACK TO s; "
    "INSERT INTO t VALUES ('yes', 3)",
    "CREATE TEMP TABLE scratch (n int); CREATE VIEW v AS TABLE t; DROP TABLE child",
]

UNLOGGED = [
    "ALTER TABLE t ALTER a TYPE bigint USING a * 100",
    "ALTER TABLE t ALTER b TYPE text",
    "ALTER TABLE t ADD r float8 DEFAULT random(); INSERT INTO t (id) VALUES (3)",
    "ALTER TABLE t ADD n serial, DROP s; ALTER TABLE t RENAME a TO was_a",
    "ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'",
    "CREATE TABLE copied AS SELECT id, b FROM t; INSERT INTO copied VALUES (9, 'late')",
]

TREE = """
    CREATE TABLE t (id int {key}, note text) PARTITION BY RANGE (id);
    CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);
    CREATE TABLE high PARTITION OF t FOR VALUES FROM (10) TO (20);
    INSERT INTO t VALUES (1, 'low'), (11, 'high')
"""


@pytest.fixture(params=TARGETS)
def any_pipeline(request, pipeline_between):
    return pipeline_between(f"postgresql-{request.param}")


def commit(source, step):
    source.execute(f"BEGIN; {step}; COMMIT")


def test_ordinary_migrations_arrive_in_place(any_pipeline):
    pipeline = loaded(any_pipeline, TABLE)
    for step in IN_PLACE:
        commit(pipeline.source, step)
        print(step)
        pipeline.catch_up()
        assert_mirrored(pipeline)

    assert reloads(pipeline) == []
    assert all("loaded" not in strait.stderr for strait in pipeline.started[1:])


def test_a_backlog_of_migrations_arrives_as_of_each_change(any_pipeline):
    pipeline = loaded(any_pipeline, TABLE)
    for step in IN_PLACE:
        commit(pipeline.source, step)

    assert "loaded" not in pipeline.catch_up().stderr
    assert_mirrored(pipeline)


def test_values_that_the_log_lacks_come_by_a_load(any_pipeline):
    pipeline = loaded(any_pipeline, TABLE)
    for step in UNLOGGED:
        commit(pipeline.source, step)
        print(step)
        assert "loaded" in pipeline.catch_up().stderr
        assert_mirrored(pipeline)
        pipeline.source.execute("UPDATE t SET id = id + 10")

    assert set(reloads(pipeline)) == {"t"}


@pytest.mark.parametrize("key", ["PRIMARY KEY", "NOT NULL"])
def test_rows_that_come_or_go_with_a_partition_are_mirrored(pipeline, key):
    loaded(pipeline, TREE.format(key=key))
    pipeline.source.execute("""
        CREATE TABLE later PARTITION OF t FOR VALUES FROM (20) TO (30);
        INSERT INTO t VALUES (21, 'new'); UPDATE t SET note = note || '!';
            ALTER TABLE t ADD n int DEFAULT 4
    """)
    assert "loaded" not in pipeline.catch_up().stderr
    pipeline.assert_equal()
    for step in [
        "TRUNCATE low",
        "ALTER TABLE t DETACH PARTITION high",
        "DROP TABLE later",
        "ALTER TABLE t ATTACH PARTITION high FOR VALUES FROM (10) TO (20)",
    ]:
        pipeline.source.execute(step)
        pipeline.source.execute("INSERT INTO t SELECT count(*), 'after' FROM t WHERE id < 10")
        pipeline.catch_up()
        pipeline.assert_equal()
        assert table_names(pipeline.target) == table_names(pipeline.source)


def test_an_aborted_change_in_a_streamed_transaction_reaches_no_other(postgresql_pipeline):
    source = postgresql_pipeline.source
    stream_eagerly(source)
    pipeline = loaded(postgresql_pipeline, TABLE)
    pipeline.start_streaming()
    fill = "INSERT INTO t (id) SELECT generate_series({0}, {0} + 2999)".format
    for ending, first in [("ROLLBACK", 1000), ("COMMIT", 10000)]:
        source.execute(
            f"BEGIN; {fill(first)}; ALTER TABLE t DROP b; {fill(first + 3000)}; {ending}"
        )
        source.execute("UPDATE t SET a = a + 1 WHERE id = 1")
        pipeline.wait_until_equal()
        assert ("b" in column_names(pipeline.target, "t")) == (ending == "ROLLBACK")
    assert_streamed(source)


def test_schemas_are_created_renamed_and_found_by_any_search_path(postgresql_pipeline):
    pipeline = loaded(postgresql_pipeline, TABLE)
    for step in [
        "CREATE SCHEMA s; SET search_path = s; CREATE TABLE t (n int); INSERT INTO t VALUES (1)",
        "SET search_path = s, public; ALTER TABLE t ADD m mood DEFAULT 'glad'",
        "ALTER SCHEMA s RENAME TO r; INSERT INTO r.t VALUES (2)",
        "ALTER TABLE other SET SCHEMA r; INSERT INTO r.other VALUES (3)",
        "DROP TYPE mood CASCADE",
        "DROP SCHEMA r CASCADE",
    ]:
        commit(pipeline.source, step)
        pipeline.catch_up()
        assert_mirrored(pipeline)
    assert reloads(pipeline) == []


@pytest.mark.parametrize("choice", [(), ("--tables", "t,other"), ("--exclude", "t_*")])
@pytest.mark.parametrize("is_running", [True, False])
def test_an_online_schema_change_swaps_the_table(postgresql_pipeline, choice, is_running):
    pipeline = loaded(postgresql_pipeline, TABLE, *choice)
    if is_running:
        pipeline.start_streaming()
    for step in [
        "CREATE TABLE t_new (id int PRIMARY KEY, a text, extra int DEFAULT 3)",
        "INSERT INTO t_new SELECT id, a FROM t",
        "ALTER TABLE t RENAME TO t_old; ALTER TABLE t_new RENAME TO t",
        "INSERT INTO t VALUES (7, 'after')",
        "DROP TABLE t_old",
    ]:
        commit(pipeline.source, step)
    if is_running:
        pipeline.started[-1].stop()
    pipeline.catch_up()
    assert_mirrored(pipeline)


def test_a_table_renamed_into_the_choice_gets_its_earlier_rows(postgresql_pipeline):
    pipeline = loaded(postgresql_pipeline, TABLE, "--tables", "t*")
    strait = pipeline.start_streaming()
    pipeline.source.execute("INSERT INTO other VALUES (1)")
    pipeline.source.execute("ALTER TABLE other RENAME TO taken; INSERT INTO taken VALUES (2)")
    pipeline.source.execute("CREATE TABLE unwanted (n int); INSERT INTO unwanted VALUES (1)")

    pipeline.wait_until_equal("t", "taken")
    assert table_names(pipeline.target) == {"t", "taken"}
    assert strait.returncode is None


def test_the_triggers_never_make_a_statement_fail(postgresql_pipeline):
    pipeline = loaded(postgresql_pipeline, TABLE)
    source = pipeline.source
    schema = source.value("SELECT nspname FROM pg_namespace WHERE nspname LIKE '\\_strait\\_%'")
    with source.session() as holder:
        holder.execute(f"BEGIN; LOCK {schema}.shapes")
        source.execute("ALTER TABLE t ADD c int DEFAULT 3; CREATE TABLE unseen AS SELECT 1 n")
    source.execute(f"ALTER TABLE {schema}.rewrites ADD CHECK (false)")
    source.execute("ALTER TABLE t ALTER a TYPE int USING a + 1; INSERT INTO t VALUES (8)")

    pipeline.catch_up()
    assert_mirrored(pipeline)
    pipeline.run("remove", "--yes")
    assert source.query("SELECT FROM pg_event_trigger") == []
    assert source.query("SELECT FROM pg_namespace WHERE nspname = %s", schema) == []
    assert source.query("SELECT FROM pg_class WHERE relreplident = 'f'") == []


@pytest.fixture
def unprivileged(new_cluster, new_pipeline):
    """Neither role is a superuser, so there are no triggers, and the target checks foreign keys."""
    cluster = new_cluster()
    cluster.admin.execute("CREATE ROLE app LOGIN REPLICATION PASSWORD 'secret'")
    sides = [cluster.create_database(options="OWNER app").as_user("app", "secret") for _ in "st"]
    return new_pipeline(*sides)


def test_without_triggers_the_stream_itself_is_followed(unprivileged):
    pipeline = unprivileged
    pipeline.source.execute(TABLE)
    said = pipeline.catch_up().stderr
    assert "may not create event triggers" in said
    assert "indexes" in said
    for step, needs_load in [
        (
            "ALTER TABLE t ADD c int; INSERT INTO t (id, c) VALUES (3, 3); ALTER TABLE t ADD d int",
            False,
        ),
        ("ALTER TABLE t DROP b, ALTER s TYPE varchar(30); UPDATE t SET s = repeat('x', 20)", False),
        ("ALTER TABLE t ADD e int DEFAULT 5", True),
        ("ALTER TABLE t RENAME a TO f; UPDATE t SET c = 1", True),
        ("ALTER TABLE t ALTER c TYPE bigint USING c * 100", True),
        ("CREATE TABLE fresh (n int); INSERT INTO fresh VALUES (1)", True),
        (
            "ALTER TABLE other RENAME TO x; ALTER TABLE fresh RENAME TO other; "
            "ALTER TABLE x RENAME TO fresh",
            False,
        ),
        ("DROP TABLE fresh", False),
    ]:
        commit(pipeline.source, step)
        assert ("loaded" in pipeline.catch_up().stderr) == needs_load, step
        pipeline.assert_equal()
        assert table_names(pipeline.target) == table_names(pipeline.source)
        assert column_names(pipeline.target, "t") == column_names(pipeline.source, "t")


def test_tables_that_the_target_ties_together_are_reloaded_together(unprivileged):
    pipeline = loaded(unprivileged, f"{TABLE}; CREATE TABLE child (t_id int REFERENCES t)")
    pipeline.source.execute("ALTER TABLE t ADD r float8 DEFAULT random()")
    pipeline.catch_up()
    pipeline.source.execute("INSERT INTO t VALUES (3); INSERT INTO child VALUES (3)")
    pipeline.catch_up()

    assert sorted(reloads(pipeline)) == ["child", "t"]
    pipeline.assert_equal()
