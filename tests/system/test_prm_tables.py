"""Which changes reach which table, and with which columns."""

import json

import pytest

from harness import run_strait

T = "CREATE TABLE {} (id int PRIMARY KEY, n int, s text);"


def tables(*names):
    return "".join(map(T.format, names))


def life(table):
    """Leaves rows 1 and 2, having updated 2 and deleted 3."""
    return f"""INSERT INTO {table} VALUES (1, 10, 'a'), (2, 20, 'b'), (3, 30, 'c');
        UPDATE {table} SET n = 21 WHERE id = 2; DELETE FROM {table} WHERE id = 3"""


LIVED = [(1, 10, "a"), (2, 21, "b")]


def test_wildcards_exclusions_and_names(groups_between):
    groups = groups_between("postgresql-postgresql")
    names = ["t_1", "t_2", "t_3", "t_44", '"T_5"', "other.t_1", "other.u", "hidden.t_1"]
    groups.create(
        "CREATE SCHEMA other; CREATE SCHEMA hidden;" + tables(*names),
        target="CREATE SCHEMA dw;" + tables("dw.x_t_1", '"Five"', "dw.u", "dw.named"),
        extract="TABLEEXCLUDE public.t_2\nSOURCECATALOG shop\nTABLE *.*;\nSCHEMAEXCLUDE hid*",
    )
    groups.capture(*map(life, names))

    groups.apply(
        """MAP "public"."t_?", TARGET DW.X_*;
        MAPEXCLUDE *.t_3
        MAP shop.public."T_5", TARGET "Five";
        map OTHER.U, target dw.*;
        MAP hidden.*, TARGET dw.named;"""
    )

    assert [groups.rows(name) for name in ("dw.x_t_1", '"Five"', "dw.u")] == [LIVED] * 3
    assert groups.rows("dw.named") == []


def test_one_source_to_several_targets_and_several_to_one(groups):
    groups.create(
        tables("east", "west"),
        target=tables("copy1", "copy2")
        + "CREATE TABLE stores (shop text, id int, n int, PRIMARY KEY (shop, id))",
    )
    groups.capture(life("east"), life("west"), "UPDATE west SET id = 5 WHERE id = 1")

    groups.apply(
        """MAP east, TARGET copy1;
        MAP east, TARGET copy1, COLMAP (USEDEFAULTS, n = 0);
        MAP east, TARGET copy2;
        MAP east, TARGET stores, COLMAP (USEDEFAULTS, shop = 'east');
        MAP west, TARGET stores, COLMAP (USEDEFAULTS, shop = 'west');"""
    )

    assert groups.rows("copy1") == groups.rows("copy2") == LIVED
    stores = [("east", 1, 10), ("east", 2, 21), ("west", 2, 21), ("west", 5, 10)]
    assert groups.rows("stores") == stores

    groups.capture("TRUNCATE west")
    groups.abends("GETTRUNCATES\nMAP *.*, TARGET stores, COLMAP (id = id, shop = 'x');", "truncate")
    assert groups.rows("stores") == stores


def test_a_repeated_map_counts_when_it_is_allowed(groups):
    groups.create(tables("t"))
    groups.capture(life("t"))
    maps = "MAP t, TARGET t; MAP t, TARGET t, COLMAP (USEDEFAULTS, id = id + 100);"

    groups.apply(f"NOALLOWDUPTARGETMAP\nALLOWDUPTARGETMAP\n{maps}")

    assert groups.ids("t") == [1, 2, 101, 102]


TOGGLED = {
    "a": ("IGNOREUPDATES", [(1, 10, "a"), (2, 20, "b")]),
    "b": ("GETUPDATES\nIGNOREDELETES", [*LIVED, (3, 30, "c")]),
    "c": ("GETDELETES\nIGNOREINSERTS", [(2, 21, "b")]),
    "d": ("GETINSERTS\nGETTRUNCATES", []),
    "e": ("IGNORETRUNCATES", LIVED),
}


@pytest.mark.parametrize("group", ["extract", "replicat"])
def test_toggles_bind_the_statements_after_them(groups, group):
    def statements(form):
        return "\n".join(
            f"{toggles}\n{form.format(name)}" for name, (toggles, _) in TOGGLED.items()
        )

    if group == "extract":
        groups.create(tables(*TOGGLED), extract=statements("TABLE {};"))
    else:
        groups.create(tables(*TOGGLED))
    groups.target.execute("INSERT INTO c VALUES (2, 0, ''), (3, 0, '')")
    groups.capture(*map(life, TOGGLED), "TRUNCATE d, e")

    everything = "GETTRUNCATES\nMAP *.*, TARGET *;"
    groups.apply(everything if group == "extract" else statements("MAP {0}, TARGET {0};"))

    assert {name: groups.rows(name) for name in TOGGLED} == {
        name: rows for name, (_, rows) in TOGGLED.items()
    }


def test_truncates_are_ignored_unless_both_groups_ask_for_them(groups):
    groups.create(tables("a", "b"), extract="TABLE a;\nGETTRUNCATES\nTABLE b;")
    groups.capture(life("a"), life("b"), "TRUNCATE a, b")

    groups.apply("MAP b, TARGET b;\nGETTRUNCATES\nMAP a, TARGET a;")

    assert groups.rows("a") == groups.rows("b") == LIVED


def test_operations_become_others(groups):
    histories = ["everything", "with_befores", "appended"]
    groups.create(
        tables("t"),
        target=tables("soft", "refreshed")
        + "".join(f"CREATE TABLE {name} (id int, n int);" for name in histories)
        + "INSERT INTO refreshed VALUES (1, 0, ''), (2, 0, ''), (3, 0, '')",
        extract="LOGALLSUPCOLS\nTABLE t;",
    )
    groups.capture(life("t"))

    groups.apply(
        """MAP t, TARGET everything, INSERTALLRECORDS;
        INSERTALLRECORDS
        GETUPDATEBEFORES
        MAP t, TARGET with_befores;
        NOINSERTALLRECORDS
        IGNOREUPDATEBEFORES
        INSERTUPDATES
        INSERTDELETES
        MAP t, TARGET appended;
        NOINSERTUPDATES
        NOINSERTDELETES
        UPDATEDELETES
        MAP t, TARGET soft, COLMAP (USEDEFAULTS, s = @GETENV ('GGHEADER', 'OPTYPE'));
        NOUPDATEDELETES
        UPDATEINSERTS
        MAP t, TARGET refreshed;
        NOUPDATEINSERTS"""
    )

    history = [(1, 10), (2, 20), (2, 21), (3, 30), (3, 30)]
    assert groups.rows("everything") == groups.rows("appended") == history
    assert groups.rows("with_befores") == sorted([*history, (2, 20)])
    assert groups.rows("soft") == [(1, 10, "INSERT"), (2, 21, "SQL COMPUPDATE"), (3, 30, "DELETE")]
    assert groups.rows("refreshed") == LIVED


def test_an_extract_chooses_how_much_of_a_row_the_trail_has(groups):
    names = ["usual", "befores", "whole", "narrow"]
    groups.create(
        tables(*names),
        target="".join(f"CREATE TABLE {name} (id int, n int, s text, old int);" for name in names),
        extract="""NOLOGALLSUPCOLS
        TABLE usual;
        TABLE befores, GETBEFORECOLS (ON UPDATE ALL, ON DELETE ALL);
        NOCOMPRESSUPDATES
        NOCOMPRESSDELETES
        TABLE whole;
        GETUPDATEBEFORES
        COMPRESSUPDATES
        COMPRESSDELETES
        TABLE narrow;""",
    )
    groups.capture(*map(life, names))

    groups.apply(
        "IGNOREINSERTS\nINSERTALLRECORDS\nMAP *, TARGET *, COLMAP (USEDEFAULTS, old = @BEFORE (n));"
    )

    assert groups.rows("usual") == [(2, 21, "b", None), (3, None, None, None)]
    assert groups.rows("befores") == groups.rows("whole") == [(2, 21, "b", 20), (3, 30, "c", 30)]
    assert groups.rows("narrow") == [(2, 21, "b", 20), (3, None, None, None)]
    dump = run_strait("logdump", groups.home / "dirdat/ea", "--kinds=update", "--values", "--json")
    assert ["s" in json.loads(line)["after"] for line in dump.stdout.splitlines()] == [
        True,
        True,
        True,
        False,
    ]


def test_columns_that_an_extract_leaves_out_or_masks_never_reach_the_trail(groups):
    groups.create(
        tables("a", "b", "c"),
        target=tables("a", "b", "renamed"),
        extract="""TABLE a, COLS (id, n);
        TABLE b, COLSEXCEPT (s), TOKENS (TKN-LENGTH = @STRLEN (s), origin = 'east');
        TABLE c, TARGET renamed, COLMAP (USEDEFAULTS, s = @STREXT (s, 1, 2)), WHERE (id < 2);""",
    )
    groups.capture(*(f"INSERT INTO {t} VALUES (1, 5, 'secret'), (2, 6, NULL)" for t in "abc"))

    groups.apply(
        """MAP *, TARGET *;
        MAP b, TARGET b,
          COLMAP (id = id, n = @TOKEN ('tkn-length') + 1, s = @TOKEN ('ORIGIN'));"""
    )

    assert groups.rows("a") == [(1, 5, None), (2, 6, None)]
    assert groups.rows("b") == [(1, 7, "east"), (2, None, "east")]
    assert groups.rows("renamed") == [(1, 5, "se")]
    assert b"secret" not in b"".join(path.read_bytes() for path in groups.home.glob("dirdat/ea0*"))


def test_columns_match_by_name_and_keycols_finds_the_row(groups):
    groups.create(
        tables("t"),
        target="""CREATE TABLE loose (ID int, N int, extra text DEFAULT 'kept');
            CREATE TABLE affixed (p_id int, n_old int, words text);
            CREATE TABLE reset (id int, n_old int, words text);
            CREATE TABLE keyed (id int, n int, s text)""",
        extract="GETUPDATEBEFORES\nTABLE t;",
    )
    statements = """MAP t, TARGET loose;
        COLMATCH NAMES words = s
        COLMATCH PREFIX p_
        COLMATCH SUFFIX _old
        MAP t, TARGET affixed;
        COLMATCH RESET
        MAP t, TARGET reset;
        MAP t, TARGET keyed, KEYCOLS (s);"""
    groups.capture(life("t"))
    groups.apply(statements)
    groups.target.execute("UPDATE keyed SET id = 9")
    groups.capture("UPDATE t SET n = 11 WHERE id = 1")
    groups.apply()

    assert groups.rows("loose") == [(1, 11, "kept"), (2, 21, "kept")]
    assert groups.rows("affixed") == [(1, 11, "a"), (2, 21, "b")]
    assert groups.rows("reset") == [(1, None, None), (2, None, None)]
    assert groups.rows("keyed") == [(1, 11, "a"), (9, 21, "b")]


def test_trailing_spaces(groups):
    names = ["usual", "untrimmed", "trimmed", "by_clause"]
    groups.create(
        "CREATE TABLE t (id int PRIMARY KEY, c char(4), v varchar(4))",
        target="".join(f"CREATE TABLE {name} (id int, c text, v text);" for name in names),
    )
    groups.capture("INSERT INTO t VALUES (1, 'a', 'b  ')")

    groups.apply(
        """MAP t, TARGET usual;
        NOTRIMSPACES
        MAP t, TARGET untrimmed;
        TRIMSPACES
        TRIMVARSPACES
        MAP t, TARGET trimmed;
        MAP t, TARGET by_clause, NOTRIMSPACES, NOTRIMVARSPACES;"""
    )

    assert [groups.rows(name, "c, v")[0] for name in names] == [
        ("a", "b  "),
        ("a   ", "b  "),
        ("a", "b"),
        ("a   ", "b  "),
    ]


def test_filters(groups):
    names = ["plain", "followed", "on_insert", "not_on_update", "nulls", "grew"]
    groups.create(tables("t"), target=tables(*names), extract="GETUPDATEBEFORES\nTABLE t;")
    groups.capture(
        "INSERT INTO t VALUES (1, 5, 'a'), (2, 15, NULL), (3, 15, 'c'), (4, NULL, 'd')",
        "UPDATE t SET n = 6 WHERE id = 3",
        "UPDATE t SET n = 16 WHERE id = 1",
    )

    groups.apply(
        """FOLLOWFILTER
        MAP t, TARGET followed, FILTER (n > 10);
        NOFOLLOWFILTER
        MAP t, TARGET nulls, WHERE (s = @NULL OR (n = @NULL AND s = @PRESENT AND s <> 'x'));
        INSERTMISSINGUPDATES
        MAP t, TARGET plain, FILTER (n > 10);
        MAP t, TARGET on_insert, FILTER (ON INSERT, n > 10);
        MAP t, TARGET not_on_update, FILTER (id = 4, IGNORE UPDATE);
        MAP t, TARGET grew, FILTER (ON UPDATE, n > BEFORE.n);"""
    )

    assert {name: groups.rows(name, "id, n") for name in names} == {
        "followed": [(1, 16), (2, 15)],
        "nulls": [(2, 15), (4, None)],
        "plain": [(1, 16), (2, 15), (3, 15)],
        "on_insert": [(1, 16), (2, 15), (3, 6)],
        "not_on_update": [(1, 16), (3, 6), (4, None)],
        "grew": [(1, 16), (2, 15), (3, 15), (4, None)],
    }


def test_a_change_that_lacks_a_tested_column_is_discarded_with_a_warning(groups):
    groups.create(tables("t"), target=tables("t", "tested"))
    groups.capture(life("t"))

    strait = groups.apply(
        "MAP t, TARGET t, WHERE (n > 0); MAP t, TARGET tested, WHERE (n = @ABSENT OR n > 0);"
    )

    assert groups.ids("t") == [1, 2, 3]
    assert groups.ids("tested") == [1, 2]
    assert [(d["operation"], d["before"]) for d in groups.discards()] == [("delete", {"id": "3"})]
    assert "GETUPDATEBEFORES" in strait.stderr


@pytest.mark.parametrize("turns", [["123"], ["1", "2", "3"]], ids=["at-once", "one-by-one"])
def test_ranges_split_a_table_between_groups(groups_between, turns):
    groups = groups_between("postgresql-postgresql")
    groups.create(tables("t"))
    groups.capture(
        "INSERT INTO t SELECT n, n FROM generate_series(1, 900) n",
        "UPDATE t SET n = -n WHERE id % 2 = 0",
        "DELETE FROM t WHERE id % 9 = 0",
        "UPDATE t SET id = id + 1000 WHERE id % 5 = 0",
    )

    for n in "123":
        statement = f"MAP t, TARGET t, FILTER (@RANGE ({n}, 3)), COLMAP (USEDEFAULTS, s = '{n}');"
        groups.write_replicat(statement, f"rep{n}")
    for turn in turns:
        for strait in [groups.start(f"rep{n}", "--trail", "ea", "--until-caught-up") for n in turn]:
            strait.wait()

    assert groups.rows("t", "id, n") == groups.source.query("SELECT id, n FROM t ORDER BY 1")
    shares = groups.target.query("SELECT count(*) FROM t GROUP BY s")
    assert [200 < count < 340 for (count,) in shares] == [True] * 3


def test_a_range_needs_no_old_rows_beside_a_filter_on_a_value(groups):
    groups.create(tables("t"))
    groups.capture("INSERT INTO t VALUES (1, 1), (2, 2)", "UPDATE t SET n = n + 10")

    for n in (1, 2):
        groups.apply(f"MAP t, TARGET t, FILTER (@RANGE ({n}, 2)), WHERE (n > 0);", group=f"r{n}")

    assert groups.rows("t", "id, n") == [(1, 11), (2, 12)]


def test_each_trail_has_the_tables_after_it(groups):
    groups.create(
        tables("a", "b", "c"),
        extract="TABLE a;\nEXTTRAIL dirdat/eb\nTABLE *.*;\nTABLEEXCLUDE a\nTABLEEXCLUDE c",
    )
    groups.capture(*map(life, "abc"))

    groups.apply("MAP *, TARGET *;", group="second", trail="dirdat/eb")
    assert [groups.rows(name) for name in "abc"] == [[], LIVED, []]
    groups.apply("MAP *, TARGET *;")
    assert [groups.rows(name) for name in "abc"] == [LIVED, LIVED, []]


def test_an_update_that_sets_nothing(groups_between):
    groups = groups_between("postgresql-postgresql")
    groups.create(tables("t"), target="CREATE TABLE t (id int PRIMARY KEY)")
    groups.capture("INSERT INTO t VALUES (1, 1)")
    groups.apply("MAP t, TARGET t;")
    groups.target.execute("DELETE FROM t")
    groups.capture("UPDATE t SET n = 2")

    groups.abends("NOALLOWNOOPUPDATES\nMAP t, TARGET t;", "is missing")
    groups.abends("ALLOWNOOPUPDATES\nAPPLYNOOPUPDATES\nMAP t, TARGET t;", "is missing")
    groups.apply("ALLOWNOOPUPDATES\nNOAPPLYNOOPUPDATES\nMAP t, TARGET t;")


def test_macros_included_files_variables_and_encodings_shape_the_statements(groups):
    groups.create(tables("a", "b"), target=tables("x_a", "x_b"))
    groups.capture(life("a"), life("b"))
    (groups.home / "library.mac").write_bytes(
        """CHARSET ISO-8859-1
        MACROCHAR $
        MACRO $copy PARAMS ($t, $more) BEGIN
          COMMENT Both tables get a prefix.
          MAP $t, TARGET x_~$t, COLMAP (USEDEFAULTS, s = 'é$t', $more);
        END;""".encode("latin-1")
    )
    (groups.home / "b.oby").write_text("$copy(b, {n = @IF (id = 1, ?STEP, 0)})")

    strait = groups.apply(
        "INCLUDE library.mac\n$copy(a, n = -n)\nSETENV (STEP = 5)\nGETENV (STEP)\nOBEY b.oby"
    )

    assert groups.rows("x_a") == [(1, -10, "é$t"), (2, -21, "é$t")]
    assert groups.rows("x_b", "id, n") == [(1, 5), (2, 0)]
    assert "STEP is 5" in strait.stderr


def test_globals_change_how_quotes_names_and_exclusions_are_read(groups):
    groups.create(tables("a", "b"))
    groups.capture(life("a"), life("b"))
    statements = 'MAPEXCLUDE *\nMAP a, TARGET a, COLMAP (USEDEFAULTS, s = "x"); MAP B, TARGET b;'
    write_globals = (groups.home / "GLOBALS").write_text

    write_globals("EXCLUDEWILDCARDOBJECTSONLY\nUSEANSISQLQUOTES\nNAMEMATCHIGNORECASE")
    groups.abends(statements, "rep.prm:4:43", "NOUSEANSISQLQUOTES")
    write_globals("EXCLUDEWILDCARDOBJECTSONLY\nNOUSEANSISQLQUOTES\nNAMEMATCHEXACT")
    groups.apply()
    assert groups.rows("a") == [(1, 10, "x"), (2, 21, "x")]
    assert groups.rows("b") == []

    write_globals("NAMEMATCHNOWARNING")
    groups.apply("MAP B, TARGET b;", group="second")
    assert groups.rows("b") == LIVED


def test_a_name_that_is_not_there_is_placed_and_nothing_is_lost(groups):
    groups.create(tables("orders"))
    groups.capture(life("orders"))

    groups.abends("MAP orders, TARGET order;", "rep.prm:3:1", "no such table")
    groups.abends("MAP orders, TARGET orders, COLMAP (id = idd);", "rep.prm:3:41", "mean id?")
    groups.abends("MAP orders, TARGET orders, KEYCOLS (k);", "rep.prm:3:37")
    groups.abends("DDLSUBST 'a' WITH 'b'\nMAP orders, TARGET orders;", "rep.prm:3:1")
    groups.apply("MAP orders, TARGET orders;")
    assert groups.rows("orders") == LIVED

    groups.write_extract("TABLE orders; TABLE odrers;")
    assert "odrers" in groups.capture(check=False).stderr


def test_a_bare_wildcard_keeps_schemas_apart(groups):
    groups.source.execute("CREATE SCHEMA other;" + tables("other.t"))
    groups.create(tables("t"))
    groups.capture("INSERT INTO t VALUES (1); INSERT INTO other.t VALUES (2)")

    groups.abends("MAP *.*, TARGET *;", "both it and")
    groups.target.execute(tables("other_t"))
    groups.apply()

    assert (groups.ids("t"), groups.ids("other_t")) == ([1], [2])


def test_an_exclusion_holds_for_its_own_catalog(groups):
    groups.create(tables("a", "b"))
    groups.capture("INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)")
    groups.write_replicat(
        """EXTTRAIL dirdat/ea
        MAPEXCLUDE other.public.a
        MAPEXCLUDE ours.public.b
        MAP ours.public.*, TARGET *;"""
    )

    groups.start("rep", "--until-caught-up").wait()

    assert (groups.ids("a"), groups.ids("b")) == ([1], [])


def test_a_range_keeps_each_row_of_a_keyless_table_in_one_group(groups):
    groups.create("CREATE TABLE t (id int, n int)")
    groups.capture(
        "INSERT INTO t SELECT n, 0 FROM generate_series(1, 9) n", *["UPDATE t SET n = n + 1"] * 3
    )
    groups.abends("MAP t, TARGET t, FILTER (@RANGE (1, 2));", "has no key")

    for n in (1, 2):
        groups.apply(f"MAP t, TARGET t, KEYCOLS (id), FILTER (@RANGE ({n}, 2));", group=f"r{n}")

    assert groups.rows("t") == [(id, 3) for id in range(1, 10)]


def test_an_update_inserted_without_all_its_values_gets_a_warning(groups):
    groups.create(
        tables("t"),
        target="CREATE TABLE t (id int, n int, s text)",
        extract="LOGALLSUPCOLS\nTABLE t;",
    )
    groups.write_extract("COMPRESSUPDATES\nIGNOREUPDATEBEFORES\nTABLE t;")
    groups.capture("INSERT INTO t VALUES (1, 1, 'a')", "UPDATE t SET n = 2")

    strait = groups.apply("INSERTUPDATES\nMAP t, TARGET t;")

    assert groups.rows("t") == [(1, 1, "a"), (1, 2, None)]
    assert "lacks unchanged values" in strait.stderr
