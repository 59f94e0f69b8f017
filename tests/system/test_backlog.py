"""A deep backlog is read through SQL, in stretches, and hands over to the live stream."""

import re

import pytest

from support.capture import slot, stream_eagerly


def write_log(source, megabytes):
    """Moves the end of the log on without making more to replicate."""
    source.execute(
        "SELECT count(pg_logical_emit_message(false, 'filler', repeat('x', 1 << 20)))"
        " FROM generate_series(1, %s)",
        megabytes,
    )


def write_transactions(source, count):
    source.execute(f"""
        DO $$ BEGIN
          FOR i IN 1..{count} LOOP INSERT INTO t VALUES (i, 'row'); COMMIT; END LOOP;
        END $$
    """)


@pytest.fixture
def behind(new_cluster, new_pipeline, sqlite_target):
    """A loaded pipeline, and its source server, which logs each statement."""
    cluster = new_cluster(log_statement="all")
    pipeline = new_pipeline(cluster.create_database(), sqlite_target)
    pipeline.source.execute("CREATE TABLE t (id int, note text)")
    pipeline.catch_up()
    return pipeline, cluster


def stretches_read(cluster):
    return len(
        re.findall(r"execute <unnamed>:\s+COPY \(SELECT \(pg_logical_slot_peek", cluster.log)
    )


def test_transactions_that_span_stretches_and_a_kill_arrive_once(behind):
    pipeline, cluster = behind
    source = pipeline.source
    with source.session() as spanning:
        spanning.execute("BEGIN; INSERT INTO t VALUES (0, 'spans the backlog')")
        for _ in range(4):
            write_transactions(source, 3000)
            write_log(source, 40)
        spanning.execute("COMMIT")
    write_transactions(source, 100)

    pipeline.catch_up(failpoint="capture.before_acknowledge:2", check=False)
    pipeline.start_streaming()
    write_transactions(source, 10)

    pipeline.wait_until_equal()
    assert stretches_read(cluster) >= 2
    end = source.value("SELECT pg_current_wal_lsn()")
    confirmed = f"confirmed_flush_lsn >= '{end}'"
    pipeline.started[-1].wait_until(lambda: slot(source, confirmed), "the slot to move")


def test_a_large_transaction_left_open_is_not_read_again_and_again(behind):
    pipeline, cluster = behind
    source = pipeline.source
    stream_eagerly(source)
    with source.session() as large:
        large.execute("BEGIN; INSERT INTO t SELECT g, 'large' FROM generate_series(1, 20000) g")
        write_transactions(source, 100)
        write_log(source, 20)
        pipeline.start_streaming()
        large.execute("INSERT INTO t VALUES (0, 'last'); COMMIT")
    pipeline.wait_until_equal()
    assert stretches_read(cluster) == 1


def test_one_huge_transaction_is_not_approached_in_short_steps(behind):
    pipeline, cluster = behind
    pipeline.source.execute("""
        INSERT INTO t SELECT g, 'early' FROM generate_series(1, 100) g;
        SELECT count(pg_logical_emit_message(false, 'filler', repeat('x', 1 << 20)))
        FROM generate_series(1, 130);
        INSERT INTO t VALUES (0, 'late')""")

    pipeline.catch_up()

    pipeline.assert_equal()
    assert stretches_read(cluster) == 2


def test_large_rows_go_by_the_replication_protocol(behind):
    pipeline, cluster = behind
    for _ in range(3):
        pipeline.source.execute("INSERT INTO t VALUES (1, repeat('large', 9999))")
        write_log(pipeline.source, 30)

    pipeline.catch_up()

    pipeline.assert_equal()
    assert stretches_read(cluster) == 1


def test_a_source_without_room_for_a_stretch_is_read_the_slower_way(behind):
    pipeline, _ = behind
    source = pipeline.source
    write_transactions(source, 100)
    write_log(source, 100)
    source.execute(f"ALTER DATABASE {source.name} SET temp_file_limit = '64kB'")

    assert "the slower way" in pipeline.catch_up().stderr
    pipeline.assert_equal()
