"""The format of tests/sql/**/*.test, whose answers are recorded from Apache Flink.

A file is a list of blocks. The sections of `=== common` come before those of every case.

    === common
    --- file: in.csv        written to ${DIR}/in.csv
    --- sql
    === case: a-name
    --- sql                 exactly one statement of the script prints rows
    --- result              the table left once the changelog is applied, sorted
    --- changelog           or: every change, in order, with its op
    --- error               or: the script must fail, and say each line here on stderr

Rows are CSV: NULL is an empty field, the empty string is "", a value is its CAST to STRING.
Lines that start with # before a block's first section are comments.

Run as a program, this rewrites the answers of the files given with those of Flink.
"""
import itertools
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

ANSWERS = ("result", "changelog", "error")
RECORD = re.compile(r'(?:"[^"]*"|[^"\n])*\n')
FLINK_SQL = Path(__file__).resolve().parents[2] / "tools" / "flink-sql"
TIMEOUT_S = 60
UNFINISHED = 128

Settings = dict[str, object]
Outcome = subprocess.CompletedProcess[bytes]
Runner = Callable[[Path, Path], Outcome]


@dataclass
class Section:
    title: str
    body: str


@dataclass
class Block:
    head: str
    sections: list[Section]

    @property
    def name(self) -> str:
        return self.head.split("\n")[0].removeprefix("=== ").removeprefix("case: ")

    @property
    def answer(self) -> Section:
        return next(section for section in self.sections if section.title in ANSWERS)


class CaseFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._preamble, *chunks = re.split(r"(?m)^(?==== )", path.read_bytes().decode())
        self._blocks = []
        for chunk in chunks:
            head, *parts = re.split(r"(?m)^--- (sql|result|changelog|error|file: .+)\n", chunk)
            self._blocks.append(Block(head, list(map(Section, parts[::2], parts[1::2]))))
        self.cases = [block for block in self._blocks if block.name != "common"]

    def _sections(self, case: Block) -> list[Section]:
        return [section for block in self._blocks if block.name == "common" or block is case for section in block.sections]

    def script(self, case: Block) -> str:
        return "".join(section.body for section in self._sections(case) if section.title == "sql")

    def stage(self, case: Block, folder: Path) -> Path:
        """Writes a case's files into the folder, and returns its script."""
        for section in self._sections(case):
            if section.title.startswith("file: "):
                target = folder / section.title.removeprefix("file: ")
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(section.body.encode())
        (folder / "job.sql").write_bytes(self.script(case).replace("${DIR}", str(folder)).encode())
        return folder / "job.sql"

    def save(self) -> None:
        text = self._preamble
        for block in self._blocks:
            text += block.head + "".join(f"--- {section.title}\n{section.body}" for section in block.sections)
        self.path.write_bytes(text.encode())


def render(kind: str, output: str) -> str:
    changes = RECORD.findall(output)[1:]
    if kind == "changelog":
        return "".join(changes)
    table: Counter[str] = Counter()
    for change in changes:
        table[change[3:]] += 1 if change[0] == "+" else -1
        if table[change[3:]] < 0:
            return f"retracts a row that was never emitted: {change}"
    return "".join(sorted(table.elements()))


def run_job(engine: Path, script: Path, settings: Settings) -> Outcome:
    zoned: Settings = {"table.local-time-zone": "UTC", **settings}
    flags = [f"-D{key}={value}" for key, value in zoned.items()]
    return subprocess.run([engine, "run", "--output", "csv", *flags, script], capture_output=True, cwd=script.parent,
                          timeout=TIMEOUT_S, stdin=subprocess.DEVNULL, check=False)


def run_plainly(engine: Path, script: Path) -> Outcome:
    return run_job(engine, script, {})


def run_in_parallel(engine: Path, script: Path) -> Outcome:
    """Also with one-line batches, so that an answer cannot depend on where batches end."""
    return run_job(engine, script, {"parallelism.default": 3, "debug.file-batch-lines": 1})


def run_in_steps(engine: Path, script: Path, backend: str, lines: int = 3) -> Outcome:
    """Starts anew from a checkpoint after every few lines, each time at another parallelism."""
    settings: Settings = {
        "execution.checkpointing.dir": script.parent / "checkpoints",
        "state.backend.type": backend,
        "debug.file-batch-lines": os.environ.get("MILLRACE_STEP_LINES", lines),
        "debug.stop-after-batches": 1,
    }
    rows = b""
    for parallelism in itertools.cycle((2, 1, 3)):
        done = run_job(engine, script, {**settings, "parallelism.default": parallelism})
        rows += done.stdout.partition(b"\n")[2]
        if done.returncode != UNFINISHED:
            break
    done.stdout = b"header\n" + rows
    return done


# The other ways in which the cases of stateful queries run.
VARIANTS: dict[str, Runner] = {
    "parallel": run_in_parallel,
    "steps": partial(run_in_steps, backend="hashmap"),
    "steps-on-rocksdb": partial(run_in_steps, backend="rocksdb"),
}


def check(case: Block, script: Path, engine: Path, run: Runner = run_plainly) -> str | None:
    """Returns what is wrong with the engine's answer, if anything is."""
    try:
        done = run(engine, script)
    except subprocess.TimeoutExpired:
        return f"no answer in {TIMEOUT_S} s"
    expected, message = case.answer.body, done.stderr.decode(errors="replace")
    if case.answer.title == "error":
        if done.returncode not in (1, 2):
            return f"expected a refusal, got exit status {done.returncode}: {message}"
        missing = [word for word in expected.splitlines() if word.lower() not in message.lower()]
        return f"the message lacks {missing}: {message}" if missing else None
    if done.returncode != 0:
        return f"exit status {done.returncode}: {message}"
    got = render(case.answer.title, done.stdout.decode(errors="replace"))
    return None if got == expected else f"wrong rows\nexpected:\n{expected}got:\n{got}"


def record(case: Block, script: Path, flink: subprocess.Popen[str]) -> str | None:
    """Takes Flink's rows as the answer. Returns why not, if Flink and the case disagree on failing."""
    assert flink.stdin and flink.stdout
    print(script, file=flink.stdin, flush=True)
    failed = flink.stdout.readline().strip() != "ok"
    if failed != (case.answer.title == "error"):
        return Path(f"{script}.err").read_text()[:600] if failed else "no error"
    if not failed:
        case.answer.body = render(case.answer.title, Path(f"{script}.out").read_bytes().decode())
    return None


def main() -> int:
    faults = 0
    with subprocess.Popen([FLINK_SQL, "--serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as flink:
        for file in map(CaseFile, map(Path, sys.argv[1:])):
            for case in file.cases:
                with tempfile.TemporaryDirectory() as folder:
                    if fault := record(case, file.stage(case, Path(folder)), flink):
                        print(f"{file.path}:{case.name}: Flink: {fault}", flush=True)
                        faults += 1
            file.save()
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
