"""Replicates a busy shop from a throwaway PostgreSQL into a SQLite file, and repairs the copy."""

import sys
import tempfile
import time
from pathlib import Path

from harness import Cluster, Pipeline, PostgresDatabase, SqliteDatabase, run_strait
from harness.pgbench import pgbench_running
from harness.processes import unwind_on_signals

HERE = Path(__file__).parent
BUSY_SECONDS = 15
QUESTIONS = [
    "SELECT count(*) FROM orders",
    "SELECT count(*) FROM orders WHERE shipped",
    "SELECT sum(stock) FROM products",
    "SELECT count(*) FROM page_views",
]
# The shop never writes to its customers, so replication will not mend these by itself.
DAMAGE = [
    "UPDATE customers SET email = 'customer7@example.con' WHERE id = 7",
    "DELETE FROM customers WHERE id = 1234",
    "INSERT INTO customers VALUES (9999, 'nobody@example.com', '2020-01-01 00:00:00')",
]


def say(text: str) -> None:
    print(f"\n== {text}", flush=True)


def verify(pipeline: Pipeline, command: str, *flags: str, exit_code: int) -> None:
    arguments = [command, pipeline.source.url, pipeline.target.url, "--home", pipeline.home, *flags]
    print("$ strait", *arguments, flush=True)
    # Before it writes, repair shows the differences again on standard error.
    strait = run_strait(*arguments, check=False, stdout=sys.stdout)
    if strait.returncode != exit_code:
        raise RuntimeError(repr(strait))


def damage_and_repair(pipeline: Pipeline) -> None:
    say("Somebody tampers with the copy:")
    for sql in DAMAGE:
        print(sql)
        pipeline.target.execute(sql)
    say("The shop is still writing. Compare tells damage from changes that are on their way:")
    verify(pipeline, "compare", exit_code=1)
    say("Repair mends it, with replication running:")
    verify(pipeline, "repair", "--yes", exit_code=0)


def replicate_while_busy(pipeline: Pipeline) -> None:
    assert isinstance(pipeline.source, PostgresDatabase)
    with pgbench_running(pipeline.source, "--rate=500", "--file", HERE / "visit.pgbench"):
        say(f"Customers place 500 orders a second. Replicating for {BUSY_SECONDS} seconds:")
        print(f"$ strait replicate {pipeline.source.url} {pipeline.target.url}", flush=True)
        strait = pipeline.start(stderr=sys.stderr)
        closing_time = time.monotonic() + BUSY_SECONDS
        strait.wait_until(lambda: time.monotonic() > closing_time, "closing time")
        damage_and_repair(pipeline)
        strait.stop()


def show_both_sides(pipeline: Pipeline) -> None:
    say("The same questions to both databases:")
    print(f"{'':44}{'PostgreSQL':>12}{'SQLite':>12}")
    for sql in QUESTIONS:
        print(f"{sql:44}{pipeline.source.value(sql):>12,}{pipeline.target.value(sql):>12,}")
    pipeline.assert_equal()
    print("Every row of every table is equal.")


def main() -> None:
    unwind_on_signals()
    say("Starting a throwaway PostgreSQL with a shop in it")
    with Cluster() as cluster, tempfile.TemporaryDirectory(prefix="strait-demo-") as folder:
        shop = cluster.create_database("shop")
        shop.execute((HERE / "schema.sql").read_text())
        copy = SqliteDatabase(Path(folder, "shop.db"))
        with Pipeline(shop, copy, Path(folder, "home")) as pipeline:
            replicate_while_busy(pipeline)
            say("The shop has closed. With --until-caught-up, the command resumes and finishes:")
            pipeline.catch_up(stderr=sys.stderr)
            show_both_sides(pipeline)
    say("The server and the files are gone. Now try your own databases:")
    print("$ build/release/strait replicate postgresql://user@host/db sqlite:copy.db")


if __name__ == "__main__":
    main()
