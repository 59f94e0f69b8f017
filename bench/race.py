"""One backlog, and a target for each run of each contender that applies it."""

from collections.abc import Callable
from functools import partial

from bench import peers, pglogical
from bench.pglogical import PGLOGICAL
from bench.report import NATIVE, STRAIT, Comparison, progress, seconds_for
from bench.rig import SETTINGS, TIMEOUT, Rig, fingerprint, verify, wait_for_row, warm
from harness import Cluster, Pipeline, PostgresDatabase

SPREAD = "strait, 2 connections"
DISCARD = "read and discard"
FLOOR = "decoding alone"
EVERYONE = (STRAIT, SPREAD, NATIVE, PGLOGICAL, DISCARD, FLOOR)


class Race:
    """Brings the targets to the source's present state. `flags` are those of Strait's set-up."""

    def __init__(
        self, rig: Rig, source: PostgresDatabase, contenders: tuple[str, ...], *flags: str
    ) -> None:
        self.flags = flags
        self.rig = rig
        self.source = source
        self.contenders = [contender for contender in contenders if rig.includes(contender)]
        self.servers = {rig.target.port: rig.target}
        source.execute("CREATE TABLE finish_line (id integer PRIMARY KEY)")
        warm(source)
        progress("loading the targets")
        peers.publish(source)
        # The dumps come first, or they would have the others' triggers.
        if NATIVE in self.contenders:
            self.template = rig.target.create_database()
            peers.dump_and_restore(source, self.template)
        if PGLOGICAL in self.contenders:
            self._subscribe_pglogical()
        self.pipelines = {
            contender: [self._loaded_pipeline() for _ in range(rig.runs)]
            for contender in (STRAIT, SPREAD)
            if contender in self.contenders
        }
        if NATIVE in self.contenders:
            for slot in ["floor", *(f"native_{run}" for run in range(rig.runs))]:
                peers.create_slot(source, slot)
        if PGLOGICAL in contenders:
            # As its restart does, so that the backlog is the same when --only leaves it out.
            source.execute("CHECKPOINT")

    def end_backlog(self, changes: int) -> None:
        """Call it when the backlog is written, which has at least so many changes."""
        self.changes = changes
        self.source.execute("INSERT INTO finish_line VALUES (1)")
        self.expected = fingerprint(self.source)

    def run(self, subject: str) -> Comparison:
        result = Comparison(f"Catch-up of {subject}", "s")
        timers: dict[str, Callable[[int], float]] = {
            STRAIT: self.time_strait,
            SPREAD: partial(self.time_strait, contender=SPREAD),
            NATIVE: self._time_native,
            PGLOGICAL: self._time_pglogical,
            DISCARD: lambda _: self._time_reading(self._discard),
            FLOOR: lambda _: self._time_reading(self._decode),
        }
        for run, contender in self.rig.turns(self.contenders):
            result.add(contender, timers[contender](run))
        return result

    def _new_server(self, **settings: object) -> Cluster:
        server = self.rig.cleanup.enter_context(Cluster(**SETTINGS | settings))
        self.servers[server.port] = server
        return server

    def _subscribe_pglogical(self) -> None:
        server = self._new_server(wal_level="replica", **pglogical.SETTINGS)
        targets = [server.create_database() for _ in range(self.rig.runs)]
        for target in targets:
            peers.dump_and_restore(self.source, target)
        self.rig.source.restart(**pglogical.SETTINGS)
        pglogical.publish(self.source)
        self.subscriptions = [pglogical.Subscription(self.source, target) for target in targets]

    def _loaded_pipeline(self) -> Pipeline:
        # On a shared server, the way back would also read the log of every earlier run.
        server = self._new_server() if "--both-ways" in self.flags else self.rig.target
        pipeline = self.rig.pipeline(self.source, server.create_database())
        pipeline.catch_up("--tables", "public.*", *self.flags, timeout=TIMEOUT)
        return pipeline

    def time_strait(self, run: int, contender: str = STRAIT) -> float:
        pipeline = self.pipelines[contender][run]
        flags = ["--apply-connections=2"] if contender == SPREAD else []
        assert isinstance(pipeline.target, PostgresDatabase)
        self._prepare(pipeline.target)
        seconds = seconds_for(lambda: pipeline.catch_up(*flags, timeout=TIMEOUT))
        if "--history" in self.flags:
            self._verify_history(pipeline.target)
        if "--both-ways" in self.flags:
            verify("the way back", self.source, self.expected)
        self._finish(contender, pipeline.target)
        return seconds

    def _time_native(self, run: int) -> float:
        target = self.rig.target.create_database(options=f"TEMPLATE {self.template.name}")
        options = ["enabled = false", "copy_data = false", "create_slot = false", "streaming = on"]
        subscription = peers.Subscription(
            self.source, target, *options, f"slot_name = native_{run}"
        )
        return self._time_subscriber(NATIVE, target, subscription.enable, subscription.drop)

    def _time_pglogical(self, run: int) -> float:
        peer = self.subscriptions[run]
        return self._time_subscriber(PGLOGICAL, peer.target, peer.enable, peer.disable)

    def _time_subscriber(
        self,
        name: str,
        target: PostgresDatabase,
        start: Callable[[], None],
        end: Callable[[], None],
    ) -> float:
        self._prepare(target)
        seconds = seconds_for(start)
        seconds += seconds_for(lambda: wait_for_row(target, "SELECT FROM finish_line"))
        end()
        self._finish(name, target)
        return seconds

    def _time_reading(self, read: Callable[[], None]) -> float:
        self._settle_servers()
        return seconds_for(read)

    def _discard(self) -> None:
        peers.read_and_discard(self.source, "floor")

    def _decode(self) -> None:
        if peers.decode_inside_server(self.source, "floor") < self.changes:
            raise AssertionError("the server decoded less than the backlog")

    def _verify_history(self, target: PostgresDatabase) -> None:
        changes = 0
        for table in self.expected:
            changes += target.value(f"SELECT count(*) FROM {table}_history WHERE edw_row_rank > 0")
            target.execute(f"DROP TABLE {table}_history")
        if changes != self.changes + 1:
            raise AssertionError(f"the histories have {changes} changes")

    def _prepare(self, target: PostgresDatabase) -> None:
        warm(target)
        self._settle_servers()

    def _settle_servers(self) -> None:
        self.rig.cache_source_log()
        self.rig.checkpoint(*self.servers.values())

    def _finish(self, contender: str, target: PostgresDatabase) -> None:
        verify(contender, target, self.expected)
        if contender != PGLOGICAL:  # Its supervisor makes DROP DATABASE wait for ever.
            self.servers[target.port].drop_database(target)
