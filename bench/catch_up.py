"""Applying a backlog. It is written once, after every run's slot has been created."""

from dataclasses import replace

from bench import peers
from bench.report import NATIVE, STRAIT, Comparison, progress, seconds_for
from bench.rig import SETTINGS, TIMEOUT, WORKLOADS, Rig, fingerprint, verify, wait_for_row, warm
from harness import Cluster, Pipeline, PostgresDatabase
from harness.pgbench import run_pgbench

FLOOR = "decoding alone (floor)"
PLAIN = "plain copy"
CLIENTS = 2


def pgbench_source(rig: Rig, scale: int) -> PostgresDatabase:
    source = rig.source.create_database()
    run_pgbench(source, "--initialize", "--init-steps=dtGp", f"--scale={scale}")
    source.execute((WORKLOADS / "pgbench_backlog.sql").read_text())
    return source


def write_backlog(rig: Rig, source: PostgresDatabase, size: int) -> int:
    """Returns the number of its transactions."""
    progress("writing the backlog")
    each = rig.scaled(300_000 // CLIENTS)
    run_pgbench(
        source,
        *("--no-vacuum", f"--client={CLIENTS}", "--transactions=1"),
        f"--file={WORKLOADS / 'backlog.pgbench'}",
        *(f"--define=transactions={each}", f"--define=size={size}"),
    )
    return each * CLIENTS


def measure_pgbench(rig: Rig) -> list[Comparison]:
    scale = rig.scaled(20)
    race = Race(rig, pgbench_source(rig, scale))
    return [race.run(f"pgbench transactions at scale {scale}", scale)]


def measure_both_ways(rig: Rig) -> list[Comparison]:
    scale = rig.scaled(20)
    race = Race(rig, pgbench_source(rig, scale), "--both-ways")
    return [race.run("pgbench transactions, both ways beside a one-way subscription", scale)]


def measure_history(rig: Rig) -> list[Comparison]:
    """The plain copy has a source of its own, as a history makes the source log whole rows."""
    scale = rig.scaled(20)
    result = Comparison("Catch-up of pgbench transactions, with a history of each table", "s")
    races = {}
    for contender in PLAIN, STRAIT:
        flags = ["--history"] if contender == STRAIT else []
        server = rig.cleanup.enter_context(Cluster(**SETTINGS))
        own = replace(rig, source=server, only="strait")
        races[contender] = race = Race(own, pgbench_source(own, scale), *flags)
        race.write(scale)
    for run, contender in replace(rig, only=None).turns(races):
        result.add(contender, races[contender].time_strait(run))
    return [result]


def measure_orders(rig: Rig) -> list[Comparison]:
    source = rig.source.create_database()
    rows = rig.scaled(500_000, at_least=1000)
    source.execute((WORKLOADS / "orders.sql").read_text(), *[rows] * 3)
    source.execute((WORKLOADS / "orders_backlog.sql").read_text())
    return [Race(rig, source).run("orders, with foreign keys and unique indexes", rows)]


class Race:
    """Brings a target for each run of each contender to the source's present state."""

    def __init__(self, rig: Rig, source: PostgresDatabase, *flags: str) -> None:
        self.flags = flags
        self.rig = rig
        self.source = source
        self.servers = {rig.target.port: rig.target}
        source.execute("CREATE TABLE finish_line (id integer PRIMARY KEY)")
        warm(source)
        progress("loading the targets")
        peers.publish(source)
        if rig.includes(NATIVE):
            # First, or the dump would have Strait's triggers.
            self.template = rig.target.create_database()
            peers.dump_and_restore(source, self.template)
        self.pipelines = [self._loaded_pipeline() for _ in range(rig.runs) if rig.includes(STRAIT)]
        if rig.includes(NATIVE):
            for slot in ["floor", *(f"native_{run}" for run in range(rig.runs))]:
                peers.create_slot(source, slot)

    def write(self, size: int) -> None:
        self.transactions = write_backlog(self.rig, self.source, size)
        self.source.execute("INSERT INTO finish_line VALUES (1)")
        self.expected = fingerprint(self.source)

    def run(self, subject: str, size: int) -> Comparison:
        self.write(size)
        result = Comparison(f"Catch-up of {self.transactions:,} {subject}", "s")
        contenders = {STRAIT: self.time_strait, NATIVE: self._time_native, FLOOR: self._time_floor}
        for run, contender in self.rig.turns(contenders):
            result.add(contender, contenders[contender](run))
        return result

    def _loaded_pipeline(self) -> Pipeline:
        server = self.rig.target
        if "--both-ways" in self.flags:
            # On a shared server, the way back would also read the log of every earlier run.
            server = self.rig.cleanup.enter_context(Cluster(**SETTINGS))
            self.servers[server.port] = server
        pipeline = self.rig.pipeline(self.source, server.create_database())
        pipeline.catch_up(*self.flags, timeout=TIMEOUT)
        return pipeline

    def time_strait(self, run: int) -> float:
        pipeline = self.pipelines[run]
        assert isinstance(pipeline.target, PostgresDatabase)
        self._prepare(pipeline.target)
        seconds = seconds_for(lambda: pipeline.catch_up(timeout=TIMEOUT))
        if "--history" in self.flags:
            self._verify_history(pipeline.target)
        if "--both-ways" in self.flags:
            verify("the way back", self.source, self.expected)
        self._finish(STRAIT, pipeline.target)
        return seconds

    def _time_native(self, run: int) -> float:
        target = self.rig.target.create_database(options=f"TEMPLATE {self.template.name}")
        options = ["enabled = false", "copy_data = false", "create_slot = false"]
        subscription = peers.Subscription(
            self.source, target, *options, f"slot_name = native_{run}"
        )
        self._prepare(target)
        seconds = seconds_for(subscription.enable)
        seconds += seconds_for(lambda: wait_for_row(target, "SELECT FROM finish_line"))
        subscription.drop()
        self._finish(NATIVE, target)
        return seconds

    def _time_floor(self, _run: int) -> float:
        def decode() -> None:
            if peers.decode_inside_server(self.source, "floor") < 3 * self.transactions:
                raise AssertionError("the server decoded less than the backlog")

        self.rig.checkpoint()
        return seconds_for(decode)

    def _verify_history(self, target: PostgresDatabase) -> None:
        changes = 0
        for table in self.expected:
            changes += target.value(f"SELECT count(*) FROM {table}_history WHERE edw_row_rank > 0")
            target.execute(f"DROP TABLE {table}_history")
        if changes != 4 * self.transactions + 1:
            raise AssertionError(f"the histories have {changes} changes")

    def _prepare(self, target: PostgresDatabase) -> None:
        warm(target)
        self.source.execute("CHECKPOINT")
        target.execute("CHECKPOINT")

    def _finish(self, contender: str, target: PostgresDatabase) -> None:
        verify(contender, target, self.expected)
        self.servers[target.port].drop_database(target)
