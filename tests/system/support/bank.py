"""A bank whose books balance after every transaction, and after no part of one."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg2
import pymysql

from harness import wait_until

ACCOUNTS = 2000

# The ledger has no key and many equal rows, so a change applied twice stays visible.
SCHEMA = f"""
CREATE TABLE accounts (id integer PRIMARY KEY, balance bigint NOT NULL);
CREATE TABLE ledger (payer integer, payee integer, cents integer, settled boolean);
INSERT INTO accounts SELECT n, 0 FROM generate_series(1, {ACCOUNTS}) n;

CREATE FUNCTION move(payer integer, payee integer, cents integer) RETURNS void LANGUAGE sql AS $$
  UPDATE accounts SET balance = balance - cents WHERE id = payer;
  UPDATE accounts SET balance = balance + cents WHERE id = payee;
$$;

CREATE FUNCTION pay(payer integer, payee integer, cents integer, times integer) RETURNS void
LANGUAGE sql AS $$
  SELECT move(payer, payee, cents * times);
  INSERT INTO ledger SELECT payer, payee, cents, false FROM generate_series(1, times);
$$;

SELECT pay(n, n + 1, 5, 20) FROM generate_series(1, {ACCOUNTS // 2}) n;
"""

MYSQL_SCHEMA = f"""
CREATE TABLE accounts (id integer PRIMARY KEY, balance bigint NOT NULL);
CREATE TABLE ledger (payer integer, payee integer, cents integer, settled boolean, KEY (payer));
INSERT INTO accounts VALUES {", ".join(f"({n}, 0)" for n in range(1, ACCOUNTS + 1))};
INSERT INTO ledger SELECT a.id, a.id + 1, 5, false FROM accounts a, accounts b
WHERE a.id <= {ACCOUNTS // 2} AND b.id <= 20;
UPDATE accounts SET balance = if(id = 1, -100, 100) WHERE id IN (1, {ACCOUNTS // 2 + 1});
"""

ONE_ENTRY = "ctid = (SELECT ctid FROM ledger WHERE payer = %s LIMIT 1 FOR UPDATE)"
SETTLE = f"UPDATE ledger SET settled = NOT settled WHERE {ONE_ENTRY}"
REFUND = f"""
WITH entry AS (DELETE FROM ledger WHERE {ONE_ENTRY} RETURNING *)
SELECT move(payee, payer, cents) FROM entry
"""

# One statement, so one snapshot. The second sum ties the ledger to the balances.
IMBALANCE = """
SELECT sum(balance), sum(balance * id) - (SELECT sum(cents * (payee - payer)) FROM ledger), count(*)
FROM accounts
"""


class Repeating:
    """Repeats `step` on a thread for as long as a `with` block lasts, which gets its failure."""

    def __init__(self, step, pause):
        self._step = step
        self._pause = pause
        self._steps = 0
        self._done = threading.Event()
        self._thread = ThreadPoolExecutor(max_workers=1)

    def __enter__(self):
        self._result = self._thread.submit(self._repeat)
        return self

    def __exit__(self, *_):
        self._done.set()
        self._thread.shutdown()
        self._result.result()

    def wait_for_steps(self, count):
        goal = self._steps + count
        wait_until(lambda: self._steps >= goal or self._result.done(), f"{count} more steps")

    def _repeat(self):
        while not self._done.wait(self._pause):
            try:
                self._step()
                self._steps += 1
            except (psycopg2.OperationalError, pymysql.OperationalError, pymysql.InterfaceError):
                pass  # The server is down, or chose us as the victim of a deadlock.


def open_bank(source, creates_tables=True):
    if source.engine == "mysql":
        source.execute(MYSQL_SCHEMA)
        return
    source.execute(SCHEMA if creates_tables else SCHEMA[SCHEMA.index("INSERT") :])
    source.execute(f"ALTER DATABASE {source.name} SET deadlock_timeout = '20ms'")
    # Small enough that the server streams a payroll before it commits.
    source.execute(f"ALTER DATABASE {source.name} SET logical_decoding_work_mem = '64kB'")


def do_mysql_business(session, kind, payer, payee, times):
    move = "UPDATE accounts SET balance = balance + %s WHERE id = %s"
    session.execute("BEGIN")
    if kind == "settle":
        session.execute("UPDATE ledger SET settled = NOT settled WHERE payer = %s LIMIT 1", [payer])
        times = 0
    elif kind == "refund":
        entry = "FROM ledger WHERE payer = %s AND payee = %s + 1 AND cents = 5 LIMIT 1"
        payee, times = payer + 1, -session.execute(f"DELETE {entry}", [payer, payer])
    else:
        session.executemany(
            "INSERT INTO ledger VALUES (%s, %s, %s, %s)", [(payer, payee, 5, 0)] * times
        )
    session.executemany(move, [(-5 * times, payer), (5 * times, payee)])
    session.execute("ROLLBACK" if kind == "abort" else "COMMIT")


def do_business(session, rng, is_full=False):
    """A ledger that is full gets about as many entries as it loses."""
    payer, payee = rng.sample(range(1, ACCOUNTS + 1), 2)
    kind = rng.choices(["pay", "payroll", "settle", "refund", "abort"], [88, 1, 3, 3, 5])[0]
    if isinstance(session, pymysql.cursors.Cursor):
        do_mysql_business(session, kind, payer, payee, 800 if kind == "payroll" else 2)
    elif kind == "settle":
        session.execute(SETTLE, [payer])
    elif kind == "refund":
        session.execute(REFUND, [payer])
    else:
        times = 800 if kind == "payroll" else rng.randint(1, 3)
        if is_full and kind == "pay" and rng.random() > 0.02:
            times = 0
        session.execute("BEGIN; SELECT pay(%s, %s, %s, %s)", [payer, payee, 5, times])
        aborts = kind == "abort" or (is_full and kind == "payroll")
        session.execute("ROLLBACK" if aborts else "COMMIT")


@contextmanager
def tellers(source, seed, pause=0.04, is_full=lambda: False):
    """Keeps two sessions busy, across restarts of the server."""

    def teller(name):
        rng = random.Random(f"{seed} {name}")

        def shift():
            with source.session() as session:
                for _ in range(10):
                    do_business(session, rng, is_full())

        return Repeating(shift, pause)

    with teller("first") as first, teller("second"):
        first.wait_for_steps(1)
        yield first


@contextmanager
def auditor(target, pause=0.03):
    """Requires that every read of the target finds the books balanced."""

    def audit():
        found = target.query(IMBALANCE)
        assert found == [(0, 0, ACCOUNTS)], f"the target showed unbalanced books: {found}"

    with Repeating(audit, pause) as audits:
        yield
        audits.wait_for_steps(2)
