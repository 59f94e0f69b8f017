"""Verification jobs in Manager, on direct connections."""

import os
import signal
import subprocess
import time
from datetime import datetime
from pathlib import Path

import pytest

from harness import SqliteDatabase, Strait, assert_equal, run_strait
from harness.strait import BINARY
from harness.verification import direct, job
from support.jobs import DRIFT, DRIFTED, ITEMS, NO_DELAY, differing, profile, statuses
from support.operating import assert_fails
from support.sides import rows

SLOW = profile("slow", confirm_out_of_sync={"delay": 3600})


@pytest.fixture
def both(tmp_path, server):
    """Two SQLite files with items, as the connections a and b of a running server."""
    databases = [SqliteDatabase(tmp_path / name) for name in ("a.db", "b.db")]
    for database in databases:
        database.execute(ITEMS)
    server.start().load(direct("a", databases[0]), direct("b", databases[1]), NO_DELAY, SLOW, job())
    return databases


def copy_items(databases, *names):
    for database in databases:
        for name in names:
            database.execute(ITEMS.replace("items", name))


def test_exit_codes(both, server, tmp_path):
    def code(*flags, home=server.home):
        return run_strait("vericom", "--home", home, *flags, check=False).returncode

    assert code("-job", "j", "-wluser", "anyone", "-wlport", 8830, "-w") == 0
    assert code("-j", "j", "-g", "g", "-c", "items=items", "-wp", 1) == 0
    assert code("-nonsense", "-help") == code("-j", "-v", "-version") == 0
    for flags in (
        ["-nonsense"],
        ["-j"],
        ["-j", "other"],
        ["-j", "j", "-g", "other"],
        ["-j", "j", "-rO", "-rR"],
        ["-j", "j", "-rN", 21],
        ["-j", "j", "-rP", "other"],
        ["-j", "j", "-pS", "other"],
        ["-status", 99],
    ):
        assert code(*flags) == 1, flags
    assert code("-j", "j", home=tmp_path / "nowhere") == code("-j", "j", "-host", "other") == 2
    assert code("-j", "j", "-c", "items=items") == code("-rR") == 3
    assert code("-j", "j", "-g", "g", "-c", "other") == 4
    both[1].execute(DRIFT)
    assert code("-j", "j") == 4
    assert code("-j", "j", "-nw") == 0
    server.manager.stop()
    assert code("-j", "j") == 5


def test_a_link_runs_the_tool_of_its_name(both, server, tmp_path):
    link = server.home / "vericom.sh"
    link.symlink_to(BINARY)
    done = subprocess.run(
        [link, "-j", "j"], capture_output=True, text=True, cwd=tmp_path, check=True
    )
    assert "Job Completion Status: IN SYNC" in done.stdout


def test_wildcards_filters_and_names(source, postgresql_target, server):
    source.execute("CREATE SCHEMA app")
    postgresql_target.execute("CREATE SCHEMA dw")
    copy_items([source], "app.one", "app.two", "app.tmp_1", "app.old", 'app."../a b"', "outside")
    copy_items([postgresql_target], "dw.one_copy", "dw.second", 'dw."../a b_copy"')
    pairs = """<compare-pair source-table="%" target-table="*_copy"/>
      <compare-pair source-table="TWO" target-table="Second"/>
      <compare-pair source-table="tmp_%" exclude="true"/><filter type="exclude" table="old"/>"""
    connections = direct("a", source), direct("b", postgresql_target)
    server.start().load(*connections, job(pairs, 'source-schema="app" target-schema="dw"'))
    run = server.vericom("-j", "j")
    assert set(statuses(run)) == {"one=one_copy", "TWO=Second", "../a b=../a b_copy"}
    folder = server.home / "veridata/reports/oos/00000001/j/g"
    assert {Path(pair["report"]) for pair in run["pairs"]} == set(folder.iterdir())

    copy_items([source], "app.later")
    assert statuses(server.vericom("-j", "j", exits=4))["later=later_copy"] == "error"


def test_two_tables_of_one_database(source, server):
    copy_items([source], "items", "twin")
    pairs = """<compare-pair source-table="items" target-table="twin"/>
      <compare-pair source-table="items"/>"""
    server.start().load(direct("a", source), direct("b", source), job(pairs))
    run = server.vericom("-j", "j", exits=4)
    assert statuses(run) == {"items=twin": "in_sync", "items=items": "error"}


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ('<column source-name="name" target-name="title"/>', (0, 2, 0)),
        (
            '<column source-name="name" target-name="TITLE"/><excluded-column name="st%"/>',
            (0, 1, 0),
        ),
        ('<colfilter type="include"><colfiltercol name="id"/></colfilter>', None),
        (
            '<key-column source-name="stock"/><column source-name="id" type="literal"/>'
            '<colfilter type="exclude"><colfiltercol name="name"/><colfiltercol name="title"/>'
            "</colfilter>",
            (1, 0, 1),
        ),
    ],
)
def test_columns(both, server, columns, expected):
    both[1].execute(
        "ALTER TABLE items RENAME name TO title; UPDATE items SET title = '' WHERE id = 1;"
        "UPDATE items SET stock = -1 WHERE id = 2"
    )
    server.load(job(f'<compare-pair name="p" source-table="items">{columns}</compare-pair>'))
    run = server.vericom("-j", "j", exits=4 if expected else 0)
    assert differing(run).get("p") == expected


def test_partitions(both, server):
    both[1].execute(DRIFT)
    partitions = """<sql-partition name="low"><![CDATA[id < 50]]></sql-partition>
      <sql-partition name="high" default="true">id BETWEEN 50 AND 100</sql-partition>"""
    server.load(job(f'<compare-pair name="p" source-table="items">{partitions}</compare-pair>'))
    assert differing(server.vericom("-j", "j", exits=4)) == {"p": (0, 1, 0)}
    low = "-j", "j", "-pS", "low"
    assert differing(server.vericom(*low, "-pT", "low", exits=4)) == {"p": (3, 1, 0)}
    server.vericom("-j", "j", "-pSq", "id = 5", "-pTq", "id = 5")
    assert_fails(server.run("vericom", *low, "-repair", check=False), "on both sides")
    server.vericom(*low, "-pT", "low", "-repair")
    assert both[1].query("SELECT id FROM items WHERE name <> 'item'") == [(60,), (1000,)]


def test_a_recheck_reads_only_the_last_runs_rows(both, server):
    assert "cannot recheck" in server.vericom("-j", "j", "-rR", exits=4)["pairs"][0]["error"]
    both[1].execute(DRIFT)
    server.vericom("-j", "j", exits=4)
    both[1].execute("DELETE FROM items WHERE id IN (20, 1000)")
    assert differing(server.vericom("-j", "j", "-rR", exits=4)) == {"items=items": (3, 2, 0)}


@pytest.mark.parametrize("last", ["cancelled", "partitioned"])
def test_a_recheck_never_builds_on_an_older_run(both, server, last):
    server.vericom("-j", "j")
    both[1].execute(DRIFT)
    if last == "cancelled":
        server.vericom("-cancel", server.vericom("-j", "j", "-nw", "-rP", "slow")["id"])
    else:
        server.vericom("-j", "j", "-pSq", "id < 50", "-pTq", "id < 50", exits=4)
    assert "cannot recheck" in server.vericom("-j", "j", "-rR", exits=4)["pairs"][0]["error"]


def test_sources_share_a_target_only_with_partitions(both, server):
    copy_items(both[:1], "part_1", "part_2")
    both[0].execute("DELETE FROM part_1 WHERE id > 95; DELETE FROM part_2 WHERE id <= 95")
    server.load(job('<compare-pair source-table="part_%" target-table="items"/>'))
    assert set(statuses(server.vericom("-j", "j", "-repair", exits=4)).values()) == {"error"}
    assert rows(both[1], "items") == rows(both[0], "items")
    pair = """<compare-pair source-table="part_{}" target-table="items">
      <sql-partition name="own" side="target" default="true">id BETWEEN {}</sql-partition>
      </compare-pair>"""
    server.load(job(pair.format(1, "1 AND 95") + pair.format(2, "96 AND 100")))
    server.vericom("-j", "j")


def test_repair_spares_rows_that_only_the_sources_partition_hides(both, server):
    partition = '<sql-partition name="p" side="source" default="true">id > 5</sql-partition>'
    server.load(job(f'<compare-pair source-table="items">{partition}</compare-pair>'))
    server.vericom("-j", "j", "-repair", exits=4)
    assert rows(both[1], "items") == rows(both[0], "items")


def test_a_list_of_columns_keeps_the_key_and_must_match(both, server):
    both[1].execute("UPDATE items SET stock = 101 - stock")
    pair = '<compare-pair name="p" source-table="items" system-columns="false">{}</compare-pair>'
    server.load(job(pair.format('<column source-name="stock"/>')))
    assert differing(server.vericom("-j", "j", exits=4)) == {"p": (0, 100, 0)}
    misspelt = '<colfilter type="include"><colfiltercol name="stokc"/></colfilter>'
    assert_fails(server.load(job(pair.format(misspelt)), check=False), "no column stokc")


def test_each_wildcard_gives_its_pairs_and_the_longer_its_settings(both, server):
    copy_items(both[1:], "items_copy")
    both[1].execute("UPDATE items SET stock = 0; DELETE FROM items_copy WHERE id = 1")
    pairs = """<compare-pair source-table="%"/>
      <compare-pair source-table="%" target-table="*_copy"/>
      <compare-pair source-table="it%"><excluded-column name="stock"/></compare-pair>"""
    server.load(job(pairs))
    run = server.vericom("-j", "j", exits=4)
    assert statuses(run) == {"items=items": "in_sync", "items=items_copy": "out_of_sync"}


def test_a_repair_that_is_cancelled_keeps_what_was_found(both, server):
    both[1].execute(DRIFT)
    with both[1].session() as writer:
        writer.execute("PRAGMA journal_mode = WAL")
        writer.execute("BEGIN IMMEDIATE")
        run = server.vericom("-j", "j", "-repair", "-nw")["id"]
        server.wait_for_event("repairs 6 rows of items")
        run = server.vericom("-cancel", run)
    assert (statuses(run), differing(run)) == (
        {"items=items": "cancelled"},
        {"items=items": DRIFTED},
    )
    assert "drifted" in server.read(Path(run["pairs"][0]["report"]).with_suffix(".oos"))


def test_unused_state_goes_with_time_or_with_its_job(both, server):
    server.vericom("-j", "j", "-pSq", "id = 1", "-pTq", "id = 1")
    old = list(server.home.glob("dirver/jobs/j/g/*"))
    for file in old:
        os.utime(file, (0, 0))
    server.vericom("-j", "j")
    kept = list(server.home.glob("dirver/jobs/j/g/*"))
    assert len(kept) == len(old) == 2
    assert not set(kept) & set(old)
    server.load('<job name="j"/>', operation="delete")
    assert not (server.home / "dirver/jobs/j").exists()


def test_a_pairs_profile_overrides_its_jobs(both, server):
    copy_items(both, "other")
    both[1].execute(DRIFT + DRIFT.replace("items", "other"))
    server.load(
        profile("mend", repair={"auto-repair": "true"}),
        profile("look"),
        job(
            '<compare-pair source-table="items"/>'
            '<compare-pair source-table="other" profile-name="look"/>',
            more='profile="mend"',
        ),
    )
    run = server.vericom("-j", "j", exits=4)
    assert statuses(run) == {"items=items": "in_sync", "other=other": "out_of_sync"}
    assert rows(both[1], "items") == rows(both[0], "items")
    server.vericom("-j", "j", "-rP", "mend")
    assert rows(both[1], "other") == rows(both[0], "other")


def test_repair_does_not_empty_a_table_unless_allowed(both, server):
    both[0].execute("DELETE FROM items")
    [pair] = server.vericom("-j", "j", "-repair", exits=4)["pairs"]
    assert (pair["repaired"], pair["not_repaired"]) == (0, 100)
    assert "allow-mass-delete" in server.read(pair["report"])
    server.load(profile("bold", repair={"allow-mass-delete": "true"}))
    server.vericom("-j", "j", "-repair", "-rP", "bold")
    assert not rows(both[1], "items")


def test_too_many_differences_stop_the_pair(both, server):
    both[1].execute("UPDATE items SET stock = 0")
    server.load(profile("few", initial_compare={"max-oos-record": 10}))
    [pair] = server.vericom("-j", "j", "-rP", "few", "-repair", exits=4)["pairs"]
    assert (pair["status"], pair["repaired"]) == ("error", 0)
    assert "more than 10 rows" in pair["error"]


def test_cancelling_running_and_waiting_runs(both, server):
    copy_items(both, "a", "z")
    both[1].execute(DRIFT)
    first = server.vericom("-j", "j", "-nw", "-rP", "slow", "-rN", 1)["id"]
    second = server.vericom("-j", "j", "-nw")["id"]
    server.wait_until(lambda: server.vericom("-status", first)["pairs"], "the first pair")
    assert server.vericom("-status", second)["state"] == "waiting"
    assert server.vericom("-cancel", second)["completion"] == "CANCELLED"
    run = server.vericom("-cancel", first)
    assert statuses(run) == {"a=a": "in_sync", "items=items": "cancelled", "z=z": "cancelled"}
    server.vericom("-status", first, exits=4)


@pytest.mark.parametrize(
    ("setting", "most"), [("server.max_concurrent_comparison_threads", 1), ("server.retries", 2)]
)
def test_groups_run_in_parallel_within_limits(both, server, setting, most):
    both[1].execute(DRIFT)
    server.set(setting, 1)
    names = "g1", "g2", "g3"
    pair = '<compare-pair source-table="items"/>'
    server.load(
        *(f'<group name="{name}" source-conn="a" target-conn="b">{pair}</group>' for name in names),
        '<job name="j">' + "".join(f'<group name="{name}"/>' for name in names) + "</job>",
    )
    pairs = server.vericom("-j", "j", "-rD", 1, "-rN", 2, exits=4)["pairs"]
    spans = [[datetime.fromisoformat(p[end]) for end in ("started", "finished")] for p in pairs]
    assert max(sum(a <= start < b for a, b in spans) for start, _ in spans) == most


@pytest.mark.parametrize("repository", ["sqlite", "postgresql"])
def test_a_run_resumes_after_a_crash(both, server, repository, request):
    copy_items(both, "a", "z")
    both[1].execute(DRIFT)
    if repository == "postgresql":
        exported = server.export()
        server.set("server.repository", request.getfixturevalue("postgresql_target").url)
        (server.home / "all.xml").write_text(exported)
        server.run("veridata_scripting", "-create", server.home / "all.xml")
    server.manager.stop()
    server.start(failpoint="job.after_pair")
    vericom = Strait("vericom", "-j", "j", "-rN", 1, "--home", server.home)
    assert vericom.wait(check=False).returncode == 5
    assert server.manager.wait(check=False).returncode == -signal.SIGKILL
    [done] = server.vericom("-status", 1)["pairs"]
    server.start()
    run = server.vericom("-status", 1, "-w", exits=4)
    assert run["pairs"][0] == done
    assert (run["counts"]["pairs"], differing(run)) == (3, {"items=items": DRIFTED})
    assert "Number of Compare Pairs: 3" in server.read(run["report"])


def test_a_run_outlasts_a_stop_and_a_refresh_of_manager(both, server):
    both[1].execute(DRIFT)
    run = server.vericom("-j", "j", "-nw", "-rD", 2)["id"]
    server.shell("REFRESH MANAGER")
    server.manager.stop()
    assert server.vericom("-status", run)["state"] == "running"
    server.start()
    assert differing(server.vericom("-status", run, "-w", exits=4)) == {"items=items": DRIFTED}


def test_a_schedule_starts_runs_until_it_is_removed(both, server):
    def runs():
        return server.vericom("-runs", "-j", "j")["runs"]

    server.load('<job name="j" schedule="@every 1s"/>', operation="update")
    server.wait_until(lambda: len(runs()) > 2, "three runs")
    assert runs()[-1]["completion"] == "IN SYNC"
    server.load('<job name="j" schedule=""/>', operation="update")
    time.sleep(0.3)
    count = len(runs())
    time.sleep(1.5)
    assert len(runs()) == count


def test_retention_and_the_data_folder(both, server, tmp_path):
    server.set("server.veridata_data", tmp_path / "elsewhere")
    server.set("server.report_retention_runs", 2)
    both[1].execute(DRIFT)
    for _ in range(4):
        server.vericom("-j", "j", "-rO2", exits=4)
    assert [run["id"] for run in server.vericom("-runs")["runs"]] == [4, 3]
    for kind in "oos", "oosxml":
        kept = sorted(folder.name for folder in (tmp_path / "elsewhere/reports" / kind).iterdir())
        assert kept == ["00000003", "00000004"]
    server.run("veridata", "reset", "server.veridata_data")
    assert server.vericom("-j", "j", exits=4)["report"].startswith(f"{server.home}/veridata/")


def test_a_job_from_a_pipeline_follows_its_tables_and_its_trail(postgresql_pipeline, server):
    pipeline = postgresql_pipeline
    source, target = pipeline.source, pipeline.target
    source.execute(ITEMS)
    pipeline.start_streaming()
    server.start().run("veridata_param_process", "-pipeline", pipeline.home)
    delta = '<compare-pair name="items=items" delta-processing="true"/>'
    server.load(f'<group name="pipeline">{delta}</group>', operation="update")
    copy_items([source], "later")
    pipeline.wait_until_equal()
    server.wait_until(
        lambda: server.run("vericom", "-j", "pipeline", check=False).returncode == 0, "the load"
    )
    source.execute("UPDATE items SET stock = 0 WHERE id = 10")
    pipeline.wait_until_equal()
    target.execute("UPDATE items SET name = '' WHERE id = 10; DELETE FROM later WHERE id = 1")
    run = server.vericom("-j", "pipeline", "-repair")
    assert differing(run) == {"items=items": (0, 1, 0), "later=later": (1, 0, 0)}
    assert "Scope: delta" in server.read(run["pairs"][0]["report"])
    assert_equal(source, target)


def test_a_job_from_parameter_files_compares_as_they_map(source, sqlite_target, server):
    copy_items([source], "items", "uncaptured")
    sqlite_target.execute("CREATE TABLE goods (id integer PRIMARY KEY, label text)")
    server.write(
        "e1", f"EXTRACT e1\nSOURCEDB {source.url}\nEXTTRAIL dirdat/ea\nTABLE public.items;"
    )
    server.write(
        "r1",
        f"REPLICAT r1\nTARGETDB {sqlite_target.url}\nMAP public.uncap*, TARGET *;\n"
        "MAP public.items, TARGET goods, COLMAP (id = id, label = @STRUP(name)), FILTER (id < 3);",
    )
    files = [server.home / "dirprm" / name for name in ("e1.prm", "r1.prm")]
    printed = server.run("veridata_param_process", *files, "-noscripting").stdout
    assert 'source-table="items" target-table="goods"' in printed
    assert "<job" not in server.export()
    server.start().run("veridata_param_process", *files)
    assert differing(server.vericom("-j", "r1", "-rC", "-repair")) == {"items=goods": (2, 0, 0)}
    assert sqlite_target.query("SELECT * FROM goods") == [(1, "ITEM"), (2, "ITEM")]
