"""`strait logdump` on the trail of a real pipeline."""

import json
import shutil

import pytest

from harness import Pipeline, SqliteDatabase, run_strait
from support.operating import assert_fails, flip_bit, trail_files

TRANSACTIONS = [
    r"INSERT INTO orders VALUES (1, E'private\n', '\x00ff'), (2, NULL, NULL)",
    "UPDATE orders SET id = 3 WHERE id = 2; INSERT INTO visits VALUES (7)",
    "DELETE FROM orders WHERE id = 1",
    "TRUNCATE orders, visits",
]
CHANGES = "--kinds", "insert,update,delete,truncate"


@pytest.fixture(scope="module")
def captured(source_cluster, tmp_path_factory):
    """A stopped pipeline whose trail holds TRANSACTIONS, and their ids."""
    folder = tmp_path_factory.mktemp("logdump")
    source = source_cluster.create_database()
    source.execute("CREATE TABLE orders (id int PRIMARY KEY, note text, photo bytea)")
    source.execute("CREATE TABLE visits (n int)")
    with Pipeline(source, SqliteDatabase(folder / "target.db"), folder / "home") as pipeline:
        pipeline.catch_up()
        pipeline.ids = [source.value(f"{sql}; SELECT txid_current()") for sql in TRANSACTIONS]
        pipeline.catch_up()
    source_cluster.drop_database(source)
    return pipeline


def records(pipeline, *flags):
    lines = pipeline.run("logdump", "--json", *flags).stdout.splitlines()
    return [json.loads(line) for line in lines]


def kinds(pipeline, *flags):
    return " ".join(record["kind"] for record in records(pipeline, *flags))


def test_the_list_shows_row_values_only_on_request(captured):
    for flags in [], ["--json"]:
        listing = captured.run("logdump", *flags).stdout
        assert "public.orders" in listing
        assert "private" not in listing
    assert r'"note":"private\n"' in captured.run("logdump", "--values").stdout

    first, second, update, _, delete, truncate = records(captured, "--values", *CHANGES)

    assert first["after"] == {"id": "1", "note": "private\n", "photo": r"\x00ff"}
    assert second["after"] == {"id": "2", "note": None, "photo": None}
    assert (update["before"], update["after"]["id"]) == ({"id": "2"}, "3")
    assert delete["before"] == {"id": "1"}
    assert truncate["tables"] == ["public.orders", "public.visits"]


def test_filters_combine(captured):
    _, _, update, _, delete, _ = records(captured, *CHANGES)
    csns = "--from-csn", update["csn"], "--to-csn", delete["csn"]

    assert kinds(captured, "--transaction", captured.ids[2]) == "begin delete commit"
    assert kinds(captured, *CHANGES, "--tables", "vis*") == "insert truncate"
    assert kinds(captured, *CHANGES, *csns) == "update insert delete"
    assert kinds(captured, *CHANGES, *csns, "--tables", "public.orders") == "update delete"
    assert kinds(captured, *CHANGES, "--limit", 3) == "insert insert update"


def test_counts_are_by_kind_and_table(captured):
    [report] = records(captured, "--count", *CHANGES)

    assert report == {
        "records": 6,
        "kinds": {"insert": 3, "update": 1, "delete": 1, "truncate": 1},
        "tables": {
            "public.orders": {"insert": 2, "update": 1, "delete": 1, "truncate": 1},
            "public.visits": {"insert": 1, "truncate": 1},
        },
    }
    text = captured.run("logdump", "--count", *CHANGES).stdout
    assert "public.visits: insert 1, truncate 1" in text


def test_verify_names_the_damaged_block_of_a_copied_file(captured, tmp_path):
    copy = tmp_path / "copy"
    shutil.copy(trail_files(captured)[0], copy)
    [report] = records(captured, "--verify")
    assert report["verified"]
    assert report["records"] == len(records(captured))
    assert "intact" in run_strait("logdump", copy, "--verify").stdout

    flip_bit(copy, copy.read_bytes().index(b"private"))

    place = f"{copy} at offset {records(captured, *CHANGES)[0]['offset']}"
    for flags in ["--verify"], ["--count"], []:
        assert_fails(run_strait("logdump", copy, *flags, check=False), place)
    report = json.loads(run_strait("logdump", copy, "--verify", "--json", check=False).stdout)
    assert not report["verified"]


def test_options_that_would_be_ignored_are_refused(captured):
    for flags, phrase in [
        (["--kinds", "upsert"], "insert, update"),
        (["--verify", "--tables", "orders"], "--verify"),
        (["--count", "--values"], "--values"),
        (["--from-csn", 2, "--to-csn", 1], "CSN"),
    ]:
        assert_fails(captured.run("logdump", *flags, check=False), phrase)
