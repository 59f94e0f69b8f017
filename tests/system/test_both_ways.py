"""`strait replicate --both-ways`: what each conflict comes to, and that nothing is sent back."""

import json
import time
from concurrent.futures import ThreadPoolExecutor, wait

import pymysql
import pytest

from harness import run_strait
from support.definitions import column_names, table_names
from support.groups import ordered
from support.nodes import ITEMS, conflicts, kinds_since, own_table, paired, settled
from support.operating import assert_fails, catalog

PAIRS = ["postgresql-postgresql", "postgresql-mysql", "mariadb-postgresql"]
on_each_pair = pytest.mark.parametrize("pipeline", PAIRS, indirect=True)
EMAILS = """CREATE TABLE items (id int PRIMARY KEY, email varchar(20) UNIQUE, n int);
INSERT INTO items VALUES (1, 'a', 0), (2, 'b', 0)"""


@pytest.fixture(params=["postgresql-postgresql"])
def pipeline(request, pipeline_between):
    return pipeline_between(request.param)


def in_turn(*steps):
    """Each a database and its SQL. MariaDB logs the time of a commit in whole seconds."""
    is_coarse = any(database.url.startswith("mariadb") for database, _ in steps)
    for number, (database, sql) in enumerate(steps):
        time.sleep(1.1 if is_coarse and number > 0 else 0)
        database.execute(sql)


@pytest.mark.parametrize("pipeline", [*PAIRS, "mysql-mariadb"], indirect=True)
def test_rows_loads_ddl_and_repairs_are_not_sent_back(pipeline, sqlite_target):
    a, b = paired(pipeline)
    a.execute("INSERT INTO items VALUES (4, 'four', 40); ALTER TABLE items ADD note varchar(9)")
    a.execute("CREATE TABLE fresh (id int PRIMARY KEY, v int); INSERT INTO fresh VALUES (1, 1)")
    a.execute("CREATE TABLE gone (id int PRIMARY KEY); DROP TABLE gone")
    a.execute("CREATE TABLE gone (id int PRIMARY KEY); INSERT INTO gone VALUES (7)")
    a.execute("ALTER TABLE gone RENAME TO kept; CREATE INDEX by_name ON items (name)")
    settled(pipeline)
    sqlite_target.execute(
        "CREATE TABLE fresh (id int PRIMARY KEY, v int); INSERT INTO fresh VALUES (1, 0)"
    )
    for value in 9, 1:
        sqlite_target.execute(f"UPDATE fresh SET v = {value}")
        flags = "--yes", "--latency", 0, "--tables", "fresh"
        run_strait("repair", sqlite_target.url, b.url, *flags, cwd=pipeline.home.parent)
        assert b.value("SELECT v FROM fresh") == value
    settled(pipeline)

    assert not kinds_since(pipeline.home, "back/dirdat/aa")[0].keys() & {
        "insert",
        "update",
        "delete",
    }
    assert ordered(a, "kept", "id, id") == [(7, 7)]

    b.execute("UPDATE items SET note = 'b'; INSERT INTO kept VALUES (8); UPDATE fresh SET v = 2")
    b.execute("ALTER TABLE fresh ADD w int DEFAULT 3; CREATE TABLE mine (id int PRIMARY KEY)")
    b.execute("INSERT INTO mine VALUES (1)")
    settled(pipeline)
    a.execute("UPDATE fresh SET w = w + 1; INSERT INTO mine VALUES (2)")
    assert settled(pipeline, "fresh") == [(1, 2, 4)]
    assert table_names(a) == table_names(b) == {"items", "fresh", "kept", "mine"}
    assert conflicts(a) == conflicts(b) == []


def test_cascades_and_chains_pass_changes_on(pipeline, source_cluster, sqlite_target, new_pipeline):
    a, b = paired(pipeline, ITEMS, "--delta", "items.n")
    c = source_cluster.create_database()
    copy, further = new_pipeline(b, sqlite_target), new_pipeline(b, c)
    copy.catch_up()
    further.catch_up("--both-ways", "--delta", "items.n")
    for database in a, b, c:
        database.execute("UPDATE items SET n = n + 1")
    for each in pipeline, further, pipeline, further, copy:
        each.catch_up()

    for database in a, b, c, sqlite_target:
        assert ordered(database, "items", "id, n") == [(1, 13), (2, 23), (3, 33)]
    closing = new_pipeline(a, c).catch_up("--both-ways", "--existing-rows", "keep", check=False)
    assert_fails(closing, "circle")
    source_cluster.drop_database(c)


@on_each_pair
def test_the_latest_commit_wins_and_each_conflict_is_recorded(pipeline):
    a, b = paired(pipeline)
    in_turn(
        (
            a,
            "UPDATE items SET name = 'early' WHERE id = 1; DELETE FROM items WHERE id = 2;"
            "UPDATE items SET n = 31 WHERE id = 3; "
            "INSERT INTO items VALUES (4, 'a', 1), (5, 'a', 1)",
        ),
        (
            b,
            "UPDATE items SET n = 11 WHERE id = 1; UPDATE items SET n = 21 WHERE id = 2;"
            "DELETE FROM items WHERE id = 3; INSERT INTO items VALUES (4, 'b', 2), (5, 'b', 2);"
            "DELETE FROM items WHERE id = 5",
        ),
    )

    assert settled(pipeline) == [(1, "one", 11), (2, "two", 21), (4, "b", 2)]
    assert sorted(conflicts(a)) == [
        ("DELETEROWEXISTS", "remote"),
        ("INSERTROWEXISTS", "remote"),
        ("INSERTROWEXISTS", "remote"),
        ("UPDATEROWEXISTS", "remote"),
        ("UPDATEROWMISSING", "remote"),
    ]
    assert [outcome for _, outcome in conflicts(b)] == ["local"] * 5
    own, other = conflicts(a, "local_row, remote_row")[0]
    assert json.loads(own) == {"id": "1", "name": "early", "n": "10"}
    assert json.loads(other) == {"id": "1", "name": "one", "n": "11"}
    status = pipeline.status()
    assert (status["conflicts"], status["way_back"]["conflicts"]) == (5, 5)


def test_writes_in_turn_are_no_conflict_and_their_versions_are_purged(pipeline):
    a, b = paired(pipeline)
    strait = pipeline.start_streaming()
    for number in range(6):
        (a, b)[number % 2].execute(f"UPDATE items SET n = {number}; DELETE FROM items WHERE id = 3")
        pipeline.wait_until_equal()

    def versions(database):
        name = database.value("SELECT tablename FROM pg_tables WHERE tablename ~ '^versions_'")
        return database.value(f"SELECT count(*) FROM {own_table(database, name)}")

    strait.wait_until(lambda: versions(a) + versions(b) == 0, "the purge")
    assert conflicts(a) == conflicts(b) == []


@pytest.mark.parametrize("pipeline", ["mariadb-mariadb"], indirect=True)
def test_ties_go_by_node_and_a_slow_clock_still_outranks_what_it_has_seen(pipeline):
    a, b = paired(pipeline)
    ahead = int(time.time()) + 3600
    for database, name in (b, "target"), (a, "source"):
        database.execute(f"SET timestamp = {ahead}; UPDATE items SET name = '{name}' WHERE id = 1")
    assert settled(pipeline)[0] == (1, "target", 10)

    a.execute(f"SET timestamp = {ahead + 3600}; UPDATE items SET name = 'fast' WHERE id = 2")
    settled(pipeline)
    b.execute("UPDATE items SET name = 'slow' WHERE id = 2")
    assert settled(pipeline)[1] == (2, "slow", 20)


@pytest.mark.parametrize("preferred", ["source", "target"])
def test_a_preferred_site_wins_conflicts_and_only_those(pipeline, preferred):
    a, b = paired(pipeline, ITEMS, "--prefer", preferred)
    first, second = (a, b) if preferred == "source" else (b, a)
    first.execute("UPDATE items SET name = 'preferred' WHERE id = 1")
    second.execute("UPDATE items SET name = 'later'")
    assert [name for _, name, _ in settled(pipeline)] == ["preferred", "later", "later"]

    second.execute("UPDATE items SET name = 'after' WHERE id = 1")
    assert settled(pipeline)[0] == (1, "after", 10)


@on_each_pair
def test_delta_columns_add_up_even_when_their_row_loses(pipeline):
    a, b = paired(pipeline, f"{ITEMS}, (4, 'four', NULL), (5, 'five', 5)", "--delta", "items.n")
    in_turn(
        (
            a,
            "UPDATE items SET n = n + 1, name = 'a' WHERE id = 1; DELETE FROM items WHERE id = 2;"
            "UPDATE items SET n = NULL WHERE id IN (3, 5); UPDATE items SET n = 4 WHERE id = 4",
        ),
        (b, "UPDATE items SET n = coalesce(n, 0) + 100, name = 'b' WHERE id < 5"),
    )

    assert settled(pipeline) == [
        (1, "b", 111),
        (2, "b", 120),
        (3, "b", 100),
        (4, "b", 104),
        (5, "five", None),
    ]


@pytest.mark.parametrize("column", ["items.name", "items.id", "items.missing", "n"])
def test_a_delta_that_cannot_add_up_is_refused(pipeline, column):
    pipeline.source.execute(ITEMS)
    assert_fails(pipeline.catch_up("--both-ways", "--delta", column, check=False), column[6:])


def test_the_winner_brings_the_large_values_that_it_did_not_change(pipeline):
    large = "(SELECT string_agg(md5(n::text || '{}'), '') FROM generate_series(1, 500) n)"
    a, b = paired(
        pipeline,
        "CREATE TABLE items (id int PRIMARY KEY, n int, body text);"
        f"INSERT INTO items VALUES (1, 0, {large.format('old')})",
    )
    before = a.value("SELECT body FROM items")
    a.execute(f"UPDATE items SET body = {large.format('new')}")
    b.execute("UPDATE items SET n = 1")

    assert settled(pipeline) == [(1, 1, before)]


@on_each_pair
def test_a_clash_of_unique_values_is_parked_until_it_is_mended(pipeline):
    a, b = paired(pipeline, EMAILS)
    a.execute("INSERT INTO items VALUES (3, 'same', 0), (5, 'fine', 0)")
    b.execute("INSERT INTO items VALUES (4, 'same', 0)")
    assert "1 change parked" in pipeline.catch_up().stderr

    assert conflicts(a) == conflicts(b) == [("REFUSED", "parked")]
    assert [id for id, *_ in ordered(b, "items")] == [1, 2, 4, 5]
    assert pipeline.status()["parked"] == pipeline.status()["way_back"]["parked"] == 1

    b.execute("UPDATE items SET email = 'other' WHERE id = 4")
    strait = pipeline.start()
    pipeline.wait_until_equal()
    strait.wait_until(lambda: pipeline.status()["parked"] == 0, "nothing parked")
    assert [outcome for _, outcome in conflicts(a) + conflicts(b)] == ["settled"] * 2


@on_each_pair
def test_unique_values_may_change_places(pipeline):
    a, _ = paired(pipeline, EMAILS)
    a.execute("""BEGIN; UPDATE items SET email = 'c' WHERE id = 1;
        UPDATE items SET email = 'a' WHERE id = 2; UPDATE items SET email = 'b' WHERE id = 1;
        COMMIT""")

    assert settled(pipeline) == [(1, "b", 0), (2, "a", 0)]


def test_a_parked_row_keeps_its_sums(pipeline):
    schema = "CREATE TABLE items (id int PRIMARY KEY, n int CHECK (n >= 0))"
    a, b = paired(pipeline, f"{schema}; INSERT INTO items VALUES (1, 10)", "--delta", "items.n")
    for database in a, b:
        database.execute("UPDATE items SET n = n - 7")
    pipeline.catch_up()
    assert ("REFUSED", "parked") in conflicts(a)

    a.execute("UPDATE items SET n = n + 100")
    strait = pipeline.start()
    strait.wait_until(lambda: ordered(a, "items") == ordered(b, "items") == [(1, 96)], "the sum")


def test_a_child_of_a_deleted_parent_ends_alike_on_both_sides(pipeline):
    a, b = paired(
        pipeline, f"{ITEMS}; CREATE TABLE child (id int PRIMARY KEY, item int REFERENCES items)"
    )
    a.execute("DELETE FROM items WHERE id = 1")
    b.execute("INSERT INTO child VALUES (1, 1)")

    assert settled(pipeline, "child") == [(1, 1)]


@pytest.mark.parametrize("pipeline", ["postgresql-postgresql", "postgresql-mariadb"], indirect=True)
@pytest.mark.parametrize(
    ("stage", "write"),
    [
        ("after_lock", "INSERT INTO items VALUES (7, 'b', 1)"),
        ("after_fence", "INSERT INTO items VALUES (7, 'b', 1)"),
        ("after_fence", "INSERT INTO items VALUES (7, 'b', 1); DELETE FROM items WHERE id = 7"),
        ("after_fence", "UPDATE items SET name = 'b' WHERE id = 1"),
    ],
)
def test_a_local_write_in_the_middle_of_judging_is_not_lost(pipeline, stage, write):
    a, b = paired(pipeline)
    a.execute("BEGIN; UPDATE items SET n = 0; INSERT INTO items VALUES (7, 'a', 0); COMMIT")
    strait = pipeline.start(failpoint=f"converge.{stage}:1:pause")
    strait.wait_until_paused()
    with ThreadPoolExecutor() as thread:
        written = thread.submit(b.execute, write)
        wait([written], 0.5)
        strait.resume()
        # MariaDB's lock covers the missing key too, so the insert comes second.
        is_refused = isinstance(written.exception(), pymysql.IntegrityError)
    pipeline.wait_for_phase("streaming")
    strait.stop()

    rows = {id: name for id, name, _ in settled(pipeline)}
    assert rows.get(7) == (
        "a" if "UPDATE" in write or is_refused else None if "DELETE" in write else "b"
    )
    assert rows[1] == ("b" if "UPDATE" in write else "one")


@on_each_pair
def test_two_changes_of_one_key_keep_both_rows(pipeline):
    a, b = paired(pipeline)
    a.execute("UPDATE items SET id = 8 WHERE id = 1")
    b.execute("UPDATE items SET id = 9 WHERE id = 1")

    assert [id for id, *_ in settled(pipeline)] == [2, 3, 8, 9]


@on_each_pair
def test_a_truncate_outranks_the_writes_that_had_not_seen_it(pipeline):
    a, b = paired(pipeline, f"{ITEMS}; CREATE TABLE notes (word varchar(9))")
    a.execute("TRUNCATE items; TRUNCATE notes; INSERT INTO items VALUES (1, 'again', 0)")
    b.execute("UPDATE items SET n = 0 WHERE id = 1; INSERT INTO items VALUES (4, 'lost', 0)")
    b.execute("INSERT INTO notes VALUES ('lost')")

    assert settled(pipeline) == [(1, "again", 0)]
    assert conflicts(a) == [("TRUNCATED", "local")] * 3
    b.execute("INSERT INTO items VALUES (4, 'kept', 0); INSERT INTO notes VALUES ('kept')")
    assert len(settled(pipeline)) == 2


@on_each_pair
def test_a_column_may_be_added_while_the_other_side_writes(pipeline):
    a, b = paired(pipeline)
    in_turn(
        (a, "ALTER TABLE items ADD c int DEFAULT 5; UPDATE items SET c = 6 WHERE id < 3"),
        (b, "UPDATE items SET n = 0 WHERE id > 1"),
    )

    assert settled(pipeline) == [(1, "one", 10, 6), (2, "two", 0, 5), (3, "three", 0, 5)]


def test_a_column_dropped_under_the_other_sides_writes_stops_until_a_reload(pipeline):
    a, b = paired(pipeline, f"{ITEMS}; CREATE TABLE other (id int PRIMARY KEY, n int)")
    a.execute("ALTER TABLE items DROP name")
    b.execute("UPDATE items SET name = 'b', n = 0; INSERT INTO other VALUES (1, 1)")
    assert_fails(pipeline.catch_up(check=False), "on the way back", "name")

    pipeline.run("resync", "items")
    a.execute("UPDATE items SET n = 11 WHERE id = 1")
    b.execute("UPDATE items SET n = 21 WHERE id = 2")
    assert settled(pipeline) == [(1, 11), (2, 21), (3, 30)]
    assert ordered(a, "other") == [(1, 1)]
    assert column_names(b, "items") == {"id", "n"}

    a.execute("ALTER TABLE items ALTER n TYPE int USING n + 1")
    assert_fails(pipeline.catch_up(check=False), "would undo this node's own writes")
    pipeline.catch_up("--reload", "*")
    b.execute("DELETE FROM items WHERE id > 1")
    assert settled(pipeline) == [(1, 12)]


@pytest.mark.parametrize(
    "others", ["", "; CREATE TABLE other (id int PRIMARY KEY)"], ids=["all", "one"]
)
def test_a_resync_forgets_what_was_parked_and_not_what_was_seen(pipeline, others):
    a, b = paired(pipeline, EMAILS + others, "--delta", "items.n")
    a.execute("TRUNCATE items")
    settled(pipeline)
    a.execute("INSERT INTO items VALUES (3, 'same', 0)")
    b.execute("INSERT INTO items VALUES (4, 'same', 0)")
    pipeline.catch_up()
    pipeline.run("resync", "items")
    b.execute("UPDATE items SET n = n + 5, email = 'free'")

    assert settled(pipeline) == settled(pipeline) == [(3, "free", 5)]
    assert ("REFUSED", "parked") not in conflicts(a) + conflicts(b)


@pytest.mark.parametrize("pipeline", ["postgresql-mariadb"], indirect=True)
def test_a_write_follows_the_part_of_a_transaction_that_ddl_has_committed(pipeline):
    a, b = paired(pipeline, f"{ITEMS}; CREATE TABLE other (id int PRIMARY KEY)")
    a.execute("TRUNCATE items; ALTER TABLE other ADD n int")
    pipeline.start(failpoint="apply.before_ddl").wait(check=False)
    b.execute("INSERT INTO items VALUES (7, 'after', 0)")

    assert settled(pipeline) == [(7, "after", 0)]


def test_the_rules_cannot_change_between_the_two_verdicts_on_a_conflict(pipeline):
    a, b = paired(pipeline)
    a.execute("UPDATE items SET name = 'a'")
    b.execute("UPDATE items SET name = 'b'")
    with b.session() as holder:
        holder.execute("BEGIN; SELECT FROM items FOR UPDATE")
        strait = pipeline.start()
        strait.wait_until(lambda: conflicts(a), "the source's verdict")
        strait.kill()

    assert_fails(pipeline.catch_up("--prefer", "source", check=False), "old ones")
    assert {name for _, name, _ in settled(pipeline)} == {"b"}
    assert_fails(pipeline.catch_up("--unfit", "nul=strip", check=False), "would come back")


def test_keyless_rows_that_both_sides_change_are_parked(pipeline):
    a, b = paired(pipeline, "CREATE TABLE items (id int, n int); INSERT INTO items VALUES (1, 1)")
    a.execute("INSERT INTO items VALUES (2, 2), (2, 2)")
    b.execute("UPDATE items SET n = 0")
    assert settled(pipeline) == [(1, 0), (2, 2), (2, 2)]

    a.execute("UPDATE items SET n = 5 WHERE id = 1")
    b.execute("UPDATE items SET n = 6 WHERE id = 1")
    pipeline.catch_up()
    assert conflicts(a) == conflicts(b) == [("REFUSED", "parked")]


@pytest.mark.parametrize("pipeline", ["postgresql-mysql", "postgresql-mariadb"], indirect=True)
def test_types_that_the_other_engine_lacks_find_their_way_back(pipeline):
    a, b = paired(
        pipeline,
        """CREATE TYPE mood AS ENUM ('glad', 'sad');
        CREATE TABLE items (id uuid, price numeric, n int, ok boolean, at timestamptz, doc jsonb,
          tags text[], m mood, PRIMARY KEY (id, price));
        INSERT INTO items VALUES (gen_random_uuid(), 1.5, 0, true, '2030-01-01 12:00+02',
          '{"a": 1}', '{x,y}', 'glad')""",
    )
    in_turn(
        (a, "UPDATE items SET n = 1"),
        (b, "UPDATE items SET ok = 0, at = '2031-01-01', doc = '[1]', tags = '{z}', m = 'sad'"),
    )
    pipeline.catch_up()

    pipeline.assert_equal()
    assert a.query("SELECT n, ok, doc, tags, m FROM items") == [(0, False, [1], ["z"], "sad")]

    b.execute("INSERT INTO items (id, price) VALUES (upper(uuid()), 1), ('no', 2)")
    b.execute("UPDATE items SET id = uuid() WHERE price = 2")
    pipeline.catch_up()
    assert a.value("SELECT count(*) FROM items") == 2
    assert conflicts(a).count(("REFUSED", "parked")) == 2


def test_tables_are_chosen_alike_in_both_directions(pipeline):
    a, b = pipeline.source, pipeline.target
    b.execute("CREATE TABLE own (id int PRIMARY KEY); INSERT INTO own VALUES (1)")
    schema = (
        f"{ITEMS}; CREATE TABLE later (id int PRIMARY KEY, n int); INSERT INTO later VALUES (1)"
    )
    paired(pipeline, schema, "--exclude", "public.later")
    pipeline.catch_up("--exclude", "")
    b.execute("INSERT INTO later VALUES (2); INSERT INTO own VALUES (2)")

    assert settled(pipeline, "later") == [(1, None), (2, None)]
    assert table_names(a) == {"items", "later"}


def test_remove_undoes_both_directions(pipeline):
    a, b = pipeline.source, pipeline.target
    for database in a, b:
        database.execute(ITEMS)
    before = catalog(a), catalog(b)
    pipeline.catch_up("--both-ways", "--existing-rows", "keep")
    assert_fails(pipeline.run("cutover", check=False), "both ways")
    pipeline.run("remove", "--yes")

    assert (catalog(a), catalog(b)) == before
    assert not list(pipeline.home.rglob("*.prm*"))


def test_what_cannot_go_both_ways_is_refused(pipeline, sqlite_target, new_pipeline, mysql_target):
    a = pipeline.source
    a.execute(
        f"{ITEMS}; CREATE TABLE child (id int PRIMARY KEY REFERENCES items ON DELETE CASCADE)"
    )

    assert_fails(new_pipeline(a, sqlite_target).catch_up("--both-ways", check=False), "no way back")
    assert_fails(new_pipeline(a, mysql_target).catch_up("--both-ways", check=False), "does not log")
    assert_fails(pipeline.catch_up("--prefer", "source", check=False), "--both-ways")
    pipeline.catch_up()
    assert_fails(pipeline.catch_up("--both-ways", check=False), "has run one way")
    pipeline.catch_up()


def warnings(a, b):
    report = run_strait("check", a.url, b.url, "--both-ways", "--existing-rows", "keep", "--json")
    findings = json.loads(report.stdout)["findings"]
    return " ".join(each["message"] for each in findings if each["severity"] == "warning")


def test_check_warns_of_sequences_keyless_tables_and_clocks(
    source, new_mysql_cluster, postgresql_target
):
    schema = "CREATE TABLE items (id serial PRIMARY KEY); CREATE TABLE notes (word text)"
    source.execute(schema)
    said = warnings(source, postgresql_target)
    assert "sequences of public.items.id" in said
    assert "a row of public.notes" in said
    assert "clock" not in said

    source.execute("ALTER SEQUENCE items_id_seq INCREMENT 2")
    postgresql_target.execute(f"{schema}; ALTER SEQUENCE items_id_seq INCREMENT 2 RESTART 2")
    assert "sequences" not in warnings(source, postgresql_target)

    cluster = new_mysql_cluster("mariadb", auto_increment_increment=2)
    slow = cluster.create_database()
    slow.execute(f"""CREATE TABLE items (id int AUTO_INCREMENT PRIMARY KEY);
        CREATE USER app; GRANT ALL ON {slow.name}.* TO app;
        GRANT REPLICATION SLAVE, BINLOG MONITOR ON *.* TO app;
        SET GLOBAL init_connect = 'SET timestamp = unix_timestamp() - 60'""")
    said = warnings(source, slow.as_user("app", None))
    assert "ahead of the target's" in said
    assert "sequences of public.items.id" in said
