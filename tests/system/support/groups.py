"""Extracts and Replicats that run from files, as `strait run` has them."""

import json

from harness import Strait, run_strait


def ordered(database, table, columns="*"):
    return [tuple(row) for row in database.query(f"SELECT {columns} FROM {table} ORDER BY 1, 2")]


def discards_in(path, *kinds):
    lines = map(json.loads, path.read_text().splitlines()) if path.exists() else ()
    return [line for line in lines if line["kind"] in (kinds or ("change", "transaction"))]


class Groups:
    """Group `ext` writes the trail dirdat/ea, which the Replicats read."""

    def __init__(self, source, target, home):
        self.source = source
        self.target = target
        self.home = home
        self.started = []
        (home / "dirprm").mkdir(parents=True)

    def write(self, group, text):
        (self.home / "dirprm" / f"{group}.prm").write_text(text + "\n")

    def create(self, tables, *, target=None, extract="GETTRUNCATES\nTABLE *.*;"):
        """Makes the tables on both sides, and has capture start from here."""
        self.source.execute(tables)
        self.target.execute(tables if target is None else target)
        self.write_extract(extract)
        self.capture()

    def write_extract(self, statements):
        login = f"SOURCEDB {self.source.url}"
        self.write("ext", f"EXTRACT ext\n{login}\nEXTTRAIL dirdat/ea\n{statements}")

    def start(self, group, *flags, **options):
        self.started.append(Strait("run", group, "--home", self.home, *flags, **options))
        return self.started[-1]

    def run(self, *arguments):
        return run_strait(*arguments, "--home", self.home)

    def capture(self, *transactions, check=True):
        for transaction in transactions:
            self.source.execute(f"BEGIN; {transaction}; COMMIT")
        return self.start("ext", "--until-caught-up").wait(check=check)

    def write_replicat(self, statements, group="rep"):
        self.write(group, f"REPLICAT {group}\nTARGETDB {self.target.url}\n{statements}")

    def apply(self, statements=None, *, group="rep", trail="dirdat/ea", check=True, **options):
        if statements is not None:
            self.write_replicat(statements, group)
        return self.start(group, "--trail", trail, "--until-caught-up", **options).wait(check=check)

    def abends(self, statements, *phrases):
        strait = self.apply(statements, check=False)
        assert strait.returncode == 1, strait
        assert all(phrase in strait.stderr for phrase in phrases), strait

    def replay(self, **options):
        strait = run_strait("replay", "rep", "--home", self.home, "--json", check=False, **options)
        assert strait.stdout or "failpoint" in options, strait
        return strait.returncode, json.loads(strait.stdout or "{}")

    def rows(self, table, columns="*"):
        return ordered(self.target, table, columns)

    def ids(self, table):
        return [id for (id,) in self.target.query(f"SELECT id FROM {table} ORDER BY 1")]

    def discards(self, *kinds, group="rep"):
        return discards_in(self.home / "dirrpt" / f"{group}.dsc", *kinds)
