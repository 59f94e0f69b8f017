"""Compare and repair beside running replication, and on servers that allow little."""

import json
import time
from contextlib import contextmanager

import pytest

from harness import assert_equal, differences, run_strait, wait_until
from harness.pgbench import pgbench_running
from support.bank import Repeating

# A run that waited for this would time out.
NO_GUESSING = ("--latency", 3600)

# The workload keeps to the items up to 400, and to the events of those.
SHOP = """
CREATE TABLE items (id integer PRIMARY KEY, stock integer NOT NULL, note text);
CREATE TABLE events (item integer, note text);
CREATE INDEX ON events (item);
INSERT INTO items SELECT n, 0, CASE WHEN n % 2 = 0 THEN '' ELSE 'note' END
FROM generate_series(1, 3000) n WHERE n NOT BETWEEN 2801 AND 2999;
INSERT INTO events SELECT n, 'note' FROM generate_series(1, 1200) n, generate_series(1, 2);
"""

# Every transaction changes item 1 and the events of items 1 and 400, so these never rest.
TRADE = r"""
\set item random(2, 100)
\set passing random(101, 300)
BEGIN;
UPDATE items SET stock = stock + 1 WHERE id = 1;
UPDATE items SET stock = stock - 1 WHERE id = :item;
WITH gone AS (DELETE FROM items WHERE id = :passing RETURNING id)
  INSERT INTO items SELECT :passing, 0, NULL WHERE NOT EXISTS (SELECT FROM gone);
DELETE FROM events WHERE ctid = (SELECT ctid FROM events WHERE item = :item LIMIT 1);
INSERT INTO events VALUES (:passing, 'sold'), (:item, 'note');
UPDATE events SET note = md5(note) WHERE item = 1;
UPDATE events SET note = note WHERE item = 400;
COMMIT;
"""

DAMAGE = """
UPDATE items SET note = 'nota' WHERE id BETWEEN 1001 AND 1500 AND note = 'note';
UPDATE items SET note = NULL WHERE id BETWEEN 1001 AND 1500 AND note = '';
DELETE FROM items WHERE id BETWEEN 2001 AND 2200;
INSERT INTO items SELECT id + 2000, 0, '' FROM items WHERE id BETWEEN 801 AND 950;
DELETE FROM events WHERE item BETWEEN 1001 AND 1050;
INSERT INTO events SELECT DISTINCT item, note FROM events WHERE item BETWEEN 1101 AND 1150;
"""
DAMAGED = {"items": (200, 150, 500), "events": (100, 50, 0)}


@pytest.fixture
def run(tmp_path):
    """Runs compare or repair, requires its exit code, and returns its report."""

    def run(command, source, target, *flags, exits):
        common = "--json", "--results", tmp_path / "results"
        strait = run_strait(command, source.url, target.url, *common, *flags, check=False)
        allowed = [exits] if isinstance(exits, int) else exits
        assert strait.returncode in allowed, f"{strait!r}\n{strait.stdout[:4000]}"
        return json.loads(strait.stdout)

    return run


def counts(report, fields=("missing", "extra", "changed")):
    """Of the tables that have any."""
    return {
        table["source"].removeprefix("public."): tuple(table[field] for field in fields)
        for table in report["tables"]
        if any(table[field] for field in fields)
    }


def repairs(report):
    return counts(report, ("inserted", "deleted", "updated"))


@contextmanager
def trading(source, target, folder):
    """Keeps the shop busy, and keeps holding up whoever applies that to the target."""
    script = folder / "trade.pgbench"
    script.write_text(TRADE)
    lock = {
        "postgresql": "BEGIN; LOCK TABLE items IN EXCLUSIVE MODE",
        "sqlite": "BEGIN IMMEDIATE",
    }[target.engine]

    def hold_up():
        with target.session() as session:
            session.execute(lock)
            time.sleep(0.08)

    with pgbench_running(source, f"--file={script}", "--rate=150"), Repeating(hold_up, pause=0.06):
        wait_until(lambda: source.value("SELECT stock FROM items WHERE id = 1"), "the first trade")
        yield


@contextmanager
def subscription(source, target, tables, publication="shop"):
    source.execute(f"CREATE PUBLICATION {publication} FOR {tables}")
    name = f"{publication}_{target.name}"
    target.execute(
        f"CREATE SUBSCRIPTION {name} CONNECTION %s PUBLICATION {publication}", source.url
    )
    try:
        ready = "SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel"
        wait_until(lambda: target.value(ready), "the subscription's first copy")
        yield name
    finally:
        target.execute(f"DROP SUBSCRIPTION {name}")


@pytest.fixture
def subscriber(new_cluster):
    """By default, a subscription can wait five seconds for its worker."""
    return new_cluster(wal_retrieve_retry_interval="10ms").create_database()


def test_under_lagging_apply_no_run_is_misled_and_all_damage_is_repaired(pipeline, run, tmp_path):
    source, target = pipeline.source, pipeline.target
    source.execute(SHOP)
    replicating = pipeline.start_streaming()
    flags = "--home", pipeline.home, *NO_GUESSING

    with trading(source, target, tmp_path):
        reports = [run("compare", source, target, *flags, exits=0) for _ in range(20)]
        suspects = [counts(report, ["in_sync"]) for report in reports]
        assert sum(len(tables) == 2 for tables in suspects) >= 3, "apply did not lag"

        target.execute(DAMAGE)
        assert sum(map(sum, DAMAGED.values())) == 1000
        assert counts(run("compare", source, target, *flags, exits=1)) == DAMAGED
        assert repairs(run("repair", source, target, *flags, "--yes", exits=0)) == DAMAGED
        run("compare", source, target, *flags, exits=0)

    pipeline.wait_until_equal()
    assert "error" not in replicating.stop().stderr


def test_a_row_that_never_rests_is_found_and_repaired(pipeline, run, tmp_path):
    source, target = pipeline.source, pipeline.target
    source.execute(SHOP)
    replicating = pipeline.start_streaming()
    flags = "--home", pipeline.home, *NO_GUESSING
    # Apply writes whole rows, so only a copy that it does not find stays wrong.
    target.execute("INSERT INTO events VALUES (400, 'note')")

    with trading(source, target, tmp_path):
        assert counts(run("compare", source, target, *flags, exits=1)) == {"events": (0, 1, 0)}
        run("repair", source, target, *flags, "--yes", exits=0)

    pipeline.wait_until_equal()
    assert "error" not in replicating.stop().stderr


def test_changes_that_wait_in_the_trail_of_a_stopped_pipeline_are_not_repaired(
    postgresql_pipeline, run
):
    pipeline = postgresql_pipeline
    source, target = pipeline.source, pipeline.target
    source.execute(SHOP)
    replicating = pipeline.start_streaming()
    with target.session() as session:
        session.execute("BEGIN; LOCK TABLE items IN EXCLUSIVE MODE")
        source.execute("INSERT INTO items VALUES (5000, 0, 'on its way')")
        written = source.value("SELECT pg_current_wal_flush_lsn()")
        taken = "SELECT FROM pg_replication_slots WHERE database = %s AND confirmed_flush_lsn >= %s"
        wait_until(lambda: source.query(taken, source.name, written), "the slot to move on")
        replicating.stop()
    target.execute("DELETE FROM events WHERE item = 1")

    flags, fields = ("--yes", "--latency", 0), ("in_flight", "inserted")
    blind = run("repair", source, target, *flags, exits=2)
    assert counts(blind, fields) == {"items": (1, 0), "events": (1, 0)}
    with_trail = run("repair", source, target, *flags, "--home", pipeline.home, exits=2)
    assert counts(with_trail, fields) == {"items": (1, 0), "events": (0, 2)}
    pipeline.catch_up()
    pipeline.assert_equal()


def test_a_native_subscription_is_followed_and_survives_a_repair(source, subscriber, run, tmp_path):
    for database in source, subscriber:
        database.execute(SHOP)
    subscriber.execute("TRUNCATE items, events")
    source.execute("ALTER TABLE events REPLICA IDENTITY FULL")
    with subscription(source, subscriber, "ALL TABLES") as name:
        with trading(source, subscriber, tmp_path):
            # Without a trail, rows that never rest may stay undecided, but are never different.
            busy = run("compare", source, subscriber, *NO_GUESSING, "--retries", 2, exits=[0, 2])
            assert name in busy["confirmation"]
            assert counts(busy) == {}

            subscriber.execute(DAMAGE)
            flags = *NO_GUESSING, "--retries", 2, "--yes"
            assert repairs(run("repair", source, subscriber, *flags, exits=[0, 2])) == DAMAGED

        run("compare", source, subscriber, *NO_GUESSING, exits=0)
        assert_equal(source, subscriber)
        assert subscriber.value("SELECT count(pid) FROM pg_stat_subscription") == 1


def test_an_idle_or_disabled_subscription_costs_no_wait(source, subscriber, run):
    for database in source, subscriber:
        database.execute("CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY)")
    source.execute("INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)")
    subscriber.execute("CREATE ROLE auditor LOGIN PASSWORD 'x' IN ROLE pg_read_all_data")
    with subscription(source, subscriber, "ALL TABLES") as name:
        subscriber.execute("DELETE FROM a")
        for target in subscriber, subscriber.as_user("auditor", "x"):
            assert counts(run("compare", source, target, *NO_GUESSING, exits=1)) == {"a": (1, 0, 0)}

        subscriber.execute(f"ALTER SUBSCRIPTION {name} DISABLE")
        in_use = "SELECT FROM pg_replication_slots WHERE slot_name = %s AND active"
        wait_until(lambda: not source.query(in_use, name), "the worker to stop")
        source.execute("INSERT INTO b VALUES (2)")
        report = run("repair", source, subscriber, *NO_GUESSING, "--yes", exits=2)
        assert counts(report, ["inserted", "in_flight"]) == {"a": (1, 0), "b": (0, 1)}

        subscriber.execute(f"ALTER SUBSCRIPTION {name} ENABLE")
        wait_until(lambda: not differences(source, subscriber), "the backlog")


@pytest.fixture
def _row_filters(source):
    if int(source.value("SHOW server_version_num")) < 150000:
        pytest.skip("publications have row filters from PostgreSQL 15")


@pytest.mark.usefixtures("_row_filters")
def test_a_publication_s_row_filters_and_column_lists_are_followed(source, subscriber, run):
    for database in source, subscriber:
        database.execute("""
            CREATE TABLE people (id int PRIMARY KEY, name text, secret text);
            CREATE TABLE visits (id int PRIMARY KEY) PARTITION BY RANGE (id);
            CREATE TABLE early PARTITION OF visits FOR VALUES FROM (0) TO (50);
            CREATE TABLE late PARTITION OF visits DEFAULT
        """)
    source.execute("""
        INSERT INTO people SELECT n, 'name', 'secret' FROM generate_series(1, 100) n;
        INSERT INTO visits SELECT generate_series(1, 100)
    """)
    published = "TABLE people (id, name) WHERE (id > 50), early WHERE (id > 40), late"
    with subscription(source, subscriber, published):
        run("compare", source, subscriber, *NO_GUESSING, exits=0)

        subscriber.execute("DELETE FROM people WHERE id = 60; DELETE FROM visits WHERE id = 70")
        report = run("repair", source, subscriber, *NO_GUESSING, "--yes", exits=0)
        assert repairs(report) == {"people": (1, 0, 0), "visits": (1, 0, 0)}
        assert subscriber.query("SELECT count(*), count(secret) FROM people") == [(50, 0)]
        assert subscriber.value("SELECT count(*) FROM visits") == 60


def test_digests_in_the_databases_find_what_reading_every_row_finds(source, postgresql_target, run):
    target = postgresql_target
    target.execute("CREATE TYPE takes_another_number AS ENUM ()")
    for database in source, target:
        database.execute("""
            CREATE TYPE mood AS ENUM ('calm', 'cross');
            CREATE DOMAIN label AS text;
            CREATE TABLE t (id int, day date, a label, b text, mood mood, PRIMARY KEY (id, day));
            INSERT INTO t SELECT n, '2024-02-29', 'ab', 'c', 'calm' FROM generate_series(1, 5000) n;
            UPDATE t SET b = '' WHERE id = 2;
            UPDATE t SET b = repeat('x', 3000000) || 'a' WHERE id = 3;
            UPDATE t SET b = 'swapped' WHERE id = 4;
            ANALYZE t
        """)
    flags = "--latency", 0, "--range-rows", 1000, "--digests"
    equal = run("compare", source, target, *flags, "database", exits=0)
    assert counts(equal, ["rows", "target_rows", "in_sync"]) == {"t": (5000, 5000, 0)}

    target.execute("""
        UPDATE t SET a = 'a', b = 'bc' WHERE id = 1;
        UPDATE t SET b = NULL WHERE id = 2;
        UPDATE t SET b = repeat('x', 3000000) || 'b' WHERE id = 3;
        UPDATE t SET id = 0 WHERE id = 4; UPDATE t SET id = 4 WHERE id = 5;
        UPDATE t SET id = 5 WHERE id = 0;
        UPDATE t SET mood = 'cross' WHERE id IN (2500, 2501);
        UPDATE t SET id = 9000 WHERE id = 5000
    """)
    for place in "database", "strait":
        report = run("compare", source, target, *flags, place, exits=1)
        assert counts(report) == {"t": (1, 1, 7)}
        assert counts(report, ["rows", "target_rows"]) == {"t": (5000, 5000)}


def test_a_standby_is_compared_by_a_role_that_may_only_select(source, new_cluster, run):
    cluster = new_cluster()
    target = cluster.create_database()
    for database in source, target:
        database.execute(SHOP + "CREATE VIEW stocked AS SELECT id, note FROM items")
    target.execute(DAMAGE)
    target.execute("""
        CREATE ROLE auditor LOGIN PASSWORD 'x';
        GRANT SELECT ON items, stocked TO auditor;
        GRANT SELECT (item, note) ON events TO auditor
    """)
    cluster.stop()
    (cluster.data / "standby.signal").touch()
    cluster.start()
    standby = target.as_user("auditor", "x")
    flags = "--latency", 0.01, "--tables", "items,events,stocked", "--key", "stocked=id"

    expected = DAMAGED | {"stocked": DAMAGED["items"]}
    assert counts(run("compare", source, standby, *flags, exits=1)) == expected
    assert counts(run("compare", standby, source, *flags, exits=1)) == {
        table: (extra, missing, changed) for table, (missing, extra, changed) in expected.items()
    }
    assert repairs(run("repair", source, target, *flags, "--yes", exits=1)) == {}


def test_without_the_replica_role_triggers_and_cascades_are_refused(source, new_cluster, run):
    target = new_cluster().create_database()
    for database in source, target:
        database.execute("""
            CREATE TABLE plain (id int PRIMARY KEY);
            CREATE TABLE watched (id int PRIMARY KEY);
            CREATE TABLE parent (id int PRIMARY KEY);
            CREATE TABLE child (id int PRIMARY KEY REFERENCES parent ON DELETE CASCADE)
        """)
    target.execute("""
        INSERT INTO plain VALUES (1); INSERT INTO watched VALUES (1); INSERT INTO parent VALUES (1);
        CREATE FUNCTION object() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''ran''; END';
        CREATE TRIGGER object BEFORE DELETE ON watched EXECUTE FUNCTION object();
        CREATE ROLE mender LOGIN PASSWORD 'x' IN ROLE pg_read_all_data, pg_write_all_data
    """)
    flags = "--latency", 0, "--yes"

    report = run("repair", source, target.as_user("mender", "x"), *flags, exits=1)
    assert repairs(report) == {"plain": (0, 1, 0)}
    reasons = [reason for table in report["tables"] for reason in table["not_repaired_because"]]
    assert ["session_replication_role" in reason for reason in reasons] == [True, True]

    run("repair", source, target, *flags, exits=0)
    assert_equal(source, target)


@pytest.mark.usefixtures("_row_filters")
def test_two_subscriptions_that_each_carry_part_of_a_table_are_both_followed(
    source, subscriber, run
):
    for database in source, subscriber:
        database.execute("CREATE TABLE t (id int PRIMARY KEY)")
    source.execute("INSERT INTO t SELECT generate_series(1, 9)")
    with (
        subscription(source, subscriber, "TABLE t WHERE (id < 4)", "low"),
        subscription(source, subscriber, "TABLE t WHERE (id > 6)", "high"),
    ):
        subscriber.execute("DELETE FROM t WHERE id IN (1, 9)")
        report = run("repair", source, subscriber, *NO_GUESSING, "--yes", exits=0)
        assert repairs(report) == {"t": (2, 0, 0)}


def test_a_pipeline_s_table_that_was_replaced_on_the_source_is_not_passed_over(
    sqlite_pipeline, run
):
    source, target = sqlite_pipeline.source, sqlite_pipeline.target
    source.execute(SHOP)
    sqlite_pipeline.catch_up()
    source.execute("DROP TABLE events; CREATE TABLE events (item integer, note text)")
    report = run("compare", source, target, "--home", sqlite_pipeline.home, exits=2)
    assert [table["source"] for table in report["tables"] if table["error"]] == ["public.events"]


def test_a_table_outside_a_running_pipeline_goes_by_the_clock(sqlite_pipeline, run):
    source, target = sqlite_pipeline.source, sqlite_pipeline.target
    source.execute(SHOP)
    sqlite_pipeline.start_streaming("--tables", "items")
    target.execute("CREATE TABLE events (item integer, note text)")
    report = run("compare", source, target, "--latency", 0, exits=1)
    assert "in tables outside it after" in report["confirmation"]


def test_a_delta_by_column_does_not_hide_a_delete_from_the_next_by_the_trail(sqlite_pipeline, run):
    pipeline = sqlite_pipeline
    source, target = pipeline.source, pipeline.target
    source.execute(SHOP)
    pipeline.start_streaming("--tables", "items")
    compare = "compare", source, target, "--home", pipeline.home
    run(*compare, "--delta", exits=0)
    run(*compare, "--delta-column=id", exits=0)
    source.execute("DELETE FROM items WHERE id = 7")
    pipeline.wait_until_equal("items")
    target.execute("INSERT INTO items VALUES (7, 0, 'back')")

    assert run(*compare, "--delta-column=id", exits=0)["scope"] == "delta"
    assert counts(run(*compare, "--delta", exits=1)) == {"items": (0, 1, 0)}


def test_rows_that_come_and_go_unchanged_are_not_called_extra(sqlite_pipeline, run, tmp_path):
    source, target = sqlite_pipeline.source, sqlite_pipeline.target
    source.execute("CREATE TABLE t (id int PRIMARY KEY)")
    sqlite_pipeline.start_streaming()
    script = tmp_path / "flicker.pgbench"
    script.write_text("""
        WITH gone AS (DELETE FROM t WHERE random() < 0.5 RETURNING id)
        INSERT INTO t SELECT n FROM generate_series(1, 400) n
        WHERE random() < 0.5 AND n NOT IN (SELECT id FROM t)""")
    with pgbench_running(source, f"--file={script}", "--rate=300"):
        wait_until(lambda: target.value("SELECT count(*) FROM t"), "the first rows")
        for _ in range(10):
            run("compare", source, target, "--home", sqlite_pipeline.home, exits=0)
