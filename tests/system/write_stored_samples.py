"""Has the built binary write a sample of every stored format into tests/formats/RELEASE.

usage: PYTHONPATH=. /usr/bin/python3 tests/system/write_stored_samples.py RELEASE [SCENE...]

A scene that the release already has is never written again.
"""

import functools
import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from harness import Cluster, Host, MysqlCluster, Pipeline, SqliteDatabase, run_strait
from harness.kafka import Kafka
from harness.verification import Server, direct, job
from harness.web import WebHost
from support.groups import Groups
from support.jobs import DRIFT, NO_DELAY
from support.jobs import ITEMS as STOCK
from support.logminer.database import standing_in
from support.modules import Scripted, as_lines, commit, insert, table
from support.stored_samples import SAMPLES, dump_mysql, dump_postgresql, dump_topics, keep
from support.stored_scenes import (
    ITEMS,
    LONG_NOTE,
    PASSWORD,
    SHAPES,
    SPREAD_IDS,
    TOKEN_FILE,
    Script,
    open_on_oracle,
    prepared_xa,
    target_in,
)
from support.streams import Topics

servers = ExitStack()
postgresql = functools.cache(lambda: servers.enter_context(Cluster()))
mariadb = functools.cache(lambda: servers.enter_context(MysqlCluster("mariadb")))
kafka = functools.cache(lambda: servers.enter_context(Kafka()))

# Each scene fills a folder, and returns the names that are to stand for values in its text.


def scripted_source(root):
    notes = table("notes", id="integer", note="text") | {"whole_old_rows": True}
    script = Scripted(root / "script", notes, table("ticks", key=(), n="integer"))
    script.say(insert("notes", id=1, note=LONG_NOTE), insert("ticks", n=1), commit(1))
    return Script(root)


def replicate(root, target, *flags):
    pipeline = Pipeline(scripted_source(root), target, root / "home")
    pipeline.catch_up(*flags)
    return pipeline


def to_sqlite(root):
    pipeline = replicate(root, target_in(root, "sqlite"), "--compress", "--history", "--journal")
    run_strait("journal", "subscribe", "nightly", "--home", pipeline.home)


def to_odbc(root):
    replicate(root, target_in(root, "odbc"))


def to_file(root):
    replicate(root, target_in(root, "file"))


def to_postgresql(root):
    target = postgresql().create_database("copy")
    replicate(root, target.as_user("postgres", PASSWORD))
    (root / "target.sql").write_text(dump_postgresql(target))
    return {"TARGET": target.url}


def half_committed(root):
    """Killed when one of three connections has committed its part of a batch."""
    target = postgresql().create_database("spread")
    pipeline = replicate(root, target, "--compress")
    log = root / "script/log"
    before = log.read_bytes()
    # Only a heavy batch is spread.
    removal = {"type": "delete", "table": "notes", "before": {"id": 3, "note": ""}}
    weight = [insert("notes", id=3, note="x" * 21_000_000), removal]
    rows = [*(insert("notes", id=id, note="spread") for id in SPREAD_IDS), insert("ticks", n=2)]
    log.write_bytes(before + as_lines([*weight, *rows, commit(2)]))
    flags = "--compress", "--apply-connections", 3
    pipeline.catch_up(*flags, failpoint="lanes.after_commit:1", check=False)
    log.write_bytes(before + as_lines([*rows, commit(2)]))
    (root / "target.sql").write_text(dump_postgresql(target))
    return {"TARGET": target.url}


def to_mysql(root):
    target = mariadb().create_database("copy")
    replicate(root, target)
    (root / "target.sql").write_text(dump_mysql(target))
    return {"TARGET": target.url}


def to_kafka(root):
    target = Topics(kafka())
    target.prefix = "sampled-target"
    replicate(root, target)
    topics = [name for name in kafka().topics() if target.prefix in name]
    (root / "topics.jsonl").write_text(dump_topics(kafka(), topics))
    return {"BROKER": kafka().address, "PREFIX": target.prefix}


def kafka_trail(root):
    with tempfile.TemporaryDirectory() as scratch:
        groups = Groups(scripted_source(Path(scratch)), None, Path(scratch, "home"))
        trail = f"EXTTRAIL kafka://{kafka().address}/sampled-trail"
        groups.write("ext", f"EXTRACT ext\nSOURCEDB {groups.source.url}\n{trail}\nTABLE *;")
        groups.capture()
    (root / "topics.jsonl").write_text(dump_topics(kafka(), kafka().topics("sampled-trail")))
    return {"PREFIX": "sampled-trail"}


def own_groups(root):
    source, target = postgresql().create_database("shop"), target_in(root, "sqlite")
    groups = Groups(source, target, root / "home")
    host = Host(groups.home)
    (host.home / "ENCKEYS").write_text(f"sample {'0123456789abcdef' * 4}\n")
    host.shell(
        "CREATE WALLET",
        "ADD MASTERKEY",
        "ADD CREDENTIALSTORE",
        f"ALTER CREDENTIALSTORE ADD USER clerk PASSWORD '{PASSWORD}' ALIAS sample",
    )
    trails = [("", "ea"), ("ENCRYPTTRAIL", "wa"), ("ENCRYPTTRAIL KEYNAME sample", "ka")]
    outputs = "".join(f"{how}\nEXTTRAIL dirdat/{name}\nTABLE public.*;\n" for how, name in trails)
    source.execute(ITEMS)
    groups.write("ext", f"EXTRACT ext\nSOURCEDB {source.url}\nDDL INCLUDE MAPPED{outputs}")
    groups.capture()
    groups.capture(
        "INSERT INTO items VALUES (1, 'one'), (2, 'two'), (3, 'three')",
        "UPDATE items SET name = 'uno' WHERE id = 1; DELETE FROM items WHERE id = 3",
        "CREATE TABLE later (id int PRIMARY KEY); INSERT INTO later VALUES (7)",
    )
    target.execute(f"{ITEMS}; INSERT INTO items VALUES (2, 'in the way')")
    groups.apply("REPERROR (DEFAULT, DISCARD)\nMAP public.items, TARGET items;")
    return {"SOURCE": source.url}


def postgresql_source(root):
    source = postgresql().create_database("origin")
    source.execute(f"{ITEMS}; INSERT INTO items VALUES (1, 'one')")
    pipeline = Pipeline(source, target_in(root, "sqlite"), root / "home")
    pipeline.catch_up()
    shape = source.value(f"SELECT after::text FROM {source.value(SHAPES)} ORDER BY id DESC LIMIT 1")
    (root / "shape.json").write_text(shape + "\n")
    return {"SOURCE": source.url, "TABLE": source.value("SELECT 'items'::regclass::oid")}


def keep_open_transaction(root, source, holding):
    with tempfile.TemporaryDirectory() as scratch:
        pipeline = Pipeline(source, target_in(Path(scratch), "sqlite"), Path(scratch, "home"))
        with pipeline, holding(pipeline, "from the sample") as files:
            shutil.copy(files[-1], root / "transactions")
            shutil.copy(pipeline.home / "dirchk/source.json", root)


def mysql_source(root):
    keep_open_transaction(root, mariadb().create_database("sampled"), prepared_xa)


def oracle_source(root):
    with Cluster() as cluster, standing_in(cluster.create_database()) as oracle:
        keep_open_transaction(root, oracle, open_on_oracle)


def node(root):
    a, b = (postgresql().create_database(name) for name in "ab")
    groups = Groups(a, b, root / "home")
    for name, database in ("a", a), ("b", b):
        database.execute(f"{ITEMS}; INSERT INTO items VALUES (1, 'one')")
        trail = f"NODE {name}\nEXTTRAIL dirdat/{name}a\nGETTRUNCATES\nTABLE public.*;"
        groups.write(f"e{name}", f"EXTRACT e{name}\nSOURCEDB {database.url}\n{trail}")
        groups.start(f"e{name}", "--until-caught-up").wait()
    b.execute("UPDATE items SET name = 'earlier, on b'")
    a.execute("UPDATE items SET name = 'later, on a'")
    groups.start("ea", "--until-caught-up").wait()
    local = groups.start("eb")
    rules = "NODE b, PEERS (a), LOCALTRAIL dirdat/ba\nGETTRUNCATES\nMAP *.*, TARGET *;"
    groups.apply(rules, trail="dirdat/aa")
    local.stop()
    (root / "target.sql").write_text(dump_postgresql(b))
    return {"SOURCE": a.url, "TARGET": b.url}


def access(root):
    with WebHost(root / "home", "REQUIREPAIRING") as web, Host(root / "peer") as peer:
        web.start()
        ann = web.add_user("ann", "operator")
        (root / TOKEN_FILE).write_text(ann.post("/api/v1/tokens", {"name": "deploy"})["secret"])
        web.shell("ADD CREDENTIALSTORE", "ALTER CREDENTIALSTORE ADD USER clerk ALIAS sample")
        web.admin.post("/services/v2/connections/shop", {"credentials": {"alias": "sample"}})
        profiles = "/services/v2/config/types/ogg:managedProcessSettings/values"
        web.admin.post(f"{profiles}/patient", {"autoRestart": {"enabled": True, "retries": 42}})
        peer.join(web.port, web.invite("branch", "--trails", "dirdat/ra"))
        web.stop()


def stock_pair(root):
    source, target = SqliteDatabase(root / "a.db"), SqliteDatabase(root / "b.db")
    few = "DELETE FROM items WHERE id > 10 AND id <> 60;"
    source.execute(STOCK + few)
    target.execute(STOCK + few + DRIFT)
    return source, target


def verification(root):
    source, target = stock_pair(root)
    with Server(root / "home") as server:
        server.start().load(direct("a", source), direct("b", target), NO_DELAY, job())
        server.vericom("-j", "j", "-rO2", exits=4)
        server.set("server.encryption", "true")
        server.vericom("-j", "j", exits=4)
        server.manager.stop()


def compare(root):
    urls = [database.url for database in stock_pair(root)]
    flags = "--latency=0", "--delta-column=stock", "--results", root / "results"
    assert run_strait("compare", *urls, *flags, check=False).returncode == 1


SCENES = [
    *(to_sqlite, to_odbc, to_file, to_postgresql, to_mysql, to_kafka, kafka_trail, own_groups),
    *(postgresql_source, mysql_source, oracle_source, node, access, verification, compare),
    half_committed,
]


def main(release, *names):
    scenes = {scene.__name__: scene for scene in SCENES}
    if unknown := set(names) - set(scenes):
        sys.exit(f"there is no scene {min(unknown)}; choose among {', '.join(scenes)}")
    for name in names or scenes:
        destination = SAMPLES / release / name
        if destination.exists():
            print(f"{name}: left as it is")
            continue
        with tempfile.TemporaryDirectory() as root, tempfile.TemporaryDirectory() as draft:
            keep(Path(root), Path(draft, name), **(scenes[name](Path(root)) or {}))
            shutil.copytree(Path(draft, name), destination)
        print(f"{name}: written")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with servers:
        main(*sys.argv[1:])
