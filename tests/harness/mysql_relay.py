"""A go-between that passes MySQL's packets to a real server, so that a scenario can watch, edit or redirect them.

It takes TLS out of the server's greeting, since it could read nothing otherwise.
"""
import socket
import struct
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

from scenario_servers import HOST

QUERY, DUMP, DUMP_GTID = 3, 18, 30
OK = b"\0\0\0\2\0\0\0"
HEADER = struct.Struct("<IBIIIH")


@dataclass(frozen=True)
class Event:
    time: int
    type: int
    server_id: int
    end: int
    flags: int
    body: bytes

    @classmethod
    def parse(cls, data: bytes) -> Self:
        time, kind, server_id, _, end, flags = HEADER.unpack_from(data)
        return cls(time, kind, server_id, end, flags, data[HEADER.size:-4])

    def pack(self) -> bytes:
        size = HEADER.size + len(self.body) + 4
        data = HEADER.pack(self.time, self.type, self.server_id, size, self.end, self.flags) + self.body
        return data + struct.pack("<I", zlib.crc32(data))


@dataclass
class Link:
    """One connection of the engine's."""

    packets: list[bytes] = field(default_factory=list)  # All that it has sent.
    variables: dict[str, str] = field(default_factory=dict)
    dumping: bool = False


def error_packet(code: int, message: str) -> bytes:
    return b"\xff" + struct.pack("<H", code) + b"#HY000" + message.encode()


def read_packets(source: socket.socket) -> Iterator[tuple[int, bytes]]:
    with source.makefile("rb") as stream:
        while len(head := stream.read(4)) == 4:
            yield head[3], stream.read(int.from_bytes(head[:3], "little"))


def send_packet(target: socket.socket, number: int, payload: bytes) -> None:
    target.sendall(len(payload).to_bytes(3, "little") + bytes([number % 256]) + payload)


def without_tls(greeting: bytes) -> bytes:
    at = greeting.index(b"\0") + 15  # The second byte of its capabilities.
    return greeting[:at] + bytes([greeting[at] & ~0x08]) + greeting[at + 1:]


class Relay:
    def __init__(self, target_port: int) -> None:
        self.target_port = target_port
        self.links: list[Link] = []
        self._sockets: list[socket.socket] = []
        self._listener = socket.create_server((HOST, 0))
        self.port: int = self._listener.getsockname()[1]
        self._start(self._accept)

    def on_command(self, link: Link, command: bytes) -> bytes | None:
        """An answer, if the server is not to see the command."""
        return None

    def reword(self, command: bytes) -> bytes:
        return command

    def on_event(self, link: Link, event: bytes) -> bytes | None:
        """What to send in place of an event of a dump."""
        return event

    def sent(self, text: str) -> bool:
        return any(text.encode() in packet for link in self.links for packet in link.packets)

    def _start(self, work: Callable[[], None], *ends: socket.socket) -> None:
        def run() -> None:
            with suppress(OSError):
                work()
            self._hang_up(*ends)

        threading.Thread(target=run, daemon=True).start()

    def _accept(self) -> None:
        while True:
            client, _ = self._listener.accept()
            self._sockets.append(client)
            try:
                self._join(client, socket.create_connection((HOST, self.target_port)))
            except ConnectionRefusedError:
                self._hang_up(client)

    def _join(self, client: socket.socket, server: socket.socket) -> None:
        self._sockets.append(server)
        for end in (client, server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.links.append(link := Link())
        self._start(lambda: self._pass_commands(link, client, server), client, server)
        self._start(lambda: self._pass_replies(link, client, server), client, server)

    def _pass_commands(self, link: Link, client: socket.socket, server: socket.socket) -> None:
        for number, payload in read_packets(client):
            link.packets.append(payload)
            if number == 0 and (answer := self.on_command(link, payload)):
                send_packet(client, 1, answer)
                continue
            link.dumping |= number == 0 and payload[0] in (DUMP, DUMP_GTID)
            send_packet(server, number, self.reword(payload) if number == 0 else payload)

    def _pass_replies(self, link: Link, client: socket.socket, server: socket.socket) -> None:
        withheld = 0
        for count, (number, payload) in enumerate(read_packets(server)):
            if count == 0:
                send_packet(client, number, without_tls(payload))
            elif not link.dumping or payload[0] != 0:
                send_packet(client, number - withheld, payload)
            elif event := self.on_event(link, payload[1:]):
                send_packet(client, number - withheld, b"\0" + event)
            else:
                withheld += 1

    def _hang_up(self, *ends: socket.socket) -> None:
        for end in ends:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def disconnect(self) -> None:
        self._hang_up(*self._sockets)

    def close(self) -> None:
        for end in (self._listener, *self._sockets):
            self._hang_up(end)
            end.close()
