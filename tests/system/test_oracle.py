"""Every other system test trusts the oracle, so it must be able to say no."""

import pytest

from harness import differences


@pytest.mark.parametrize(
    ("rows", "equal"),
    [
        ("(2, NULL), (1, 'a'), (1, 'a')", True),
        ("(1, 'a'), (2, NULL)", False),
        ("(1, 'a'), (1, 'a'), (1, 'a'), (2, NULL)", False),
        ("(1, 'a'), (1, 'a'), (2, '')", False),
    ],
)
def test_tables_are_compared_as_multisets(source, target, rows, equal):
    create = "CREATE TABLE notes (n integer, body text); INSERT INTO notes VALUES "
    source.execute(create + "(1, 'a'), (1, 'a'), (2, NULL)")
    target.execute(create + rows)

    assert (differences(source, target) == []) == equal


def test_a_table_that_the_target_lacks_is_a_difference(source, target):
    source.execute("CREATE SCHEMA sales; CREATE TABLE sales.orders (id integer)")

    [difference] = differences(source, target)

    assert difference.startswith("sales.orders: cannot be read")


def test_sqlite_must_hold_each_type_in_its_own_form(source, sqlite_target):
    source.execute(r"""
        CREATE DOMAIN flag AS boolean;
        CREATE TABLE kinds AS SELECT true::flag a, 1.50 b, 'x'::char(3) c, '\x00ff'::bytea d,
          '2024-01-01 02:00+02'::timestamptz e, 0.1::real f, '10.0.0.1'::inet g, ARRAY[true] h
    """)
    sqlite_target.execute("""
        CREATE TABLE kinds AS SELECT 1 a, '1.50' b, 'x' c, x'00ff' d,
          '2024-01-01 00:00:00' e, 0.1 f, '10.0.0.1' g, '{t}' h
    """)
    assert differences(source, sqlite_target) == []

    sqlite_target.execute("UPDATE kinds SET b = 1.5")
    assert differences(source, sqlite_target) != []
