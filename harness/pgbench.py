"""Workloads run by PostgreSQL's pgbench."""

import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from harness.cluster import postgres_program
from harness.database import PostgresDatabase
from harness.processes import spawn


@contextmanager
def pgbench_running(database: PostgresDatabase, *options: object) -> Iterator[None]:
    """Keeps a workload going for as long as the block lasts, and requires that it does."""
    with start(database, "--no-vacuum", "--time=86400", *options) as process:
        try:
            yield
        finally:
            process.terminate()
        output, _ = process.communicate()
        if process.returncode != -signal.SIGTERM or b"aborted" in output:
            raise RuntimeError(f"pgbench ended early:\n{output.decode()}")
    database.wait_for_sessions_to_end("pgbench")


def run_pgbench(database: PostgresDatabase, *options: object) -> None:
    with start(database, *options) as process:
        try:
            output, _ = process.communicate()
        finally:
            process.kill()
    if process.returncode != 0:
        raise RuntimeError(f"pgbench failed:\n{output.decode()}")


def start(database: PostgresDatabase, *options: object) -> "subprocess.Popen[bytes]":
    command = [postgres_program("pgbench"), *options, database.url]
    return spawn(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
