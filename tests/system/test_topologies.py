"""Each folder of examples/topologies runs, with only its addresses changed."""

import re

import pytest

from harness.strait import REPOSITORY
from support.hosts import ITEMS, add_items, item_ids, wait_for_items, wait_until_equal

EXAMPLES = REPOSITORY / "examples/topologies"
# The hosts that listen come first.
ORDER = {
    "one-to-one": ["db2", "db1"],
    "one-to-many": ["db2", "db3", "db1"],
    "many-to-one": ["db3", "db1", "db2"],
    "cascade": ["db3", "db2", "db1"],
    "target-initiated": ["db1", "db2"],
}


@pytest.fixture
def databases(source_cluster):
    made = {name: source_cluster.create_database() for name in ("db1", "db2", "db3")}
    for database in made.values():
        database.execute(ITEMS)
    yield made
    for database in made.values():
        source_cluster.drop_database(database)


@pytest.fixture
def set_up(databases, new_host):
    def set_up(topology):
        hosts = {name: new_host() for name in ORDER[topology]}
        tokens = {}

        def localize(text, host):
            text = re.sub(r"postgresql://strait@(db\d)/shop", lambda m: databases[m[1]].url, text)
            text = re.sub(
                r"(db\d), MGRPORT 7809", lambda m: f"127.0.0.1, MGRPORT {hosts[m[1]].port}", text
            )
            # Hosts that share a machine and a user would otherwise need no pairing.
            text = text.replace("PORT 7809\n", f"PORT {host.port}\nREQUIREPAIRING\n")
            return text.replace("LISTEN 0.0.0.0", "LISTEN 127.0.0.1")

        for name, host in hosts.items():
            folder = EXAMPLES / topology / name
            for file in [folder / "setup.oby", *folder.glob("dirprm/*")]:
                (host.home / file.relative_to(folder)).write_text(localize(file.read_text(), host))
            script = (folder / "setup.oby").read_text()
            for peer, grants in re.findall(r"pair join (db\d):7809 TOKEN(.*)", script):
                host.join(hosts[peer].port, tokens[peer, name], *grants.split())
            host.shell("OBEY setup.oby")
            for peer, grants in re.findall(r"pair invite (db\d)(.*)", script):
                tokens[name, peer] = host.invite(peer, *grants.split())
        return hosts

    return set_up


def test_every_example_is_here():
    assert {folder.name for folder in EXAMPLES.iterdir()} == set(ORDER)


@pytest.mark.parametrize(
    ("topology", "last"), [("one-to-one", "db2"), ("cascade", "db3"), ("target-initiated", "db2")]
)
def test_a_chain_carries_every_kind_of_change(set_up, databases, topology, last):
    hosts = set_up(topology)
    source, target = databases["db1"], databases[last]
    add_items(source, 1, 10)
    source.execute("TRUNCATE items")
    add_items(source, 5, 5000, "repeat('n', 300)")
    source.execute("UPDATE items SET name = NULL WHERE id < 9; DELETE FROM items WHERE id > 4000")

    wait_until_equal(source, target, "items")
    assert len(item_ids(target)) == 3996
    for host in hosts.values():
        assert set(host.states().values()) == {"RUNNING"}, host


def test_one_target_goes_on_while_another_is_down(set_up, databases):
    hosts = set_up("one-to-many")
    add_items(databases["db1"], 1)
    wait_for_items(databases["db2"], [1])

    hosts["db2"].kill("mgr")
    add_items(databases["db1"], 2, 3)
    wait_for_items(databases["db3"], [1, 2, 3])
    assert item_ids(databases["db2"]) == [1]
    assert "Trying again" in hosts["db1"].shell("SEND p1 STATUS")

    hosts["db2"].shell("START MANAGER")
    wait_for_items(databases["db2"], [1, 2, 3])


def test_two_sources_fill_one_table(set_up, databases):
    set_up("many-to-one")
    add_items(databases["db1"], 1, 100)
    add_items(databases["db2"], 101, 200)
    databases["db1"].execute("DELETE FROM items WHERE id = 1")

    wait_for_items(databases["db3"], range(2, 201))


def test_an_alias_starts_stops_and_revives_its_passive_group(set_up, databases):
    hosts = set_up("target-initiated")
    source, target = hosts["db1"], hosts["db2"]

    for number, (host, victim) in enumerate([(source, "p1"), (source, "mgr")], 1):
        host.kill(victim)
        host.shell("START MANAGER")
        add_items(databases["db1"], number)
        wait_for_items(databases["db2"], range(1, number + 1))

    target.shell("STOP a1")
    assert source.states()["p1"] == "STOPPED"
    add_items(databases["db1"], 3)
    target.shell("START a1")
    wait_for_items(databases["db2"], [1, 2, 3])
