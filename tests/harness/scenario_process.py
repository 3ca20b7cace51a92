"""One run of the binary, with its output in files, for scenarios that drive the command line itself."""
import os
import re
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from scenario_servers import Failure, tethered


def engine_environment() -> dict[str, str]:
    """OpenSSL would read the system's authorities for each connection, which is slow, and no test server has one."""
    return {**os.environ, "SSL_CERT_FILE": os.devnull}


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def errors(self) -> int:
        return len(re.findall(r"(?m)^(\S+: )?error: ", self.err))


class Process:
    def __init__(self, command: Sequence[object], stem: Path, stdin: str, env: Mapping[str, str],
                 timeout_s: float) -> None:
        self._timeout_s = timeout_s
        source, self._out, self._err = (Path(f"{stem}.{kind}") for kind in ("in", "out", "err"))
        source.write_bytes(stdin.encode())
        with source.open("rb") as stream, self._out.open("wb") as out, self._err.open("wb") as err:
            self._process = subprocess.Popen(tethered(command), stdin=stream, stdout=out, stderr=err, cwd=stem.parent,
                                             env={**engine_environment(), **env}, start_new_session=True)
        self.pid = self._process.pid

    def stdout(self) -> str:
        return self._out.read_bytes().decode(errors="backslashreplace")

    def stderr(self) -> str:
        return self._err.read_bytes().decode(errors="backslashreplace")

    def running(self) -> bool:
        return self._process.poll() is None

    def cpu_seconds(self) -> float:
        """Of all its threads, past and present, to the nanosecond."""
        return time.clock_gettime(~self.pid << 3 | 2)  # The clock that clock_getcpuclockid gives.

    def memory_mb(self, field: str = "VmRSS") -> float:
        return int(re.findall(rf"{field}:\s+(\d+) kB", Path(f"/proc/{self.pid}/status").read_text())[0]) / 1024

    def send(self, number: signal.Signals) -> None:
        self._process.send_signal(number)

    def says(self, text: str) -> bool:
        """Whether its stderr holds the text yet. Fails if it has ended without."""
        running = self.running()
        if text not in self.stderr() and not running:
            raise Failure(f"the engine ended early with status {self._process.returncode}: {self.stderr()}")
        return text in self.stderr()

    def wait(self) -> Outcome:
        try:
            return Outcome(self._process.wait(self._timeout_s), self.stdout(), self.stderr())
        except subprocess.TimeoutExpired:
            raise Failure(f"still running after {self._timeout_s:g} s: {self.stderr()}") from None

    def terminate(self, number: signal.Signals = signal.SIGTERM) -> Outcome:
        self.send(number)
        return self.wait()
