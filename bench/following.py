"""A small database that one contender has copied and now follows."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from bench import peers
from bench.report import STRAIT
from bench.rig import Rig, fingerprint, verify, wait_for_row, warm
from harness import PostgresDatabase

SCHEMA = """
CREATE TABLE accounts (id integer PRIMARY KEY, events integer NOT NULL);
CREATE TABLE events (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, account_id integer);
INSERT INTO accounts SELECT n, 0 FROM generate_series(1, 10000) n;
"""


@dataclass(frozen=True)
class Follower:
    source: PostgresDatabase
    target: PostgresDatabase
    pid: int


@contextmanager
def following(rig: Rig, contender: str) -> Iterator[Follower]:
    """Afterwards, requires that the contender still follows and that both sides are equal."""
    source, target = rig.source.create_database(), rig.target.create_database()
    source.execute(SCHEMA)
    with (strait if contender == STRAIT else native)(rig, source, target) as pid:
        warm(source)
        warm(target)
        rig.checkpoint()
        yield Follower(source, target, pid)
        source.execute("INSERT INTO accounts VALUES (0, 0)")
        wait_for_row(target, "SELECT FROM accounts WHERE id = 0")
    verify(contender, target, fingerprint(source))
    rig.source.drop_database(source)
    rig.target.drop_database(target)


@contextmanager
def strait(rig: Rig, source: PostgresDatabase, target: PostgresDatabase) -> Iterator[int]:
    replicating = rig.pipeline(source, target).start_streaming()
    yield replicating.process.pid
    replicating.stop()


@contextmanager
def native(_rig: Rig, source: PostgresDatabase, target: PostgresDatabase) -> Iterator[int]:
    peers.dump_and_restore(source, target, "--schema-only")
    peers.publish(source)
    subscription = peers.Subscription(source, target)
    subscription.wait_until_copied()
    yield subscription.worker_pid()
    subscription.drop()
