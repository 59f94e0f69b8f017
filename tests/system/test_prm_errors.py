"""Collisions, REPERROR, discards and their replay, on every kind of target."""

import pytest

from harness import wait_until

TARGETS = ["postgresql", "sqlite", "mariadb", "mysql"]
SOURCE = "CREATE TABLE t (id int PRIMARY KEY, n int, s text);"
STRICT = """CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL, s text,
    CONSTRAINT small CHECK (n < 100));"""
FAILED = "CREATE TABLE failed (id int, n int, code int, op text, kind text, words text);"
TO_FAILED = """TARGET failed, INSERTALLRECORDS, COLMAP (USEDEFAULTS,
    code = @GETENV ('LASTERR', 'DBERRNUM'), op = @GETENV ('LASTERR', 'OPTYPE'),
    kind = @GETENV ('LASTERR', 'ERRTYPE'), words = @GETENV ('LASTERR', 'DBERRMSG'))"""


@pytest.fixture(params=TARGETS)
def anywhere(request, groups_between):
    return groups_between(f"postgresql-{request.param}")


def discarded(groups):
    return [(d["operation"], int((d["after"] or d["before"])["id"])) for d in groups.discards()]


def test_collisions(anywhere):
    groups = anywhere
    names = ["handled", "missing", "dups"]
    groups.source.execute(SOURCE + "INSERT INTO t SELECT n, 0 FROM generate_series(2, 5) n")
    groups.create(
        "SELECT 1",
        target="".join(
            SOURCE.replace(" t ", f" {name} ")
            + f"INSERT INTO {name} VALUES (1, -1, 'old'), (5, -1, 'old'), (15, -1, 'old');"
            for name in names
        ),
    )
    groups.capture(
        "INSERT INTO t VALUES (1, 1, 'new')",
        "DELETE FROM t WHERE id = 2",
        "UPDATE t SET n = 3 WHERE id = 3",
        "UPDATE t SET id = 14 WHERE id = 4",
        "UPDATE t SET id = 15 WHERE id = 5",
    )
    groups.abends("MAP t, TARGET handled;", "handled")

    strait = groups.apply(
        """HANDLECOLLISIONS
        MAP t, TARGET handled;
        NOHANDLECOLLISIONS
        REPERROR (DEFAULT, DISCARD)
        OVERRIDEDUPS
        MAP t, TARGET dups;
        NOOVERRIDEDUPS
        INSERTMISSINGUPDATES
        MAP t, TARGET missing;
        NOINSERTMISSINGUPDATES"""
    )

    assert groups.rows("handled", "id, n") == [(1, 1), (14, 0), (15, 0)]
    assert groups.rows("dups", "id, n") == [(1, 1), (5, -1), (15, -1)]
    assert groups.rows("missing", "id, n") == [(1, -1), (3, 3), (5, -1), (14, 0), (15, -1)]
    assert len(groups.discards()) == 4 + 3
    assert "resolved as collisions in this run: 8" in strait.stderr


def test_error_numbers_mean_the_same_on_every_engine(anywhere):
    groups = anywhere
    native = {"postgresql": 3505685, "sqlite": 1555}.get(groups.target.engine, 1062)
    codes = [("1", "1403"), ("-1", "100"), ("ORA-00001", "02000"), ("23505", "1403"), (native, 100)]
    groups.source.execute(SOURCE + "INSERT INTO t VALUES (2, 2)")
    groups.create(
        "SELECT 1",
        target="".join(
            SOURCE.replace(" t ", f" t{n} ") + f"INSERT INTO t{n} VALUES (1, 0, '');"
            for n in range(len(codes))
        ),
    )
    groups.capture("INSERT INTO t VALUES (1, 1), (3, 3); DELETE FROM t WHERE id = 2")
    groups.abends(
        "REPERROR (DEFAULT, IGNORE)\nREPERROR (1403, ABEND)\nMAP t, TARGET t0;", "is missing"
    )
    groups.abends("REPERROR (DEFAULT, IGNORE)\nREPERROR RESET\nMAP t, TARGET t0;", "t0")
    assert groups.ids("t0") == [1]

    groups.apply(
        "\n".join(
            f"MAP t, TARGET t{n}, REPERROR ({duplicate}, DISCARD), REPERROR ({no_row}, IGNORE);"
            for n, (duplicate, no_row) in enumerate(codes)
        )
    )

    assert [groups.rows(f"t{n}", "id, n") for n in range(5)] == [[(1, 0), (3, 3)]] * 5
    assert discarded(groups) == [("insert", 1)] * 5


def test_discards_are_kept_whole_and_replayed_once_the_cause_is_mended(anywhere):
    groups = anywhere
    groups.create(SOURCE, target=STRICT)
    odd = "E'line\\n\"é\" \\\\'"
    groups.capture(
        f"INSERT INTO t SELECT n, CASE WHEN n % 500 = 0 THEN 500 ELSE 1 END, {odd}"
        " FROM generate_series(1, 2000) n",
        "INSERT INTO t VALUES (3000, NULL)",
        "UPDATE t SET n = 700 WHERE id IN (1, 2)",
        "UPDATE t SET n = 7 WHERE id = 2; UPDATE t SET s = 'later' WHERE id = 500",
    )

    strait = groups.apply("REPERROR (DEFAULT, DISCARD)\nMAP t, TARGET t;")

    inserts = [("insert", id) for id in (500, 1000, 1500, 2000, 3000)]
    assert discarded(groups) == [*inserts, ("update", 1), ("update", 2), ("update", 500)]
    assert groups.discards()[0]["after"] == {"id": "500", "n": "500", "s": 'line\n"é" \\'}
    assert groups.target.value("SELECT count(*) FROM t") == 1996
    assert "discarded in this run: 8" in strait.stderr

    groups.target.execute(
        SOURCE.replace(" t ", " wide ").replace("n int", "n int NOT NULL")
        + "INSERT INTO wide SELECT * FROM t; DROP TABLE t; ALTER TABLE wide RENAME TO t"
    )
    exit_code, report = groups.replay()
    assert (exit_code, report["applied"], report["overtaken"], report["left"]) == (1, 6, 1, 1)
    assert discarded(groups) == [("insert", 3000)]

    groups.write_replicat("MAP t, TARGET t, COLMAP (USEDEFAULTS, n = @IF (id = 3000, 0, n));")
    assert groups.replay()[0] == 0
    assert groups.replay()[1]["applied"] == 0
    assert groups.rows("t") == groups.source.query("SELECT id, coalesce(n, 0), s FROM t ORDER BY 1")


@pytest.mark.parametrize("failpoint", ["before_commit", "after_commit"])
def test_a_crash_neither_loses_nor_doubles_a_discard_or_its_replay(groups, failpoint):
    keyless = "CREATE TABLE t (id int, n int {}, s text)"
    groups.create(keyless.format(""), target=keyless.format("NOT NULL"))
    groups.capture("INSERT INTO t VALUES (1, 1), (2, NULL)", "INSERT INTO t VALUES (3, NULL)")
    statements = "GROUPTRANSOPS 1\nREPERROR (1400, DISCARD)\nMAP t, TARGET t;"

    for visit in (2, 1):
        crashed = groups.apply(statements, check=False, failpoint=f"apply.{failpoint}:{visit}")
        assert crashed.returncode < 0 or visit == 1
    groups.apply()
    assert discarded(groups) == [("insert", 2), ("insert", 3)]

    groups.write_replicat("MAP t, TARGET t, COLMAP (USEDEFAULTS, n = id);")
    assert groups.replay(failpoint=f"replay.{failpoint}")[0] < 0
    groups.abends(None, "strait replay")
    assert groups.replay()[0] == 0
    groups.apply()
    assert groups.rows("t", "id, n") == [(1, 1), (2, 2), (3, 3)]
    assert groups.discards() == []


@pytest.mark.parametrize(
    "statements",
    [
        f"MAP t, TARGET t, {{}};\nMAP t, EXCEPTIONSONLY, {TO_FAILED};",
        f"MAP *, TARGET *, {{}}, MAPEXCEPTION ({TO_FAILED});",
    ],
    ids=["after", "within"],
)
def test_an_exceptions_table_takes_what_fails(groups_between, statements):
    groups = groups_between("postgresql-postgresql")
    groups.create(SOURCE, target=STRICT + FAILED.replace("n int", "n int CHECK (n < 1000)"))
    groups.capture(
        "INSERT INTO t VALUES (1, 1), (2, 200), (3, 13), (4, 4000), (5, 5)",
        "DELETE FROM t WHERE id = 2",
    )
    statements = "REPERROR (DEFAULT, EXCEPTION)\n" + statements.format(
        "FILTER (ON INSERT, n <> 13, RAISEERROR 21000)"
    )

    groups.abends(statements, "failed")
    assert groups.rows("t") == groups.rows("failed") == []
    groups.apply("REPERROR (DEFAULT2, DISCARD)\n" + statements)

    assert groups.ids("t") == [1, 5]
    assert sorted(groups.rows("failed", "code, id, op, kind")) == [
        (1403, 2, "DELETE", "DB"),
        (21000, 3, "INSERT", "MAP"),
        (int("23514", 36), 2, "INSERT", "DB"),
    ]
    assert "small" in groups.target.value("SELECT words FROM failed WHERE n = 200")
    assert discarded(groups) == [("insert", 4)]


@pytest.mark.parametrize("response", ["TRANSDISCARD", "TRANSEXCEPTION"])
def test_a_whole_source_transaction_is_set_aside(anywhere, response):
    groups = anywhere
    groups.create(SOURCE, target=STRICT + FAILED)
    groups.capture(
        "INSERT INTO t VALUES (1, 1)",
        "INSERT INTO t VALUES (2, 2), (3, 300), (4, 4)",
        "INSERT INTO t VALUES (5, 5)",
    )

    groups.apply(f"REPERROR (2290, {response})\nMAP t, TARGET t, MAPEXCEPTION ({TO_FAILED});")

    assert groups.ids("t") == [1, 5]
    if response == "TRANSEXCEPTION":
        assert groups.ids("failed") == [2, 3, 4]
        return
    assert discarded(groups) == [("insert", 2), ("insert", 3), ("insert", 4)]
    assert groups.replay()[1]["left"] == 3
    assert groups.ids("t") == [1, 5]
    groups.write_replicat("MAP t, TARGET t, COLMAP (USEDEFAULTS, n = id);")
    assert groups.replay()[1]["applied"] == 3
    assert groups.ids("t") == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("response", ["RETRYOP", "TRANSABORT,"])
def test_a_retry_goes_through_once_the_cause_is_gone(groups, response):
    groups.create(SOURCE, target=SOURCE + "INSERT INTO t VALUES (2, 0, '')")
    groups.capture("INSERT INTO t VALUES (1, 1)", "INSERT INTO t VALUES (3, 3), (2, 2)")
    statements = f"REPERROR (1, {response} MAXRETRIES {{}} DELAYCSECS 5)\nMAP t, TARGET t;"

    groups.abends(statements.format(2), "retry 2 of 2")
    assert groups.ids("t") == [1, 2]
    groups.write_replicat(statements.format(1000))
    strait = groups.start("rep", "--until-caught-up")
    strait.wait_for_stderr("retry 1 of")
    groups.target.execute("DELETE FROM t WHERE id = 2")
    strait.wait()

    assert groups.rows("t", "id, n") == [(1, 1), (2, 2), (3, 3)]


def test_the_discard_file_is_where_and_as_large_as_it_is_told(groups):
    groups.create(SOURCE, target=STRICT)
    policy = "\nREPERROR (DEFAULT, DISCARD)\nMAP t, TARGET t;"
    kept = groups.home / "dirrpt/kept.dsc"

    groups.capture("INSERT INTO t VALUES (1, 100), (2, 2)")
    groups.abends("DISCARDFILE dirrpt/kept.dsc, MAXBYTES 50" + policy, "limit")
    assert groups.ids("t") == []
    groups.apply("DISCARDFILE dirrpt/kept.dsc, APPEND, MEGABYTES 1" + policy)
    first = kept.read_text()

    groups.capture("INSERT INTO t VALUES (3, 100)")
    groups.apply("DISCARDFILE dirrpt/kept.dsc, PURGE" + policy)
    assert [d["after"]["id"] for d in groups.discards(group="kept")] == ["3"]
    assert [path.read_text() for path in kept.parent.glob("kept.dsc.*")] == [first]

    groups.capture("INSERT INTO t VALUES (4, 100), (5, 5)")
    assert "discarded in this run: 1" in groups.apply("NODISCARDFILE" + policy).stderr
    assert groups.ids("t") == [2, 5]
    assert groups.discards() == []


def test_an_extract_discards_what_it_cannot_map(groups):
    statement = "TABLE t, COLMAP (USEDEFAULTS, n = 100 / n);"
    groups.create(SOURCE, extract=statement)

    assert "INVALID" in groups.capture("INSERT INTO t VALUES (1, 0), (2, 2)", check=False).stderr
    groups.write_extract("REPERROR (DEFAULT, DISCARD)\n" + statement)
    groups.capture()
    groups.apply("MAP t, TARGET t;")

    assert groups.rows("t", "id, n") == [(2, 50)]
    assert [d["after"]["id"] for d in groups.discards("capture", group="ext")] == ["1"]


def test_a_fault_of_the_server_is_not_taken_for_a_bad_row(new_cluster, source, new_groups):
    server = new_cluster()
    groups = new_groups(source, server.create_database())
    groups.create(SOURCE)
    groups.write_replicat("REPERROR (DEFAULT, DISCARD)\nMAP t, TARGET t;")
    groups.start("ext")
    strait = groups.start("rep", "--trail", "ea")
    groups.source.execute("INSERT INTO t VALUES (1)")
    wait_until(lambda: groups.ids("t") == [1], "the first row")

    server.restart()
    groups.source.execute("INSERT INTO t VALUES (2)")

    strait.wait_until(lambda: groups.ids("t") == [1, 2], "the second row")
    assert groups.discards() == []
