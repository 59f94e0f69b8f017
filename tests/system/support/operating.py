"""What the tests of commands, faults and operations share."""

from harness import differences


def assert_fails(strait, *phrases):
    """One error, with a cause and a remedy, that has each phrase."""
    assert strait.returncode == 1, strait
    assert strait.stderr.count("error: ") == 1, strait
    error = strait.stderr[strait.stderr.index("error: ") :]
    for phrase in ("cause: ", "remedy: ", *phrases):
        assert phrase in error, strait


def create_notes(source, table="notes"):
    source.execute(f"CREATE TABLE {table} (id serial PRIMARY KEY, body text)")
    add_notes(source, 3, table=table)


def add_notes(source, count=1, size=32, table="notes"):
    source.execute(
        f"INSERT INTO {table} (body)"
        " SELECT repeat(md5(random()::text), %s) FROM generate_series(1, %s)",
        size // 32,
        count,
    )


def add_backlog(source, transactions, kilobytes):
    """Commits that many transactions of that size."""
    for _ in range(transactions):
        add_notes(source, kilobytes, size=1024)


def slots(source):
    names = "SELECT slot_name FROM pg_replication_slots WHERE database = %s"
    return [name for (name,) in source.query(names, source.name)]


def catalog(database):
    """All that Strait might create or change in a PostgreSQL database, other than rows."""
    return slots(database) + database.query("""
        SELECT 'schema', nspname::text FROM pg_namespace
        UNION SELECT 'publication', pubname FROM pg_publication
        UNION SELECT 'origin', roname FROM pg_replication_origin
        UNION SELECT relreplident::text, relname FROM pg_class WHERE oid >= 16384
        ORDER BY 1, 2""")


def trail_files(pipeline):
    return sorted((pipeline.home / "dirdat").glob("aa?????????"))


def flip_bit(path, offset):
    """Flipping it again mends the file."""
    contents = bytearray(path.read_bytes())
    contents[offset] ^= 1
    path.write_bytes(contents)


def hold_trail(pipeline, *flags):
    """Leaves all that the source has committed in the trail, and none of it on the target."""
    end = pipeline.source.value("SELECT pg_current_wal_lsn()")
    captured = "SELECT FROM pg_replication_slots WHERE database = %s AND confirmed_flush_lsn >= %s"
    with pipeline.target.session() as blocker:
        blocker.execute("BEGIN; LOCK notes IN SHARE MODE")
        strait = pipeline.start(*flags)
        strait.wait_until(
            lambda: pipeline.source.query(captured, pipeline.source.name, end), "capture"
        )
        strait.stop()


def wait_until_equal(strait, source, target, timeout=30):
    strait.wait_until(lambda: not differences(source, target, ()), "equal tables", timeout)
