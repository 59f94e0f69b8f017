"""Plain SQL on a database. Each call has its own connection, so it outlasts a server restart."""

import sqlite3
import urllib.parse
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psycopg2
import psycopg2.extensions

from harness.processes import wait_until

Row = tuple[Any, ...]


def quote(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


class Database(ABC):
    engine: str

    @property
    @abstractmethod
    def url(self) -> str: ...

    @abstractmethod
    def execute(self, sql: str, *parameters: object) -> None:
        """Runs and commits. Without parameters, `sql` may hold several statements."""

    @abstractmethod
    def query(self, sql: str, *parameters: object) -> list[Row]: ...

    @abstractmethod
    def table_name(self, schema: str, table: str) -> str:
        """The quoted name that a source's table has here."""

    def value(self, sql: str, *parameters: object) -> Any:
        [(value,)] = self.query(sql, *parameters)
        return value


@dataclass(frozen=True)
class PostgresDatabase(Database):
    port: int
    name: str
    user: str = "postgres"
    password: str | None = None
    engine = "postgresql"

    @property
    def url(self) -> str:
        login = escape(self.user) + (f":{escape(self.password)}" if self.password else "")
        return f"postgresql://{login}@127.0.0.1:{self.port}/{escape(self.name)}"

    def as_user(self, user: str, password: str | None) -> "PostgresDatabase":
        return PostgresDatabase(self.port, self.name, user, password)

    @contextmanager
    def session(self) -> Iterator[psycopg2.extensions.cursor]:
        """One connection in autocommit mode: execute BEGIN to hold a transaction open."""
        with closing(psycopg2.connect(self.url, client_encoding="UTF8")) as connection:
            connection.autocommit = True
            yield connection.cursor()

    def execute(self, sql: str, *parameters: object) -> None:
        with self.session() as session:
            session.execute(sql, parameters or None)

    def query(self, sql: str, *parameters: object) -> list[Row]:
        with self.session() as session:
            session.execute(sql, parameters or None)
            return session.fetchall()

    def wait_for_sessions_to_end(self, application: str) -> None:
        """A client that has just died may still have a commit on its way."""
        sessions = "SELECT FROM pg_stat_activity WHERE datname = %s AND application_name = %s"
        wait_until(lambda: not self.query(sessions, self.name, application), f"{application} to go")

    def table_name(self, schema: str, table: str) -> str:
        return f"{quote(schema)}.{quote(table)}"


@dataclass(frozen=True)
class SqliteDatabase(Database):
    path: Path
    engine = "sqlite"

    @property
    def url(self) -> str:
        return "sqlite://" + urllib.parse.quote(str(self.path.absolute()))

    @contextmanager
    def session(self) -> Iterator[sqlite3.Cursor]:
        """One connection in autocommit mode: execute BEGIN to hold a transaction open."""
        with closing(sqlite3.connect(self.path, timeout=30, isolation_level=None)) as connection:
            yield connection.cursor()

    def execute(self, sql: str, *parameters: object) -> None:
        with self.session() as session:
            if parameters:
                session.execute(sql, parameters)
            else:
                session.executescript(sql)

    def query(self, sql: str, *parameters: object) -> list[Row]:
        with self.session() as session:
            return session.execute(sql, parameters).fetchall()

    def table_name(self, schema: str, table: str) -> str:
        return quote(table if schema == "public" else f"{schema}_{table}")


def escape(url_part: str) -> str:
    return urllib.parse.quote(url_part, safe="")
