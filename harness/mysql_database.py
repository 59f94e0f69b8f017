"""Plain SQL on a MySQL or MariaDB database, through a driver that Strait does not use."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import pymysql
import pymysql.cursors
from pymysql.constants import CLIENT

from harness.database import Database, Row, escape

# Takes every value that a source may hold, and cuts none short.
SESSION = (
    "SET time_zone = '+00:00', foreign_key_checks = 1, sql_mode ="
    " 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION'"
)


def backquote(identifier: str) -> str:
    return "`" + identifier.replace("`", "``") + "`"


@dataclass(frozen=True)
class MysqlDatabase(Database):
    port: int
    name: str
    flavor: str
    user: str = "root"
    password: str | None = None
    url_options: str = ""
    engine = "mysql"

    @property
    def url(self) -> str:
        login = escape(self.user) + (f":{escape(self.password)}" if self.password else "")
        options = f"?{self.url_options}" if self.url_options else ""
        return f"{self.flavor}://{login}@127.0.0.1:{self.port}/{escape(self.name)}{options}"

    def as_user(self, user: str, password: str | None) -> "MysqlDatabase":
        return replace(self, user=user, password=password)

    @contextmanager
    def session(self, **options: Any) -> Iterator[pymysql.cursors.Cursor]:
        """One connection in UTC and autocommit mode: execute BEGIN to hold a transaction open."""
        connection = pymysql.connect(
            host="127.0.0.1",
            port=self.port,
            user=self.user,
            password=self.password or "",
            database=self.name,
            charset="utf8mb4",
            autocommit=True,
            client_flag=CLIENT.MULTI_STATEMENTS,
            init_command=SESSION,
            max_allowed_packet=1 << 30,
            **options,
        )
        with closing(connection):
            yield connection.cursor()

    def execute(self, sql: str, *parameters: object) -> None:
        with self.session() as session:
            session.execute(sql, parameters or None)
            while session.nextset():
                pass

    def query(self, sql: str, *parameters: object) -> list[Row]:
        with self.session() as session:
            session.execute(sql, parameters or None)
            return list(session.fetchall())

    def table_name(self, schema: str, table: str) -> str:
        in_default_schema = schema in ("", "public", self.name)
        return backquote(table if in_default_schema else f"{schema}_{table}")
