"""The two servers of a benchmark, and what makes its runs equal."""

import mmap
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from bench.report import STRAIT
from harness import Cluster, Pipeline, PostgresDatabase, wait_until
from harness.database import Database

WORKLOADS = Path(__file__).parent / "workloads"
TIMEOUT = 3600

SETTINGS: dict[str, object] = {
    "fsync": "on",
    "shared_buffers": "1GB",
    "maintenance_work_mem": "256MB",
    # Neither a checkpoint nor a vacuum that one run earned may land on the next.
    "max_wal_size": "16GB",
    # As on any busy server, old log files are reused, so no run pays for making new ones.
    "min_wal_size": "4GB",
    "checkpoint_timeout": "1h",
    "autovacuum": "off",
    # By default, a subscription can wait five seconds for its worker.
    "wal_retrieve_retry_interval": "10ms",
}

RELATIONS = "SELECT oid::regclass::text FROM pg_class WHERE relnamespace = 'public'::regnamespace"


@dataclass
class Rig:
    source: Cluster
    target: Cluster
    folder: Path
    runs: int
    scale: float
    only: str | None
    cleanup: ExitStack

    def scaled(self, size: int, at_least: int = 1) -> int:
        return max(at_least, round(size * self.scale))

    def includes(self, contender: str) -> bool:
        return self.only is None or (self.only == "strait") == contender.startswith(STRAIT)

    def turns(self, contenders: Iterable[str]) -> Iterator[tuple[int, str]]:
        """Yields each run's number and contender. A different one goes first in each round."""
        order = [contender for contender in contenders if self.includes(contender)]
        for run in range(self.runs):
            yield from ((run, contender) for contender in order)
            order = order[1:] + order[:1]

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def pipeline(self, source: Database, target: Database) -> Pipeline:
        return self.cleanup.enter_context(Pipeline(source, target, self.new_folder() / "home"))

    def checkpoint(self, *others: Cluster) -> None:
        for server in {each.port: each for each in (self.source, self.target, *others)}.values():
            server.admin.execute("CHECKPOINT")
        touch_free_memory()

    def cache_source_log(self) -> None:
        """A backlog that waits for its turn may have left the system's cache."""
        for file in (self.source.data / "pg_wal").glob("0*"):
            with suppress(FileNotFoundError):
                file.read_bytes()


def touch_free_memory() -> None:
    """A virtual machine may hand free pages back to its host. A timed run must not fetch them."""
    size = min(3 << 30, os.sysconf("SC_AVPHYS_PAGES") * mmap.PAGESIZE // 2)
    mmap.mmap(-1, size, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | mmap.MAP_POPULATE).close()


@contextmanager
def start_rig(runs: int, scale: float, only: str | None) -> Iterator[Rig]:
    with ExitStack() as cleanup:
        source = cleanup.enter_context(Cluster(**SETTINGS, track_commit_timestamp="on"))
        target = cleanup.enter_context(Cluster(**SETTINGS, wal_level="replica"))
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="strait-bench-"))
        yield Rig(source, target, Path(folder), runs, scale, only, cleanup)


def warm(database: PostgresDatabase) -> None:
    """Leaves every table frozen, analysed and in the server's buffers, however it was filled."""
    database.execute("VACUUM (FREEZE, ANALYZE)")
    database.execute(f"""
        CREATE EXTENSION pg_prewarm;
        SELECT pg_prewarm(name) FROM ({RELATIONS} AND relkind IN ('r', 'i')) r(name);
        DROP EXTENSION pg_prewarm
    """)


def fingerprint(database: PostgresDatabase) -> dict[str, object]:
    """Each table's row count and sum of row hashes, and its numbers of indexes and foreign keys."""
    return {
        table: database.query(f"""
            SELECT count(*), sum(hashtextextended(t::text, 0)),
              (SELECT count(*) FROM pg_index WHERE indrelid = '{table}'::regclass AND indisvalid),
              (SELECT count(*) FROM pg_constraint
               WHERE conrelid = '{table}'::regclass AND contype = 'f')
            FROM {table} t
        """)
        for (table,) in database.query(f"{RELATIONS} AND relkind = 'r'")
    }


def verify(contender: str, target: PostgresDatabase, expected: dict[str, object]) -> None:
    if (found := fingerprint(target)) != expected:
        raise AssertionError(f"{contender} left {found}, but the source has {expected}")


def wait_for_row(database: PostgresDatabase, sql: str) -> None:
    """Polls in autocommit mode: a snapshot held open would slow the writer down."""
    with database.session() as session:

        def has_row() -> bool:
            session.execute(sql)
            return session.rowcount > 0

        wait_until(has_row, sql, TIMEOUT)
