"""What the binary log can hold, on the shared servers."""

import pytest

from harness import SqliteDatabase, wait_until
from support.definitions import without_ddl
from support.steps import ITEMS, follows, started, stops


@pytest.fixture
def pipeline(mysql_source, sqlite_target, new_pipeline):
    return new_pipeline(mysql_source, sqlite_target)


def stock(pipeline):
    return dict(pipeline.target.query("SELECT id, stock FROM items"))


def test_changes_keys_and_truncation_follow_while_streaming(pipeline):
    started(pipeline).start_streaming()
    pipeline.source.execute(
        """INSERT INTO items VALUES (4, 'gone', 4); TRUNCATE /* all */ TABLE `items`;
        INSERT INTO items VALUES (1, 'a', 1), (2, 'b', 2); FLUSH BINARY LOGS;
        UPDATE items SET id = id + 1 ORDER BY id DESC; REPLACE INTO items VALUES (2, NULL, 9);
        BEGIN; DELETE FROM items; ROLLBACK"""
    )
    pipeline.wait_until_equal()
    assert stock(pipeline) == {2: 9, 3: 2}
    wait_until(lambda: pipeline.status()["source_log"]["lost"] is False, "the state of the log")
    assert "before the source purges" in pipeline.started[-1].stop().stderr


@pytest.mark.parametrize("image", ["MINIMAL", "NOBLOB"])
def test_partial_images_take_defaults_and_leave_other_columns(pipeline, image):
    started(
        pipeline,
        """CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, n int NOT NULL DEFAULT 7, body text,
          s varchar(9) NOT NULL DEFAULT 'it''s é😀', f float NOT NULL DEFAULT 1.2345678,
          b binary(3) DEFAULT x'ff',
          e enum('x', 'y') NOT NULL DEFAULT 'y', bits bit(9) DEFAULT b'101',
          at datetime(3) DEFAULT '2020-01-01 00:00:00.5',
          changed timestamp(6) NULL DEFAULT current_timestamp(6));
        CREATE TABLE bag (a int, body text); INSERT INTO bag VALUES (1, 'x'), (1, 'x')""",
    )
    partial = f"SET binlog_row_image = {image};"
    follows(
        pipeline,
        partial + "INSERT INTO t (body) VALUES ('long'), (NULL); INSERT INTO t (n) VALUES (1)",
    )
    follows(
        pipeline,
        partial
        + "UPDATE t SET n = 5; UPDATE t SET id = 9 WHERE id = 1; DELETE FROM t WHERE id = 2",
    )
    follows(pipeline, partial + "UPDATE bag SET a = 2 LIMIT 1")
    follows(pipeline, "ALTER TABLE t ALTER n SET DEFAULT 8")
    follows(pipeline, partial + "INSERT INTO t (body) VALUES ('eight')")


def test_a_default_that_changed_unseen_is_not_guessed(pipeline):
    started(pipeline).source.execute(
        """ALTER TABLE items ALTER stock SET DEFAULT 8; SET binlog_row_image = MINIMAL;
        INSERT INTO items (id) VALUES (4); ALTER TABLE items ALTER stock SET DEFAULT 9"""
    )
    stops(pipeline, "lacks column stock", "--reload")


@pytest.mark.parametrize("flavor", ["mysql"])
def test_partial_json_changes_are_applied_to_the_old_document(pipeline):
    document = f'{{"a": 1, "list": [1, 2, 3], "pad": "{"x" * 200}", "k y": {{"z": null}}}}'
    started(
        pipeline,
        "CREATE TABLE t (id int PRIMARY KEY, other json, j json);"
        f" INSERT INTO t VALUES (1, '1', '{document}')",
    )
    partial = "SET binlog_row_value_options = PARTIAL_JSON;"
    for change in [
        "json_set(j, '$.a', 2)",
        "json_remove(j, '$.list[1]')",
        """json_replace(json_remove(j, '$.a'), '$."k y".z', true, '$.pad', 'short')""",
    ]:
        follows(pipeline, f"{partial} UPDATE t SET j = {change}")

    pipeline.source.execute(
        f"{partial} SET binlog_row_image = MINIMAL; UPDATE t SET j = json_set(j, '$.list[0]', 5)"
    )
    stops(pipeline, "PARTIAL_JSON")


def test_compressed_and_very_large_transactions_are_unpacked(
    new_mysql_cluster, flavor, sqlite_target, new_pipeline
):
    option = "binlog_transaction_compression" if flavor == "mysql" else "log_bin_compress"
    source = new_mysql_cluster(flavor, **{option: "ON"}).create_database()
    pipeline = started(
        new_pipeline(source, sqlite_target), "CREATE TABLE t (id int PRIMARY KEY, v longblob)"
    )
    follows(
        pipeline,
        "INSERT INTO t VALUES (1, repeat('ab', 9000000)), (2, repeat('c', 999));"
        " UPDATE t SET id = 3 WHERE id = 2",
    )
    follows(
        pipeline,
        f"TRUNCATE /* {'long ' * 99} */ t; INSERT INTO t VALUES (4, repeat('d', 999));"
        " DELETE FROM t",
    )

    source.execute(f"SET GLOBAL {option} = OFF; SET GLOBAL binlog_checksum = NONE")
    source.execute("INSERT INTO t VALUES (5, repeat('e', 17000000))")
    source.execute("SET GLOBAL binlog_checksum = CRC32")
    follows(pipeline, "INSERT INTO t VALUES (6, 'f')")


def test_xa_rows_are_held_until_commit_across_restarts_and_files(pipeline):
    source = started(pipeline).source
    for name, change in [("kept", "id = 1"), ("undone", "id = 2")]:
        source.execute(
            f"XA START '{name}'; UPDATE items SET stock = 50 WHERE {change}; XA END '{name}';"
            f" XA PREPARE '{name}'"
        )
    try:
        for count in (30, 31):
            source.execute(f"UPDATE items SET stock = {count} WHERE id = 3; FLUSH BINARY LOGS")
            source.execute(f"INSERT INTO items VALUES ({count}, 'once', 0)")
            pipeline.catch_up()
        assert stock(pipeline) == {1: 1, 2: 2, 3: 31, 30: 0, 31: 0}
    finally:
        source.execute("XA ROLLBACK 'undone'; XA COMMIT 'kept'")
    follows(
        pipeline,
        "XA START 'one'; DELETE FROM items WHERE id = 3; XA END 'one'; XA COMMIT 'one' ONE PHASE",
    )
    assert stock(pipeline)[1] == 50


def test_the_load_waits_for_a_transaction_that_was_prepared_before(pipeline):
    source = pipeline.source
    source.execute(
        ITEMS
        + "XA START 'early'; DELETE FROM items WHERE id = 1; XA END 'early'; XA PREPARE 'early'"
    )
    try:
        strait = pipeline.start("--until-caught-up")
        strait.wait_for_stderr("waiting for prepared XA")
    finally:
        source.execute("XA COMMIT 'early'")
    strait.wait()
    pipeline.assert_equal()


@pytest.mark.parametrize("flavor", ["mariadb"])
def test_rows_undone_beside_a_table_without_transactions_are_dropped(pipeline):
    pipeline.source.execute(ITEMS + "CREATE TABLE plain (a int) ENGINE = MyISAM")
    assert "ENGINE = InnoDB" in pipeline.catch_up().stderr
    follows(
        pipeline,
        """INSERT INTO plain VALUES (1); BEGIN; UPDATE items SET stock = 10 WHERE id = 1;
        SAVEPOINT `s p`;
        DELETE FROM items; INSERT INTO plain VALUES (2); ROLLBACK TO `s p`; COMMIT;
        BEGIN; DELETE FROM items; INSERT INTO plain VALUES (3); ROLLBACK""",
        "items",
    )


def test_one_statement_on_several_tables_and_reused_numbers_are_told_apart(
    pipeline, new_mysql_database, flavor
):
    other = new_mysql_database(flavor, "source")
    other.execute(ITEMS)
    started(
        pipeline,
        ITEMS
        + "CREATE TABLE twin (name text, id int PRIMARY KEY); INSERT INTO twin VALUES ('a', 1)",
    )
    other.execute(
        "DELETE FROM items WHERE id = 2; TRUNCATE items; INSERT INTO items VALUES (1, 'x', 0)"
    )
    follows(
        pipeline,
        f"""UPDATE items a, twin b, {other.name}.items c SET a.stock = 5, b.name = 'b',
          c.stock = 6 WHERE a.id = b.id;
        FLUSH TABLES; DELETE FROM twin; DROP TABLE {other.name}.items""",
    )


@pytest.mark.parametrize("follows_ddl", [False, True])
@pytest.mark.parametrize(
    ("statement", "why"),
    [
        ("SET binlog_format = STATEMENT; UPDATE items SET stock = 0", "binlog_format"),
        ("SET binlog_format = STATEMENT; UPDATE through SET stock = 0", "binlog_format"),
        ("ALTER TABLE items TRUNCATE PARTITION low", "partition"),
        ("ALTER TABLE items DROP PARTITION low", "partition"),
        ("ALTER TABLE items EXCHANGE PARTITION low WITH TABLE spare", "partition"),
        (
            "ALTER TABLE items DROP name; ALTER TABLE items ADD name varchar(20) AFTER id",
            "changed twice",
        ),
        ("SET sql_mode = ''; ALTER TABLE items MODIFY name varchar(2)", "strict mode"),
        ("RENAME TABLE items TO old, spare TO items", "renamed"),
        ("DROP TABLE items; CREATE TABLE items LIKE spare", "dropped"),
    ],
)
def test_changes_that_the_log_has_only_as_text_are_not_missed(
    pipeline, statement, why, follows_ddl
):
    flags = ["--tables", "items,other"]
    started(
        pipeline if follows_ddl else without_ddl(pipeline, *flags),
        ITEMS
        + """CREATE TABLE spare LIKE items; CREATE VIEW through AS SELECT * FROM items;
        CREATE TABLE other (a int);
        ALTER TABLE items PARTITION BY RANGE (id) (PARTITION low
          VALUES LESS THAN (2), PARTITION high VALUES LESS THAN MAXVALUE)""",
        *flags,
    )
    pipeline.source.execute(f"INSERT INTO items VALUES (4, 'before', 4); {statement}")

    if not follows_ddl or why == "binlog_format":
        stops(pipeline, why, "--reload", flags=flags)
        assert 4 in stock(pipeline)
        pipeline.target.execute("DROP TABLE items")
        flags += ["--reload", "items,other"]
    pipeline.catch_up(*flags)
    pipeline.assert_equal("items")


def test_alters_that_rewrite_values_lead_to_a_load(mysql_source, new_pipeline, tmp_path):
    cases = [
        ("decimal(10,4)", "1.2345", "MODIFY v decimal(10,2)"),
        ("decimal(10,2)", "1.23", "CHANGE v v numeric(12,4)"),
        ("datetime(6)", "'2024-01-01 00:00:00.4'", "MODIFY v datetime"),
        ("enum('new','done')", "'new'", "MODIFY v enum('NEW','DONE')"),
        ("set('a','b')", "'a,b'", "MODIFY v set('b','a','c')"),
        ("varchar(5)", "'a '", "MODIFY v char(5)"),
        ("float", "0.1", "MODIFY v double"),
        ("timestamp NULL", "NULL", "MODIFY v timestamp NOT NULL DEFAULT current_timestamp"),
        ("int NOT NULL UNIQUE", "0", "MODIFY v int NOT NULL AUTO_INCREMENT"),
        ("int", "NULL", "ADD CONSTRAINT PRIMARY KEY (v)"),
        ("int", "1", "ADD w datetime(6) NOT NULL DEFAULT current_timestamp(6)"),
    ]
    for n, (column, value, change) in enumerate(cases):
        if value == "NULL" and mysql_source.flavor == "mysql":
            continue  # It refuses these.
        flags = ["--tables", f"t{n}"]
        pipeline = new_pipeline(mysql_source, SqliteDatabase(tmp_path / f"{n}.db"))
        started(pipeline, f"CREATE TABLE t{n} (v {column}); INSERT t{n} VALUES ({value})", *flags)
        mode = "" if "PRIMARY" in change else "STRICT_ALL_TABLES"
        mysql_source.execute(f"SET sql_mode = '{mode}'; ALTER TABLE t{n} {change}")
        assert "is to be loaded afresh" in pipeline.catch_up().stderr, change
        pipeline.assert_equal(f"t{n}")


def test_alters_that_keep_values_need_no_reload(pipeline):
    started(
        pipeline,
        """CREATE TABLE t (engine int, n int, s varchar(5), e enum('a','c'), d decimal(5,2),
          at datetime, i smallint);
        INSERT INTO t VALUES (1, 2, 'a ', 'c', 1.5, '2024-01-01', 3)""",
    )
    follows(
        pipeline,
        """ALTER TABLE t MODIFY n integer COMMENT 'a';
        ALTER TABLE t CHANGE n n int(11) DEFAULT 3 AFTER engine;
        ALTER TABLE t MODIFY s text NOT NULL, MODIFY e enum('a','b','c'), MODIFY d decimal(9,2),
          MODIFY at datetime(3), MODIFY i bigint;
        SET sql_mode = ''; ALTER TABLE t MODIFY n int COMMENT 'b'; UPDATE t SET n = 4""",
    )


def test_harmless_statements_do_not_stop_it(pipeline, new_mysql_database, flavor):
    other = new_mysql_database(flavor, "source")
    other.execute(ITEMS)
    started(pipeline)
    other.execute("SET binlog_format = STATEMENT; UPDATE items SET stock = 0")
    follows(
        pipeline,
        """CREATE INDEX by_name ON items (name);
        ALTER TABLE items DROP INDEX by_name, COMMENT 'DROP PARTITION', ENGINE = InnoDB;
        OPTIMIZE TABLE items; ANALYZE TABLE items; CREATE TABLE copy AS SELECT * FROM items;
        DROP TABLE copy;
        CREATE TEMPORARY TABLE items (a int); TRUNCATE items; DROP TABLE items;
        UPDATE items SET stock = 4""",
    )


def test_rows_are_read_by_the_columns_of_their_time(pipeline):
    started(without_ddl(pipeline)).source.execute(
        """INSERT INTO items VALUES (4, 'old', 40); ALTER TABLE items DROP name, ADD price int;
        INSERT INTO items VALUES (5, 50, 500)"""
    )
    stops(pipeline, "column price (int) was added", "name was dropped")
    assert pipeline.target.query("SELECT name, stock FROM items WHERE id > 3") == [("old", 40)]

    pipeline.target.execute("ALTER TABLE items DROP name; ALTER TABLE items ADD price INTEGER")
    follows(pipeline, "UPDATE items SET price = 1")


def test_a_new_column_is_noticed_without_a_new_row(pipeline):
    strait = started(without_ddl(pipeline)).start_streaming()
    pipeline.source.execute("ALTER TABLE items ADD price int DEFAULT 5")
    assert "column price (int) was added" in strait.wait(check=False).stderr


def test_hidden_and_computed_columns_shift_no_others(mysql_pipeline, flavor):
    hidden = {
        "mysql": "SET sql_generate_invisible_primary_key = ON;"
        " CREATE TABLE u (body text, n int, KEY ((n + 1)))",
        "mariadb": "CREATE TABLE u (body text UNIQUE, n int);"
        " CREATE TABLE h (a int) WITH SYSTEM VERSIONING",
    }
    mysql_pipeline.source.execute(
        f"""CREATE TABLE t (id int PRIMARY KEY, v int AS (id + n) VIRTUAL,
          s int AS (n * 2) STORED, n int,
          secret int INVISIBLE); {hidden[flavor]}"""
    )
    assert ("system-versioned" in mysql_pipeline.catch_up().stderr) == (flavor == "mariadb")
    follows(
        mysql_pipeline,
        "INSERT INTO t (id, n, secret) VALUES (1, 2, 3), (2, 3, 4);"
        " INSERT INTO u VALUES ('a', 1), ('b', 2)",
    )
    follows(
        mysql_pipeline, "UPDATE t SET n = 9; UPDATE u SET n = 5; DELETE FROM u WHERE body = 'a'"
    )


FAMILY = """
CREATE TABLE parent (id int PRIMARY KEY, code int UNIQUE);
CREATE TABLE child (id int PRIMARY KEY, parent int, code int,
  CONSTRAINT by_id FOREIGN KEY (parent) REFERENCES parent (id) ON DELETE CASCADE ON UPDATE CASCADE,
  FOREIGN KEY (code) REFERENCES parent (code) ON DELETE SET NULL ON UPDATE SET NULL);
CREATE TABLE toy (child int, FOREIGN KEY (child) REFERENCES child (id) ON DELETE CASCADE);
CREATE TABLE tree (id int PRIMARY KEY, up int,
          FOREIGN KEY (up) REFERENCES tree (id) ON DELETE CASCADE);
INSERT INTO parent VALUES (1, 10), (2, 20), (3, 30), (4, 40), (5, 50);
INSERT INTO child VALUES (1, 1, 20), (2, 1, NULL), (3, 2, 10), (4, 3, 30), (5, 4, 40), (6, 5, 50);
INSERT INTO toy VALUES (1), (1), (3), (5); INSERT INTO tree
          VALUES (1, NULL), (2, 1), (3, 2), (4, NULL);
"""


@pytest.mark.parametrize(
    "pair", ["mysql-postgresql", "mariadb-sqlite", "mariadb-mariadb", "mysql-mysql"]
)
def test_cascades_that_the_log_omits_are_derived(pipeline_between, pair):
    pipeline = started(pipeline_between(pair), FAMILY)
    follows(
        pipeline,
        """INSERT INTO child VALUES (7, 1, 10); DELETE FROM parent WHERE id = 1;
        UPDATE parent SET id = 22 WHERE id = 2;
        UPDATE parent SET code = 33 WHERE id = 3; REPLACE INTO parent VALUES (4, 40);
        DELETE FROM tree WHERE id = 1;
        SET foreign_key_checks = 0; DELETE FROM parent WHERE id = 5""",
    )
    assert pipeline.target.query("SELECT id FROM child ORDER BY id") == [(3,), (4,), (6,)]

    strait = pipeline.start_streaming()
    pipeline.source.execute("ALTER TABLE child DROP FOREIGN KEY by_id")
    strait.wait_for_stderr("child is to be loaded afresh")
    pipeline.source.execute("DELETE FROM parent WHERE id = 22")
    strait.stop()
    follows(pipeline, "DELETE FROM parent WHERE id = 3")
    assert pipeline.target.query("SELECT id FROM child ORDER BY id") == [(3,), (4,), (6,)]


@pytest.mark.parametrize("pair", ["mysql-mariadb", "mariadb-postgresql", "mariadb-mariadb"])
def test_a_cascade_on_text_needs_the_same_collation(pipeline_between, pair):
    pipeline = pipeline_between(pair)
    tables = """CREATE TABLE p (k varchar(9) {0} PRIMARY KEY);
        CREATE TABLE c (id int PRIMARY KEY, k varchar(9) {0},
          FOREIGN KEY (k) REFERENCES p (k) ON DELETE CASCADE);"""
    blind = tables.format("COLLATE utf8mb4_general_ci")
    pipeline.source.execute(
        blind + "INSERT p VALUES ('abc'); INSERT c VALUES (1, 'ABC'), (2, 'abc')"
    )
    if pair == "mariadb-mariadb":
        pipeline.target.execute(tables.format("COLLATE utf8mb4_bin"))
    stops(pipeline, "loose-cascade=exact")

    if pipeline.target.engine == "mysql":
        pipeline.target.execute(
            "DROP TABLE IF EXISTS c, p;" + (blind if "mysql" in pair else " DO 0")
        )
        pipeline.catch_up()
        follows(pipeline, "DELETE FROM p")


def test_a_child_without_its_cascading_parent_is_refused(pipeline):
    pipeline.source.execute(FAMILY)
    stops(pipeline, "parent", flags=["--tables", "child"])


def test_two_pipelines_and_a_target_on_one_server_leave_each_other_alone(
    pipeline, new_mysql_database, new_pipeline, flavor
):
    beside = new_pipeline(pipeline.source, new_mysql_database(flavor, "source"))
    started(pipeline).start_streaming()
    beside.start_streaming()
    pipeline.source.execute("UPDATE items SET stock = 0")
    for each in (pipeline, beside):
        each.wait_until_equal()
        assert "cannot" not in each.started[-1].stop().stderr
