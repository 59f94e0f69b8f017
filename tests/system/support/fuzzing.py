"""Runs the fuzz targets. $STRAIT_SEED picks the damage, and $STRAIT_FUZZ multiplies the rounds."""

import os
import subprocess

from harness.strait import BINARY, REPOSITORY
from support.sanitizers import IS_SANITIZED

FUZZ = BINARY.with_name("fuzz")
SEEDS = REPOSITORY / "tests/fuzz/seeds"
CUT = b"\n--cut--\n"

# A sanitizer reserves terabytes, so no cap can hold it.
MEMORY_CAP = 1 << 30
CAPPED = () if IS_SANITIZED else ("prlimit", f"--data={MEMORY_CAP}")


def run_capped(*command, **options):
    return subprocess.run(
        [*CAPPED, *command], capture_output=True, text=True, errors="replace", **options
    )


def fuzz(target, folder, *more_seeds):
    """Each parser must understand or refuse every damaged copy of its seeds, and some of each."""
    times = os.environ.get("STRAIT_FUZZ", "1")
    number = os.environ.get("STRAIT_SEED", "1")
    done = run_capped(FUZZ, target, number, times, *more_seeds, cwd=folder)
    assert done.returncode == 0, f"see the inputs in {folder}\n{done.stderr[-6000:]}"
    counts = [line.split() for line in done.stdout.splitlines()]
    assert counts
    assert [parser for parser, *both in counts if "0" in both] == []


def verdict(parser, content, folder):
    """What TARGET/PARSER makes of these bytes: `understood`, or `refused:` and the cause."""
    target, name = parser.split("/")
    content = content.encode() if isinstance(content, str) else content
    (folder / "input").write_bytes(f"{name}\n".encode() + content)
    done = run_capped(FUZZ, target, folder / "input", timeout=120)
    (folder / "input").unlink()
    assert done.returncode == 0, done.stderr[-6000:]
    return done.stdout.strip()
