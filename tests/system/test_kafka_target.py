"""Kafka as a target: limits, keys, partitions, logins and GoldenGate's handler files."""

import json
import random
import shutil
import subprocess
import time
from collections import Counter

import pytest

from harness import run_strait
from harness.kafka import Kafka
from harness.ports import free_port
from support.groups import discards_in
from support.steps import ITEMS, started, stops
from support.streams import UNAVAILABLE, Topics, assert_rebuilds

NOTES = """CREATE TABLE notes (id bigint PRIMARY KEY, n int, body text);
ALTER TABLE notes ALTER body SET STORAGE EXTERNAL"""


@pytest.fixture
def pipeline(source, kafka, new_pipeline):
    return new_pipeline(source, Topics(kafka))


def test_a_key_keeps_its_bytes_and_the_partition_that_java_would_give_it(pipeline, kafka):
    topics = pipeline.target
    topics.options["partitions"] = 4
    started(pipeline, NOTES + "; INSERT INTO notes SELECT generate_series(1, 40)")
    pipeline.source.execute("UPDATE notes SET n = 1")
    pipeline.catch_up()
    placed = {(message.raw_key, message.partition) for message in topics.messages("notes")}

    assert len(placed) == 40
    assert dict(placed)[b'{"id":1}'] in range(4)
    kafka.create_topic(other := f"{topics.prefix}-java", 4)
    kafka.produce(other, [(key, b"") for key, _ in placed])
    assert {(message.raw_key, message.partition) for message in kafka.read(other)} == placed

    kafka.add_partitions(topics.topic("notes"), 6)
    pipeline.source.execute("UPDATE notes SET n = 2")
    stops(pipeline, "6 partitions where it had 4", "accept_partitions=6")
    topics.options["accept_partitions"] = 6
    pipeline.catch_up()
    assert len(topics.messages("notes")) == 120


@pytest.mark.parametrize("envelope", ["debezium", "goldengate"])
def test_a_compacted_topic_gets_tombstones_and_nothing_without_a_key(pipeline, kafka, envelope):
    topics = pipeline.target
    topics.options = {
        "envelope": envelope,
        "tombstones": "true",
        "key": "${tableName}/${primaryKeys}",
    }
    kafka.create_topic(topics.topic("items"), cleanup_policy="compact")
    started(pipeline).source.execute(
        "UPDATE items SET id = 4 WHERE id = 1; DELETE FROM items WHERE id = 2"
    )
    pipeline.catch_up()

    last = {message.raw_key: message.value for message in topics.messages("items")}
    assert {key for key, value in last.items() if value} == {b"items/3", b"items/4"}
    assert len(last) == 4
    pipeline.source.execute("TRUNCATE items")
    stops(pipeline, "compacted", "truncates=skip")
    topics.options["truncates"] = "skip"
    pipeline.catch_up()


def test_absent_values_are_marked_and_numbers_can_be_lossless(pipeline):
    pipeline.target.options = {"integers": "string"}
    started(pipeline, NOTES + "; INSERT INTO notes VALUES (9007199254740993, 1, repeat('x', 9000))")
    pipeline.source.execute("UPDATE notes SET n = 2")
    pipeline.catch_up()

    update = pipeline.target.messages("notes")[-1].value
    assert update["after"] == {"id": "9007199254740993", "n": 2, "body": UNAVAILABLE}


def test_a_message_that_is_too_large_stops_or_is_set_aside(pipeline):
    source = started(pipeline, NOTES).source
    source.execute("INSERT INTO notes VALUES (1, 1, 'a')")
    source.execute("INSERT INTO notes VALUES (2, 2, 'b'), (3, 3, repeat('x', 2000000))")
    stops(pipeline, "too large", "max.message.bytes", "public.notes")
    assert [message.key for message in pipeline.target.messages("notes")] == [{"id": 1}]

    file = pipeline.home / "dirprm/apply.prm"
    file.write_text(file.read_text().replace("\nMAP ", "\nREPERROR (22001, DISCARD)\nMAP ", 1))
    pipeline.catch_up()
    assert [message.key["id"] for message in pipeline.target.messages("notes")] == [1, 2]
    assert len(discards_in(pipeline.home / "dirrpt/apply.dsc")) == 1


def test_a_message_that_the_broker_refuses_takes_its_neighbours_with_it(pipeline, kafka):
    topics = pipeline.target
    topics.options = {"compression.type": "none"}
    source = started(pipeline, NOTES + "; INSERT INTO notes VALUES (1);" + ITEMS).source
    strait = pipeline.start_streaming()
    source.execute("UPDATE notes SET n = 1")
    strait.wait_until(lambda: len(topics.messages("notes")) == 2, "the update")

    kafka.alter_topic(topics.topic("notes"), max_message_bytes=1000)
    source.execute("UPDATE notes SET body = repeat('x', 5000); DELETE FROM items")
    assert "max.message.bytes" in strait.wait(check=False).stderr
    assert strait.returncode == 1
    assert len(topics.messages("items")) == 3

    kafka.alter_topic(topics.topic("notes"), max_message_bytes=1_000_000)
    pipeline.catch_up()
    assert_rebuilds(source, topics, notes="id", items="id")


def test_a_limit_in_the_url_is_named_as_the_one_to_raise(pipeline):
    pipeline.target.options["message.max.bytes"] = 10_000
    started(pipeline, NOTES).source.execute("INSERT INTO notes VALUES (1, 1, repeat('x', 20000))")
    stops(pipeline, "too large", "message.max.bytes in the URL")


def test_a_time_that_the_topic_refuses_stops_it(pipeline, kafka):
    topics = pipeline.target
    started(pipeline).source.execute("DELETE FROM items")
    kafka.alter_topic(topics.topic("items"), message_timestamp_before_max_ms=0)
    # No run follows: under this setting the broker may refuse its own marker of the abort, too.
    stops(pipeline, "clock")


def test_topics_that_are_missing_or_would_be_shared_stop_it(pipeline, kafka):
    topics, source = pipeline.target, pipeline.source
    source.execute(ITEMS + 'CREATE TABLE "a$b" (n int); CREATE TABLE "a#b" (n int)')
    stops(pipeline, "a$b", "a#b", topics.topic("a_b"))
    topics.options["create_topics"] = "false"
    stops(pipeline, topics.topic("items"), "missing", flags=["--tables", "items"])
    assert kafka.topics(topics.prefix + ".") == {}

    del topics.options["create_topics"]
    pipeline.catch_up("--tables", "items")
    kafka.delete_topic(topics.topic("items"))
    source.execute("DELETE FROM items")
    stops(pipeline, topics.topic("items"), "missing")
    kafka.create_topic(topics.topic("items"))
    pipeline.catch_up()
    assert [change.op for change in topics.changes()] == ["D"] * 3

    pipeline.run("remove", "--yes")
    assert kafka.topics(f"_strait.{topics.prefix}.") == {}


def test_a_transaction_that_outlasts_its_timeout_stops_it_and_is_not_doubled(pipeline):
    pipeline.target.options["transaction.timeout.ms"] = 2000
    started(pipeline).source.execute("DELETE FROM items")
    strait = pipeline.start(failpoint="apply.before_commit:1:pause")
    strait.wait_until_paused()
    time.sleep(4)
    strait.resume()

    assert "outlasted transaction.timeout.ms" in strait.wait(check=False).stderr
    pipeline.catch_up()
    assert_rebuilds(pipeline.source, pipeline.target, items="id")


def test_a_stale_process_is_fenced_and_stops(source, kafka, new_groups):
    groups = new_groups(source, Topics(kafka))
    source.execute(NOTES)
    groups.write_extract("TABLE *.*;")
    groups.capture()
    groups.apply("MAP *.*, TARGET *.*;")
    groups.capture("INSERT INTO notes VALUES (1), (2)")
    twin = new_groups(source, groups.target)
    shutil.copytree(groups.home, twin.home, dirs_exist_ok=True)
    stale = groups.start("rep", failpoint="apply.before_commit:1:pause")
    stale.wait_until_paused()

    twin.apply()
    stale.resume()

    assert "another process" in stale.wait(check=False).stderr
    assert_rebuilds(source, groups.target, notes="id")


def test_goldengates_handler_files_work_as_they_are(source, kafka, new_groups):
    prefix = kafka.new_prefix()
    escaped = kafka.address.replace(":", "\\:")
    groups = new_groups(source, None)
    (groups.home / "dirprm/producer.properties").write_text(
        f"""bootstrap.servers = {escaped}\r
        acks=1
        value.serializer=org.apache.kafka.common.serialization.ByteArraySerializer
        # Bytes.
        batch.size=16384"""
    )
    properties = groups.home / "dirprm/kafka.props"
    properties.write_text(
        f"""\ufeffgg.handlerlist = k
        gg.handler.k.type=kafka
        gg.handler.k.KafkaProducerConfigFile=producer.properties
        gg.handler.k.topicMappingTemplate={prefix}-${{tableName}}
        gg.handler.k.keyMappingTemplate=\\u00e9\\uD83D\\uDE00\\t${{primaryKeys}}\\\\
        gg.handler.k.format=json
        gg.handler.k.format.includePrimaryKeys=true
        gg.handler.k.mode=op
        gg.classpath=dirprm/:\\
          /opt/kafka/libs/*"""
    )
    login = "TARGETDB LIBFILE libggjava.so SET property=dirprm/kafka.props"
    groups.write("rep", f"REPLICAT rep\n{login}\nGETTRUNCATES\nMAP public.*, TARGET APP.*;")
    source.execute("CREATE TABLE t (a int, b text, n numeric(4,2), PRIMARY KEY (a, b))")
    groups.write_extract("GETTRUNCATES\nTABLE *.*;")
    groups.capture()
    groups.capture("INSERT INTO t VALUES (1, 'x', 5)", "UPDATE t SET n = NULL", "TRUNCATE t")

    groups.apply()

    insert, update, truncate = kafka.read(f"{prefix}-t")
    assert (insert.raw_key, insert.value["table"]) == ("é😀\t1_x\\".encode(), "APP.t")
    assert insert.raw_value.endswith(b'"primary_keys":["a","b"],"after":{"a":1,"b":"x","n":5.00}}')
    assert (update.value["before"], update.value["after"]["n"]) == ({"a": 1, "b": "x"}, None)
    assert insert.value["pos"] < update.value["pos"] < truncate.value["pos"]
    assert (truncate.value["op_type"], len(truncate.value["pos"])) == ("T", 20)

    def check():
        return run_strait("checkprm", groups.home / "dirprm/rep.prm", check=False)

    assert check().returncode == 0
    for old, new in [("=op", "=tx"), ("=json", "=avro_op"), ("=kafka", "=hdfs"), ("DE00", "")]:
        properties.write_text((text := properties.read_text()).replace(old, new))
        assert check().returncode == 3
        properties.write_text(text)
    properties.unlink()
    assert (check().returncode, "no such file" in check().stdout) == (0, True)


def test_damaged_handler_files_get_a_verdict(tmp_path):
    rng = random.Random(1)
    whole = b"""gg.handlerlist=k
        gg.handler.k.type=kafka
        gg.handler.k.format=json
        gg.handler.k.kafkaProducerConfigFile=ONE.props
        gg.handler.k.topicMappingTemplate=a.${schemaName}.${tableName}
        gg.handler.k.keyMappingTemplate=${primaryKeys[-]}${columnValue[a]}
        gg.handler.k.format.metaColumnsTemplate=${optype[op]},${csn}
        """
    producer = b'bootstrap.servers=h:1\nsasl.jaas.config=m username="u" \\\n password="p";'
    files = []
    for n in range(600):
        texts = [bytearray(whole.replace(b"ONE", b"p%d" % n)), bytearray(producer)]
        for text in rng.choices(texts, k=rng.randrange(3)):
            at = rng.randrange(len(text))
            text[at : at + rng.randrange(3)] = rng.choices(
                b'${}[]\\=:"\n%&\0\xff', k=rng.randrange(3)
            )
        (tmp_path / f"h{n}.props").write_bytes(texts[0])
        (tmp_path / f"p{n}.props").write_bytes(texts[1])
        files.append(tmp_path / f"r{n}.prm")
        files[-1].write_text(f"REPLICAT r\nTARGETDB LIBFILE libggjava.so SET property=h{n}.props\n")

    report = json.loads(run_strait("checkprm", "--json", *files, check=False).stdout)

    verdicts = Counter(file["result"] for file in report["files"])
    assert verdicts["accepted"] + verdicts["refused"] == len(files)
    assert min(verdicts.values()) > 100


def test_tls_and_sasl(source, new_pipeline, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=broker"
    request += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    (store := tmp_path / "store.pem").write_text(key.read_text() + certificate.read_text())
    module = "org.apache.kafka.common.security.plain.PlainLoginModule required"
    settings = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": store,
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": f'{module} user_ann="s3cret-word";',
    }
    source.execute(ITEMS)
    port = free_port()
    with Kafka(settings=settings, listeners={"SASL_SSL": port}) as kafka:
        topics = Topics(kafka)

        def through(login, options):
            url = f"kafka://{login}127.0.0.1:{port}/{topics.prefix}?{options}"
            return new_pipeline(source, type("Named", (), {"url": url}))

        trusted = f"ssl.ca.location={certificate}"
        assert "wrong-word" not in stops(through("ann:wrong-word@", trusted), "check the user")
        stops(through("ann:s3cret-word@", ""), "ssl.ca.location")
        pipeline = through("ann:s3cret-word@", trusted)
        pipeline.catch_up()
        assert_rebuilds(source, topics, items="id")
        for file in ("ggserr.log", "dirprm/apply.prm", "dirrpt/status.json"):
            assert "s3cret-word" not in (pipeline.home / file).read_text()

        (file := tmp_path / "client.properties").write_text(
            f"""security.protocol=SASL_SSL
            sasl.mechanism=PLAIN
            sasl.jaas.config={module} username="ann" password="s3cret-word";
            ssl.truststore.type=PEM
            ssl.truststore.location={certificate}"""
        )
        through("", f"config={file}").catch_up()
        assert len(topics.messages("items")) == 6
