"""Starting child processes that cannot outlive us, and waiting for what they do."""

import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")

# The kernel sends a parent-death signal when the spawning thread ends, so one thread spawns all.
_SPAWNER = ThreadPoolExecutor(max_workers=1)


def spawn(
    command: Sequence[object], orphan_signal: str = "KILL", **options: Any
) -> "subprocess.Popen[bytes]":
    """Starts a child that Ctrl-C does not reach, and that gets `orphan_signal` if we die."""
    arguments = ["setpriv", f"--pdeathsig={orphan_signal}", *map(str, command)]
    options.setdefault("stdin", subprocess.DEVNULL)
    return _SPAWNER.submit(
        lambda: subprocess.Popen(arguments, start_new_session=True, **options)
    ).result()


def ends_within(process: "subprocess.Popen[bytes]", timeout: float) -> bool:
    """Returns at the exit itself. `Popen.wait` polls, which adds up to 50 ms to a timed run."""
    if process.poll() is None:
        with os.fdopen(os.pidfd_open(process.pid)) as ending:
            poller = select.poll()
            poller.register(ending, select.POLLIN)
            if not poller.poll(1000 * timeout):
                return False
    process.wait()
    return True


def wait_until(
    condition: Callable[[], T | None], what: str, timeout: float = 30, interval: float = 0.02
) -> T:
    """Polls until `condition` returns something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what}")
        time.sleep(interval)
    return result


def wait_while_alive(
    process: "subprocess.Popen[bytes]",
    condition: Callable[[], T | None],
    what: str,
    timeout: float,
    describe: Callable[[], str],
) -> T:
    """Polls `condition`, but fails at once if the process ends without meeting it."""

    def condition_while_alive() -> T | None:
        ended = process.poll() is not None
        result = condition()
        if ended and not result:
            raise AssertionError(f"waited for {what}, but it ended: {describe()}")
        return result

    try:
        return wait_until(condition_while_alive, what, timeout, interval=0.05)
    except TimeoutError as error:
        raise TimeoutError(f"{error}: {describe()}") from None


def unwind_on_signals() -> None:
    """Makes Ctrl-C, a hang-up or SIGTERM run the clean-up, which a second one cannot cut."""
    signals = (signal.SIGINT, signal.SIGHUP, signal.SIGTERM)

    def unwind(number: int, _frame: object) -> None:
        for each in signals:
            signal.signal(each, signal.SIG_IGN)
        sys.exit(128 + number)

    for each in signals:
        signal.signal(each, unwind)
