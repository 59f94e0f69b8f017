"""A network between two hosts, as a proxy on loopback that can be slow, stall and be cut."""

import queue
import socket
import threading
import time
from contextlib import suppress
from typing import Self

PIECE = 256 << 10
# As much as Linux lets a sender have in flight.
WINDOW = 4 << 20


class Wire:
    def __init__(self, port: int, round_trip: float = 0, records: bool = False) -> None:
        self._far_port = port
        self._delay = round_trip / 2
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        self.carried = bytearray() if records else None
        self._sockets: list[socket.socket] = []
        self._flowing = threading.Event()
        self._flowing.set()
        self._is_cut = False

    def __enter__(self) -> Self:
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._sockets.append(self._listener)
        self.cut()
        self._flowing.set()

    def stall(self) -> None:
        """Nothing passes, and neither end is told."""
        self._flowing.clear()

    def cut(self) -> None:
        self._is_cut = True
        while self._sockets:
            end = self._sockets.pop()
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()

    def restore(self) -> None:
        self._is_cut = False
        self._flowing.set()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                try:
                    if self._is_cut:
                        raise ConnectionRefusedError
                    far = socket.create_connection(("127.0.0.1", self._far_port))
                except OSError:
                    near.close()
                    continue
                self._sockets += [near, far]
                for ends in (near, far), (far, near):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, sender: socket.socket, receiver: socket.socket) -> None:
        in_flight: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()
        threading.Thread(target=self._deliver, args=(in_flight, receiver), daemon=True).start()
        unacknowledged: list[tuple[float, int]] = []
        with suppress(OSError):
            while self._flowing.wait() and (piece := sender.recv(PIECE)):
                now = time.monotonic()
                in_flight.put((now + self._delay, piece))
                unacknowledged = [each for each in unacknowledged if each[0] > now]
                unacknowledged.append((now + 2 * self._delay, len(piece)))
                if sum(size for _, size in unacknowledged) >= WINDOW:
                    time.sleep(unacknowledged[0][0] - now)
        in_flight.put((0, b""))

    def _deliver(
        self, in_flight: "queue.SimpleQueue[tuple[float, bytes]]", receiver: socket.socket
    ) -> None:
        with suppress(OSError):
            receiver.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for due, piece in iter(in_flight.get, (0, b"")):
                time.sleep(max(due - time.monotonic(), 0))
                self._flowing.wait()
                if self.carried is not None:
                    self.carried += piece
                receiver.sendall(piece)
            receiver.shutdown(socket.SHUT_WR)
