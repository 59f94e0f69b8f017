"""Fails a test during which a sanitizer reported, even in a process that was meant to fail."""

import os

import pytest

from harness.strait import BINARY, REPOSITORY

IS_SANITIZED = BINARY.parent.name in ("sanitize", "thread")
SUPPRESSIONS = REPOSITORY / "tests/sanitizers"


@pytest.fixture(scope="session")
def sanitizer_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sanitizers")
    log = f"log_path={folder}/report"
    os.environ["ASAN_OPTIONS"] = log
    os.environ["UBSAN_OPTIONS"] = f"{log}:print_stacktrace=1"
    os.environ["LSAN_OPTIONS"] = f"suppressions={SUPPRESSIONS}/leaks.txt:print_suppressions=0"
    os.environ["TSAN_OPTIONS"] = f"{log}:suppressions={SUPPRESSIONS}/races.txt:atexit_sleep_ms=0"
    return folder


@pytest.fixture(autouse=True)
def _no_sanitizer_report(sanitizer_folder):
    yield
    reports = []
    for path in sanitizer_folder.iterdir():
        reports.append(path.read_text(errors="replace"))
        path.unlink()
    if reports:
        pytest.fail("\n".join(reports), pytrace=False)
