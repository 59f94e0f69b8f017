"""Schema changes on MySQL and MariaDB arrive by themselves, in order with the rows."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import wait_until
from support.definitions import assert_mirrored, loaded, reloads, table_names

PAIRS = ["mysql-mysql", "mariadb-mariadb", "mysql-postgresql", "mariadb-sqlite", "mariadb-mysql"]

TABLE = """
    CREATE TABLE t (id int PRIMARY KEY, a int, b int, m enum('glad', 'sad') DEFAULT 'sad',
        s varchar(9));
    INSERT INTO t (id, a, b) VALUES (1, 10, 100), (2, 20, 200);
    CREATE TABLE other (n int)
"""

IN_PLACE = [
    "ALTER TABLE t ADD c int DEFAULT 5; INSERT INTO t (id, c) VALUES (3, 6)",
    "ALTER TABLE t ADD note varchar(20) NOT NULL DEFAULT 'it''s é' AFTER id, ADD zero int NOT NULL",
    "ALTER TABLE t DROP a, ADD x int; INSERT INTO t (id, x, zero) VALUES (4, 1, 1)",
    "ALTER TABLE t DROP x, ADD x int; UPDATE t SET x = 9 WHERE id = 2",
    "ALTER TABLE t RENAME COLUMN b TO was_b; UPDATE t SET was_b = 1 WHERE id = 1",
    "ALTER TABLE t CHANGE c z int DEFAULT 5; ALTER TABLE t CHANGE x c int, CHANGE z x int; "
    "UPDATE t SET c = 2",
    "ALTER TABLE t MODIFY c bigint, MODIFY s varchar(99); "
    "UPDATE t SET c = 1e12, s = repeat('x', 50)",
    "ALTER TABLE t MODIFY c bigint NOT NULL, ALTER zero SET DEFAULT 8, MODIFY note varchar(20); "
    "UPDATE t SET note = NULL",
    "UPDATE t SET x = id; CREATE UNIQUE INDEX by_x ON t (x); ALTER TABLE t ADD INDEX (c)",
    "DROP INDEX by_x ON t; UPDATE t SET x = 1",
    "ALTER TABLE t MODIFY m enum('glad', 'sad', 'a longer label') DEFAULT 'sad'; "
    "UPDATE t SET m = 3",
    """CREATE TABLE child (id int AUTO_INCREMENT PRIMARY KEY, t_id int,
        amount decimal(9,2) DEFAULT 1.5,
         CONSTRAINT to_t FOREIGN KEY (t_id) REFERENCES t (id));
       INSERT INTO child (t_id) VALUES (1), (2)""",
    "ALTER TABLE child DROP FOREIGN KEY to_t; INSERT INTO child (t_id) VALUES (99)",
    "ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (id, c); INSERT INTO t (id, c) VALUES (1, 8)",
    "INSERT INTO other VALUES (1); TRUNCATE other; INSERT INTO other VALUES (2)",
    "RENAME TABLE t TO swap, other TO t, swap TO other; INSERT INTO t VALUES (3); "
    "UPDATE other SET x = 4",
    "DROP TABLE t; CREATE TABLE t (word text); INSERT INTO t VALUES ('again')",
    "CREATE TABLE alike LIKE other; INSERT INTO alike SELECT * FROM other",
    "CREATE TABLE copied AS SELECT id, c FROM other",
    """SET sql_mode = 'ANSI_QUOTES'; /* a remark */ ALTER TABLE "t" /*!50100 ADD "select" int */;
       INSERT INTO t VALUES ('b', 1)""",
    "CREATE TEMPORARY TABLE scratch (n int); DROP TABLE child, alike",
]

UNLOGGED = [
    "ALTER TABLE t ADD at datetime(6) DEFAULT current_timestamp(6)",
    "ALTER TABLE t MODIFY m enum('sad', 'glad') DEFAULT 'sad', MODIFY a varchar(5)",
    "ALTER TABLE t CHANGE a b varchar(5), CHANGE b a int",
    "ALTER TABLE t ADD n int AUTO_INCREMENT UNIQUE",
    "UPDATE t SET s = 'é'; ALTER TABLE t CONVERT TO CHARACTER SET latin1",
]


@pytest.fixture(params=PAIRS)
def pipeline(request, pipeline_between):
    return pipeline_between(request.param)


def test_ordinary_migrations_arrive_in_place(pipeline):
    loaded(pipeline, TABLE)
    for step in IN_PLACE:
        pipeline.source.execute(step)
        print(step)
        assert "loaded" not in pipeline.catch_up().stderr
        assert_mirrored(pipeline)


def test_a_backlog_of_migrations_arrives_as_of_each_change(pipeline):
    loaded(pipeline, TABLE)
    for step in IN_PLACE:
        pipeline.source.execute(step)

    assert "loaded" not in pipeline.catch_up().stderr
    assert_mirrored(pipeline)


def test_a_column_that_gives_way_to_its_twin_loses_its_values(pipeline):
    loaded(pipeline, TABLE)
    for default in "", "DEFAULT 8":
        pipeline.source.execute(f"""
            ALTER TABLE t ADD y int; UPDATE t SET y = id; ALTER TABLE t DROP y, ADD y int {default}
        """)
        pipeline.catch_up()
        assert_mirrored(pipeline)
        pipeline.source.execute("ALTER TABLE t DROP y")


def test_values_that_the_log_lacks_come_by_a_load(pipeline):
    loaded(pipeline, TABLE)
    for step in UNLOGGED:
        pipeline.source.execute(step)
        print(step)
        pipeline.catch_up()
        assert_mirrored(pipeline)
        pipeline.source.execute("UPDATE t SET id = id + 10")

    assert reloads(pipeline) == ["t"] * len(UNLOGGED)


def test_rows_that_come_or_go_with_a_partition_are_mirrored(mysql_pipeline):
    pipeline = loaded(
        mysql_pipeline,
        """CREATE TABLE t (id int PRIMARY KEY) PARTITION BY RANGE (id) (PARTITION a VALUES LESS
            THAN (10),
             PARTITION b VALUES LESS THAN (20), PARTITION c VALUES LESS THAN (30));
           CREATE TABLE loose (id int PRIMARY KEY);
           INSERT INTO t VALUES (1), (11), (21); INSERT INTO loose VALUES (22)""",
    )
    for step in [
        "TRUNCATE PARTITION a",
        "DROP PARTITION b",
        "EXCHANGE PARTITION c WITH TABLE loose",
    ]:
        pipeline.source.execute(f"ALTER TABLE t {step}")
        pipeline.catch_up()
        pipeline.assert_equal()


@pytest.mark.parametrize("choice", [(), ("--tables", "t,other")])
def test_an_online_schema_change_swaps_the_table(mysql_pipeline, choice):
    pipeline = loaded(mysql_pipeline, TABLE, *choice)
    strait = pipeline.start_streaming()
    pipeline.source.execute("""
        CREATE TABLE _t_gho LIKE t; ALTER TABLE _t_gho DROP b, ADD extra int DEFAULT 3;
        INSERT INTO _t_gho (id, a) SELECT id, a FROM t;
        RENAME TABLE t TO _t_del, _t_gho TO t; INSERT INTO t (id) VALUES (7); DROP TABLE _t_del
    """)
    pipeline.wait_until_equal()
    strait.stop()
    pipeline.catch_up()
    assert_mirrored(pipeline)


@pytest.mark.parametrize(
    "change",
    [
        "ALTER TABLE t RENAME COLUMN a TO z; ALTER TABLE t RENAME COLUMN b TO a; "
        "ALTER TABLE t RENAME COLUMN z TO b",
        "RENAME TABLE t TO swap, other TO t, swap TO other",
        "ALTER TABLE t ADD c int DEFAULT 5",
    ],
)
def test_a_change_between_a_snapshot_and_its_first_read_counts_once(mysql_pipeline, change):
    source = mysql_pipeline.source
    source.execute(f"{TABLE}; INSERT INTO other VALUES (1)")
    strait = mysql_pipeline.start("--until-caught-up", failpoint="load.before_describe:1:pause")
    strait.wait_until_paused()
    source.execute(f"UPDATE t SET a = a + 1; {change}")
    strait.resume()
    strait.wait()
    mysql_pipeline.catch_up()
    assert_mirrored(mysql_pipeline)


def test_ddl_that_waits_for_a_load_does_not_hold_the_load_up_in_turn(mysql_pipeline):
    source, tables = mysql_pipeline.source, ("one", "two")
    digits = "(" + " UNION ".join(f"SELECT {n} n" for n in range(10)) + ")"
    for table in tables:
        source.execute(
            f"CREATE TABLE {table} AS SELECT a.n "
            f"FROM {digits} a, {digits} b, {digits} c, {digits} d"
        )
    strait = mysql_pipeline.start("--until-caught-up", failpoint="load.after_create:1:pause")
    strait.wait_until_paused()
    waiting = (
        "SELECT count(*) FROM information_schema.processlist WHERE state LIKE '%metadata lock'"
    )
    with ThreadPoolExecutor() as threads:
        changes = [threads.submit(source.execute, f"ALTER TABLE {t} ADD c int") for t in tables]
        wait_until(lambda: source.value(waiting + " AND id <> connection_id()") == 2, "the DDL")
        strait.resume()
        try:
            for change in changes:
                change.result(timeout=30)
        finally:
            strait.kill()
    mysql_pipeline.catch_up()
    assert_mirrored(mysql_pipeline)


def test_a_statement_goes_by_its_own_default_database(mysql_pipeline, new_mysql_database, flavor):
    pipeline = loaded(mysql_pipeline, TABLE)
    elsewhere = new_mysql_database(flavor, "source")
    elsewhere.execute(f"""
        CREATE TABLE t (n int); INSERT INTO t VALUES (1); ALTER TABLE t ADD foreign_column int;
        ALTER TABLE {pipeline.source.name}.t ADD ours int DEFAULT 1;
        RENAME TABLE t TO {pipeline.source.name}.arrived
    """)
    pipeline.catch_up()
    assert_mirrored(pipeline)
    assert table_names(pipeline.target) == {"t", "other", "arrived"}


def test_new_cascades_are_carried_out(pipeline_between, flavor):
    pipeline = loaded(pipeline_between(f"{flavor}-postgresql"), TABLE)
    for step in [
        """CREATE TABLE child (t_id int, FOREIGN KEY (t_id) REFERENCES t (id) ON DELETE CASCADE);
           INSERT INTO t (id) VALUES (3), (4), (5);
               INSERT INTO child VALUES (1), (2), (3), (4), (5)""",
        "DELETE FROM t WHERE id = 1",
        "RENAME TABLE t TO parent; DELETE FROM parent WHERE id = 2",
        "ALTER TABLE parent RENAME COLUMN id TO code; DELETE FROM parent WHERE code = 3",
        "ALTER TABLE child ADD n int; DELETE FROM parent WHERE code = 4",
    ]:
        pipeline.source.execute(step)
        pipeline.catch_up()
        pipeline.assert_equal()
