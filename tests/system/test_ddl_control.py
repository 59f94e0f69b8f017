"""What users decide about schema changes, and their ways on when one cannot be applied."""

import re
import shutil
import signal

import pytest

from support.capture import assert_stops
from support.definitions import (
    add_to_apply,
    assert_mirrored,
    column_names,
    edit,
    loaded,
    table_names,
    unique_keys,
)

TABLES = """
    CREATE TABLE t (id int PRIMARY KEY, a int, b int NOT NULL); INSERT INTO t VALUES (1, 10, 100);
    CREATE TABLE other (id int PRIMARY KEY, n int); INSERT INTO other VALUES (1, 1)
"""


@pytest.fixture
def blocked(postgresql_pipeline):
    """A view on the target is in the way of a change, which a row precedes and a row follows."""
    pipeline = loaded(postgresql_pipeline, TABLES)
    pipeline.target.execute("CREATE VIEW v AS SELECT a FROM t")
    pipeline.source.execute("INSERT INTO other VALUES (2, 2)")
    pipeline.source.execute("ALTER TABLE t DROP a")
    pipeline.source.execute("INSERT INTO t VALUES (2, 200)")
    return pipeline


@pytest.mark.parametrize("way_on", ["by hand", "skip", "resync"])
def test_a_change_that_fails_stops_apply_and_shows_the_ways_on(blocked, way_on):
    assert_stops(
        blocked, "public.t (drop column a)", "by hand", "--skip-ddl", "strait resync public.t"
    )
    assert blocked.target.query("SELECT * FROM t") == [(1, 10, 100)]
    blocked.assert_equal("other")

    if way_on == "by hand":
        blocked.target.execute("ALTER TABLE t DROP a CASCADE")
        blocked.catch_up()
    elif way_on == "skip":
        blocked.catch_up(
            "--skip-ddl", re.findall(r"--skip-ddl (\d+)", blocked.started[-1].stderr)[0]
        )
    else:
        blocked.target.execute("DROP TABLE t CASCADE")
        blocked.run("resync", "t")
    blocked.assert_equal()
    assert ("a" in column_names(blocked.target, "t")) == (way_on == "skip")


def test_ddlerror_retries_and_ignores_the_errors_that_it_names(blocked):
    add_to_apply(blocked, "REPERROR (DEFAULT, DISCARD)\nDDLERROR 42703 IGNORE")
    add_to_apply(blocked, "DDLERROR DEFAULT IGNORE INCLUDE OBJNAME public.other")
    assert_stops(blocked, "drop column a")

    add_to_apply(blocked, "DDLERROR 2BP01 IGNORE RETRYOP MAXRETRIES 2 RETRYDELAY 0")
    said = blocked.catch_up().stderr
    assert "retry 2 of 2" in said
    assert "ignored, as DDLERROR says" in said
    blocked.assert_equal()


@pytest.mark.parametrize("pair", ["postgresql-postgresql", "postgresql-sqlite", "mariadb-mariadb"])
def test_dropped_tables_and_columns_can_be_kept(pipeline_between, pair):
    pipeline = pipeline_between(pair)
    add_to_apply(pipeline, "DDLOPTIONS KEEPDROPPEDTABLES KEEPDROPPEDCOLUMNS")
    loaded(pipeline, TABLES)
    pipeline.source.execute("ALTER TABLE t DROP b; INSERT INTO t VALUES (2, 20); DROP TABLE other")
    pipeline.catch_up()
    assert pipeline.target.query("SELECT id, b FROM t ORDER BY 1") == [(1, 100), (2, None)]
    assert pipeline.target.query("SELECT * FROM other") == [(1, 1)]

    pipeline.source.execute("ALTER TABLE t ADD b int; CREATE TABLE other (word text)")
    pipeline.catch_up()
    pipeline.assert_equal()
    [column] = column_names(pipeline.target, "t") - {"id", "a", "b"}
    [table] = table_names(pipeline.target) - {"t", "other"}
    assert pipeline.target.value(f"SELECT sum({column}) FROM t") == 100
    assert pipeline.target.query(f"SELECT * FROM {table}") == [(1, 1)]


@pytest.mark.parametrize("file", ["capture", "apply"])
def test_operations_and_objects_can_be_left_out(postgresql_pipeline, file):
    pipeline = postgresql_pipeline
    rule = """DDL INCLUDE MAPPED EXCLUDE OPTYPE DROP OBJTYPE 'TABLE' EXCLUDE OBJTYPE 'INDEX' &
        EXCLUDE OPTYPE CREATE OBJNAME public.tmp*"""
    if file == "apply":
        add_to_apply(pipeline, rule)
    else:
        edit(pipeline, "capture", lambda text: text.replace("DDL INCLUDE MAPPED", rule))
    loaded(pipeline, TABLES)
    pipeline.source.execute("""
        DROP TABLE other; CREATE UNIQUE INDEX ON t (a); ALTER TABLE t ADD c int DEFAULT 1;
        CREATE TABLE tmp1 AS SELECT 1 n; CREATE TABLE tmp2 (n int); CREATE TABLE fresh (n int)
    """)
    pipeline.catch_up()

    assert table_names(pipeline.target) == {"t", "other", "fresh"}
    assert unique_keys(pipeline.target, "t") == {frozenset(["id"])}
    pipeline.assert_equal("t", "fresh")


def test_names_follow_the_map(postgresql_pipeline):
    pipeline = postgresql_pipeline
    edit(pipeline, "apply", lambda text: text.replace("TARGET *;", "TARGET copy.c_*;"))
    loaded(pipeline, TABLES)
    pipeline.source.execute("""
        ALTER TABLE t RENAME TO u; ALTER TABLE u ADD c int DEFAULT 3; DROP TABLE other;
        CREATE TABLE child (u_id int REFERENCES u); INSERT INTO child VALUES (1)
    """)
    pipeline.catch_up()

    assert table_names(pipeline.target) == {"copy.c_u", "copy.c_child"}
    assert pipeline.target.query("TABLE copy.c_u") == [(1, 10, 100, 3)]
    parent = "SELECT confrelid::regclass::text FROM pg_constraint WHERE contype = 'f'"
    assert pipeline.target.value(parent) == "copy.c_u"


def test_a_rename_does_not_take_a_table_from_under_its_mask(postgresql_pipeline):
    pipeline = postgresql_pipeline
    pipeline.target.execute("CREATE TABLE t (id int PRIMARY KEY, a int, b int NOT NULL)")
    add_to_apply(pipeline, "MAP public.t, TARGET public.t, COLMAP (USEDEFAULTS, a = 0);")
    loaded(pipeline, TABLES)
    for step in [
        "ALTER TABLE t RENAME TO u; ALTER TABLE u ADD c int NOT NULL DEFAULT 7",
        "ALTER TABLE u DROP b",
    ]:
        pipeline.source.execute(f"{step}; UPDATE u SET a = a + 1, c = c + 1")
        pipeline.catch_up()

    assert table_names(pipeline.target) == {"t", "other"}
    assert pipeline.target.query("TABLE t") == [(1, 0, 100, 9)]


@pytest.mark.parametrize("file", ["capture", "apply"])
def test_a_masked_table_is_not_picked_up_when_another_takes_its_name(postgresql_pipeline, file):
    pipeline = postgresql_pipeline
    pipeline.target.execute(
        f"CREATE TABLE t (id int PRIMARY KEY, {'a int,' * (file == 'apply')} b int NOT NULL)"
    )
    if file == "apply":
        add_to_apply(pipeline, "MAP public.t, TARGET public.t, COLMAP (USEDEFAULTS, a = 0);")
    else:
        edit(
            pipeline,
            "capture",
            lambda text: text.replace("TABLE *.*;", "TABLE public.t, COLSEXCEPT (a);\nTABLE *.*;"),
        )
    loaded(pipeline, TABLES)
    for step in [
        "ALTER TABLE t RENAME TO past; CREATE TABLE t (LIKE past INCLUDING ALL); "
        "INSERT INTO t VALUES (2, 20, 200)",
        "ALTER TABLE past RENAME TO gone_by; INSERT INTO gone_by VALUES (3, 30, 300)",
    ]:
        pipeline.source.execute(step)
        pipeline.catch_up()
        pipeline.catch_up()
        assert table_names(pipeline.target) == {"t", "other"}
        assert pipeline.target.query("TABLE t") == [(2, 0, 200) if file == "apply" else (2, 200)]


def test_a_rename_does_not_take_a_column_from_under_its_mask(postgresql_pipeline):
    pipeline = postgresql_pipeline
    pipeline.target.execute("CREATE TABLE t (id int PRIMARY KEY, a int, b int NOT NULL)")
    add_to_apply(pipeline, "MAP public.t, TARGET public.t, COLMAP (USEDEFAULTS, a = 0);")
    loaded(pipeline, TABLES)
    pipeline.source.execute(
        "ALTER TABLE t RENAME a TO was_a; ALTER TABLE t ADD a int; "
        "INSERT INTO t VALUES (2, 20, 200, 21)"
    )
    pipeline.catch_up()
    assert pipeline.target.query("TABLE t ORDER BY 1") == [(1, 0, 100), (2, 0, 200)]

    pipeline.source.execute("ALTER TABLE t ALTER b TYPE bigint USING b + 1")
    pipeline.catch_up()
    assert pipeline.target.query("TABLE t ORDER BY 1") == [(1, 0, 101), (2, 0, 201)]


def test_capture_goes_on_once_its_statement_has_a_columns_new_name(postgresql_pipeline):
    pipeline = postgresql_pipeline
    pipeline.target.execute("CREATE TABLE t (id int PRIMARY KEY, b int NOT NULL)")
    edit(
        pipeline,
        "capture",
        lambda text: text.replace("TABLE *.*;", "TABLE public.t, COLSEXCEPT (a);\nTABLE *.*;"),
    )
    loaded(pipeline, TABLES)
    pipeline.source.execute("ALTER TABLE t RENAME a TO a2; INSERT INTO t VALUES (2, 20, 200)")
    assert_stops(pipeline, "did you mean a2")

    edit(pipeline, "capture", lambda text: text.replace("(a)", "(a2)"))
    pipeline.catch_up()
    assert pipeline.target.query("TABLE t ORDER BY 1") == [(1, 100), (2, 200)]


@pytest.mark.parametrize(
    ("statement", "on_target", "change", "said"),
    [
        ("DDLOPTIONS KEEPDROPPEDCOLUMNS", "", "DROP b, ", "the values in column b"),
        ("", ", note text", "", "the values in column note"),
        ("MAP public.t, TARGET public.t, FILTER (id < 50);", "", "", "beyond its filter"),
    ],
)
def test_no_load_that_nobody_asked_for_deletes_what_only_the_target_has(
    postgresql_pipeline, statement, on_target, change, said
):
    pipeline = postgresql_pipeline
    pipeline.target.execute(f"CREATE TABLE t (id int PRIMARY KEY, a int, b int{on_target})")
    add_to_apply(pipeline, statement)
    loaded(pipeline, TABLES).source.execute(f"ALTER TABLE t {change} ADD r float8 DEFAULT random()")
    assert_stops(pipeline, said, "strait resync public.t")
    assert pipeline.target.value("SELECT b FROM t") == 100

    pipeline.run("resync", "t")
    assert pipeline.target.value("SELECT r FROM t") == pipeline.source.value("SELECT r FROM t")


def test_a_kept_table_gives_way_to_a_renamed_one(postgresql_pipeline):
    add_to_apply(postgresql_pipeline, "DDLOPTIONS KEEPDROPPEDTABLES")
    pipeline = loaded(postgresql_pipeline, TABLES)
    pipeline.source.execute("DROP TABLE t; ALTER TABLE other RENAME TO t")
    pipeline.catch_up()
    pipeline.assert_equal()
    [kept] = table_names(pipeline.target) - {"t"}
    assert pipeline.target.query(f"TABLE {kept}") == [(1, 10, 100)]


def test_a_statement_that_names_a_dropped_table_does_not_stop_a_restart(postgresql_pipeline):
    pipeline = postgresql_pipeline
    add_to_apply(pipeline, "MAP public.t, TARGET public.t;")
    loaded(pipeline, TABLES).source.execute("DROP TABLE t")
    pipeline.catch_up()
    pipeline.catch_up()
    assert_mirrored(pipeline)


def test_a_history_gains_columns_and_is_never_emptied(postgresql_pipeline):
    pipeline = postgresql_pipeline
    pipeline.target.execute("CREATE TABLE past (id int, a int, b int NOT NULL)")
    add_to_apply(pipeline, "MAP public.t, TARGET public.past, INSERTALLRECORDS;")
    loaded(pipeline, TABLES)
    pipeline.source.execute(
        "ALTER TABLE t DROP b, ADD c int DEFAULT 1; INSERT INTO t VALUES (2, 20, 2)"
    )
    pipeline.catch_up()
    history = [(1, 10, 100, None), (2, 20, None, 2)]
    assert pipeline.target.query("TABLE past ORDER BY 1") == history

    pipeline.source.execute("ALTER TABLE t ALTER a TYPE int USING a + 1")
    assert_stops(pipeline, "would delete rows of public.past")
    assert "would delete rows" in pipeline.run("resync", "t", check=False).stderr
    assert pipeline.target.query("TABLE past ORDER BY 1") == history


def test_a_new_table_never_takes_the_rows_of_another(pipeline_between):
    pipeline = loaded(pipeline_between("postgresql-sqlite"), TABLES)
    pipeline.target.execute("CREATE TABLE theirs (n int); INSERT INTO theirs VALUES (1)")
    strait = pipeline.start_streaming()
    pipeline.source.execute("CREATE TABLE theirs (n int)")
    assert "theirs on the target already has rows" in strait.wait(check=False).stderr

    pipeline.source.execute(
        'DROP TABLE theirs; CREATE TABLE "T" (n int); INSERT INTO "T" VALUES (1)'
    )
    assert_stops(pipeline, "would both go to")
    pipeline.catch_up("--exclude", "T")
    pipeline.assert_equal("t", "other")
    assert pipeline.target.query("SELECT * FROM theirs") == [(1,)]


@pytest.mark.parametrize("failpoint", ["apply.before_ddl", "apply.within_ddl", "apply.after_ddl"])
@pytest.mark.parametrize("pair", ["postgresql-mysql", "mariadb-mariadb"])
def test_ddl_that_commits_by_itself_is_applied_once(pipeline_between, pair, failpoint):
    pipeline = loaded(pipeline_between(pair), TABLES)
    swap = "; ".join(f"ALTER TABLE t RENAME COLUMN {a} TO {b}" for a, b in ["az", "ca", "zc"])
    pipeline.source.execute(f"""
        BEGIN; INSERT INTO t VALUES (2, 20, 200); ALTER TABLE t ADD c int DEFAULT 5;
        UPDATE t SET c = c + id; {swap}; CREATE INDEX by_c ON t (c);
            ALTER TABLE other RENAME TO was;
        CREATE TABLE other (n int UNIQUE); INSERT INTO other VALUES (1); DROP TABLE was; COMMIT
    """)
    # Each run gets one visit further than the last could by doing things again.
    for visit in [1, 2, 2, 2, 2, 2, 2, 2, 2]:
        strait = pipeline.catch_up(failpoint=f"{failpoint}:{visit}", check=False)
        assert strait.returncode in (0, -signal.SIGKILL), strait
    assert "loaded" not in pipeline.catch_up().stderr
    assert_mirrored(pipeline)
    indexes = "SELECT 1 FROM information_schema.statistics WHERE table_schema = database()"
    assert len(pipeline.target.query(f"{indexes} AND table_name = 't'")) == 2


def test_a_statement_that_outlives_its_run_is_waited_for(pipeline_between, new_pipeline):
    pipeline = loaded(pipeline_between("postgresql-mysql"), TABLES)
    pipeline.source.execute("ALTER TABLE t ADD c int DEFAULT 5; CREATE INDEX ON t (c)")
    waiting = """SELECT 1 FROM information_schema.processlist
        WHERE info LIKE '%ALTER TABLE `%' AND id <> connection_id() AND db = database()"""
    with pipeline.target.session() as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM t")
        first = pipeline.start()
        first.wait_until(lambda: pipeline.target.query(waiting), "the statement")
        first.process.send_signal(signal.SIGSTOP)
        successor = new_pipeline(pipeline.source, pipeline.target)
        shutil.copytree(pipeline.home, successor.home, ignore=shutil.ignore_patterns("dirpcs"))
        second = successor.start("--until-caught-up")
        second.wait_for_stderr("waiting for the target to finish a statement")
    first.kill()
    second.wait()
    assert_mirrored(pipeline)


def test_sequences_follow_and_never_go_back(postgresql_pipeline):
    pipeline = loaded(
        postgresql_pipeline,
        """CREATE SEQUENCE shared; CREATE TABLE a (id serial PRIMARY KEY,
            n int DEFAULT nextval('shared'));
           CREATE TABLE b (id int GENERATED ALWAYS AS IDENTITY); INSERT INTO b DEFAULT VALUES""",
    )
    pipeline.target.execute("SELECT setval('b_id_seq', 1000)")
    pipeline.source.execute(
        "INSERT INTO a SELECT FROM generate_series(1, 50); INSERT INTO b DEFAULT VALUES"
    )
    pipeline.catch_up()

    values = "SELECT nextval('a_id_seq'), nextval('shared'), nextval('b_id_seq')"
    assert pipeline.target.query(values) == [(51, 51, 1001)]


def test_ddl_goes_to_every_trail_and_each_replicat_takes_its_own(groups_between):
    groups = groups_between("postgresql-postgresql")
    groups.create(
        f"{TABLES}; CREATE TABLE third (n int)",
        extract="DDL INCLUDE MAPPED\nSEQUENCE public.counted;\nTABLE public.t*;\n"
        "EXTTRAIL dirdat/eb\nTABLE public.other;",
    )
    for side in groups.source, groups.target:
        side.execute("CREATE SEQUENCE counted; CREATE SEQUENCE uncounted")
    groups.capture(
        "ALTER TABLE t ADD c int DEFAULT 1; ALTER TABLE other ADD c int DEFAULT 2",
        "ALTER TABLE third ADD c int; CREATE TABLE tally (n int); INSERT INTO tally VALUES (1)",
        "ALTER TABLE tally RENAME TO total; INSERT INTO total VALUES (2)",
        "SELECT setval('counted', 7), setval('uncounted', 7)",
    )

    groups.apply("MAPEXCLUDE public.third\nMAP public.*, TARGET public.*;")
    assert groups.rows("t") == [(1, 10, 100, 1)]
    assert groups.target.query("TABLE total ORDER BY 1") == [(1,), (2,)]
    assert "c" not in column_names(groups.target, "other") | column_names(groups.target, "third")
    assert groups.target.query("SELECT nextval('counted'), nextval('uncounted')") == [(8, 1)]

    statements = """DDL INCLUDE MAPPED INCLUDE UNMAPPED OBJNAME public.third
        MAP public.other, TARGET public.other;"""
    groups.apply(statements, group="second", trail="dirdat/eb")
    assert groups.rows("other") == [(1, 1, 2)]
    assert "c" in column_names(groups.target, "third")

    groups.capture("ALTER TABLE t ALTER a TYPE int USING a + 1")
    groups.abends(None, "needs a load", "SKIPTRANSACTION")
