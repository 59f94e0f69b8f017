"""What the writer of the stored samples and their tests both know of each scene."""

from contextlib import contextmanager

from harness import SqliteDatabase
from harness.odbc import OdbcSqlite
from support.modules import SCRIPTED
from support.streams import Folder

ITEMS = "CREATE TABLE items (id int PRIMARY KEY, name varchar(40))"
LONG_NOTE = "a note that is long enough to be compressed; " * 10
PASSWORD = "a password of the samples"
SHAPES = "SELECT nspname || '.shapes' FROM pg_namespace WHERE nspname ~ '^_strait_'"
SPREAD_IDS = range(1000, 4000, 100)
ORACLE_OBJECT = 20_000
TOKEN_FILE = "token.txt"


class Script:
    """The scripted module, on the files in a scene's folder."""

    def __init__(self, root):
        self.url = f"module://{SCRIPTED}?folder={root}/script"


def target_in(root, kind):
    """For the kinds that need no server."""
    if kind == "file":
        return Folder(root / "out", {"format": "jsonl"})
    return {"sqlite": SqliteDatabase, "odbc": OdbcSqlite}[kind](root / "target.db")


def saved_files(pipeline, pattern):
    """Runs until the source has saved its open transactions, and the trail refers to that."""
    strait = pipeline.start()
    strait.wait_until(lambda: list(pipeline.home.glob(f"dirchk/source/{pattern}")), "the file")
    strait.stop()
    pipeline.catch_up()
    return sorted(pipeline.home.glob(f"dirchk/source/{pattern}"))


@contextmanager
def prepared_xa(pipeline, name):
    """Gives the files that hold an insert of that name, which commits afterwards."""
    pipeline.source.execute(ITEMS)
    pipeline.catch_up()
    pipeline.source.execute(
        f"XA START 'x'; INSERT INTO items VALUES (1, '{name}'); XA END 'x'; XA PREPARE 'x'"
    )
    try:
        yield saved_files(pipeline, "?" * 16)
    finally:
        pipeline.source.execute("XA COMMIT 'x'")


@contextmanager
def open_on_oracle(pipeline, name):
    """Likewise. The server must be fresh, as the files have the table's number."""
    oracle = pipeline.source = pipeline.source.with_options(recovery_seconds=1)
    # Each large object takes one number.
    oracle.inner.execute(
        f"DO $$ BEGIN WHILE lo_create(0) < {ORACLE_OBJECT - 1} LOOP END LOOP; END $$"
    )
    oracle.execute(ITEMS)
    assert oracle.value("SELECT 'items'::regclass::oid") == ORACLE_OBJECT
    pipeline.catch_up()
    with oracle.session() as session:
        session.execute(f"BEGIN; INSERT INTO items VALUES (1, '{name}')")
        oracle.switch_log()
        yield saved_files(pipeline, "open-transactions-*")
        session.execute("COMMIT")
