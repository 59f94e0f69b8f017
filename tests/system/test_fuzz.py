"""Damaged copies of what real servers send, and of parameter files, never cause a crash.

$STRAIT_SEED picks the damage, and $STRAIT_FUZZ multiplies the rounds.
"""

import os
import re
import struct
import subprocess

from harness.strait import BINARY
from support.expressions import RESULTS
from support.extremes import EXTREMES
from support.forms import FORMS
from support.steps import started


def table_and_changes(kind):
    types = {
        name: values
        for name, values in EXTREMES[kind].items()
        if len(name) < 200 and name != "text"
    }
    columns = ", ".join(f"c{n} {name} NULL" for n, name in enumerate(types))
    row = ", ".join(str(values[0]) for values in types.values())
    return (
        f"CREATE TABLE t (id int PRIMARY KEY, {columns}); CREATE TABLE bag (id int, {columns})",
        f"""BEGIN; INSERT INTO t VALUES (1, {row}), (2, {row}); INSERT INTO bag SELECT * FROM t;
        SAVEPOINT s;
        UPDATE t SET id = id + 5; UPDATE bag SET id = 3; DELETE FROM bag; COMMIT; TRUNCATE bag""",
    )


def decode(pipeline, messages, rounds):
    corpus = pipeline.home.with_name("messages")
    corpus.write_bytes(b"".join(struct.pack(">I", len(message)) + message for message in messages))
    rounds *= int(os.environ.get("STRAIT_FUZZ", "1"))
    arguments = (
        pipeline.source.url,
        pipeline.home,
        corpus,
        os.environ.get("STRAIT_SEED", "1"),
        str(rounds),
    )
    return subprocess.run(
        [BINARY.with_name("fuzz_decoders"), *arguments],
        capture_output=True,
        text=True,
        errors="replace",
    )


def fuzz(pipeline, messages, rounds):
    done = decode(pipeline, messages, rounds)
    assert done.returncode == 0, done.stderr[:6000]
    rows, accepted, refused = map(int, done.stdout.split())
    assert rows >= 10
    assert accepted > 0
    assert refused > 0


def events_of(log):
    offset = 4
    while offset < len(log):
        (size,) = struct.unpack_from("<I", log, offset + 9)
        yield log[offset : offset + size]
        offset += size


def test_the_binary_log_decoder(new_mysql_cluster, flavor, sqlite_target, new_pipeline):
    server = new_mysql_cluster(flavor, binlog_checksum="NONE")
    tables, changes = table_and_changes(flavor)
    pipeline = started(
        new_pipeline(server.create_database(), sqlite_target),
        tables + "; CREATE TABLE j (id int PRIMARY KEY, j json)",
    )
    source = pipeline.source
    document = """json_object('a', json_array(1, 70000, 1.5, 1e9, 'x', now(), null), 'b',
          json_object('c', repeat('d', 40)))"""
    special = {
        "mysql": "SET binlog_row_value_options = PARTIAL_JSON;"
        " UPDATE j SET j = json_set(json_remove(j, '$.a[1]'), '$.b.c', 1);"
        " SET binlog_transaction_compression = ON,"
        " gtid_next = '3e11fa47-71ca-11e1-9e33-c80aa9429562:tag:5'",
        "mariadb": "SET GLOBAL log_bin_compress = ON, GLOBAL log_bin_compress_min_len = 10",
    }[flavor]
    source.execute(
        f"""FLUSH BINARY LOGS; {changes}; XA START 'x'; INSERT INTO j VALUES (1, {document});
        XA END 'x';
        XA PREPARE 'x'; XA COMMIT 'x'; {special}; UPDATE j SET id = 2"""
    )
    source.execute(
        "ALTER TABLE j ADD (a int, KEY (a)), RENAME COLUMN j TO k /* é */;"
        " INSERT INTO j (id) VALUES (3);"
        " CREATE TABLE n (id int PRIMARY KEY, e enum('a', 'b') DEFAULT 'b', d decimal(5,2), "
        "UNIQUE (d));"
        " ALTER TABLE n MODIFY d decimal(7,2) NOT NULL DEFAULT 1.5 FIRST; RENAME TABLE n TO m; "
        "DROP TABLE m"
    )
    log = server.data / server.admin.query("SHOW BINARY LOGS")[-1][0]

    fuzz(pipeline, events_of(log.read_bytes()), 5000)


def test_the_pgoutput_decoder(sqlite_pipeline):
    tables, changes = table_and_changes("postgresql")
    source = started(sqlite_pipeline, tables).source
    source.execute(changes)
    source.execute(
        "CREATE TABLE n (id int PRIMARY KEY); ALTER TABLE n ADD c int DEFAULT 1; DROP TABLE n"
    )
    source.execute(
        "INSERT INTO bag (id, c9) SELECT n, repeat('x', 300) FROM generate_series(1, 200) n"
    )
    messages = source.query(
        """SET logical_decoding_work_mem = '64kB';
        SELECT data FROM pg_replication_slots, pg_logical_slot_peek_binary_changes(slot_name,
          NULL, NULL,
          'proto_version', '2', 'streaming', 'on', 'messages', 'on', 'publication_names', slot_name)
        WHERE database = current_database()"""
    )

    messages = [bytes(message) for (message,) in messages]
    fuzz(sqlite_pipeline, messages, 600)

    kinds = [message[:1] for message in messages]
    last_stream_end = kinds.index(b"c") - 1
    for lost in (kinds.index(b"C"), kinds.index(b"E"), last_stream_end):
        refused = decode(sqlite_pipeline, messages[:lost] + messages[lost + 1 :], 0)
        assert "out of place" in refused.stderr


def test_the_parameter_parser(tmp_path):
    entries = [f"a = {expression}" for expression in RESULTS]
    samples = [form.write(tmp_path) for form in FORMS]
    for n in range(0, len(entries), 2):
        samples.append(tmp_path / f"{n}.prm")
        text = f"EXTRACT e\nTABLE t, COLMAP (id = id, {', '.join(entries[n : n + 2])});"
        samples[-1].write_text(re.sub(r"\b[szcbdf]\b", "a", text))
    rounds = 30_000 * int(os.environ.get("STRAIT_FUZZ", "1"))

    done = subprocess.run(
        [
            BINARY.with_name("fuzz_parameters"),
            os.environ.get("STRAIT_SEED", "1"),
            str(rounds),
            *samples,
        ],
        capture_output=True,
        text=True,
        errors="replace",
    )

    assert done.returncode == 0, done.stderr[:6000]
    accepted, refused = map(int, done.stdout.split())
    assert min(accepted, refused) > rounds / 20
