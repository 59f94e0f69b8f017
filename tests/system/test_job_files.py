"""The reports and out-of-sync files of verification jobs."""

import random
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import SqliteDatabase, assert_equal, run_strait
from harness.strait import REPOSITORY
from harness.verification import direct, job
from support.jobs import DRIFT, ITEMS, NO_DELAY
from support.operating import assert_fails

AWKWARD = [
    "</value><row op='delete'/>",
    "]]> &amp; &x; \"quoted\" 'too'",
    "line\r\nbreaks\rand\ttabs\n",
    "  padded  ",
    "",
    "control \x01\x1b[31m",
    "\uffff é 😀",
    None,
]


@pytest.fixture
def drifted(tmp_path, server):
    source, target = (SqliteDatabase(tmp_path / name) for name in ("a.db", "b.db"))
    source.execute(ITEMS)
    target.execute(ITEMS + DRIFT)
    server.start().load(direct("a", source), direct("b", target), NO_DELAY, job())
    return server


def files_of(server, run):
    reports = server.home / "veridata/reports"
    return {
        str(f.relative_to(folder))
        for folder in reports.glob(f"*/{run:08}")
        for f in folder.rglob("*")
        if f.is_file()
    }


def test_a_script_resynchronises_from_the_chunks_alone(source, postgresql_target, server):
    target = postgresql_target
    for database in source, target:
        database.execute(
            'CREATE TABLE t (id int, "a <b>%" text, raw bytea, at timestamptz, n numeric,'
            " ok boolean, PRIMARY KEY (id)); CREATE TABLE bag (note text, n int)"
        )
    for id, text in enumerate(AWKWARD * 3):
        raw = None if text is None else text.encode() + b"\0\xff"
        source.execute("INSERT INTO t VALUES (%s, %s, %s, now(), 1.50, true)", id, text, raw)
        source.execute("INSERT INTO bag VALUES (%s, 1)", text)
        target.execute("INSERT INTO t VALUES (%s, 'old')", id + 12)
        target.execute("INSERT INTO bag VALUES (%s, %s)", text, id % 3)
    server.start().load(direct("a", source), direct("b", target), NO_DELAY, job())
    server.vericom("-j", "j", "-rOx", "-rOs", 5, exits=4)
    server.manager.stop()

    folder = server.home / "veridata/reports/oosxml/00000001/j/g"
    schema = REPOSITORY / "docs/oosxml.xsd"
    subprocess.run(["xmllint", "--noout", "--schema", schema, *folder.iterdir()], check=True)
    control = ElementTree.parse(folder / "t=t.oosxml").getroot()
    assert control.get("complete") == "true"
    assert [chunk.get("rows") for chunk in control.iter("chunk")] == ["5"] * 7 + ["1"]
    assert {c.get("file") for c in control.iter("chunk")} == {
        f.name for f in folder.glob("t=t*.xml")
    }
    script = REPOSITORY / "examples/verification/resync.py"
    subprocess.run([sys.executable, script, target.url, *folder.glob("*.xml")], check=True)
    assert_equal(source, target)


def test_each_choice_of_format(drifted):
    reports = {"j.rpt", "j/g.rpt", "j/g/items=items.rpt"}
    binary = {"j/g/items=items.oos"}
    xml = {"j/g/items=items.oosxml", "j/g/items=items.000001.xml"}
    for flag, expected in ("-rOx", xml), ("-rO2", binary | xml), ("-rO0", set()), ("-rOb", binary):
        run = drifted.vericom("-j", "j", flag, exits=4)["id"]
        assert files_of(drifted, run) == reports | expected
    [control] = drifted.vericom("-j", "j", "-rO")["files"]
    assert files_of(drifted, run) == reports | binary | xml
    assert Path(control).read_text().count('rows="6"') == 1
    assert "drifted" not in drifted.read(
        Path(drifted.home, "veridata/reports/oos/00000004/j/g/items=items.rpt")
    )
    drifted.vericom("-j", "j", "-rO0", exits=4)
    assert_fails(drifted.run("vericom", "-j", "j", "-rO", check=False), "did not keep its rows")


@pytest.mark.parametrize(
    ("encrypts", "suffix"), [("true", ".rpt"), ("true", ".oos"), ("false", ".oos")]
)
def test_any_change_to_a_file_is_an_error(drifted, encrypts, suffix):
    drifted.set("server.encryption", encrypts)
    file = Path(drifted.vericom("-j", "j", exits=4)["pairs"][0]["report"]).with_suffix(suffix)
    whole = file.read_bytes()
    assert drifted.read(file)
    rng = random.Random(1)
    # Without its first bytes, a plain binary file passes for a report.
    first = 0 if encrypts == "true" else len("StraitOOS")
    places = [*range(first, 70, 3), *rng.sample(range(first, len(whole)), 20), len(whole) - 1]
    changed = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in places]
    changed += [whole[:size] for size in (first, 20, len(whole) - 32, len(whole) - 1)]
    for bad in changed + ([whole + b"x", whole + whole[-32:]] if encrypts == "true" else []):
        file.write_bytes(bad)
        reading = drifted.run("reportutil", "-f", file, check=False)
        assert (reading.returncode, reading.stdout) == (1, ""), reading


def test_a_substituted_file_is_not_made_into_encrypted_xml(drifted):
    def run():
        return Path(drifted.vericom("-j", "j", exits=4)["pairs"][0]["report"]).with_suffix(".oos")

    plain = run()
    drifted.set("server.encryption", "true")
    run().write_bytes(plain.read_bytes())
    assert_fails(drifted.run("vericom", "-j", "j", "-rO", check=False), "not encrypted")


def test_encrypted_files_need_their_own_key(drifted, new_host, tmp_path):
    drifted.set("server.encryption", "true")
    report = drifted.vericom("-j", "j", "-rO2", exits=4)["report"]
    for file in [*drifted.home.glob("veridata/**/*.*"), *drifted.home.glob("dirver/jobs/**/*.oos")]:
        assert file.read_bytes().startswith(b"StraitSealed"), file
    other = new_host()
    assert run_strait("reportutil", "-f", report, "--home", other.home, check=False).returncode == 1
    other.shell("CREATE WALLET", "ADD MASTERKEY")
    assert_fails(other.run("reportutil", "-f", report, check=False), "key")

    drifted.shell("RENEW MASTERKEY")
    drifted.vericom("-j", "j", "-rR", exits=4)
    drifted.run("reportutil", "-f", drifted.home / "veridata/reports", "-d", tmp_path / "plain")
    assert "WITH OOS" in (tmp_path / "plain/oos/00000001/j.rpt").read_text()
    chunk = ElementTree.parse(tmp_path / "plain/oosxml/00000001/j/g/items=items.000001.xml")
    assert len(chunk.findall("row")) == 6
