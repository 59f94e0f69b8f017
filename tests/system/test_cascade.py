"""A bank's changes pass from PostgreSQL through MariaDB to PostgreSQL, under DDL and kills.

$STRAIT_CASCADE_SECONDS is how long that goes on, and $STRAIT_SEED picks the workload.
"""

import os
import random
import statistics
import time
from pathlib import Path

import pytest

from support.bank import Repeating, auditor, open_bank, tellers
from support.definitions import assert_mirrored
from support.migrations import migrator

SECONDS = int(os.environ.get("STRAIT_CASCADE_SECONDS", 8))
SEED = int(os.environ.get("STRAIT_SEED", 1))
FLAGS = ("--trail-file-size", "1MB")

# A shorter life is all warming up.
SHOWS_GROWTH = 120


class Footprint:
    """Samples the resident memory and the descriptors of a process that must stay alive."""

    def __init__(self, name, strait):
        self.name = name
        self.strait = strait
        self.samples = []

    def sample(self):
        assert self.strait.returncode is None, self.strait
        process = Path(f"/proc/{self.strait.process.pid}")
        kib = int((process / "status").read_text().partition("VmRSS:")[2].split()[0])
        self.samples.append((kib / 1024, len(list((process / "fd").iterdir()))))

    def assert_flat(self):
        """Holds the last quarter of its life against the second."""
        quarter = len(self.samples) // 4
        (mib, descriptors), (last_mib, last_descriptors) = (
            map(statistics.median, zip(*part, strict=True))
            for part in (self.samples[quarter : 2 * quarter], self.samples[-quarter:])
        )
        growth = f"{mib:.0f} to {last_mib:.0f} MiB, {descriptors} to {last_descriptors} descriptors"
        print(f"{self.name}: {growth}")
        assert last_mib < 1.2 * mib, growth
        assert last_descriptors <= descriptors + 4, growth


@pytest.fixture
def hops(source, new_mysql_database, postgresql_target, new_pipeline):
    middle = new_mysql_database("mariadb", "source")
    return new_pipeline(source, middle), new_pipeline(middle, postgresql_target)


def kill_again_and_again(victim, footprints, rng):
    end = time.monotonic() + SECONDS / 2
    with Repeating(lambda: [each.sample() for each in footprints], pause=0.5):
        while time.monotonic() < end:
            time.sleep(rng.uniform(0.5, min(SECONDS / 4, 20)))
            assert victim.started[-1].returncode is None, victim.started[-1]
            victim.started[-1].kill()
            victim.start(*FLAGS)


def test_a_cascade_of_mixed_engines_ends_equal(hops, new_verifier):
    print(f"STRAIT_SEED={SEED}")
    rng = random.Random(SEED)
    first, second = hops
    open_bank(first.source)
    for hop in hops:
        hop.start_streaming(*FLAGS)
    verifiers = [
        Footprint(f"verifier {n}", new_verifier(hop, 20_000, interval=2))
        for n, hop in enumerate(hops, 1)
    ]
    survivors = []
    # A compare's buffers fill up as a table grows, which would hide a leak or pass for one.
    full_at = time.monotonic() + max(SECONDS, SHOWS_GROWTH) / 5

    with (
        auditor(second.target, pause=1),
        tellers(first.source, rng.random(), pause=0.4, is_full=lambda: time.monotonic() > full_at),
        migrator(first.source, rng.random(), pause=0.7),
    ):
        for victim, survivor in (first, second), (second, first):
            survivors.append(Footprint(f"hop {hops.index(survivor) + 1}", survivor.started[-1]))
            kill_again_and_again(victim, [survivors[-1], *verifiers], rng)

    for hop in hops:
        hop.started[-1].kill()
        hop.catch_up(*FLAGS, timeout=120)
        assert_mirrored(hop)
    for verifier in verifiers:
        assert "differs" not in verifier.strait.stop().stderr
    print(f"{sum(len(hop.started) - 1 for hop in hops)} kills")
    if SECONDS >= SHOWS_GROWTH:
        for footprint in *survivors, *verifiers:
            footprint.assert_flat()
