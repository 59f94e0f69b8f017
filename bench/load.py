"""Copying one large table and its primary key into an empty database."""

from bench import peers
from bench.report import STRAIT, Comparison, seconds_for
from bench.rig import TIMEOUT, Rig, fingerprint, verify, warm
from harness import PostgresDatabase

PAYMENTS = """
CREATE TABLE payments AS
SELECT n::bigint AS id, mod(n, 100003) AS customer,
  (mod(n, 99991) / 100.0)::numeric(12, 2) AS amount,
  timestamptz '2024-01-01' + n * interval '1 s' AS paid, md5(n::text) AS note
FROM generate_series(1, %s) n;
ALTER TABLE payments ADD PRIMARY KEY (id);
"""


def measure(rig: Rig) -> list[Comparison]:
    rows = rig.scaled(5_000_000, at_least=10_000)
    source = rig.source.create_database()
    source.execute(PAYMENTS, rows)
    expected = fingerprint(source)
    result = Comparison(f"Load of {rows:,} rows with their index", "s")
    for _, contender in rig.turns(CONTENDERS):
        target = rig.target.create_database()
        warm(source)
        rig.checkpoint()
        seconds = CONTENDERS[contender](rig, source, target)
        verify(contender, target, expected)
        result.add(contender, seconds)
        rig.target.drop_database(target)
    return [result]


def time_strait(rig: Rig, source: PostgresDatabase, target: PostgresDatabase) -> float:
    pipeline = rig.pipeline(source, target)
    seconds = seconds_for(lambda: pipeline.catch_up(timeout=TIMEOUT))
    pipeline.run("remove", "--yes")
    return seconds


def time_dump(_rig: Rig, source: PostgresDatabase, target: PostgresDatabase) -> float:
    return seconds_for(lambda: peers.dump_and_restore(source, target))


def time_pgcopydb(rig: Rig, source: PostgresDatabase, target: PostgresDatabase) -> float:
    size = source.value("SELECT pg_table_size('payments')")
    return seconds_for(lambda: peers.pgcopydb(source, target, size, rig.new_folder()))


def time_table_sync(_rig: Rig, source: PostgresDatabase, target: PostgresDatabase) -> float:
    peers.dump_and_restore(source, target, "--schema-only")
    peers.publish(source)
    subscription = peers.Subscription(source, target, "enabled = false")
    seconds = seconds_for(subscription.enable) + seconds_for(subscription.wait_until_copied)
    subscription.drop()
    source.execute(f"DROP PUBLICATION {peers.PUBLICATION}")
    return seconds


CONTENDERS = {
    STRAIT: time_strait,
    "pg_dump | psql": time_dump,
    "pgcopydb": time_pgcopydb,
    "native table sync": time_table_sync,
}
