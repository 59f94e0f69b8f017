"""SQLEXEC, EVENTACTIONS, and the parameters that pace and log in a group."""

import time

import pytest

from harness import run_strait

T = "CREATE TABLE t (id int PRIMARY KEY, n int, s text);"
REGIONS = """CREATE TABLE regions (code varchar(40), name text);
    INSERT INTO regions VALUES ('eu', 'Europe'), ('x''); DROP TABLE t; --', 'Odd');"""


def inserts(*ids):
    return [f"INSERT INTO t VALUES ({id}, {id})" for id in ids]


@pytest.mark.parametrize("kind", ["postgresql", "sqlite", "mariadb", "mysql"])
def test_a_lookup_binds_its_values_and_sees_earlier_writes(groups_between, kind):
    groups = groups_between(f"postgresql-{kind}")
    groups.create(T, target=T + REGIONS + T.replace(" t ", " known "))
    groups.capture(
        "INSERT INTO t VALUES (1, 0, 'eu'), (2, 0, 'x''); DROP TABLE t; --'), (3, 0, 'none'),"
        " (4, 0, NULL)"
    )

    groups.apply(
        """MAP t, TARGET t,
          SQLEXEC (ID r, QUERY 'select name from regions where code = ? and ''?'' <> ''''',
                   PARAMS (p1 = s)),
          SQLEXEC (ID c, QUERY 'select count(*) as seen from t where id < :top', PARAMS (top = id)),
          COLMAP (id = id, s = r.name, n = @GETVAL (c.seen));
        MAP t, TARGET known,
          SQLEXEC (ID r, QUERY 'select count(*) as hits from regions where code = ?',
                   PARAMS (p1 = s), BEFOREFILTER), FILTER (r.hits > 0);"""
    )

    assert groups.rows("t") == [(1, 0, "Europe"), (2, 1, "Odd"), (3, 2, None), (4, 3, None)]
    assert groups.ids("known") == [1, 2]


PROCEDURES = {
    "postgresql": """CREATE PROCEDURE twice (x int, INOUT doubled int DEFAULT NULL)
        LANGUAGE sql AS 'SELECT 2 * x'""",
    "mariadb": "CREATE PROCEDURE twice (x int, OUT doubled int) SET doubled = 2 * x",
}


@pytest.mark.parametrize("kind", PROCEDURES)
def test_a_procedure_gives_its_outputs(groups_between, kind):
    groups = groups_between(f"postgresql-{kind}")
    groups.create(T, target=T + PROCEDURES[kind])
    groups.capture(*inserts(1, 2))

    groups.apply(
        """MAP t, TARGET t, SQLEXEC (SPNAME twice, PARAMS (x = id), ERROR FATAL),
          COLMAP (id = id, n = twice.doubled);"""
    )

    assert groups.rows("t", "id, n") == [(1, 2), (2, 4)]


def test_how_often_a_lookup_runs_and_what_its_errors_do(groups_between):
    groups = groups_between("postgresql-postgresql")
    names = ["once", "each", "ignored", "reported", "raised"]
    groups.create(
        T,
        target="CREATE SEQUENCE a; CREATE SEQUENCE b;"
        + "".join(T.replace(" t ", f" {name} ") for name in names),
    )
    groups.capture("; ".join(inserts(0, 1)), *inserts(2))
    statement = "MAP t, TARGET {}, SQLEXEC (ID q, QUERY '{}', {}), COLMAP (id = id, n = q.v);\n"
    failing = "select 10 / ?::int as v"

    policy = "REPERROR (22012, DISCARD)\n"
    groups.abends(policy + statement.format("raised", failing, "PARAMS (p1 = n), ERROR FATAL"))
    groups.apply(
        statement.format("once", "select nextval(''a'') as v", "NOPARAMS, EXEC ONCE")
        + statement.format("each", "select nextval(''b'') as v", "NOPARAMS, EXEC TRANSACTION")
        + statement.format("ignored", failing, "PARAMS (p1 = n)")
        + statement.format("reported", failing, "PARAMS (p1 = n), ERROR REPORT")
    )
    assert [n for _, n in groups.rows("once", "id, n")] == [1, 1, 1]
    assert [n for _, n in groups.rows("each", "id, n")] == [1, 1, 2]
    assert groups.rows("ignored", "id, n") == [(0, None), (1, 10), (2, 5)]
    assert groups.rows("reported") == groups.rows("ignored")
    assert [note["target_table"] for note in groups.discards("note")] == ["reported"]

    raised = statement.format("raised", failing, "PARAMS (p1 = n), ERROR RAISE")
    groups.apply(policy + raised, group="second")
    assert groups.ids("raised") == [1, 2]
    assert len(groups.discards(group="second")) == 1


def test_an_extract_looks_up_on_the_source(groups):
    groups.create(
        T + REGIONS,
        extract="""TABLE t, TOKENS (region = r.name),
          SQLEXEC (ID r, QUERY 'select name from regions where code = ?', PARAMS (p1 = s));""",
    )
    groups.capture("INSERT INTO t VALUES (1, 1, 'eu')")
    groups.apply("MAP t, TARGET t, COLMAP (USEDEFAULTS, s = @TOKEN ('region'));")

    assert groups.rows("t") == [(1, 1, "Europe")]


def test_sql_runs_at_the_start_so_often_and_at_the_end(groups):
    groups.create(T, target=T + "CREATE TABLE calls (id text)")
    groups.write_replicat(
        """SQLEXEC "INSERT INTO calls VALUES ('start')"
        SQLEXEC 'INSERT INTO calls VALUES (''tick'')' EVERY 1 SECONDS
        SQLEXEC "INSERT INTO calls VALUES ('end')" ONEXIT
        MAP t, TARGET t;"""
    )

    strait = groups.start("rep", "--trail", "ea")
    strait.wait_until(lambda: "tick" in groups.ids("calls"), "a tick")
    assert set(groups.ids("calls")) == {"start", "tick"}
    strait.stop()

    assert [id for id in groups.ids("calls") if id != "tick"] == ["end", "start"]


def test_events_in_a_replicat(groups):
    groups.create(T + "CREATE TABLE events (id int PRIMARY KEY, kind text)", target=T)
    event = "INSERT INTO events VALUES ({}, '{}')".format
    one, two, three, four, five, six = inserts(1, 2, 3, 4, 5, 6)
    groups.capture(
        f"{event(1, 'skip')}; {one}",
        f"{two}; {event(2, 'note')}",
        f"{event(3, 'stop')}; {three}",
        f"{four}; {event(4, 'force')}",
        five,
        f"{six}; {event(5, 'abort')}",
    )
    actions = {
        "skip": "IGNORE TRANSACTION",
        "note": "LOG WARNING, REPORT, DISCARD, CHECKPOINT BOTH, SHELL 'echo ran >> shell.txt'",
        "stop": "STOP",
        "force": "FORCESTOP",
        "abort": "ABORT",
    }
    statements = "MAP t, TARGET t;\n" + "".join(
        f"TABLE events, WHERE (kind = '{kind}'), EVENTACTIONS ({listed});\n"
        for kind, listed in actions.items()
    )

    assert "EVENTACTIONS at" in groups.apply(statements).stderr
    assert groups.ids("t") == [2, 3]
    groups.apply()
    assert groups.ids("t") == [2, 3, 4]
    groups.abends(None, "ABORT")
    assert groups.ids("t") == [2, 3, 4, 5]
    assert (groups.home / "shell.txt").read_text() == "ran\n"
    assert [note["after"]["kind"] for note in groups.discards("note")] == ["note"]


def test_events_in_an_extract(groups):
    groups.create(
        T,
        extract="""ALLOWDUPTARGETMAP
        TABLE t, FILTER (id = 2), EVENTACTIONS (IGNORE, ROLLOVER);
        TABLE t, FILTER (id = 3), EVENTACTIONS (IGNORE, STOP);
        TABLE t, FILTER (id <> 2);""",
    )

    groups.capture(*inserts(1, 2, 3, 4))
    groups.apply("MAP t, TARGET t;")
    assert groups.ids("t") == [1, 3]
    files = len(list(groups.home.glob("dirdat/ea0*")))
    assert files > 1

    groups.capture()
    groups.apply("NOPURGEOLDEXTRACTS\nMAP t, TARGET t;")
    assert len(list(groups.home.glob("dirdat/ea0*"))) >= files
    groups.apply("PURGEOLDEXTRACTS\nMAP t, TARGET t;")
    assert groups.ids("t") == [1, 3, 4]
    assert len(list(groups.home.glob("dirdat/ea0*"))) == 1


def test_grouping_and_batching(groups_between):
    groups = groups_between("postgresql-postgresql")
    groups.create(T, target=T + T.replace(" t ", " u "))
    groups.capture(*inserts(1, 2), "; ".join(inserts(3, 4, 5)), *inserts(6, 7))
    commits = "SELECT array_agg(id ORDER BY id) FROM {} GROUP BY xmin::text ORDER BY 1"
    statements = "SELECT count(DISTINCT cmin::text) FROM {} WHERE id IN (3, 4, 5)"

    strait = groups.apply(
        "GROUPTRANSOPS 2\nBATCHSQL\nREPORTCOUNT 5 RECORDS, RATE\nMAP t, TARGET t;"
    )
    groups.apply("NOBATCHSQL\nMAP t, TARGET u;", group="second")

    assert groups.target.query(commits.format("t")) == [([1, 2],), ([3, 4, 5],), ([6, 7],)]
    assert groups.target.value(statements.format("t")) == 1
    assert groups.target.query(commits.format("u")) == [([1, 2, 3, 4, 5, 6, 7],)]
    assert groups.target.value(statements.format("u")) == 3
    assert "REP: 5 records processed (rate" in strait.stderr


def test_apply_waits_out_its_delay(groups):
    groups.create(T)
    before_commit = time.time()
    groups.capture(*inserts(1))

    groups.write_replicat("DEFERAPPLYINTERVAL 1 HOUR\nMAP t, TARGET t;")
    waiting = groups.start("rep", "--trail", "ea")
    waiting.wait_for_stderr("applying")
    waiting.stop()
    assert groups.ids("t") == []
    groups.apply("DEFERAPPLYINTERVAL 2 SECONDS\nMAP t, TARGET t;")

    assert groups.ids("t") == [1]
    assert time.time() >= before_commit + 2


def test_checkparams_runs_nothing(groups):
    groups.create(T)
    groups.capture(*inserts(1))

    assert "accepted" in groups.apply("CHECKPARAMS\nMAP t, TARGET t;").stderr
    assert groups.ids("t") == []


def test_logins_as_goldengate_writes_them(groups_between):
    groups = groups_between("mariadb-postgresql")
    source, target = groups.source, groups.target
    source.execute(T)
    target.execute(T)
    (groups.home / "odbc.ini").write_text(
        f"[warehouse]\nDriver=/opt/ogg/lib/ggpsql25.so\nHostName=127.0.0.1\nPortNumber={target.port}\n"
        f"Database={target.name}\n"
    )
    groups.write(
        "ext",
        f"""EXTRACT ext
        DBOPTIONS HOST 127.0.0.1, CONNECTIONPORT {source.port}
        SOURCEDB {source.name}, USERID {source.user}, PASSWORD '{source.password or ""}'
        TRANLOGOPTIONS ALTLOGDEST REMOTE
        FETCHOPTIONS NOUSESNAPSHOT
        DDLOPTIONS REPORT
        EXTTRAIL ea
        TABLE {source.name}.*;""",
    )
    groups.write(
        "rep",
        f"""REPLICAT rep
        SETENV (ODBCINI = '{groups.home}/odbc.ini')
        TARGETDB warehouse USERID {target.user} PASSWORD unused
        MAP {source.name}.*, TARGET public.*;""",
    )

    groups.capture()
    groups.capture(*(insert.replace(" t ", " t (id, n) ") for insert in inserts(1, 2)))
    groups.apply()

    assert groups.ids("t") == [1, 2]


def test_removing_the_groups_undoes_what_they_made(groups):
    groups.create(T, extract="GETUPDATEBEFORES\nTABLE t;")
    groups.capture(*inserts(1))
    groups.apply("MAP t, TARGET t;")
    assert "remedy" in groups.apply(trail="dirdat/zz", check=False).stderr

    for group in ("rep", "ext"):
        run_strait("remove", group, "--home", groups.home, "--yes")

    ours = "SELECT FROM pg_replication_slots WHERE database = current_database()"
    assert groups.source.query(ours) == []
    assert groups.source.value("SELECT relreplident FROM pg_class WHERE relname = 't'") == "d"
    assert list(groups.home.glob("dirdat/ea*")) == []
    assert groups.ids("t") == [1]


def test_defgen_writes_the_layouts(source, tmp_path):
    source.execute(
        """CREATE TABLE t (id bigint PRIMARY KEY, note varchar(20), pay numeric(8, 2) NOT NULL,
          at timestamp); CREATE TABLE bag (a int, b numeric); CREATE TABLE "odd one" (a int, b int);
        CREATE TABLE left_out (a int)"""
    )

    def defgen(option, check=True):
        (tmp_path / "defgen.prm").write_text(
            f"DEFSFILE dirdef/shop.def {option}\nSOURCEDB {source.url}\nTABLEEXCLUDE left*\n"
            'TABLE public.*;\nTABLE "odd one", KEYCOLS (b);'
        )
        return run_strait("defgen", "paramfile", "defgen.prm", cwd=tmp_path, check=check)

    def definitions():
        text = (tmp_path / "dirdef/shop.def").read_text()
        assert text.startswith("*+- Defgen version 5.0")
        return [part.splitlines() for part in text.split("Definition for table ")[1:]]

    defgen("")
    rows = {
        lines[0]: [line.split() for line in lines[4:] if line[-1] == "0"] for lines in definitions()
    }
    assert {len(fields) for table in rows.values() for fields in table} == {24}
    assert {
        name: [[f[n] for n in (0, 1, 2, 4, 6, 17)] for f in table] for name, table in rows.items()
    } == {
        "public.bag": [["a", "134", "8", "0", "1", "1"], ["b", "64", "50", "0", "1", "1"]],
        'public."odd one"': [["a", "134", "8", "0", "1", "0"], ["b", "134", "8", "0", "1", "1"]],
        "public.t": [
            ["id", "134", "8", "0", "0", "1"],
            ["note", "64", "20", "0", "1", "0"],
            ["pay", "134", "8", "2", "0", "0"],
            ["at", "192", "29", "0", "1", "0"],
        ],
    }
    assert "PURGE or APPEND" in defgen("", check=False).stderr
    defgen("APPEND")
    assert len(definitions()) == 6
    defgen("PURGE")
    assert len(definitions()) == 3


def test_a_marker_stops_the_group_although_its_change_is_discarded(groups):
    groups.create(T, target=T.replace("n int", "n int CHECK (n > 1)"))
    groups.capture(*inserts(1, 2))

    groups.apply("REPERROR (DEFAULT, DISCARD)\nMAP t, TARGET t, EVENTACTIONS (STOP);")

    assert (groups.ids("t"), len(groups.discards())) == ([], 1)


def test_an_event_that_discards_a_change_keeps_it_from_its_table(groups):
    groups.create(T)
    groups.capture(*inserts(1))

    groups.apply("MAP t, TARGET t, EVENTACTIONS (DISCARD);")

    assert (groups.ids("t"), len(groups.discards("note"))) == ([], 1)


def test_a_lookup_in_pieces_runs_for_one_operation(groups):
    groups.create(T, target=T + "CREATE TABLE calls (id int)")
    groups.capture(*inserts(1, 2), "UPDATE t SET n = 7 WHERE id = 2")

    groups.apply(
        """MAP t, TARGET t, SQLEXEC (ID note, ON UPDATE, QUERY "INSERT INTO calls "
          "VALUES (:1)", PARAMS (p1 = AFTER n));"""
    )

    assert groups.ids("calls") == [7]
