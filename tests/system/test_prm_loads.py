"""Extract files, one-off runs, and adding a table as of a CSN."""

import datetime
import re
import time

import pytest

from harness import oracle, postgres_program
from support.bank import Repeating
from support.hosts import (
    ITEMS,
    add_extract,
    add_items,
    add_replicat,
    item_ids,
    start,
    wait_for_items,
    wait_until_equal,
    write_replicat,
)


def write_load(host, source, statements):
    host.write("load", f"SOURCEISTABLE\nSOURCEDB {source.url}\n{statements}")


@pytest.mark.parametrize("kind", ["postgresql", "mariadb", "mysql"])
def test_a_load_by_file_and_the_changes_after_its_csn_meet_exactly(
    new_database, sqlite_target, new_host, kind
):
    source, target, host = new_database(kind, "source"), sqlite_target, new_host()
    for database in source, target:
        database.execute("CREATE TABLE items (id int, name text)")
    add_extract(host, source)
    add_replicat(host, target)
    write_load(
        host, source, "INITIALLOADOPTIONS USESNAPSHOT\nEXTFILE dirdat/rows, PURGE\nTABLE items;"
    )
    host.write(
        "once",
        f"SPECIALRUN\nTARGETDB {target.url}\nEXTFILE dirdat/rows\nMAP *.*, TARGET *;\nEND RUNTIME",
    )
    host.shell("START MANAGER", "START e1")

    with Repeating(
        lambda: source.execute("INSERT INTO items VALUES (1, 'again')"), 0.005
    ) as writer:
        writer.wait_for_steps(20)
        [csn] = re.findall(r"AFTERCSN (\d+)", host.run("run", "load").stderr)
        host.run("run", "once")
        writer.wait_for_steps(20)
    assert 20 <= len(item_ids(target)) < len(item_ids(source))
    host.shell(f"START r1, AFTERCSN {csn}")
    source.execute("INSERT INTO items VALUES (2, 'last')")

    wait_for_items(target, item_ids(source))


def test_a_remote_file_is_refused_appended_to_or_replaced(source, sqlite_target, new_host):
    near, far = new_host(), new_host()
    for database in source, sqlite_target:
        database.execute(ITEMS)
    add_items(source, 1, 30_000, "repeat('n', 100)")
    write_replicat(far, sqlite_target, "EXTFILE dirdat/rows\nMAP *.*, TARGET *;", name="once")
    far.shell("START MANAGER", "ADD REPLICAT once, SPECIALRUN")

    def load(option, condition, **options):
        remote = f"RMTHOST 127.0.0.1, MGRPORT {far.port}\nRMTFILE dirdat/rows, MEGABYTES 1 {option}"
        write_load(near, source, f"{remote}\nTABLE items, SQLPREDICATE 'WHERE {condition}';")
        return near.run("run", "load", **options)

    def applied():
        sqlite_target.execute("DELETE FROM items")
        far.run("run", "once")
        return item_ids(sqlite_target)

    assert "division by zero" in load("", "1 / (id - 29000) < 9", check=False).stderr
    assert "nothing that is finished" in far.run("run", "once", check=False).stderr
    load("", "id <= 20000")
    assert "add PURGE or APPEND" in load("", "true", check=False).stderr
    load("APPEND", "id = 20001")
    assert applied() == applied() == list(range(1, 20_002))
    load("PURGE", "id = 7 OR id = 9")
    assert applied() == [7, 9]


def test_a_remote_task_starts_its_replicat_and_reports_its_failure(
    source, postgresql_target, new_host
):
    near, far, target = new_host(), new_host("REQUIREPAIRING"), postgresql_target
    for database in source, target:
        database.execute(f"{ITEMS}; CREATE TABLE bolts (item int REFERENCES items)")
    add_items(source, 1, 100)
    source.execute("INSERT INTO bolts VALUES (1), (1)")
    write_replicat(far, target, name="direct")
    far.shell("START MANAGER", "ADD REPLICAT direct, SPECIALRUN")
    near.write(
        "init",
        f"""EXTRACT init
        SOURCEDB {source.url}
        RMTHOST 127.0.0.1, MGRPORT {far.port}
        RMTTASK REPLICAT, GROUP direct
        TABLE public.*;""",
    )
    near.shell("START MANAGER", "ADD EXTRACT init, SOURCEISTABLE")
    near.join(far.port, far.invite("near", "--trails", "dirdat/*"))
    assert "not granted" in near.run("run", "init", check=False).stderr

    near.join(far.port, far.invite("near", "--groups", "direct"))
    near.shell("START init")
    near.wait_for_state("init", "STOPPED")
    oracle.assert_equal(source, target, ())
    assert "INIT" not in near.shell("INFO ALL")
    assert not list(far.home.glob("dirtmp/*task*"))

    assert "duplicate key" in near.run("run", "init", check=False).stderr
    oracle.assert_equal(source, target, ())


def test_begin_and_end_bound_a_run(source, sqlite_target, new_host):
    host = new_host()
    for database in source, sqlite_target:
        database.execute(ITEMS)
    add_extract(host, source)
    moments = []
    for number in 1, 2, 3:
        add_items(source, number)
        moments.append(f"{datetime.datetime.now():%Y-%m-%d %H:%M:%S.%f}")
        time.sleep(0.01)
    host.run("run", "e1", "--until-caught-up")
    add_replicat(host, sqlite_target, f"BEGIN {moments[0]}\nEND {moments[1]}\nMAP *.*, TARGET *;")

    host.run("run", "r1")
    assert item_ids(sqlite_target) == [2]
    host.shell("ALTER e1, BEGIN 2001-01-01")
    assert "only since" in host.run("run", "e1", check=False).stderr


@pytest.mark.parametrize("stops_first", [True, False])
def test_the_classic_way_to_add_a_table(source, postgresql_target, new_host, stops_first):
    host, target = new_host(), postgresql_target
    source.execute(f"{ITEMS}; CREATE TABLE visits (page int)")
    target.execute(ITEMS)
    add_extract(host, source, "EXTTRAIL dirdat/ea\nTABLE public.items;")
    add_replicat(host, target, "MAP public.items, TARGET public.items;")
    start(host)
    dump, psql = postgres_program("pg_dump"), postgres_program("psql")
    steps = ["STOP ER *", "ADD TRANDATA public.visits"]

    with Repeating(lambda: source.execute("INSERT INTO visits VALUES (1)"), 0.005) as visitor:
        visitor.wait_for_steps(10)
        replies = host.shell(
            f"DBLOGIN SOURCEDB {source.url}",
            *(steps if stops_first else reversed(steps)),
            "SHELL sleep 0.2",
            "EXPORT SNAPSHOT",
            "SHELL sleep 0.2",
            f"SHELL {dump} --snapshot=$STRAIT_SNAPSHOT -t visits {source.url}"
            f" | {psql} {target.url}",
            "RELEASE SNAPSHOT",
        )
        [csn] = re.findall(r"(?m)^CSN +(\d+)", replies)
        add_items(source, 1)
        for group, statement in {
            "e1": "TABLE public.visits;",
            "r1": f"MAP public.visits, TARGET public.visits, "
            f"FILTER (@GETENV('TRANSACTION','CSN') > {csn});",
        }.items():
            with (host.home / f"dirprm/{group}.prm").open("a") as file:
                file.write(statement)
        host.shell("START ER *")
        visitor.wait_for_steps(20)
    add_items(source, 2)

    wait_for_items(target, [1, 2])
    wait_until_equal(source, target)


def test_a_special_run_gives_up_its_checkpoint_only_at_its_end(source, sqlite_target, new_host):
    host = new_host()
    for database in source, sqlite_target:
        database.execute(ITEMS)
    add_extract(host, source)
    for number in 1, 2, 3:
        add_items(source, number)
    host.run("run", "e1", "--until-caught-up")
    stopping = "MAP items, TARGET items;\nTABLE items, WHERE (id = 2), EVENTACTIONS (STOP);"
    add_replicat(host, sqlite_target, stopping, options="SPECIALRUN")
    for expected in [1, 2], [1, 2, 3]:
        host.run("run", "r1")
        assert item_ids(sqlite_target) == expected

    add_replicat(host, sqlite_target, "MAP nothing, TARGET items;", name="r2")
    host.run("run", "r2", "--until-caught-up")
    write_replicat(host, sqlite_target, "SPECIALRUN\nMAP items, TARGET items;", name="r2")
    assert "would give up its checkpoint" in host.run("run", "r2", check=False).stderr
