"""A bank is replicated between two homes while every process is killed and the link fails.

$STRAIT_SEED and $STRAIT_KILLS are as for test_crashes.py.
"""

import os
import random
import shutil
import signal
import time

import pytest

from harness import Strait
from support.bank import auditor, open_bank, tellers
from support.hosts import (
    ITEMS,
    RESTARTING,
    add_extract,
    add_items,
    add_pump,
    add_replicat,
    start,
    wait_for_items,
    wait_until_equal,
    write_replicat,
)

SEED = int(os.environ.get("STRAIT_SEED", "1"))
FAULTS = max(int(os.environ.get("STRAIT_KILLS", "1")) // 2, 28)
PURGING = "PURGEOLDEXTRACTS dirdat/*, USECHECKPOINTS\nCHECKMINUTES 0\n"
TABLES = """CREATE TABLE accounts (id integer PRIMARY KEY, balance bigint NOT NULL);
CREATE TABLE ledger (payer integer, payee integer, cents integer, settled boolean);
CREATE INDEX ON ledger (payer)"""


@pytest.mark.parametrize("way", ["pump", "direct"])
def test_random_kills_and_link_faults_leave_the_books_balanced(
    source, postgresql_target, new_host, new_wire, way
):
    print(f"STRAIT_SEED={SEED}")
    rng = random.Random(f"{SEED} {way}")
    target = postgresql_target
    near, far = new_host(RESTARTING + PURGING), new_host(RESTARTING + PURGING + "REQUIREPAIRING")
    wire = new_wire(far.port)
    source.execute(TABLES)
    target.execute(TABLES)
    remote = "ENCRYPTTRAIL\nRMTTRAIL dirdat/ra, MEGABYTES 1\nTABLE *.*;"
    link = f"RMTHOST 127.0.0.1, MGRPORT {wire.port}, COMPRESS, TIMEOUT 1\n"
    if way == "pump":
        add_extract(near, source, "EXTTRAIL dirdat/ea, MEGABYTES 1\nTABLE *.*;")
        near.write("p1", f"EXTRACT p1\nPASSTHRU\n{link}{remote}")
        near.shell("ADD EXTRACT p1, EXTTRAILSOURCE dirdat/ea")
    else:
        add_extract(near, source, link + remote)
    add_replicat(far, target, trail="dirdat/ra")
    start(far)
    near.join(wire.port, far.invite("near", "--trails", "dirdat/ra"))
    start(near)
    open_bank(source, creates_tables=False)
    wait_until_equal(source, target)

    def kill_manager(host):
        host.kill("mgr")
        time.sleep(rng.random() * 0.3)
        host.shell("START MANAGER")

    def fail_link(how, longest):
        how()
        time.sleep(rng.random() * longest)
        wire.restore()

    faults = [
        lambda: near.kill("e1"),
        lambda: near.kill("p1" if way == "pump" else "e1"),
        lambda: far.kill("r1"),
        lambda: kill_manager(near),
        lambda: kill_manager(far),
        lambda: fail_link(wire.cut, 0.5),
        lambda: fail_link(wire.stall, 2),
    ]
    with auditor(target):
        with tellers(source, rng.random()):
            for _ in range(FAULTS // len(faults)):
                for fault in rng.sample(faults, len(faults)):
                    time.sleep(rng.random() * 0.8)
                    fault()
        wait_until_equal(source, target, timeout=60)
    far.shell("STOP r1", "STOP MANAGER!")
    far.run("logdump", far.home / "dirdat/ra", "--verify")
    assert "restarted automatically" in near.events
    assert "PROCESS ABENDING" not in near.events + far.events


@pytest.fixture
def linked(source, sqlite_target, new_host, new_wire):
    near, far = new_host(), new_host()
    wire = new_wire(far.port)
    for database in source, sqlite_target:
        database.execute(ITEMS)
    add_extract(near, source, "EXTTRAIL dirdat/ea, MEGABYTES 1\nTABLE *.*;")
    add_pump(near, wire.port, trail="dirdat/ra, MEGABYTES 1")
    add_replicat(far, sqlite_target, trail="dirdat/ra")
    start(far, near)
    add_items(source, 1)
    wait_for_items(sqlite_target, [1])
    return near, far, wire


def restart_manager(host, failpoint):
    host.shell("STOP MANAGER!")
    manager = Strait("manager", "--home", host.home, failpoint=failpoint)
    manager.wait_for_stderr("Manager started")
    return manager


def test_what_the_collector_has_not_synced_is_not_applied(linked, source, sqlite_target):
    near, far, _ = linked
    near.shell("STOP p1")
    add_items(source, 2)
    near.shell("STOP e1")
    near.run("run", "e1", "--until-caught-up")
    manager = restart_manager(far, "trail.before_sync:1:pause")
    near.shell("START p1")
    manager.wait_until_paused()

    far.shell("STOP r1")
    far.run("run", "r1", "--until-caught-up")
    assert sqlite_target.query("SELECT id FROM items") == [(1,)]
    manager.kill()
    start(far)
    wait_for_items(sqlite_target, [1, 2])


def test_a_crash_between_a_sync_and_its_acknowledgement_doubles_nothing(
    linked, source, sqlite_target
):
    near, far, _ = linked
    manager = restart_manager(far, "collect.before_acknowledge:2")
    add_items(source, 2, 20_000, "repeat('n', 100)")
    assert manager.wait(check=False).returncode == -signal.SIGKILL
    near.shell("STOP p1")
    far.shell("START MANAGER")
    add_items(source, 20_001, 40_000, "repeat('n', 100)")
    assert (
        near.run("run", "p1", failpoint="pump.before_checkpoint", check=False).returncode
        == -signal.SIGKILL
    )

    near.shell("START p1")
    wait_for_items(sqlite_target, range(1, 40_001))


def test_a_receiver_restored_from_backup_gets_the_rest_again(
    linked, source, sqlite_target, tmp_path
):
    _, far, _ = linked
    far.shell("STOP r1", "STOP MANAGER!")
    shutil.copytree(far.home / "dirdat", tmp_path / "backup")
    start(far)
    add_items(source, 2, 20_000, "repeat('n', 100)")
    wait_for_items(sqlite_target, range(1, 20_001))

    far.shell("STOP r1", "STOP MANAGER!")
    shutil.rmtree(far.home / "dirdat")
    shutil.copytree(tmp_path / "backup", far.home / "dirdat")
    add_items(source, 20_001)
    start(far)
    wait_for_items(sqlite_target, range(1, 20_002))


def test_a_sender_restored_from_backup_is_refused(linked, source, sqlite_target, tmp_path):
    near, _, _ = linked
    near.shell("STOP ER *")
    shutil.copytree(near.home / "dirdat", tmp_path / "backup")
    start(near)
    add_items(source, 2)
    wait_for_items(sqlite_target, [1, 2])

    near.shell("STOP ER *")
    shutil.rmtree(near.home / "dirdat")
    shutil.copytree(tmp_path / "backup", near.home / "dirdat")
    assert "restored from a backup" in near.run("run", "p1", check=False).stderr


def test_a_trail_of_another_origin_is_not_written_over(linked, source, sqlite_target):
    near, far, _ = linked
    add_pump(near, far.port, name="p2")

    assert "written by another group" in near.run("run", "p2", check=False).stderr
    add_items(source, 2)
    wait_for_items(sqlite_target, [1, 2])


def test_a_silent_link_is_noticed_while_capture_goes_on(linked, source, sqlite_target):
    near, _, wire = linked
    wire.stall()
    add_items(source, 2)

    near.wait_until(lambda: "Trying again" in near.shell("SEND p1 STATUS"), "the pump to notice")
    assert '"id":"2"' in near.run("logdump", near.home / "dirdat/ea", "--values").stdout
    wire.restore()
    wait_for_items(sqlite_target, [1, 2])


def test_a_purge_keeps_what_any_reader_needs(linked, source, sqlite_target):
    near, far, wire = linked
    write_replicat(far, sqlite_target, "MAP *.*, TARGET copy_of_items;", name="late")
    sqlite_target.execute(ITEMS.replace("items", "copy_of_items"))
    far.shell("ADD REPLICAT late, EXTTRAIL dirdat/ra")
    for host in near, far:
        host.write_manager(PURGING)
        host.shell("REFRESH MANAGER")
    wire.cut()
    add_items(source, 2, 40_000, "repeat('n', 100)")
    near.wait_until(lambda: len(near.trail_files("ea")) > 3, "one transaction over several files")
    time.sleep(1.5)
    assert near.trail_files("ea")[0].name == "ea000000000"

    wire.restore()
    wait_for_items(sqlite_target, range(1, 40_001))
    near.wait_until(lambda: len(near.trail_files("ea")) == 1, "the purge")
    assert far.trail_files("ra")[0].name == "ra000000000"

    far.shell("START late")
    far.wait_until(lambda: len(far.trail_files("ra")) == 1, "the purge")
    assert sqlite_target.value("SELECT count(*) FROM copy_of_items") == 40_000


def test_a_renamed_pump_that_sends_all_again_doubles_nothing(linked, source, sqlite_target):
    near, far, _ = linked
    near.shell("STOP p1", "DELETE p1")
    far.shell("STOP r1", "STOP MANAGER!")
    shutil.rmtree(far.home / "dirdat")
    far.shell("START MANAGER")
    add_items(source, 2)
    add_pump(near, far.port, name="p2")
    near.shell("STOP e1")
    near.run("run", "e1", "--until-caught-up")
    near.run("run", "p2", "--until-caught-up")

    assert "an earlier trail" in far.shell("START r1", check=False)
    far.shell("ALTER r1, EXTSEQNO 0", "ALTER r1, EXTRBA 0", "START r1")
    wait_for_items(sqlite_target, [1, 2])


def test_a_primary_extract_keeps_what_it_has_not_sent(source, sqlite_target, new_host, new_wire):
    near, far = new_host(), new_host()
    wire = new_wire(far.port)
    for database in source, sqlite_target:
        database.execute(ITEMS)
    statements = "RMTHOST 127.0.0.1, MGRPORT {}\nRMTTRAIL dirdat/ra\nTABLE *.*;"
    add_extract(near, source, statements.format(wire.port))
    add_replicat(far, sqlite_target, trail="dirdat/ra")
    start(far, near)
    add_items(source, 1)
    wait_for_items(sqlite_target, [1])
    wire.cut()
    add_items(source, 2)
    near.wait_until(lambda: "2.00" in near.shell("STATS e1"), "capture without a link")

    near.shell("STOP e1", "DELETE e1")
    add_extract(near, source, statements.format(wire.port))
    near.shell("START e1", "STOP e1")
    add_items(source, 3)
    near.write("e1", f"EXTRACT e1\nSOURCEDB {source.url}\n{statements.format(far.port)}")
    near.shell("START e1")
    wait_for_items(sqlite_target, [1, 2, 3])
