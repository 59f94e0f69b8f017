"""Values between each two engines, where one of them is MySQL or MariaDB."""

import pytest

from harness import run_strait
from support.extremes import EXTREMES, NEGATIVE_ZERO
from support.steps import follows, started, stops, verify

PAIRS = [
    f"{source}-{target}"
    for source in EXTREMES
    for target in [*EXTREMES, "sqlite"]
    if source != "postgresql" or target in ("mysql", "mariadb")
]


def rows_of(types, first_id):
    """Every value of every type, and then NULL."""
    rows = []
    for n in range(max(map(len, types.values())) + 1):
        values = [str(values[n]) if n < len(values) else "NULL" for values in types.values()]
        rows.append(f"({first_id + n}, {', '.join(values)})")
    return ", ".join(rows)


@pytest.mark.parametrize("pair", PAIRS)
def test_extreme_values_arrive_equal_and_compare_sees_one_unit(pipeline_between, pair):
    pipeline = pipeline_between(pair)
    types = dict(EXTREMES[pair.split("-")[0]])
    if pair == "mysql-mariadb":
        del types[NEGATIVE_ZERO]
    columns = ", ".join(f"c{n} {name} NULL" for n, name in enumerate(types))
    started(
        pipeline,
        f"CREATE TABLE keyed (id int PRIMARY KEY, {columns}); CREATE TABLE bag (id int, {columns});"
        f"INSERT INTO keyed VALUES {rows_of(types, 0)}; INSERT INTO bag SELECT * FROM keyed",
    )
    pipeline.assert_equal()

    # The keyless rows are found by every one of their values, whether loaded or streamed.
    firsts = ", ".join(str(values[0]) for values in types.values())
    samples = ", ".join(f"({1000 + n}, {firsts})" for n in range(len(types)))
    follows(
        pipeline,
        f"INSERT INTO keyed VALUES {rows_of(types, 100)}; INSERT INTO bag SELECT * FROM keyed",
    )
    follows(
        pipeline,
        "UPDATE bag SET id = id + 20; DELETE FROM bag WHERE id % 2 = 0;"
        f"UPDATE keyed SET id = id + 20; INSERT INTO keyed VALUES {samples}",
    )
    verify("compare", pipeline, "--home", pipeline.home, exits=0)

    pipeline.run("remove", "--yes")
    for n, values in enumerate(types.values()):
        pipeline.source.execute(f"UPDATE keyed SET c{n} = {values[1]} WHERE id = {1000 + n}")
    assert verify("compare", pipeline, "--latency", 0, exits=1)["keyed"]["changed"] == len(types)
    pipeline.target.execute("DELETE FROM keyed WHERE id < 100")
    pipeline.source.execute("DELETE FROM bag WHERE id > 100")
    verify("repair", pipeline, "--latency", 0, "--yes", exits=0)
    pipeline.assert_equal()


UNFIT = [
    ("mariadb-postgresql", "date", "'0000-00-00'", "zero-date=null", None),
    ("mysql-postgresql", "date", "'2024-02-00'", "zero-date=clamp", "2024-02-01"),
    ("mysql-postgresql", "varchar(9)", r"'a\0b'", "nul=strip", "ab"),
    ("postgresql-mysql", "date", "'infinity'", "infinity=clamp", "9999-12-31"),
    ("postgresql-mariadb", "date", "'10000-01-01'", "out-of-range=null", None),
    ("postgresql-mariadb", "date", "'0044-03-15 BC'", "out-of-range=clamp", "0001-01-01"),
    ("postgresql-mariadb", "float8", "'NaN'", "nan=null", None),
    ("postgresql-mariadb", "float8", "'-0'", "negative-zero=round", "0.0"),
    ("mysql-mariadb", "double", "-0e0", "negative-zero=round", "0.0"),
    ("postgresql-mysql", "numeric", "6e-31", "too-precise=round", "1E-30"),
]


@pytest.mark.parametrize("arrival", ["load", "stream"])
@pytest.mark.parametrize(("pair", "kind", "value", "policy", "result"), UNFIT)
def test_an_unfit_value_stops_until_a_policy_is_named(
    pipeline_between, pair, kind, value, policy, result, arrival
):
    pipeline = pipeline_between(pair)
    pipeline.source.execute(f"CREATE TABLE odd (id int PRIMARY KEY, v {kind})")
    checked = run_strait("check", pipeline.source.url, pipeline.target.url)
    assert "odd (v)" in checked.stdout, checked.stdout
    assert policy.split("=")[0] in checked.stdout, checked.stdout
    if arrival == "stream":
        pipeline.catch_up()
    pipeline.source.execute(f"INSERT INTO odd VALUES (41, {value})")

    stops(pipeline, "odd", "column v", "41", policy)
    assert pipeline.target.query("SELECT * FROM odd") == []
    pipeline.catch_up("--unfit", policy)

    arrived = pipeline.target.value("SELECT v FROM odd")
    assert (arrived if arrived is None else str(arrived)) == result
    verify("compare", pipeline, "--home", pipeline.home, exits=0)


@pytest.mark.parametrize("pair", ["mysql-mariadb", "mariadb-mysql", "mariadb-sqlite"])
def test_zero_dates_and_nul_are_kept_where_the_target_holds_them(pipeline_between, pair):
    rows = (
        r"('0000-00-00', '0000-00-00 00:00:00', 0, 'a\0b'), ('2024-02-31',"
        r" '2024-00-00 01:02:03', NULL, '\0')"
    )
    pipeline = started(
        pipeline_between(pair),
        "CREATE TABLE t (d date NOT NULL, dt datetime, ts timestamp NULL, v text);"
        f" INSERT INTO t VALUES {rows}",
    )
    follows(pipeline, f"INSERT INTO t VALUES {rows}; UPDATE t SET v = concat(v, v) LIMIT 3")


def test_an_unsigned_number_beyond_a_signed_column_stops(pipeline_between):
    pipeline = pipeline_between("mariadb-postgresql")
    pipeline.target.execute("CREATE TABLE t (id int PRIMARY KEY, v bigint)")
    started(pipeline, "CREATE TABLE t (id int PRIMARY KEY, v bigint unsigned)")
    pipeline.source.execute(f"INSERT INTO t VALUES (5, {2**63})")

    stops(pipeline, "column v", "out-of-range")


def test_over_long_keys_stop_and_can_be_hashed_apart(pipeline_between, flavor):
    pipeline = started(
        pipeline_between(f"postgresql-{flavor}"), "CREATE TABLE t (k text PRIMARY KEY, v int)"
    )
    follows(pipeline, "INSERT INTO t VALUES ('a', 1), ('A', 2), ('a ', 3), (repeat('😀', 768), 4)")
    pipeline.source.execute(
        "INSERT INTO t SELECT repeat('x', 800) || n, n FROM generate_series(5, 6) n"
    )
    stops(pipeline, "column k", "too-long=hash")

    pipeline.catch_up("--unfit", "too-long=hash")
    pipeline.source.execute("UPDATE t SET v = 60 WHERE v = 6; DELETE FROM t WHERE v < 5")
    pipeline.catch_up()

    assert sorted(pipeline.target.query("SELECT v FROM t")) == [(5,), (60,)]
    verify("compare", pipeline, "--home", pipeline.home, exits=0)


def test_wide_tables_long_indexes_and_other_schemas_are_created(pipeline_between, flavor):
    columns = ", ".join(f"a{n} varchar(50), b{n} varchar(2000)" for n in range(60))
    pipeline = started(
        pipeline_between(f"postgresql-{flavor}"),
        f"""CREATE TABLE wide (id text PRIMARY KEY, mail text UNIQUE, {columns});
        CREATE INDEX ON wide (b1, b2); INSERT INTO wide (id, mail, a3) VALUES (1, 'x', 'y');
        CREATE SCHEMA sales; CREATE TABLE sales.orders (id int PRIMARY KEY,
          wide text REFERENCES wide);
        INSERT INTO sales.orders VALUES (1, 1)""",
    )

    pipeline.assert_equal()
    assert pipeline.target.query("SELECT * FROM sales_orders") == [(1, "1")]
    assert "FOREIGN KEY" in pipeline.target.query("SHOW CREATE TABLE sales_orders")[0][1]
    verify("compare", pipeline, exits=0)


def test_a_number_that_binary_json_would_round_stops(pipeline_between):
    pipeline = pipeline_between("postgresql-mysql")
    pipeline.target.execute("CREATE TABLE t (id int PRIMARY KEY, v json)")
    started(
        pipeline,
        """CREATE TABLE t (id int PRIMARY KEY, v jsonb);
        INSERT INTO t VALUES (1, '{"bb": 1.50, "a": 123456789012345678901234567890}')""",
    )
    pipeline.assert_equal()
    verify("compare", pipeline, "--latency", 0, exits=0)
    pipeline.source.execute(f"INSERT INTO t VALUES (2, '[{'1234567' * 10}]')")

    stops(pipeline, "column v", "would round")


def test_bytes_that_are_no_character_stop_both_load_and_stream(
    mysql_source, sqlite_target, new_pipeline
):
    pipeline = started(
        new_pipeline(mysql_source, sqlite_target),
        "CREATE TABLE t (v varchar(5) CHARACTER SET cp1250)",
    )
    mysql_source.execute("SET sql_mode = ''; INSERT INTO t VALUES (_cp1250 x'81')")

    stops(pipeline, "column v", "no character of cp1250")
    stops(pipeline, "column v", "no character of cp1250", flags=["--reload", "t"])


def test_servers_in_other_zones_shift_nothing(new_mysql_cluster, new_pipeline):
    source = new_mysql_cluster(
        "mariadb", default_time_zone="+05:30", mysql56_temporal_format="OFF"
    ).create_database()
    target = new_mysql_cluster(
        "mariadb", default_time_zone="-08:00", sql_mode="ANSI,NO_BACKSLASH_ESCAPES"
    ).create_database()
    row = (
        r"('2024-10-27 02:30:00.25', '2024-10-27 02:30:00', '2024-10-27 02:30:00.123456',"
        r" '-10:00:00.5', '-838:59:59', 'a\\b')"
    )
    pipeline = started(
        new_pipeline(source, target),
        "CREATE TABLE t (a timestamp(2) NULL, b datetime, c datetime(6), d time(1), e time,"
        " f text);"
        f"INSERT INTO t VALUES {row}",
    )
    source.execute(f"INSERT INTO t VALUES {row}")
    pipeline.catch_up(env={"TZ": "Asia/Tokyo"})
    pipeline.assert_equal()
