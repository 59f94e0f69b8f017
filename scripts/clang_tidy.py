"""Runs clang-tidy in parallel on a build's files, skipping those that passed with the same input.

usage: clang_tidy.py BUILD_DIRECTORY [PART_OF_A_PATH...]
"""

import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# The build's options are g++'s, and so is the judgement of compiler warnings.
CLANG_TIDY = ["clang-tidy-19", "--quiet", "--extra-arg=-w"]
CONFIGURATION = Path(__file__).resolve().parent.parent / ".clang-tidy"


@functools.cache
def file_digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def input_digest(unit: dict[str, str], tool: str) -> str:
    """Covers the tool, its configuration, the compiler's options and every file included."""
    command = shlex.split(unit["command"])
    output = command.index("-o")
    del command[output : output + 2]
    rule = subprocess.check_output([*command, "-M"], cwd=unit["directory"], text=True)
    digest = hashlib.sha256(f"{tool} {command}".encode() + file_digest(CONFIGURATION))
    for included in shlex.split(rule.replace("\\\n", " "))[1:]:
        digest.update(file_digest(Path(unit["directory"], included)))
    return digest.hexdigest()


def passes(unit: dict[str, str], build: Path, tool: str) -> bool:
    stamp = build / "clang-tidy-passed" / input_digest(unit, tool)
    if stamp.exists():
        return True
    result = subprocess.run(
        [*CLANG_TIDY, "-p", str(build), unit["file"]], capture_output=True, text=True
    )
    if result.returncode != 0:
        print(result.stdout or result.stderr, end="", flush=True)
        return False
    stamp.parent.mkdir(exist_ok=True)
    stamp.touch()
    return True


def main() -> int:
    build, wanted = Path(sys.argv[1]), sys.argv[2:] or [""]
    every_unit = json.loads((build / "compile_commands.json").read_text())
    units = [unit for unit in every_unit if any(part in unit["file"] for part in wanted)]
    tool = f"{CLANG_TIDY} {subprocess.check_output([CLANG_TIDY[0], '--version'], text=True)}"
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda unit: passes(unit, build, tool), units))
    print(f"clang-tidy: {sum(passed)} of {len(units)} files pass")
    return 0 if units and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
