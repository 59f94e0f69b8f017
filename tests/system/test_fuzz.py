"""No input makes a parser crash, hang or throw anything but an error of ours."""

import json
import subprocess

import pytest

from harness.strait import REPOSITORY
from support.fuzzing import CUT, FUZZ, SEEDS, fuzz, verdict

TARGETS = sorted(path.stem for path in (REPOSITORY / "tests/fuzz/targets").glob("*.cpp"))


def test_the_program_has_every_target():
    assert subprocess.check_output([FUZZ], text=True).split() == TARGETS


@pytest.mark.parametrize("target", TARGETS)
def test_damaged_input_is_understood_or_refused(target, tmp_path):
    fuzz(target, tmp_path)


def test_pgoutput_that_lacks_the_end_of_a_transaction_is_refused(tmp_path):
    messages = (SEEDS / "postgresql.log").read_bytes().split(CUT)
    kinds = [message[:1] for message in messages]
    last_stream_end = kinds.index(b"c") - 1
    for lost in (kinds.index(b"C"), kinds.index(b"E"), last_stream_end):
        rest = CUT.join(messages[:lost] + messages[lost + 1 :])
        assert "out of place" in verdict("postgresql/pgoutput", rest, tmp_path)


def test_a_backslash_in_librdkafkas_file_is_no_escape(tmp_path):
    line = "sasl.username=CORP\\user"
    assert verdict("settings/client-properties", line, tmp_path) == "understood"


COLUMN = '{"id":1,"name":"a","type":"text","native":"long enough to need memory of its own"}'
SHAPE = (SEEDS / "postgresql.shape").read_bytes()
FOUND = {
    "trail/schema": (f'{{"id":1,"schema":"","table":"t","columns":[{COLUMN}]}}', "'nullable'"),
    "trail/mark": ('{"fence": 1e20}', "not whole"),
    "links/requests": (
        b"Q\x13\0\1t" + CUT + b"Q\x14\1\x0d\0\1t\1\2id\1\1\1\0\0\0",
        "a fix has no row",
    ),
    "postgresql/shape": (SHAPE.replace(b'"digest"', b'"other"'), "wrong kind"),
    "postgresql/ledger": (b"owner/x" + CUT + b"1", "they are damaged"),
    "stored/target-state": (
        json.dumps({"phase": "live", "target_schema": "s" * 99, "target_table": "t" * 99}).encode()
        + CUT
        + b'{"position": "", "records": 0, "layouts": {}, "discards_size": 0}',
        "created_by_us",
    ),
    "stored/home": (
        CUT.join(
            [
                *(b"dircrd/credentials.json", b'{"version":2,"entries":{"oraclegoldengate/a":""}}'),
                *(b"dirwlt/wallet.json", b'{"version":2,"entries":{"STRAIT_SECRETS/1":"00"}}'),
            ]
        ),
        "does not have it whole",
    ),
    "stored/debezium-value": (b"numeric(5,999999999)[]" + CUT + b"{x}", "it means nothing"),
}


@pytest.mark.parametrize("parser", FOUND)
def test_input_that_once_showed_a_bug_is_refused(parser, tmp_path):
    content, cause = FOUND[parser]
    assert cause in verdict(parser, content, tmp_path)
