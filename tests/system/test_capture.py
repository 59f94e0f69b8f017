"""What PostgreSQL's log carries reaches the target once, whatever shape it takes."""

import pytest

from support.capture import assert_streamed, stream_eagerly

PLAIN = "CREATE TABLE t (id int PRIMARY KEY, note text)"
LARGE_TEXT = "(SELECT string_agg(md5(g::text), '') FROM generate_series(1, {}) g)"


def rows(first, last, table="t"):
    return f"INSERT INTO {table} SELECT g, 'row' FROM generate_series({first}, {last}) g"


def test_overlapping_transactions_and_copy_arrive_once(pipeline):
    source = pipeline.source
    source.execute("CREATE TABLE t (id int, note text)")
    pipeline.catch_up()
    with source.session() as early, source.session() as late:
        early.execute("BEGIN; INSERT INTO t VALUES (1, 'written first, committed last')")
        late.execute("COPY t (id) FROM PROGRAM 'seq 2 3000'")
        pipeline.catch_up()
        assert pipeline.target.value("SELECT count(*) FROM t") == 2999
        early.execute("COMMIT")
    pipeline.catch_up()
    pipeline.assert_equal()


def test_streamed_transactions_interleave_abort_and_span_a_restart(pipeline):
    source = pipeline.source
    stream_eagerly(source)
    source.execute("CREATE TABLE t (id int, note text)")
    strait = pipeline.start_streaming()
    with source.session() as first, source.session() as second, source.session() as doomed:
        for session, start in [(first, 0), (second, 10000), (doomed, 20000)] * 2:
            session.execute(f"BEGIN; {rows(start, start + 2000)}")
        source.execute("INSERT INTO t VALUES (-1, 'between')")
        pipeline.wait_until_equal()
        strait.kill()
        pipeline.start_streaming()
        first.execute(rows(5000, 7000))
        second.execute("COMMIT")
        doomed.execute("ROLLBACK")
        first.execute("UPDATE t SET note = 'after the other' WHERE id = -1; COMMIT")
    pipeline.wait_until_equal()
    assert_streamed(source)
    assert list((pipeline.home / "dirtmp").iterdir()) == []


@pytest.mark.parametrize("live", [True, False])
def test_a_rolled_back_savepoint_drops_only_its_own_rows(postgresql_pipeline, live):
    pipeline = postgresql_pipeline
    stream_eagerly(pipeline.source)
    pipeline.source.execute(PLAIN)
    pipeline.start_streaming() if live else pipeline.catch_up()
    steps = [
        *("BEGIN", rows(1, 5000), "SAVEPOINT outer_one", "SAVEPOINT inner_one", rows(5001, 8000)),
        *("RELEASE inner_one", rows(8001, 10000), "ROLLBACK TO outer_one", rows(5001, 7000)),
        *("SAVEPOINT kept", rows(7001, 9000), "RELEASE kept"),
        f"DO $$ BEGIN {rows(20001, 25000)}; RAISE 'undo'; EXCEPTION WHEN others THEN END $$",
        *(rows(9001, 9010), "COMMIT"),
    ]
    with pipeline.source.session() as session:
        for step in steps:
            session.execute(step)
            if live:  # The server skips, and does not send, what it already knows to be undone.
                sent = "SELECT 1 FROM pg_stat_replication WHERE sent_lsn >= %s"
                flushed = pipeline.source.value("SELECT pg_current_wal_flush_lsn()")
                pipeline.started[-1].wait_until(
                    lambda sent=sent, lsn=flushed: pipeline.source.query(sent, lsn), "the log"
                )
    pipeline.wait_until_equal() if live else pipeline.catch_up()
    pipeline.assert_equal()
    assert pipeline.target.value("SELECT count(*) FROM t") == 9010


def test_an_aborted_change_of_columns_reaches_no_other_transaction(postgresql_pipeline):
    pipeline = postgresql_pipeline
    stream_eagerly(pipeline.source)
    pipeline.source.execute(PLAIN)
    pipeline.start_streaming()
    change = "ALTER TABLE t DROP note; INSERT INTO t SELECT generate_series(10000, 15000)"
    with pipeline.source.session() as session:
        session.execute(f"BEGIN; {rows(1, 3000)}; {change}; SELECT pg_sleep(0.3); ROLLBACK")
        session.execute(rows(1, 5))
        session.execute(
            f"BEGIN; {rows(6, 3000)}; SAVEPOINT s; {change}; SELECT pg_sleep(0.3);"
            f" ROLLBACK TO s; {rows(3001, 3005)}; COMMIT"
        )
        session.execute(rows(4000, 4005))
    pipeline.wait_until_equal()
    assert_streamed(pipeline.source)


@pytest.mark.parametrize("identity", ["DEFAULT", "FULL"])
def test_values_stored_out_of_line_survive_updates_that_leave_them_alone(pipeline, identity):
    pipeline.source.execute(f"""
        CREATE TABLE t (id text PRIMARY KEY, n int, big text);
        ALTER TABLE t ALTER id SET STORAGE EXTERNAL, ALTER big SET STORAGE EXTERNAL,
                      REPLICA IDENTITY {identity};
        INSERT INTO t VALUES ('short', 1, {LARGE_TEXT.format(500)}),
                             ({LARGE_TEXT.format(78)}, 2, {LARGE_TEXT.format(400)})
    """)
    pipeline.catch_up()
    for change in [
        "UPDATE t SET n = n + 10",
        "UPDATE t SET id = 'moved' WHERE n = 11",
        "UPDATE t SET big = NULL WHERE n = 11; UPDATE t SET n = n + 10",
        "DELETE FROM t WHERE n = 22",
    ]:
        pipeline.source.execute(change)
        pipeline.catch_up()
        pipeline.assert_equal()


def test_every_kind_of_row_identity_keeps_the_application_working(pipeline):
    source = pipeline.source
    source.execute("""
        CREATE TABLE keyless (id int, u int);
        CREATE TABLE deferred (id int PRIMARY KEY DEFERRABLE, u int);
        CREATE TABLE nothing (id int PRIMARY KEY, u int);
        ALTER TABLE nothing REPLICA IDENTITY NOTHING;
        CREATE TABLE indexed (id int PRIMARY KEY, u int NOT NULL CONSTRAINT by_u UNIQUE);
        ALTER TABLE indexed REPLICA IDENTITY USING INDEX by_u;
        CREATE TABLE only_unique (id int NOT NULL UNIQUE, u int);
    """)
    tables = ["keyless", "deferred", "nothing", "indexed", "only_unique"]
    identities = "SELECT relname, relreplident FROM pg_class WHERE relname = ANY (%s) ORDER BY 1"
    before = source.query(identities, tables)
    for table in tables:
        source.execute(f"INSERT INTO {table} SELECT g, g FROM generate_series(1, 5) g")
    assert "REPLICA IDENTITY FULL" in pipeline.catch_up().stderr

    source.execute("UPDATE deferred SET id = id + 1")
    for table in tables:
        source.execute(f"UPDATE {table} SET id = id + 100 WHERE u < 3")
        source.execute(f"UPDATE {table} SET u = -u; DELETE FROM {table} WHERE u = -4")
    source.execute("CREATE TABLE later (n int); INSERT INTO later VALUES (1)")
    source.execute("UPDATE later SET n = 2")
    pipeline.catch_up()
    pipeline.assert_equal()

    pipeline.run("remove", "--yes")
    assert source.query(identities, tables) == before


def test_the_row_identity_may_change_between_rows(pipeline):
    source = pipeline.source
    source.execute("CREATE TABLE t (id int PRIMARY KEY, u int NOT NULL CONSTRAINT by_u UNIQUE)")
    source.execute("INSERT INTO t VALUES (1, 1), (2, 2)")
    pipeline.catch_up()
    for identity in ["FULL", "USING INDEX by_u", "DEFAULT"]:
        source.execute(f"ALTER TABLE t REPLICA IDENTITY {identity}")
        source.execute("UPDATE t SET id = id + 10; UPDATE t SET u = u + 10")
    pipeline.catch_up()
    pipeline.assert_equal()


def test_a_table_that_loses_its_key_can_be_updated_again(postgresql_pipeline):
    pipeline = postgresql_pipeline
    pipeline.source.execute(f"{PLAIN}; {rows(1, 3)}")
    strait = pipeline.start_streaming()
    pipeline.source.execute("ALTER TABLE t DROP CONSTRAINT t_pkey")
    identity = "SELECT 1 FROM pg_class WHERE relname = 't' AND relreplident = 'f'"
    strait.wait_until(lambda: pipeline.source.query(identity), "a full identity")
    pipeline.source.execute("UPDATE t SET note = 'changed'")
    pipeline.wait_until_equal()


def test_truncate_applies_between_rows_and_to_the_listed_tables_only(pipeline):
    pipeline.source.execute("""
        CREATE TABLE a (id serial PRIMARY KEY);
        CREATE TABLE b (id int PRIMARY KEY REFERENCES a);
        CREATE TABLE left_out (id int REFERENCES a);
        INSERT INTO a VALUES (1), (2); INSERT INTO b VALUES (1)
    """)
    pipeline.catch_up("--exclude", "left_out")
    pipeline.target.execute("CREATE TABLE own (id int REFERENCES a); INSERT INTO own VALUES (1)")
    pipeline.source.execute("""
        INSERT INTO a VALUES (3); TRUNCATE a RESTART IDENTITY CASCADE;
        INSERT INTO a VALUES (1), (3); INSERT INTO b VALUES (3)
    """)
    pipeline.catch_up()
    pipeline.assert_equal("a", "b")
    assert pipeline.target.query("SELECT id FROM own") == [(1,)]


def test_prepared_transactions_and_foreign_messages_upset_nothing(
    new_cluster, new_pipeline, sqlite_target
):
    source = new_cluster(max_prepared_transactions=2).create_database()
    pipeline = new_pipeline(source, sqlite_target)
    source.execute(f"{PLAIN}; CREATE TABLE unpublished (n int)")
    pipeline.catch_up("--tables", "t")
    source.execute(f"BEGIN; {rows(1, 2)}; PREPARE TRANSACTION 'kept'")
    source.execute(f"BEGIN; {rows(3, 4)}; PREPARE TRANSACTION 'undone'")
    source.execute(f"""
        SELECT pg_logical_emit_message(transactional, prefix, content)
        FROM unnest(ARRAY[true, false]) transactional, unnest(ARRAY['', 'H', 'N12345678']) content,
             (SELECT slot_name::text FROM pg_replication_slots UNION SELECT 'other') p (prefix);
        {rows(5, 6)}
    """)
    source.execute("INSERT INTO unpublished VALUES (1)")
    pipeline.catch_up()
    assert sqlite_target.query("SELECT id FROM t ORDER BY 1") == [(5,), (6,)]

    source.execute("COMMIT PREPARED 'kept'")
    source.execute("ROLLBACK PREPARED 'undone'")
    pipeline.catch_up()
    pipeline.assert_equal("t")


def test_the_sessions_own_formats_change_no_value(pipeline):
    source = pipeline.source
    insert = r"""INSERT INTO t VALUES ('2024-02-03', '2024-10-27 02:30+02', '1 mon -1 day',
                                       0.1::float8 + 0.2, '\x005c41', 'žluť €')"""
    source.execute("CREATE TABLE t (d date, at timestamptz, i interval, f float8, b bytea, s text)")
    source.execute(insert)
    for database in [source, pipeline.target]:
        if database.engine != "postgresql":
            continue
        for setting in [
            *("DateStyle = 'SQL, DMY'", "TimeZone = 'Asia/Kathmandu'", "bytea_output = escape"),
            *("IntervalStyle = sql_standard", "extra_float_digits = 0", "client_encoding = LATIN1"),
        ]:
            database.execute(f"ALTER DATABASE {database.name} SET {setting}")
    pipeline.catch_up()
    source.execute(f"{insert}; UPDATE t SET s = s || '!'")
    pipeline.catch_up()
    pipeline.assert_equal()


def test_what_the_log_leaves_out_is_named_at_set_up(postgresql_pipeline):
    pipeline = postgresql_pipeline
    pipeline.source.execute("""
        CREATE TABLE t (id serial PRIMARY KEY, twice int GENERATED ALWAYS AS (id * 2) STORED);
        CREATE TABLE keyless (n int, twice int GENERATED ALWAYS AS (n * 2) STORED);
        CREATE UNLOGGED TABLE scratch (n int);
        CREATE MATERIALIZED VIEW summary AS SELECT 1;
        SELECT lo_create(0)
    """)
    said = pipeline.catch_up().stderr
    for subject in ["scratch", "summary", "large objects", "twice"]:
        assert subject in said
    pipeline.source.execute("INSERT INTO t VALUES (1); INSERT INTO keyless VALUES (1), (2)")
    pipeline.source.execute("UPDATE t SET id = 5; UPDATE keyless SET n = 7 WHERE n = 1")
    pipeline.catch_up()
    pipeline.assert_equal("t", "keyless")


def test_a_rollback_that_the_server_does_not_report_is_noticed(sqlite_pipeline):
    """The savepoint's rows are spilled before the restart, and streamed once after it."""
    pipeline = sqlite_pipeline
    pipeline.source.execute(
        f"ALTER DATABASE {pipeline.source.name} SET logical_decoding_work_mem = '1MB'"
    )
    pipeline.source.execute(PLAIN)
    strait = pipeline.start_streaming()
    with pipeline.source.session() as session:
        session.execute(f"BEGIN; {rows(0, 0)}; SAVEPOINT a; {rows(1, 10000)}")
        strait.stop()
        pipeline.catch_up()
        pipeline.start_streaming()
        session.execute(f"{rows(10001, 10001)}; ROLLBACK TO a; COMMIT")
    pipeline.started[-1].stop()
    pipeline.catch_up()
    pipeline.assert_equal()
    assert_streamed(pipeline.source)
