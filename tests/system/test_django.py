"""A real framework's migrations, on a live source, with nobody watching."""

import os
import subprocess
import sys

import pytest

from harness.strait import REPOSITORY
from support.definitions import assert_mirrored, table_names

SITE = REPOSITORY / "tests/system/support/django_site.py"
DJANGO = REPOSITORY / "build/django"  # `./dev test` installs it.


@pytest.mark.parametrize("pair", ["postgresql-postgresql", "postgresql-mysql", "mysql-postgresql"])
def test_djangos_own_apps_are_migrated_step_by_step(pipeline_between, pair):
    pipeline = pipeline_between(pair)
    with subprocess.Popen(
        [sys.executable, "-P", SITE, pipeline.source.url],
        env=os.environ | {"PYTHONPATH": str(DJANGO)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as site:
        assert site.stdout.readline() == "contenttypes.0001_initial\n"
        strait = pipeline.start_streaming()
        applied, _ = site.communicate("", timeout=200)
    assert site.returncode == 0
    assert len(applied.split()) > 20

    pipeline.wait_until_equal()
    assert_mirrored(pipeline)
    assert all(
        pipeline.target.query(f"SELECT 1 FROM {table}") for table in table_names(pipeline.source)
    )
    assert "left out" not in strait.stop().stderr
