"""The binary on a real terminal: what it sent, and what an xterm would then show."""
import copy
import os
import pty
import re
import select
import subprocess
import termios
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import pyte

from scenario_servers import Failure
from scenario_world import SANITIZER_REPORT, World

PROMPT = "millrace> "
MORE = "        > "
CTRL_C, CTRL_D, UP, RIGHT, HOME = "\x03", "\x04", "\x1b[A", "\x1b[C", "\x1b[H"
OTHER_SCREEN = 1049
COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class Screen(pyte.Screen):  # type: ignore[misc]
    """Adds xterm's second screen."""

    saved: Any = None

    def set_mode(self, *modes: int, **kind: bool) -> None:
        if OTHER_SCREEN in modes:
            self.saved = copy.deepcopy((dict(self.buffer), self.cursor))
            self.erase_in_display(2)
        super().set_mode(*modes, **kind)

    def reset_mode(self, *modes: int, **kind: bool) -> None:
        if OTHER_SCREEN in modes:
            self.buffer.clear()
            self.buffer.update(self.saved[0])
            self.cursor, self.saved = self.saved[1], None
        super().reset_mode(*modes, **kind)


class Terminal:
    def __init__(self, w: World, master: int, process: subprocess.Popen[bytes], size: tuple[int, int]) -> None:
        self.w, self.master, self.process = w, master, process
        self.sent = self._unseen = b""
        self.screen = Screen(size[1], size[0])
        self._stream = pyte.ByteStream(self.screen)

    def _read_until(self, condition: Callable[[], object]) -> object:
        with suppress(OSError):  # The other end has closed.
            for _ in range(50):
                if condition() or not select.select([self.master], [], [], 0.02)[0]:
                    break
                chunk = os.read(self.master, 65536)
                self.sent += chunk
                self._unseen += chunk
                self._stream.feed(chunk)
        return condition()

    def _wait(self, complaint: str, condition: Callable[[], object]) -> None:
        try:
            self.w.wait(complaint, lambda: self._read_until(condition))
        except Failure as failure:
            raise Failure(f"{failure}, but\n{self.text()}") from None

    def text(self) -> str:
        """A wide character is followed by an empty cell, so each line is as the eye reads it."""
        rows = (self.screen.buffer[y] for y in range(self.screen.lines))
        return "\n".join("".join(row[x].data for x in range(self.screen.columns)).rstrip() for row in rows).rstrip()

    def shows(self, pattern: str) -> str:
        """Waits until the screen matches, and returns it."""
        self._wait(f"the screen does not match {pattern!r}", lambda: re.search(pattern, self.text(), re.MULTILINE))
        return self.text()

    def until(self, text: str) -> str:
        """Returns what was sent since the last call, up to the text and without colours."""
        self._wait(f"the terminal is not sent {text!r}", lambda: text.encode() in self._unseen)
        sent, _, self._unseen = self._unseen.partition(text.encode())
        return COLOUR.sub("", sent.decode())

    def press(self, keys: str) -> None:
        os.write(self.master, keys.encode())

    def prompt(self, text: str = PROMPT) -> str:
        """Also waits until the editor takes keys one by one."""
        sent = self.until(text)
        self.w.wait("the terminal is not raw", lambda: not termios.tcgetattr(self.master)[3] & termios.ICANON)
        return sent

    def enter(self, line: str, prompt: str = PROMPT) -> str:
        self._unseen = b""
        self.press(line + "\n")
        self.until("\n")
        return self.prompt(prompt)

    def ends(self, status: int = 0) -> None:
        self._wait("it does not end", lambda: self.process.poll() is not None)
        self._read_until(lambda: False)
        assert self.process.returncode == status, self.text()
        assert termios.tcgetattr(self.master)[3] & termios.ECHO, "the terminal was left raw"


@contextmanager
def on_terminal(w: World, *arguments: str, size: tuple[int, int] = (50, 200),
                env: Mapping[str, str] | None = None) -> Iterator[Terminal]:
    master, slave = pty.openpty()
    termios.tcsetwinsize(master, size)
    variables = {**os.environ, "HOME": str(w.folder), "TERM": "xterm", "LC_ALL": "C", "NO_COLOR": "", **(env or {})}
    with subprocess.Popen(["setsid", "--ctty", w.settings.engine, *arguments], stdin=slave, stdout=slave, stderr=slave,
                          cwd=w.folder, env=variables) as process:
        try:
            terminal = Terminal(w, master, process, size)
            yield terminal
            assert not SANITIZER_REPORT.search(terminal.sent.decode(errors="replace")), terminal.text()
        finally:
            process.kill()
            os.close(master)
            os.close(slave)


@contextmanager
def shell(w: World, *flags: str, size: tuple[int, int] = (50, 200),
          env: Mapping[str, str] | None = None) -> Iterator[Terminal]:
    with on_terminal(w, *flags, size=size, env=env) as terminal:
        terminal.prompt()
        yield terminal
