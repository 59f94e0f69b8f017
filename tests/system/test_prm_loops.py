"""GoldenGate's parameters for loops and conflicts, in groups that run from files."""

import json
import time

import pytest

from harness import wait_until
from support.groups import ordered
from support.nodes import conflicts

ITEMS = "CREATE TABLE items (id int PRIMARY KEY, n int); CREATE TABLE trace (n int)"
STOCK = "CREATE TABLE stock (id int PRIMARY KEY, on_hand int, label varchar(9), at int)"
COMPARED = "MAP stock, TARGET stock, COMPARECOLS (ON UPDATE ALL, ON DELETE ALL)"


@pytest.fixture
def both(groups_between, new_groups):
    """The groups of each direction, after `items` has had one row applied and one written at B."""

    def make(extract, replicat="", pair="postgresql-postgresql"):
        there = groups_between(pair)
        back = new_groups(there.target, there.source)
        there.create(ITEMS, extract="TABLE items;")
        back.write_extract(extract.replace("USER u", "USER " + there.target.user))
        back.capture()
        there.capture("INSERT INTO items VALUES (1, 0)")
        there.apply(f"{replicat}\nMAP items, TARGET items;")
        back.capture("INSERT INTO items VALUES (2, 0)")
        back.there = there
        return back

    return make


def captured(groups, trail="dirdat/ea"):
    dump = groups.run("logdump", groups.home / trail, "--json", "--values", "--kinds", "insert")
    return [int(json.loads(line)["after"]["id"]) for line in dump.stdout.splitlines()]


@pytest.mark.parametrize(
    ("extract", "replicat", "ids"),
    [
        ("", "", [1, 2]),
        ("TRANLOGOPTIONS EXCLUDETAG 00", "", [2]),
        ("TRANLOGOPTIONS EXCLUDETAG 00", "DBOPTIONS SETTAG 0935", [1, 2]),
        ("EXCLUDETAG 01\nEXCLUDETAG 935", "DBOPTIONS SETTAG 0935", [2]),
        ("EXCLUDETAG +", "DBOPTIONS SETTAG NULL", [1, 2]),
        ("EXCLUDETAG NULL", "", [1]),
        ("TRANLOGOPTIONS EXCLUDEUSER u", "", [2]),
        ("TRANLOGOPTIONS EXCLUDEUSER nobody", "", [1, 2]),
        ("TRANLOGOPTIONS FILTERTABLE ogg.checkpoints", "", [2]),
        ("TRACETABLE ogg.one", "TRACETABLE ogg.one", [2]),
        ("TRACETABLE", "TRACETABLE ogg.other", [1, 2]),
        ("EXCLUDETAG +\nGETREPLICATES", "", [1, 2]),
        ("EXCLUDETAG +\nGETREPLICATES\nIGNOREAPPLOPS", "", [1]),
        ("IGNOREAPPLOPS", "", []),
        ("EXCLUDETAG +\nGETREPLICATES\nIGNOREAPPLOPS\nGETAPPLOPS\nIGNOREREPLICATES", "", [2]),
    ],
)
def test_markers_choose_what_is_captured(both, extract, replicat, ids):
    assert captured(both(f"{extract}\nTABLE items;", replicat)) == ids


@pytest.mark.parametrize("pair", ["postgresql-mysql", "postgresql-mariadb"])
def test_excludeuser_says_what_it_covers(both, pair):
    back = both("TRANLOGOPTIONS EXCLUDEUSER u\nTABLE items;", pair=pair)

    assert captured(back) == [2]
    assert "covers only what Strait itself writes" in back.started[-1].stderr


def test_each_trail_and_a_replicat_choose_for_themselves(both):
    back = both("EXCLUDETAG 00\nTABLE items;\nEXTTRAIL dirdat/eb\nGETREPLICATES\nTABLE items;")
    assert (captured(back), captured(back, "dirdat/eb")) == ([2], [1, 2])

    back.apply("EXCLUDETAG 00\nMAP items, TARGET items;", trail="dirdat/eb")
    assert back.ids("items") == [1, 2]


@pytest.mark.parametrize("pair", ["postgresql-postgresql", "postgresql-mariadb"])
def test_any_transaction_that_writes_the_filter_table_is_left_out(both, pair):
    back = both("TRANLOGOPTIONS FILTERTABLE trace\nTABLE items;", pair=pair)
    many = ", ".join(f"({id}, 0)" for id in range(100, 60_000))
    back.capture(
        "INSERT INTO trace VALUES (1); INSERT INTO items VALUES (3, 0)",
        f"INSERT INTO items VALUES {many}; INSERT INTO trace VALUES (2)",
        "INSERT INTO items VALUES (4, 0)",
        "UPDATE items SET n = 1; INSERT INTO items VALUES (5, 0)",
    )

    assert captured(back) == [2, 4, 5]


@pytest.mark.parametrize(("option", "expected"), [("", 0), ("DDLOPTIONS GETREPLICATES", 2)])
@pytest.mark.parametrize("pair", ["postgresql-postgresql", "postgresql-mysql"])
def test_a_replicats_ddl_has_its_marker(groups_between, new_groups, pair, option, expected):
    there = groups_between(pair)
    back = new_groups(there.target, there.source)
    there.create(ITEMS, extract="DDL\nTABLE *.*;")
    back.write_extract(f"DDL\nEXCLUDETAG 00\n{option}\nTABLE *.*;")
    back.capture()
    there.capture("ALTER TABLE items ADD c int", "DROP TABLE trace")
    there.apply("MAP *.*, TARGET *;")
    back.capture()

    dump = back.run("logdump", back.home / "dirdat/ea", "--kinds", "ddl").stdout
    assert dump.count("add column c") + dump.count("drop") == expected


def test_an_idle_pair_of_groups_goes_quiet(both):
    back = both("EXCLUDETAG 00\nTABLE items;")
    back.write_replicat("MAP items, TARGET items;")
    back.there.write_extract("EXCLUDETAG 00\nTABLE items;")
    for groups in back, back.there:
        groups.start("ext")
        groups.start("rep", "--trail", "dirdat/ea")
    back.source.execute("UPDATE items SET n = 1 WHERE id = 1")
    wait_until(lambda: back.rows("items") == [(1, 1), (2, 0)], "the update")
    size = (back.home / "dirdat/ea000000000").stat().st_size
    time.sleep(3)

    assert (back.home / "dirdat/ea000000000").stat().st_size - size < 5000
    assert all(strait.returncode is None for strait in back.started[-2:] + back.there.started[-2:])


@pytest.fixture(params=["postgresql-postgresql", "postgresql-mariadb", "postgresql-sqlite"])
def stock(request, groups_between):
    """Every kind of conflict is in the trail, each for one row."""
    groups = groups_between(request.param)
    groups.source.execute(
        f"{STOCK}; INSERT INTO stock SELECT n, 10, 'old', 5 FROM generate_series(2, 6) n"
    )
    groups.target.execute(
        f"{STOCK}; INSERT INTO stock VALUES (1, 1, 'here', 5), (2, 12, 'here', 7),"
        "(4, 10, 'here', 5), (6, 10, 'old', 5)"
    )
    groups.write_extract("TABLE stock, GETBEFORECOLS (ON UPDATE ALL, ON DELETE ALL);")
    groups.capture()
    groups.capture(
        "INSERT INTO stock VALUES (1, 2, 'there', 5)",
        "UPDATE stock SET on_hand = 7, label = 'there', at = 6 WHERE id IN (2, 3, 6)",
        "DELETE FROM stock WHERE id IN (4, 5)",
    )
    return groups


def resolving(insert, update, others):
    missing = "IGNORE" if others == "OVERWRITE" else others
    return f"""{COMPARED}, RESOLVECONFLICT (INSERTROWEXISTS, (DEFAULT, {insert})),
        RESOLVECONFLICT (UPDATEROWEXISTS, {update}),
        RESOLVECONFLICT (UPDATEROWMISSING, (DEFAULT, {others})),
        RESOLVECONFLICT (DELETEROWEXISTS, (DEFAULT, {others})),
        RESOLVECONFLICT (DELETEROWMISSING, (DEFAULT, {missing}))"""


def test_each_conflict_is_resolved_and_recorded(stock):
    update = "(qty, USEDELTA, COLS (on_hand)), (DEFAULT, USEMAX (at))"
    stock.target.execute("CREATE TABLE log (id int, why varchar(200))")
    stock.apply(f"""{resolving("USEMAXEQ (at)", update, "OVERWRITE")},
        MAPEXCEPTION (TARGET log, INSERTALLRECORDS,
          COLMAP (id = id, why = @GETENV ('LASTERR', 'DBERRMSG')));""")

    assert stock.rows("stock") == [
        (1, 2, "there", 5),
        (2, 9, "here", 7),
        (3, 7, "there", 6),
        (6, 7, "there", 6),
    ]
    assert conflicts(stock.target) == [
        ("INSERTROWEXISTS", "remote"),
        ("UPDATEROWEXISTS", "merged"),
        ("UPDATEROWMISSING", "remote"),
        ("DELETEROWEXISTS", "remote"),
        ("DELETEROWMISSING", "local"),
    ]
    assert stock.ids("log") == [1, 2, 3, 4, 5]
    assert "DELETEROWMISSING" in ordered(stock.target, "log")[-1][1]


def test_conflicts_may_be_ignored_or_discarded(stock):
    stock.apply(resolving("USEMIN (at)", "(DEFAULT, USEMIN (at))", "DISCARD") + ";")

    assert stock.rows("stock") == [
        (1, 1, "here", 5),
        (2, 7, "there", 6),
        (4, 10, "here", 5),
        (6, 7, "there", 6),
    ]
    assert len(stock.discards()) == 3


def test_a_conflict_without_a_resolution_goes_to_the_error_rules(stock):
    ignoring = "RESOLVECONFLICT (INSERTROWEXISTS, (DEFAULT, IGNORE))"
    stock.abends(f"{COMPARED}, {ignoring};", "UPDATEROWEXISTS", "RESOLVECONFLICT")

    some = "COMPARECOLS (ON UPDATE KEYINCLUDING (label), ON DELETE ALLEXCLUDING (label))"
    stock.apply(f"REPERROR (DEFAULT, DISCARD)\nMAP stock, TARGET stock, {some};")
    assert stock.rows("stock") == [(1, 1, "here", 5), (2, 12, "here", 7), (6, 7, "there", 6)]
    assert len(stock.discards()) == 3
