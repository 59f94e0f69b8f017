"""Histories, journals and the files that feed them."""

import json
import random
import re
import time
from collections import Counter
from pathlib import Path

import pytest

from harness import run_strait
from harness.strait import REPOSITORY
from support.bank import Repeating
from support.definitions import add_to_apply, column_names, edit
from support.groups import ordered
from support.operating import assert_fails

PAIRS = ["postgresql-postgresql", "postgresql-sqlite", "postgresql-mysql", "mariadb-mariadb"]
on_each_pair = pytest.mark.parametrize("pipeline", PAIRS, indirect=True)
ORDERS = """CREATE TABLE orders (id int PRIMARY KEY, total int);
INSERT INTO orders VALUES (1, 10), (2, 20); CREATE TABLE notes (id int, total int)"""
FAMILY = """CREATE TABLE parent (id int PRIMARY KEY, n int);
CREATE TABLE child (id int PRIMARY KEY, parent int, FOREIGN KEY (parent) REFERENCES parent (id))"""


@pytest.fixture(params=["postgresql-postgresql"])
def pipeline(request, pipeline_between):
    return pipeline_between(request.param)


def as_of(target, table, scn, columns="id, total"):
    """By the manual's own queries: one for a table with a key, then one for a table without."""
    manual = (REPOSITORY / "docs/warehouse.md").read_text()
    query = re.findall(r"```sql\n(.*?):scn(.*?)```", manual, re.DOTALL)[table == "notes"]
    sql = ":scn".join(query).replace(":scn", str(scn)).replace("id, total", columns)
    rows = target.query(re.sub(r"\w+_history", f"{table}_history", sql).rstrip("; \n"))
    if table != "notes":
        return Counter(map(tuple, rows))
    return Counter({tuple(row[:-1]): row[-1] for row in rows})


def now_in(target):
    tables = "SELECT edw_scn FROM orders_history UNION SELECT edw_scn FROM notes_history"
    return target.value(f"SELECT max(edw_scn) FROM ({tables}) both_tables")


def history(target, columns="edw_trans_type, id, total"):
    order = "edw_scn, edw_row_rank, edw_trans_type, id"
    return [
        tuple(row) for row in target.query(f"SELECT {columns} FROM orders_history ORDER BY {order}")
    ]


@on_each_pair
def test_a_history_has_every_change_as_a_whole_row(pipeline):
    pipeline.source.execute(ORDERS)
    pipeline.catch_up("--history")
    pipeline.source.execute("""BEGIN; INSERT INTO orders VALUES (3, 30);
        UPDATE orders SET total = 31 WHERE id = 3; UPDATE orders SET id = 4 WHERE id = 3;
        DELETE FROM orders WHERE id = 4; COMMIT; TRUNCATE orders""")
    pipeline.catch_up()

    assert history(pipeline.target, "edw_trans_type, id, total, edw_row_rank") == [
        ("INSERT", 1, 10, 0),
        ("INSERT", 2, 20, 0),
        ("INSERT", 3, 30, 1),
        ("UPDATE", 3, 31, 2),
        ("DELETE", 3, 31, 3),
        ("INSERT", 4, 31, 3),
        ("DELETE", 4, 31, 4),
        ("TRUNCATE", None, None, 1),
    ]
    moments = [str(at) for (at,) in history(pipeline.target, "edw_commit_timestamp")]
    assert all(at.startswith(time.strftime("%Y-", time.gmtime())) for at in moments)
    pipeline.run("compare", pipeline.source.url, pipeline.target.url)


def random_change(rng):
    table = rng.choice(["orders", "notes"])
    key, other = rng.randrange(30), rng.randrange(10**6)
    return rng.choice(
        [f"DELETE FROM orders WHERE id = {key}; INSERT INTO orders VALUES ({key}, {other})"] * 9
        + [f"INSERT INTO notes VALUES ({key}, 0), ({key}, 0)"] * 9
        + [f"UPDATE {table} SET total = total + 1 WHERE id % 5 = {key % 5}"] * 9
        + [f"UPDATE {table} SET id = {other} WHERE id = {key}"] * 5
        + [f"DELETE FROM {table} WHERE id = {key}"] * 5
        + [f"TRUNCATE {table}"]
    )


@on_each_pair
def test_a_history_gives_the_source_at_each_moment_through_kills(pipeline):
    source, target = pipeline.source, pipeline.target
    rng = random.Random(1)
    source.execute(ORDERS)
    pipeline.start("--history", failpoint="load.after_part").wait(check=False)
    moments = []
    for number in range(6):
        pipeline.start("--reload", "orders,notes" if number == 3 else "")
        for _ in range(60):
            source.execute(f"BEGIN; {random_change(rng)}; {random_change(rng)}; COMMIT")
        pipeline.started[-1].kill()
        pipeline.catch_up()
        tables = {table: Counter(ordered(source, table)) for table in ("orders", "notes")}
        moments.append((now_in(target), tables))

    for scn, tables in moments:
        assert {table: as_of(target, table, scn) for table in tables} == tables


@pytest.mark.parametrize("pipeline", ["postgresql-sqlite", "mysql-postgresql"], indirect=True)
def test_a_reload_of_an_idle_table_counts_no_change_twice(pipeline):
    pipeline.source.execute(ORDERS)
    pipeline.catch_up("--history")
    pipeline.source.execute("INSERT INTO notes VALUES (1, 1)")
    pipeline.catch_up()
    for _ in range(2):
        pipeline.catch_up("--reload", "notes")

    assert as_of(pipeline.target, "notes", 2**62) == {(1, 1): 1}


def journal(pipeline, *arguments, **options):
    from_home = "--home", pipeline.home, "--json"
    return run_strait("journal", *arguments, *from_home, **options)


def view(target, table, subscriber, columns, prefix="JV$"):
    sql = f"SELECT JRN_FLAG, {columns} FROM {prefix}{table} WHERE JRN_SUBSCRIBER = '{subscriber}'"
    return sorted(map(tuple, target.query(sql)))


def window(pipeline, subscriber, table="orders", columns="id, total"):
    journal(pipeline, "extend")
    journal(pipeline, "lock", subscriber)
    rows = view(pipeline.target, table, subscriber, columns)
    journal(pipeline, "unlock", subscriber)
    return rows


@on_each_pair
def test_layers_follow_schema_changes(pipeline):
    source, target = pipeline.source, pipeline.target
    is_mysql = source.engine == "mysql"
    source.execute(ORDERS)
    pipeline.catch_up("--history", "--journal")
    journal(pipeline, "subscribe", "etl")
    for statement in [
        "ALTER TABLE orders ADD c int DEFAULT 5; INSERT INTO orders VALUES (3, 30, 6)",
        "ALTER TABLE orders RENAME COLUMN c TO d; ALTER TABLE orders ADD old int",
        "UPDATE orders SET old = 1; ALTER TABLE orders DROP old; ALTER TABLE orders ADD old int",
        "ALTER TABLE orders " + ("MODIFY d bigint" if is_mysql else "ALTER d TYPE bigint"),
        "UPDATE orders SET d = 1000000000000 WHERE id = 1; ALTER TABLE orders RENAME TO sales",
        "CREATE TABLE orders (id int PRIMARY KEY, total int); INSERT INTO orders VALUES (8, 0)",
        "UPDATE orders SET total = 1; DROP TABLE orders",
        "CREATE TABLE orders (id int PRIMARY KEY, total int); INSERT INTO orders VALUES (9, 0)",
    ]:
        source.execute(statement)
    pipeline.catch_up()

    pipeline.assert_equal()
    columns = "id, total, d, old"
    assert as_of(target, "sales", 2**62, columns) == Counter(ordered(source, "sales", columns))
    assert [kind for kind, *_ in history(target)] == ["INSERT", "UPDATE", "TRUNCATE", "INSERT"]
    assert window(pipeline, "etl", "sales", "id, d") == [("I", 1, 10**12), ("I", 2, 5), ("I", 3, 6)]


@pytest.mark.parametrize("pipeline", ["postgresql-postgresql", "postgresql-mysql"], indirect=True)
def test_tables_may_take_the_names_of_dropped_ones_and_of_their_own_layers(pipeline):
    source, target = pipeline.source, pipeline.target
    source.execute(ORDERS)
    pipeline.catch_up("--history", "--journal")
    journal(pipeline, "subscribe", "etl")
    source.execute("DROP TABLE orders; CREATE TABLE orders (id int PRIMARY KEY, total int)")
    pipeline.catch_up()
    assert window(pipeline, "etl") == [("D", 1, 10), ("D", 2, 20)]

    source.execute(
        "CREATE TABLE next (id int PRIMARY KEY, total int); INSERT INTO next VALUES (5, 5)"
    )
    source.execute("DROP TABLE orders; ALTER TABLE next RENAME TO orders")
    for old, new in ("orders", "orders_history"), ("orders_history", "orders"):
        source.execute(f"ALTER TABLE {old} RENAME TO {new}; UPDATE {new} SET total = total + 1")
        pipeline.catch_up()
        pipeline.assert_equal()
    assert history(target) == [("INSERT", 5, 5), ("UPDATE", 5, 6), ("UPDATE", 5, 7)]


def test_a_reload_that_is_cut_short_leaves_a_subscriber_no_stale_row(pipeline):
    pipeline.source.execute(
        "CREATE TABLE orders (id int PRIMARY KEY, total int); INSERT INTO orders VALUES (1, 1)"
    )
    pipeline.catch_up("--journal")
    journal(pipeline, "subscribe", "etl")
    for number, visit in (2, 1), (3, 2):
        pipeline.source.execute(f"INSERT INTO orders VALUES ({number}, 0)")
        pipeline.start(
            "--reload", "orders", "--jobs", 1, failpoint=f"load.after_part:{visit}"
        ).wait(check=False)
        pipeline.source.execute(f"DELETE FROM orders WHERE id = {number}")
        pipeline.catch_up()

        assert [row for row in window(pipeline, "etl") if row[0] == "I"] == [("I", 1, 1)]


def test_a_journal_keeps_its_views_and_its_set(pipeline):
    source, target = pipeline.source, pipeline.target
    source.execute(ORDERS)
    pipeline.catch_up("--journal")
    target.execute("CREATE VIEW mine AS TABLE JV$orders")
    source.execute("CREATE INDEX ON orders (total); UPDATE orders SET total = 0")
    pipeline.catch_up()
    pipeline.catch_up("--reload", "orders")
    target.execute("DROP VIEW mine")

    edit(pipeline, "apply", lambda text: text.replace("JOURNAL", "JOURNAL (sales)"))
    source.execute("UPDATE orders SET total = 1")
    assert_fails(pipeline.catch_up(check=False), "not in the set sales")
    pipeline.catch_up("--reload", "orders")
    source.execute("UPDATE orders SET total = 2")
    pipeline.catch_up()
    assert target.value("SELECT count(*) FROM J$orders") == 4


def test_a_layer_does_not_get_past_a_mask_by_a_wildcard(pipeline):
    for database in pipeline.source, pipeline.target:
        database.execute("CREATE TABLE orders (id int PRIMARY KEY, total int)")
    add_to_apply(pipeline, "MAP orders, TARGET orders, COLMAP (id = id, total = 0);")

    assert_fails(pipeline.catch_up("--history", check=False), "would get its rows as they are")


def test_values_that_change_unlogged_seed_the_layers_again(pipeline):
    source, target = pipeline.source, pipeline.target
    source.execute("""CREATE TABLE orders (id int PRIMARY KEY, total text);
        INSERT INTO orders VALUES (1, 'ten'), (2, '20'); CREATE TABLE notes (id int)""")
    pipeline.catch_up()
    pipeline.catch_up("--history", "--journal")
    journal(pipeline, "subscribe", "etl")
    source.execute("ALTER TABLE orders ALTER total TYPE int USING length(total)")
    source.execute("DELETE FROM orders WHERE id = 2")
    pipeline.catch_up()

    assert as_of(target, "orders", 2**62) == Counter([(1, 3)])
    (earlier,) = (name for name in column_names(target, "orders_history") if "dropped" in name)
    assert history(target, earlier)[:2] == [("ten",), ("20",)]
    assert window(pipeline, "etl", columns="id") == [("D", 2), ("I", 1)]


@on_each_pair
def test_a_journals_cycle(pipeline):
    source, target = pipeline.source, pipeline.target
    source.execute(ORDERS)
    pipeline.catch_up("--journal")
    journal(pipeline, "subscribe", "it's")
    journal(pipeline, "unsubscribe", "it's")
    journal(pipeline, "subscribe", "early")
    source.execute(
        "UPDATE orders SET total = 11 WHERE id = 1; UPDATE orders SET id = 3 WHERE id = 2"
    )
    source.execute("UPDATE orders SET total = 12 WHERE id = 1")
    pipeline.catch_up()
    journal(pipeline, "subscribe", "late")
    changes = [("D", 2, 20), ("I", 1, 12), ("I", 3, 20)]
    assert view(target, "orders", "early", "id, total", "JV$D") == changes
    assert view(target, "orders", "early", "id") == []

    journal(pipeline, "extend")
    journal(pipeline, "lock", "early")
    source.execute("TRUNCATE orders")
    pipeline.catch_up()
    journal(pipeline, "purge")
    assert window(pipeline, "early") == changes, "a job that failed reads the same again"

    emptied = [("D", 1, 12), ("D", 3, 20)]
    assert window(pipeline, "early") == emptied
    journal(pipeline, "purge")
    assert target.value("SELECT count(*) FROM J$orders") == 2
    assert window(pipeline, "late") == emptied
    state = json.loads(journal(pipeline, "purge").stdout)
    assert [each["consumed"] for each in state["subscribers"]] == [state["last"]] * 2
    assert target.value("SELECT count(*) FROM J$orders") == 0
    assert_fails(journal(pipeline, "lock", "nobody", check=False), "no subscriber nobody")
    assert_fails(journal(pipeline, "extend", "--set", "other", check=False), "no set")


class Subscriber:
    """Keeps its own copy of both tables from the windows alone."""

    def __init__(self, pipeline, name):
        self.pipeline = pipeline
        self.name = name
        self.tables = {"parent": {}, "child": {}}
        journal(pipeline, "subscribe", name)

    def consume(self):
        journal(self.pipeline, "extend")
        journal(self.pipeline, "lock", self.name)
        for table, column in ("parent", "n"), ("child", "parent"):
            for flag, id, value in view(self.pipeline.target, table, self.name, f"id, {column}"):
                self.tables[table][id] = value
                if flag == "D":
                    del self.tables[table][id]
        assert set(self.tables["child"].values()) <= self.tables["parent"].keys()
        journal(self.pipeline, "unlock", self.name)
        journal(self.pipeline, "purge")


@pytest.mark.parametrize("pipeline", ["postgresql-postgresql", "mysql-mariadb"], indirect=True)
def test_subscribers_at_different_speeds_see_every_key_and_no_orphan(pipeline):
    source = pipeline.source
    rng = random.Random(2)
    source.execute(FAMILY)
    pipeline.start_streaming("--journal")
    subscribers = [Subscriber(pipeline, name) for name in ("fast", "slow")]
    numbers = iter(range(1, 10**6))

    def write():
        new = next(numbers)
        old = rng.randint(1, new)
        source.execute(f"""INSERT INTO parent VALUES ({new}, 0);
            INSERT INTO child VALUES ({new}, {new});
            UPDATE child SET parent = {new} WHERE parent = {old};
            DELETE FROM parent WHERE id = {old} AND id <> {new};
            DELETE FROM child WHERE id = {old // 2};
            UPDATE parent SET n = n + 1 WHERE id = {old + 1}""")

    with Repeating(write, 0.002), Repeating(subscribers[0].consume, 0.01):
        for _ in range(4):
            time.sleep(1)
            pipeline.started[-1].kill()
            pipeline.start()
            subscribers[1].consume()
    pipeline.started[-1].kill()
    pipeline.catch_up()

    for subscriber in subscribers:
        subscriber.consume()
        assert subscriber.tables == {
            table: dict(ordered(source, table)) for table in subscriber.tables
        }
    assert len(subscribers[1].tables["child"]) > 20


def test_a_table_in_a_layers_way_is_left_alone(pipeline):
    pipeline.source.execute(ORDERS)
    pipeline.target.execute("CREATE TABLE orders_history (mine int)")

    assert_fails(pipeline.catch_up("--history", check=False), "orders_history", "another table")
    assert column_names(pipeline.target, "orders_history") == {"mine"}


@pytest.mark.parametrize("pair", ["postgresql-postgresql", "postgresql-sqlite", "mysql-mariadb"])
def test_generated_files_feed_all_layers_after_a_bulk_load(new_database, new_host, pair):
    source, target = map(new_database, pair.split("-"), ["source", "target"])
    source.execute(ORDERS)
    host = new_host()
    flags = ("--tables", "orders") if target.engine == "sqlite" else ()
    files = json.loads(host.run("warehouse", source.url, target.url, "--json", *flags).stdout)[
        "files"
    ]
    assert "AFTERCSN" in Path(files[-1]).read_text()
    assert "START" not in (host.home / "diroby/wh_set_up.oby").read_text()
    assert_fails(host.run("warehouse", source.url, target.url, check=False), "there already")

    host.shell("START MANAGER", "OBEY diroby/wh_set_up.oby", "OBEY diroby/wh_start_capture.oby")
    source.execute("INSERT INTO orders VALUES (3, 30)")
    if source.engine == "postgresql":
        csn = source.value("SELECT pg_current_wal_insert_lsn() - '0/0' - 1")
    else:
        csn = source.value("SELECT substring_index(@@gtid_executed, '-', -1)")
    target.execute("INSERT INTO orders VALUES (1, 10), (2, 20), (3, 30)")
    target.execute((host.home / "dirsql/wh_seed_history.sql").read_text())
    run_strait("journal", "subscribe", "etl", "--target", target.url)
    source.execute("UPDATE orders SET total = 31 WHERE id = 3")
    host.shell(f"START REPLICAT whapp, AFTERCSN {csn}")

    host.wait_until(lambda: (3, 31) in ordered(target, "orders"), "the update")
    assert history(target)[2:] == [("INSERT", 3, 30), ("UPDATE", 3, 31)]
    assert view(target, "orders", "etl", "id, total", "JV$D") == [("I", 3, 31)]
