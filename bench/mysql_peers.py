"""The tools that Strait is timed beside when the source is MariaDB."""

import json
import os
import subprocess
import sys
from pathlib import Path

from bench.compare_peers import output_of
from bench.report import progress
from harness import PostgresDatabase
from harness.cluster import unprivileged
from harness.mysql_cluster import give_to_server
from harness.mysql_database import MysqlDatabase
from harness.processes import spawn
from harness.strait import REPOSITORY

CHAMELEON_VERSION = "2.0.21"
CHAMELEON_HOME = REPOSITORY / f"build/pg_chameleon-{CHAMELEON_VERSION}"


def pgloader(source: MysqlDatabase, target: PostgresDatabase, folder: Path) -> None:
    script = folder / "load"
    script.write_text(f"""
        LOAD DATABASE FROM {source.url.replace("mariadb:", "mysql:")} INTO {target.url}
        WITH workers = {2 * len(os.sched_getaffinity(0))}, concurrency = 1, prefetch rows = 25000
        ALTER SCHEMA '{source.name}' RENAME TO 'public';
    """)
    output_of(
        "pgloader", "--dynamic-space-size", 4096, "--root-dir", folder, "--on-error-stop", script
    )


class Chameleon:
    """One pg_chameleon replica, which loads the target when it is made."""

    def __init__(self, source: MysqlDatabase, target: PostgresDatabase, folder: Path) -> None:
        if not (CHAMELEON_HOME / "bin/chameleon").exists():
            progress("installing pg_chameleon")
            output_of(sys.executable, "-m", "venv", CHAMELEON_HOME)
            output_of(
                CHAMELEON_HOME / "bin/pip",
                "install",
                "--disable-pip-version-check",
                f"pg_chameleon=={CHAMELEON_VERSION}",
            )
        self.folder = folder
        # It refuses to run as root.
        folder.parent.chmod(0o711)
        give_to_server(folder)
        self._run("set_configuration_files")
        login = {"host": "127.0.0.1", "password": "", "charset": "utf8"}
        settings = {
            "pid_dir": f"{folder}/",
            "log_dir": f"{folder}/",
            "log_dest": "stdout",
            "log_level": "info",  # Its quietest.
            "log_days_keep": 1,
            "rollbar_key": "",
            "rollbar_env": "",
            "type_override": None,
            "fillfactor": None,
            # With an empty password, its connection string would lose the port.
            "pg_conn": login
            | {
                "password": "unused",
                "port": target.port,
                "user": target.user,
                "database": target.name,
            },
            "sources": {
                "mysql": {
                    "type": "mysql",
                    "db_conn": login
                    | {"port": source.port, "user": source.user, "connect_timeout": 10},
                    "schema_mappings": {source.name: "public"},
                    "limit_tables": None,
                    "skip_tables": None,
                    "skip_events": {},
                    "grant_select_to": None,
                    "lock_timeout": "120s",
                    "my_server_id": 100,
                    "replica_batch_size": 10000,
                    "replay_max_rows": 10000,
                    "batch_retention": "1 day",
                    "copy_max_memory": "300M",
                    "copy_mode": "direct",
                    "out_dir": str(folder),
                    "sleep_loop": 0.1,
                    "on_error_replay": "exit",
                    "on_error_read": "exit",
                    "auto_maintenance": "disabled",
                    "gtid_enable": False,
                    "keep_existing_schema": False,
                    "net_read_timeout": 600,
                }
            },
        }
        (folder / ".pg_chameleon/configuration/default.yml").write_text(json.dumps(settings))
        for step in ("create_replica_schema", "add_source", "init_replica"):
            self._run(step)

    def start(self) -> "subprocess.Popen[bytes]":
        return spawn(
            self._command("start_replica"),
            "TERM",
            env=self._environment(),
            stdout=subprocess.DEVNULL,
            cwd=self.folder,
            **unprivileged(),
        )

    def _command(self, step: str) -> list[object]:
        source = "*" if step == "create_replica_schema" else "mysql"
        return [CHAMELEON_HOME / "bin/chameleon", step, "--source", source]

    def _environment(self) -> dict[str, str]:
        return os.environ | {"HOME": str(self.folder)}

    def _run(self, step: str) -> None:
        done = subprocess.run(
            list(map(str, self._command(step))),
            env=self._environment(),
            capture_output=True,
            text=True,
            cwd=self.folder,
            **unprivileged(),
        )
        if done.returncode != 0:
            raise RuntimeError(f"pg_chameleon's {step} failed:\n{done.stdout}{done.stderr}")
