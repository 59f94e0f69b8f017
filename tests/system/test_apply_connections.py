"""One Replicat spreads a backlog over several connections, and still applies it exactly once."""

import json
import re
import signal

import pytest

from harness import assert_equal, differences, run_strait

THREE = ("--apply-connections", 3)

# Rows that go to every connection, a table whose second key keeps it on one, and one with no key.
SCHEMA = """
CREATE TABLE counters (id integer PRIMARY KEY, hits integer);
CREATE TABLE users (id integer PRIMARY KEY, email varchar(40) UNIQUE);
CREATE TABLE visits (page integer);
INSERT INTO counters SELECT n, 0 FROM generate_series(1, 6000) n;
INSERT INTO users SELECT n, 'user' || n FROM generate_series(1, 500) n;
"""


def write_backlog(source, rounds=4):
    """A change that is applied twice, or out of turn, fails or stays visible."""
    source.execute("UPDATE counters SET hits = hits;" * 4)  # Large enough to start the spreading.
    for _ in range(rounds):
        source.execute("""
            UPDATE counters SET hits = hits + 1;
            INSERT INTO counters SELECT id + 100, 0 FROM counters ORDER BY id DESC LIMIT 100;
            DELETE FROM counters WHERE id IN (SELECT id FROM counters ORDER BY id LIMIT 100);
            UPDATE users SET email = md5(email);
            INSERT INTO visits SELECT n % 7 FROM generate_series(1, 300) n;
        """)


@pytest.fixture
def behind(request, pipeline_between):
    pipeline = pipeline_between(f"postgresql-{getattr(request, 'param', 'postgresql')}")
    pipeline.source.execute(SCHEMA)
    pipeline.catch_up()
    write_backlog(pipeline.source)
    return pipeline


def writers_of(table, target):
    return target.value(f"SELECT count(DISTINCT xmin::text) FROM {table}")


def die_between_commits(pipeline, visit=1):
    strait = pipeline.catch_up(*THREE, failpoint=f"lanes.after_commit:{visit}", check=False)
    assert strait.returncode == -signal.SIGKILL, strait
    assert differences(pipeline.source, pipeline.target)


def test_a_backlog_is_spread_and_a_trickle_is_not(behind):
    behind.catch_up(*THREE)
    behind.assert_equal()
    assert writers_of("counters", behind.target) == 3
    assert writers_of("users", behind.target) == 1

    behind.source.execute("UPDATE counters SET hits = -1")
    behind.catch_up(*THREE)
    behind.assert_equal()
    assert writers_of("counters", behind.target) == 1


def test_a_backlog_of_few_large_rows_is_spread(postgresql_pipeline):
    pipeline = postgresql_pipeline
    pipeline.source.execute("CREATE TABLE pages (id integer PRIMARY KEY, body text)")
    pipeline.catch_up()
    pipeline.source.execute(
        "INSERT INTO pages SELECT n, repeat(md5(n::text), 2048) FROM generate_series(1, 400) n"
    )

    pipeline.catch_up(*THREE)

    pipeline.assert_equal()
    assert writers_of("pages", pipeline.target) == 3


@pytest.mark.parametrize(
    ("behind", "visit", "flags"),
    [
        ("postgresql", 1, THREE),
        ("postgresql", 2, ()),
        ("mysql", 1, ("--apply-connections", 2)),
        ("mariadb", 2, THREE),
    ],
    indirect=["behind"],
)
def test_a_kill_between_the_commits_doubles_nothing(behind, visit, flags):
    die_between_commits(behind, visit)
    write_backlog(behind.source, rounds=1)

    # Small batches finish the half-done one in several commits, with a kill among them.
    behind.catch_up("--batch-size", "64KB", failpoint="apply.after_commit:2", check=False)
    behind.catch_up(*flags)

    behind.assert_equal()


def test_a_half_committed_batch_is_no_difference_to_a_compare(behind):
    die_between_commits(behind)

    urls = behind.source.url, behind.target.url
    strait = run_strait("compare", *urls, "--home", behind.home, "--json", check=False)

    [counters] = [t for t in json.loads(strait.stdout)["tables"] if "counters" in t["source"]]
    assert (counters["missing"], counters["extra"], counters["changed"]) == (0, 0, 0)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ("UPDATE counters SET id = -id", "a key of public.counters changes"),
        ("TRUNCATE counters", "a table is truncated"),
        ("ALTER TABLE counters ADD note text DEFAULT 'new'", "it has a schema change"),
    ],
)
def test_what_cannot_be_spread_goes_over_one_connection(behind, change, reason):
    behind.source.execute("UPDATE counters SET hits = hits + 1;" * 4 + change)
    write_backlog(behind.source, rounds=1)

    assert reason in behind.catch_up(*THREE).stderr
    behind.assert_equal()


@pytest.mark.parametrize("behind", ["postgresql", "mariadb"], indirect=True)
def test_a_connection_that_waits_for_a_lock_does_not_hold_up_the_finished_ones(behind):
    """The application needs rows of every connection, and the server sees no deadlock."""
    with behind.target.session() as application:
        application.execute("BEGIN")
        application.execute("SELECT id FROM counters WHERE id = 5000 FOR UPDATE")
        strait = behind.start("--until-caught-up", *THREE)
        strait.wait_for_stderr("a batch goes over one connection")
        application.execute("COMMIT")
    strait.wait()
    behind.assert_equal()


def test_a_change_that_fails_leaves_all_before_it_and_nothing_after(behind):
    behind.target.execute("ALTER TABLE counters ADD CHECK (hits < 4)")

    strait = behind.catch_up(*THREE, check=False)

    assert strait.returncode == 1
    assert "all before it is applied" in strait.stderr
    assert behind.target.value("SELECT max(hits) FROM counters") == 3
    assert behind.target.value("SELECT count(*) FROM visits") == 900


def test_a_replicat_takes_the_number_from_its_parameters(new_groups, source, postgresql_target):
    groups = new_groups(source, postgresql_target)
    groups.create(SCHEMA)
    write_backlog(source)
    groups.capture()

    groups.abends(
        "APPLYCONNECTIONS 2\nHANDLECOLLISIONS\nMAP public.*, TARGET public.*;",
        "cannot apply over several connections",
        "rep.prm:5",
    )
    groups.apply("APPLYCONNECTIONS 2\nMAP public.*, TARGET public.*;")

    assert_equal(source, postgresql_target)
    assert writers_of("counters", postgresql_target) == 2


def test_a_target_with_one_writer_refuses_the_option(sqlite_pipeline):
    sqlite_pipeline.source.execute(SCHEMA)

    strait = sqlite_pipeline.catch_up(*THREE, check=False)

    assert strait.returncode == 1
    assert re.search("over several connections.*takes changes over one", strait.stderr, re.S)
