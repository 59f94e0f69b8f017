"""Settings, logins, histories and failovers, on servers of each test's own."""

import shutil
import subprocess
import zlib
from dataclasses import replace
from pathlib import Path

import pymysql
import pytest

from harness import run_strait, wait_until
from harness.mysql_cluster import give_to_server
from support.capture import assert_reload_mends, assert_stops
from support.intermediaries import Relay
from support.steps import ITEMS, follows, started, stops


@pytest.fixture
def server(new_mysql_cluster, flavor):
    return new_mysql_cluster(flavor)


@pytest.fixture
def pipeline(server, sqlite_target, new_pipeline):
    return started(new_pipeline(server.create_database(), sqlite_target))


def check(source, target):
    return run_strait("check", source.url, target.url, check=False)


def newest_file(server):
    return server.admin.query("SHOW BINARY LOGS")[-1][0]


def purge(server):
    def only_one_is_left():
        server.admin.execute(f"PURGE BINARY LOGS TO '{newest_file(server)}'")
        return len(server.admin.query("SHOW BINARY LOGS")) == 1

    server.admin.execute("FLUSH BINARY LOGS")
    wait_until(only_one_is_left, "a purge")


def follow(replica, primary):
    replica.admin.execute(
        {
            "mysql": "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_USER = 'root',"
            f" SOURCE_PORT = {primary.port}, SOURCE_AUTO_POSITION = 1, GET_SOURCE_PUBLIC_KEY = 1",
            "mariadb": "CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_USER = 'root',"
            f" MASTER_PORT = {primary.port}, MASTER_USE_GTID = slave_pos",
        }[replica.flavor]
        + "; START REPLICA"
    )


def test_check_names_each_setting_and_grant_and_they_suffice(
    new_mysql_cluster, flavor, new_pipeline
):
    server = new_mysql_cluster(flavor, binlog_format="MIXED", binlog_row_metadata="MINIMAL")
    source, target = server.create_database(), server.create_database()
    source.execute(
        f"""{ITEMS} CREATE USER copier IDENTIFIED BY 'p@ss w/rd';
        GRANT SELECT ON {source.name}.* TO copier; GRANT SELECT ON {target.name}.* TO copier"""
    )
    sides = [side.as_user("copier", "p@ss w/rd") for side in (source, target)]

    report = check(*sides)
    assert report.returncode != 0
    assert "w/rd" not in report.stdout + report.stderr
    for line in report.stdout.splitlines():
        for start in ("SET ", "GRANT "):
            if start in line:
                server.admin.execute(line[line.index(start) : line.index(";")])

    again = check(*sides)
    assert again.returncode == 0, report.stdout + again.stdout
    pipeline = new_pipeline(*sides)
    pipeline.catch_up()
    source.execute("UPDATE items SET stock = 0")
    pipeline.catch_up()
    pipeline.assert_equal()
    wrong = check(source.as_user("copier", "guess"), target)
    assert wrong.returncode != 0
    assert "password" in wrong.stdout + wrong.stderr


def test_a_log_that_would_be_empty_is_refused(server, new_mysql_cluster, flavor, sqlite_target):
    source = server.create_database("shop")
    source.execute(ITEMS)
    replica = new_mysql_cluster(flavor, log_slave_updates="OFF")
    follow(replica, server)
    wait_until(
        lambda: replica.admin.query(
            "SELECT 1 FROM information_schema.tables WHERE table_name = 'items'"
        ),
        "the copy",
    )
    assert (
        "does not log what it replicates"
        in check(replace(source, port=replica.port), sqlite_target).stdout
    )

    server.restart(binlog_ignore_db="shop")
    assert "leaves out database shop" in check(source, sqlite_target).stdout
    server.restart(log_bin=None, skip_log_bin=True)
    assert "keeps no binary log" in check(source, sqlite_target).stdout


def test_tls_is_used_and_verified(server, pipeline, new_pipeline, tmp_path):
    source = pipeline.source
    if not server.admin.value("SELECT @@ssl_cert"):
        refused = check(replace(source, url_options="ssl-mode=required"), pipeline.target)
        assert "does not offer TLS" in refused.stdout
    for name in ("server", "stranger"):
        request = (
            "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -addext"
            " subjectAltName=IP:127.0.0.1"
        )
        subprocess.run(
            [*request.split(), "-keyout", f"{name}.key", "-out", f"{name}.pem"],
            cwd=tmp_path,
            check=True,
            capture_output=True,
        )
    files = {
        f"ssl_{kind}": shutil.copy(tmp_path / f"server.{end}", server.directory)
        for kind, end in [("cert", "pem"), ("key", "key")]
    }
    give_to_server(server.directory)
    server.restart(**files)
    source.execute("CREATE USER secure IDENTIFIED BY 'pw' REQUIRE SSL; GRANT ALL ON *.* TO secure")
    secure = source.as_user("secure", "pw")

    for options in (
        "ssl-mode=disabled",
        f"ssl-ca={tmp_path}/stranger.pem",
        "ssl-mode=verify_identity",
        "sslmode=x",
    ):
        assert check(replace(secure, url_options=options), pipeline.target).returncode != 0, options
    pipeline.run("remove", "--yes")
    verified = new_pipeline(
        replace(secure, url_options=f"ssl-ca={tmp_path}/server.pem"), pipeline.target
    )
    strait = verified.start_streaming("--existing-rows", "replace")
    verified.source = source
    for _ in range(2):
        source.execute(
            "INSERT INTO items SELECT id + (SELECT max(id) FROM items), name, 0 FROM items"
        )
        verified.wait_until_equal()
        server.crash()
        server.start()
    assert strait.returncode is None


def test_purged_logs_stop_capture_but_only_if_they_were_needed(server, pipeline):
    purge(server)
    follows(pipeline, "UPDATE items SET stock = 5")
    pipeline.source.execute("DELETE FROM items WHERE id = 1")
    purge(server)

    stops(pipeline, "binary log", "--reload '*'")
    pipeline.catch_up("--reload", "*")
    pipeline.assert_equal()


def test_a_log_that_was_reset_is_not_taken_for_the_old_one(server, pipeline):
    second = pipeline.source.value("SELECT unix_timestamp()")
    wait_until(
        lambda: pipeline.source.value("SELECT unix_timestamp()") > second, "a later file time"
    )
    server.admin.execute(
        "RESET MASTER" if server.flavor == "mariadb" else "RESET BINARY LOGS AND GTIDS"
    )
    stops(pipeline, "binary log", "--reload '*'")

    pipeline.source.execute("UPDATE items SET stock = stock + 1;" * 20)  # The same GTIDs again.
    stops(pipeline, "reset", "--reload '*'")


def take_address(server, successor):
    server.crash()
    successor.stop()
    successor.port = server.port
    successor.admin = replace(successor.admin, port=server.port)
    successor.start()


def test_another_server_at_the_address_is_refused(server, pipeline, new_mysql_cluster, flavor):
    other = new_mysql_cluster(flavor)
    other.create_database().execute(ITEMS + "UPDATE items SET stock = stock + 1;" * 20)
    take_address(server, other)

    stops(pipeline, "binary log", "wrong server")


def test_capture_follows_a_failover_to_a_promoted_replica(
    server, pipeline, new_mysql_cluster, flavor
):
    replica = new_mysql_cluster(flavor, skip_slave_start=True)
    replica.admin.execute("FLUSH BINARY LOGS; FLUSH BINARY LOGS")
    follow(replica, server)
    other_origin = {
        "mariadb": "SET gtid_domain_id = 7",
        "mysql": "SET gtid_next = '3e11fa47-71ca-11e1-9e33-c80aa9429562:audit:5'",
    }[flavor]
    follows(pipeline, f"{other_origin}; INSERT INTO items VALUES (4, 'other origin', 4)")
    pipeline.source.execute("INSERT INTO items VALUES (5, 'not yet captured', 5)")
    copy = replace(pipeline.source, port=replica.port)
    wait_until(
        lambda: replica.admin.query(
            "SELECT 1 FROM information_schema.tables WHERE table_name = 'items'"
        ),
        "the table",
    )
    wait_until(lambda: copy.query("SELECT 1 FROM items WHERE id = 5"), "the replica")

    take_address(server, replica)
    replica.admin.execute("RESET REPLICA ALL")
    follows(pipeline, "UPDATE items SET stock = stock + 1")
    follows(pipeline, "DELETE FROM items WHERE id = 4")


@pytest.mark.parametrize("flavor", ["mysql"])
def test_file_positions_serve_without_gtids(new_mysql_cluster, flavor, sqlite_target, new_pipeline):
    server = new_mysql_cluster(flavor, gtid_mode="OFF")
    server.admin.execute("RESET BINARY LOGS AND GTIDS TO 999999")
    pipeline = started(new_pipeline(server.create_database(), sqlite_target))
    source = pipeline.source
    source.execute("XA START 'x'; DELETE FROM items WHERE id = 1; XA END 'x'; XA PREPARE 'x'")
    follows(
        pipeline,
        "INSERT INTO items VALUES (4, 'a', 4); FLUSH BINARY LOGS;"
        " UPDATE items SET stock = 9 WHERE id = 4",
    )
    assert newest_file(server) == "binlog.1000000"
    server.restart()
    follows(pipeline, "XA COMMIT 'x'; INSERT INTO items VALUES (5, 'b', 5)")
    follows(pipeline, "DELETE FROM items WHERE id = 5")

    other = new_mysql_cluster(flavor, gtid_mode="OFF")
    other.create_database().execute(ITEMS)
    take_address(server, other)
    stops(pipeline, "gtid_mode = ON")


def test_a_damaged_event_stops_capture_and_skips_nothing(server, pipeline):
    pipeline.source.execute(
        "INSERT INTO items VALUES (4, 'needle', 4); INSERT INTO items VALUES (5, 'later', 5)"
    )
    log = server.data / newest_file(server)
    whole = log.read_bytes()
    with log.open("r+b") as file:
        file.write(whole.replace(b"needle", b"noodle"))
    stops(pipeline, "checksum")
    assert pipeline.target.value("SELECT count(*) FROM items") == 3

    with log.open("r+b") as file:
        file.write(whole)
    follows(pipeline, "DO 0")


def retype_annotation(log, needle, flags):
    """Makes the event that tells of the statement behind some rows one of no known type."""
    contents = bytearray(log.read_bytes())
    start = end = 4
    while end <= contents.index(needle):
        start, end = end, end + int.from_bytes(contents[end + 9 : end + 13], "little")
    contents[start + 4] = 120
    contents[start + 17 : start + 19] = flags.to_bytes(2, "little")
    contents[end - 4 : end] = zlib.crc32(contents[start : end - 4]).to_bytes(4, "little")
    with log.open("r+b") as file:
        file.write(contents)


@pytest.mark.parametrize("flavor", ["mariadb"])
def test_an_event_of_an_unknown_type_stops_capture_unless_it_is_ignorable(server, pipeline):
    pipeline.source.execute("INSERT INTO items VALUES (4, 'needle', 4)")
    log = server.data / newest_file(server)

    retype_annotation(log, b"needle", flags=0)
    stops(pipeline, "of type 120")
    assert pipeline.target.value("SELECT count(*) FROM items") == 3

    retype_annotation(log, b"needle", flags=0x80)
    follows(pipeline, "DO 0")


@pytest.mark.parametrize("flavor", ["mariadb"])
def test_a_log_that_falls_silent_is_read_again(server, sqlite_target, new_pipeline):
    source = server.create_database()
    source.execute(ITEMS)
    with Relay(source) as relay:
        pipeline = new_pipeline(relay.database, sqlite_target)
        strait = pipeline.start_streaming()

        relay.freeze()
        relay.thaw()
        source.execute("DELETE FROM items WHERE id = 1")

        pipeline.wait_until_equal(timeout=120)
        assert "silent for a minute" in strait.stderr


def test_an_incident_in_the_log_asks_for_a_reload(server, pipeline):
    source = pipeline.source
    source.execute("CREATE TABLE notes (id int PRIMARY KEY, note text) ENGINE = MyISAM")
    pipeline.catch_up()
    # These rows stay in the table, though the server has no room to log them.
    server.admin.execute("SET GLOBAL max_binlog_stmt_cache_size = 4096")
    rows = ", ".join(f"({n}, repeat('x', 9000))" for n in range(20))
    with pytest.raises(pymysql.Error, match="max_binlog_stmt_cache_size"):
        source.execute(f"INSERT INTO notes VALUES {rows}")
    assert source.value("SELECT count(*) FROM notes") > 0

    assert_stops(pipeline, "incident", "another transaction")
    source.execute("DROP TABLE notes")
    assert_reload_mends(pipeline)
    follows(pipeline, "DELETE FROM items")


def test_a_long_prepared_transaction_outlasts_a_restart_and_the_loss_of_its_log(server, pipeline):
    source, saved = pipeline.source, pipeline.home / "dirchk/source"
    strait = pipeline.start_streaming()
    source.execute("XA START 'x'; DELETE FROM items WHERE id = 1; XA END 'x'; XA PREPARE 'x'")
    strait.wait_until(lambda: list(saved.glob("*")), "the transaction to be saved")
    source.execute("FLUSH BINARY LOGS; INSERT INTO items VALUES (4, 'a', 4)")
    pipeline.wait_until_equal()
    *older, newest = (file[0] for file in server.admin.query("SHOW BINARY LOGS"))
    # A restart checks the last file that the home has noted, unless that was purged.
    ledger = pipeline.home / "dirchk/source.json"
    strait.wait_until(lambda: newest in ledger.read_text(), "the new log to be noted")
    strait.kill()
    for file in older:
        Path(server.admin.value("SELECT @@log_bin_basename")).with_name(file).write_bytes(b"")

    follows(pipeline, "XA COMMIT 'x'")
    assert pipeline.target.query("SELECT id FROM items WHERE id = 1") == []
    assert not list(saved.iterdir())
