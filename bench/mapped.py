"""What a mapping, and an error policy at work, cost a catch-up."""

from dataclasses import dataclass

from bench.catch_up import pgbench_source, write_backlog
from bench.report import STRAIT, Comparison, progress, seconds_for
from bench.rig import TIMEOUT, Rig, warm
from harness import Pipeline, PostgresDatabase

MAP = """MAP pgbench_accounts, TARGET pgbench_accounts, FILTER ({}),
  COLMAP (aid = aid, abalance = @COMPUTE (abalance * 100),
          bid = @IF (@VALONEOF (bid, 1, 2), 0, bid),
          filler = @STRCAT ('account-', @STRNUM (aid, RIGHTZERO, 10)));"""
MAPPED_ACCOUNTS = """(SELECT aid, CASE WHEN bid IN (1, 2) THEN 0 ELSE bid END, abalance * 100,
    ('account-' || lpad(aid::text, 10, '0'))::char(84) FROM pgbench_accounts WHERE {})"""

# A delta has 10,001 values, and most balances are one delta. Of a transaction's four changes, two
# are thus each refused 2 times in 10,000.
CHECKS = """ALTER TABLE pgbench_history ADD CHECK (delta NOT IN (1, 2));
    ALTER TABLE pgbench_accounts ADD CHECK (abalance NOT IN (1, 2))"""


@dataclass
class Contender:
    """Its statements, and in SQL on the source, what they should leave on the target."""

    statements: str = ""
    on_target: str = "SELECT 1"
    accounts: str = "pgbench_accounts"
    history: str = "pgbench_history"


def mapping(test: str) -> Contender:
    return Contender(MAP.format(test), accounts=MAPPED_ACCOUNTS.format(test))


DISCARDS = "1 in 10,000 discarded"
ON_THE_USUAL_LOG = {
    STRAIT: Contender(),
    "mapped, filter on key": mapping("aid > 1000"),
    DISCARDS: Contender(
        "REPERROR (DEFAULT, DISCARD)",
        CHECKS,
        history="(SELECT * FROM pgbench_history WHERE delta NOT IN (1, 2))",
    ),
}
# This makes the source log whole old rows, which would slow the others too.
ON_A_LARGER_LOG = {"mapped, filter on value": mapping("abalance > -9000")}


def measure(rig: Rig) -> list[Comparison]:
    scale = rig.scaled(20)
    result = Comparison(f"Catch-up of a pgbench backlog at scale {scale}, under parameters", "s")
    for contenders in (ON_THE_USUAL_LOG, ON_A_LARGER_LOG):
        source = pgbench_source(rig, scale)
        warm(source)
        progress("loading the targets")
        pipelines = {
            (run, name): loaded_pipeline(rig, source, contender)
            for run in range(rig.runs)
            for name, contender in contenders.items()
        }
        write_backlog(rig, source, scale)
        for run in range(rig.runs):
            names = list(contenders)
            for name in names[run % len(names) :] + names[: run % len(names)]:
                result.add(name, time_catch_up(rig, pipelines[run, name], name, contenders[name]))
        rig.source.drop_database(source)
    return [result]


def loaded_pipeline(rig: Rig, source: PostgresDatabase, contender: Contender) -> Pipeline:
    pipeline = rig.pipeline(source, rig.target.create_database())
    if contender.accounts != "pgbench_accounts":
        pipeline.target.execute(
            """CREATE TABLE pgbench_accounts (aid int PRIMARY KEY, bid int, abalance int,
              filler char(84)) WITH (fillfactor = 100)"""
        )
    pipeline.start("--params-only").wait()
    file = pipeline.home / "dirprm/apply.prm"
    file.write_text(file.read_text().replace("MAP *.*", f"{contender.statements}\nMAP *.*"))
    pipeline.catch_up(timeout=TIMEOUT)
    pipeline.target.execute(contender.on_target)
    return pipeline


def time_catch_up(rig: Rig, pipeline: Pipeline, name: str, contender: Contender) -> float:
    source, target = pipeline.source, pipeline.target
    assert isinstance(target, PostgresDatabase)
    warm(target)
    rig.checkpoint()
    seconds = seconds_for(lambda: pipeline.catch_up(timeout=TIMEOUT))

    # An account whose last change was discarded keeps its earlier balance.
    refused = "SELECT coalesce(array_agg(aid), '{}') FROM pgbench_accounts WHERE abalance IN (1, 2)"
    behind = source.value(refused) if name == DISCARDS else []
    digest = "SELECT count(*), sum(hashtextextended(t::text, 0)) FROM {} t"
    for table, expected, condition in (
        (
            "pgbench_accounts",
            contender.accounts,
            f" WHERE aid NOT IN (SELECT unnest(ARRAY{behind}::int[]))",
        ),
        ("pgbench_history", contender.history, ""),
        ("pgbench_tellers", "pgbench_tellers", ""),
    ):
        if target.query(digest.format(table) + condition) != source.query(
            digest.format(expected) + condition
        ):
            raise AssertionError(f"{name} left other rows in {table} than SQL works out")
    if name == DISCARDS:
        progress(f"{pipeline.status()['discards']} discards")
    rig.target.drop_database(target)
    return seconds
