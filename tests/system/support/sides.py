"""Two databases with nothing replicating between them, for the tests of compare and repair."""

import json
import subprocess
from collections import Counter

from harness import Strait, postgres_program

EXIT_CODES = {"equal": 0, "different": 1, "incomplete": 2}


def series(count, values):
    """A query in both dialects, with a row of `values` for each n from 1 to `count`."""
    numbers = f"SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < {count}"
    return f"WITH RECURSIVE s (n) AS ({numbers}) SELECT {values} FROM s"


def execute(database, sql):
    """Runs SQL that writes binary as SQLite does: the type BLOB, and literals such as X'00'."""
    if database.engine == "postgresql":
        sql = sql.replace(" BLOB", " bytea").replace("X'", "'\\x")
    database.execute(sql)


def rows(database, table):
    return Counter(
        tuple(bytes(value) if isinstance(value, memoryview) else value for value in row)
        for row in database.query(f"SELECT * FROM {table}")
    )


def run_script(database, script):
    if database.engine == "postgresql":
        command = [postgres_program("psql"), "--no-psqlrc", "--set=ON_ERROR_STOP=1", database.url]
    else:
        command = ["sqlite3", "-bail", database.path]
    done = subprocess.run(command, input=script, text=True, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr + script


class Report(dict):
    """What --json printed."""

    def table(self, name):
        names = (name, f"public.{name}")
        [table] = [t for t in self["tables"] if (t["source"] or t["target"]) in names]
        return table

    def counts(self):
        """Missing, extra and changed rows of each table that has any."""
        return {
            t["source"].removeprefix("public."): (t["missing"], t["extra"], t["changed"])
            for t in self["tables"]
            if t["missing"] or t["extra"] or t["changed"]
        }


def report_of(strait, result):
    assert strait.wait(check=False).returncode == EXIT_CODES[result], f"{strait!r}{strait.stdout}"
    assert strait.stdout, strait
    report = Report(json.loads(strait.stdout))
    assert report["result"] == result
    return report


def assert_refused(strait, phrase):
    assert strait.wait(check=False).returncode == 2, strait
    assert phrase in strait.stderr, strait


class Sides:
    def __init__(self, source, target, results):
        self.source = source
        self.target = target
        self.results = results
        self.started = []

    def __iter__(self):
        return iter((self.source, self.target))

    def execute(self, sql=None, **by_engine):
        for database in self:
            execute(database, by_engine.get(database.engine, sql))

    def start(self, command, *flags, latency=0):
        arguments = [self.source.url, self.target.url, "--results", self.results]
        self.started.append(
            Strait(command, *arguments, "--latency", latency, *flags, stdin=subprocess.DEVNULL)
        )
        return self.started[-1]

    def run(self, command, *flags):
        return self.start(command, *flags).wait(check=False)

    def compare(self, *flags, result="different"):
        return report_of(self.start("compare", "--json", *flags), result)

    def repair(self, *flags, result="equal"):
        return report_of(self.start("repair", "--json", "--yes", *flags), result)

    def assert_same_rows(self, *tables):
        for table in tables:
            assert rows(self.target, table) == rows(self.source, table), table
