"""Apply leaves the rows that the source has, however it merges and orders the changes."""

import itertools
import random
from contextlib import suppress

import psycopg2.errors
import pytest

from harness import wait_until
from support.samples import BLIND_COLLATION


def replicate(pipeline, schema, *transactions, target_schema=None):
    """Loads, and then applies the transactions as one backlog, which lets them merge."""
    pipeline.source.execute(schema)
    if target_schema:
        pipeline.target.execute(target_schema)
    pipeline.catch_up()
    for transaction in transactions:
        pipeline.source.execute(transaction)
    pipeline.catch_up()
    pipeline.assert_equal()


def replays(pipeline):
    return pipeline.status()["applied"]["replayed_batches"]


def test_changes_to_one_key_merge_into_their_net_effect(pipeline):
    replicate(
        pipeline,
        """CREATE TABLE t (id int PRIMARY KEY, n int);
           INSERT INTO t SELECT n, 0 FROM generate_series(1, 30) n""",
        "INSERT INTO t SELECT n, 0 FROM generate_series(31, 50) n",
        "UPDATE t SET n = n + 1",
        "DELETE FROM t WHERE id BETWEEN 21 AND 40",
        "INSERT INTO t SELECT n, 7 FROM generate_series(26, 35) n",
        "UPDATE t SET id = id + 100 WHERE id <= 10",
        "DELETE FROM t WHERE id > 105",
    )
    assert replays(pipeline) == 0


def test_rows_are_followed_through_their_keys(pipeline):
    replicate(
        pipeline,
        """CREATE TABLE t (id int PRIMARY KEY, was int);
           CREATE TABLE late (id int PRIMARY KEY DEFERRABLE, was int);
           INSERT INTO t SELECT n, n FROM generate_series(1, 9) n; INSERT INTO late TABLE t""",
        *(f"UPDATE t SET id = id + 1 WHERE id = {n}" for n in range(9, 0, -1)),
        "INSERT INTO t VALUES (1, 0)",
        "UPDATE late SET id = id + 1",
    )


def test_a_swap_of_unique_values_is_replayed_step_by_step(pipeline):
    replicate(
        pipeline,
        """CREATE TABLE t (id int PRIMARY KEY, u text UNIQUE);
           INSERT INTO t VALUES (1, 'a'), (2, 'b')""",
        """UPDATE t SET u = 'x' WHERE id = 1; UPDATE t SET u = 'a' WHERE id = 2;
           UPDATE t SET u = 'b' WHERE id = 1""",
    )
    assert replays(pipeline) == 1


def test_many_updates_that_hand_on_unique_values_cost_one_replay(pipeline):
    replicate(
        pipeline,
        """CREATE TABLE t (id int PRIMARY KEY, u int UNIQUE);
           INSERT INTO t SELECT n, n FROM generate_series(1, 3000) n""",
        """DO $$ BEGIN
             FOR n IN REVERSE 3000..1 LOOP UPDATE t SET u = u + 1 WHERE id = n; END LOOP;
           END $$""",
    )
    assert replays(pipeline) == 1


@pytest.mark.parametrize(
    "constraint",
    [
        "CREATE UNIQUE INDEX ON t (abs(u))",
        "CREATE UNIQUE INDEX ON t (u) WHERE id > 0",
        "ALTER TABLE t ADD EXCLUDE USING gist (int4range(u, u + 1) WITH &&)",
        "ALTER TABLE t ADD twice int GENERATED ALWAYS AS (2 * u) STORED UNIQUE",
    ],
)
def test_a_constraint_that_only_the_target_has_decides_the_order(postgresql_pipeline, constraint):
    table = "CREATE TABLE t (id int PRIMARY KEY, u int)"
    replicate(
        postgresql_pipeline,
        f"{table}; INSERT INTO t SELECT n, n FROM generate_series(1, 9) n",
        *(f"UPDATE t SET u = u + 1 WHERE id = {n}" for n in range(9, 0, -1)),
        target_schema=f"{table}; {constraint}",
    )
    assert replays(postgresql_pipeline) == 0


def test_keys_that_are_equal_but_not_the_same_replace_each_other(postgresql_pipeline):
    types = f"""CREATE SCHEMA extras; CREATE EXTENSION citext SCHEMA extras; {BLIND_COLLATION}
        CREATE TABLE t (a text COLLATE blind, b numeric, c extras.citext, d float8, n int,
                        PRIMARY KEY (a, b, c, d));"""
    replicate(
        postgresql_pipeline,
        types + "INSERT INTO t VALUES ('a', 1.0, 'c', 0, 0)",
        "DELETE FROM t; INSERT INTO t VALUES ('A', 1.00, 'C', '-0', 1)",
        "UPDATE t SET n = 2",
        "UPDATE t SET a = 'a', b = 1",
        target_schema=types,
    )
    assert replays(postgresql_pipeline) == 0


def test_a_large_value_that_the_log_leaves_out_is_kept(pipeline):
    replicate(
        pipeline,
        """CREATE TABLE t (id int PRIMARY KEY, n int, big text);
           ALTER TABLE t ALTER big SET STORAGE EXTERNAL;
           INSERT INTO t SELECT n, 0, repeat(n::text, 9000) FROM generate_series(1, 9) n""",
        "INSERT INTO t SELECT n, 0, repeat(n::text, 90000) FROM generate_series(10, 19) n",
        "UPDATE t SET n = 2",
        "UPDATE t SET id = id + 100 WHERE id % 2 = 0",
        "UPDATE t SET big = NULL WHERE id % 3 = 0",
    )


def test_one_of_several_equal_rows_changes(pipeline):
    replicate(
        pipeline,
        """CREATE TABLE t (a int UNIQUE, b json);
           CREATE TABLE parts (a int, b text) PARTITION BY LIST (a);
           CREATE TABLE part1 PARTITION OF parts FOR VALUES IN (1);
           CREATE TABLE part2 PARTITION OF parts DEFAULT;
           INSERT INTO t SELECT NULL, '{}' FROM generate_series(1, 4);
           INSERT INTO parts SELECT a, NULL FROM generate_series(1, 2) a, generate_series(1, 3)""",
        "DELETE FROM t WHERE ctid = '(0,2)'",
        "UPDATE t SET a = 1 WHERE ctid = '(0,3)'",
        "DELETE FROM part2 WHERE ctid = '(0,1)'",
        "UPDATE parts SET a = 2 WHERE a = 1 AND ctid = '(0,2)'",
    )


def test_a_partitioned_target_changes_one_row_and_moves_rows(postgresql_pipeline):
    """The first rows of two partitions have the same ctid."""
    partitioned = """
        CREATE TABLE {0} (a int {1}, b int) PARTITION BY RANGE (a);
        CREATE TABLE {0}_low PARTITION OF {0} FOR VALUES FROM (0) TO (10);
        CREATE TABLE {0}_high PARTITION OF {0} DEFAULT;"""
    replicate(
        postgresql_pipeline,
        """CREATE TABLE keyed (a int PRIMARY KEY, b int); CREATE TABLE keyless (a int, b int);
           INSERT INTO keyed SELECT n, 0 FROM generate_series(0, 19) n;
           INSERT INTO keyless TABLE keyed""",
        *(f"DELETE FROM {t} WHERE a = 0" for t in ("keyed", "keyless")),
        *(f"UPDATE {t} SET a = a + 100 WHERE a < 6" for t in ("keyed", "keyless")),
        target_schema=partitioned.format("keyed", "PRIMARY KEY")
        + partitioned.format("keyless", ""),
    )


def test_tables_that_inherit_from_a_target_table_are_left_alone(postgresql_pipeline):
    table = "CREATE TABLE t (id int PRIMARY KEY, n int);"
    replicate(
        postgresql_pipeline,
        table + "INSERT INTO t SELECT n, 0 FROM generate_series(1, 9) n",
        "UPDATE t SET n = 1; DELETE FROM t WHERE id = 1",
        "TRUNCATE t",
        target_schema=table + "CREATE TABLE heir () INHERITS (t); INSERT INTO heir VALUES (1, 5)",
    )
    assert postgresql_pipeline.target.query("TABLE heir") == [(1, 5)]


def test_identity_and_generated_columns_end_with_the_sources_values(postgresql_pipeline):
    identity = "int GENERATED ALWAYS AS IDENTITY"
    tables = {"as_key": f"id {identity} PRIMARY KEY, k int", "keyless": f"id {identity}, k int"}
    tables["beside_key"] = f"id {identity}, k int PRIMARY KEY"
    schema = f"CREATE TABLE lone (id {identity} PRIMARY KEY);" + "".join(
        f"""CREATE TABLE {name} ({columns}, big text, g int GENERATED ALWAYS AS (id + k) STORED);
            ALTER TABLE {name} ALTER big SET STORAGE EXTERNAL;"""
        for name, columns in tables.items()
    )
    insert = "INSERT INTO {} (k, big) SELECT n, repeat('x', 9000) FROM generate_series({}, {}) n;"
    replicate(
        postgresql_pipeline,
        schema
        + "".join(insert.format(t, 1, 12) for t in tables)
        + "INSERT INTO lone DEFAULT VALUES",
        *(insert.format(t, 13, 16) for t in tables),
        *(f"UPDATE {t} SET id = DEFAULT WHERE k % 2 = 0" for t in [*tables]),
        *(f"UPDATE {t} SET k = -k WHERE k % 3 = 0" for t in tables),
        "UPDATE lone SET id = DEFAULT",
        target_schema=schema + "ALTER TABLE as_key ADD own serial",
    )
    assert replays(postgresql_pipeline) == 0
    assert postgresql_pipeline.target.value("SELECT max(own) FROM as_key") == 16


def test_a_row_inserted_again_gets_fresh_defaults_in_the_targets_own_columns(postgresql_pipeline):
    pipeline = postgresql_pipeline
    replicate(
        pipeline,
        "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0), (2, 0)",
        target_schema="CREATE TABLE t (id int PRIMARY KEY, own text DEFAULT 'new', n int)",
    )
    pipeline.target.execute("UPDATE t SET own = 'old'")

    pipeline.source.execute(
        "DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (1, 0); UPDATE t SET n = 1"
    )
    pipeline.catch_up()

    assert pipeline.target.query("TABLE t ORDER BY id") == [(1, "new", 1), (2, "old", 1)]


def test_the_widest_table_and_thousands_of_statement_shapes(pipeline):
    columns = [f"c{n}" for n in range(1599)]
    indexed = [f"c{n}" for n in range(12)]
    bits = ", ".join(f"nullif(n & {1 << bit}, 0)" for bit in range(12))
    replicate(
        pipeline,
        f"""CREATE TABLE wide (id int PRIMARY KEY, {" int2, ".join(columns)} int2);
            CREATE TABLE sparse ({" int, ".join(indexed)} int);
            CREATE INDEX ON sparse ({", ".join(indexed)});
            INSERT INTO wide SELECT generate_series(1, 50);
            INSERT INTO sparse SELECT {bits} FROM generate_series(0, 2200) n""",
        "UPDATE wide SET id = -id, c1598 = id; INSERT INTO wide SELECT generate_series(1, 50)",
        "DELETE FROM sparse WHERE c0 IS NOT NULL OR c1 IS NULL OR c2 IS NULL OR c3 IS NULL",
    )


def test_names_stay_names(pipeline):
    table = '"t ""x"" {0} %s; --"'
    replicate(
        pipeline,
        f"""CREATE TABLE {table} ("u" int PRIMARY KEY, "t" text, "p1" int, "$1 '{{}}'" text);
            INSERT INTO {table} SELECT generate_series(1, 9)""",
        f"UPDATE {table} SET p1 = u; DELETE FROM {table} WHERE u = 1",
        f"INSERT INTO {table} SELECT generate_series(10, 300)",
    )


@pytest.mark.parametrize("rows", [3, 300_000])
def test_truncate_empties_the_listed_tables_between_other_changes(postgresql_pipeline, rows):
    pipeline = postgresql_pipeline
    replicate(
        pipeline,
        f"""CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child (id int REFERENCES parent);
            INSERT INTO parent SELECT generate_series(1, {rows}); INSERT INTO child VALUES (1)""",
    )
    storage = "SELECT pg_relation_filenode('parent')"
    before = pipeline.target.value(storage)

    pipeline.source.execute(
        """INSERT INTO child VALUES (2); TRUNCATE parent RESTART IDENTITY CASCADE;
           INSERT INTO parent VALUES (1); INSERT INTO child VALUES (1)"""
    )
    pipeline.catch_up()

    pipeline.assert_equal()
    assert (pipeline.target.value(storage) != before) == (rows > 3)


def test_truncate_spares_an_unreplicated_child_and_an_open_snapshot(postgresql_pipeline):
    pipeline = postgresql_pipeline
    replicate(
        pipeline,
        "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 200000)",
    )
    pipeline.target.execute(
        "CREATE TABLE own (id int REFERENCES t ON DELETE CASCADE); INSERT INTO own VALUES (1)"
    )
    with pipeline.target.session() as reader:
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE own")
        pipeline.source.execute("TRUNCATE t")
        pipeline.catch_up()
        reader.execute("SELECT count(*) FROM t")
        assert reader.fetchall() == [(200000,)]

    pipeline.assert_equal()
    assert pipeline.target.query("TABLE own") == [(1,)]


@pytest.mark.parametrize(
    ("drift", "change", "mend"),
    [
        ("DELETE FROM t WHERE id = 50", "UPDATE t SET n = 1", "INSERT INTO t VALUES (50, 0)"),
        ("DELETE FROM t WHERE id = 50", "DELETE FROM t", "INSERT INTO t VALUES (50, 0)"),
        (
            "INSERT INTO t VALUES (200, 0)",
            "INSERT INTO t SELECT generate_series(101, 400)",
            "DELETE FROM t WHERE id = 200",
        ),
        (
            "INSERT INTO t VALUES (200, 0)",
            "INSERT INTO t SELECT generate_series(198, 202); DELETE FROM t WHERE id > 100",
            "DELETE FROM t WHERE id = 200",
        ),
    ],
    ids=["update", "delete", "insert", "insert and delete"],
)
def test_drift_stops_apply_at_its_transaction_until_it_is_mended(pipeline, drift, change, mend):
    replicate(
        pipeline,
        """CREATE TABLE t (id int PRIMARY KEY, n int); CREATE TABLE steps (name text);
           INSERT INTO t SELECT n, 0 FROM generate_series(1, 100) n""",
    )
    pipeline.target.execute(drift)
    pipeline.source.execute("INSERT INTO steps VALUES ('before')")
    pipeline.source.execute(f"INSERT INTO steps VALUES ('with'); {change}")
    pipeline.source.execute("INSERT INTO steps VALUES ('after')")

    stopped = pipeline.catch_up(check=False)

    assert stopped.returncode == 1
    assert "at source transaction" in stopped.stderr
    assert pipeline.target.query("SELECT name FROM steps") == [("before",)]

    pipeline.target.execute(mend)
    pipeline.catch_up()
    pipeline.assert_equal()


def test_a_miss_among_thousands_of_pipelined_statements_undoes_them_all(pipeline):
    replicate(
        pipeline,
        """CREATE TABLE t (a int, n int); CREATE INDEX ON t (a);
           INSERT INTO t SELECT n, 0 FROM generate_series(1, 10000) n""",
    )
    pipeline.target.execute("UPDATE t SET n = NULL WHERE a = 3000")
    pipeline.source.execute("UPDATE t SET n = 1")

    assert "is missing from the target" in pipeline.catch_up(check=False).stderr
    assert pipeline.target.value("SELECT sum(n) FROM t") == 0

    pipeline.target.execute("UPDATE t SET n = 0 WHERE a = 3000")
    pipeline.catch_up()
    pipeline.assert_equal()


def test_updates_stay_index_lookups_when_the_table_was_planned_empty(postgresql_pipeline):
    pipeline = postgresql_pipeline
    pipeline.source.execute(
        """CREATE TABLE t (a int, b int, n int, PRIMARY KEY (a, b)); CREATE INDEX ON t (b);
           INSERT INTO t SELECT n, 1, 0 FROM generate_series(1, 3) n"""
    )
    strait = pipeline.start_streaming()
    pipeline.target.execute("ALTER TABLE t SET (autovacuum_enabled = off); ANALYZE t")
    for change in (
        "UPDATE t SET n = 1",
        "INSERT INTO t SELECT n, 1, 0 FROM generate_series(4, 5000) n",
    ):
        pipeline.source.execute(change)
        pipeline.wait_until_equal()

    pipeline.source.execute("UPDATE t SET n = 2")
    pipeline.wait_until_equal()
    strait.stop()

    reads = "SELECT idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 't' AND n_tup_upd > 5000"
    [(fetched,)] = wait_until(lambda: pipeline.target.query(reads), "the statistics")
    assert fetched < 20_000


SHOP = """
CREATE TABLE customers (id int PRIMARY KEY, email text NOT NULL UNIQUE, spent int,
                        referrer int REFERENCES customers ON DELETE SET NULL ON UPDATE CASCADE);
CREATE TABLE orders (id int PRIMARY KEY, reference text UNIQUE, customer int NOT NULL
                     REFERENCES customers ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE lines (order_id int REFERENCES orders ON DELETE CASCADE, line int,
                    amount numeric(6, 2), PRIMARY KEY (order_id, line));
CREATE TABLE events (customer int, what text);
"""

# {new} is a number that was never used; {a} and {b} are recent ones.
SHOP_STEPS = [
    "INSERT INTO customers SELECT {new}, 'c{new}', 0, max(id) FROM customers WHERE id <= {a}",
    "INSERT INTO orders SELECT {new}, 'r{new}', max(id) FROM customers WHERE id <= {a}",
    "INSERT INTO lines SELECT id, {new}, 9.99 FROM orders WHERE id BETWEEN {a} AND {a} + 20",
    "INSERT INTO events VALUES ({a} % 5, 'visit')",
    "UPDATE customers SET spent = spent + 1 WHERE id BETWEEN {a} AND {a} + 20",
    "UPDATE customers SET email = 'c{new}' WHERE id = {a}",
    "UPDATE customers SET id = {new} WHERE id = {a}",
    "UPDATE orders SET customer = (SELECT max(id) FROM customers) WHERE id = {b}",
    "UPDATE lines SET amount = amount + 1 WHERE order_id = {b}",
    "DELETE FROM customers WHERE id = {a}",
    "DELETE FROM orders WHERE id = {b}",
    "DELETE FROM events WHERE ctid = (SELECT min(ctid) FROM events WHERE customer = {a} % 7)",
    """WITH gone AS (DELETE FROM customers WHERE id = {a} RETURNING email)
       INSERT INTO customers SELECT {new}, email FROM gone""",
]


@pytest.mark.parametrize("seed", [1, 2])
def test_an_ordinary_history_with_keys_and_unique_values_needs_no_replay(postgresql_pipeline, seed):
    pipeline = postgresql_pipeline
    replicate(pipeline, SHOP)
    choose = random.Random(seed)
    numbers = itertools.count(1)
    for _ in range(3):
        with pipeline.source.session() as session:
            for _ in range(400):
                steps = []
                for step in choose.choices(SHOP_STEPS, k=choose.randint(1, 4)):
                    new = next(numbers)
                    a, b = (new - choose.randint(1, choose.choice([20, new])) for _ in "ab")
                    steps.append(step.format(new=new, a=a, b=b))
                with suppress(psycopg2.errors.IntegrityError):
                    session.execute(";".join(steps))
        pipeline.catch_up()

        pipeline.assert_equal()
        applied = pipeline.status()["applied"]
        assert applied["changes"] > 300
        assert applied["replayed_batches"] == 0
