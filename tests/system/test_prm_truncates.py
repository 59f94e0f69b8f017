"""A truncate takes no row that its own table did not put on the target."""

import pytest

T = "CREATE TABLE {} (id int PRIMARY KEY, n int);".format


@pytest.mark.parametrize("group", ["Extract", "Replicat"])
def test_a_filter_on_the_csn_drops_the_truncates_that_a_load_has_covered(groups, group):
    groups.create(T("t"))
    groups.source.execute("TRUNCATE t; INSERT INTO t VALUES (1, 1), (2, 2)")
    csn = groups.source.value("SELECT pg_current_wal_lsn() - '0/0'")
    groups.target.execute("INSERT INTO t VALUES (1, 1), (2, 2)")
    clause = f", FILTER (id > 0 AND @GETENV ('TRANSACTION', 'CSN') > {csn})"
    groups.write_extract(f"GETTRUNCATES\nTABLE t{clause * (group == 'Extract')};")

    groups.capture("INSERT INTO t VALUES (3, 3)")
    groups.apply(f"GETTRUNCATES\nMAP t, TARGET t{clause * (group == 'Replicat')};")
    assert groups.ids("t") == [1, 2, 3]

    groups.capture("TRUNCATE t")
    groups.apply()
    assert groups.ids("t") == []


@pytest.mark.parametrize(
    "statements", ["TABLE a, TARGET t;\nTABLE b, TARGET t;", "TABLE b, FILTER (@RANGE (1, 2));"]
)
def test_an_extract_stops_at_the_truncate_of_a_part_of_a_table(groups, statements):
    groups.create(T("a") + T("b"), extract=f"GETTRUNCATES\n{statements}")

    assert "IGNORETRUNCATES" in groups.capture("TRUNCATE b", check=False).stderr

    groups.write_extract(statements)
    groups.capture()


@pytest.mark.parametrize("toggle", ["INSERTALLRECORDS", "INSERTDELETES", "UPDATEDELETES"])
def test_a_table_that_keeps_deleted_rows_keeps_truncated_ones(groups, toggle):
    groups.create(T("t"))
    groups.capture("INSERT INTO t VALUES (1, 1)", "TRUNCATE t")

    strait = groups.apply(f"GETTRUNCATES\n{toggle}\nMAP t, TARGET t;")

    assert groups.ids("t") == [1]
    assert "was truncated" in strait.stderr
