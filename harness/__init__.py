"""Throwaway servers and Strait processes, shared by the tests, the benchmarks and the demo."""

from harness.cluster import Cluster, postgres_program
from harness.database import Database, PostgresDatabase, SqliteDatabase
from harness.host import Host
from harness.mysql_cluster import MysqlCluster, mysql_program
from harness.mysql_database import MysqlDatabase
from harness.oracle import assert_equal, differences
from harness.processes import wait_until
from harness.strait import Pipeline, Strait, run_strait
from harness.wire import Wire

__all__ = [
    "Cluster",
    "Database",
    "Host",
    "MysqlCluster",
    "MysqlDatabase",
    "Pipeline",
    "PostgresDatabase",
    "SqliteDatabase",
    "Strait",
    "Wire",
    "assert_equal",
    "differences",
    "mysql_program",
    "postgres_program",
    "run_strait",
    "wait_until",
]
