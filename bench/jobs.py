"""Verification jobs: through agents on a slow network, and with many small pairs."""

from functools import partial

from bench.compare import require
from bench.load import PAYMENTS
from bench.report import STRAIT, Comparison, progress, seconds_for
from bench.rig import TIMEOUT, Rig, warm
from harness import PostgresDatabase, Wire
from harness.verification import Agent, Server, direct, job, through

DELAYED = "with a 50 ms round trip"
THROUGH_AGENTS = "through agents"
SMALL_TABLE = """
CREATE TABLE t{0} (id int PRIMARY KEY, note text);
INSERT INTO t{0} SELECT n, 'x' FROM generate_series(1, 100) n
"""


def start_agents(rig: Rig, *databases: PostgresDatabase) -> list[Agent]:
    return [
        rig.cleanup.enter_context(Agent(rig.new_folder(), each.url)).start() for each in databases
    ]


def start_server(rig: Rig, *connections: str) -> Server:
    server = rig.cleanup.enter_context(Server(rig.new_folder())).start()
    server.load(*connections, job(), timeout=TIMEOUT)
    return server


def run_job(server: Server, rows: int) -> None:
    require(STRAIT, server.vericom("-j", "j", timeout=TIMEOUT)["counts"]["rows"], rows)


def measure_agents(rig: Rig) -> list[Comparison]:
    if not rig.includes(STRAIT):
        return []
    rows = rig.scaled(5_000_000, at_least=10_000)
    source, target = rig.source.create_database(), rig.target.create_database()
    for database in source, target:
        database.execute(PAYMENTS, rows)
    agents = start_agents(rig, source, target)
    wires = {
        way: [rig.cleanup.enter_context(Wire(agent.port, delay, records=True)) for agent in agents]
        for way, delay in {STRAIT: 0, DELAYED: 0.05}.items()
    }
    servers = {
        way: start_server(rig, through("a", a.port), through("b", b.port))
        for way, (a, b) in wires.items()
    }
    duration = Comparison(f"Job on {rows:,} equal rows, through two agents", "s")
    traffic = Comparison("Bytes on both links, beside those of both tables", "KiB")

    def carried(way: str) -> int:
        return sum(len(wire.carried or b"") for wire in wires[way])

    for _ in range(rig.runs):
        for way, server in servers.items():
            warm(source)
            warm(target)
            rig.checkpoint()
            before = carried(way)
            duration.add(way, seconds_for(partial(run_job, server, rows)))
            traffic.add(way, (carried(way) - before) / 1024)
    traffic.add("the tables", 2 * source.value("SELECT pg_table_size('payments')") / 1024)
    return [duration, traffic]


def measure_many_pairs(rig: Rig) -> list[Comparison]:
    if not rig.includes(STRAIT):
        return []
    pairs = rig.scaled(2000, at_least=10)
    source, target = rig.source.create_database(), rig.target.create_database()
    progress("making the tables")
    for database in source, target:
        with database.session() as session:
            session.execute("SET synchronous_commit = off")
            for number in range(pairs):
                session.execute(SMALL_TABLE.format(number))
            session.execute("ANALYZE")
    a, b = start_agents(rig, source, target)
    servers = {
        STRAIT: start_server(rig, direct("a", source), direct("b", target)),
        THROUGH_AGENTS: start_server(rig, through("a", a.port), through("b", b.port)),
    }
    result = Comparison(f"Time for each of a job's {pairs:,} pairs of 100 rows", "ms")
    for _ in range(rig.runs):
        for way, server in servers.items():
            rig.checkpoint()
            result.add(way, 1000 * seconds_for(partial(run_job, server, 100 * pairs)) / pairs)
    return [result]
