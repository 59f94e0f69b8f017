"""Nodes take conflicting writes through kills and cut links, and all end identical.

$STRAIT_SEED picks the workload and the faults. $STRAIT_KILLS raises their number.
"""

import os
import random
import time
from contextlib import ExitStack
from dataclasses import replace

import pytest

from support.groups import ordered
from support.hosts import RESTARTING
from support.nodes import SHOP, Mesh, Writer, conflicts, kinds_since, open_totals

SEED = int(os.environ.get("STRAIT_SEED", "1"))
FAULTS = max(int(os.environ.get("STRAIT_KILLS", "1")) // 8, 12)
DELTAS = "DELTACOLS totals (n), items (n)"
IDLE = {"begin", "heartbeat", "commit", "progress"}


@pytest.fixture
def rng(request):
    print(f"STRAIT_SEED={SEED}")
    return random.Random(f"{SEED} {request.node.name}")


@pytest.fixture
def three(source, new_mysql_database, postgresql_target):
    databases = [source, new_mysql_database("mariadb", "target"), postgresql_target]
    for database in databases:
        database.execute(SHOP)
    return databases


def write_through(faults, databases, rng):
    """Returns what was added to the totals."""
    with ExitStack() as running:
        writers = [running.enter_context(Writer(each, rng.random())) for each in databases]
        for _ in range(FAULTS):
            time.sleep(rng.uniform(0.2, 0.9))
            rng.choice(faults)()
    return sum(writer.added for writer in writers)


def cutting(wire, rng):
    def cut():
        wire.cut()
        time.sleep(rng.random())
        wire.restore()

    return cut


def assert_goes_quiet(home, trails):
    time.sleep(1.5)
    ends = [kinds_since(home, trail)[1] for trail in trails]
    time.sleep(2.5)
    for trail, end in zip(trails, ends, strict=True):
        kinds, _ = kinds_since(home, trail, end + 1)
        assert kinds.keys() <= IDLE, trail
        assert kinds["begin"] == kinds["heartbeat"] > kinds["progress"] / 20, trail


@pytest.mark.parametrize(
    ("pair", "flags"),
    [
        ("postgresql-postgresql", ()),
        ("postgresql-mysql", ("--prefer", "target")),
        ("mariadb-postgresql", ()),
        ("mysql-mariadb", ()),
    ],
    ids=lambda value: value if isinstance(value, str) else "_".join(value)[2:] or "latest",
)
def test_two_nodes_converge(pipeline_between, new_wire, pair, flags, rng):
    pipeline = pipeline_between(pair)
    databases = [pipeline.source, pipeline.target]
    wire = new_wire(pipeline.target.port)
    pipeline.target = replace(pipeline.target, port=wire.port)
    databases[0].execute(SHOP)
    open_totals(databases[0])
    pipeline.start_streaming(
        "--both-ways", "--delta", "totals.n,items.n", "--trail-file-size", "64KB", *flags
    )

    def kill():
        assert pipeline.started[-1].returncode is None, pipeline.started[-1]
        pipeline.started[-1].kill()
        pipeline.start("--trail-file-size", "64KB")

    added = write_through([kill, cutting(wire, rng)], databases, rng)
    pipeline.started[-1].kill()
    pipeline.catch_up()

    pipeline.assert_equal()
    assert databases[0].value("SELECT sum(n) FROM totals") == added
    assert all(len(conflicts(each)) > 10 for each in databases)
    assert pipeline.status()["parked"] == 0
    pipeline.start_streaming()
    assert_goes_quiet(pipeline.home, ["dirdat/aa", "back/dirdat/aa"])


@pytest.mark.parametrize("options", ["", ", PREFER b"], ids=["latest", "preferred"])
def test_three_nodes_converge(three, new_host, new_wire, options, rng):
    host = new_host(RESTARTING)
    wires = [new_wire(three[1].port), new_wire(three[0].port)]
    urls = {
        "ab": replace(three[1], port=wires[0].port).url,
        "ca": replace(three[0], port=wires[1].port).url,
    }
    mesh = Mesh(host, three, options, DELTAS, urls)
    open_totals(three[0])
    mesh.wait_until_identical()

    def kill():
        host.kill(rng.choice(mesh.groups))

    added = write_through([kill, kill, *(cutting(wire, rng) for wire in wires)], three, rng)
    mesh.wait_until_identical()

    assert three[0].value("SELECT sum(n) FROM totals") == added
    assert all(len(conflicts(each)) > 10 for each in three)
    assert "ABEND" not in host.events.replace("ABENDED", "")
    assert_goes_quiet(host.home, [f"dirdat/{name}a" for name in "abc"])


def test_changes_may_overtake_their_causes_unless_they_need_them(three, new_host):
    a, b, c = three
    host = new_host()
    mesh = Mesh(host, three, lines="DELTACOLS totals (n)")
    mesh.wait_until_identical()

    def arrives(database, table, row):
        host.wait_until(lambda: row in ordered(database, table), f"{row} in {table}")

    host.shell("STOP ac")
    a.execute("INSERT INTO items VALUES (1, 'a', 1)")
    arrives(b, "items", (1, "a", 1))
    b.execute("UPDATE items SET n = 2 WHERE id = 1")
    arrives(c, "items", (1, "a", 2))

    a.execute("INSERT INTO totals VALUES (1, 'a', 100)")
    arrives(b, "totals", (1, "a", 100))
    b.execute("UPDATE totals SET n = n + 1")
    host.wait_for_event("waiting for changes of the node a")
    assert ordered(c, "totals") == []
    host.shell("START ac")
    mesh.wait_until_identical()

    assert ordered(c, "totals") == [(1, "a", 101)]
    assert ordered(c, "items")[0] == (1, "a", 2)
    assert [conflicts(each) for each in three] == [[], [], []]


def test_schema_changes_and_truncates_reach_each_node_once(three, new_host):
    a, b, c = three
    mesh = Mesh(new_host(), three)
    a.execute("CREATE TABLE fresh (id int PRIMARY KEY); INSERT INTO fresh VALUES (1)")
    mesh.wait_until_identical()
    c.execute("ALTER TABLE fresh ADD v int DEFAULT 2; TRUNCATE totals")
    mesh.wait_until_identical()
    b.execute("ALTER TABLE fresh RENAME TO kept; UPDATE kept SET v = v + 1")
    mesh.wait_until_identical()

    assert ordered(c, "kept") == [(1, 3)]


def test_a_trail_that_comes_by_a_second_path_is_refused(three, new_host):
    host = new_host()
    mesh = Mesh(host, three[::2], lines=DELTAS)
    mesh.wait_until_identical()
    text = (host.home / "dirprm" / "ab.prm").read_text()
    mesh.add(
        "twice",
        text.replace("REPLICAT ab", "REPLICAT twice"),
        "ADD REPLICAT twice, EXTTRAIL dirdat/aa",
    )
    host.shell("START twice", check=False)
    host.wait_for_event("another Replicat applies the changes of a")

    host.shell("STOP ER *", check=False)
    three[0].execute("UPDATE items SET name = 'a'")
    three[2].execute("UPDATE items SET name = 'b'")
    host.shell("START ea", "START eb", "START ab", "START ba")
    mesh.wait_until_identical()
    stats = " ".join(host.shell("STATS ab, TOTAL").split())
    assert "Total CDR conflicts 2.00 Total CDR resolutions succeeded 2.00" in stats
