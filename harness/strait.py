"""Drives the strait binary as a user would."""

import json
import os
import signal
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from harness import oracle
from harness.database import Database
from harness.processes import ends_within, spawn, wait_while_alive

T = TypeVar("T")

REPOSITORY = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("STRAIT_BIN", REPOSITORY / "build/release/strait")).absolute()


class Strait:
    """One strait process, started in the background, with its output captured."""

    def __init__(
        self,
        *arguments: object,
        failpoint: str | None = None,
        env: Mapping[str, str] | None = None,
        **popen_options: Any,
    ) -> None:
        environment = {**os.environ, **(env or {})}
        if failpoint:
            environment["STRAIT_FAILPOINT"] = failpoint
        self.command = " ".join(["strait", *map(str, arguments)])
        self._output = tempfile.TemporaryDirectory(prefix="strait-output-")
        self._stdout = Path(self._output.name, "stdout")
        self._stderr = Path(self._output.name, "stderr")
        with self._stdout.open("wb") as stdout, self._stderr.open("wb") as stderr:
            popen_options = {"stdout": stdout, "stderr": stderr} | popen_options
            self.process = spawn([BINARY, *arguments], env=environment, **popen_options)

    def __del__(self) -> None:
        self._output.cleanup()

    def __repr__(self) -> str:
        return f"{self.command} (exit code {self.returncode})\n{self.stderr[-4000:]}"

    @property
    def stdout(self) -> str:
        return self._stdout.read_text(errors="replace")

    @property
    def stderr(self) -> str:
        return self._stderr.read_text(errors="replace")

    @property
    def returncode(self) -> int | None:
        """None while it runs; negative when a signal killed it."""
        return self.process.poll()

    def wait(self, timeout: float = 60, check: bool = True) -> Self:
        """Waits for the exit, which must be a success unless `check` is false."""
        if not ends_within(self.process, timeout):
            self.kill()
            raise TimeoutError(f"waited {timeout:g} s for the end of {self!r}")
        if check and self.returncode != 0:
            raise AssertionError(repr(self))
        return self

    def stop(self, how: signal.Signals = signal.SIGINT) -> Self:
        """Asks for a clean stop, and requires one."""
        self.process.send_signal(how)
        return self.wait()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def wait_until(self, condition: Callable[[], T | None], what: str, timeout: float = 30) -> T:
        return wait_while_alive(self.process, condition, what, timeout, lambda: repr(self))

    def wait_for_stderr(self, text: str, timeout: float = 30) -> None:
        self.wait_until(lambda: text in self.stderr, f"{text!r} on standard error", timeout)

    def wait_until_paused(self) -> None:
        """Waits for a failpoint armed with `:pause`."""
        stat = Path(f"/proc/{self.process.pid}/stat")
        self.wait_until(lambda: stat.exists() and ") T " in stat.read_text(), "the pause")

    def resume(self) -> None:
        self.process.send_signal(signal.SIGCONT)


def run_strait(
    *arguments: object, check: bool = True, timeout: float = 60, **options: Any
) -> Strait:
    return Strait(*arguments, **options).wait(timeout, check)


class Pipeline:
    """A source, a target and a home. Leaving `with` kills the processes that are left."""

    def __init__(self, source: Database, target: Database, home: Path) -> None:
        self.source = source
        self.target = target
        self.home = home
        self.started: list[Strait] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for strait in self.started:
            strait.kill()

    def start(self, *flags: object, **options: Any) -> Strait:
        """Starts `strait replicate` in the background. `options` are those of `Strait`."""
        urls = self.source.url, self.target.url
        self.started.append(Strait("replicate", *urls, "--home", self.home, *flags, **options))
        return self.started[-1]

    def start_streaming(self, *flags: object, **options: Any) -> Strait:
        strait = self.start(*flags, **options)
        self.wait_for_phase("streaming")
        return strait

    def catch_up(
        self, *flags: object, check: bool = True, timeout: float = 60, **options: Any
    ) -> Strait:
        return self.start("--until-caught-up", *flags, **options).wait(timeout, check)

    def run(self, command: str, *flags: object, **options: Any) -> Strait:
        """Runs a command that acts on the home, such as `logdump` or `remove`."""
        return run_strait(command, "--home", self.home, *flags, **options)

    def status(self) -> Any:
        return json.loads(self.run("status", "--json", check=False).stdout)

    def is_in_phase(self, phase: str) -> bool:
        with suppress(json.JSONDecodeError):  # There is no status until the home is set up.
            status = self.status()
            return bool(status["running"] and status["phase"] == phase)
        return False

    def wait_for_phase(self, phase: str, timeout: float = 30) -> None:
        self.started[-1].wait_until(lambda: self.is_in_phase(phase), f"phase {phase}", timeout)

    def assert_equal(self, *tables: str) -> None:
        oracle.assert_equal(self.source, self.target, tables)

    def wait_until_equal(self, *tables: str, timeout: float = 30) -> None:
        def differences() -> Sequence[str]:
            return oracle.differences(self.source, self.target, tables)

        try:
            self.started[-1].wait_until(lambda: not differences(), "equal tables", timeout)
        except TimeoutError as error:
            raise AssertionError("\n".join([*differences(), str(error)])) from None
