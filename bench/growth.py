"""Whether ten times the rows or the backlog costs more for each, in time or in memory."""

from bench.catch_up import pgbench_source, write_backlog
from bench.footprint import time_and_peak
from bench.load import PAYMENTS
from bench.report import STRAIT, Comparison
from bench.rig import TIMEOUT, Rig, fingerprint, verify, warm
from harness import Pipeline, PostgresDatabase

TENTH = "strait, a tenth of it"


class Growth:
    def __init__(self, rig: Rig, subject: str) -> None:
        self.rig = rig
        self.time = Comparison(f"{subject}, for each", "µs")
        self.memory = Comparison("Peak resident memory", "MiB")

    def pipelines_from(self, source: PostgresDatabase) -> list[Pipeline]:
        warm(source)
        targets = [self.rig.target.create_database() for _ in range(self.rig.runs)]
        return [self.rig.pipeline(source, target) for target in targets]

    def run(
        self, contender: str, source: PostgresDatabase, pipelines: list[Pipeline], size: int
    ) -> None:
        """Times each pipeline until it has caught up, and drops the databases."""
        expected = fingerprint(source)
        for pipeline in pipelines:
            target = pipeline.target
            assert isinstance(target, PostgresDatabase)
            warm(target)
            self.rig.checkpoint()
            seconds, peak = time_and_peak(pipeline)
            verify(contender, target, expected)
            self.time.add(contender, 1e6 * seconds / size)
            self.memory.add(contender, peak)
            pipeline.run("remove", "--yes")
            self.rig.target.drop_database(target)
        self.rig.source.drop_database(source)


def measure_rows(rig: Rig) -> list[Comparison]:
    most = rig.scaled(10_000_000, at_least=10_000)
    growth = Growth(rig, f"Load of {most:,} rows")
    for contender, rows in {TENTH: most // 10, STRAIT: most}.items():
        source = rig.source.create_database()
        source.execute(PAYMENTS, rows)
        growth.run(contender, source, growth.pipelines_from(source), rows)
    return [growth.time, growth.memory]


def measure_backlog(rig: Rig) -> list[Comparison]:
    most = 3_000_000
    scale = rig.scaled(20)
    growth = Growth(rig, f"Catch-up of {rig.scaled(most):,} pgbench transactions")
    for contender, wanted in {TENTH: most // 10, STRAIT: most}.items():
        source = pgbench_source(rig, scale)
        pipelines = growth.pipelines_from(source)
        for pipeline in pipelines:
            pipeline.catch_up(timeout=TIMEOUT)
        growth.run(contender, source, pipelines, write_backlog(rig, source, scale, wanted))
    return [growth.time, growth.memory]
