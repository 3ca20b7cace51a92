"""What the scenarios of the database connectors share."""
import itertools
import os
import socket
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from scenario_database import Database, table_ddl
from scenario_process import Outcome
from scenario_servers import HOST
from scenario_world import World


def run(w: World, *statements: str, status: int = 0, flags: tuple[str, ...] = ()) -> Outcome:
    """Runs a bounded job with no checkpoint folder."""
    return w.sql("".join(f"{sql};\n" for sql in statements), *flags, status=status)


def printed(outcome: Outcome) -> list[str]:
    """The rows of a query that only inserts, as lines of CSV."""
    return [line.removeprefix("+I,") for line in outcome.out.splitlines()[1:]]


def numbers(count: int, rate: int = 10**9) -> str:
    """The DDL of `numbers`, whose column `n` counts from 1."""
    return table_ddl("numbers", "n INT", {"connector": "datagen", "fields.n.kind": "sequence", "fields.n.start": 1,
                                          "fields.n.end": count, "rows-per-second": rate})


def lookup(probes: str, on: str, select: str = "p.k, d.v") -> str:
    """Statements that join these VALUES, as column `p.k`, to the table `dim`."""
    return (f"CREATE VIEW p AS SELECT k, PROCTIME() AS pt FROM (VALUES {probes}) AS t (k);\n"
            f"SELECT {select} FROM p JOIN dim FOR SYSTEM_TIME AS OF p.pt AS d ON {on}")


def every_database(w: World) -> list[Database]:
    return [w.mysql, w.postgres, w.sqlite]


class Link:
    """One connection through a relay."""

    def __init__(self, *ends: socket.socket) -> None:
        self.ends = ends
        self.flows = threading.Event()
        self.flows.set()

    def receive(self, end: socket.socket) -> bytes:
        data = end.recv(65536)
        self.flows.wait()
        return data

    def cut(self) -> None:
        for end in self.ends:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        self.flows.set()


class Relay:
    """Passes connections on to a port of this machine. `allow` sees what the client sends, and can cut it off:
    "drop" before the server gets it, or "mute" after."""

    def __init__(self, port: int, allow: Callable[[bytes], str] = lambda _: "pass") -> None:
        self.allow = allow
        self._target = port
        self._links: set[Link] = set()
        self._listener = socket.create_server((HOST, 0))
        self.port: int = self._listener.getsockname()[1]

    def __enter__(self) -> Self:
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        for link in self.links():
            link.cut()

    def links(self) -> list[Link]:
        return list(self._links)

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        muted = threading.Event()

        def answer() -> None:
            with suppress(OSError):
                while (data := link.receive(server)) and not muted.is_set():
                    client.sendall(data)
            link.cut()

        with client, suppress(OSError), socket.create_connection((HOST, self._target)) as server:
            self._links.add(link := Link(client, server))
            for end in link.ends:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            answers = threading.Thread(target=answer, daemon=True)
            answers.start()
            with suppress(OSError):
                while (data := link.receive(client)) and (verdict := self.allow(data)) != "drop":
                    if verdict == "mute":
                        muted.set()
                    server.sendall(data)
            with suppress(OSError):
                server.shutdown(socket.SHUT_RDWR)
            answers.join()
            self._links.discard(link)


@contextmanager
def overheard(port: int) -> Iterator[tuple[int, bytearray]]:
    """The port of a relay to that one, and all that clients send through it."""
    sent = bytearray()

    def note(data: bytes) -> str:
        sent.extend(data)
        return "pass"

    with Relay(port, note) as relay:
        yield relay.port, sent


def faulty_files(w: World) -> dict[str, str]:
    """The environment in which the engine runs with faulty_files.c."""
    library = w.folder / "faulty_files.so"
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, Path(__file__).with_name("faulty_files.c")],
                   check=True)
    return {"LD_PRELOAD": str(library), "ASAN_OPTIONS": f"{os.environ.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0"}


def crashes(w: World, stride: int = 5) -> Iterator[tuple[int, dict[str, str]]]:
    """Each N, with the environment in which the engine dies at its Nth sync or removal of a file.

    Only every `stride`th, unless CRASH_STRIDE says otherwise.
    """
    environment = faulty_files(w)
    for call in itertools.count(1, int(os.environ.get("CRASH_STRIDE", str(stride)))):
        yield call, {**environment, "CRASH_AT_CALL": str(call)}
