"""Repair makes the target's rows the source's, and touches nothing else."""

import pytest

from harness import assert_equal
from support.samples import SAMPLES, USER_TYPES
from support.sides import assert_refused, execute, rows, run_script, series

AWKWARD = "it''s \\ \"é😀\"\r\n.quit\n\\q :x $$ ;--"


def repair_directly(sides, *flags):
    sides.repair(*flags)


def repair_by_script(sides, *flags):
    strait = sides.run("repair", "--dry-run", *flags)
    assert strait.returncode == 1, strait
    sides.compare(*flags)
    run_script(sides.target, strait.stdout)


@pytest.fixture(params=[repair_directly, repair_by_script], ids=["directly", "by_script"])
def repair(request):
    return request.param


def test_exact_values_are_written_under_every_kind_of_key(sides, repair):
    keys = {"by_number": "id", "by_text": "word", "by_bytes": "bytes", "by_two": "word, id"}
    for table, key in keys.items():
        sides.execute(f"""
            CREATE TABLE {table} (id bigint, word text, bytes BLOB, f float8, note text,
                                  PRIMARY KEY ({key}));
            INSERT INTO {table} VALUES
              (1, '{AWKWARD}', X'00ff27', 0.30000000000000004, '{"long" * 5000}'),
              (-9223372036854775808, '', X'', 1.5e-300, ''), (3, '007', X'03', NULL, NULL)""")
        execute(
            sides.target,
            f"""UPDATE {table} SET f = 0.3, note = '{AWKWARD}' WHERE id = 1;
                DELETE FROM {table} WHERE id < 0; UPDATE {table} SET note = '' WHERE id = 3;
                INSERT INTO {table} VALUES (4, '{AWKWARD}x', X'00', 1e300, NULL)""",
        )
    before = [rows(sides.source, table) for table in keys]
    repair(sides)
    assert [rows(sides.source, table) for table in keys] == before
    sides.assert_same_rows(*keys)


def test_keys_that_each_side_spells_its_own_way(sides, repair):
    uuid = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a1"
    keys = {  # The type and a key with # for its row, on PostgreSQL and then on SQLite.
        "decimals": ("numeric", "#.50", "numeric", "#.5"),
        "digits": ("numeric(9, 1)", "#.5", "text", "'#.50'"),
        "floats": ("float8", "#e23", "", "#e23"),
        "instants": ("timestamptz", "'2024-01-0# 00:00Z'", "text", "'2024-01-0#T02:00+02:00'"),
        "padded": ("char(5)", "'k#'", "text", "'k# '"),
        "uuids": ("uuid", f"'{uuid}#'", "text", f"'{uuid.upper()}#'"),
    }
    contents = ({1: 0, 2: 0, 3: 0}, {1: 0, 2: 9, 4: 0})
    for table, forms in keys.items():
        for database, own in zip(sides, contents, strict=True):
            declared, key = forms[:2] if database.engine == "postgresql" else forms[2:]
            values = ", ".join(f"({key.replace('#', str(n))}, {n}, {v})" for n, v in own.items())
            database.execute(
                f"CREATE TABLE {table} (k {declared} PRIMARY KEY, n int, v int);"
                f"INSERT INTO {table} VALUES {values}; ANALYZE"
            )
    assert sides.compare("--range-rows", 1).counts() == dict.fromkeys(keys, (1, 1, 1))
    repair(sides)
    sides.compare(result="equal")
    for table in keys:
        assert dict(sides.target.query(f"SELECT n, v FROM {table}")) == contents[0], table


def test_sqlite_tables_of_every_kind(new_sides, repair):
    sides = new_sides("sqlite", "sqlite")
    tables = {
        "blind": "(k text COLLATE NOCASE PRIMARY KEY, v) WITHOUT ROWID",
        "typed": "(k text PRIMARY KEY, v any) STRICT",
        "hiding": "(rowid text, v)",
    }
    for table, definition in tables.items():
        sides.execute(f"CREATE TABLE {table} {definition}")
        sides.source.execute(f"INSERT INTO {table} VALUES ('a', 1), ('b', 1.0), ('c', '1')")
        sides.target.execute(f"INSERT INTO {table} VALUES ('A', 1), ('b', 1), ('c', X'31')")
    sides.source.execute("""CREATE TABLE unlike (k integer PRIMARY KEY, a real, b text, c int);
        INSERT INTO unlike VALUES (1, 2.5, '7', 'word'), (2, 0.1, '8.5', 3)""")
    sides.target.execute("""CREATE TABLE UNLIKE (K text PRIMARY KEY, a text, b numeric, c);
        INSERT INTO unlike VALUES ('2', '0.10', 8.5, 3.0)""")
    assert sides.compare().counts()["unlike"] == (1, 0, 0)
    repair(sides)
    for table in tables:
        sides.assert_same_rows(f"(SELECT *, typeof(v) FROM {table})")
    assert sides.target.query("SELECT * FROM unlike WHERE k = 1") == [("1", "2.5", 7, "word")]


def test_only_the_surplus_of_equal_rows_is_repaired(sides, repair):
    for table in ("keyless", "declared"):
        sides.execute(f"CREATE TABLE {table} (k int, v text)")
        sides.source.execute(f"""INSERT INTO {table} VALUES
            (1, 'a'), (1, 'a'), (1, 'a'), (2, NULL), (NULL, 'n'), (3, 'x'), (3, 'y')""")
        sides.target.execute(f"""INSERT INTO {table} VALUES
            (1, 'a'), (2, NULL), (2, NULL), (2, NULL), (NULL, 'N'), (3, 'x'), (3, 'x')""")
    repair(sides, "--key=declared=k")
    sides.assert_same_rows("keyless", "declared")


def test_unique_values_change_places(sides, repair):
    sides.execute("""
        CREATE TABLE t (id int PRIMARY KEY, a text NOT NULL UNIQUE, b int NOT NULL UNIQUE,
                        c int UNIQUE)""")
    sides.source.execute("""INSERT INTO t VALUES
        (1, 'a', 1, 1), (2, 'b', 2, 2), (3, 'c', 3, 3), (4, 'd', 4, 4), (5, 'e', 5, 5)""")
    sides.target.execute("""INSERT INTO t VALUES
        (1, 'b', 2, 2), (2, 'a', 3, 1), (3, 'e', 1, 3), (9, 'd', 4, 4)""")
    repair(sides)
    sides.assert_same_rows("t")


def test_families_are_repaired_without_cascades_or_triggers(sides, repair):
    sides.execute("""
        CREATE TABLE parent (id int PRIMARY KEY, name text, boss int REFERENCES parent);
        CREATE TABLE child (id int PRIMARY KEY, parent int REFERENCES parent ON DELETE CASCADE);
        CREATE TABLE audit (id int);
        INSERT INTO parent VALUES (1, 'a', NULL); INSERT INTO child VALUES (1, 1)""")
    sides.source.execute("""INSERT INTO parent VALUES (2, 'b', 3), (3, 'c', 2);
                            INSERT INTO child VALUES (2, 2), (3, 3)""")
    sides.target.execute("""UPDATE parent SET name = 'z'; INSERT INTO parent VALUES (8, 'x', 1);
                            INSERT INTO child VALUES (3, 8), (8, 8)""")
    action = "BEGIN INSERT INTO audit VALUES (1); END"
    if sides.target.engine == "postgresql":
        body = "BEGIN INSERT INTO public.audit VALUES (1); RETURN NULL; END"
        sides.target.execute(f"CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $${body}$$")
        action = "EXECUTE FUNCTION f()"
    for event in ("INSERT", "UPDATE", "DELETE"):
        sides.target.execute(f"CREATE TRIGGER on_{event} AFTER {event} ON parent {action}")
    repair(sides)
    sides.assert_same_rows("parent", "child", "audit")


def test_repair_goes_through_the_pairing_and_writes_unrounded_values(sides, repair):
    sides.source.execute("""
        CREATE TABLE a (id int PRIMARY KEY, x float8, secret text, twice int
                        GENERATED ALWAYS AS (id * 2) STORED);
        INSERT INTO a VALUES (1, 1.04, 's'), (2, 2.04, 's'), (3, 3.04, 's'), (10, 0, 's')""")
    sides.target.execute("""
        CREATE TABLE b (id int PRIMARY KEY, y float8, secret text, twice int
                        GENERATED ALWAYS AS (id * 2) STORED);
        INSERT INTO b VALUES (1, 1, '*'), (2, 9, '*'), (11, 0, '*')""")
    repair(
        sides,
        "--map=a=b",
        "--map-column=a.x=y",
        "--exclude-columns=secret",
        "--format=a.x=scale:1",
        "--where=a=id < 10 -- the others are kept apart",
    )
    assert sides.target.query("SELECT * FROM b ORDER BY id") == [
        (1, 1, "*", 2),
        (2, 2.04, "*", 4),
        (3, 3.04, "s", 6),
        (11, 0, "*", 22),
    ]


def test_a_script_leaves_alone_the_rows_that_changed_after_it_was_made(sides):
    sides.execute("CREATE TABLE t (id int PRIMARY KEY, v text)")
    sides.source.execute("INSERT INTO t VALUES (1, 'right'), (2, 'right')")
    sides.target.execute("INSERT INTO t VALUES (1, 'wrong'), (2, 'wrong'), (3, 'wrong')")
    script = sides.run("repair", "--dry-run").stdout
    sides.target.execute("UPDATE t SET v = 'newer' WHERE id > 1")
    run_script(sides.target, script)
    assert sides.target.query("SELECT v FROM t ORDER BY id") == [("right",), ("newer",), ("newer",)]


def test_repair_asks_first_and_again_before_a_mass_delete(sides):
    sides.execute("CREATE TABLE t (id int PRIMARY KEY)")
    assert sides.run("repair").returncode == 0

    sides.target.execute("INSERT INTO t VALUES (0)")
    assert_refused(sides.start("repair"), "--yes")
    sides.target.execute(f"INSERT INTO t {series(2500, 'n')}")
    assert_refused(sides.start("repair", "--yes"), "--allow-mass-delete")
    assert sides.target.value("SELECT count(*) FROM t") == 2501

    report = sides.repair("--allow-mass-delete")
    assert report.table("t")["deleted"] == report["found"]["tables"][0]["extra"] == 2501
    sides.assert_same_rows("t")


def test_rows_that_the_target_refuses_are_reported_and_the_rest_repaired(sides):
    replace = "ON CONFLICT REPLACE" if sides.target.engine == "sqlite" else ""
    sides.source.execute("""
        CREATE TABLE t (id int PRIMARY KEY, v int); CREATE TABLE shown (id int);
        INSERT INTO t VALUES (1, 1), (2, -1), (3, 1), (4, 4); INSERT INTO shown VALUES (77)""")
    sides.target.execute(f"""
        CREATE TABLE t (id int PRIMARY KEY, v int UNIQUE {replace} CHECK (v > 0));
        INSERT INTO t VALUES (1, 1); CREATE VIEW shown AS SELECT 5 AS id""")
    report = sides.repair(result="different")
    assert report.counts() == {"t": (2, 0, 0), "shown": (1, 1, 0)}
    assert len(report.table("t")["not_repaired_because"]) == 2
    assert report.table("shown")["not_repaired_because"]
    assert sides.target.query("SELECT * FROM t ORDER BY id") == [(1, 1), (4, 4)]


def test_a_value_that_the_target_would_alter_is_not_written(new_sides, target):
    sides = new_sides("postgresql", target.engine)
    sides.source.execute("""CREATE TABLE t (id int PRIMARY KEY, n numeric);
                            INSERT INTO t VALUES (1, 0.1234567890123456789), (2, 0.50)""")
    target.execute("CREATE TABLE t (id int PRIMARY KEY, n numeric(5, 2))")
    assert sides.repair(result="different").table("t")["not_repaired_because"]
    assert target.query("SELECT * FROM t") == [(2, 0.5)]


def test_a_sqlite_value_of_the_wrong_type_goes_only_where_it_can_be_held(new_sides, target):
    sides = new_sides("sqlite", target.engine)
    sides.execute("CREATE TABLE t (id int PRIMARY KEY, n int, word text, bytes BLOB)")
    sides.source.execute("""INSERT INTO t VALUES
        (1, 'abc', '', X''), (2, 0, X'61', X''), (3, 0, '', 'a'), (4, 0.5, '', X''),
        (5, 0, 'a' || char(0) || 'b', X''), (6, 0, '', X'')""")
    if target.engine == "sqlite":
        sides.repair()
        sides.assert_same_rows("t")
    else:
        assert sides.repair(result="different").counts() == {"t": (5, 0, 0)}
        assert target.query("SELECT id FROM t") == [(6,)]


def test_every_type_equals_what_replication_wrote_and_is_repaired_to_the_same(
    pipeline, new_sides, repair
):
    sides = new_sides("postgresql", pipeline.target.engine)
    sides.execute(postgresql=USER_TYPES, sqlite="")
    columns = ", ".join(f"c{n} {declared}" for n, declared in enumerate(SAMPLES))
    sides.source.execute(f"CREATE TABLE t (id int PRIMARY KEY, {columns})")
    for row in range(max(map(len, SAMPLES.values()))):
        values = [texts[row] if row < len(texts) else None for texts in SAMPLES.values()]
        sides.source.execute(f"INSERT INTO t VALUES ({row}{', %s' * len(values)})", *values)
    pipeline.catch_up()
    pipeline.run("remove", "--yes")
    sides.compare(result="equal")
    sides.compare("--literal", result="equal")

    # Each row gets its neighbour's values, the first is lost, and the last is one too many.
    sides.target.execute("UPDATE t SET id = -1 - id; UPDATE t SET id = -id")
    sides.target.execute("DELETE FROM t WHERE id = 1")
    repair(sides)
    assert_equal(sides.source, sides.target)
    sides.compare(result="equal")


def test_a_row_that_a_predicate_hides_is_neither_deleted_nor_doubled(sides, repair):
    sides.source.execute("CREATE TABLE t (id int PRIMARY KEY, open int)")
    sides.target.execute("CREATE TABLE t (id int, open int)")
    sides.source.execute("INSERT INTO t VALUES (1, 0), (2, 1), (3, 1)")
    sides.target.execute("INSERT INTO t VALUES (1, 1), (2, 0), (4, 1)")
    flags = "--where", "t=open = 1"
    if repair is repair_directly:
        [reason] = sides.repair(*flags, result="different").table("t")["not_repaired_because"]
        assert "outside the predicate" in reason
    else:
        repair(sides, *flags)
    assert sorted(rows(sides.target, "t").elements()) == [(1, 1), (2, 0), (3, 1)]


def test_two_sources_may_share_a_target_only_by_predicates(sides):
    sides.source.execute("""CREATE TABLE a (id int PRIMARY KEY); INSERT INTO a VALUES (1);
                            CREATE TABLE b (id int PRIMARY KEY); INSERT INTO b VALUES (2)""")
    sides.target.execute("CREATE TABLE a (id int PRIMARY KEY); INSERT INTO a VALUES (1)")
    assert_refused(sides.start("repair", "--yes", "--map", "b=a"), "--target-where")
    sides.repair("--map", "b=a", "--target-where", "a=id = 1", "--target-where", "b=id > 1")
    assert sorted(rows(sides.target, "a").elements()) == [(1,), (2,)]


def test_a_row_with_very_many_copies_is_left_and_the_others_repaired(new_sides):
    sides = new_sides("sqlite", "sqlite")
    sides.execute("CREATE TABLE t (v text)")
    copies = series(20_000, f"'{'x' * 3000}'")
    sides.source.execute(f"INSERT INTO t {copies}; INSERT INTO t VALUES ('one'), ('one')")
    [reason] = sides.repair(result="different").table("t")["not_repaired_because"]
    assert "too many times" in reason
    assert rows(sides.target, "t") == {("one",): 2}


def test_a_repair_is_marked_in_the_target_s_log(new_sides):
    sides = new_sides("sqlite", "postgresql")
    sides.execute("CREATE TABLE t (id int PRIMARY KEY)")
    sides.source.execute("INSERT INTO t VALUES (1)")
    with sides.target.session() as session:
        session.execute("SELECT pg_create_logical_replication_slot('w', 'test_decoding', true)")
        sides.repair()
        session.execute(
            "SELECT string_agg(data, ' ') FROM pg_logical_slot_get_changes('w', NULL, NULL) "
            "GROUP BY xid::text"
        )
        [written] = [text for (text,) in session.fetchall() if "INSERT" in text]
    assert "prefix: strait_repair" in written
