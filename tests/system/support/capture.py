"""Shared by the tests of PostgreSQL capture."""

from harness import wait_until

OUR_SLOT = "FROM pg_replication_slots WHERE database = current_database() AND NOT temporary"


def slot(source, column="slot_name"):
    return source.value(f"SELECT {column} {OUR_SLOT}")


def idle_slot(source):
    wait_until(lambda: not slot(source, "active"), "the slot to be released")
    return slot(source)


def stream_eagerly(source):
    """Makes the server send a transaction of over 64 kB before it commits."""
    source.execute(f"ALTER DATABASE {source.name} SET logical_decoding_work_mem = '64kB'")


def assert_streamed(source):
    streamed = "SELECT 1 FROM pg_stat_replication_slots WHERE slot_name = %s AND stream_txns > 0"
    wait_until(lambda: source.query(streamed, slot(source)), "a streamed transaction")


def assert_stops(pipeline, *words, flags=()):
    """A run fails with all of `words`, and so does the next: nothing is skipped."""
    for _ in range(2):
        strait = pipeline.catch_up(*flags, check=False)
        assert strait.returncode == 1, strait
        for word in (*words, "remedy:"):
            assert word in strait.stderr, strait


def assert_reload_mends(pipeline, tables="*"):
    pipeline.catch_up("--reload", tables)
    pipeline.catch_up()
    pipeline.assert_equal()
