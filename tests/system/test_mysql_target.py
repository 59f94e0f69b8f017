"""Load, apply, compare and repair with MySQL or MariaDB as the target."""

import random
import subprocess
import time

import pymysql
import pytest

from harness import run_strait, wait_until
from harness.mysql_cluster import mysql_program
from support.bank import Repeating
from support.steps import ITEMS, follows, started, stops, verify


@pytest.fixture
def pipeline(mysql_pipeline):
    return mysql_pipeline


def numbers(count):
    digits = "(" + " UNION ".join(f"SELECT {n} d" for n in range(10)) + ")"
    places = range(len(str(count - 1)))
    number = " + ".join(f"p{n}.d * {10**n}" for n in places)
    return (
        f"(SELECT {number} n FROM {', '.join(f'{digits} p{n}' for n in places)} HAVING n <"
        f" {count}) numbers"
    )


def test_a_like_server_gets_the_same_definitions(pipeline):
    started(
        pipeline,
        """CREATE TABLE `a``b` (id int AUTO_INCREMENT,
          `x,y` varchar(9) COLLATE utf8mb4_bin DEFAULT '),' COMMENT 'it''s',
          body text, n int, PRIMARY KEY (n, `x,y`), KEY (id), UNIQUE KEY part (body(5)),
          FULLTEXT (body),
          CONSTRAINT positive CHECK (n > 0)) CHARACTER SET latin1;
        CREATE TABLE child (n int, x varchar(9) COLLATE utf8mb4_bin,
          CONSTRAINT up FOREIGN KEY (n, x) REFERENCES `a``b` (n, `x,y`) ON DELETE CASCADE)""",
    )
    for table in ("`a``b`", "child"):
        source, target = (
            side.query(f"SHOW CREATE TABLE {table}")[0][1]
            for side in (pipeline.source, pipeline.target)
        )
        assert sorted(target.replace(",\n", "\n").splitlines()) == sorted(
            source.replace(",\n", "\n").splitlines()
        )


def test_a_parallel_load_under_writes_has_no_gap_and_no_overlap(pipeline):
    source = pipeline.source
    source.execute(
        f"""CREATE TABLE dense (id int PRIMARY KEY, v int);
        INSERT INTO dense SELECT n - 500, 0 FROM {numbers(130000)};
        CREATE TABLE words (k varchar(40) CHARACTER SET latin1, id bigint, PRIMARY KEY (k, id));
        INSERT INTO words SELECT concat(elt(id % 3 + 3, 'a', 'B', 'é', 'Z', '_'),
          md5(id % 999)), id FROM dense;
        CREATE TABLE hits (n int); ANALYZE TABLE dense, words"""
    )
    rng = random.Random(1)

    def write():
        source.execute(
            f"BEGIN; UPDATE dense SET v = v + 1 WHERE id = {rng.randrange(120000)};"
            " INSERT INTO hits VALUES (1); COMMIT"
        )

    with Repeating(write, pause=0), source.session() as idle:
        idle.execute("BEGIN; UPDATE dense SET v = 1 WHERE id = -1")
        pipeline.catch_up("--jobs", 3)
        idle.execute("COMMIT")
    assert source.value("SELECT count(*) FROM hits") > 0
    follows(pipeline, "DO 0")
    verify("compare", pipeline, "--latency", 0, exits=0)


def test_a_long_query_delays_the_snapshot_and_not_the_writers(pipeline):
    source = pipeline.source
    source.execute(ITEMS + "CREATE TABLE other (a int)")
    sleeping = (
        "SELECT id FROM information_schema.processlist WHERE info LIKE 'SELECT sleep%'"
        " AND time >= 1"
    )
    with Repeating(lambda: source.query("SELECT sleep(40) FROM items LIMIT 1"), pause=0.3):
        [(reader,)] = wait_until(lambda: source.query(sleeping), "the long query")
        strait = pipeline.start("--until-caught-up")
        strait.wait_for_stderr("long statement" if source.flavor == "mysql" else "caught up")
        source.execute("SET lock_wait_timeout = 1; UPDATE items SET stock = 0")
        source.execute(f"KILL {reader}")
    strait.wait()
    follows(pipeline, "DO 0")


def test_a_wait_for_a_named_lock_does_not_delay_the_snapshot(pipeline):
    source = pipeline.source
    waiting = "SELECT 1 FROM information_schema.processlist WHERE state = 'User lock' AND time >= 1"
    source.execute(ITEMS)
    with source.session() as leader:
        leader.execute("SELECT get_lock(database(), 0)")
        with Repeating(lambda: source.query("SELECT get_lock(database(), 100)"), pause=0.1):
            wait_until(lambda: source.query(waiting), "the standby")
            pipeline.catch_up(timeout=30)
            leader.execute("SELECT release_lock(database())")
    pipeline.assert_equal()


def test_a_table_cannot_be_emptied_under_the_snapshot(pipeline):
    pipeline.source.execute(ITEMS + "CREATE TABLE later (a int); INSERT INTO later VALUES (1)")
    strait = pipeline.start("--until-caught-up", "--jobs", 1, failpoint="load.after_create:1:pause")
    strait.wait_until_paused()
    pipeline.source.execute("INSERT INTO later VALUES (2)")
    with pytest.raises(pymysql.OperationalError, match="Lock wait timeout"):
        pipeline.source.execute("SET lock_wait_timeout = 1; TRUNCATE later")
    strait.resume()
    strait.wait()
    follows(pipeline, "TRUNCATE later; INSERT INTO later VALUES (3)")


def test_merged_changes_respect_unique_values_and_collations(pipeline):
    started(
        pipeline,
        """CREATE TABLE u (id int PRIMARY KEY, code char(1) UNIQUE, v int);
        INSERT INTO u VALUES (1, 'a', 0), (2, 'b', 0), (3, 'c', 0);
        CREATE TABLE ci (k varchar(5) COLLATE utf8mb3_general_ci PRIMARY KEY, v int);
        INSERT INTO ci VALUES ('a', 1);
        CREATE TABLE bag (s varchar(5) COLLATE utf8mb4_general_ci, f float);
        INSERT INTO bag VALUES ('a', 0.1), ('A', 0.1), ('a ', 0.1), ('A', 0.1);
        CREATE TABLE pair (a int, b int, v int, PRIMARY KEY (b, a));
        INSERT INTO pair VALUES (1, 2, 0), (2, 1, 0), (1, 1, 0), (2, 2, 0)""",
    )
    follows(
        pipeline,
        """UPDATE u SET code = 'x' WHERE id = 1; UPDATE u SET code = 'a' WHERE id = 2;
        UPDATE u SET code = 'b' WHERE id = 1;
        UPDATE u SET id = id + 1 ORDER BY id DESC;
        INSERT INTO u VALUES (1, 'z', 0), (9, 'y', 0); DELETE FROM u WHERE id = 9;
        DELETE FROM ci; INSERT INTO ci VALUES ('A', 2); UPDATE ci SET k = 'a ';
        DELETE FROM bag WHERE hex(s) = '41' LIMIT 1;
        UPDATE pair SET v = a; DELETE FROM pair WHERE a <> b""",
    )


def test_the_target_does_not_fill_in_values_of_its_own(pipeline):
    started(
        pipeline,
        """CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, v int,
          at timestamp NULL ON UPDATE current_timestamp);
        INSERT INTO t VALUES (0, 0, '2020-01-01'), (1, 0, '2020-01-01')""",
    )
    follows(pipeline, "UPDATE t SET v = 1, at = at")
    follows(pipeline, "SET binlog_row_image = MINIMAL; UPDATE t SET v = 2, at = at")
    pipeline.target.execute("UPDATE t SET v = 7, at = at")
    verify("repair", pipeline, "--home", pipeline.home, "--yes", exits=0)
    pipeline.assert_equal()


@pytest.mark.parametrize("change", ["UPDATE items SET stock = 0", "DELETE FROM items"])
def test_a_missing_row_stops_a_set_and_nothing_of_it_stays(pipeline, change):
    started(pipeline).target.execute("DELETE FROM items WHERE id = 2")
    pipeline.source.execute(change)

    stops(pipeline, "differs from the source")
    assert pipeline.target.query("SELECT stock FROM items ORDER BY id") == [(1,), (3,)]
    pipeline.target.execute("INSERT INTO items VALUES (2, 'two', 0)")
    follows(pipeline, "DO 0")


@pytest.mark.parametrize(
    ("column", "value", "why"),
    [
        ("varchar(3)", "abcd", "too-long"),
        ("varchar(3)", "abc  ", "too-long"),
        ("varchar(9) CHARACTER SET utf8mb3", "secret😀", "character"),
        ("varchar(9) CHARACTER SET latin1", "secretΩ", "Incorrect string value"),
        ("varchar(9) COLLATE utf8mb4_general_ci UNIQUE", "ONE", "Duplicate entry"),
    ],
)
def test_a_value_that_would_be_cut_or_collide_stops(pipeline, column, value, why):
    pipeline.target.execute(f"CREATE TABLE t (id int PRIMARY KEY, v {column})")
    started(
        pipeline,
        "CREATE TABLE t (id int PRIMARY KEY, v varchar(9)); INSERT INTO t VALUES (1, 'one')",
    )
    pipeline.source.execute("INSERT INTO t VALUES (2, %s)", value)

    assert value not in stops(pipeline, why)
    assert pipeline.target.query("SELECT * FROM t") == [(1, "one")]


def test_generated_columns_may_round(pipeline):
    started(
        pipeline,
        """CREATE TABLE t (id int PRIMARY KEY, net decimal(9,2), gross decimal(9,2) AS (net * 1.19),
          third decimal(9,2) AS (net / 7) STORED, at timestamp NULL,
          day date AS (date(at)) VIRTUAL);
        INSERT INTO t (id, net) VALUES (1, 9.99), (2, 1.01)""",
    )
    follows(pipeline, "UPDATE t SET net = net + 1; INSERT INTO t (id, net) VALUES (3, 0.01)")
    pipeline.target.execute("DELETE FROM t WHERE id = 1")
    verify("repair", pipeline, "--home", pipeline.home, "--yes", exits=0)
    pipeline.assert_equal()


@pytest.mark.parametrize(
    ("pair", "columns", "finding"),
    [
        ("mysql-mysql", "at timestamp NULL, day date AS (date(at)) STORED", "in UTC"),
        ("mariadb-mariadb", "v enum('👍', 'ok')", "emoji"),
        ("mariadb-mariadb", "v int DEFAULT nextval(s)", "from a sequence"),
        ("mariadb-postgresql", "xmin double", "PostgreSQL reserves"),
    ],
)
def test_check_names_columns_that_cannot_be_copied(pipeline_between, pair, columns, finding):
    pipeline = pipeline_between(pair)
    sequence = "CREATE SEQUENCE s;" if "nextval" in columns else ""
    pipeline.source.execute(f"{sequence} CREATE TABLE t ({columns})")
    checked = run_strait("check", pipeline.source.url, pipeline.target.url, check=False)
    assert finding in checked.stdout


def test_triggers_and_engines_that_cannot_be_undone_are_refused(pipeline):
    target = pipeline.target
    pipeline.source.execute(ITEMS)
    target.execute(
        "CREATE TABLE items (id int PRIMARY KEY, name varchar(20), stock int) ENGINE = MyISAM"
    )
    stops(pipeline, "cannot roll back", "ENGINE = InnoDB")
    trigger = "CREATE TRIGGER bump BEFORE INSERT ON items FOR EACH ROW"
    target.execute(f"ALTER TABLE items ENGINE = InnoDB; {trigger} SET new.stock = 99")
    stops(pipeline, "trigger bump", "@strait_apply")

    target.execute(
        f"DROP TRIGGER bump; {trigger} IF @strait_apply IS NULL THEN SET new.stock = 99; END IF"
    )
    follows(pipeline, "DO 0")
    follows(pipeline, "INSERT INTO items VALUES (4, 'four', 4)")


def test_a_lock_timeout_and_a_lost_connection_are_retried_whole(
    new_mysql_cluster, mysql_source, flavor, new_pipeline
):
    server = new_mysql_cluster(flavor, innodb_lock_wait_timeout=1, max_allowed_packet="1M")
    pipeline = started(
        new_pipeline(mysql_source, server.create_database()),
        ITEMS + "CREATE TABLE bag (v longtext)",
    )
    strait = pipeline.start_streaming()
    with pipeline.target.session() as holder:
        holder.execute("BEGIN; SELECT * FROM items FOR UPDATE")
        mysql_source.execute(
            "BEGIN; INSERT INTO bag VALUES ('once'); TRUNCATE bag; INSERT INTO bag VALUES ('x');"
            " UPDATE items SET stock = 0; COMMIT"
        )
        strait.wait_for_stderr("Lock wait timeout")
    pipeline.wait_until_equal()
    server.end_sessions(pipeline.target)
    mysql_source.execute(f"INSERT INTO bag SELECT repeat('y', 400000) FROM {numbers(10)}")
    pipeline.wait_until_equal()

    mysql_source.execute("INSERT INTO bag VALUES (repeat('z', 1100000))")
    assert "max_allowed_packet" in strait.wait(check=False).stderr


def test_removal_drops_the_state_tables(pipeline):
    started(pipeline).run("remove", "--yes")
    assert pipeline.target.query("SHOW TABLES") == [("items",)]


def test_a_database_is_neither_replicated_to_nor_compared_with_itself(mysql_source, new_pipeline):
    mysql_source.execute(ITEMS)
    stops(new_pipeline(mysql_source, mysql_source), "same database")
    assert run_strait("compare", mysql_source.url, mysql_source.url, check=False).returncode == 2


def test_compare_is_exact_where_the_server_is_not_and_its_script_repairs(pipeline, flavor):
    rows = """CREATE TABLE t (k varchar(5) COLLATE utf8mb4_general_ci PRIMARY KEY, s varchar(5),
          f float, big longtext);
        INSERT INTO t VALUES ('a', 'x', 1.0000001, ''), ('b', 'x', 1, ''), ('c', '', 1, ''),
          ('d', 'x', 1, repeat('z', 2000000)), ('e', 'x', 1, '\\r\\n;');
        CREATE TABLE bag (e enum('z', 'a')); INSERT INTO bag VALUES ('a'), ('a'), ('z');"""
    pipeline.source.execute(rows)
    pipeline.target.execute(
        rows
        + """UPDATE t SET f = 1 WHERE k = 'a'; UPDATE t SET s = 'X ' WHERE k = 'b';
        UPDATE t SET s = NULL WHERE k = 'c';
        UPDATE t SET big = concat(left(big, 1999999), 'y') WHERE k = 'd';
        UPDATE t SET k = 'E' WHERE k = 'e'; INSERT INTO bag VALUES ('a')"""
    )
    report = verify("compare", pipeline, "--latency", 0, exits=1)
    assert [report["t"][count] for count in ("changed", "missing", "extra")] == [4, 1, 1]
    assert report["bag"]["extra"] == 1

    urls = pipeline.source.url, pipeline.target.url
    script = run_strait(
        "repair", *urls, "--latency", 0, "--dry-run", "--results", pipeline.home, check=False
    ).stdout
    client = [
        mysql_program(flavor, flavor),
        "--no-defaults",
        "-h127.0.0.1",
        f"-P{pipeline.target.port}",
        "-uroot",
    ]
    subprocess.run([*client, pipeline.target.name], input=script.encode(), check=True)
    pipeline.assert_equal()


@pytest.mark.parametrize("pair", ["mysql-mariadb", "mariadb-postgresql", "postgresql-mysql"])
def test_compare_and_repair_beside_running_replication(pipeline_between, pair):
    pipeline = pipeline_between(pair)
    source, target = pipeline.source, pipeline.target
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES "
        + ", ".join(f"({n}, 0)" for n in range(500))
    )
    strait = pipeline.start_streaming()
    rng = random.Random(1)

    def write():
        row = rng.randrange(1, 50)
        source.execute(
            f"BEGIN; UPDATE t SET v = v + 1 WHERE id = 0; DELETE FROM t WHERE id = {row};"
            f" INSERT INTO t VALUES ({row}, {rng.randrange(99)}); COMMIT"
        )

    def hold_up():
        with target.session() as session:
            session.execute("BEGIN")
            session.execute("SELECT * FROM t WHERE id = 0 FOR UPDATE")
            time.sleep(0.1)

    with Repeating(write, pause=0.005), Repeating(hold_up, pause=0.05):
        reports = [verify("compare", pipeline, "--home", pipeline.home, exits=0) for _ in range(5)]
        assert any(report["t"]["in_sync"] for report in reports), "apply did not lag"
        target.execute(
            "UPDATE t SET v = 1 WHERE id BETWEEN 100 AND 119;"
            " DELETE FROM t WHERE id BETWEEN 200 AND 209"
        )
        found = verify("compare", pipeline, "--home", pipeline.home, exits=1)["t"]
        assert (found["changed"], found["missing"], found["extra"]) == (20, 10, 0)
        verify("repair", pipeline, "--home", pipeline.home, "--yes", exits=0)
    pipeline.wait_until_equal()
    strait.stop()
