"""What earlier releases stored must open, and mean the same. See docs/formats.md."""

import json
import re
from xml.etree import ElementTree

import pytest

from harness import Host, SqliteDatabase, run_strait
from harness.verification import Server
from harness.web import WebHost
from support.groups import Groups, ordered
from support.jobs import DRIFTED, differing
from support.logminer.database import standing_in
from support.modules import as_lines, commit, insert
from support.operating import assert_fails, slots
from support.stored_samples import SAMPLES, releases_with, restore, restore_topics
from support.stored_scenes import (
    ITEMS,
    LONG_NOTE,
    PASSWORD,
    SHAPES,
    SPREAD_IDS,
    TOKEN_FILE,
    open_on_oracle,
    prepared_xa,
    target_in,
)
from support.streams import Topics

opened_scenes = set()


def opens(*scenes):
    """Runs the test for each release that has the scenes."""
    opened_scenes.update(scenes)
    assert all(map(releases_with, scenes))
    samples = [(release, scene) for scene in scenes for release in releases_with(scene)]
    return pytest.mark.parametrize("sample", samples, ids="-".join)


def test_every_scene_is_opened():
    assert {folder.name for folder in SAMPLES.glob("*/*")} == opened_scenes


def go_on(root):
    """Runs the restored pipeline over one more transaction."""
    status = json.loads(run_strait("status", "--json", "--home", root / "home", check=False).stdout)
    assert not status["running"]
    assert status["phase"]
    with (root / "script/log").open("ab") as log:
        log.write(as_lines([insert("notes", id=2, note="new"), insert("ticks", n=2), commit(2)]))
    catch_up(root)


def catch_up(root):
    urls = [
        re.search(r"(?m)^(?:SOURCE|TARGET)DB '(.*)'", file.read_text())[1]
        for file in (root / "home/dirprm/capture.prm", root / "home/dirprm/apply.prm")
    ]
    run_strait("replicate", *urls, "--home", root / "home", "--until-caught-up")


def assert_goes_on(root, target):
    # A row that only the target has would not outlast a fresh start.
    target.execute("INSERT INTO ticks VALUES (0)")
    go_on(root)
    assert ordered(target, "notes") == [(1, LONG_NOTE), (2, "new")]
    assert sorted(target.query("SELECT n FROM ticks")) == [(0,), (1,), (2,)]


def assert_messages_go_on(root, target):
    go_on(root)
    assert [change.after for change in target.changes() if "n" in change.after] == [
        {"n": 1},
        {"n": 2},
    ]


@opens("to_sqlite")
def test_a_pipeline_goes_on_with_its_compressed_trail_history_and_journal(sample, tmp_path):
    restore(*sample, tmp_path)
    home, target = tmp_path / "home", target_in(tmp_path, "sqlite")
    assert LONG_NOTE.encode() not in (home / "dirdat/aa000000000").read_bytes()
    assert LONG_NOTE in run_strait("logdump", "--values", "--json", "--home", home).stdout

    assert_goes_on(tmp_path, target)

    assert target.query("SELECT id FROM notes_history ORDER BY 1") == [(1,), (2,)]
    for command in ["extend"], ["lock", "nightly"]:
        run_strait("journal", *command, "--home", home)
    assert target.query('SELECT JRN_SUBSCRIBER, id FROM "JV$notes"') == [("nightly", 2)]


@opens("to_odbc")
def test_a_pipeline_goes_on_through_odbc(sample, tmp_path):
    restore(*sample, tmp_path)
    assert_goes_on(tmp_path, target_in(tmp_path, "odbc"))


@opens("to_postgresql")
def test_a_pipeline_goes_on_in_postgresql_with_its_password(sample, tmp_path, postgresql_target):
    role = f"clerk_{postgresql_target.name}"
    postgresql_target.execute(f"CREATE ROLE {role} SUPERUSER LOGIN PASSWORD %s", PASSWORD)
    restore(*sample, tmp_path, TARGET=postgresql_target.as_user(role, None).url)
    postgresql_target.execute((tmp_path / "target.sql").read_text())
    assert_goes_on(tmp_path, postgresql_target)


@opens("half_committed")
def test_a_half_committed_batch_is_finished(sample, tmp_path, postgresql_target):
    restore(*sample, tmp_path, TARGET=postgresql_target.url)
    postgresql_target.execute((tmp_path / "target.sql").read_text())
    assert 1 < postgresql_target.value("SELECT count(*) FROM notes") < len(SPREAD_IDS)

    catch_up(tmp_path)

    assert ordered(postgresql_target, "notes")[1:] == [(id, "spread") for id in SPREAD_IDS]
    assert sorted(postgresql_target.query("SELECT n FROM ticks")) == [(1,), (2,)]


@opens("to_mysql")
def test_a_pipeline_goes_on_in_mysql(sample, tmp_path, new_mysql_database):
    target = new_mysql_database("mariadb", "target", name="copy")
    restore(*sample, tmp_path, TARGET=target.url)
    target.execute((tmp_path / "target.sql").read_text())
    assert_goes_on(tmp_path, target)


@opens("to_file")
def test_a_pipeline_goes_on_in_a_folder(sample, tmp_path):
    restore(*sample, tmp_path)
    pipeline = json.loads((tmp_path / "home/dirprm/pipeline.json").read_text())
    (tmp_path / "out/.strait" / pipeline["id"]).mkdir()  # Git keeps no empty folder.
    assert_messages_go_on(tmp_path, target_in(tmp_path, "file"))


@opens("to_kafka")
def test_a_pipeline_goes_on_in_kafka(sample, tmp_path, kafka):
    target = Topics(kafka)
    restore(*sample, tmp_path, BROKER=kafka.address, PREFIX=target.prefix)
    restore_topics(kafka, (tmp_path / "topics.jsonl").read_text())
    assert_messages_go_on(tmp_path, target)


@opens("kafka_trail")
def test_a_trail_in_kafka_is_applied(sample, tmp_path, kafka, sqlite_target):
    topic = kafka.new_prefix()
    restore(*sample, tmp_path, PREFIX=topic)
    restore_topics(kafka, (tmp_path / "topics.jsonl").read_text())
    sqlite_target.execute("CREATE TABLE notes (id int PRIMARY KEY, note text)")
    groups = Groups(None, sqlite_target, tmp_path / "home")
    groups.apply("MAP notes, TARGET notes;", trail=f"kafka://{kafka.address}/{topic}")
    assert groups.rows("notes") == [(1, LONG_NOTE)]


@opens("first_home")
def test_a_home_without_parameter_files_gets_them(sample, tmp_path, source, sqlite_target):
    restore(*sample, tmp_path, SOURCE=source.url)
    source.execute(f"{ITEMS}; CREATE TABLE secrets (n int); CREATE TABLE others (n int)")
    home = tmp_path / "home"
    run_strait("replicate", source.url, sqlite_target.url, "--home", home, "--until-caught-up")
    tables = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB '_strait*'"
    assert sqlite_target.query(tables) == [("items",)]
    assert slots(source) == ["strait_0123456789abcdef"]
    assert "secrets" in (home / "dirprm/apply.prm").read_text()


@opens("own_groups")
@pytest.mark.parametrize("trail", ["ea", "wa", "ka"], ids=["plain", "wallet", "enckeys"])
def test_a_trail_with_a_schema_change_is_applied(sample, trail, tmp_path):
    restore(*sample, tmp_path)
    home, target = tmp_path / "home", SqliteDatabase(tmp_path / "fresh.db")
    assert (b"three" in (home / f"dirdat/{trail}000000000").read_bytes()) == (trail == "ea")
    run_strait("logdump", home / f"dirdat/{trail}", "--verify", "--home", home)
    target.execute(ITEMS)
    rules = "DDL INCLUDE MAPPED\nMAP public.*, TARGET *;"
    (home / "dirprm/new.prm").write_text(f"REPLICAT new\nTARGETDB {target.url}\n{rules}\n")
    run_strait("run", "new", "--trail", f"dirdat/{trail}", "--until-caught-up", "--home", home)
    assert ordered(target, "items") == [(1, "uno"), (2, "two")]
    assert target.query("SELECT id FROM later") == [(7,)]


@opens("own_groups")
def test_groups_keep_their_place_their_discards_and_their_logins(sample, tmp_path):
    restore(*sample, tmp_path, SOURCE="postgresql://127.0.0.1/shop")
    host, target = Host(tmp_path / "home"), target_in(tmp_path, "sqlite")
    assert host.states() == {"ext": "STOPPED", "rep": "STOPPED"}
    assert "dirdat/ea" in host.shell("INFO REPLICAT rep")
    assert "clerk" in host.shell("INFO CREDENTIALSTORE")

    host.run("run", "rep", "--until-caught-up")
    assert ordered(target, "items") == [(1, "uno"), (2, "in the way")]
    target.execute("DELETE FROM items WHERE id = 2")
    host.run("replay", "rep")
    assert ordered(target, "items") == [(1, "uno"), (2, "two")]


def ledger_entries(path):
    return json.loads(path.read_text())["entries"]


def replace_entries(home, entries):
    assert entries
    path = home / "dirchk/source.json"
    ledger = json.loads(path.read_text())
    assert set(entries) <= set(ledger["entries"])
    ledger["entries"] |= entries
    path.write_text(json.dumps(ledger))


def with_numbers_of(live, sample):
    """The sample, with the numbers that this server gave its objects and transactions."""
    if isinstance(sample, list):
        return [with_numbers_of(*pair) for pair in zip(live, sample, strict=False)]
    if not isinstance(sample, dict):
        return sample
    numbers = {"listing", "publication", "digest"}
    numbers |= {"keys"} if "file" in sample else {"version"} if "modifier" in sample else set()
    return {
        key: live[key] if key in numbers else with_numbers_of(live.get(key, value), value)
        for key, value in sample.items()
    }


@opens("postgresql_source")
def test_postgresqls_ledger_and_shapes_let_a_change_be_followed(sample, tmp_path, sqlite_pipeline):
    source = sqlite_pipeline.source
    source.execute(f"{ITEMS}; INSERT INTO items VALUES (1, 'one')")
    sqlite_pipeline.catch_up()
    table, shapes = source.value("SELECT 'items'::regclass::oid"), source.value(SHAPES)
    kept = tmp_path / "kept"
    restore(*sample, kept, TABLE=table)
    key = f"baseline/{table}"
    live, old = (
        json.loads(ledger_entries(home / "dirchk/source.json")[key])
        for home in (sqlite_pipeline.home, kept / "home")
    )
    replace_entries(sqlite_pipeline.home, {key: json.dumps(with_numbers_of(live, old))})
    live = source.value(f"SELECT after FROM {shapes} ORDER BY id DESC LIMIT 1")
    shape = with_numbers_of(live, json.loads((kept / "shape.json").read_text()))
    source.execute(f"UPDATE {shapes} SET after = %s", json.dumps(shape))

    # A load would undo this.
    sqlite_pipeline.target.execute("UPDATE items SET name = 'not loaded'")
    source.execute("ALTER TABLE items ADD n int DEFAULT 5")
    sqlite_pipeline.catch_up()

    assert ordered(sqlite_pipeline.target, "items") == [(1, "not loaded", 5)]


def assert_delivers_the_samples_transaction(sample, pipeline, holding, prefix):
    kept = SAMPLES.joinpath(*sample)
    with holding(pipeline, "from the server") as files:
        for file in files:
            file.write_bytes((kept / "transactions").read_bytes())
        entries = ledger_entries(kept / "source.json").items()
        replace_entries(pipeline.home, {key: text for key, text in entries if prefix in key})
    pipeline.catch_up()
    assert ordered(pipeline.target, "items") == [(1, "from the sample")]


@opens("mysql_source")
def test_a_saved_xa_transaction_is_delivered(
    sample, new_mysql_database, sqlite_target, new_pipeline
):
    pipeline = new_pipeline(new_mysql_database("mariadb", "source", name="sampled"), sqlite_target)
    assert_delivers_the_samples_transaction(sample, pipeline, prepared_xa, "mysql.table.")


@opens("oracle_source")
def test_a_saved_oracle_transaction_is_delivered(sample, new_cluster, sqlite_target, new_pipeline):
    with standing_in(new_cluster().create_database()) as oracle:
        pipeline = new_pipeline(oracle, sqlite_target)
        assert_delivers_the_samples_transaction(sample, pipeline, open_on_oracle, "oracle.table.")


@opens("node")
def test_a_node_knows_its_place_and_what_it_has_settled(sample, tmp_path, source):
    restore(*sample, tmp_path, TARGET=source.url)
    source.execute((tmp_path / "target.sql").read_text())
    host = Host(tmp_path / "home")
    host.run("run", "rep", "--until-caught-up")
    assert ordered(source, "items") == [(1, "later, on a")]
    assert source.query("SELECT kind, outcome FROM _strait.conflicts") == [
        ("UPDATEROWEXISTS", "remote")
    ]

    file = host.home / "dirprm/rep.prm"
    file.write_text(file.read_text().replace("PEERS (a)", "PEERS (a), PREFER a"))
    refused = host.run("run", "rep", "--until-caught-up", check=False)
    assert_fails(refused, "the node b has settled conflicts")


@opens("access")
def test_users_tokens_the_audit_log_and_peers_are_known(sample, tmp_path):
    restore(*sample, tmp_path)
    with WebHost(tmp_path / "home") as web:
        web.start(password=None)
        token = (tmp_path / TOKEN_FILE).read_text()
        script = web.anyone.with_headers(Authorization=f"Bearer {token}")
        assert "deploy" in str(script.get("/api/v1/tokens"))
        assert script.send("GET", "/api/v1/users").status == 403
        records = web.admin.get("/api/v1/audit")["records"]
        assert ("ann", "/api/v1/tokens") in [(one["user"], one["target"]) for one in records]
        assert "sample" in str(web.admin.get("/services/v2/connections/shop")["response"])
        profile = "/services/v2/config/types/ogg:managedProcessSettings/values/patient"
        assert web.admin.get(profile)["response"]["autoRestart"]["retries"] == 42
        assert re.search("branch.*dirdat/ra", web.run("pair", "list").stdout)

        # A new token has the fingerprint of the stored key, by which the peer knows this home.
        peer = Host(tmp_path / "peer")
        before = re.findall("[0-9a-f]{16,}", peer.run("pair", "list").stdout)
        peer.join(web.port, web.invite("again", "--trails", "dirdat/rb"))
        assert len(before) == 1
        assert set(re.findall("[0-9a-f]{16,}", peer.run("pair", "list").stdout)) == set(before)


@opens("verification")
def test_jobs_runs_reports_and_out_of_sync_files_are_read(sample, tmp_path):
    restore(*sample, tmp_path)
    with Server(tmp_path / "home") as server:
        server.start()
        assert differing(server.vericom("-status", 1, exits=4)) == {"items=items": DRIFTED}
        reports = server.home / "veridata/reports"
        sealed = reports / "oos/00000002/j.rpt"
        assert sealed.read_bytes().startswith(b"StraitSealed")
        assert "WITH OOS" in server.read(sealed)
        chunks = [server.read(reports / "oos/00000002/j/g/items=items.oos")]

        assert differing(server.vericom("-j", "j", exits=4)) == {"items=items": DRIFTED}
        server.set("server.encryption", "false")
        chunks += [server.read(reports / "oos/00000001/j/g/items=items.oos")]
        chunks += [server.read(reports / "oosxml/00000001/j/g/items=items.000001.xml")]
    for chunk in chunks:
        needs = sorted(row.get("op") for row in ElementTree.fromstring(chunk).iter("row"))
        assert needs == ["delete", *["insert"] * 3, *["update"] * 2]


@opens("compare")
@pytest.mark.parametrize("flag", ["--recheck", "--delta-column=stock"])
def test_a_compare_builds_on_its_stored_run(sample, flag, tmp_path):
    restore(*sample, tmp_path)
    source, target = (SqliteDatabase(tmp_path / name) for name in ("a.db", "b.db"))

    def compare(*flags):
        flags = *flags, "--latency=0", "--json", "--results", tmp_path / "live"
        return json.loads(run_strait("compare", source.url, target.url, *flags, check=False).stdout)

    # The file's name derives from the URLs, so a first run must tell it.
    compare()
    [file], [kept] = ((tmp_path / name).glob("*.oos") for name in ("live", "results"))
    file.write_bytes(kept.read_bytes())
    target.execute("UPDATE items SET name = 'unseen' WHERE id = 5")

    [table] = compare(flag)["tables"]

    assert (table["missing"], table["changed"], table["extra"]) == DRIFTED
