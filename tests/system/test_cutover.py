"""`strait cutover` calls a target ready only when it is."""

import json
import threading

import pytest

from harness import Pipeline, wait_until
from support.definitions import edit, loaded, unique_keys

POSTGRESQL = """
    CREATE TABLE t (id serial PRIMARY KEY, n int);
    CREATE TABLE child (id int PRIMARY KEY, t_id int REFERENCES t ON DELETE CASCADE)
"""
MYSQL = """
    CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, n int);
    CREATE TABLE child (id int PRIMARY KEY, t_id int,
        FOREIGN KEY (t_id) REFERENCES t (id) ON DELETE CASCADE)
"""
BACKLOG = """INSERT INTO t (n) VALUES (1), (2), (3); DELETE FROM t WHERE n = 3;
    INSERT INTO child VALUES (1, 1)"""


def with_backlog(pipeline):
    loaded(pipeline, MYSQL if pipeline.source.engine == "mysql" else POSTGRESQL)
    pipeline.source.execute(BACKLOG)
    return pipeline


def cut_over(pipeline, *flags):
    strait = pipeline.run("cutover", "--json", "--quiet-seconds", "0.2", *flags, check=False)
    assert strait.stdout, strait
    report = json.loads(strait.stdout)
    assert strait.returncode == (0 if report["ready"] else 1)
    return report


def assert_takes_writes(target):
    target.execute("INSERT INTO t (n) VALUES (9); DELETE FROM t WHERE id = 1")
    assert target.value("SELECT id FROM t WHERE n = 9") == 4
    assert target.query("SELECT * FROM child") == []


@pytest.mark.parametrize(
    "pair", ["postgresql-postgresql", "postgresql-mysql", "mysql-postgresql", "mariadb-mariadb"]
)
def test_a_backlog_is_drained_and_sequences_are_set(pipeline_between, pair):
    pipeline = with_backlog(pipeline_between(pair))

    report = cut_over(pipeline)

    assert (report["ready"], report["sequences_set"], report["left_out"]) == (True, 1, [])
    assert report["comparison"]["result"] == "equal"
    pipeline.assert_equal()
    assert_takes_writes(pipeline.target)


def test_writes_and_differences_leave_the_pipeline_running(postgresql_pipeline):
    pipeline = with_backlog(postgresql_pipeline)
    strait = pipeline.start_streaming()

    def obstacle():
        report = cut_over(pipeline)
        assert (report["ready"], report["pipeline_stopped"], strait.returncode) == (
            False,
            False,
            None,
        )
        return report["obstacles"][0]["message"]

    with pipeline.source.session() as writer:
        writer.execute("BEGIN; UPDATE t SET n = 0")
        assert "still open" in obstacle()

    has_ended = threading.Event()

    def write():
        while not has_ended.wait(0.05):
            pipeline.source.execute("UPDATE t SET n = n + 1")

    threading.Thread(target=write).start()
    try:
        assert "still being written to" in obstacle()
    finally:
        has_ended.set()

    pipeline.target.execute("INSERT INTO t VALUES (77)")
    assert "differs" in obstacle()

    pipeline.target.execute("DELETE FROM t WHERE id = 77")
    assert "READY: the target equals" in pipeline.run("cutover", "--quiet-seconds", "0").stdout
    strait.wait()


def test_a_sequence_is_set_for_the_table_that_uses_it_whoever_owns_it(postgresql_pipeline):
    schema = """CREATE SEQUENCE ids; CREATE TABLE a (id int PRIMARY KEY DEFAULT nextval('ids'));
        CREATE TABLE old (id serial PRIMARY KEY); CREATE TABLE b (LIKE old INCLUDING ALL)"""
    pipeline = loaded(postgresql_pipeline, schema, "--tables", "a,b")
    insert = "INSERT INTO a DEFAULT VALUES; INSERT INTO b DEFAULT VALUES"
    pipeline.source.execute(insert)

    assert cut_over(pipeline)["sequences_set"] == 2
    pipeline.target.execute(insert)
    assert pipeline.target.query("SELECT max(a.id), max(b.id) FROM a, b") == [(2, 2)]


def test_a_table_that_the_target_lacks_is_named(postgresql_pipeline):
    edit(postgresql_pipeline, "capture", lambda text: text.replace("DDL INCLUDE MAPPED", ""))
    pipeline = with_backlog(postgresql_pipeline)
    pipeline.start_streaming()
    pipeline.source.execute("CREATE TABLE fresh AS SELECT 1 n; CREATE UNLOGGED TABLE cache (n int)")

    report = cut_over(pipeline)

    assert ["public.fresh is new" in obstacle["message"] for obstacle in report["obstacles"]] == [
        True
    ]
    assert ["public.cache is not replicated" in line for line in report["left_out"]] == [True]


def test_what_was_deferred_is_built(new_cluster, new_pipeline):
    cluster = new_cluster()
    cluster.admin.execute("CREATE ROLE app LOGIN REPLICATION PASSWORD 'secret'")
    sides = [cluster.create_database(options="OWNER app").as_user("app", "secret") for _ in "st"]
    pipeline = with_backlog(new_pipeline(*sides))
    pipeline.source.execute("CREATE UNIQUE INDEX ON t (n)")

    assert cut_over(pipeline)["ready"]
    assert unique_keys(pipeline.target, "t") == unique_keys(pipeline.source, "t")
    assert_takes_writes(pipeline.target)


@pytest.mark.parametrize(
    "pair", ["postgresql-postgresql", "postgresql-mariadb", "mysql-postgresql"]
)
def test_the_reverse_direction_lets_the_user_go_back(pipeline_between, pair):
    forward = with_backlog(pipeline_between(pair))
    forward.target.execute("CREATE TABLE theirs (n int)")

    home = cut_over(forward, "--reverse")["reverse_home"]

    back = Pipeline(forward.target, forward.source, home)
    try:
        assert_takes_writes(forward.target)
        wait_until(lambda: forward.source.query("SELECT 1 FROM t WHERE n = 9"), "the way back")
    finally:
        report = cut_over(back)
    assert report["ready"], report
    forward.assert_equal()
    forward.source.execute("INSERT INTO t (n) VALUES (10)")
    assert forward.source.value("SELECT id FROM t WHERE n = 10") == 5

    refusal = forward.catch_up("--existing-rows", "replace", check=False)
    assert (refusal.returncode, f"strait remove --home {home}" in refusal.stderr) == (1, True)


def test_a_target_with_no_way_back_is_refused_before_anything_changes(sqlite_pipeline):
    pipeline = with_backlog(sqlite_pipeline)

    report = cut_over(pipeline, "--reverse")

    assert (report["ready"], report["pipeline_stopped"]) == (False, False)
    assert "no way back" in report["obstacles"][0]["message"]
    assert cut_over(pipeline)["ready"]
