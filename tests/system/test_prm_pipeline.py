"""`strait replicate` runs from the files in its home, and loads through them."""

import json

import pytest

from harness import run_strait
from support.definitions import without_ddl
from support.groups import discards_in, ordered
from support.steps import ITEMS, follows, started, stops, verify

PEOPLE = """CREATE TABLE people (id int PRIMARY KEY, region varchar(2), card varchar(20));
    INSERT INTO people VALUES (1, 'EU', '4111-1001'), (2, 'US', '4111-1002'), (3, 'EU', NULL);"""


def edit(pipeline, group, old, new):
    path = pipeline.home / f"dirprm/{group}.prm"
    if not path.exists():
        pipeline.start("--params-only").wait()
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def add_map(pipeline, statements):
    edit(pipeline, "apply", "MAP *.*, TARGET *;", f"{statements}\nMAP *.*, TARGET *;")


def test_the_files_hold_the_choices_and_no_password(sqlite_pipeline):
    pipeline = sqlite_pipeline
    pipeline.source = pipeline.source.as_user("postgres", "hunter2")
    started(pipeline, ITEMS + PEOPLE, "--tables=*", "--exclude=peo'ple*,peo*", "--unfit=nul=strip")
    files = [pipeline.home / f"dirprm/{group}.prm" for group in ("capture", "apply")]

    assert run_strait("checkprm", *files).stdout.count("\n") == 2
    lines = "".join(path.read_text() for path in files).splitlines()
    assert {"INCLUDETABLES '*'", "EXCLUDETABLES 'peo''ple*', 'peo*'", "UNFIT 'nul=strip'"} < {
        *lines
    }
    assert "hunter2" not in "".join(lines)

    edit(pipeline, "apply", "EXCLUDETABLES", "-- EXCLUDETABLES")
    follows(pipeline, "TRUNCATE items")
    edit(pipeline, "apply", "GETTRUNCATES", "GETTRUNCATE")
    stops(pipeline, "apply.prm:", "did you mean GETTRUNCATES?")
    assert pipeline.status()["running"] is False
    pipeline.run("remove", "--yes")
    assert sorted(path.name for path in pipeline.home.glob("dirprm/*")) == ["apply.prm.removed"]


def test_a_home_from_before_parameter_files_goes_on(sqlite_pipeline):
    pipeline = started(sqlite_pipeline, ITEMS + PEOPLE, "--exclude=people")
    settings = pipeline.home / "dirprm/pipeline.json"
    first_version = {
        "version": 1,
        "id": json.loads(settings.read_text())["id"],
        "source": pipeline.status()["source"],
        "target": pipeline.status()["target"],
        "tables": [],
        "exclude": ["people"],
    }
    settings.write_text(json.dumps(first_version))
    for path in pipeline.home.glob("dirprm/*.prm"):
        path.unlink()

    follows(pipeline, "UPDATE items SET stock = 0", "items")

    assert "EXCLUDETABLES 'people'" in (pipeline.home / "dirprm/apply.prm").read_text()
    assert pipeline.target.query("SELECT name FROM sqlite_master WHERE name = 'people'") == []


@pytest.mark.parametrize(
    "pair", ["postgresql-postgresql", "postgresql-mysql", "mariadb-sqlite", "mysql-postgresql"]
)
def test_load_apply_compare_and_repair_go_through_one_mapping(pipeline_between, pair):
    pipeline = pipeline_between(pair)
    source, target = pipeline.source, pipeline.target
    source.execute(ITEMS + PEOPLE)
    target.execute("CREATE TABLE staff (nr int PRIMARY KEY, card varchar(20), seen varchar(30))")
    edit(
        pipeline,
        "capture",
        "TABLE *.*;",
        "TABLE *.*;\nTABLE people, COLMAP (USEDEFAULTS, card = @STREXT (card, 6, 9));",
    )
    add_map(
        pipeline,
        """MAPEXCLUDE people
        MAP people, TARGET staff, WHERE (region = 'EU'),
          COLMAP (nr = id * 10, card = @STRCAT ('****', card), seen = @DATENOW ());""",
    )
    expected = """SELECT id * 10, CASE WHEN card IS NOT NULL THEN concat('****', right(card, 4)) END
        FROM people WHERE region = 'EU' ORDER BY 1"""

    pipeline.catch_up()
    assert ordered(target, "staff", "nr, card") == [(10, "****1001"), (30, None)]

    source.execute(
        """UPDATE people SET region = CASE WHEN id = 1 THEN 'US' ELSE 'EU' END;
        INSERT INTO people VALUES (4, 'EU', '4111-1004'), (5, 'US', '');
        UPDATE people SET id = 6 WHERE id = 4; DELETE FROM people WHERE id IN (3, 5)"""
    )
    pipeline.catch_up()
    assert ordered(target, "staff", "nr, card") == list(source.query(expected))
    pipeline.assert_equal("items")
    assert verify("compare", pipeline, "--home", pipeline.home, exits=0)["people"]["left_out"] == [
        "seen"
    ]

    target.execute("UPDATE staff SET card = 'x' WHERE nr = 20; DELETE FROM staff WHERE nr = 60")
    verify("compare", pipeline, "--home", pipeline.home, exits=1)
    verify("repair", pipeline, "--home", pipeline.home, "--yes", exits=0)
    assert ordered(target, "staff", "nr, card") == list(source.query(expected))


def test_a_statement_added_later_loads_its_own_target(pipeline):
    started(pipeline, ITEMS + "CREATE UNIQUE INDEX by_name ON items (name);")
    add_map(pipeline, "MAP items, TARGET scarce, FILTER (stock < 3);")
    pipeline.catch_up()

    follows(pipeline, "UPDATE items SET stock = 4 - stock", "items")
    assert ordered(pipeline.target, "scarce") == [(2, "two", 2), (3, "three", 1)]
    follows(pipeline, "TRUNCATE items", "items")
    assert ordered(pipeline.target, "scarce") == []


def test_tables_that_share_a_target_are_reloaded_together(pipeline):
    pipeline.source.execute(ITEMS + PEOPLE)
    statement = "MAP {0}, TARGET ids, COLMAP (kind = '{0}', id = id);\n"
    add_map(pipeline, statement.format("items") + statement.format("people"))
    stops(pipeline, "has no table", "ids")
    pipeline.target.execute("CREATE TABLE ids (kind text, id int, PRIMARY KEY (kind, id))")

    pipeline.catch_up()
    follows(pipeline, "DELETE FROM items WHERE id = 1")
    pipeline.catch_up("--reload", "people")

    both = "SELECT 'items', id FROM items UNION SELECT 'people', id FROM people ORDER BY 1, 2"
    assert ordered(pipeline.target, "ids") == pipeline.source.query(both)


def test_a_history_is_not_reloaded_without_consent(sqlite_pipeline):
    pipeline = sqlite_pipeline
    pipeline.target.execute("CREATE TABLE history (id int, stock int)")
    add_map(pipeline, "MAP items, TARGET history, INSERTALLRECORDS, COLMAP (USEDEFAULTS);")
    follows(started(pipeline), "DELETE FROM items WHERE id = 1", "items")
    history = [(1, 1), (1, 1), (2, 2), (3, 3)]
    assert ordered(pipeline.target, "history") == history

    stops(pipeline, "would delete rows", flags=("--reload", "items"))
    pipeline.catch_up("--reload", "items", "--existing-rows", "keep")
    assert ordered(pipeline.target, "history") == history


def test_rows_discarded_by_the_load_and_by_apply_are_replayed(pipeline):
    pipeline.target.execute(
        "CREATE TABLE people (id int PRIMARY KEY, region text, card text NOT NULL)"
    )
    add_map(pipeline, "REPERROR (DEFAULT, DISCARD)")
    started(pipeline, PEOPLE)
    pipeline.source.execute("INSERT INTO people VALUES (4, 'EU', NULL), (5, 'EU', 'x')")
    pipeline.catch_up()

    assert [d["after"]["id"] for d in discards_in(pipeline.home / "dirrpt/apply.dsc")] == ["3", "4"]
    assert pipeline.status()["discards"] == 1

    pipeline.target.execute(
        """CREATE TABLE wide (id int PRIMARY KEY, region text, card text);
        INSERT INTO wide SELECT * FROM people;
        DROP TABLE people; ALTER TABLE wide RENAME TO people"""
    )
    running = pipeline.start_streaming()
    assert pipeline.run("replay", check=False).returncode == 1
    running.stop()
    pipeline.run("replay")
    follows(pipeline, "UPDATE people SET region = 'US'")


def test_without_mirrorcolumns_a_new_column_is_left_out(sqlite_pipeline):
    pipeline = started(without_ddl(sqlite_pipeline))
    pipeline.source.execute(
        "ALTER TABLE items ADD note text; INSERT INTO items VALUES (4, '', 4, 'x')"
    )
    stops(pipeline, "note")

    edit(pipeline, "apply", "\nMIRRORCOLUMNS", "\nNOMIRRORCOLUMNS")
    pipeline.catch_up()

    assert ordered(pipeline.target, "items")[-1] == (4, "", 4)


def test_a_misspelt_table_does_not_go_out_unmasked(sqlite_pipeline):
    sqlite_pipeline.source.execute(PEOPLE)
    add_map(sqlite_pipeline, "MAP poeple, TARGET people, COLMAP (USEDEFAULTS, card = '');")

    stops(sqlite_pipeline, "poeple", "matches no table")

    assert sqlite_pipeline.target.query("SELECT name FROM sqlite_master") == []


def test_old_rows_need_a_full_row_image(new_mysql_cluster, sqlite_target, new_pipeline):
    server = new_mysql_cluster("mariadb", binlog_row_image="MINIMAL")
    pipeline = new_pipeline(server.create_database(), sqlite_target)
    pipeline.source.execute(ITEMS)
    add_map(pipeline, "MAP items, TARGET items, FILTER (stock > 1);")
    stops(pipeline, "binlog_row_image")

    server.admin.execute("SET GLOBAL binlog_row_image = FULL")
    pipeline.catch_up()
    pipeline.source.execute("SET binlog_row_image = MINIMAL; DELETE FROM items WHERE id = 2")
    stops(pipeline, "binlog_row_image", "--reload")


def test_a_large_unchanged_value_is_not_taken_for_a_missing_one(sqlite_pipeline):
    pipeline = sqlite_pipeline
    table = "CREATE TABLE t (id int PRIMARY KEY, n int, s text);"
    large = "SELECT 1, 1, string_agg(md5(g::text), '') FROM generate_series(1, 400) g"
    pipeline.target.execute(table)
    add_map(
        pipeline,
        "MAP t, TARGET t, COLMAP (USEDEFAULTS, s = @IF (@COLTEST (s, NULL, MISSING), '', s));",
    )

    follows(started(pipeline, f"{table} INSERT INTO t {large}"), "UPDATE t SET n = 2")


def test_nothing_goes_round_a_mask(sqlite_pipeline):
    pipeline = sqlite_pipeline
    pipeline.target.execute("CREATE TABLE people (id int PRIMARY KEY, region text, card text)")
    edit(
        pipeline,
        "capture",
        "TABLE *.*;",
        """REPERROR (DEFAULT, DISCARD)
        TABLE *.*, COLMAP (USEDEFAULTS, region = @IF (id = 1, 1 / 0, '?'));""",
    )
    add_map(pipeline, "MAP people, TARGET people, COLMAP (USEDEFAULTS, card = '*');")
    started(pipeline, PEOPLE)

    assert "Extract discarded" in pipeline.run("replay", "--json", check=False).stdout
    pipeline.source.execute("ALTER TABLE people RENAME TO renamed")
    pipeline.catch_up()

    assert ordered(pipeline.target, "people") == [(2, "?", "*"), (3, "?", "*")]
    assert pipeline.target.query("SELECT name FROM sqlite_master WHERE name = 'renamed'") == []


@pytest.mark.parametrize("pair", ["postgresql-sqlite", "mariadb-sqlite"])
def test_rows_follow_one_filter_beside_others_and_the_load_has_a_csn(pipeline_between, pair):
    pipeline = pipeline_between(pair)
    pipeline.source.execute(ITEMS)
    add_map(
        pipeline,
        """MAP items, TARGET items, FILTER (stock < 3), FILTER (ON INSERT, id > 0),
          FILTER (@GETENV ('TRANSACTION', 'CSN') > 0);""",
    )
    assert "2 of 3 rows" in pipeline.catch_up().stderr

    pipeline.source.execute("UPDATE items SET stock = 9 WHERE id = 1")
    pipeline.catch_up()

    assert ordered(pipeline.target, "items") == [(2, "two", 2)]


def test_a_new_filter_stops_at_a_delete_that_it_cannot_test(sqlite_pipeline):
    pipeline = started(sqlite_pipeline)
    pipeline.source.execute("DELETE FROM items WHERE id = 1")
    add_map(pipeline, "MAP items, TARGET items, FILTER (stock < 100);")

    stops(pipeline, "--reload")

    pipeline.catch_up("--reload", "items")
    pipeline.assert_equal()


def test_sql_that_sets_up_a_session_runs_on_each_connection_and_other_sql_once(postgresql_pipeline):
    pipeline = postgresql_pipeline
    target = pipeline.target
    target.execute(
        """CREATE TABLE starts (); CREATE TABLE items (id int PRIMARY KEY, name text, stock int,
          tenant text DEFAULT current_setting('app.tenant'))"""
    )
    add_map(pipeline, "SQLEXEC 'SET app.tenant = x'\nSQLEXEC 'INSERT INTO starts DEFAULT VALUES'")
    pipeline.source.execute(ITEMS)
    running = pipeline.start_streaming()

    target.execute(
        """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
        WHERE datname = current_database() AND application_name LIKE 'strait%'"""
    )
    pipeline.source.execute("INSERT INTO items VALUES (4)")
    running.wait_until(lambda: target.value("SELECT count(*) FROM items") == 4, "the new row")

    assert target.query("SELECT DISTINCT tenant FROM items") == [("x",)]
    assert target.value("SELECT count(*) FROM starts") == 1
