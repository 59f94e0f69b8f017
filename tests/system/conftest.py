"""Each test worker has two servers of each kind, and each test has fresh databases on them."""

import functools
import os
import subprocess
from contextlib import ExitStack

import pytest

from harness import Cluster, Host, MysqlCluster, Pipeline, SqliteDatabase, Strait, Wire
from harness.kafka import Kafka
from harness.mysql_cluster import FLAVORS
from harness.ports import free_port
from harness.processes import spawn
from harness.strait import REPOSITORY
from harness.verification import Agent, Server
from harness.web import WebHost
from support.api import check_reply
from support.groups import Groups
from support.hosts import ITEMS, add_extract, add_replicat
from support.odbc import (  # noqa: F401
    odbc_mariadb_target,
    odbc_postgresql_target,
    odbc_sqlite_target,
)
from support.sanitizers import _no_sanitizer_report, sanitizer_folder  # noqa: F401
from support.sides import Sides

pytest.register_assert_rewrite("support.definitions", "support.pipelines", "support.streams")


def pytest_collection_modifyitems(config, items):
    """Leaves out the cases for servers that `./dev test` has said it could not install."""
    missing = set(os.environ.get("STRAIT_LEAVE_OUT", "").split())

    def needs_one(item):
        return missing & set(item.name.partition("[")[2].rstrip("]").split("-"))

    config.hook.pytest_deselected(items=[item for item in items if needs_one(item)])
    items[:] = [item for item in items if not needs_one(item)]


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


@pytest.fixture(scope="session")
def shared_mysql_cluster():
    """Gives the worker's server for a flavor and a role, started when first asked for."""
    with ExitStack() as clusters:
        yield functools.cache(lambda flavor, _role: clusters.enter_context(MysqlCluster(flavor)))


@pytest.fixture(scope="session")
def kafka():
    with Kafka() as broker:
        yield broker


@pytest.fixture(params=FLAVORS)
def flavor(request):
    return request.param


@pytest.fixture
def new_mysql_cluster():
    """Makes private servers, from a flavor and settings."""
    with ExitStack() as clusters:
        yield lambda flavor, **settings: clusters.enter_context(MysqlCluster(flavor, **settings))


@pytest.fixture
def new_mysql_database(shared_mysql_cluster):
    """Makes fresh databases on the shared servers, from a flavor and "source" or "target"."""
    with ExitStack() as databases:

        def make(flavor, role, **options):
            cluster = shared_mysql_cluster(flavor, role)
            database = cluster.create_database(**options)
            databases.callback(cluster.drop_database, database)
            return database

        yield make


@pytest.fixture
def mysql_source(new_mysql_database, flavor):
    return new_mysql_database(flavor, "source")


@pytest.fixture
def mysql_target(new_mysql_database, flavor):
    return new_mysql_database(flavor, "target")


@pytest.fixture
def new_database(request, new_mysql_database):
    """Makes the test's "source" or "target" on any kind of server."""

    def make(kind, role):
        if kind in FLAVORS:
            return new_mysql_database(kind, role)
        return request.getfixturevalue("source" if role == "source" else f"{kind}_target")

    return make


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
def pipeline_between(new_database, new_pipeline):
    """Makes a pipeline from a name such as "mariadb-sqlite"."""

    def make(pair):
        source, target = pair.split("-")
        return new_pipeline(new_database(source, "source"), new_database(target, "target"))

    return make


@pytest.fixture
def mysql_pipeline(mysql_source, mysql_target, new_pipeline):
    return new_pipeline(mysql_source, mysql_target)


@pytest.fixture
def new_verifier():
    """Starts `strait verify` on a pipeline. A failed test shows what it printed."""
    started = []

    def start(pipeline, rate, interval=1):
        flags = "--home", pipeline.home, "--interval", interval, "--rows-per-second", rate
        started.append(Strait("verify", *flags))
        return started[-1]

    yield start
    for strait in started:
        strait.kill()
        print(strait)


@pytest.fixture
def new_groups(tmp_path):
    """Makes a home for groups that run from files, between a source and a target."""
    made = []

    def make(source, target):
        made.append(Groups(source, target, tmp_path / f"groups{len(made)}"))
        return made[-1]

    yield make
    for groups in made:
        for strait in groups.started:
            strait.kill()


@pytest.fixture
def groups(source, sqlite_target, new_groups):
    return new_groups(source, sqlite_target)


@pytest.fixture
def groups_between(new_database, new_groups):
    """Makes them from a name such as "mariadb-sqlite"."""

    def make(pair):
        source, target = pair.split("-")
        return new_groups(new_database(source, "source"), new_database(target, "target"))

    return make


@pytest.fixture
def new_host(tmp_path):
    """Makes homes for Manager, from the text of its file. A failed test shows their logs."""
    made = []

    def make(manager="", home=None):
        made.append(Host(home or tmp_path / f"host{len(made)}", manager))
        return made[-1]

    yield make
    for host in made:
        with host:
            print(host)


@pytest.fixture
def host(source, sqlite_target, new_host):
    """A host with an Extract and a Replicat for the table `items`, not yet started."""
    host = new_host()
    for database in source, sqlite_target:
        database.execute(ITEMS)
    add_extract(host, source)
    add_replicat(host, sqlite_target)
    return host


@pytest.fixture
def new_web(tmp_path):
    """Makes homes whose Manager is to serve HTTP. A failed test shows their logs."""
    made = []

    def make(manager=""):
        made.append(WebHost(tmp_path / f"web{len(made)}", manager, check_reply))
        return made[-1]

    yield make
    for host in made:
        with host:
            print(host)


@pytest.fixture
def web(new_web):
    """Name it after the databases, so that Strait ends before they are dropped."""
    return new_web().start()


@pytest.fixture
def provider(web):
    """The address of a real OpenID provider, by which `web` offers single sign-on."""
    port = free_port()
    script = REPOSITORY / "web/test/openid-provider.js"
    with spawn(["node", script, port, web.url], stdout=subprocess.PIPE) as node:
        try:
            assert any(b"listening" in line for line in node.stdout)
            for name, value in [
                ("issuer", f"http://127.0.0.1:{port}"),
                ("client_id", "strait"),
                ("client_secret", "the client's secret, long enough"),
                ("roles", "dba = administrator+values; night shift=operator+repair; help=viewer"),
            ]:
                web.admin.call("PUT", f"/api/v1/settings/web.oidc.{name}", {"value": value})
            yield f"http://127.0.0.1:{port}"
        finally:
            node.kill()


@pytest.fixture
def server(tmp_path):
    """A verification server whose Manager is not yet started."""
    with Server(tmp_path / "server") as made:
        yield made


@pytest.fixture
def new_agent(tmp_path):
    """Starts agents, from their arguments."""
    made = []

    def make(*arguments, **options):
        made.append(Agent(tmp_path / f"agent{len(made)}", *arguments))
        return made[-1].start(**options)

    yield make
    for agent in made:
        with agent:
            print(agent)


@pytest.fixture
def new_wire():
    """Makes networks that lead to a port."""
    with ExitStack() as wires:
        yield lambda port, **options: wires.enter_context(Wire(port, **options))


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
