"""Each file in examples/parameters runs, with only its login line changed."""

import re

import pytest

from harness import run_strait
from harness.strait import REPOSITORY

EXAMPLES = REPOSITORY / "examples/parameters"
SHOP = """
CREATE TABLE customers (id int PRIMARY KEY, name text, region text, card text);
CREATE TABLE orders (id int PRIMARY KEY, customer_id int, cents int);
CREATE TABLE tmp_import (id int);
"""
CHANGES = """
INSERT INTO customers VALUES (1, 'Ada', 'EU', '4111111111111001'), (2, 'Bo', 'US', NULL);
INSERT INTO orders VALUES (10, 1, 1250), (11, 2, -5), (12, 2, 300);
INSERT INTO tmp_import VALUES (1);
UPDATE orders SET cents = 1299 WHERE id = 10; DELETE FROM orders WHERE id = 12
"""
CHECKED = "ALTER TABLE orders ADD CHECK (cents > 0);"
ORDERS = "SELECT id || ' ' || cents FROM orders"

# What the target needs beside the shop's tables, a query on it, and the result.
JOBS = {
    "copy": ("", f"{ORDERS} UNION SELECT 'tmp' FROM tmp_import", ["10 1299", "11 -5"]),
    "mask": (
        "CREATE TABLE eu_customers (customer_no int PRIMARY KEY, name text, card text)",
        "SELECT concat_ws(' ', customer_no, name, card) FROM eu_customers",
        ["1 ADA ************1001"],
    ),
    "history": (
        """CREATE TABLE orders_history (id int, cents int, operation text, csn numeric,
          committed_at timestamptz NOT NULL)""",
        "SELECT concat_ws(' ', id, cents, operation) FROM orders_history WHERE id <> 11",
        ["10 1250 INSERT", "10 1299 SQL COMPUPDATE", "12 300 DELETE", "12 300 INSERT"],
    ),
    "lookup": (
        "CREATE TABLE sales (id int PRIMARY KEY, customer text, amount numeric(9, 2))",
        "SELECT concat_ws(' ', id, customer, amount) FROM sales",
        ["10 Ada 12.99", "11 Bo -0.05"],
    ),
    "discard": (CHECKED, ORDERS, ["10 1299"]),
    "exceptions": (
        CHECKED + "CREATE TABLE failed (id int, source_table text, operation text, error text)",
        "SELECT concat_ws(' ', id, source_table, operation) FROM failed",
        ["11 public.orders INSERT"],
    ),
    "range": ("", ORDERS, ["10 1299", "11 -5"]),
}


def install(groups, path):
    text = re.sub("(?m)^SOURCEDB .*", f"SOURCEDB {groups.source.url}", path.read_text())
    groups.write(path.stem, re.sub("(?m)^TARGETDB .*", f"TARGETDB {groups.target.url}", text))
    return path.stem


@pytest.mark.parametrize("job", JOBS)
def test_a_replicat(groups_between, job):
    groups = groups_between("postgresql-postgresql")
    tables, query, expected = JOBS[job]
    groups.source.execute(SHOP)
    groups.target.execute(SHOP + tables)
    install(groups, EXAMPLES / "ext.prm")
    groups.capture()
    groups.capture(CHANGES)

    for path in EXAMPLES.glob(f"{job}*.prm"):
        groups.apply(group=install(groups, path))

    assert sorted(row for (row,) in groups.target.query(query)) == expected


def test_defgen(groups):
    groups.source.execute(SHOP)
    install(groups, EXAMPLES / "defgen.prm")

    run_strait("defgen", groups.home / "dirprm/defgen.prm", "--home", groups.home)

    assert "table public.orders" in (groups.home / "dirdef/shop.def").read_text()


def test_there_is_no_other_example():
    assert {path.stem.rstrip("12") for path in EXAMPLES.glob("*.prm")} == {*JOBS, "ext", "defgen"}
