"""Compare and repair go through the mapping. Plain SQL says what each target should hold."""

import json
from collections import Counter

import pytest

from harness import wait_until
from harness.pgbench import pgbench_running
from support.sides import Sides, assert_refused, report_of, rows, run_script, series

PEOPLE = f"""
CREATE TABLE people (id int PRIMARY KEY, region text, name text, card text, pay numeric(8, 2));
INSERT INTO people {series(60, "n, CASE WHEN n % 3 = 0 THEN 'US' ELSE 'EU' END, 'name' || n,"
                               " '4111-' || (1000 + n), n * 1.5")};
ANALYZE people
"""

STAFF = "CREATE TABLE staff (no int PRIMARY KEY, called text, card text, pay numeric(9, 2))"
TO_STAFF = """
MAP public.people, TARGET staff, FILTER (@STREQ (region, 'EU')),
  COLMAP (no = id, called = @STRUP (name), card = @STRCAT ('****', @STREXT (card, 6, 9)),
          pay = @COMPUTE (pay * 2));
"""
STAFF_ROWS = (
    "SELECT id, upper(name), '****' || right(card, 4), pay * 2 FROM people WHERE region = 'EU'"
)


@pytest.fixture
def params(tmp_path):
    """Writes Replicats' files and perhaps an Extract's, and gives the flags that name them."""

    def write(*replicats, extract=None):
        files = {f"rep{n}.prm": f"REPLICAT rep{n}\n{text}\n" for n, text in enumerate(replicats)}
        if extract:
            files["ext.prm"] = f"EXTRACT ext\nEXTTRAIL dirdat/aa\n{extract}\n"
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        return "--params", *(tmp_path / name for name in files)

    return write


@pytest.fixture
def sides(new_sides):
    sides = new_sides("postgresql", "postgresql")
    sides.source.execute(PEOPLE)
    return sides


def literal(value):
    return "NULL" if value is None else f"'{value}'"


def fill(sides, table, query):
    values = (f"({', '.join(map(literal, row))})" for row in sides.source.query(query))
    sides.target.execute(f"INSERT INTO {table} VALUES {', '.join(values)}")


def assert_holds(sides, table, query):
    assert rows(sides.target, table) == Counter(map(tuple, sides.source.query(query)))


def by_target(report):
    return {table["target"].rpartition(".")[2]: table for table in report["tables"]}


def counts(table):
    return table["missing"], table["extra"], table["changed"]


@pytest.mark.parametrize("engine", ["postgresql", "sqlite", "mariadb"])
def test_a_filtered_renamed_and_masked_target_is_equal_and_is_repaired_masked(
    source, new_database, engine, params, tmp_path
):
    sides = Sides(source, new_database(engine, "target"), tmp_path / "results")
    source.execute(PEOPLE)
    sides.target.execute(STAFF)
    fill(sides, "staff", STAFF_ROWS)
    flags = params(TO_STAFF)
    table = sides.compare(*flags, result="equal").table("people")
    assert (table["rows"], table["key"], table["left_out"]) == (40, ["no"], [])

    for damage in (
        "DELETE FROM staff WHERE no IN (1, 59)",
        "INSERT INTO staff VALUES (3, 'NAME3', '****1003', 9)",
        "UPDATE staff SET card = 'lost' WHERE no = 31",
    ):
        sides.target.execute(damage)
    for way in ((), ("--literal",), ("--range-rows", 7, "--jobs", 2), ("--digests", "database")):
        report = sides.compare(*flags, *way)
        assert report.counts() == {"people": (2, 1, 1)}, way
        assert "4111" not in json.dumps(report["tables"])
    assert "4111" not in sides.run("repair", "--dry-run", *flags).stdout
    sides.repair(*flags)
    assert_holds(sides, "staff", STAFF_ROWS)


def test_a_computed_key_and_no_key(sides, params):
    sides.target.execute(
        "CREATE TABLE coded (code text PRIMARY KEY, pay float8); CREATE TABLE regions (region text)"
    )
    flags = params(
        "MAP people, TARGET coded, "
        "COLMAP (code = @STRCAT ('p', id), pay = @COMPUTE (pay * 1e14));\n"
        "MAP people, TARGET regions, WHERE (id > 10);"
    )
    coded = "SELECT 'p' || id, (pay * 1e14)::float8 FROM people"
    regions = "SELECT region FROM people WHERE id > 10"
    fill(sides, "coded", coded)
    fill(sides, "regions", regions)
    found = by_target(sides.compare(*flags, result="equal"))
    assert (found["coded"]["key"], found["regions"]["key"]) == (["code"], [])

    sides.target.execute(
        "UPDATE coded SET code = 'q7' WHERE code = 'p7';"
        "UPDATE coded SET pay = 0 WHERE code = 'p8';"
        "INSERT INTO regions VALUES ('EU'), ('EU')"
    )
    # The second run reads the first one's file, in which the two share a source.
    for scope in (("--range-rows", 7), ("--recheck",)):
        found = by_target(sides.compare(*flags, *scope))
        assert (counts(found["coded"]), counts(found["regions"])) == ((1, 1, 1), (0, 2, 0))
    run_script(sides.target, sides.run("repair", "--dry-run", *flags).stdout)
    assert_holds(sides, "coded", coded)
    assert_holds(sides, "regions", regions)


def test_several_sources_into_one_table_keep_each_others_rows(sides, params):
    sides.source.execute(
        "CREATE TABLE guests (id bigint PRIMARY KEY, name text, pay int, host text);"
        "INSERT INTO guests VALUES (1, 'ann', 5, 'x'), (2, 'bob', 6, 'y')"
    )
    sides.target.execute(
        "CREATE TABLE everyone (kind text, id bigint, name text, pay numeric(8, 2), host text,"
        " PRIMARY KEY (kind, id))"
    )
    flags = params(
        "MAP people, TARGET everyone, WHERE (id <= 20), COLMAP (USEDEFAULTS, kind = 'p');",
        "MAP guests, TARGET everyone, COLMAP (USEDEFAULTS, kind = 'g');",
    )
    everyone = (
        "SELECT 'p', id, name, pay, NULL FROM people WHERE id <= 20"
        " UNION ALL SELECT 'g', id, name, pay, host FROM guests"
    )
    fill(sides, "everyone", everyone)
    [table] = sides.compare(*flags, result="equal")["tables"]
    assert table["sources"] == ["public.guests", "public.people"]
    assert (table["rows"], table["left_out"]) == (22, ["host"])

    sides.target.execute(
        "DELETE FROM everyone WHERE id = 1; INSERT INTO everyone VALUES ('p', 21, 'name21', 31.5)"
    )
    [table] = sides.repair(*flags, "--tables", "people")["tables"]
    assert (table["inserted"], table["deleted"], table["updated"]) == (2, 1, 0)
    assert_holds(sides, "everyone", everyone)


@pytest.mark.parametrize("columns", ["COLSEXCEPT (card, pay)", "COLS (id, region, name)"])
def test_the_extracts_columns_filter_and_tokens_come_first(sides, params, columns):
    sides.target.execute(
        "CREATE TABLE people (id int PRIMARY KEY, name text, card text, tail text, csn text)"
    )
    flags = params(
        "MAP people, TARGET people, FILTER (@STREQ (@TOKEN ('zone'), 'EU')),"
        " COLMAP (USEDEFAULTS, tail = @TOKEN ('tail'), csn = @TOKEN ('csn'));",
        extract=f"TABLE people, {columns}, WHERE (id < 30), TOKENS (zone = region,"
        " tail = @STREXT (card, 6, 9), csn = @GETENV ('TRANSACTION', 'CSN'));",
    )
    table = sides.repair(*flags).table("people")
    assert table["left_out"] == ["card", "csn"]
    assert_holds(
        sides,
        "people",
        "SELECT id, name, NULL, right(card, 4), NULL FROM people WHERE id < 30 AND region = 'EU'",
    )


def test_what_cannot_be_worked_out_again_is_named_and_never_written(sides, params):
    sides.target.execute(
        "CREATE TABLE people (id int PRIMARY KEY, name text, seen timestamp NOT NULL,"
        " boss text DEFAULT 'none', own int)"
    )
    flags = params(
        "MAP people, TARGET people,"
        " SQLEXEC (ID boss, QUERY 'SELECT 1 / 0 AS name', NOPARAMS),"
        " COLMAP (USEDEFAULTS, seen = @DATENOW (), boss = @GETVAL (boss.name));"
    )
    fill(sides, "people", "SELECT id, name, '2001-01-01', 'eve', 7 FROM people")
    assert sides.compare(*flags, result="equal").table("people")["left_out"] == [
        "seen",
        "boss",
        "own",
    ]
    text = sides.run("compare", *flags).stdout
    for reason in ("seen depends on the current time", "boss depends on a lookup", "own is not"):
        assert reason in text

    sides.target.execute(
        "DELETE FROM people WHERE id = 1; UPDATE people SET name = '' WHERE id = 2"
    )
    reasons = sides.repair(*flags, result="different").table("people")["not_repaired_because"]
    assert any("default for seen, boss, own" in reason for reason in reasons), reasons
    sides.target.execute("ALTER TABLE people ALTER seen SET DEFAULT '1999-01-01'")
    sides.repair(*flags)
    assert sides.target.query(
        "SELECT name, seen::date::text, boss, own FROM people WHERE id < 3 ORDER BY id"
    ) == [("name1", "1999-01-01", "none", None), ("name2", "2001-01-01", "eve", 7)]


def test_tables_that_are_no_copies_are_never_called_equal(sides, params):
    statements = {
        "halves": "FILTER (@RANGE (1, 2))",
        "history": "INSERTALLRECORDS",
        "timed": "FILTER (@STRCMP (@DATENOW (), '2000') > 0)",
        "bad_key": "COLMAP (id = name)",
        "misspelt": "COLMAP (id = idd)",
    }
    for table in (*statements, "kept"):
        sides.target.execute(f"CREATE TABLE {table} (id int PRIMARY KEY)")
        fill(sides, table, "SELECT id FROM people")
    flags = params(
        "\n".join(f"MAP people, TARGET {table}, {text};" for table, text in statements.items()),
        "MAP people, TARGET halves, FILTER (@RANGE (2, 2));\nMAP nobody, TARGET unsent;\n"
        "IGNOREDELETES\nMAP people, TARGET kept;",
    )
    report = sides.repair(*flags, result="incomplete")
    found = by_target(report)
    assert (found.pop("halves")["result"], found.keys()) == (
        "equal",
        {"timed", "bad_key", "misspelt", "kept", "unsent"},
    )
    reasons = {"timed": "time", "bad_key": "to column id", "misspelt": "idd", "kept": "IGNOREDEL"}
    for table, reason in reasons.items():
        assert reason in found[table]["error"]
        assert_holds(sides, table, "SELECT id FROM people")
    assert "maps nobody" in found["unsent"]["error"]
    assert any("history keeps a history" in caveat for caveat in report["caveats"]), report
    assert_refused(sides.start("repair", "--map", "people=people", *flags), "no table people")
    sides.target.execute("CREATE TABLE people (id int)")
    assert_refused(sides.start("repair", "--map", "people=people", *flags), "no statement maps")


def test_a_value_that_cannot_be_mapped_differs_and_its_row_is_left_alone(sides, params):
    sides.target.execute("CREATE TABLE people (id int PRIMARY KEY, tail int)")
    fill(sides, "people", "SELECT id, CASE WHEN id > 2 THEN right(card, 4) END FROM people")
    sides.source.execute("UPDATE people SET card = 'no number' WHERE id = 1")
    flags = params("MAP people, TARGET people, COLMAP (id = id, tail = @STREXT (card, 6, 9));")
    table = sides.repair(*flags, result="different").table("people")
    assert (counts(table), table["updated"]) == ((0, 0, 1), 1)
    assert "cannot be mapped" in table["samples"][0]["source"]["tail"]
    assert "cannot map a source row" in table["not_repaired_because"][0]
    assert sides.target.query("SELECT * FROM people WHERE id < 3 ORDER BY id") == [
        (1, None),
        (2, 1002),
    ]


def test_a_recheck_does_not_build_on_a_run_under_another_mapping(sides, params):
    sides.target.execute(STAFF)
    fill(sides, "staff", STAFF_ROWS)
    sides.compare(*params(TO_STAFF), result="equal")
    sides.target.execute("UPDATE staff SET called = '' WHERE no = 1")
    sides.compare("--recheck", *params("-- A comment changes nothing." + TO_STAFF), result="equal")
    report = sides.compare("--recheck", *params(TO_STAFF.replace("'EU'", "'US'")))
    assert report.counts() == {"people": (20, 40, 0)}


def test_statements_that_change_nothing_keep_the_plain_path(sides, params, tmp_path):
    sides.target.execute(PEOPLE.replace("people", "folk"))
    flags = params("MAP people, TARGET folk;", extract="TABLE public.*;")
    report = sides.compare(*flags, "--digests", "database", result="equal")
    assert report.table("people")["notes"] == []
    assert_refused(sides.start("compare", *flags, tmp_path / "ext.prm"), "a second Extract's file")


# Person 1 never rests, and person 2 keeps crossing the filter.
PAYDAY = """
UPDATE people SET pay = pay + 1, card = '4111-' || (1000 + pay::int % 999) WHERE id = 1;
UPDATE people SET region = CASE region WHEN 'EU' THEN 'US' ELSE 'EU' END WHERE id = 2;
"""


def test_a_live_pipeline_is_compared_and_repaired_through_its_files(postgresql_pipeline, tmp_path):
    pipeline = postgresql_pipeline
    sides = Sides(pipeline.source, pipeline.target, tmp_path / "results")
    sides.source.execute(PEOPLE)
    sides.target.execute(STAFF)
    pipeline.start("--params-only").wait()
    with (pipeline.home / "dirprm/apply.prm").open("a") as file:
        file.write(TO_STAFF + "MAP public.people, TARGET twin;\n")
    replicating = pipeline.start_streaming()

    def run(command, *flags, result):
        strait = sides.start(command, "--json", "--home", pipeline.home, *flags, latency=3600)
        return by_target(report_of(strait, result))

    def catch_up():
        nonlocal replicating
        replicating.stop()
        pipeline.catch_up()
        replicating = pipeline.start_streaming()

    script = tmp_path / "payday.pgbench"
    script.write_text(PAYDAY)
    with pgbench_running(sides.source, f"--file={script}", "--rate=400"):
        wait_until(lambda: sides.target.value("SELECT pay > 3 FROM staff WHERE no = 1"), "a raise")
        assert run("compare", result="equal").keys() == {"people", "staff", "twin"}
        sides.target.execute(
            "UPDATE staff SET called = '' WHERE no = 4; DELETE FROM staff WHERE no = 5"
        )
        assert counts(run("compare", result="different")["staff"]) == (1, 0, 1)
        run("repair", "--yes", result="equal")
    catch_up()
    assert_holds(sides, "staff", STAFF_ROWS)

    run("compare", "--delta", result="equal")
    sides.source.execute("UPDATE people SET name = 'new' WHERE id = 7")
    catch_up()
    sides.target.execute(
        "UPDATE staff SET pay = 0 WHERE no IN (7, 8); UPDATE twin SET pay = 0 WHERE id IN (7, 8);"
        "UPDATE people SET pay = 0 WHERE id IN (7, 8)"
    )
    found = run("compare", "--delta", result="different")
    assert [counts(table) for table in found.values()] == [(0, 0, 1)] * 3

    unmapped = sides.repair(
        "--tables", "people", "--map", "people=staff", "--map-column", "id=no", result="incomplete"
    )
    [refused] = [table for table in unmapped["tables"] if table["target"] == "public.staff"]
    assert "--home" in refused["error"]
    assert sides.target.value("SELECT count(*) FROM staff WHERE card LIKE '4111%%'") == 0


@pytest.mark.parametrize(
    ("replicat", "extract", "reason"),
    [
        ("MAP people, TARGET half, FILTER (@RANGE (1, 2));", None, "some of its ranges"),
        (
            "MAP people, TARGET half;",
            "TABLE people, FILTER (id < 9);\nEXTTRAIL dirdat/ab\nTABLE people, FILTER (id >= 9);",
            "different forms",
        ),
    ],
    ids=["ranges", "trails"],
)
def test_a_table_whose_share_is_not_known_is_not_repaired(sides, params, replicat, extract, reason):
    sides.target.execute("CREATE TABLE half (id int PRIMARY KEY); INSERT INTO half VALUES (20)")

    report = sides.repair(*params(replicat, extract=extract), result="incomplete")

    assert reason in report.table("people")["error"]
    assert_holds(sides, "half", "SELECT 20")


def test_the_files_time_zone_holds(sides, params):
    sides.target.execute("CREATE TABLE hours (id int PRIMARY KEY, hour text)")
    statement = "MAP people, TARGET hours, COLMAP (id = id, hour = @DATE ('HH', 'CDATE', id));"

    sides.repair(*params(f"SETENV (TZ = 'Asia/Tokyo')\n{statement}"))

    assert_holds(sides, "hours", "SELECT id, '09' FROM people")
