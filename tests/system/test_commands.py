"""`replicate`, `check`, `status` and `remove`, as a user meets them."""

import json
import signal
import stat
from pathlib import Path

import pytest

from harness import run_strait
from support.operating import (
    add_backlog,
    add_notes,
    assert_fails,
    catalog,
    create_notes,
    hold_trail,
    slots,
    trail_files,
)


def test_help_explains_each_command_and_a_mistake_fails():
    overview = run_strait("--help").stdout
    for command in ("replicate", "check", "status", "remove", "logdump"):
        assert command in overview
        assert "--help" in run_strait(command, "--help").stdout

    for mistake in ([], ["replicat"], ["replicate", "sqlite:a.db"], ["status", "--jason"]):
        strait = run_strait(*mistake, check=False)
        assert strait.returncode > 0, strait
        assert "--help" in strait.stderr + strait.stdout, strait


def test_a_bad_option_is_refused_before_anything_is_set_up(sqlite_pipeline):
    create_notes(sqlite_pipeline.source)
    before = catalog(sqlite_pipeline.source)

    for option, value in [
        ("--jobs", "0"),
        ("--existing-rows", "merge"),
        ("--trail-file-size", "large"),
        ("--max-trail-size", "-1"),
        ("--batch-size", "0"),
    ]:
        strait = sqlite_pipeline.catch_up(option, value, check=False)
        assert strait.returncode > 0, strait
        assert option in strait.stderr, strait

    assert catalog(sqlite_pipeline.source) == before


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_stop_says_that_the_source_keeps_its_log(sqlite_pipeline, how):
    pipeline = sqlite_pipeline
    create_notes(pipeline.source)

    strait = pipeline.start_streaming().stop(how)

    assert "keeps its log" in strait.stderr
    assert "strait remove" in strait.stderr
    assert strait.stdout == ""
    assert pipeline.status()["phase"] == "stopped"
    add_notes(pipeline.source)
    pipeline.catch_up()
    pipeline.assert_equal()


def test_a_second_process_on_a_home_is_refused(sqlite_pipeline):
    pipeline = sqlite_pipeline
    create_notes(pipeline.source)
    first = pipeline.start_streaming()

    assert_fails(pipeline.catch_up(check=False), str(pipeline.home))
    assert_fails(pipeline.run("remove", "--yes", check=False), str(pipeline.home))

    pipeline.started.append(first)
    add_notes(pipeline.source)
    pipeline.wait_until_equal()
    assert pipeline.status()["last_error"] is None


def test_a_home_refuses_other_databases(sqlite_pipeline, postgresql_target):
    pipeline, other = sqlite_pipeline, postgresql_target
    create_notes(pipeline.source)
    create_notes(other)
    before = catalog(other)
    pipeline.catch_up()

    for source, target in (pipeline.source, other), (other, pipeline.target):
        command = "replicate", source.url, target.url, "--home", pipeline.home, "--until-caught-up"
        for flags in [], ["--reload", "*"]:
            assert_fails(run_strait(*command, *flags, check=False), "home")

    assert catalog(other) == before
    assert pipeline.status()["source"] == pipeline.source.url
    add_notes(pipeline.source)
    pipeline.catch_up()
    pipeline.assert_equal()


def test_a_database_is_not_replicated_into_itself(source, new_pipeline):
    create_notes(source)

    strait = new_pipeline(source, source).catch_up("--existing-rows", "replace", check=False)

    assert_fails(strait, "same")
    assert source.value("SELECT count(*) FROM notes") == 3


def test_the_home_comes_from_the_environment_or_the_working_directory(sqlite_pipeline, tmp_path):
    pipeline = sqlite_pipeline
    create_notes(pipeline.source)
    urls = pipeline.source.url, pipeline.target.url

    run_strait("replicate", *urls, "--until-caught-up", cwd=tmp_path, env={"STRAIT_HOME": ""})

    status = run_strait("status", "--json", env={"STRAIT_HOME": str(tmp_path / "strait-home")})
    assert json.loads(status.stdout)["phase"] == "stopped"
    for command in ["status"], ["logdump"], ["remove", "--yes"]:
        assert_fails(pipeline.run(*command, check=False), str(pipeline.home))
    assert not pipeline.home.exists()


def test_a_password_is_kept_in_one_private_file(new_cluster, new_pipeline):
    cluster = new_cluster()
    cluster.admin.execute("CREATE ROLE admin LOGIN SUPERUSER PASSWORD 'hunter2/@'")
    source, target = (cluster.create_database().as_user("admin", "hunter2/@") for _ in range(2))
    pipeline = new_pipeline(source, target)
    create_notes(source)

    strait = pipeline.start_streaming()
    arguments = Path(f"/proc/{strait.process.pid}/cmdline").read_text()
    cluster.stop()
    strait.wait_until(lambda: pipeline.status()["last_error"], "an error")
    shown = [arguments, pipeline.run("status").stdout, json.dumps(pipeline.status())]
    cluster.start()
    strait.stop()

    assert "replicate" in arguments
    assert "hunter2" not in "".join([*shown, strait.stdout, strait.stderr, cluster.log])
    files = [path for path in pipeline.home.rglob("*") if path.is_file()]
    [holder] = [path for path in files if b"hunter2" in path.read_bytes()]
    assert stat.S_IMODE(holder.stat().st_mode) == 0o600
    assert holder.parent.name != "dirprm"
    pipeline.run("remove", "--yes")
    assert not holder.exists()
    assert slots(source) == []


def test_check_changes_nothing(pipeline, tmp_path):
    pipeline.source.execute("CREATE TABLE keyless (n int)")
    create_notes(pipeline.source)
    databases = [db for db in (pipeline.source, pipeline.target) if db.engine == "postgresql"]
    before = [catalog(database) for database in databases]
    urls = pipeline.source.url, pipeline.target.url

    assert "REPLICA IDENTITY FULL" in run_strait("check", *urls, cwd=tmp_path).stdout
    assert "keyless" not in run_strait("check", urls[0], "--exclude", "key*", cwd=tmp_path).stdout
    report = json.loads(run_strait("check", *urls, "--json", cwd=tmp_path).stdout)

    assert "keyless" in json.dumps(report)
    assert [catalog(database) for database in databases] == before
    assert list(tmp_path.iterdir()) == []


def test_status_shows_positions_counts_and_a_death(sqlite_pipeline):
    pipeline = sqlite_pipeline
    create_notes(pipeline.source)
    strait = pipeline.start_streaming()
    start = pipeline.status()["applied"]["position"]

    add_notes(pipeline.source, 5)
    add_notes(pipeline.source, 2)
    strait.wait_until(lambda: pipeline.status()["applied"]["changes"] == 7, "the counts")

    status = pipeline.status()
    assert status["captured"]["changes"] == 7
    assert status["captured"]["transactions"] == status["applied"]["transactions"] == 2
    assert status["captured"]["position"] >= status["applied"]["position"] > start
    assert status["load"]["rows"] == 3
    assert status["last_error"] is None
    assert "streaming" in pipeline.run("status").stdout
    strait.kill()
    assert not pipeline.status()["running"]
    assert pipeline.status()["phase"] != "streaming"


def test_remove_undoes_all_and_keeps_the_rows(pipeline):
    source, target = pipeline.source, pipeline.target
    source.execute("""
        CREATE TABLE keyless AS SELECT 1 AS n;
        CREATE TABLE already_full AS SELECT 1 AS n;
        ALTER TABLE already_full REPLICA IDENTITY FULL""")
    create_notes(source)
    before = catalog(source)
    pipeline.catch_up()
    during = catalog(source)

    assert_fails(pipeline.run("remove", check=False), "--yes")
    assert catalog(source) == during != before
    pipeline.run("remove", "--yes")

    assert catalog(source) == before
    names = (
        "nspname FROM pg_namespace" if target.engine == "postgresql" else "name FROM sqlite_master"
    )
    assert "_strait" not in str(target.query(f"SELECT {names}"))
    assert trail_files(pipeline) == []
    pipeline.assert_equal()
    add_notes(source)
    pipeline.catch_up("--existing-rows", "replace")
    pipeline.assert_equal()


def test_remove_frees_the_source_even_when_the_target_is_gone(postgresql_pipeline, target_cluster):
    pipeline = postgresql_pipeline
    create_notes(pipeline.source)
    before = catalog(pipeline.source)
    pipeline.catch_up()
    target_cluster.drop_database(pipeline.target)

    strait = pipeline.run("remove", "--yes", check=False)

    assert catalog(pipeline.source) == before
    assert_fails(strait, pipeline.target.name, f"delete the folder {pipeline.home}")
    target_cluster.create_database(pipeline.target.name)
    pipeline.run("remove", "--yes")


def test_compress_shrinks_the_trail(postgresql_pipeline):
    pipeline = postgresql_pipeline
    create_notes(pipeline.source)
    pipeline.catch_up()

    def growth(*flags):
        before = sum(path.stat().st_size for path in trail_files(pipeline))
        add_backlog(pipeline.source, 2, kilobytes=500)
        pipeline.catch_up(*flags)
        return sum(path.stat().st_size for path in trail_files(pipeline)) - before

    assert growth() > 1_000_000
    assert growth("--compress") < 200_000
    pipeline.assert_equal()
    pipeline.run("logdump", "--verify")


def test_trail_files_are_kept_until_they_are_applied(postgresql_pipeline):
    pipeline = postgresql_pipeline
    flags = "--trail-file-size", "64KB"
    create_notes(pipeline.source)
    pipeline.catch_up(*flags)
    add_backlog(pipeline.source, 10, kilobytes=500)

    hold_trail(pipeline, *flags)
    held = trail_files(pipeline)
    assert held[0].name == "aa000000000"
    assert len(held) > 3

    pipeline.catch_up(*flags)
    assert set(trail_files(pipeline)).isdisjoint(held[:-1])
    pipeline.assert_equal()
