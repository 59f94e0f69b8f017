"""What the way through a pump, TLS and a Collector costs."""

import shutil
import subprocess
from pathlib import Path

from bench.catch_up import pgbench_source, write_backlog
from bench.peers import dump_and_restore
from bench.report import STRAIT, Comparison, progress, seconds_for
from bench.rig import TIMEOUT, Rig, fingerprint, verify, wait_for_row, warm
from harness import Host, PostgresDatabase, Strait, Wire

PUMPED = "through a pump"
DELAYED = "the same, 50 ms away"
SYNCED_COPY = "cp, then sync"


def new_host(rig: Rig, manager: str = "") -> Host:
    return rig.cleanup.enter_context(Host(rig.new_folder() / "home", manager))


def add_extract(host: Host, source: PostgresDatabase) -> None:
    host.write(
        "e1", f"EXTRACT e1\nSOURCEDB {source.url}\nEXTTRAIL dirdat/ea\nGETTRUNCATES\nTABLE *.*;"
    )
    host.shell("ADD EXTRACT e1, TRANLOG, BEGIN NOW")


def add_pump(rig: Rig, near: Host, name: str, option: str, round_trip: float = 0) -> Host:
    """Returns the paired host that it sends to."""
    far = new_host(rig, "REQUIREPAIRING")
    far.shell("START MANAGER")
    port = rig.cleanup.enter_context(Wire(far.port, round_trip)).port if round_trip else far.port
    near.join(port, far.invite("near", "--trails", "dirdat/ra"))
    near.write(
        name,
        f"EXTRACT {name}\nPASSTHRU\nRMTHOST 127.0.0.1, MGRPORT {port}, {option}\n"
        "RMTTRAIL dirdat/ra\nTABLE *.*;",
    )
    near.shell(f"ADD EXTRACT {name}, EXTTRAILSOURCE dirdat/ea")
    return far


def measure(rig: Rig) -> list[Comparison]:
    scale = rig.scaled(20)
    source = pgbench_source(rig, scale)
    source.execute("CREATE TABLE finish_line (id integer PRIMARY KEY)")
    warm(source)
    progress("loading the targets")
    template = rig.target.create_database()
    dump_and_restore(source, template)
    ways = [STRAIT, PUMPED, DELAYED]
    hosts = {(run, way): new_host(rig) for run in range(rig.runs) for way in ways}
    for host in hosts.values():
        add_extract(host, source)
    transactions = write_backlog(rig, source, scale)
    source.execute("INSERT INTO finish_line VALUES (1)")
    expected = fingerprint(source)

    result = Comparison(
        f"Catch-up of {transactions:,} pgbench transactions; `strait` is direct", "s"
    )
    for run in range(rig.runs):
        for way in ways[run % len(ways) :] + ways[: run % len(ways)]:
            target = rig.target.create_database(options=f"TEMPLATE {template.name}")
            result.add(way, time_catch_up(rig, hosts[run, way], target, way))
            verify(way, target, expected)
            rig.target.drop_database(target)
    near = hosts[0, STRAIT]
    small = measure_copy(rig, near, "small")
    progress("enlarging the trail")
    for _ in range(2):
        source.execute(
            "UPDATE pgbench_accounts SET abalance = abalance + 1, "
            "filler = md5(aid::text) || md5(bid::text)"
        )
    near.run("run", "e1", "--until-caught-up", timeout=TIMEOUT)
    rig.checkpoint()
    return [result, small, measure_copy(rig, near, "large")]


def time_catch_up(rig: Rig, near: Host, target: PostgresDatabase, way: str) -> float:
    far = (
        near
        if way == STRAIT
        else add_pump(rig, near, "p1", "COMPRESS", 0.05 if way == DELAYED else 0)
    )
    far.write("r1", f"REPLICAT r1\nTARGETDB {target.url}\nMAP *.*, TARGET *;")
    far.shell(f"ADD REPLICAT r1, EXTTRAIL dirdat/{'ea' if way == STRAIT else 'ra'}")
    warm(target)
    rig.checkpoint()
    groups = [(near, "e1"), (far, "r1")] + ([] if way == STRAIT else [(near, "p1")])
    running: list[Strait] = []

    def catch_up() -> None:
        running.extend(Strait("run", group, "--home", host.home) for host, group in groups)
        wait_for_row(target, "SELECT FROM finish_line")

    seconds = seconds_for(catch_up)
    for strait in running:
        strait.stop()
    return seconds


def measure_copy(rig: Rig, near: Host, label: str) -> Comparison:
    files = near.trail_files("ea")
    size = sum(file.stat().st_size for file in files)
    result = Comparison(f"PASSTHRU of {size >> 20} MiB of trail, with TLS", "s")
    for run in range(rig.runs):
        result.add(SYNCED_COPY, time_synced_copy(files, rig.new_folder()))
        for name, option in (STRAIT, "NOCOMPRESS"), ("strait, with zstd", "COMPRESS"):
            result.add(name, time_pump(rig, near, f"{label}-{option.lower()}{run}", option))
    return result


def time_synced_copy(files: list[Path], folder: Path) -> float:
    def copy() -> None:
        subprocess.run(["cp", "--reflink=never", *files, folder], check=True)
        subprocess.run(["sync", *folder.iterdir(), folder], check=True)

    seconds = seconds_for(copy)
    shutil.rmtree(folder)
    return seconds


def time_pump(rig: Rig, near: Host, name: str, option: str) -> float:
    far = add_pump(rig, near, name, option)
    seconds = seconds_for(lambda: near.run("run", name, "--until-caught-up", timeout=TIMEOUT))
    sent, received = (
        host.run("logdump", host.home / trail, "--count").stdout.splitlines()[1:]
        for host, trail in ((near, "dirdat/ea"), (far, "dirdat/ra"))
    )
    if sent != received or not sent:
        raise AssertionError(f"the pump read {sent}, and delivered {received}")
    far.shell("STOP MANAGER!")
    return seconds
