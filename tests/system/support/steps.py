"""Steps that tests take with a pipeline between any two engines."""

import json

from harness import run_strait

ITEMS = """
CREATE TABLE items (id int PRIMARY KEY, name varchar(20), stock int NOT NULL DEFAULT 7);
INSERT INTO items VALUES (1, 'one', 1), (2, 'two', 2), (3, 'three', 3);
"""


def started(pipeline, schema=ITEMS, *flags):
    pipeline.source.execute(schema)
    pipeline.catch_up(*flags)
    return pipeline


def follows(pipeline, changes, *tables):
    pipeline.source.execute(changes)
    pipeline.catch_up()
    pipeline.assert_equal(*tables)


def stops(pipeline, *words, flags=()):
    """Requires that a run fails with all of these words, and returns what it printed."""
    strait = pipeline.catch_up(*flags, check=False)
    assert strait.returncode > 0, strait
    assert all(word in strait.stderr for word in words), strait
    return strait.stderr


def verify(command, pipeline, *flags, exits):
    """Runs compare or repair, and returns the report's tables by name."""
    urls = pipeline.source.url, pipeline.target.url
    results = pipeline.home.with_name("results")
    strait = run_strait(command, *urls, "--json", "--results", results, *flags, check=False)
    assert strait.returncode == exits, f"{strait!r}\n{' '.join(strait.stdout.split())[:6000]}"
    return {table["source"].split(".")[-1]: table for table in json.loads(strait.stdout)["tables"]}
