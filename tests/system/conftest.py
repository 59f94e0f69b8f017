"""Each test worker has two servers, and each test has fresh databases on them."""

from contextlib import ExitStack

import pytest

from harness import Cluster, Pipeline, SqliteDatabase
from support.sides import Sides


@pytest.fixture(scope="session")
def source_cluster():
    with Cluster() as cluster:
        yield cluster


@pytest.fixture(scope="session")
def target_cluster():
    with Cluster() as cluster:
        yield cluster


@pytest.fixture
def new_cluster():
    """Makes private servers, for tests that stop one or change its settings or roles."""
    with ExitStack() as clusters:
        yield lambda **settings: clusters.enter_context(Cluster(**settings))


@pytest.fixture
def source(source_cluster):
    database = source_cluster.create_database()
    yield database
    source_cluster.drop_database(database)


@pytest.fixture
def postgresql_target(target_cluster):
    database = target_cluster.create_database()
    yield database
    target_cluster.drop_database(database)


@pytest.fixture
def sqlite_target(tmp_path):
    return SqliteDatabase(tmp_path / "target.db")


@pytest.fixture(params=["postgresql", "sqlite"])
def target(request):
    return request.getfixturevalue(f"{request.param}_target")


@pytest.fixture
def new_pipeline(tmp_path):
    """Makes pipelines, each with its own home. A failed test shows what they printed."""
    pipelines = []

    def make(source, target):
        pipelines.append(Pipeline(source, target, tmp_path / f"home{len(pipelines)}"))
        return pipelines[-1]

    yield make
    for pipeline in pipelines:
        with pipeline:
            print(*pipeline.started[-3:], sep="\n")


# These name new_pipeline last, so that Strait ends before its databases are dropped.
@pytest.fixture
def pipeline(source, target, new_pipeline):
    return new_pipeline(source, target)


@pytest.fixture
def postgresql_pipeline(source, postgresql_target, new_pipeline):
    return new_pipeline(source, postgresql_target)


@pytest.fixture
def sqlite_pipeline(source, sqlite_target, new_pipeline):
    return new_pipeline(source, sqlite_target)


@pytest.fixture
def new_sides(request, tmp_path):
    """Makes the test's two databases to compare, of the engines named."""
    made = []

    def make(source_engine, target_engine):
        source = SqliteDatabase(tmp_path / "source.db")
        if source_engine == "postgresql":
            source = request.getfixturevalue("source")
        target = request.getfixturevalue(f"{target_engine}_target")
        made.append(Sides(source, target, tmp_path / "results"))
        return made[-1]

    yield make
    for sides in made:
        for strait in sides.started:
            strait.kill()


@pytest.fixture(
    params=["postgresql-postgresql", "postgresql-sqlite", "sqlite-postgresql", "sqlite-sqlite"]
)
def sides(request, new_sides):
    return new_sides(*request.param.split("-"))
