"""Things that stand between Strait and a test's own server, on loopback."""

import shutil
import socket
import tempfile
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from harness import PostgresDatabase, wait_until
from harness.cluster import unprivileged
from harness.ports import free_port
from harness.processes import spawn


class ImpatientDatabase(PostgresDatabase):
    """With this URL, Strait gives up on a silent server after seconds."""

    @property
    def url(self):
        return super().url + "?connect_timeout=1"


class Relay:
    """Forwards TCP to a database, until it freezes as a dead host would: without a reset."""

    def __init__(self, database):
        self._server_port = database.port
        self._listener = socket.create_server(("127.0.0.1", 0))
        port = self._listener.getsockname()[1]
        if isinstance(database, PostgresDatabase):
            self.database = ImpatientDatabase(port, database.name)
        else:
            self.database = replace(database, port=port)
        self._sockets = [self._listener]
        self._era = 0
        self._frozen = False

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def freeze(self):
        self._frozen = True
        self._era += 1

    def thaw(self):
        """New connections work again. The old ones stay open and silent at both ends."""
        self._frozen = False

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self._sockets.append(client)
                era = self._era
                if not self._frozen:
                    server = socket.create_connection(("127.0.0.1", self._server_port))
                    self._sockets.append(server)
                    for ends in (client, server), (server, client):
                        threading.Thread(target=self._pump, args=(*ends, era), daemon=True).start()

    def _pump(self, sender, receiver, era):
        with suppress(OSError):
            receiver.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while (received := sender.recv(65536)) and era == self._era:
                receiver.sendall(received)
        if era == self._era:
            with suppress(OSError):
                receiver.shutdown(socket.SHUT_WR)


@contextmanager
def pooler(database, mode):
    """The database as seen through PgBouncer."""
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="strait-pooler-") as folder:
        Path(folder).chmod(0o755)
        settings = Path(folder, "pgbouncer.ini")
        settings.write_text(f"""\
[databases]
{database.name} = host=127.0.0.1 port={database.port} user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = {mode}
server_login_retry = 0.2
""")

        def listens():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        program = shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"
        with spawn([program, settings], **unprivileged()) as process:
            try:
                wait_until(listens, "PgBouncer to listen")
                yield PostgresDatabase(port, database.name)
            finally:
                process.kill()
