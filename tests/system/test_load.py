"""The initial load: each row arrives once, whatever happens to the source meanwhile."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import wait_until

# Nearly empty pages make a table of few rows that is still copied in several parts.
LARGE = """
CREATE TABLE large (n int, note text) WITH (fillfactor = 10, autovacuum_enabled = off);
INSERT INTO large SELECT n / 2, 'row' FROM generate_series(1, 40000) n;
"""

FAMILY = """
CREATE TABLE child (id int PRIMARY KEY, parent int, sibling int REFERENCES child);
CREATE TABLE parent (id int PRIMARY KEY);
ALTER TABLE child ADD FOREIGN KEY (parent) REFERENCES parent ON DELETE CASCADE;
"""
FAMILY_ROWS = """
INSERT INTO parent VALUES (1), (2);
INSERT INTO child SELECT n, 1 + n % 2, NULL FROM generate_series(1, 10) n;
"""

SLOTS = "SELECT temporary FROM pg_replication_slots WHERE database = current_database()"
SNAPSHOT_HOLDERS = """
FROM pg_stat_activity WHERE datname = current_database() AND query LIKE '%pg_export_snapshot()%'
AND state = 'idle in transaction'"""


def paused_at(failpoint, pipeline, *flags):
    strait = pipeline.start("--until-caught-up", *flags, failpoint=f"load.{failpoint}:pause")
    strait.wait_until_paused()
    return strait


def finish(strait):
    strait.resume()
    return strait.wait()


def die_at(failpoint, pipeline, *flags):
    strait = pipeline.catch_up(*flags, failpoint=f"load.{failpoint}", check=False)
    assert strait.returncode < 0, strait


def refusal(pipeline, *flags):
    strait = pipeline.catch_up(*flags, check=False)
    assert strait.returncode == 1, strait
    return strait.stderr


def copied_tables(strait):
    return set(re.findall(r"loaded public\.(\w+): \d+ row", strait.stderr))


@pytest.fixture
def unprivileged(source, new_cluster, new_pipeline):
    """A pipeline whose target enforces foreign keys on Strait's writes."""
    admin = new_cluster().create_database()
    admin.execute(f"""
        CREATE USER plain PASSWORD 'pw'; GRANT CREATE ON DATABASE {admin.name} TO plain;
        GRANT CREATE ON SCHEMA public TO plain""")
    return new_pipeline(source, admin.as_user("plain", "pw"))


def test_changes_around_the_snapshot_arrive_once(pipeline):
    source = pipeline.source
    source.execute(f"{LARGE} CREATE TABLE keyed (id int PRIMARY KEY); INSERT INTO keyed VALUES (9)")
    strait = paused_at("after_part:1", pipeline, "--jobs", 2)

    source.execute("""
        UPDATE large SET note = repeat('moved', 50) WHERE n % 5000 = 1;
        DELETE FROM large WHERE n % 5000 = 2; INSERT INTO large VALUES (3, 'row');
        UPDATE keyed SET id = 1""")
    source.execute("VACUUM large")
    finish(strait)
    pipeline.catch_up()

    pipeline.assert_equal()


def test_parts_cover_a_table_whatever_its_keys_and_statistics(postgresql_pipeline):
    pipeline = postgresql_pipeline
    pipeline.source.execute("""
        CREATE EXTENSION citext;
        CREATE TABLE t (name citext, id bigint, UNIQUE (id, name))
          WITH (fillfactor = 10, autovacuum_enabled = off);
        ANALYZE t;
        INSERT INTO t VALUES ('a', 9223372036854775807), (NULL, NULL), ('B', -9223372036854775807);
        INSERT INTO t SELECT chr(65 + n % 2 * 32), n FROM generate_series(1, 40000) n""")

    finish(paused_at("after_part:3", pipeline, "--jobs", 3))

    pipeline.assert_equal()


def test_the_snapshot_waits_for_an_open_transaction_and_names_it(postgresql_pipeline):
    pipeline, source = postgresql_pipeline, postgresql_pipeline.source
    source.execute("CREATE TABLE t (n int)")
    pipeline.catch_up()

    with source.session() as session:
        session.execute("BEGIN; INSERT INTO t VALUES (1); SELECT pg_backend_pid()")
        blocker = f"process {session.fetchone()[0]}"
        strait = pipeline.start("--reload", "t")
        strait.wait_for_stderr(blocker)
        strait.stop()
        wait_until(lambda: source.query(SLOTS) == [(False,)], "the temporary slot to go")

        strait = pipeline.start("--until-caught-up")
        strait.wait_for_stderr(blocker)
        session.execute("COMMIT")

    assert copied_tables(strait.wait()) == {"t"}
    pipeline.assert_equal()


def test_a_commit_that_is_logged_but_not_yet_visible_is_not_lost(
    new_cluster, sqlite_target, new_pipeline
):
    cluster = new_cluster(synchronous_standby_names="absent", synchronous_commit="local")
    source = cluster.create_database()
    source.execute("CREATE TABLE t (n int)")
    pipeline = new_pipeline(source, sqlite_target)
    pipeline.catch_up()
    waiting = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'"

    with ThreadPoolExecutor() as pool:
        pool.submit(source.execute, "SET synchronous_commit = on; INSERT INTO t VALUES (1)")
        try:
            wait_until(lambda: source.query(f"SELECT {waiting}"), "the commit to wait")
            strait = pipeline.start("--until-caught-up", "--reload", "t")
            strait.wait_for_stderr("waiting for")
        finally:
            source.query(f"SELECT pg_cancel_backend(pid) {waiting}")

    strait.wait()
    assert sqlite_target.query("SELECT n FROM t") == [(1,)]


@pytest.mark.parametrize(
    "change",
    [
        "TRUNCATE t; INSERT INTO t VALUES (7, 8)",
        "ALTER TABLE t ALTER b TYPE int USING b + 1",
        "ALTER TABLE t RENAME a TO c; ALTER TABLE t RENAME b TO a; ALTER TABLE t RENAME c TO b",
    ],
)
def test_a_table_that_changes_under_the_snapshot_is_copied_from_a_new_one(sqlite_pipeline, change):
    pipeline = sqlite_pipeline
    pipeline.source.execute(f"{LARGE} CREATE TABLE t (a int, b int); INSERT INTO t VALUES (1, 2)")
    strait = paused_at("after_create:2", pipeline)

    pipeline.source.execute(change)
    strait.resume()

    printed = strait.wait(check=False).stderr
    assert "after the snapshot was taken" in printed
    assert printed.count("loaded public.large") == 1
    pipeline.assert_equal()
    if strait.returncode != 0:
        # Capture saw the ALTER in the catalog only after the new snapshot, and cannot date it.
        assert change.startswith("ALTER"), strait
        assert "no longer follows the source" in printed
        pipeline.catch_up("--reload", "t")
    pipeline.assert_equal()


def test_a_table_that_fails_does_not_undo_the_others(postgresql_pipeline):
    pipeline = postgresql_pipeline
    pipeline.source.execute(f"{LARGE} CREATE TABLE t (a int); INSERT INTO t VALUES (1)")
    strait = paused_at("after_create:2", pipeline, "--jobs", 8)

    pipeline.source.execute("TRUNCATE t")

    printed = finish(strait).stderr
    assert printed.index("loaded public.large") < printed.index("after the snapshot was taken")
    pipeline.assert_equal()


def test_the_snapshot_outlasts_timeouts_and_is_released_with_the_last_row(sqlite_pipeline):
    source = sqlite_pipeline.source
    source.execute(f"""
        CREATE TABLE t (n int); INSERT INTO t VALUES (1);
        ALTER DATABASE {source.name} SET idle_in_transaction_session_timeout = '50ms'""")
    strait = paused_at("after_create:1", sqlite_pipeline)

    held = f"SELECT {SNAPSHOT_HOLDERS} AND state_change < now() - interval '200 ms'"
    wait_until(lambda: source.query(held), "the timeout to pass")
    assert source.query(SLOTS) == [(False,)]
    assert "after the snapshot was taken" not in finish(strait).stderr

    strait = paused_at("after_copy:1", sqlite_pipeline, "--reload", "t")
    wait_until(lambda: not source.query(f"SELECT {SNAPSHOT_HOLDERS}"), "the snapshot to go")
    finish(strait)


def test_a_lost_snapshot_is_not_replaced_unnoticed(sqlite_pipeline):
    source = sqlite_pipeline.source
    source.execute("CREATE TABLE t (n int); INSERT INTO t VALUES (1)")
    strait = paused_at("after_create:1", sqlite_pipeline)

    assert source.value(f"SELECT pg_terminate_backend(pid, 10000) {SNAPSHOT_HOLDERS}")
    source.execute("INSERT INTO t VALUES (2)")

    assert "the session that held the snapshot ended" in finish(strait).stderr
    sqlite_pipeline.assert_equal()


def test_a_crash_redoes_only_the_unfinished_tables(pipeline):
    pipeline.source.execute(f"""{LARGE}
        CREATE TABLE small (n int); INSERT INTO small VALUES (1), (1)""")
    die_at("after_part:1", pipeline, "--jobs", 2)
    die_at("after_copy:1", pipeline, "--jobs", 1)

    # One transaction that is later than one table's snapshot and earlier than the other's.
    pipeline.source.execute("INSERT INTO large VALUES (1, 'new'); INSERT INTO small VALUES (1)")

    assert copied_tables(pipeline.catch_up()) <= {"small"}
    pipeline.assert_equal()


def test_status_shows_the_progress(sqlite_pipeline):
    pipeline = sqlite_pipeline
    pipeline.source.execute(f"{LARGE} ANALYZE; CREATE TABLE t (n int); INSERT INTO t VALUES (1)")
    strait = paused_at("after_create:2", pipeline)

    with pipeline.source.session() as session:
        session.execute("BEGIN; LOCK t")
        strait.resume()
        strait.wait_until(lambda: pipeline.status()["load"]["rows"] == 40000, "the first table")
        status = pipeline.status()

    assert status["phase"] == "loading"
    assert 40000 < status["load"]["estimated_rows"] < 41000
    assert "loaded public.large: 40000 rows" in strait.wait().stderr


def test_row_security_fails_the_load_rather_than_hide_rows(
    new_cluster, sqlite_target, new_pipeline
):
    admin = new_cluster().create_database()
    admin.execute(f"""
        CREATE USER owner REPLICATION PASSWORD 'pw'; GRANT CREATE ON DATABASE {admin.name} TO owner;
        CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2);
        ALTER TABLE t OWNER TO owner; CREATE POLICY few ON t USING (id = 1)""")
    pipeline = new_pipeline(admin.as_user("owner", "pw"), sqlite_target)
    strait = paused_at("after_create:1", pipeline)

    admin.execute("ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
    strait.resume()

    assert strait.wait(check=False).returncode == 1
    assert "row-level security" in strait.stderr
    admin.execute("ALTER USER owner BYPASSRLS")
    pipeline.catch_up()
    assert sqlite_target.query("SELECT id FROM t ORDER BY id") == [(1,), (2,)]


def test_inheritance_and_partitions_bring_each_row_once(pipeline):
    pipeline.source.execute("""
        CREATE TABLE base (id int PRIMARY KEY); CREATE TABLE heir (extra text) INHERITS (base);
        INSERT INTO base VALUES (1); INSERT INTO heir VALUES (1, 'x'), (2, 'y');

        CREATE TABLE events (day int, note text, PRIMARY KEY (day)) PARTITION BY RANGE (day);
        CREATE TABLE early PARTITION OF events FOR VALUES FROM (0) TO (10) PARTITION BY HASH (day);
        CREATE TABLE early0 PARTITION OF early FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE early1 PARTITION OF early FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        CREATE TABLE late (gone int, note text, day int NOT NULL); ALTER TABLE late DROP gone;
        ALTER TABLE events ATTACH PARTITION late DEFAULT;
        INSERT INTO events SELECT n, 'day ' || n FROM generate_series(1, 20) n;

        CREATE TABLE barren (n int) PARTITION BY LIST (n)""")
    strait = paused_at("after_create:1", pipeline)

    pipeline.source.execute(
        "UPDATE events SET day = 30 WHERE day = 1; DELETE FROM base WHERE id = 2"
    )
    assert copied_tables(finish(strait)) == {"base", "heir", "events", "barren"}
    pipeline.catch_up()

    pipeline.assert_equal()


def test_odd_names_and_values_survive(pipeline):
    pipeline.source.execute(r"""
        CREATE SCHEMA "S.p ace";
        CREATE TABLE "S.p ace"."a""b'; --{}" ("select" int PRIMARY KEY, "ü ""x\" text, "$1" bytea);
        CREATE INDEX "on "" USING" ON "S.p ace"."a""b'; --{}" (md5("ü ""x\"));
        CREATE TABLE "order" ("?" int REFERENCES "S.p ace"."a""b'; --{}", "N" bool, "é" char(3));
        CREATE TABLE a_name_of_the_greatest_length_that_postgresql_allows_0123456789 (
          id serial PRIMARY KEY, at timestamptz);
        INSERT INTO "S.p ace"."a""b'; --{}" VALUES
          (1, E'\t\n\r\b\f\013\\', '\x00ff5c'), (2, '\N', ''), (3, '', NULL), (4, '\.', '\x0a'),
          (5, repeat('long', 200000), NULL);
        INSERT INTO "order" VALUES (1, true, 'a'), (NULL, NULL, NULL), (2, false, '');
        INSERT INTO a_name_of_the_greatest_length_that_postgresql_allows_0123456789 (at)
        VALUES ('0044-03-15 BC'), ('infinity'), (now())""")

    assert "left out" not in pipeline.catch_up().stderr

    pipeline.assert_equal()


@pytest.mark.parametrize("names", [("shop.orders", "shop_orders"), ('"Orders"', "orders")])
def test_two_tables_with_one_name_on_the_target_are_refused(sqlite_pipeline, names):
    tables = "".join(f"CREATE TABLE {name} (n int);" for name in names)
    sqlite_pipeline.source.execute(f"CREATE SCHEMA shop; {tables}")

    printed = refusal(sqlite_pipeline)

    assert all(name.strip('"') in printed for name in names)
    sqlite_pipeline.catch_up("--exclude", f"public.{names[1]}")


def test_existing_rows_are_refused_until_the_user_chooses_to_replace_them(pipeline):
    pipeline.source.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
    pipeline.target.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2)")

    for _ in range(2):
        assert "--existing-rows" in refusal(pipeline)
        assert pipeline.target.value("SELECT count(*) FROM t") == 2

    pipeline.catch_up("--existing-rows", "replace")
    pipeline.assert_equal()


def test_kept_rows_are_neither_cleared_nor_copied_even_after_a_crash(pipeline):
    pipeline.source.execute("""
        CREATE TABLE t (id int PRIMARY KEY, side text); INSERT INTO t VALUES (1, 'source');
        CREATE TABLE missing (n int); INSERT INTO missing VALUES (1)""")
    pipeline.target.execute("""
        CREATE TABLE t (id int PRIMARY KEY, side text); INSERT INTO t VALUES (1, 'target')""")

    die_at("after_create:1", pipeline, "--existing-rows", "keep")
    pipeline.catch_up()
    pipeline.source.execute("INSERT INTO t VALUES (2, 'both')")
    pipeline.catch_up()

    assert pipeline.target.query("SELECT * FROM t ORDER BY id") == [(1, "target"), (2, "both")]
    pipeline.assert_equal("missing")
    pipeline.catch_up("--reload", "t")
    pipeline.assert_equal()


def test_reloading_a_parent_leaves_its_children_alone(pipeline):
    pipeline.source.execute(FAMILY + FAMILY_ROWS)
    pipeline.catch_up()
    pipeline.target.execute("INSERT INTO parent VALUES (99)")
    pipeline.source.execute("""
        DELETE FROM parent WHERE id = 1; INSERT INTO parent VALUES (3);
        INSERT INTO child VALUES (11, 3)""")

    assert copied_tables(pipeline.catch_up("--reload", "parent")) == {"parent"}

    pipeline.assert_equal()


def test_a_table_dropped_on_the_target_is_reloaded_with_the_keys_to_it(postgresql_pipeline):
    pipeline = postgresql_pipeline
    pipeline.source.execute(FAMILY + FAMILY_ROWS)
    pipeline.catch_up()
    pipeline.target.execute("DROP TABLE parent CASCADE")

    pipeline.catch_up("--reload", "parent")

    pipeline.assert_equal()
    assert pipeline.target.value("SELECT count(*) FROM pg_constraint WHERE contype = 'f'") == 2


def test_enforced_keys_get_parents_first_and_from_one_snapshot(unprivileged):
    pipeline = unprivileged
    pipeline.target.execute(FAMILY.replace("ON DELETE CASCADE", ""))
    pipeline.source.execute(f"""{FAMILY} ALTER TABLE child SET (fillfactor = 10);
        INSERT INTO parent VALUES (1);
        INSERT INTO child SELECT n, 1, 30001 - n FROM generate_series(1, 30000) n""")
    die_at("after_index:1", pipeline)

    pipeline.source.execute("INSERT INTO parent VALUES (2); INSERT INTO child VALUES (0, 2)")
    pipeline.catch_up("--jobs", 4)

    pipeline.assert_equal()


def test_tables_under_enforced_keys_are_reloaded_together(unprivileged):
    pipeline = unprivileged
    pipeline.source.execute(FAMILY + FAMILY_ROWS)
    pipeline.catch_up()
    pipeline.source.execute("INSERT INTO parent VALUES (3); INSERT INTO child VALUES (11, 3)")

    assert "--reload public.child" in refusal(pipeline, "--reload", "parent")

    pipeline.catch_up("--reload", "public.child")
    pipeline.assert_equal()


def test_a_cycle_of_enforced_keys_is_refused_before_any_row_is_cleared(unprivileged):
    pipeline = unprivileged
    schema = """
        CREATE TABLE a (id int PRIMARY KEY, b int);
        CREATE TABLE b (id int PRIMARY KEY, a int REFERENCES a);
        ALTER TABLE a ADD CONSTRAINT back FOREIGN KEY (b) REFERENCES b;"""
    pipeline.source.execute(f"""{schema}
        INSERT INTO a VALUES (1); INSERT INTO b VALUES (1, 1); UPDATE a SET b = 1""")
    pipeline.target.execute(f"{schema} INSERT INTO a VALUES (5)")

    assert "form a cycle" in refusal(pipeline, "--existing-rows", "replace")

    assert pipeline.target.query("SELECT id FROM a") == [(5,)]
    pipeline.target.execute("ALTER TABLE a DROP CONSTRAINT back")
    pipeline.catch_up()
    pipeline.assert_equal()


def test_a_value_that_does_not_fit_stops_the_load_until_the_column_is_mended(postgresql_pipeline):
    pipeline = postgresql_pipeline
    pipeline.source.execute(f"{LARGE} INSERT INTO large VALUES (1, 'confidential')")
    pipeline.target.execute("CREATE TABLE large (n int, note varchar(3))")

    printed = refusal(pipeline, "--jobs", 2)

    assert "public.large" in printed
    assert "confidential" not in printed
    pipeline.target.execute("ALTER TABLE large ALTER note TYPE text")
    pipeline.catch_up()
    pipeline.assert_equal()
