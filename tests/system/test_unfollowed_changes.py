"""Without the DDL parameter, a schema change stops apply and says so, unless it is harmless."""

import pytest

from support.capture import assert_reload_mends, assert_stops
from support.definitions import without_ddl

TABLE = """
    CREATE TYPE mood AS ENUM ('glad', 'sad');
    CREATE TABLE t (id int PRIMARY KEY, a int, b int, m mood DEFAULT 'sad', s varchar(9));
    INSERT INTO t VALUES (1, 10, 100)
"""

TREE = """
    CREATE TABLE t (id int {key}, note text) PARTITION BY RANGE (id);
    CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);
    CREATE TABLE high (gone int, note text, id int NOT NULL);
    ALTER TABLE high DROP gone;
    ALTER TABLE t ATTACH PARTITION high FOR VALUES FROM (10) TO (20);
    INSERT INTO t VALUES (1, 'low'), (11, 'high')
"""
RENAME_TWICE = "ALTER TABLE filled RENAME TO staged; ALTER TABLE staged RENAME TO filled"
NEW_PARTITION = "CREATE TABLE later PARTITION OF t FOR VALUES FROM (20) TO (30)"


def loaded(pipeline, schema):
    pipeline.source.execute(schema)
    without_ddl(pipeline).catch_up()
    return pipeline


@pytest.mark.parametrize(
    "change", ["ADD c int DEFAULT 7", "DROP b", "RENAME b TO c", "ALTER s TYPE varchar(20)"]
)
@pytest.mark.parametrize("rows_follow", [True, False])
def test_a_change_of_columns_waits_until_it_is_mirrored(postgresql_pipeline, change, rows_follow):
    pipeline = loaded(postgresql_pipeline, TABLE)
    pipeline.source.execute("INSERT INTO t VALUES (2, 20, 200)")
    pipeline.source.execute(f"ALTER TABLE t {change}")
    if rows_follow:
        pipeline.source.execute("INSERT INTO t VALUES (3, 30); UPDATE t SET a = 0")

    assert_stops(pipeline, "the schema of public.t changed")
    assert pipeline.target.query("SELECT id, a FROM t ORDER BY 1") == [(1, 10), (2, 20)]

    pipeline.target.execute(f"ALTER TABLE t {change}")
    pipeline.catch_up()
    pipeline.source.execute("INSERT INTO t VALUES (4, 40)")
    pipeline.catch_up()
    pipeline.assert_equal()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("ALTER TABLE t ALTER a TYPE int USING a + 1", "rewritten"),
        ("ALTER TABLE t ALTER a TYPE bigint USING a * 100", "rewritten"),
        ("ALTER TABLE t DROP b; ALTER TABLE t ADD b int", "replaced by another"),
        ("ALTER TABLE t ADD c float8 DEFAULT random()", "cannot compute"),
        ("ALTER TABLE t ADD c timestamptz DEFAULT now()", "cannot compute"),
        ("ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'", "enum"),
    ],
)
def test_a_change_of_values_without_rows_in_the_log_needs_a_reload(sqlite_pipeline, change, cause):
    pipeline = loaded(sqlite_pipeline, TABLE)
    pipeline.source.execute(change)

    assert_stops(pipeline, cause, "--reload public.t")
    pipeline.target.execute("DROP TABLE t")
    assert_reload_mends(pipeline, "public.t")


def test_changes_that_leave_the_rows_alone_stop_nothing(postgresql_pipeline):
    pipeline = loaded(postgresql_pipeline, TABLE)
    for change in [
        *("VACUUM FULL t", "CREATE INDEX ON t (a)", "ALTER TABLE t ALTER a SET NOT NULL"),
        *("TRUNCATE t", "ALTER TYPE mood ADD VALUE 'calm'", "ALTER TABLE t RENAME TO u"),
    ]:
        pipeline.source.execute(change)
        pipeline.catch_up()
    pipeline.source.execute("INSERT INTO u VALUES (5, 5, 5); ALTER TABLE u RENAME TO t")
    pipeline.catch_up()
    pipeline.assert_equal()


def test_a_dropped_table_stops_apply_after_its_last_rows(sqlite_pipeline):
    pipeline = loaded(sqlite_pipeline, f"{TABLE}; CREATE TABLE other (n int)")
    pipeline.source.execute("INSERT INTO t VALUES (2)")
    pipeline.source.execute("DROP TABLE t")

    assert_stops(pipeline, "dropped", "--exclude public.t")
    pipeline.source.execute("INSERT INTO other VALUES (1)")
    pipeline.catch_up("--exclude", "public.t")
    pipeline.catch_up("--exclude", "public.t")
    pipeline.assert_equal()
    assert pipeline.target.value("SELECT count(*) FROM t") == 2


@pytest.mark.parametrize("removal", ["DROP TABLE t", "ALTER TABLE t RENAME TO old"])
def test_a_table_replaced_under_its_name_needs_a_reload(sqlite_pipeline, removal):
    pipeline = loaded(sqlite_pipeline, "CREATE TABLE t AS SELECT 1 n; CREATE TABLE other (n int)")
    pipeline.source.execute(f"{removal}; CREATE TABLE t AS SELECT 2 n")

    assert_stops(pipeline, "another table has its name")
    assert_reload_mends(pipeline, "t")


@pytest.mark.parametrize("key", ["PRIMARY KEY", "NOT NULL"])
def test_partitions_arrive_as_one_table(pipeline, key):
    loaded(pipeline, TREE.format(key=key))
    source = pipeline.source
    source.execute("UPDATE t SET id = 13 - id, note = 'crossed'")
    source.execute(NEW_PARTITION)
    source.execute("""
        CREATE TABLE empty (LIKE t);
        ALTER TABLE t ATTACH PARTITION empty FOR VALUES FROM (30) TO (40)
    """)
    if key == "NOT NULL":
        pipeline.catch_up()
    source.execute("INSERT INTO t VALUES (21, 'new'), (31, 'new'); UPDATE t SET note = note || '!'")
    pipeline.catch_up()
    pipeline.assert_equal()

    source.execute("TRUNCATE t; INSERT INTO t VALUES (22, 'after')")
    pipeline.catch_up()
    pipeline.assert_equal()


@pytest.mark.parametrize(
    ("key", "steps"),
    [
        ("PRIMARY KEY", ["ALTER TABLE t DETACH PARTITION low"]),
        ("PRIMARY KEY", ["DROP TABLE low"]),
        ("PRIMARY KEY", ["TRUNCATE low"]),
        ("PRIMARY KEY", [NEW_PARTITION, "INSERT INTO t VALUES (21)", "DROP TABLE later"]),
        *[
            ("PRIMARY KEY", steps)
            for fill in ["CREATE TABLE filled (LIKE t); INSERT INTO filled VALUES (21)"]
            for attach in ["ALTER TABLE t ATTACH PARTITION filled FOR VALUES FROM (20) TO (30)"]
            for steps in (
                [fill, attach],
                [f"{fill}; {attach}"],
                [fill, f"{RENAME_TWICE}; {attach}"],
            )
        ],
        ("NOT NULL", [NEW_PARTITION, "INSERT INTO t VALUES (21)", "UPDATE later SET id = 22"]),
    ],
)
def test_rows_that_come_or_go_with_a_partition_need_a_reload(sqlite_pipeline, key, steps):
    pipeline = loaded(sqlite_pipeline, TREE.format(key=key))
    for step in steps:
        pipeline.source.execute(step)

    assert_stops(pipeline, "partition", "--reload public.t")
    pipeline.catch_up("--reload", "t", "--tables", "t")
    pipeline.source.execute("INSERT INTO t VALUES (12); UPDATE t SET note = 'after'")
    pipeline.catch_up()
    pipeline.assert_equal("t")


@pytest.mark.parametrize("still_replicated", [True, False])
def test_a_table_known_apart_that_becomes_a_partition_needs_a_reload(
    sqlite_pipeline, still_replicated
):
    pipeline = loaded(
        sqlite_pipeline, TREE.format(key="PRIMARY KEY") + "; CREATE TABLE known (LIKE t)"
    )
    if not still_replicated:
        pipeline.catch_up("--exclude", "known")
    pipeline.source.execute("ALTER TABLE t ATTACH PARTITION known FOR VALUES FROM (20) TO (30)")
    pipeline.source.execute("INSERT INTO t VALUES (21)")

    assert_stops(pipeline, "partition")
    pipeline.catch_up("--reload", "t", "--exclude", "known")
    pipeline.source.execute("INSERT INTO t VALUES (22)")
    pipeline.catch_up()
    pipeline.assert_equal()


def test_a_locked_table_is_not_called_caught_up_before_it_is_looked_at(sqlite_pipeline):
    pipeline = loaded(sqlite_pipeline, TABLE)
    pipeline.source.execute("ALTER TABLE t DROP CONSTRAINT t_pkey, ALTER a TYPE int USING a + 1")
    with pipeline.source.session() as holder:
        # This keeps the table, which now lacks a key, from being given its new identity.
        holder.execute("BEGIN; LOCK t IN ROW EXCLUSIVE MODE")
        strait = pipeline.start("--until-caught-up")
        strait.wait_for_stderr("catching up")
    assert "rewritten" in strait.wait(check=False).stderr


def test_a_table_dropped_during_its_load_ends_the_run(sqlite_pipeline):
    pipeline = without_ddl(sqlite_pipeline)
    pipeline.source.execute(f"{TABLE}; CREATE TABLE other (n int)")
    strait = pipeline.start("--until-caught-up", failpoint="setup.after_slot:1:pause")
    strait.wait_until_paused()
    pipeline.source.execute("DROP TABLE t")
    strait.resume()

    assert "cannot finish loading public.t" in strait.wait(check=False).stderr
    pipeline.catch_up()
    pipeline.assert_equal()
