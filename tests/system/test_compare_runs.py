"""Runs that wait, are slowed, are interrupted, or build on an earlier one."""

import json
import signal
import time
from pathlib import Path

import pytest

from support.sides import assert_refused, execute, report_of, series

SLOWLY = ("--range-rows", 100, "--jobs", 1, "--max-rows-per-second", 400)


def create_counters(sides, count):
    sides.execute("CREATE TABLE t (id int PRIMARY KEY, v int, version int)")
    sides.execute(f"INSERT INTO t {series(count, 'n, 0, n')}; ANALYZE")


def wait_for_a_finished_range(sides, strait):
    def has_one():
        files = [path for path in sides.results.glob("*") if ".partial" in path.name]
        return any(b'"done"' in path.read_bytes() for path in files)

    strait.wait_until(has_one, "a finished range")


def test_a_suspect_that_is_mended_within_the_latency_is_in_sync(sides):
    create_counters(sides, 10)
    sides.source.execute("UPDATE t SET v = 1 WHERE id <= 2")
    strait = sides.start("compare", "--json", latency=3)
    strait.wait_for_stderr("suspect")
    sides.target.execute("UPDATE t SET v = 1 WHERE id = 1")
    report = report_of(strait, "different")
    assert (report.counts(), report.table("t")["in_sync"]) == ({"t": (0, 0, 1)}, 1)


def test_without_suspects_there_is_no_wait(sides):
    create_counters(sides, 10)
    report_of(sides.start("compare", "--json", latency=86400), "equal")


def test_a_row_that_never_settles_makes_the_run_incomplete(sides):
    create_counters(sides, 10)
    sides.source.execute("UPDATE t SET v = 1 WHERE id = 1")
    strait = sides.start("compare", "--json", "--retries", 2, latency=0.7)
    with sides.source.session() as session:
        while strait.returncode is None:
            session.execute("UPDATE t SET v = v + 1 WHERE id = 1")
            time.sleep(0.02)
    report = report_of(strait, "incomplete")
    assert (report.counts(), report.table("t")["in_flight"]) == ({}, 1)


def test_a_rate_limit_holds_the_run_back_and_progress_shows_the_time_left(sides):
    create_counters(sides, 20_000)
    strait = sides.start("compare", "--json", "--max-rows-per-second", 1000)
    strait.wait_for_stderr(" left")
    strait.process.send_signal(signal.SIGTERM)
    assert report_of(strait, "incomplete").table("t")["error"]


def test_the_stored_file_lets_a_later_run_read_only_its_rows(sides):
    create_counters(sides, 10)
    sides.target.execute("UPDATE t SET v = 1 WHERE id IN (1, 2); DELETE FROM t WHERE id = 3")
    stored = Path(sides.compare()["file"])
    lines = [json.loads(line) for line in stored.read_text().splitlines()]
    assert (lines[0]["version"], lines[-1]["result"]) == (1, "different")
    assert sorted(line["key"] for line in lines if "key" in line) == [["1"], ["2"], ["3"]]

    sides.target.execute("UPDATE t SET v = 0 WHERE id = 1; UPDATE t SET v = 1 WHERE id = 9")
    report = sides.compare("--recheck")
    assert (report["scope"], report.counts()) == ("recheck", {"t": (1, 0, 1)})
    assert report["caveats"]
    assert sides.compare().counts() == {"t": (1, 0, 2)}

    text = stored.read_text()
    for damaged in (text.replace('"version":1', '"version":99'), text[: len(text) // 2], ""):
        assert damaged != text
        stored.write_text(damaged)
        assert_refused(sides.start("compare", "--recheck"), stored.name)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=lambda how: how.name)
def test_an_interrupted_run_resumes_from_a_binary_composite_bound(sides, how):
    sides.execute("CREATE TABLE t (k BLOB, j int, v int, PRIMARY KEY (k, j))")
    values = ", ".join(f"(X'00ff{n // 2:04x}', {n}, 0)" for n in range(4000))
    sides.execute(f"INSERT INTO t VALUES {values}; ANALYZE")
    sides.target.execute("UPDATE t SET v = 1 WHERE j IN (0, 3999)")

    strait = sides.start("compare", "--json", *SLOWLY)
    wait_for_a_finished_range(sides, strait)
    assert_refused(sides.start("compare"), "another process")
    strait.process.send_signal(how)
    if how == signal.SIGINT:
        report_of(strait, "incomplete")
    strait.wait(check=False)

    # That the finished range is not read again shows in the damage that goes unseen.
    execute(sides.target, "UPDATE t SET v = 1 WHERE j IN (1, 3998)")
    report = sides.compare()
    assert (report.counts(), report.table("t")["rows"]) == ({"t": (0, 0, 3)}, 4000)
    assert "resumed" in report["caveats"][0]
    assert sides.compare().counts() == {"t": (0, 0, 4)}


def test_a_lost_connection_is_incomplete_and_restart_reads_everything(new_sides, target):
    sides = new_sides("postgresql", target.engine)
    create_counters(sides, 4000)
    strait = sides.start("compare", "--json", *SLOWLY)
    wait_for_a_finished_range(sides, strait)
    sides.source.execute("""SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                            WHERE datname = current_database() AND pid <> pg_backend_pid()""")
    assert report_of(strait, "incomplete").table("t")["error"]

    target.execute("UPDATE t SET v = 1 WHERE id = 1")
    assert sides.compare("--restart").counts() == {"t": (0, 0, 1)}


def test_a_delta_run_reads_the_rows_whose_column_rose_and_says_what_it_misses(sides):
    create_counters(sides, 100)
    sides.execute("CREATE TABLE plain (id int PRIMARY KEY)")
    sides.target.execute("UPDATE t SET v = 1 WHERE id = 1")
    delta = "--delta-column=version"
    assert sides.compare(delta)["scope"] == "full"

    sides.execute("UPDATE t SET v = 2, version = 101 WHERE id = 2")
    sides.source.execute("""UPDATE t SET v = 3, version = 102 WHERE id = 3;
        INSERT INTO t VALUES (200, 0, NULL); INSERT INTO plain VALUES (1)""")
    sides.target.execute("INSERT INTO t VALUES (300, 0, 103); DELETE FROM t WHERE id = 50")
    report = sides.compare(delta)
    assert (report["scope"], report.counts()) == ("delta", {"t": (1, 1, 2), "plain": (1, 0, 0)})
    assert "cannot see deletes" in report["caveats"][0]
    assert "compared in full" in report.table("plain")["notes"][0]
    assert sides.compare().counts()["t"] == (2, 1, 2)
    assert_refused(sides.start("compare", "--delta-column=nothing"), "nothing")


def test_an_interrupted_delta_does_not_pass_for_part_of_a_full_run(new_sides):
    sides = new_sides("sqlite", "sqlite")
    create_counters(sides, 2000)
    sides.execute(f"CREATE TABLE keyless (n int); INSERT INTO keyless {series(1900, 'n')}; ANALYZE")
    sides.compare("--delta-column=version", result="equal")

    def has_finished_a_table():
        return any(b'"done"' in path.read_bytes() for path in sides.results.glob("*.recheck"))

    strait = sides.start(
        "compare", "--delta-column=version", "--jobs=2", "--max-rows-per-second=50"
    )
    strait.wait_until(has_finished_a_table, "the delta of one table")
    strait.kill()
    sides.target.execute("UPDATE t SET v = 1 WHERE id = 1")
    assert sides.compare().counts() == {"t": (0, 0, 1)}


def test_a_run_that_is_resumed_again_keeps_its_age(new_sides):
    sides = new_sides("sqlite", "sqlite")
    create_counters(sides, 4000)
    starts = []
    for _ in range(2):
        strait = sides.start("compare", "--json", *SLOWLY)
        strait.wait_for_stderr("comparing")
        wait_for_a_finished_range(sides, strait)
        strait.process.send_signal(signal.SIGINT)
        stored = Path(report_of(strait, "incomplete")["file"])
        starts.append(json.loads(stored.read_text().splitlines()[0])["started"])
    assert starts[0] == starts[1]
