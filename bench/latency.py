"""The time from each commit on the source until a reader of the target sees it."""

import statistics
import time
from collections.abc import Callable

from bench.following import Follower, following
from bench.report import NATIVE, STRAIT, Comparison, progress
from bench.rig import WORKLOADS, Rig
from harness import PostgresDatabase
from harness.pgbench import pgbench_running

RATE = 1000
POLL_SECONDS = 0.001
COMMIT_TIMES = "SELECT id, extract(epoch FROM pg_xact_commit_timestamp(xmin))::float8 FROM events"


def measure(rig: Rig) -> list[Comparison]:
    subject = f"commit to visible at {RATE:,} transactions a second"
    p50 = Comparison(f"Latency p50, {subject}", "ms")
    p99 = Comparison(f"Latency p99, {subject}", "ms")
    for _, contender in rig.turns([STRAIT, NATIVE]):
        with following(rig, contender) as follower:
            delays = delays_in_ms(follower, rig.scaled(10 * RATE, at_least=RATE))
        percentiles = statistics.quantiles(delays, n=100)
        p50.add(contender, percentiles[49])
        p99.add(contender, percentiles[98])
    return [p50, p99]


def delays_in_ms(follower: Follower, count: int) -> list[float]:
    """Times `count` transactions, after a second's worth to warm up."""
    workload = [f"--file={WORKLOADS / 'events.pgbench'}", "--protocol=prepared", "--client=8"]
    with pgbench_running(follower.source, *workload, f"--rate={RATE}"):
        seen = watch_arrivals(follower.target, RATE + count)
    committed = {row[0]: row[1] for row in follower.source.query(COMMIT_TIMES)}
    timed = range(RATE + 1, RATE + count + 1)
    rate = count / (committed[timed[-1]] - committed[timed[0]])
    progress(f"the source committed {rate:.0f} transactions a second")
    if rate < 0.85 * RATE:
        raise RuntimeError(f"this machine cannot commit {RATE} transactions a second now")
    return [1000 * (seen[event] - committed[event]) for event in timed]


def watch_arrivals(
    target: PostgresDatabase, last: int, goes_on: Callable[[], bool] = lambda: False
) -> dict[int, float]:
    """When each event was first seen, up to `last` and while it `goes_on`."""
    seen: dict[int, float] = {}
    awaited = 1
    deadline = time.time() + 60 + last / RATE
    with target.session() as session:
        session.execute("SET enable_seqscan = off")
        session.execute("PREPARE arrivals AS SELECT id FROM events WHERE id >= $1")
        while awaited <= last or goes_on():
            time.sleep(POLL_SECONDS)
            session.execute("EXECUTE arrivals(%s)", [awaited])
            now = time.time()
            if now > deadline and awaited <= last:
                raise TimeoutError(f"event {awaited} did not reach the target")
            for (event,) in session:  # They may commit out of order.
                seen.setdefault(event, now)
            while awaited in seen:
                awaited += 1
    return seen
