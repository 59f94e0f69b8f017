"""Databases that all take writes: pairs under `--both-ways`, and meshes that run from files."""

import json
import random
from collections import Counter
from contextlib import suppress

import psycopg2
import pymysql

from harness import Strait, differences, wait_until
from support.bank import Repeating
from support.groups import ordered

ITEMS = """CREATE TABLE items (id int PRIMARY KEY, name varchar(20), n bigint);
INSERT INTO items VALUES (1, 'one', 10), (2, 'two', 20), (3, 'three', 30)"""
SHOP = """CREATE TABLE items (id int PRIMARY KEY, name varchar(20), n bigint);
CREATE TABLE totals (id int PRIMARY KEY, name varchar(20), n decimal(12, 2))"""
KEYS = 300
TOTALS = 20


def own_table(database, name):
    return f"_strait.{name}" if database.engine == "postgresql" else f"_strait_{name}"


def conflicts(database, columns="kind, outcome"):
    table = own_table(database, "conflicts")
    return [
        tuple(row) for row in database.query(f"SELECT {columns} FROM {table} ORDER BY noted_at")
    ]


def paired(pipeline, schema=ITEMS, *flags):
    pipeline.source.execute(schema)
    pipeline.catch_up("--both-ways", *flags)
    return pipeline.source, pipeline.target


def settled(pipeline, table="items"):
    """Catches both directions up, and returns the rows that both sides then have."""
    pipeline.catch_up()
    pipeline.assert_equal()
    return ordered(pipeline.source, table)


def kinds_since(home, trail, csn=0):
    """Counts the records of a trail from a CSN on, and gives the last CSN."""
    dump = Strait("logdump", home / trail, "--json", "--from-csn", csn).wait().stdout
    records = [json.loads(line) for line in dump.splitlines()]
    last = max((record.get("csn", 0) for record in records), default=csn)
    return Counter(record["kind"] for record in records), last


class Writer(Repeating):
    """Changes random rows of SHOP on one node, and knows what it has added to the totals."""

    def __init__(self, database, seed):
        super().__init__(self.write, pause=0.004)
        self.database = database
        self.rng = random.Random(seed)
        self.added = 0

    def statement(self):
        key, other, n = (self.rng.randrange(KEYS) for _ in range(3))
        name = f"{self.database.port} {other}"
        return self.rng.choice(
            [
                f"INSERT INTO items VALUES ({key}, '{name}', {n})",
                f"INSERT INTO items VALUES ({key}, '{name}', NULL)",
                f"UPDATE items SET name = '{name}' WHERE id BETWEEN {key} AND {key + 5}",
                f"UPDATE items SET n = n + {n} WHERE id BETWEEN {key} AND {key + 5}",
                f"UPDATE items SET n = NULL WHERE id = {key}",
                f"UPDATE items SET id = {other} WHERE id = {key}",
                f"DELETE FROM items WHERE id = {key}",
            ]
        )

    def write(self):
        amount = self.rng.randint(-50, 100)
        total = (
            f"UPDATE totals SET n = n + {amount}, name = '{amount}' WHERE id = {amount % TOTALS}"
        )
        statements = [self.statement() for _ in range(self.rng.randint(1, 3))]
        with suppress(psycopg2.IntegrityError, pymysql.IntegrityError):
            self.database.execute(f"BEGIN; {'; '.join(statements)}; {total}; COMMIT")
            self.added += amount


def open_totals(database):
    rows = ", ".join(f"({id}, '', 0)" for id in range(TOTALS))
    database.execute(f"INSERT INTO totals VALUES {rows}")


def wait_until_identical(databases, host, timeout=60):
    def unlike():
        try:
            return [found for other in databases[1:] for found in differences(databases[0], other)]
        except (psycopg2.ProgrammingError, pymysql.ProgrammingError) as renamed:
            return [renamed]

    try:
        wait_until(lambda: not unlike(), "identical nodes", timeout, 0.2)
    except TimeoutError:
        raise AssertionError(f"{unlike()}\n{host!r}") from None


class Mesh:
    """One home with an Extract for each node, and a Replicat for each of a node's peers."""

    def __init__(self, host, databases, options="", lines="", urls=None):
        self.host = host
        self.databases = dict(zip("abc", databases, strict=False))
        self.groups = []
        for name, database in self.databases.items():
            self.add(
                f"e{name}",
                f"EXTRACT e{name}\nSOURCEDB {database.url}\nEXTTRAIL dirdat/{name}a\nNODE {name}\n"
                "DDL INCLUDE MAPPED\nGETTRUNCATES\nTABLE *.*;",
                f"ADD EXTRACT e{name}, TRANLOG, BEGIN NOW",
            )
        for name, database in self.databases.items():
            peers = [peer for peer in self.databases if peer != name]
            for peer in peers:
                url = (urls or {}).get(peer + name, database.url)
                self.add(
                    peer + name,
                    f"REPLICAT {peer}{name}\nTARGETDB {url}\n"
                    f"NODE {name}, PEERS ({', '.join(peers)}), LOCALTRAIL dirdat/{name}a{options}\n"
                    f"{lines}\nGETTRUNCATES\nMAP *.*, TARGET *;",
                    f"ADD REPLICAT {peer}{name}, EXTTRAIL dirdat/{peer}a",
                )
        host.shell("START MANAGER", "START ER *")

    def add(self, group, text, command):
        self.host.write(group, text)
        self.host.shell(command)
        self.groups.append(group)

    def wait_until_identical(self):
        """A row from each node, which comes behind all its others, rules out a passing likeness."""
        for database in self.databases.values():
            key = random.randrange(10**6, 10**9)
            database.execute(f"INSERT INTO items VALUES ({key}, 'last', 0)")
        wait_until_identical(list(self.databases.values()), self.host)
