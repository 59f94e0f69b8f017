"""Debezium's JSON as a source."""

import json
import os
import random
import shutil
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest
from confluent_kafka import Producer

from harness import oracle
from harness.debezium import Debezium
from support.debezium_messages import (
    COLUMNS,
    History,
    MessageFile,
    boundary,
    change,
    delete_before,
    numbered,
    state_of,
)
from support.fuzzing import fuzz
from support.groups import ordered
from support.modules import as_lines, table
from support.steps import stops
from support.streams import UNAVAILABLE

SEED = int(os.environ.get("STRAIT_SEED", "1"))
WEAKER = "the target may show part of a transaction"


@pytest.fixture
def file(tmp_path):
    return MessageFile(tmp_path / "events")


@pytest.fixture
def from_file(file, sqlite_target, new_pipeline):
    return new_pipeline(file, sqlite_target)


def account(op, id, n, lsn, **source):
    row = {"id": id, "n": n}
    return change(op, "accounts", *((row, None) if op == "d" else (None, row)), lsn, **source)


def pieces(messages, rng, count):
    cuts = sorted(rng.sample(range(10, len(messages)), count - 1))
    return [messages[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]


@pytest.mark.parametrize("metadata", [True, False])
@pytest.mark.parametrize("schemas", [True, False])
def test_a_file_with_repeats_is_applied_once(from_file, file, metadata, schemas):
    rng = random.Random(SEED + schemas)
    history = History(rng, 300)
    for number, piece in enumerate(pieces(history.deliver(rng, metadata), rng, 12)):
        file.append(*piece, schemas=schemas)
        if number % 3 == 1:
            from_file.catch_up(failpoint="capture.after_acknowledge", check=False)
        assert (WEAKER in from_file.catch_up().stderr) != metadata
        assert not metadata or state_of(from_file.target) in history.states
    assert state_of(from_file.target) == history.states[-1]

    file.append(file.path.read_text())
    from_file.catch_up()
    assert state_of(from_file.target) == history.states[-1]


def test_a_file_may_have_its_topics_in_any_order(from_file, file):
    rng = random.Random(SEED)
    history = History(rng, 100)
    messages = [m for xid, changes in history.transactions for m in numbered(changes, xid)]
    file.append(*sorted([*history.snapshot, *messages], key=lambda m: m.topic, reverse=True))
    from_file.catch_up()
    assert state_of(from_file.target) == history.states[-1]


def test_changes_that_a_crash_kept_from_one_topic_are_waited_for(from_file, file):
    first, last = (
        numbered([account(op, 1, xid, xid * 10, xid=xid, last=xid * 10 - 5)], xid)
        for op, xid in [("c", 2), ("u", 4)]
    )
    lost = numbered([change("c", "bag", None, {"n": 1}, 30, xid=3, last=25)], 3)
    file.append(*first, lost[0], lost[2], *last, *first, *lost, *last)
    from_file.catch_up()
    assert state_of(from_file.target) == ({1: 4}, {1: 1})


@pytest.mark.parametrize("metadata", [True, False])
def test_partitions_with_repeats_are_applied_once(kafka, sqlite_target, new_pipeline, metadata):
    rng, prefix = random.Random(SEED), kafka.new_prefix()
    history = History(rng, 300, keyless=metadata)
    topics = {"public.accounts": 3} | ({"public.bag": 2, "transaction": 1} if metadata else {})
    for topic, partitions in topics.items():
        kafka.create_topic(f"{prefix}.{topic}", partitions, retention_ms=-1)
    source = SimpleNamespace(url=f"debezium://{kafka.address}/{prefix}")
    pipeline = new_pipeline(source, sqlite_target)
    producer = Producer(kafka.client_settings() | {"sticky.partitioning.linger.ms": 0})
    sent = 10**12
    for number, piece in enumerate(pieces(history.deliver(rng, metadata), rng, 5)):
        strait = pipeline.start_streaming() if number % 2 else None
        for message in piece:
            key, value = (None if text == "null" else text for text in message.texts())
            sent = max(sent, (message.value or {}).get("ts_ms", 0))
            producer.produce(f"{prefix}.{message.topic}", value, key, timestamp=sent)
        assert producer.flush(30) == 0
        if strait:
            strait.kill()
        assert (WEAKER in pipeline.catch_up().stderr) != metadata
        assert not metadata or state_of(sqlite_target) in history.states
    assert state_of(sqlite_target, metadata) == history.states[-1]

    if metadata:
        kafka.add_partitions(f"{prefix}.transaction", 2)
        topic, message, cause = "transaction", boundary("BEGIN", 999), "one partition"
    else:
        message = change("t", "accounts", lsn=10**7, xid=999, last=10**7)
        topic, cause = "public.accounts", "several partitions"
    kafka.produce(f"{prefix}.{topic}", [(None, message.texts()[1].encode())])
    stops(pipeline, cause)
    source.url += "x"
    stops(pipeline, "no topic's name starts with")


@pytest.mark.parametrize("metadata", ["true", "false"])
def test_what_strait_writes_to_kafka_is_read_back(
    kafka, source, sqlite_target, new_pipeline, metadata
):
    topics = f"{kafka.address}/{kafka.new_prefix()}"
    writer = new_pipeline(source, SimpleNamespace(url=f"kafka://{topics}?transactions={metadata}"))
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1), (2, 2)"
    )
    writer.catch_up()
    source.execute("UPDATE t SET n = 5; UPDATE t SET n = 6; UPDATE t SET n = 5")
    source.execute("UPDATE t SET id = 3 WHERE id = 2")
    writer.catch_up()

    new_pipeline(SimpleNamespace(url=f"debezium://{topics}"), sqlite_target).catch_up()
    oracle.assert_equal(source, sqlite_target)


def test_a_snapshot_that_is_taken_again_replaces_the_rows(from_file, file):
    def snapshot(lsn, *ids):
        marks = ["first", *["true"] * (len(ids) - 1)]
        return [account("r", id, lsn, lsn, snapshot=m) for id, m in zip(ids, marks, strict=True)]

    for lsn, ids in [(5, (1, 2)), (5, (1, 2, 3)), (6, (2, 4))]:
        file.append(*snapshot(lsn, *ids))
        from_file.catch_up()
        assert ordered(from_file.target, "accounts") == [(id, lsn) for id in ids]

    file.append(account("c", 5, 0, 7), *snapshot(8, 9))
    stops(from_file, "another snapshot of public.accounts", "snapshots=replace")
    file.options = "snapshots=replace"
    from_file.catch_up()
    assert ordered(from_file.target, "accounts") == [(9, 8)]


@pytest.mark.parametrize("mark", ["last", "last_in_data_collection"])
def test_a_snapshot_of_one_row_is_not_doubled(from_file, file, mark):
    for _ in range(3):
        file.append(change("r", "bag", None, {"n": 1}, 5, snapshot=mark))
        from_file.catch_up()
        assert from_file.target.query("SELECT n FROM bag") == [(1,)]


@pytest.mark.parametrize("options", ["", "snapshots=replace"])
def test_a_snapshot_does_not_overtake_a_waiting_transaction(from_file, file, options):
    file.options = options
    file.append(account("r", 1, 1, 5, snapshot="last"))
    from_file.catch_up()
    begin, update, end = numbered([account("u", 1, 2, 10, xid=2)], 2)
    file.append(begin, update, account("r", 1, 3, 20, xid=3, snapshot="last"), end)
    stops(from_file, "snapshot of public.accounts", "still wait")
    assert ordered(from_file.target, "accounts") == [(1, 1)]

    file.options = "snapshots=replace&transactions=false"
    from_file.catch_up("--reload", "*")
    assert ordered(from_file.target, "accounts") == [(1, 3)]


def bagged(n):
    return change("c", "bag", None, {"n": n}, n * 10, xid=n, last=n * 10 - 5)


@pytest.mark.parametrize("options", ["transactions=false", "order=lsn"])
def test_another_way_to_order_changes_needs_a_reload(from_file, file, options):
    begin, held, end = numbered([bagged(2)], 2)
    file.append(*numbered([bagged(1)], 1), begin, held)
    from_file.catch_up()
    file.append(end)
    file.options = options
    stops(from_file, "has changed", "--reload '*'")
    from_file.catch_up("--reload", "*")
    assert from_file.target.query("SELECT n FROM bag ORDER BY n") == [(1,), (2,)]


@pytest.mark.parametrize("step", [1, -1])
def test_a_repeat_that_gains_or_loses_its_metadata_is_not_doubled(from_file, file, step):
    first, again = [[bagged(1)], numbered([bagged(1)], 1)][::step]
    file.append(*first)
    from_file.catch_up()
    file.append(*(replace(one, value=one.value | {"ts_ms": 5000}) for one in again))
    stops(from_file, "with and without transaction metadata")
    file.options = "transactions=false"
    from_file.catch_up("--reload", "*")
    assert from_file.target.query("SELECT n FROM bag") == [(1,)]


def test_every_member_of_the_order_must_exist(from_file, file):
    file.append(bagged(1), bagged(2))
    file.options = "order=txId,lns"
    stops(from_file, "`lns`", "`order`")


def test_a_key_change_that_came_apart_in_a_file_stops_until_a_reload(from_file, file):
    file.append(account("c", 1, 7, 1), account("d", 1, None, 2))
    from_file.catch_up()
    file.append(account("c", 2, "__debezium_unavailable_value", 2))
    stops(from_file, "when a key changes", "--reload '*'")
    from_file.catch_up("--reload", "*")
    assert ordered(from_file.target, "accounts") == [(2, 7)]


@pytest.mark.parametrize("partitions", [1, 3])
def test_the_halves_of_a_key_change_wait_for_each_other(
    kafka, sqlite_target, new_pipeline, partitions
):
    rng, prefix, rows = random.Random(SEED), kafka.new_prefix(), {0: 0}
    log = [(account("c", 0, 0, 1), None)]
    for lsn in range(2, 150):
        old, new = rng.choice(list(rows)), rng.choice([id for id in range(9) if id not in rows])
        if rng.random() < 0.6:
            rows[new] = rows.pop(old)
            log += [(account("d", old, None, lsn), "__debezium.newkey")]
            log += [(account("c", new, UNAVAILABLE, lsn), "__debezium.oldkey")]
        else:
            op, id = ("c", new) if len(rows) < 5 else ("u", old)
            rows[id] = lsn
            log += [(account(op, id, lsn, lsn), None)]

    # Each partition gets its messages in order but at a pace of its own, and goes back at times.
    lanes = [[one for one in log if one[0].key["id"] % partitions == n] for n in range(partitions)]
    sent = []
    for number, lane in enumerate(lanes):
        at, when = 0, 0.0
        while at < len(lane):
            when += rng.expovariate(len(lane))
            sent.append((when, number, *lane[at]))
            at = max(at - rng.randrange(3), 0) if rng.random() < 0.1 else at + 1
    sent.sort(key=lambda one: one[0])

    topic = f"{prefix}.public.accounts"
    kafka.create_topic(topic, partitions, retention_ms=-1)
    source = SimpleNamespace(url=f"debezium://{kafka.address}/{prefix}")
    pipeline = new_pipeline(source, sqlite_target)
    producer = Producer(kafka.client_settings())
    for piece in pieces(sent, rng, 5):
        for when, partition, message, header in piece:
            key, value = message.texts()
            places = {"partition": partition, "timestamp": 10**12 + int(when * 1000)}
            producer.produce(topic, value, key, headers={header or "other": "{}"}, **places)
        assert producer.flush(30) == 0
        strait = pipeline.start()
        strait.wait_for_stderr("replicating")
        time.sleep(0.7)  # Longer than a delete without the header would wait.
        strait.stop()
    pipeline.catch_up()
    assert dict(ordered(sqlite_target, "accounts")) == rows


@pytest.mark.parametrize("way_out", ["option", "compaction"])
def test_a_topic_without_its_first_messages_is_refused(kafka, sqlite_target, new_pipeline, way_out):
    prefix = kafka.new_prefix()
    topic = f"{prefix}.public.bag"
    kafka.create_topic(topic)
    kafka.produce(topic, [(None, bagged(n).texts()[1].encode()) for n in (1, 2)])
    delete_before(kafka, topic, 1)
    source = SimpleNamespace(url=f"debezium://{kafka.address}/{prefix}")
    pipeline = new_pipeline(source, sqlite_target)
    stops(pipeline, topic, "have expired", "expired=skip")
    if way_out == "option":
        source.url += "?expired=skip"
    else:
        kafka.alter_topic(topic, cleanup_policy="compact")
    pipeline.catch_up()
    assert sqlite_target.query("SELECT n FROM bag") == [(2,)]


def test_a_topic_that_was_made_anew_is_not_resumed(kafka, sqlite_target, new_pipeline):
    prefix = kafka.new_prefix()
    topic = f"{prefix}.public.bag"
    source = SimpleNamespace(url=f"debezium://{kafka.address}/{prefix}")
    pipeline = new_pipeline(source, sqlite_target)

    def send(*numbers):
        kafka.produce(topic, [(None, bagged(n).texts()[1].encode()) for n in numbers])

    kafka.create_topic(topic)
    for number in 1, 2, 3:
        send(number)
        pipeline.catch_up()
        delete_before(kafka, topic, number - 1)
    assert sqlite_target.query("SELECT n FROM bag") == [(1,), (2,), (3,)]

    kafka.delete_topic(topic)
    kafka.create_topic(topic)
    send(4, 5, 6, 7)
    stops(pipeline, topic, "made anew")
    pipeline.catch_up("--reload", "*")
    pipeline.catch_up()
    assert sqlite_target.query("SELECT n FROM bag") == [(4,), (5,), (6,), (7,)]


def test_new_tables_and_columns_are_followed(file, target, new_pipeline):
    pipeline = new_pipeline(file, target)
    file.append(account("c", 1, 1, 1))
    pipeline.catch_up()
    columns = [*COLUMNS["accounts"], {"type": "string", "optional": True, "field": "a"}]
    file.append(
        change("c", "bag", None, {"n": 1}, 2),
        change("c", "accounts", None, {"id": 2, "n": 2, "a": "x"}, 3, columns=columns),
    )
    pipeline.catch_up()
    assert target.query("SELECT n FROM bag") == [(1,)]

    columns = [*columns, {"type": "int32", "optional": False, "default": 7, "field": "b"}]
    row = {"id": 2, "n": 2, "a": "x", "b": 8}
    file.append(change("u", "accounts", None, row, 4, columns=columns))
    stops(pipeline, "new column b", "added_columns=default")
    file.options = "added_columns=default"
    for flags in ((), ("--reload", "*")):
        pipeline.catch_up(*flags)
        assert ordered(target, "accounts") == [(1, 1, None, 7), (2, 2, "x", 8)]


def test_groups_take_a_table_from_its_first_change(file, sqlite_target, new_groups):
    groups = new_groups(file, sqlite_target)
    sqlite_target.execute("CREATE TABLE accounts (id int PRIMARY KEY, n int); CREATE TABLE bag (n)")
    file.append(account("c", 1, 1, 1))
    groups.write_extract("TABLE public.*;")
    groups.capture()
    file.append(change("c", "bag", None, {"n": 1}, 2), account("u", 1, 2, 3))
    groups.capture()
    groups.apply("MAP public.*, TARGET *;")
    assert state_of(sqlite_target) == ({1: 2}, {1: 1})


def test_other_connectors_are_ordered_by_their_own_positions(tmp_path, new_pipeline, sqlite_target):
    places = {
        "mysql": [{"file": f"b.{n}", "pos": pos} for n, pos in [(9, 90), (9, 100), (10, 4)]],
        "sqlserver": [{"commit_lsn": f"0a:0{n}", "change_lsn": "01"} for n in "9ab"],
        "oracle": [{"commit_scn": 9, "txId": id, "scn": 9 - n} for n, id in enumerate("cba")],
        "unheard": [{"serial": n} for n in (9, 10, 11)],
    }
    for connector, positions in places.items():
        file = MessageFile(tmp_path / connector, "schema=public")
        pipeline = new_pipeline(file, sqlite_target)
        messages = [
            change(
                "c", connector, None, {"n": n}, 1, columns=COLUMNS["bag"], connector=connector, **at
            )
            for n, at in enumerate(positions)
        ]
        file.append(*messages, *messages)
        if connector == "unheard":
            stops(pipeline, "line 1 of", "no position that Strait knows", "`order`")
            file.options = "order=serial"
        pipeline.catch_up("--tables", connector)
        assert sqlite_target.query(f"SELECT n FROM {connector} ORDER BY n") == [(0,), (1,), (2,)]


def test_a_file_as_people_save_it_gives_the_same_rows(from_file, file):
    first, second, third = (account("c", n, n, n).texts()[1] for n in (1, 2, 3))
    file.options = "keys=accounts:id"
    file.append(f"\ufeff{first}\r\n\r\nnull\r\n", '{"ts_ms":5}\n', json.dumps(json.loads(second)))
    from_file.catch_up()
    file.append("\n", third[:-9])
    assert "line 6 of" in from_file.catch_up().stderr
    assert ordered(from_file.target, "accounts") == [(1, 1), (2, 2)]

    strait = from_file.start_streaming()
    file.append(third[-9:], "\n", account("u", 1, 9, 4).texts()[1], "\n")
    rows = [(1, 9), (2, 2), (3, 3)]
    strait.wait_until(lambda: ordered(from_file.target, "accounts") == rows, "the rows")
    strait.stop()
    file.path.write_text(file.path.read_text().replace('"n":9', '"n":8'))
    stops(from_file, "no longer starts with what was read")


def test_bad_input_stops_capture_with_its_cause(from_file, file):
    file.append(account("c", 1, 1, 10, xid=5, last=9))
    from_file.catch_up()
    good, later = file.path.read_text(), {"xid": 6, "last": 20}
    update = account("u", 1, 2, 30, **later)
    for messages, *cause in [
        (['{"op": secret}\n'], "line 2 of", "not JSON"),
        (['{"id": 1, "n": "secret"}\n'], "line 2 of", "has no `op`"),
        ([account("c", 2, "secret", 30, **later)], "column n (bigint) of public.accounts"),
        ([replace(update, key=None)], "no old value of column id", "`keys`"),
        (
            [account("c", 2, "__debezium_unavailable_value", 30, **later)],
            "no new value of column n",
        ),
        ([account("c", 2, 2, 5, xid=6, last=4)], "as after a failover"),
        ([account("c", 2, 2, 5, xid=4, last=4)], "line 2 of", "out of order"),
        ([account("c", 2, 2, 30, name="other", **later)], "the connector named `other`"),
        ([*numbered([update], 6)[:2], boundary("END", 6, 2)], "transaction 6 lacks some"),
        (numbered([update], 6)[1:2], "no BEGIN or END", "transactions=false"),
    ]:
        file.append(*messages)
        assert "secret" not in stops(from_file, *cause)
        file.path.write_text(good)
    file.append(update)
    from_file.catch_up()
    assert ordered(from_file.target, "accounts") == [(1, 2)]


KINDS = r"""
CREATE TYPE mood AS ENUM ('low', 'high');
CREATE TABLE kinds (id int PRIMARY KEY, yes boolean, small smallint, big bigint, f4 real,
  f8 float8, price numeric(30,4), free numeric, words text, fixed char(4), bytes bytea, day date,
  clock time, coarse time(3), moment timestamp, rough timestamp(0), instant timestamptz, u uuid,
  j json, jb jsonb, e mood, numbers int[], texts text[], bits bit(11), p point, ip inet);
CREATE TABLE large (id int PRIMARY KEY, n int, t text, b bytea, j jsonb, a int[], s text[],
  u uuid[]);
ALTER TABLE large ALTER t SET STORAGE EXTERNAL, ALTER b SET STORAGE EXTERNAL,
  ALTER j SET STORAGE EXTERNAL, ALTER a SET STORAGE EXTERNAL, ALTER s SET STORAGE EXTERNAL,
  ALTER u SET STORAGE EXTERNAL;
CREATE TABLE bag (n int, note text); ALTER TABLE bag REPLICA IDENTITY FULL;
CREATE TABLE late (a int, b text, price numeric(9,2), day date, moment timestamp(3), bytes bytea,
  PRIMARY KEY (b, a));
INSERT INTO bag VALUES (1, 'a'), (1, 'a');
INSERT INTO kinds VALUES (1, true, -32768, 9223372036854775807, 1.1, 1e100,
  -12345678901234567890123456.789, 0.001, E'é😀\t"\\\n', 'a', '\x00ff', '2024-02-29', '12:00:00.5',
  '24:00:00', '2024-02-29 01:02:03.000004', '1960-01-01', '2024-02-29 01:02:03.5+02',
  gen_random_uuid(), '{"a":  1.0}', '{"b": [1, null]}', 'high', '{1,NULL}',
  '{"a b","","null","\\\""}', '10000000011', '(1,2.5)', '1.2.3.4');
INSERT INTO kinds (id, f4, f8, price, free, words, bytes, day, moment, rough, instant, numbers)
VALUES
  (2, 'NaN', '-Infinity', 0, 1e30, '', '', 'infinity', 'infinity', '-infinity', 'infinity', '{}'),
  (3, '-0', 5e-324, -0.0001, -128, NULL, NULL, '-infinity', '0044-03-15 12:00 BC', '12345-01-01',
    '0044-03-15 12:00+00 BC', NULL),
  (4, 0, 0, 1.28, 0, NULL, NULL, '0001-12-31 BC', '1969-12-31 23:59:59.999999', '1500-01-01',
    '12345-01-01 00:00+00', NULL);
"""

CHANGES = [
    "INSERT INTO kinds SELECT (jsonb_populate_record(k, jsonb_build_object('id', id + 10))).*"
    " FROM kinds k; UPDATE kinds SET id = id + 100 WHERE id % 2 = 0",
    """INSERT INTO large SELECT 1, 1, x, x::bytea, to_jsonb(x), array_fill(1, '{900}'),
      array_fill('a'::text, '{900}'), array_fill(gen_random_uuid(), '{200}')
      FROM repeat('x', 3000) x""",
    "UPDATE large SET n = 2; UPDATE large SET id = 2; DELETE FROM kinds WHERE id = 11",
    "TRUNCATE bag; INSERT INTO bag SELECT n / 2, 'b' FROM generate_series(1, 300) n",
    "UPDATE bag SET note = NULL WHERE n < 9; DELETE FROM bag WHERE n % 7 = 0",
    r"""INSERT INTO late VALUES (1, 'a', -1.5, '2024-02-29', '2024-02-29 01:02:03.004', '\xff'),
      (2, 'a', NULL, NULL, NULL, NULL); UPDATE late SET a = 3 WHERE a = 1""",
]


@pytest.fixture(scope="module")
def captured(source_cluster, kafka, tmp_path_factory):
    """One workload, as two real Debeziums write it: to a file with a restart, and to topics."""
    folder, prefix = tmp_path_factory.mktemp("debezium"), kafka.new_prefix()
    source = source_cluster.create_database()
    source.execute(KINDS)
    for name in ("kinds", "large", "bag", "late"):
        kafka.create_topic(f"{prefix}.public.{name}", 3)
    kafka.create_topic(f"{prefix}.transaction")
    settings = {
        "provide.transaction.metadata": "true",
        "offset.flush.interval.ms": 0,
        "lsn.flush.mode": "manual",
    }
    to_file = Debezium(source, folder / "file", settings=settings)
    to_topics = Debezium(source, folder / "topics", prefix, kafka.address, settings)
    offsets = folder / "file/offsets"

    def ends():
        events = to_file.events() if to_file.file.exists() else ()
        return sum(topic == "shop.transaction" for topic, _, _ in events) // 2

    with to_topics, to_file:
        to_file.wait_until_streaming()
        to_topics.wait_until_streaming()
        source.execute(CHANGES[0])
        to_file.wait_until(
            lambda: offsets.exists() and b"lsn_commit" in offsets.read_bytes(), "an offset"
        )
        shutil.copy(offsets, folder / "earlier")
        for changes in CHANGES[1:-1]:
            source.execute(changes)
        to_file.wait_until(lambda: ends() >= len(CHANGES) - 1, "the changes")
        to_file.kill()
        shutil.copy(folder / "earlier", offsets)
        source.execute(CHANGES[-1])
        to_file.start()
        to_file.wait_until(
            lambda: b'"public.late","event_count' in to_file.file.read_bytes(), "all"
        )
        to_topics.wait_until(
            lambda: len(kafka.read(f"{prefix}.transaction")) == 2 * len(CHANGES)
            and sum(m.value is not None for m in kafka.read(f"{prefix}.public.late")) == 4,
            "all",
        )
    events = to_file.events()
    assert sum(value is not None and value["payload"].get("op") == "t" for *_, value in events) == 2
    topics = SimpleNamespace(url=f"debezium://{kafka.address}/{prefix}")
    yield SimpleNamespace(source=source, file=to_file.file, events=events, topics=topics)
    source_cluster.drop_database(source)


@pytest.mark.parametrize("way", ["file", "file without transactions", "topics"])
def test_real_debezium_gives_an_equal_target(captured, postgresql_target, new_pipeline, way):
    file = MessageFile(captured.file, "" if way == "file" else "transactions=false")
    new_pipeline(captured.topics if way == "topics" else file, postgresql_target).catch_up()
    oracle.assert_equal(captured.source, postgresql_target)


def test_without_schemas_declared_types_give_an_equal_target(
    captured, file, postgresql_target, new_pipeline
):
    for _, *parts in captured.events:
        file.append("\t".join(json.dumps(part and part["payload"]) for part in parts), "\n")
    late = table(
        "late",
        key=("b", "a"),
        a="integer",
        b="text",
        price={"type": "decimal", "precision": 9, "scale": 2},
        day="date",
        moment={"type": "timestamp", "scale": 3},
        bytes="binary",
    )
    declarations = file.path.with_name("tables")
    declarations.write_bytes(as_lines([late | {"schema": "public"}]))
    file.options = f"tables={declarations}"

    strait = new_pipeline(file, postgresql_target).catch_up("--tables", "late,bag")
    assert "have no schemas" in strait.stderr
    oracle.assert_equal(captured.source, postgresql_target, ["late", "bag"])


@pytest.mark.parametrize("schemas", [True, False])
def test_damaged_messages_never_cause_a_crash(captured, file, schemas, tmp_path):
    for _, *parts in captured.events[:25]:
        kept = parts if schemas else [part and part["payload"] for part in parts]
        file.append("\t".join(json.dumps(part, separators=(",", ":")) for part in kept), "\n")
    fuzz("feeds/debezium", tmp_path, file.path)
