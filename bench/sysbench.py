"""Loading sysbench's tables from MariaDB, and applying a backlog of its writes."""

import os
import signal
from collections.abc import Callable
from functools import partial

from bench import mysql_peers
from bench.compare_peers import output_of
from bench.report import STRAIT, Comparison, progress, seconds_for
from bench.rig import TIMEOUT, Rig, wait_for_row, warm
from harness import MysqlCluster, Pipeline, PostgresDatabase
from harness.database import Database
from harness.mysql_database import MysqlDatabase

TABLES = [f"sbtest{n}" for n in range(1, 5)]

SETTINGS: dict[str, object] = {
    "innodb_buffer_pool_size": "3G",
    "innodb_log_file_size": "4G",
    "innodb_doublewrite": "ON",
    "character_set_server": "latin1",
}

# A replica keeps its position in its own transactions, so it loses nothing by not syncing them.
REPLICAS = {
    "replica, 1 thread": "slave_parallel_threads = 0",
    "replica, 2 threads": "slave_parallel_threads = 2, GLOBAL slave_parallel_mode = optimistic",
    "replica, 4 threads": "slave_parallel_threads = 4, GLOBAL slave_parallel_mode = optimistic",
}


def fingerprint(database: Database) -> list[object]:
    """Each table's row count and sum of row hashes."""
    digits = "substr(md5(concat_ws(',', id, k, rtrim(c), rtrim(pad))), 1, 8)"
    number = f"('x' || {digits})::bit(32)::int8"
    if database.engine == "mysql":
        number = f"CAST(conv({digits}, 16, 10) AS unsigned)"
    return [database.query(f"SELECT count(*), sum({number}) FROM {table}") for table in TABLES]


class Source:
    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self.server = rig.cleanup.enter_context(MysqlCluster("mariadb", **SETTINGS))
        self.database = self.server.create_database("sbtest")
        self.rows = rig.scaled(250_000, at_least=100)
        progress(f"filling the source, {self.database.value('SELECT version()')}")
        self._sysbench("prepare")
        self.database.execute(
            f"CREATE TABLE finish_line (id int PRIMARY KEY); ANALYZE TABLE {', '.join(TABLES)}"
        )
        self.expected = fingerprint(self.database)

    def write_backlog(self) -> str:
        progress("writing the backlog")
        transactions = self.rig.scaled(100_000)
        self._sysbench(
            "run", f"--events={transactions}", "--time=0", "--threads=4", "--rand-seed=1"
        )
        self.database.execute("INSERT INTO finish_line VALUES (1)")
        self.expected = fingerprint(self.database)
        return f"Catch-up of {transactions:,} sysbench oltp_write_only transactions"

    def loaded_pipelines(self, new_target: Callable[[], Database]) -> list[Pipeline]:
        pipelines = [
            self.rig.pipeline(self.database, new_target())
            for _ in range(self.rig.runs)
            if self.rig.includes(STRAIT)
        ]
        for pipeline in pipelines:
            pipeline.catch_up(timeout=TIMEOUT)
        return pipelines

    def verify(self, contender: str, target: Database) -> None:
        if (found := fingerprint(target)) != self.expected:
            raise AssertionError(f"{contender} left {found}, but the source has {self.expected}")

    def _sysbench(self, *arguments: str) -> None:
        login = "--mysql-host=127.0.0.1", f"--mysql-port={self.server.port}", "--mysql-user=root"
        output_of(
            "sysbench",
            "oltp_write_only",
            *login,
            f"--tables={len(TABLES)}",
            f"--table-size={self.rows}",
            *arguments,
        )


def copy_tables(source: MysqlDatabase, target: MysqlDatabase) -> None:
    for table in [*TABLES, "finish_line"]:
        original = f"{source.name}.{table}"
        target.execute(
            f"CREATE TABLE {table} LIKE {original}; INSERT INTO {table} SELECT * FROM {original}"
        )


def measure_mariadb(rig: Rig) -> list[Comparison]:
    source = Source(rig)
    server = rig.cleanup.enter_context(MysqlCluster("mariadb", **SETTINGS, log_bin=None))
    template = server.create_database()
    progress("loading the targets")
    rig.pipeline(source.database, template).catch_up(timeout=TIMEOUT)
    start = source.database.value("SELECT @@gtid_binlog_pos")

    pipelines = source.loaded_pipelines(server.create_database)
    result = Comparison(source.write_backlog() + ", MariaDB to MariaDB", "s")
    end = source.database.value("SELECT @@gtid_binlog_pos")

    def replicate(settings: str) -> None:
        server.admin.execute(
            f"""SET GLOBAL {settings}, GLOBAL slave_parallel_max_queued = 4194304,
              GLOBAL gtid_slave_pos = '{start}';
            CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = {source.server.port},
              MASTER_USER = 'root',
              MASTER_USE_GTID = slave_pos; START SLAVE;
              SELECT master_gtid_wait('{end}', {TIMEOUT})"""
        )

    for run, contender in rig.turns([STRAIT, *REPLICAS]):
        work: Callable[[], object]
        if contender == STRAIT:
            target, work = pipelines[run].target, partial(pipelines[run].catch_up, timeout=TIMEOUT)
        else:
            target, work = server.create_database("sbtest"), partial(replicate, REPLICAS[contender])
        assert isinstance(target, MysqlDatabase)
        # Every contender gets tables that were filled in the same way.
        target.execute(f"DROP TABLE IF EXISTS {', '.join(TABLES)}, finish_line")
        copy_tables(template, target)
        target.execute(f"FLUSH TABLES {', '.join(TABLES)} FOR EXPORT")  # Writes out their pages.
        server.admin.execute(
            f"SET GLOBAL innodb_flush_log_at_trx_commit = {int(contender == STRAIT)}"
        )
        result.add(contender, seconds_for(work))
        server.admin.execute("STOP SLAVE; RESET SLAVE")
        source.verify(contender, target)
        server.drop_database(target)
    return [result]


def measure_postgresql(rig: Rig) -> list[Comparison]:
    source = Source(rig)
    progress("loading the targets")
    pipelines = source.loaded_pipelines(rig.target.create_database)
    peer_targets = [
        rig.target.create_database() for _ in range(rig.runs) if rig.includes("pg_chameleon")
    ]
    peers = [
        mysql_peers.Chameleon(source.database, target, rig.new_folder()) for target in peer_targets
    ]
    result = Comparison(source.write_backlog() + ", MariaDB to PostgreSQL", "s")

    def follow(run: int) -> None:
        with peers[run].start() as process:
            try:
                wait_for_row(peer_targets[run], "SELECT FROM finish_line")
            finally:
                os.killpg(process.pid, signal.SIGKILL)

    for run, contender in rig.turns([STRAIT, "pg_chameleon"]):
        target = pipelines[run].target if contender == STRAIT else peer_targets[run]
        assert isinstance(target, PostgresDatabase)
        warm(target)
        rig.checkpoint()
        work: Callable[[], object] = partial(follow, run)
        if contender == STRAIT:
            work = partial(pipelines[run].catch_up, timeout=TIMEOUT)
        result.add(contender, seconds_for(work))
        source.verify(contender, target)
        rig.target.drop_database(target)
    return [result]


def measure_load(rig: Rig) -> list[Comparison]:
    source = Source(rig)
    result = Comparison(
        f"Load of {len(TABLES) * source.rows:,} rows with their indexes, MariaDB to PostgreSQL", "s"
    )
    for _, contender in rig.turns([STRAIT, "pgloader"]):
        target = rig.target.create_database()
        rig.checkpoint()
        work: Callable[[], object] = partial(
            mysql_peers.pgloader, source.database, target, rig.new_folder()
        )
        if contender == STRAIT:
            work = partial(rig.pipeline(source.database, target).catch_up, timeout=TIMEOUT)
        result.add(contender, seconds_for(work))
        source.verify(contender, target)
        if target.value(
            "SELECT count(*) FROM pg_indexes WHERE tablename LIKE 'sbtest%'"
        ) != 2 * len(TABLES):
            raise AssertionError(f"{contender} did not build the indexes")
        rig.target.drop_database(target)
    return [result]
