"""Verification jobs through agents."""

import os
import re
import signal
from pathlib import Path

import pytest

from harness import Strait, assert_equal, wait_until
from harness.verification import direct, job, through
from support.bank import Repeating, open_bank, tellers
from support.jobs import DRIFT, DRIFTED, ITEMS, NO_DELAY, differing, profile, statuses
from support.operating import assert_fails
from support.sides import rows, series


@pytest.fixture
def items(source, postgresql_target):
    for database in source, postgresql_target:
        database.execute(ITEMS)
    return source, postgresql_target


def pair_with(server, agent, databases="*", port=None):
    server.join(port or agent.port, agent.invite("server", "--databases", databases))


def test_drift_is_found_read_and_repaired_under_live_replication(
    source, mysql_target, new_pipeline, server, new_agent
):
    open_bank(source)
    source.execute(ITEMS)
    pipeline = new_pipeline(source, mysql_target)
    pipeline.start_streaming()
    near = new_agent(source.url, "--require-pairing")
    far = new_agent(f"copy={mysql_target.url}", "--require-pairing", "--allow-repair")
    pair_with(server, near)
    pair_with(server, far, "copy")
    server.set("server.encryption", "true")
    server.start().load(
        through("a", near.port),
        through("b", far.port, 'database="copy"'),
        profile(initial_compare={"output-oos-rpt": "true"}, profile_general={"oos-format": "both"}),
        job(group=f'pipeline="{pipeline.home}"'),
        operation="create",
    )
    # A row that never rests settles only by an exact reading.
    hot = Repeating(lambda: source.execute("UPDATE items SET stock = stock + 1 WHERE id = 99"), 0)
    with tellers(source, seed=1), hot:
        assert server.vericom("-j", "j")["counts"]["in_sync"] == 3
        mysql_target.execute(DRIFT)
        found = server.run("vericom", "-j", "j", check=False)
        assert found.returncode == 4, found
        assert re.fullmatch(
            r"Run ID: \(2, 0, 0\)\n"
            r" {26}Job Start Time: \d{4}-\d\d-\d\d \d\d:\d\d:\d\d\n"
            r" {27}Job Stop Time: .*\n"
            r" {21}Job Report Filename: .*/reports/oos/00000002/j\.rpt\n"
            r" {17}Number of Compare Pairs: 3\n"
            r" {5}Number of Compare Pairs With Errors: 0\n"
            r" {8}Number of Compare Pairs With OOS: 1\n"
            r" {5}Number of Compare Pairs With No OOS: 2\n"
            r" {7}Number of Compare Pairs Cancelled: 0\n"
            r" {19}Job Completion Status: WITH OOS\n",
            found.stdout,
        ), found.stdout
        run = server.vericom("-status", 2, exits=4)
        assert differing(run) == {"items=items": DRIFTED}
        [report] = [pair["report"] for pair in run["pairs"] if pair["updates"]]
        text = server.read(report)
        assert '*name: source "item", target "drifted"' in text
        assert "Performance Statistics for source Rowhash at" in text
        assert ">drifted<" in server.read(Path(report).with_suffix(".oos"))
        for file in server.home.rglob("*"):
            assert not file.is_file() or b"drifted" not in file.read_bytes(), file

        repaired = server.vericom("-j", "j", "-rR", "-repair")
        assert repaired["counts"]["repaired_rows"] == sum(DRIFTED)
        server.vericom("-j", "j", "-rR")
        server.vericom("-j", "j")
    pipeline.wait_until_equal()


def test_equal_ranges_send_digests_and_unequal_ones_no_equal_rows(
    source, postgresql_target, server, new_agent, new_wire
):
    for database in source, postgresql_target:
        database.execute(
            f"CREATE TABLE t AS {series(200_000, 'n AS id, md5(n::text) AS note')};"
            "ALTER TABLE t ADD PRIMARY KEY (id)"
        )
    wire = new_wire(new_agent(postgresql_target.url).port, records=True)
    server.start().load(direct("a", source), through("b", wire.port), NO_DELAY, job())
    wire.carried.clear()
    assert server.vericom("-j", "j")["counts"]["rows"] == 200_000
    assert len(wire.carried) < 20_000

    postgresql_target.execute("UPDATE t SET note = '' WHERE id % 20000 = 0")
    assert differing(server.vericom("-j", "j", exits=4)) == {"t=t": (0, 10, 0)}
    assert len(wire.carried) < 1_000_000  # The keys and hashes of all rows take 5 MB.


@pytest.mark.parametrize("engine", ["postgresql", "sqlite", "mariadb"])
def test_an_agent_repairs_only_when_allowed(engine, source, new_database, server, new_agent):
    target = new_database(engine, "target")
    for database in source, target:
        database.execute(ITEMS + "CREATE TABLE bag (n integer); INSERT INTO bag VALUES (1), (1)")
    target.execute(DRIFT + "INSERT INTO bag VALUES (1), (NULL)")
    before = rows(target, "items")
    near = through("a", new_agent(source.url).port)
    server.start().load(near, through("b", new_agent(target.url).port), NO_DELAY, job())
    run = server.vericom("-j", "j", "-repair", exits=4)
    assert "the agent is read-only" in server.read(run["pairs"][0]["report"])
    assert rows(target, "items") == before

    server.load(through("b", new_agent(target.url, "--allow-repair").port))
    server.vericom("-j", "j", "-repair")
    assert_equal(source, target)


@pytest.mark.parametrize("engine", ["postgresql", "mariadb"])
def test_a_predicate_cannot_write(engine, source, new_database, server, new_agent):
    target = new_database(engine, "target")
    source.execute(ITEMS)
    target.execute(ITEMS + "CREATE TABLE hits (n integer)")
    body = "BEGIN INSERT INTO hits VALUES (1); RETURN 1; END"
    body = f"LANGUAGE plpgsql AS '{body}'" if engine == "postgresql" else f"DETERMINISTIC {body}"
    target.execute(f"CREATE FUNCTION hit() RETURNS integer {body}")
    server.start().load(direct("a", source), through("b", new_agent(target.url).port), job())
    assert server.vericom("-j", "j", "-pTq", "hit() = 1", exits=4)["completion"] == "WITH ERRORS"
    assert target.query("SELECT * FROM hits") == []


def test_an_agent_serves_only_its_databases_to_its_peers(items, server, new_agent):
    source, target = items
    agent = new_agent(f"one={source.url}", f"two={target.url}", "--require-pairing")

    def load(more):
        return server.load(direct("a", source), through("b", agent.port, more), job(), check=False)

    assert_fails(load('database="two"'), "not paired", "line 4")
    pair_with(server, agent, "two")
    for more in 'database="one"', 'database="three"', "", f'database="{target.url}"':
        assert_fails(load(more), "does not serve it")
    assert_fails(load('database="two" user="other"'), "logs in as another user")
    assert load('database="TWO"').returncode == 0
    server.start().vericom("-j", "j")


def test_logins_come_from_the_connection(new_cluster, source, server, new_agent):
    target = new_cluster().create_database()
    for database in source, target:
        database.execute(ITEMS)
    target.execute(
        DRIFT + "CREATE USER reader PASSWORD 'reading-word'; GRANT SELECT ON items TO reader;"
        "CREATE USER mender SUPERUSER PASSWORD 'mending-word'"
    )
    agent = new_agent(f"postgresql://127.0.0.1:{target.port}/{target.name}", "--allow-repair")
    reader = 'user="reader" password="reading-word"'
    server.start().load(direct("a", source), through("b", agent.port, reader), NO_DELAY, job())
    server.vericom("-j", "j", "-repair", exits=4)
    mender = '<connection name="b" repairUser="mender" repairPassword="mending-word"/>'
    server.load(mender, operation="update")
    server.vericom("-j", "j", "-repair")
    assert_equal(source, target)
    (server.home / "jobs.xml").unlink()
    for file in [*server.home.rglob("*"), *agent.home.rglob("*")]:
        assert not file.is_file() or b"ing-word" not in file.read_bytes(), file


def test_an_agent_that_stays_dead_leaves_errors(items, server, new_agent):
    source, target = items
    for database in items:
        database.execute("CREATE TABLE second AS TABLE items; CREATE TABLE third AS TABLE items")
    agent = new_agent(target.url, failpoint="agent.after_hashing:2")
    server.set("server.retries", 1)
    server.start().load(direct("a", source), through("b", agent.port), job())
    run = server.vericom("-j", "j", "-rN", 1, exits=4)
    assert run["completion"] == "WITH ERRORS"
    assert sorted(statuses(run).values()) == ["error", "error", "in_sync"]
    assert server.events.count("trying again") == 1

    assert statuses(server.vericom("-j", "j", exits=4)) == {"%=%": "error"}


def test_an_agent_that_comes_back_is_tried_again(items, server, new_agent):
    source, target = items
    target.execute(DRIFT)
    agent = new_agent(target.url, failpoint="agent.after_hashing")
    server.start().load(direct("a", source), through("b", agent.port), NO_DELAY, job())
    vericom = Strait("vericom", "-j", "j", "--home", server.home)
    assert agent.strait.wait(check=False).returncode == -signal.SIGKILL
    agent.start()
    assert vericom.wait(check=False).returncode == 4
    run = server.vericom("-status", 1, exits=4)
    assert (run["completion"], differing(run)) == ("WITH OOS", {"items=items": DRIFTED})


def test_an_agent_that_falls_silent_times_out(items, server, new_agent):
    source, target = items
    agent = new_agent(target.url, failpoint="agent.after_hashing:1:pause")
    server.set("server.retries", 0)
    server.start().load(direct("a", source), through("b", agent.port, 'agent-timeout="2"'), job())
    [pair] = server.vericom("-j", "j", exits=4)["pairs"]
    assert "nothing came for" in pair["error"]
    os.kill(agent.strait.process.pid, signal.SIGCONT)
    server.vericom("-j", "j")


def test_cancelling_ends_the_agents_query(items, server, new_agent):
    source, target = items
    server.start().load(direct("a", source), through("b", new_agent(target.url).port), job())
    sleeping = "SELECT count(*) FROM pg_stat_activity WHERE datname = %s AND wait_event = 'PgSleep'"
    slow = "pg_sleep(id / 100.0) IS NOT NULL"
    run = server.vericom("-j", "j", "-nw", "-pTq", slow)["id"]
    wait_until(lambda: target.value(sleeping, target.name), "the query")
    assert server.vericom("-cancel", run)["completion"] == "CANCELLED"
    wait_until(lambda: not target.value(sleeping, target.name), "the query to end", 20)


def test_tolerances_and_deltas_work_through_agents(source, postgresql_target, server, new_agent):
    table = "CREATE TABLE t (id int PRIMARY KEY, at {}, price numeric, note text, version int);"
    row = "INSERT INTO t VALUES (1, '2024-07-01 {}', {}, {}, 1), (2, NULL, 0, 'x', 2)"
    source.execute(table.format("timestamptz") + row.format("10:00Z", 1.004, "'a '"))
    postgresql_target.execute(table.format("timestamp") + row.format("12:00", 1, "'a'"))
    pair = """<compare-pair source-table="T" delta-processing="true">
      <column source-name="AT" timezone="Europe/Paris"/><column source-name="price" scale="2"/>
      <delta-config><source-config column-name="Version"/></delta-config></compare-pair>"""
    server.start().load(
        through("a", new_agent(source.url).port, 'truncate-spaces="true"'),
        through("b", new_agent(postgresql_target.url).port),
        NO_DELAY,
        job(pair),
    )
    server.vericom("-j", "j")
    source.execute("UPDATE t SET price = 5, version = CASE id WHEN 2 THEN 3 ELSE 1 END")
    assert differing(server.vericom("-j", "j", exits=4)) == {"T=T": (0, 1, 0)}
    assert differing(server.vericom("-j", "j", "-rdN", exits=4)) == {"T=T": (0, 2, 0)}
