"""What each function and operator writes into a target's column."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from support.expressions import INVALID, RESULTS, ROW, SOURCE


@pytest.mark.parametrize("kind", ["postgresql", "sqlite"])
def test_each_function_gives_its_value(groups_between, kind):
    groups = groups_between(f"postgresql-{kind}")
    columns = ", ".join(f"r{n} text DEFAULT 'the column''s default'" for n in range(len(RESULTS)))
    entries = ",\n".join(
        f"r{n} = @COLTEST ({expression}, INVALID)" if result is INVALID else f"r{n} = {expression}"
        for n, (expression, result) in enumerate(RESULTS.items())
    )
    groups.create(SOURCE, target=f"CREATE TABLE t (id int PRIMARY KEY, {columns})")
    groups.capture(ROW)

    groups.apply(f"SETENV (TZ = 'Asia/Tokyo')\nMAP t, TARGET t, COLMAP (id = id, {entries});")

    [(_, *results)] = groups.rows("t")
    expected = {key: "1" if result is INVALID else result for key, result in RESULTS.items()}
    assert dict(zip(RESULTS, results, strict=True)) == expected


@pytest.mark.parametrize("kind", ["postgresql", "mariadb"])
def test_results_take_the_type_of_their_column(groups_between, kind):
    groups = groups_between(f"postgresql-{kind}")
    moment = "timestamp(6)" if kind == "postgresql" else "datetime(6)"
    groups.create(
        SOURCE,
        target=f"""CREATE TABLE t (id varchar(5) PRIMARY KEY, n int, third numeric(6, 2),
            at date, d {moment}, padded varchar(4), s varchar(11))""",
    )
    statement = """MAP t, TARGET t, COLMAP (USEDEFAULTS, third = -n / 3, s = @STRCAT (s, '{}'),
        d = '2024-02-29:01:02:03.000004', padded = @STRNUM (id, RIGHTZERO));"""
    groups.capture(ROW)

    groups.abends(statement.format("!"), "column s", "too long")
    groups.apply(statement.format(""))

    moment = datetime(2024, 2, 29, 1, 2, 3, 4)
    assert groups.rows("t") == [
        ("7", 12, Decimal("-4.16"), moment.date(), moment, "0007", "héllo wörld")
    ]


def test_a_history_has_each_changes_images_position_time_and_operation(groups_between):
    groups = groups_between("postgresql-postgresql")
    groups.create(
        "CREATE TABLE t (id int PRIMARY KEY, n int)",
        target="""CREATE TABLE t (rank serial, id int, n int, old int, op text, image text,
            place text, done int, since int, csn numeric, xid bigint, at timestamptz,
            seen timestamptz, julian bigint, beat timestamptz)""",
        extract="GETUPDATEBEFORES\nTABLE t;",
    )
    started = datetime.now(UTC) - timedelta(seconds=1)
    xid = groups.source.value("INSERT INTO t VALUES (1, 10) RETURNING txid_current()")
    first_end = groups.source.value("SELECT pg_current_wal_insert_lsn() - '0/0'")
    committed = datetime.now(UTC)
    groups.capture("UPDATE t SET n = 11; UPDATE t SET id = 2; DELETE FROM t")

    groups.apply(
        """SETENV (TZ = 'America/Lima')
        INSERTALLRECORDS
        MAP t, TARGET t, COLMAP (USEDEFAULTS, old = BEFORE n, seen = @DATENOW (),
          op = @GETENV ('GGHEADER', 'OPTYPE'), at = @GETENV ('GGHEADER', 'COMMITTIMESTAMP'),
          image = @GETENV ('GGHEADER', 'BEFOREAFTERINDICATOR'),
          place = @GETENV ('GGHEADER', 'TRANSACTIONINDICATOR'),
          done = @GETENV ('STATS', 'TABLE', 't', 'DML'), since = @GETENV ('DELTASTATS', 'UPDATE'),
          csn = @GETENV ('TRANSACTION', 'CSN'), xid = @GETENV ('TRANSACTION', 'XID'),
          julian = @GETENV ('JULIANTIMESTAMP'),
          beat = @DATE ('YYYY-MM-DD HH:MI:SS', 'JTS', @GETENV ('JULIANTIMESTAMP')));"""
    )

    assert groups.rows("t", "rank, id, n, old, op, image, place, done, since") == [
        (1, 1, 10, None, "INSERT", "AFTER", "WHOLE", 0, 0),
        (2, 1, 11, 10, "SQL COMPUPDATE", "AFTER", "BEGIN", 1, 0),
        (3, 2, 11, 11, "PK UPDATE", "AFTER", "MIDDLE", 2, 1),
        (4, 2, 11, 11, "DELETE", "BEFORE", "END", 3, 1),
    ]
    first, second = groups.rows("t", "DISTINCT csn, xid, at")
    assert first[0] <= first_end < second[0]
    assert first[1] == xid
    assert started < first[2] < committed < second[2]
    for seen, julian, beat in groups.rows("t", "seen, julian, beat"):
        assert started < beat < datetime.now(UTC)
        assert started < seen < datetime.now(UTC)
        assert abs((julian - 210866760000000000) / 1e6 - seen.timestamp()) < 5
