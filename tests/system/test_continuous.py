"""Continuous verification of a running pipeline."""

import os
import signal
import time
from datetime import UTC, datetime

import pytest

from harness import wait_until
from harness.verification import Server
from support.bank import Repeating, open_bank, tellers
from support.jobs import ITEMS
from support.sides import series

SOAK_SECONDS = int(os.environ.get("STRAIT_SOAK_SECONDS", 8))


def proofs(pipeline):
    tables = pipeline.status()["verification"]
    return {table["target"].rpartition(".")[2]: table for table in tables}


def wait_for_result(pipeline, table, result):
    def proof():
        found = proofs(pipeline).get(table)
        return found if found and found["result"] == result else None

    return wait_until(proof, f"{table} to be {result}", 60, 0.2)


@pytest.mark.parametrize(
    "pair", ["postgresql-postgresql", "postgresql-sqlite", "mariadb-postgresql"]
)
def test_only_a_row_edited_on_the_target_raises_an_alarm(pair, pipeline_between, new_verifier):
    pipeline = pipeline_between(pair)
    source, target = pipeline.source, pipeline.target
    open_bank(source)
    source.execute(ITEMS + ITEMS.replace("items", "altered"))
    pipeline.start_streaming()
    verifier = new_verifier(pipeline, 200_000)

    def alter():
        source.execute("ALTER TABLE altered ADD COLUMN more integer DEFAULT 7")
        source.execute("UPDATE altered SET stock = stock + more")
        source.execute("ALTER TABLE altered DROP COLUMN more")

    hot = Repeating(lambda: source.execute("UPDATE items SET stock = stock + 1 WHERE id = 1"), 0)
    with tellers(source, seed=2), hot, Repeating(alter, 0.7):
        pipeline.run("resync", "altered")
        time.sleep(SOAK_SECONDS)
        for table in "accounts", "ledger", "items":
            wait_for_result(pipeline, table, "equal")
        assert "differs" not in verifier.stderr

        target.execute("UPDATE items SET name = 'edited' WHERE id = 50")
        edited = datetime.now(UTC)
        found = wait_for_result(pipeline, "items", "different")
        assert (found["missing"], found["extra"], found["changed"]) == (0, 0, 1)
        assert datetime.fromisoformat(found["proved_at"]) < edited
        assert (
            "items: different, 0 missing, 0 extra, 1 changed; last proved equal 2"
            in pipeline.run("status").stdout
        )

        pipeline.run("repair", source.url, target.url, "--yes", "--tables", "items")
        assert (
            datetime.fromisoformat(wait_for_result(pipeline, "items", "equal")["proved_at"])
            > edited
        )
    assert verifier.stop().stderr.count("differs") == 1
    pipeline.wait_until_equal()


def test_a_schema_change_that_is_undone_during_a_check_raises_no_alarm(
    postgresql_pipeline, new_verifier
):
    pipeline = postgresql_pipeline
    pipeline.source.execute(ITEMS)
    replicating = pipeline.start_streaming()
    replicating.process.send_signal(signal.SIGSTOP)
    pipeline.source.execute("ALTER TABLE items ADD COLUMN more integer")
    verifier = new_verifier(pipeline, 200_000)
    verifier.wait_for_stderr("verifying")
    time.sleep(2)
    verifier.process.send_signal(signal.SIGSTOP)
    pipeline.source.execute("ALTER TABLE items DROP COLUMN more")
    replicating.resume()
    replicating.wait_for_stderr("drop column more")
    pipeline.wait_until_equal()
    verifier.resume()
    wait_for_result(pipeline, "items", "equal")
    assert "differs" not in verifier.stop().stderr


@pytest.mark.parametrize("pair", ["postgresql-sqlite", "mariadb-sqlite"])
def test_a_schema_change_that_a_stopped_pipeline_lacks_raises_no_alarm(
    pair, pipeline_between, new_verifier
):
    pipeline = pipeline_between(pair)
    pipeline.source.execute(ITEMS)
    pipeline.catch_up()
    pipeline.source.execute("ALTER TABLE items ADD COLUMN more integer")

    verifier = new_verifier(pipeline, 200_000)

    wait_for_result(pipeline, "items", "incomplete")
    assert "differs" not in verifier.stop().stderr


def test_a_table_that_cannot_be_compared_until_a_change_arrives_raises_no_alarm(
    sqlite_pipeline, new_verifier
):
    pipeline = sqlite_pipeline
    pipeline.source.execute("CREATE TABLE tags (id integer PRIMARY KEY)")
    pipeline.catch_up()
    pipeline.source.execute("ALTER TABLE tags RENAME id TO number")

    verifier = new_verifier(pipeline, 200_000)

    assert wait_until(lambda: proofs(pipeline).get("tags", {}).get("remark"), "the sweep")
    assert proofs(pipeline)["tags"]["result"] == "incomplete"
    assert "differs" not in verifier.stop().stderr


def test_changed_rows_are_checked_long_before_a_sweep_ends(postgresql_pipeline, new_verifier):
    pipeline = postgresql_pipeline
    source, target = pipeline.source, pipeline.target
    source.execute(
        f"CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t {series(100_000, 'n, 0')}"
    )
    pipeline.start_streaming()
    target.execute(
        "CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql "
        "AS 'BEGIN NEW.n = -1; RETURN NEW; END';"
        "CREATE TRIGGER spoil BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION spoil();"
        "ALTER TABLE t ENABLE ALWAYS TRIGGER spoil"
    )
    # At this rate the sweep takes half an hour.
    new_verifier(pipeline, 100)
    with Repeating(lambda: source.execute("UPDATE t SET n = n + 1 WHERE id = 99999"), 0.5):
        found = wait_for_result(pipeline, "t", "different")
    assert (found["changed"], found["proved_at"]) == (1, None)


def test_manager_verifies_when_the_settings_say_so(sqlite_pipeline):
    pipeline = sqlite_pipeline
    pipeline.source.execute(ITEMS)
    pipeline.start_streaming()
    with Server(pipeline.home) as server:
        server.start().set("continuous.interval_seconds", 1)
        assert proofs(pipeline) == {}
        server.set("continuous.enabled", "true")
        wait_for_result(pipeline, "items", "equal")
        pipeline.target.execute("DELETE FROM items WHERE id = 5")
        server.wait_for_event("items differs from its source: 1 missing")
