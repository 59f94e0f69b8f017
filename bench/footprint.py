"""What the process costs: processor time when idle, and memory under one huge transaction."""

import os
import time
from contextlib import suppress
from pathlib import Path

from bench.following import following
from bench.report import NATIVE, STRAIT, Comparison, progress
from bench.rig import TIMEOUT, Rig, fingerprint, verify
from harness import Pipeline, Strait


def measure_idle(rig: Rig) -> list[Comparison]:
    seconds = rig.scaled(10)
    result = Comparison(f"Share of a core over {seconds} idle seconds", "%")
    for _, contender in rig.turns([STRAIT, NATIVE]):
        with following(rig, contender) as follower:
            before = processor_seconds(follower.pid)
            time.sleep(seconds)
            used = processor_seconds(follower.pid) - before
        result.add(contender, 100 * used / seconds)
    return [result]


def measure_memory(rig: Rig) -> list[Comparison]:
    if not rig.includes(STRAIT):
        return []
    rows = rig.scaled(10_000_000)
    source = rig.source.create_database()
    source.execute("CREATE TABLE readings (id integer PRIMARY KEY, note text)")
    targets = [rig.target.create_database() for _ in range(rig.runs)]
    pipelines = [rig.pipeline(source, target) for target in targets]
    for pipeline in pipelines:
        pipeline.catch_up()
    progress("writing the transaction")
    source.execute(
        "INSERT INTO readings SELECT n, 'note ' || n FROM generate_series(1, %s) n", rows
    )
    expected = fingerprint(source)

    result = Comparison(f"Peak resident memory through one transaction of {rows:,} rows", "MiB")
    for pipeline, target in zip(pipelines, targets, strict=True):
        peak = peak_mib_until_applied(pipeline)
        verify(STRAIT, target, expected)
        result.add(STRAIT, peak)
        rig.target.drop_database(target)
    return [result]


def peak_mib_until_applied(pipeline: Pipeline) -> float:
    strait = pipeline.start()
    # By the index, so that a poll does not read the rows that are not yet committed.
    first_row = "SET enable_seqscan = off; SELECT FROM readings WHERE id = 1"
    strait.wait_until(lambda: pipeline.target.query(first_row), "the transaction", TIMEOUT)
    peak = peak_mib(strait.process.pid)
    strait.stop()
    return peak


def time_and_peak(pipeline: Pipeline) -> tuple[float, float]:
    """Of a catch-up."""
    start = time.perf_counter()
    strait = pipeline.start("--until-caught-up")
    peak = peak_mib_until_exit(strait)
    strait.wait()
    return time.perf_counter() - start, peak


def peak_mib_until_exit(strait: Strait) -> float:
    """The kernel's own figure at the exit would count the memory of this process."""
    peak = 0.0
    while strait.returncode is None:
        time.sleep(0.01)
        with suppress(IndexError):  # It has just ended.
            peak = peak_mib(strait.process.pid)
    return peak


def peak_mib(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def processor_seconds(pid: int) -> float:
    after_name = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    user_ticks, system_ticks = after_name[11:13]
    return (int(user_ticks) + int(system_ticks)) / os.sysconf("SC_CLK_TCK")
