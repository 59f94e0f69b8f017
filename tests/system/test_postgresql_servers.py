"""What differs between PostgreSQL's versions, and what stands between Strait and a server."""

import os
import shutil
import subprocess

import pytest

from harness import PostgresDatabase, postgres_program, run_strait
from harness.cluster import unprivileged
from support.capture import assert_reload_mends, assert_stops, stream_eagerly
from support.definitions import loaded
from support.intermediaries import Relay, pooler
from support.steps import follows

ONE_ROW = "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1)"


@pytest.fixture(params=["newest"])
def newest(postgresql_target, new_cluster, monkeypatch):
    """A server of the newest version. The target, which is there first, has the usual one."""
    monkeypatch.setenv("STRAIT_PG_BIN", os.environ["STRAIT_NEWEST_PG_BIN"])
    return new_cluster()


@pytest.fixture
def newest_source(newest):
    return newest.create_database()


def test_a_table_loaded_from_past_a_failovers_fork_is_not_trusted(
    newest, newest_source, postgresql_target, new_pipeline
):
    pipeline = new_pipeline(newest_source, postgresql_target)
    newest_source.execute(ONE_ROW)
    # Capture waits for a standby that is not there, and so stays before the fork. A load does not.
    newest.admin.execute("SELECT pg_create_physical_replication_slot('standby', true)")
    newest.restart(synchronized_standby_slots="standby")
    strait = pipeline.start(failpoint="setup.after_slot:1:pause")
    strait.wait_until_paused()
    newest.admin.execute("CHECKPOINT")
    standby = newest.directory / "standby"
    subprocess.run(["cp", "-a", newest.data, standby], check=True)
    newest_source.execute("INSERT INTO t VALUES (2, 2)")
    strait.resume()
    strait.wait_for_stderr("loaded public.t")
    strait.kill()

    newest.crash()
    newest.data = standby
    (standby / "standby.signal").touch()
    newest.start(synchronized_standby_slots="")
    newest.admin.execute("SELECT pg_promote()")

    assert_stops(pipeline, "a table was loaded as of", "--reload")
    assert_reload_mends(pipeline)


def test_an_infinite_interval_is_not_loaded_as_a_finite_one(
    newest_source, postgresql_target, new_pipeline
):
    newest_source.execute("CREATE TABLE t AS SELECT interval 'infinity' AS span")

    assert_stops(new_pipeline(newest_source, postgresql_target), "interval")


def test_a_virtual_column_never_makes_the_applications_updates_fail(
    newest_source, postgresql_target, new_pipeline
):
    source, virtual = newest_source, "twice int GENERATED ALWAYS AS (n * 2) VIRTUAL"
    source.execute(f"""
        CREATE TABLE whole (n int PRIMARY KEY, {virtual}); ALTER TABLE whole REPLICA IDENTITY FULL;
        CREATE TABLE keyed (n int PRIMARY KEY, {virtual}); CREATE TABLE keyless (n int)""")
    assert_stops(new_pipeline(source, postgresql_target), "virtual", flags=("--tables", "whole"))
    assert_stops(
        new_pipeline(source, postgresql_target), "virtual", flags=("--tables", "keyed", "--history")
    )
    pipeline = new_pipeline(source, postgresql_target)
    pipeline.catch_up("--tables", "keyless")

    source.execute(f"ALTER TABLE keyless ADD {virtual}; INSERT INTO keyless VALUES (1)")

    for table in "whole", "keyed", "keyless":
        source.execute(f"UPDATE {table} SET n = n + 1")
    assert_stops(pipeline, "virtual")


def test_a_table_published_under_an_open_writer_gets_its_later_changes(sqlite_pipeline):
    pipeline = loaded(
        sqlite_pipeline, ONE_ROW + "; CREATE TABLE first (n int)", "--tables", "first"
    )
    with pipeline.source.session() as writer:
        writer.execute("BEGIN; INSERT INTO t VALUES (2, 2)")
        strait = pipeline.start("--tables", "first,t")
        strait.wait_for_stderr("waiting for")
        writer.execute("INSERT INTO t VALUES (3, 3); COMMIT")
    pipeline.wait_for_phase("streaming")

    pipeline.source.execute("INSERT INTO t VALUES (4, 4)")

    pipeline.wait_until_equal(timeout=10)


@pytest.mark.parametrize("outcome", ["COMMIT", "ROLLBACK"])
def test_a_partition_attached_during_other_ddl_is_followed(postgresql_pipeline, outcome):
    source = postgresql_pipeline.source
    stream_eagerly(source)
    schema = """
        CREATE TYPE mood AS ENUM ('glad');
        CREATE TABLE t (id int PRIMARY KEY, m mood) PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);
        CREATE TABLE high (LIKE t); CREATE TABLE filler (n int); INSERT INTO t VALUES (1, 'glad')"""
    pipeline = loaded(postgresql_pipeline, schema, "--tables", "t,filler")
    with source.session() as slow:
        slow.execute("BEGIN; ALTER TYPE mood ADD VALUE 'calm'")
        if outcome == "ROLLBACK":  # The server sends a large transaction before its end.
            slow.execute("INSERT INTO filler SELECT generate_series(1, 3000)")
            pipeline.start_streaming()
        source.execute("ALTER TABLE t ATTACH PARTITION high FOR VALUES FROM (10) TO (20)")
        slow.execute(outcome)
    mood = "calm" if outcome == "COMMIT" else "glad"
    source.execute("INSERT INTO t VALUES (11, %s)", mood)

    if outcome == "COMMIT":
        pipeline.start_streaming()
    pipeline.wait_until_equal("t", timeout=10)


def test_old_rows_do_not_get_the_default_of_a_new_columns_domain(postgresql_pipeline):
    pipeline = loaded(postgresql_pipeline, ONE_ROW + "; CREATE DOMAIN five AS int DEFAULT 5")

    pipeline.source.execute("ALTER TABLE t ADD c five DEFAULT NULL")
    pipeline.catch_up()

    pipeline.assert_equal()


def test_names_that_the_server_would_cut_to_one_are_refused(postgresql_pipeline):
    pipeline, stem = postgresql_pipeline, "x" * 63
    pipeline.source.execute("CREATE TABLE a (n int); CREATE TABLE b (n int)")
    pipeline.start("--params-only").wait()
    [file] = (path for path in (pipeline.home / "dirprm").iterdir() if "MAP " in path.read_text())
    maps = "".join(f"MAP public.{name}, TARGET public.{stem}{name};\n" for name in "ab")
    file.write_text(file.read_text() + "\n" + maps)

    assert_stops(pipeline, "both go to")


def test_a_transaction_across_the_wraparound_of_ids_keeps_only_its_own_rows(
    new_cluster, sqlite_target, new_pipeline
):
    server = new_cluster(autovacuum="off")
    server.admin.execute("VACUUM FREEZE")
    server.stop()
    ids = "--epoch=7", f"--next-transaction-id={2**32 - 500}"
    subprocess.run(
        [postgres_program("pg_resetwal"), *ids, server.data], check=True, **unprivileged()
    )
    (server.data / "pg_xact/0FFF").write_bytes(bytes(256 << 10))
    shutil.chown(server.data / "pg_xact/0FFF", server.data.owner())
    server.start()
    pipeline = new_pipeline(server.create_database(), sqlite_target)
    stream_eagerly(pipeline.source)
    pipeline.source.execute(ONE_ROW)
    pipeline.start_streaming()
    epoch = "SELECT txid_current() >> 32"
    assert pipeline.source.value(epoch) == 7

    pipeline.source.execute("""
        DO $$ BEGIN FOR i IN 1..1000 LOOP BEGIN
          INSERT INTO t SELECT 10 * i + n, n FROM generate_series(0, 9) n;
          IF mod(i, 2) = 0 THEN RAISE 'undo'; END IF;
        EXCEPTION WHEN raise_exception THEN END; END LOOP; END $$
    """)

    assert pipeline.source.value(epoch) == 8
    pipeline.wait_until_equal()
    assert sqlite_target.value("SELECT count(*) FROM t") == 5001


def test_a_table_that_was_dropped_as_its_shape_was_recorded_stalls_nothing(sqlite_pipeline):
    pipeline, source = sqlite_pipeline, sqlite_pipeline.source
    source.execute(ONE_ROW + "; CREATE TABLE gone (id int PRIMARY KEY)")
    pipeline.catch_up()
    own = source.value("SELECT nspname FROM pg_namespace WHERE starts_with(nspname, '_strait_')")

    # What a load's set-up writes if the drop commits between two of its statements.
    source.execute(f"""
        CREATE TEMP TABLE known AS SELECT * FROM {own}.shapes WHERE relation = 'gone'::regclass;
        DROP TABLE gone;
        INSERT INTO {own}.shapes (relation, before, after, notes)
        SELECT relation, after, {own}.shape(relation), '{{loaded}}' FROM known;
        UPDATE t SET n = 2
    """)

    pipeline.catch_up(timeout=30)
    follows(pipeline, "UPDATE t SET n = 3", "t")


def test_a_commit_at_infinity_is_applied(sqlite_pipeline):
    pipeline = sqlite_pipeline
    pipeline.source.execute(ONE_ROW)
    pipeline.catch_up()
    with pipeline.source.session() as session:
        session.execute("SELECT pg_replication_origin_create(current_database())")
        session.execute("SELECT pg_replication_origin_session_setup(current_database())")
        session.execute(
            "SELECT pg_replication_origin_xact_setup('0/1', 'infinity'); UPDATE t SET n = 2"
        )

    pipeline.catch_up()

    pipeline.assert_equal()
    assert "9999-12-31" in run_strait("logdump", pipeline.home / "dirdat/aa").stdout


def test_a_silent_host_gives_way_to_the_next(source):
    source.execute(ONE_ROW)
    with Relay(source) as relay:
        relay.freeze()
        hosts = f"127.0.0.1:{relay.database.port},127.0.0.1:{source.port}"

        run_strait("check", f"postgresql://postgres@{hosts}/{source.name}?connect_timeout=1")


def test_a_crash_behind_a_pooler_is_ridden_out(source, new_cluster, new_pipeline):
    server = new_cluster()
    source.execute(ONE_ROW)
    with pooler(server.create_database(), "session") as pooled:
        pipeline = new_pipeline(source, pooled)
        strait = pipeline.start_streaming()
        server.crash()
        source.execute("INSERT INTO t VALUES (2, 2)")
        strait.wait_until(lambda: pipeline.status()["last_error"], "the fault")
        server.start()

        pipeline.target = PostgresDatabase(server.port, pooled.name)
        pipeline.wait_until_equal()


def test_a_server_that_is_a_standby_for_a_while_is_waited_for(new_cluster, new_pipeline):
    server = new_cluster()
    pipeline = new_pipeline(server.create_database(), server.create_database())
    pipeline.source.execute(ONE_ROW)
    strait = pipeline.start_streaming()
    server.stop()
    (server.data / "standby.signal").touch()
    server.start()
    strait.wait_for_stderr("the server is a standby")

    server.admin.execute("SELECT pg_promote()")
    pipeline.source.execute("INSERT INTO t VALUES (2, 2)")

    pipeline.wait_until_equal()
