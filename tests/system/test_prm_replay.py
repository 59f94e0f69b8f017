"""What happens to a row between its discard and the replay, and whose discards a file has."""

import pytest

from support.groups import ordered

T = "CREATE TABLE t (id int PRIMARY KEY, n int, s text);"
STRICT = "CREATE TABLE t (id int PRIMARY KEY, n int, s text, CONSTRAINT small CHECK (n < 100));"
DISCARDING = "REPERROR (DEFAULT, DISCARD)\n{}\nMAP t, TARGET t;".format
LARGE = "(SELECT string_agg(md5(g || '{}'), '') FROM generate_series(1, 400) g)".format
BAD_ROW = "INSERT INTO t VALUES (1, 500, 'a')"


@pytest.fixture
def groups(groups_between):
    return groups_between("postgresql-postgresql")


def mend_and_replay(groups):
    groups.target.execute("ALTER TABLE t DROP CONSTRAINT small")
    exit_code, report = groups.replay()
    assert exit_code == 0, report


@pytest.mark.parametrize(
    ("policy", "later"),
    [
        ("HANDLECOLLISIONS", "UPDATE t SET s = 'b'"),
        ("HANDLECOLLISIONS", "DELETE FROM t"),
        ("REPERROR (1403, IGNORE)", "UPDATE t SET id = 2; UPDATE t SET n = 3"),
        ("REPERROR (1403, IGNORE)", "DELETE FROM t"),
        ("GETTRUNCATES", "TRUNCATE t"),
    ],
)
def test_a_replayed_insert_is_followed_by_the_changes_that_missed_its_row(groups, policy, later):
    groups.create(T, target=STRICT)
    groups.capture(BAD_ROW, later)
    groups.apply(DISCARDING(policy))

    mend_and_replay(groups)

    assert groups.rows("t") == ordered(groups.source, "t")


def test_a_later_update_overtakes_only_the_columns_that_it_carries(groups):
    groups.create(T, target=STRICT)
    groups.capture(
        f"INSERT INTO t VALUES (1, 1, {LARGE('a')})",
        f"UPDATE t SET n = 500, s = {LARGE('b')}",
        *(f"UPDATE t SET n = {n}" for n in (4, 5, 6)),
    )
    groups.apply(DISCARDING(""))
    assert len(groups.discards("overtaken")) == 1

    mend_and_replay(groups)

    assert groups.rows("t") == ordered(groups.source, "t")


def test_no_row_of_a_history_overtakes_another(groups):
    groups.create(T, target=STRICT.replace(" PRIMARY KEY", ""))
    groups.capture(BAD_ROW, "UPDATE t SET n = 5", "TRUNCATE t")
    groups.apply(DISCARDING("INSERTALLRECORDS\nGETTRUNCATES"))

    mend_and_replay(groups)

    assert groups.rows("t", "id, n") == [(1, 5), (1, 500)]


def test_a_change_that_is_discarded_again_is_not_called_applied(groups):
    groups.create(T)
    groups.capture(BAD_ROW, "DELETE FROM t")
    groups.apply("MAP t, TARGET t, FILTER (n > 0);")

    exit_code, report = groups.replay()

    assert (exit_code, report["applied"], report["left"], len(groups.discards())) == (1, 0, 1, 1)


def test_discards_are_not_replayed_into_another_database(groups, sqlite_target):
    groups.create(T, target=STRICT)
    groups.capture(BAD_ROW)
    groups.apply(DISCARDING(""))
    groups.target = sqlite_target
    sqlite_target.execute(T)
    groups.write_replicat(DISCARDING(""))

    assert groups.replay(failpoint=None)[0] == 1
    assert (groups.ids("t"), len(groups.discards())) == ([], 1)


def test_two_groups_cannot_share_a_discard_file(groups):
    groups.create(T, target=STRICT)
    groups.capture(BAD_ROW)
    statements = DISCARDING("DISCARDFILE dirrpt/all.dsc, APPEND")
    groups.apply(statements, group="first")

    groups.abends(statements, "another group")

    assert len(groups.discards(group="all")) == 1
