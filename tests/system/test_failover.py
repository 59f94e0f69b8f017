"""From PostgreSQL 17 on, a standby keeps a copy of Strait's slot, and capture goes on there."""

import os
import shutil

import pytest

from harness import wait_until
from support.capture import slot
from support.definitions import assert_mirrored


@pytest.fixture(params=["newest"])
def servers(new_cluster, monkeypatch):
    """A primary, and a standby that it waits for before it lets Strait read a commit."""
    monkeypatch.setenv("STRAIT_PG_BIN", os.environ["STRAIT_NEWEST_PG_BIN"])
    primary, standby = new_cluster(), new_cluster()
    primary.admin.execute("SELECT pg_create_physical_replication_slot('standby', true)")
    for server in primary, standby:
        server.stop()
    shutil.rmtree(standby.data)
    shutil.copytree(primary.data, standby.data)
    (standby.data / "standby.signal").touch()
    for path in [standby.data, *standby.data.rglob("*")]:
        os.chown(path, primary.data.stat().st_uid, primary.data.stat().st_gid)
    primary.start(synchronized_standby_slots="standby")
    standby.start(
        primary_conninfo=f"host=127.0.0.1 port={primary.port} user=postgres dbname=postgres",
        primary_slot_name="standby",
        hot_standby_feedback="on",
        sync_replication_slots="on",
    )
    return primary, standby


def test_capture_goes_on_at_a_promoted_standby(servers, new_pipeline, sqlite_target):
    primary, standby = servers
    pipeline = new_pipeline(primary.create_database(), sqlite_target)
    source = pipeline.source
    source.execute("CREATE TABLE t (n int); INSERT INTO t VALUES (0)")
    strait = pipeline.start_streaming()
    is_kept = "SELECT FROM pg_replication_slots WHERE slot_name = %s AND synced AND NOT temporary"

    def has_a_copy():
        source.execute("INSERT INTO t VALUES (1); SELECT pg_log_standby_snapshot()")
        return standby.admin.query(is_kept, slot(source))

    wait_until(has_a_copy, "the standby's copy of the slot", interval=0.2)
    standby.restart(sync_replication_slots="off")
    # The copy is now behind these, so they are sent a second time.
    source.execute(
        "INSERT INTO t VALUES (2); ALTER TABLE t ADD c int DEFAULT 5; UPDATE t SET n = n + 1"
    )
    pipeline.wait_until_equal()

    primary.crash()
    standby.admin.execute("SELECT pg_promote()")
    standby.stop()
    standby.port = primary.port
    standby.start()
    source.execute("ALTER TABLE t RENAME c TO d; UPDATE t SET n = n + 1; INSERT INTO t VALUES (3)")

    pipeline.wait_until_equal()
    assert_mirrored(pipeline)
    assert strait.stop().stderr.count("loaded") == 1
