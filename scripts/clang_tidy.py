"""Runs clang-tidy in parallel on a build's files, skipping those that passed with the same input.

Nearly all of its time goes into the headers, so files are first checked several at a time, joined
into one. Only those of a batch that fails are then checked alone.

usage: clang_tidy.py BUILD_DIRECTORY [PART_OF_A_PATH...]
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

CONFIGURATION = Path(__file__).resolve().parent.parent / ".clang-tidy"
# The build's options are g++'s, and so is the judgement of compiler warnings.
CLANG_TIDY = ["clang-tidy-19", "--quiet", "--extra-arg=-w", f"--config-file={CONFIGURATION}"]
LARGEST_BATCH = 16

PRIVATE_PART = re.compile(r"^namespace \{$(.*?)^\}  // namespace$", re.MULTILINE | re.DOTALL)
DECLARED_NAME = re.compile(
    r"^(?:(?:class|struct|enum class) (\w+)|\S[^(=;{\n]*?\b(\w+) ?[(={;])", re.MULTILINE
)
USING_DIRECTIVE = re.compile(r"^using (?:namespace|enum) .*", re.MULTILINE)
USING_ENUM = re.compile(r"^using enum .*", re.MULTILINE)


@dataclass
class Unit:
    path: Path
    directory: str
    options: tuple[str, ...]
    enums: list[str]
    stamp: Path


@functools.cache
def file_digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def to_unit(entry: dict[str, str], build: Path, tool: str) -> Unit:
    """Its stamp covers the tool, its configuration, the options and every file included."""
    command = shlex.split(entry["command"])
    output = command.index("-o")
    del command[output : output + 2]
    rule = subprocess.check_output([*command, "-M"], cwd=entry["directory"], text=True)
    digest = hashlib.sha256(f"{tool} {command}".encode() + file_digest(CONFIGURATION))
    for included in shlex.split(rule.replace("\\\n", " "))[1:]:
        digest.update(file_digest(Path(entry["directory"], included)))
    options = tuple(word for word in command[1:] if word not in ("-c", entry["file"]))
    stamp = build / "clang-tidy-passed" / digest.hexdigest()
    path = Path(entry["file"])
    return Unit(path, entry["directory"], options, USING_ENUM.findall(path.read_text()), stamp)


def private_names(unit: Unit) -> set[str]:
    """A guess: a name that it misses costs only the time of a failed batch."""
    text = USING_DIRECTIVE.sub("", "".join(PRIVATE_PART.findall(unit.path.read_text())))
    return {"".join(groups) for groups in DECLARED_NAME.findall(text)}


def into_batches(units: list[Unit]) -> list[list[Unit]]:
    batches: list[tuple[list[Unit], set[str]]] = []
    for unit in units:
        names = private_names(unit)
        for batch, taken in batches:
            if (
                (batch[0].options, batch[0].enums) == (unit.options, unit.enums)
                and len(batch) < LARGEST_BATCH
                and not names & taken
            ):
                batch.append(unit)
                taken |= names
                break
        else:
            batches.append(([unit], names))
    return sorted((batch for batch, _ in batches), key=len, reverse=True)


def joined(batch: list[Unit]) -> str:
    lines: list[str] = []
    for unit in batch:
        given = {line for line in lines if line.startswith(("#include", "using enum"))}
        lines += [line for line in unit.path.read_text().splitlines() if line not in given]
    return "\n".join(lines)


def check(path: Path, batch: list[Unit]) -> subprocess.CompletedProcess[str]:
    command = [*CLANG_TIDY, str(path), "--", *batch[0].options]
    result = subprocess.run(command, cwd=batch[0].directory, capture_output=True, text=True)
    for unit in batch if result.returncode == 0 else []:
        unit.stamp.touch()
    return result


def check_together(batch: list[Unit]) -> None:
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as file:
        file.write(joined(batch))
        file.flush()
        check(Path(file.name), batch)


def check_alone(unit: Unit) -> None:
    result = check(unit.path, [unit])
    if result.returncode != 0:
        print(result.stdout or result.stderr, end="", flush=True)


def main() -> int:
    build, wanted = Path(sys.argv[1]), sys.argv[2:] or [""]
    (build / "clang-tidy-passed").mkdir(exist_ok=True)
    every_entry = json.loads((build / "compile_commands.json").read_text())
    entries = [entry for entry in every_entry if any(part in entry["file"] for part in wanted)]
    tool = f"{CLANG_TIDY} {subprocess.check_output([CLANG_TIDY[0], '--version'], text=True)}"
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        units = list(pool.map(lambda entry: to_unit(entry, build, tool), entries))
        batches = into_batches([unit for unit in units if not unit.stamp.exists()])
        list(pool.map(check_together, [batch for batch in batches if len(batch) > 1]))
        alone = [unit for unit in units if not unit.stamp.exists()]
        list(pool.map(check_alone, alone))
    passed = sum(unit.stamp.exists() for unit in units)
    print(f"clang-tidy: {passed} of {len(units)} files pass; {len(alone)} were checked alone")
    return 0 if units and passed == len(units) else 1


if __name__ == "__main__":
    sys.exit(main())
