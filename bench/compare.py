"""Comparing a table on two servers: in full, after few changes, and when every row differs."""

import json
import random
import shutil
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from bench import compare_peers
from bench.footprint import peak_mib_until_exit
from bench.load import PAYMENTS
from bench.report import STRAIT, Comparison, progress, seconds_for
from bench.rig import TIMEOUT, Rig, wait_for_row, warm
from harness import Pipeline, PostgresDatabase, Strait

EXPORT = "binary COPY of both"
FULL_RUN = "strait, every row"

# Narrow and unlogged, so that 50 million rows are quick to make.
READINGS = """
CREATE UNLOGGED TABLE readings AS SELECT generate_series(1, %s) AS id, %s AS reading;
ALTER TABLE readings ADD PRIMARY KEY (id);
ANALYZE readings;
"""


def start_compare(source: PostgresDatabase, target: PostgresDatabase, *flags: object) -> Strait:
    return Strait("compare", source.url, target.url, "--json", "--latency", 0, *flags)


def only_table(strait: Strait) -> Any:
    """The report on the one table, from a run that was complete."""
    if strait.wait(TIMEOUT, check=False).returncode not in (0, 1):
        raise AssertionError(repr(strait))
    [table] = json.loads(strait.stdout)["tables"]
    return table


def count_differences(strait: Strait) -> int:
    table = only_table(strait)
    return int(table["missing"] + table["extra"] + table["changed"])


def require(contender: str, found: object, expected: object) -> None:
    if found != expected:
        raise AssertionError(f"{contender} reported {found}, and not {expected}")


def measure(rig: Rig) -> list[Comparison]:
    rows = rig.scaled(5_000_000, at_least=10_000)
    planted = rig.scaled(1000, at_least=10)
    source, target = rig.source.create_database(), rig.target.create_database()
    for database in source, target:
        database.execute(PAYMENTS, rows)
    equal = time_contenders(rig, source, target, rows, 0)

    keys = random.Random(1).sample(range(1, rows + 1), planted)
    tenth = planted // 10
    source.execute("DELETE FROM payments WHERE id = ANY (%s)", keys[:tenth])
    target.execute("DELETE FROM payments WHERE id = ANY (%s)", keys[tenth : 2 * tenth])
    target.execute("UPDATE payments SET amount = amount + 1 WHERE id = ANY (%s)", keys[2 * tenth :])
    return [equal, time_contenders(rig, source, target, rows, planted)]


def time_contenders(
    rig: Rig, source: PostgresDatabase, target: PostgresDatabase, rows: int, differences: int
) -> Comparison:
    sides = compare_peers.Sides(source, target, "payments")
    if rig.includes(EXPORT):
        compare_peers.prepare(sides)
    finders: dict[str, Callable[[], int]] = {
        STRAIT: lambda: count_differences(
            start_compare(source, target, "--results", rig.new_folder())
        ),
        "reladiff": lambda: compare_peers.reladiff(sides, rows, differences > 0),
        "pg_comparator": lambda: compare_peers.pg_comparator(sides),
    }

    def run(contender: str) -> None:
        if contender == EXPORT:
            compare_peers.export_both(sides)
        else:
            require(contender, finders[contender](), differences)

    result = Comparison(f"Compare of {rows:,} rows with {differences:,} differences", "s")
    for _, contender in rig.turns([*finders, EXPORT]):
        warm(source)
        warm(target)
        rig.checkpoint()
        result.add(contender, seconds_for(partial(run, contender)))
    return result


def measure_delta(rig: Rig) -> list[Comparison]:
    if not rig.includes(STRAIT):
        return []
    rows = rig.scaled(5_000_000, at_least=10_000)
    source, target = rig.source.create_database(), rig.target.create_database()
    source.execute(PAYMENTS, rows)
    pipeline = rig.pipeline(source, target)
    pipeline.start()
    pipeline.wait_for_phase("streaming", TIMEOUT)
    for database in source, target:
        database.execute("CREATE INDEX ON payments (paid)")
    return [
        time_deltas(rig, pipeline, target, rows, "the trail", "--delta"),
        time_deltas(rig, pipeline, target, rows, "an indexed column", "--delta-column=paid"),
    ]


def time_deltas(
    rig: Rig, pipeline: Pipeline, target: PostgresDatabase, rows: int, basis: str, flag: str
) -> Comparison:
    changes = rows // 1000
    assert isinstance(pipeline.source, PostgresDatabase)
    source = pipeline.source
    delta = ("--home", pipeline.home, "--results", rig.new_folder(), flag)
    full = ("--home", pipeline.home, "--results", rig.new_folder())

    def compare(flags: tuple[object, ...], expected: int) -> None:
        require(STRAIT, count_differences(start_compare(source, target, *flags)), expected)

    progress("making the base run")
    compare(delta, 0)
    result = Comparison(f"Delta from {basis} after {changes:,} of {rows:,} rows changed", "s")
    for run in range(rig.runs):
        keys = random.Random(f"{basis} {run}").sample(range(1, rows + 1), changes)
        source.execute("UPDATE payments SET paid = now() WHERE id = ANY (%s)", keys)
        paid = source.value("SELECT paid FROM payments WHERE id = %s", keys[0])
        wait_for_row(target, f"SELECT FROM payments WHERE id = {keys[0]} AND paid = '{paid}'")
        # A delta that missed the changed rows would not find this one.
        target.execute("UPDATE payments SET customer = -customer - 1 WHERE id = %s", keys[-1])
        warm(source)
        warm(target)
        rig.checkpoint()
        result.add(STRAIT, seconds_for(lambda: compare(delta, 1)))
        result.add(FULL_RUN, seconds_for(lambda: compare(full, 1)))
        target.execute("UPDATE payments SET customer = -customer - 1 WHERE id = %s", keys[-1])
    return result


def measure_memory(rig: Rig) -> list[Comparison]:
    if not rig.includes(STRAIT):
        return []
    rows = rig.scaled(50_000_000, at_least=10_000)
    source, target = rig.source.create_database(), rig.target.create_database()
    progress("making the tables")
    with ThreadPoolExecutor() as threads:
        for making in [
            threads.submit(source.execute, READINGS, rows, 1),
            threads.submit(target.execute, READINGS, rows, 2),
        ]:
            making.result()
    title = f"comparing {rows:,} rows that all differ"
    memory = Comparison(f"Peak resident memory when {title}", "MiB")
    duration = Comparison(f"Time for {title}", "s")
    # Once only: it takes minutes, as every row is confirmed by its key.
    results = rig.new_folder()
    start = time.perf_counter()
    strait = start_compare(source, target, "--tables", "readings", "--results", results)
    memory.add(STRAIT, peak_mib_until_exit(strait))
    duration.add(STRAIT, time.perf_counter() - start)
    require(STRAIT, only_table(strait)["changed"], rows)
    shutil.rmtree(results)
    return [memory, duration]
