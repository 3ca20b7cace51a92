"""A job that a scenario stops, kills and restarts, and the table that its printed changes add up to."""
import os
import re
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from scenario_database import Row
from scenario_process import engine_environment
from scenario_servers import Failure, pause, tethered

if TYPE_CHECKING:
    from scenario_world import World

RECORD = re.compile(rb'[^"\n]*(?:"[^"]*"[^"\n]*)*\n')
FIELD = re.compile(r'((?:"[^"]*")+|[^",\n]*)[,\n]')


class Job:
    """One job over all its runs, which share a checkpoint folder."""

    def __init__(self, world: "World", script: Path, arguments: list[str], zone: str, supervised: bool) -> None:
        self.script = script
        self._world, self._arguments, self._zone = world, arguments, zone
        self._revivals_left = 5 if supervised else 0
        self._runs = 0
        self._process: subprocess.Popen[bytes] | None = None  # None once its end has been accounted for.
        self._changes: list[Row] = []
        self._table: Counter[Row] = Counter()
        self._fault: str | None = None
        self._parsed_bytes = 0

    def _file(self, kind: str) -> Path:
        return self.script.with_suffix(f".{self._runs}.{kind}")

    def _last_words(self) -> str:
        lines = self.stderr().strip().splitlines() or ["(nothing on stderr)"]
        return next((line for line in reversed(lines) if "error" in line.lower()), lines[-1])

    def stderr(self) -> str:
        return self._file("err").read_text(errors="replace") if self._runs else ""

    def status(self) -> int | None:
        return self._process.poll() if self._process else None

    def running(self) -> bool:
        return self._process is not None and self.status() is None

    def check_alive(self) -> None:
        if self.status() == 1 and self._revivals_left:
            self._revivals_left -= 1
            self.restart()
        elif self.status() is not None:
            raise Failure(f"the engine ended early with status {self.status()}: {self._last_words()}")

    def restart(self, *flags: str) -> "Job":
        """The flags are for this run only."""
        self._read()
        self._runs += 1
        self._parsed_bytes = 0
        command = tethered([self._world.settings.engine, "run", *self._arguments, *flags, self.script])
        with self._file("out").open("wb") as out, self._file("err").open("wb") as err:
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=out, stderr=err,
                                             cwd=self.script.parent, env={**engine_environment(), "TZ": self._zone},
                                             start_new_session=True)
        return self

    def streaming(self) -> "Job":
        """Waits until the current run reads the binary log."""
        self._world.wait("no `streaming from` on stderr", lambda: "streaming from" in self.stderr())
        return self

    def exits(self, *statuses: int, saying: str = "") -> "Job":
        """Waits for the end. A failure must come with a message that matches the regular expression `saying`."""
        deadline = time.monotonic() + self._world.settings.timeout_s
        while self.running():
            if time.monotonic() > deadline:
                raise Failure(f"the engine is still running; expected exit status {' or '.join(map(str, statuses))}")
            pause(0.01)
        if self._process:
            status, self._process = self.status(), None
            if status not in statuses:
                raise Failure(f"exit status {status}, not {' or '.join(map(str, statuses))}: {self._last_words()}")
            message = re.sub(r".*streaming from.*", "", self.stderr())
            if status in (1, 2) and not re.search(saying or r"\w", message, re.IGNORECASE):
                raise Failure(f"the error does not mention /{saying}/: {self._last_words()}")
        return self

    def end(self, number: signal.Signals, *statuses: int) -> "Job":
        self.check_alive()
        if self._process:
            self._process.send_signal(number)
        return self.exits(*statuses)

    def stop(self) -> "Job":
        return self.end(signal.SIGTERM, 0)

    def kill(self) -> "Job":
        return self.end(signal.SIGKILL, -signal.SIGKILL)

    def abandon(self) -> None:
        if self._process and self.running():
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()

    def _read(self) -> None:
        if not self._runs:
            return
        with self._file("out").open("rb") as out:
            out.seek(self._parsed_bytes)
            data, offset = out.read(), 0
        while record := RECORD.match(data, offset):
            fields = FIELD.findall(record[0].decode(errors="backslashreplace"))
            change = tuple(field[1:-1].replace('""', '"') if field[:1] == '"' else field or None for field in fields)
            if self._parsed_bytes + offset > 0:
                self._apply(change)
            elif change[0] != "op":
                self._fault = f"the output starts with no header: {change}"
            offset = record.end()
        self._parsed_bytes += offset

    def _apply(self, change: Row) -> None:
        self._changes.append(change)
        self._table[change[1:]] += 1 if change[0] in ("+I", "+U") else -1
        if change[0] not in ("+I", "+U", "-U", "-D"):
            self._fault = self._fault or f"not a change: {str(change)[:400]}"
        elif self._table[change[1:]] < 0:
            self._fault = self._fault or f"retracts a row that was never emitted: {str(change)[:400]}"

    def changes(self) -> list[Row]:
        """Everything printed so far, each row led by its op."""
        self._read()
        if self._fault:
            raise Failure(self._fault)
        return self._changes

    def table(self) -> list[Row]:
        """What the printed changes add up to."""
        self.changes()
        return list(self._table.elements())
