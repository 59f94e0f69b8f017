"""One table is loaded while the others keep flowing."""

import json
import signal

import pytest

from harness import Strait
from support.definitions import assert_mirrored, loaded, table_names

TABLES = """
    CREATE TABLE big (id int PRIMARY KEY, n int, note text);
    INSERT INTO big SELECT i, 0 FROM generate_series(100, 999) i;
    CREATE TABLE busy (id int PRIMARY KEY, n int); INSERT INTO busy VALUES (1, 0)
"""


def held_load(pipeline, holder):
    """Starts a resync of `big` that cannot empty the table until `holder` commits."""
    holder.execute("BEGIN; LOCK big IN SHARE MODE")
    resync = Strait("resync", "big", "--json", "--home", pipeline.home)
    pipeline.started.insert(0, resync)
    waiting = "SELECT FROM pg_locks WHERE NOT granted AND relation = 'big'::regclass"
    resync.wait_until(lambda: pipeline.target.query(waiting), "the load to be held up")
    return resync


def test_changes_during_a_load_arrive_whole_and_once_while_others_flow(postgresql_pipeline):
    pipeline = loaded(postgresql_pipeline, TABLES)
    source = pipeline.source
    source.execute("""ALTER TABLE big ALTER note SET STORAGE EXTERNAL;
        UPDATE big SET note = repeat(id::text, 5000) WHERE id IN (100, 900)""")
    pipeline.start_streaming()
    pipeline.target.execute("UPDATE big SET n = -1 WHERE id = 500; DELETE FROM big WHERE id = 600")
    with pipeline.target.session() as holder:
        resync = held_load(pipeline, holder)
        # All after the snapshot, and in transactions with a live table.
        for change in [
            "UPDATE big SET n = n + 1",
            "DELETE FROM big WHERE id = 101",
            "UPDATE big SET id = 1 WHERE id = 900; UPDATE big SET id = 5000 WHERE id = 100",
        ]:
            source.execute(f"{change}; UPDATE busy SET n = n + 1")
        pipeline.wait_until_equal("busy")
        status = pipeline.status()
        assert (status["phase"], status["load"]["tables"]) == ("loading", ["public.big"])

    assert json.loads(resync.wait().stdout)["resynced"] == ["public.big"]
    pipeline.assert_equal()
    assert pipeline.target.value("SELECT count(*) FROM _strait.checkpoint") == 1


@pytest.mark.parametrize(
    "change", ["ALTER TABLE big RENAME TO large", "DROP TABLE big", "ALTER TABLE big DROP n"]
)
def test_a_table_may_change_during_its_load(postgresql_pipeline, change):
    pipeline = loaded(postgresql_pipeline, TABLES)
    pipeline.start_streaming()
    with pipeline.target.session() as holder:
        resync = held_load(pipeline, holder)
        changer = pipeline.source.session()
        with changer as session:
            session.execute("SET lock_timeout = '20s'")
            holder.execute("COMMIT")
            session.execute(change)
    resync.wait()
    assert not (pipeline.home / "dirdat/aa.load.checkpoint").exists()
    pipeline.started[-1].stop()
    pipeline.catch_up()
    assert_mirrored(pipeline)


def test_a_resync_of_every_table_still_follows_renames_and_drops(postgresql_pipeline):
    pipeline = loaded(postgresql_pipeline, TABLES)
    pipeline.source.execute(
        "ALTER TABLE big RENAME TO large; DROP TABLE busy; UPDATE large SET n = n + 1"
    )
    pipeline.run("resync", "*")
    assert_mirrored(pipeline)


def test_an_added_table_gets_the_row_of_a_writer_older_than_its_publication(postgresql_pipeline):
    pipeline = loaded(postgresql_pipeline, TABLES, "--tables", "busy")
    with pipeline.source.session() as writer:
        writer.execute("BEGIN; INSERT INTO big VALUES (1, 1)")
        pipeline.start("--tables", "busy,big")
        pipeline.wait_for_phase("loading")
        pipeline.source.execute("UPDATE busy SET n = 1")
        pipeline.wait_until_equal("busy")
        writer.execute("COMMIT")
    pipeline.wait_for_phase("streaming")
    pipeline.assert_equal()


@pytest.mark.parametrize(
    ("failpoint", "copies_again"),
    [
        ("setup.after_choice", True),
        ("load.after_reshape", True),
        ("load.after_part", True),
        ("load.after_copy", False),
        ("load.before_handover", False),
        ("load.after_handover", False),
    ],
)
@pytest.mark.parametrize("pair", ["postgresql-postgresql", "postgresql-mariadb"])
def test_a_load_that_is_killed_resumes(pipeline_between, pair, failpoint, copies_again):
    pipeline = loaded(pipeline_between(pair), TABLES)
    source = pipeline.source
    source.execute("ALTER TABLE big ADD r float8 DEFAULT random(), DROP note")
    strait = pipeline.catch_up(failpoint=failpoint, check=False)
    assert strait.returncode == -signal.SIGKILL, strait
    source.execute(
        "UPDATE big SET n = n + 1; UPDATE busy SET n = n + 1; ALTER TABLE big ADD c int DEFAULT 2"
    )

    assert ("900 rows" in pipeline.catch_up().stderr) == copies_again
    assert_mirrored(pipeline)


@pytest.mark.parametrize("pair", ["postgresql-sqlite", "mysql-mariadb", "mariadb-postgresql"])
@pytest.mark.parametrize("is_running", [True, False])
def test_resync_mends_just_its_table(pipeline_between, pair, is_running):
    schema = """CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY);
        CREATE TABLE c (id int); INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)"""
    pipeline = loaded(pipeline_between(pair), schema, "--tables", "a,b")
    if is_running:
        pipeline.start_streaming()
    pipeline.target.execute("INSERT INTO a VALUES (7); INSERT INTO b VALUES (7)")

    assert pipeline.run("resync", "a").stdout.split()[0] == "resynced"
    pipeline.assert_equal("a")
    assert pipeline.target.value("SELECT count(*) FROM b") == 2
    assert pipeline.status()["running"] == is_running

    refusal = pipeline.run("resync", "c", check=False)
    assert (refusal.returncode, "matches no table" in refusal.stderr) == (1, True)
    assert table_names(pipeline.target) == {"a", "b"}
