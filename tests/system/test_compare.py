"""Compare finds every difference, and none that is one of form alone."""

import os

from harness import SqliteDatabase, run_strait
from support.sides import assert_refused, execute, series

UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a1"
WAYS_TO_READ = [(), ("--literal",), ("--range-rows", 3, "--jobs", 2), ("--digests", "strait")]


def ways_to_read(sides):
    has_digests = all(database.engine == "postgresql" for database in sides)
    return WAYS_TO_READ + [("--digests", "database")] * has_digests


def test_differences_that_weak_checksums_miss_are_found(sides):
    huge = "x" * 3_000_000
    cases = {
        "same_edit": ("(1, 'a', ''), (2, 'a', '')", "(1, 'b', ''), (2, 'b', '')"),
        "swapped": ("(1, 'a', ''), (2, 'b', '')", "(1, 'b', ''), (2, 'a', '')"),
        "shifted": ("(1, 'ab', 'c')", "(1, 'a', 'bc')"),
        "emptied": ("(1, NULL, 'a'), (2, NULL, '')", "(1, '', 'a'), (2, '', NULL)"),
        "last_byte": (f"(1, '{huge}a', '')", f"(1, '{huge}b', '')"),
    }
    for table, values in cases.items():
        for database, own in zip(sides, values, strict=True):
            database.execute(
                f"CREATE TABLE {table} (id int PRIMARY KEY, a text, b text);"
                f"INSERT INTO {table} VALUES {own}, (9, 'same', NULL)"
            )
    for flags in ways_to_read(sides):
        assert sides.compare(*flags).counts() == {
            "same_edit": (0, 0, 2),
            "swapped": (0, 0, 2),
            "shifted": (0, 0, 1),
            "emptied": (0, 0, 2),
            "last_byte": (0, 0, 1),
        }, flags


def test_keys_of_every_kind_whatever_order_each_side_keeps_them_in(sides):
    words = ["", "a", "B", "c ", "D", "é", "Z", "_", "10", "9", "it''s", "😀"]
    keys = {
        "numbers": ("bigint", [-(2**63), -1, *range(8), 2**53 + 1, 2**63 - 1]),
        "words": ("text", [f"'{word}'" for word in words]),
        "collated": ("text COLLATE {collation}", [f"'{word}'" for word in words]),
        "bytes": ("BLOB", ["X''", *(f"X'{n * 23:02x}00'" for n in range(11))]),
        "uuids": ("{uuid}", [f"'{UUID}{n:x}'" for n in range(12)]),
        "moods": ("{mood}", ["'sad'", "'ok'", "'happy'", "'angry'"]),
    }
    for database, labels in zip(sides, (1, -1), strict=True):
        names = {"collation": "NOCASE", "uuid": "text", "mood": "text"}
        if database.engine == "postgresql":
            names = {"collation": '"C"', "uuid": "uuid", "mood": "mood"}
            database.execute(f"CREATE TYPE mood AS ENUM ({', '.join(keys['moods'][1][::labels])})")
        for table, (declared, values) in keys.items():
            execute(
                database,
                f"CREATE TABLE {table} (k {declared.format(**names)} PRIMARY KEY, v int);"
                f"CREATE TABLE two_{table} (k {declared.format(**names)}, j int, v int,"
                " PRIMARY KEY (k, j));"
                f"INSERT INTO {table} VALUES {', '.join(f'({value}, 0)' for value in values)};"
                f"INSERT INTO two_{table} SELECT k, 1, 0 FROM {table}"
                f" UNION ALL SELECT k, 2, 0 FROM {table}; ANALYZE",
            )
    for flags in ways_to_read(sides):
        sides.compare(*flags, result="equal")

    expected = {}
    for name, (_, values) in keys.items():
        for table, each in ((name, 1), (f"two_{name}", 2)):
            execute(sides.source, f"DELETE FROM {table} WHERE k = {values[-1]}")
            execute(
                sides.target,
                f"DELETE FROM {table} WHERE k = {values[0]};"
                f"UPDATE {table} SET v = 1 WHERE k = {values[2]}",
            )
            expected[table] = (each, each, each)
    for flags in ways_to_read(sides):
        assert sides.compare(*flags).counts() == expected, flags


def test_rows_beyond_the_ends_of_the_other_side_are_found(sides):
    for table in ("wider", "no_source", "no_target", "neither"):
        sides.execute(f"CREATE TABLE {table} (id int PRIMARY KEY)")
    sides.execute(f"INSERT INTO wider {series(50, 'n')}; ANALYZE")
    sides.source.execute(f"INSERT INTO no_target {series(50, 'n')}; ANALYZE")
    sides.target.execute(
        f"INSERT INTO wider VALUES (-5), (999); INSERT INTO no_source {series(50, 'n')}; ANALYZE"
    )
    for flags in ways_to_read(sides):
        expected = {"wider": (0, 2, 0), "no_source": (0, 50, 0), "no_target": (50, 0, 0)}
        assert sides.compare(*flags).counts() == expected, flags


def test_values_that_differ_in_form_alone_are_equal(sides):
    for database, is_source in zip(sides, (True, False), strict=True):
        if database.engine == "postgresql":
            columns = (
                "n numeric, f float8, at timestamptz, j jsonb, u uuid, b bool, "
                f"c char({4 if is_source else 9})"
            )
            values = (
                f"{'1.50' if is_source else '1.5'}, 1e23, '2024-01-01 05:00:00.5+05', "
                f"""'{{"b": {"1.0" if is_source else "1"}, "a": []}}', '{UUID}f', true, 'ab'"""
            )
            zone = "Asia/Tokyo" if is_source else "America/Lima"
            database.execute(f"ALTER DATABASE {database.name} SET timezone = '{zone}'")
        else:
            columns = f"n {'text' if is_source else 'numeric'}, f, at text, j text, u text, b, c"
            values = (
                "'1.500', 1e23, '2023-12-31T23:00:00.500-01:00', "
                f"""'{{ "a":[],"b":1e0}}', '{UUID.upper()}F', 'true', 'ab '"""
            )
        database.execute(
            f"CREATE TABLE t (id int PRIMARY KEY, {columns}); INSERT INTO t VALUES (1, {values})"
        )
    for flags in ways_to_read(sides):
        assert sides.compare(*flags, result="equal").table("t")["tolerances"] == []


def test_values_that_the_database_holds_equal_or_prints_alike_differ(sides):
    sides.execute(
        postgresql="CREATE TABLE t (id int PRIMARY KEY, word text, f float8, n bigint);"
        "CREATE TABLE k (word text PRIMARY KEY)",
        sqlite="CREATE TABLE t (id int PRIMARY KEY, word text COLLATE RTRIM, f, n int);"
        "CREATE TABLE k (word text COLLATE NOCASE PRIMARY KEY)",
    )
    sides.source.execute(
        "INSERT INTO t VALUES (1, 'a', 0.3, 9007199254740992); INSERT INTO k VALUES ('a')"
    )
    sides.target.execute(
        "INSERT INTO t VALUES (1, 'a ', 0.30000000000000004, 9007199254740993);"
        "INSERT INTO k VALUES ('A')"
    )
    report = sides.compare()
    assert report.counts() == {"t": (0, 0, 1), "k": (1, 1, 0)}
    [sample] = report.table("t")["samples"]
    assert sample["columns"] == ["word", "f", "n"]
    assert (sample["source"]["f"], sample["target"]["f"]) == ("0.3", "0.30000000000000004")


def test_tolerances_are_opt_in_shown_and_no_wider_than_asked(sides):
    sides.execute(
        postgresql="CREATE TABLE t (id int PRIMARY KEY, n numeric, f float8, at timestamp, "
        "a text, b text)",
        sqlite="CREATE TABLE t (id int PRIMARY KEY, n text, f real, at text, a text, b text)",
    )
    row = "'1.005', 123456.7, '2023-12-31 23:59:59.9996', 'x', NULL"
    sides.source.execute(f"INSERT INTO t VALUES (1, {row}), (2, {row})")
    sides.target.execute("""INSERT INTO t VALUES
        (1, '1.01', 123460, '2024-01-01 00:00:00', 'x  ', ''),
        (2, '1.00', 123450, '2024-01-01 00:00:00.001', ' x', ' ')""")
    assert sides.compare().counts() == {"t": (0, 0, 2)}

    rules = ["n=scale:2", "f=precision:5", "at=scale:3", "a=trim", "b=empty-as-null"]
    flags = [f"--format=t.{rule}" for rule in rules]
    table = sides.compare(*flags).table("t")
    assert table["tolerances"] == rules
    assert [(s["key"], s["columns"]) for s in table["samples"]] == [
        ({"id": "2"}, ["n", "f", "at", "a", "b"])
    ]
    assert "tolerance: n=scale:2" in sides.run("compare", *flags).stdout


def test_local_time_is_compared_with_instants_and_repaired_in_its_zone(new_sides, target):
    sides = new_sides("postgresql", target.engine)
    sides.source.execute("""CREATE TABLE t (id int PRIMARY KEY, at timestamptz);
        INSERT INTO t VALUES (1, '2024-01-01 12:00Z'), (2, '2024-07-01 12:00Z')""")
    sides.target.execute("""CREATE TABLE t (id int PRIMARY KEY, at timestamp);
        INSERT INTO t VALUES (1, '2024-01-01 13:00:00'), (2, '2024-07-01 13:00:00')""")
    paris = "--format=t.at=timezone:Europe/Paris"
    assert sides.compare(paris).counts() == {"t": (0, 0, 1)}
    sides.repair(paris)
    assert target.value("SELECT CAST(at AS text) FROM t WHERE id = 2") == "2024-07-01 14:00:00"


def test_rows_without_a_unique_key_are_counted(sides):
    sides.execute("CREATE TABLE t (k int, v text)")
    sides.execute(f"INSERT INTO t {series(500, '7, NULL')}")
    sides.source.execute("INSERT INTO t VALUES (1, 'a'), (1, 'a'), (1, 'a'), (NULL, 'b')")
    sides.target.execute("INSERT INTO t VALUES (1, 'a'), (NULL, 'c'), (2, ''), (2, '')")
    for flags in WAYS_TO_READ:
        report = sides.compare(*flags)
        assert (report.table("t")["key"], report.counts()) == ([], {"t": (3, 3, 0)}), flags
        assert sides.compare("--key=t=k", *flags).counts() == {"t": (2, 2, 1)}, flags


def test_the_key_is_the_primary_one_or_the_smallest_that_is_never_null(sides):
    sides.execute("""
        CREATE TABLE p (u int NOT NULL UNIQUE, a int, b int, PRIMARY KEY (b, a));
        CREATE TABLE u (n int UNIQUE, a int NOT NULL, b int NOT NULL, c int NOT NULL,
                        UNIQUE (a, b), UNIQUE (c));
        CREATE TABLE partial (a int NOT NULL);
        CREATE UNIQUE INDEX some_rows ON partial (a) WHERE a > 0""")
    report = sides.compare(result="equal")
    assert [report.table(name)["key"] for name in ("p", "u", "partial")] == [["b", "a"], ["c"], []]
    assert sides.compare("--key=p=u", result="equal").table("p")["key"] == ["u"]


def test_tables_views_columns_and_rows_are_paired_by_hand(sides):
    sides.source.execute("""
        CREATE TABLE people (id int PRIMARY KEY, name text, secret text, region text);
        INSERT INTO people VALUES (1, 'a', 's', 'eu'), (2, 'b', 's', 'us');
        CREATE TABLE ours (id int);
        CREATE VIEW names AS SELECT id, name FROM people""")
    sides.target.execute("""
        CREATE TABLE "the ""copy"" x" (label text, secret text, id int PRIMARY KEY, stamp int);
        INSERT INTO "the ""copy"" x" VALUES ('a', '***', 1, 0), ('z', '***', 9, 1);
        CREATE VIEW names AS SELECT id, label AS name FROM "the ""copy"" x";
        CREATE TABLE theirs (id int)""")
    mapped = ['--map=people=the "copy" x', "--map-column=people.name=label"]
    report = sides.compare(*mapped)
    assert report.counts() == {"people": (1, 1, 1)}
    assert report.table("ours")["target"] is None
    assert report.table("theirs")["source"] is None
    assert report.table("people")["mismatches"] == [
        "column region is on the source only",
        "column stamp is on the target only",
    ]
    assert len(report["tables"]) == 3

    sides.compare(
        *mapped,
        "--exclude=ours,theirs",
        "--exclude-columns=secret,people.region,stamp",
        "--source-where=people=region = 'eu' -- only these are copied",
        "--target-where=people=stamp = 0",
        result="equal",
    )
    assert sides.compare("--tables=names", "--key=names=id").counts() == {"names": (1, 1, 0)}
    sides.compare("--tables=names", "--where=names=id = 1 OR id = 5", result="equal")


def test_the_summary_counts_rows_and_marks_the_columns_that_differ(sides):
    sides.execute("CREATE TABLE t (id int PRIMARY KEY, same text, v text)")
    sides.execute(f"""INSERT INTO t {series(20, "n, 'same', 'v'")}""")
    equal = sides.run("compare")
    assert (equal.returncode, "equal, 20 rows" in equal.stdout) == (0, True), equal

    sides.target.execute("""DELETE FROM t WHERE id = 1; UPDATE t SET v = NULL WHERE id = 2;
                            INSERT INTO t VALUES (30, '', ''), (31, '', '')""")
    different = sides.run("compare")
    assert different.returncode == 1
    assert "1 missing, 2 extra, 1 changed" in different.stdout
    [changed] = [line for line in different.stdout.splitlines() if line.startswith("  changed")]
    assert "*v: source" in changed
    assert "target NULL" in changed
    assert "same" not in changed

    table = sides.compare("--samples", 2).table("t")
    assert (table["rows"], table["target_rows"], table["in_flight"]) == (20, 21, 0)
    assert len(table["samples"]) == 2


def test_a_sqlite_value_of_the_wrong_type_never_passes_for_a_proper_one(new_sides):
    sides = new_sides("postgresql", "sqlite")
    sides.execute("""CREATE TABLE t (id int PRIMARY KEY, n int, word text, bytes BLOB);
        INSERT INTO t VALUES (1, 0, 'a', X'61'), (2, 0, 'a', X'61'), (3, 0, 'a', X'61'),
                             (4, 0, 'a', X'61'), (5, 0, 'a', X'61')""")
    sides.target.execute("""
        UPDATE t SET n = 'abc' WHERE id = 1;
        UPDATE t SET word = X'61' WHERE id = 2;
        UPDATE t SET bytes = 'a' WHERE id = 3;
        UPDATE t SET word = CAST(X'6100ff' AS text) WHERE id = 4;
        UPDATE t SET n = 0.5 WHERE id = 5;
        INSERT INTO t (id) VALUES (NULL), (NULL), ('x'), (X'01'), (1.5)""")
    for flags in WAYS_TO_READ:
        assert sides.compare(*flags).counts() == {"t": (0, 5, 5)}, flags
    sides.repair()
    sides.assert_same_rows("t")


def test_what_cannot_be_compared_is_refused(sides):
    sides.execute("CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a')")
    for flag, phrase in {
        "--tables=t,nothing*": "matches no table",
        "--exclude=t": "no table to compare",
        "--map=t=other": "has no table other",
        "--map-column=t.v=other": "has no column other",
        "--key=t=other": "--key",
        "--exclude-columns=other": "matches no column",
        "--format=t.v=fuzzy": "no such tolerance",
        "--format=t.v=timezone:Mars/Base": "Mars/Base",
        "--format=t.v=timezone:UTC": "timezone is for",
        "--where=t": "TABLE=SQL",
        "--jobs=0": "--jobs",
        "--recheck": "no finished run",
        "--delta": "--delta-column",
    }.items():
        assert_refused(sides.start("compare", flag), phrase)
    for predicate in ("other = 1", "true; DELETE FROM t", "true); DELETE FROM t; SELECT (1"):
        sides.compare(f"--where=t={predicate}", result="incomplete")
    assert [database.value("SELECT count(*) FROM t") for database in sides] == [1, 1]


def test_a_database_is_not_compared_with_itself_under_another_name(target, tmp_path):
    target.execute("CREATE TABLE t (id int)")
    alias = f"{target.url}?connect_timeout=9"
    if target.engine == "sqlite":
        os.link(target.path, tmp_path / "link.db")
        alias = SqliteDatabase(tmp_path / "link.db").url
    for command in ("compare", "repair"):
        strait = run_strait(command, target.url, alias, "--results", tmp_path, check=False)
        assert_refused(strait, "the same database")


def test_a_sqlite_file_is_neither_created_nor_changed(new_sides):
    sides = new_sides("sqlite", "sqlite")
    sides.source.execute("CREATE TABLE t (id int); INSERT INTO t VALUES (1)")
    assert "target.db" in sides.compare(result="incomplete")["error"]
    assert_refused(sides.start("repair", "--yes"), "target.db")
    assert not sides.target.path.exists()

    sides.target.execute("CREATE TABLE t (id int)")
    before = [database.path.read_bytes() for database in sides]
    sides.compare()
    assert [database.path.read_bytes() for database in sides] == before


def test_an_unreadable_table_is_never_called_equal(sides):
    sides.execute("""
        CREATE TABLE good (id int PRIMARY KEY); CREATE TABLE base (id bigint PRIMARY KEY);
        INSERT INTO base VALUES (1), (-9223372036854775808);
        CREATE VIEW overflowing AS SELECT abs(id) AS id FROM base""")
    sides.source.execute("INSERT INTO good VALUES (1)")
    report = sides.compare("--tables=good,overflowing", result="incomplete")
    assert report.table("overflowing")["result"] == "incomplete"
    assert report.table("overflowing")["error"]
    assert report.counts() == {"good": (1, 0, 0)}


def test_a_broken_sqlite_view_does_not_keep_other_tables_from_being_compared(new_sides):
    sides = new_sides("sqlite", "sqlite")
    sides.execute("CREATE TABLE t (id int); CREATE VIEW broken AS SELECT id FROM gone")
    sides.compare(result="equal")
    assert_refused(sides.start("compare", "--tables=t,broken"), "columns of broken")


def test_rows_and_columns_that_a_role_may_not_read_are_never_called_equal(new_sides, target):
    sides = new_sides("postgresql", target.engine)
    tables = ("open", "closed", "one_column", "some_rows")
    for table in tables:
        sides.execute(f"CREATE TABLE {table} (id int PRIMARY KEY, v int)")
    role = f"reader_{sides.source.name}"
    sides.source.execute(f"""
        CREATE ROLE {role} LOGIN PASSWORD 'secret';
        GRANT SELECT ON open, some_rows TO {role}; GRANT SELECT (id) ON one_column TO {role};
        INSERT INTO some_rows VALUES (1, 1); ALTER TABLE some_rows ENABLE ROW LEVEL SECURITY""")
    sides.source = sides.source.as_user(role, "secret")
    report = sides.compare(result="incomplete")
    assert [report.table(table)["result"] for table in tables] == ["equal"] + ["incomplete"] * 3


def test_a_second_spelling_of_a_key_is_an_extra_row(new_sides):
    sides = new_sides("postgresql", "sqlite")
    key = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    sides.execute(
        postgresql="CREATE TABLE t (id uuid PRIMARY KEY)",
        sqlite="CREATE TABLE t (id text PRIMARY KEY)",
    )
    sides.execute(f"INSERT INTO t VALUES ('{key}')")
    sides.target.execute(f"INSERT INTO t VALUES ('{key.upper()}')")
    assert sides.compare().counts() == {"t": (0, 1, 0)}


def test_a_key_that_tells_nothing_apart_is_refused_before_it_fills_memory(new_sides):
    sides = new_sides("sqlite", "sqlite")
    sides.execute("CREATE TABLE t (k int, v int)")
    sides.source.execute(f"INSERT INTO t {series(900_000, '1, n')}")
    assert "64 MiB" in sides.compare("--key", "t=k", result="incomplete").table("t")["error"]


def test_the_report_says_where_digests_in_the_databases_do_not_apply(new_sides):
    sides = new_sides("postgresql", "postgresql")
    sides.execute("CREATE TABLE keyed (id int PRIMARY KEY); CREATE TABLE keyless (n int)")
    report = sides.compare("--digests", "database", result="equal")
    assert report.table("keyed")["notes"] == []
    assert "hashed in Strait" in report.table("keyless")["notes"][0]
