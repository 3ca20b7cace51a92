"""The shell, through a real terminal."""
import os
import pty
import select
import signal
import stat
import subprocess
import termios
from contextlib import contextmanager, suppress

from scenario_servers import Failure
from scenario_world import World

PROMPT = "millrace> "
MORE = "        > "
CTRL_C, CTRL_D, UP = "\x03", "\x04", "\x1b[A"
ENDLESS = "CREATE TABLE endless (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '50');"
NOWHERE = "CREATE TABLE nowhere (n INT) WITH ('connector' = 'blackhole');"


class Terminal:
    def __init__(self, w: World, master: int, process: subprocess.Popen) -> None:
        self.w, self.master, self.process, self.unseen = w, master, process, b""

    def _holds(self, wanted: bytes) -> bool:
        with suppress(OSError):  # The other end has closed.
            while select.select([self.master], [], [], 0.02)[0] and wanted not in self.unseen:
                self.unseen += os.read(self.master, 65536)
        return wanted in self.unseen

    def until(self, text: str) -> str:
        """Returns what was shown since the last call, up to the text."""
        try:
            self.w.wait(f"the terminal does not show {text!r}", lambda: self._holds(text.encode()))
        except Failure as failure:
            raise Failure(f"{failure}, but {self.unseen[-2000:]!r}") from None
        shown, _, self.unseen = self.unseen.partition(text.encode())
        return shown.decode()

    def press(self, keys: str) -> None:
        os.write(self.master, keys.encode())

    def prompt(self, text: str = PROMPT) -> str:
        """Also waits until the editor takes keys one by one."""
        shown = self.until(text)
        self.w.wait("the terminal is not raw", lambda: not termios.tcgetattr(self.master)[3] & termios.ICANON)
        return shown

    def enter(self, line: str, prompt: str = PROMPT) -> str:
        self.press(line + "\n")
        self.until("\n")
        return self.prompt(prompt)

    def ends(self) -> None:
        assert self.process.wait(self.w.settings.timeout_s) == 0, self.until("")
        assert termios.tcgetattr(self.master)[3] & termios.ECHO, "the terminal was left raw"


@contextmanager
def shell(w: World, *flags: str):
    master, slave = pty.openpty()
    termios.tcsetwinsize(master, (50, 200))
    env = {**os.environ, "HOME": str(w.folder), "TERM": "xterm", "LC_ALL": "C"}
    with subprocess.Popen(["setsid", "--ctty", w.settings.engine, *flags], stdin=slave, stdout=slave, stderr=slave,
                          cwd=w.folder, env=env) as process:
        try:
            terminal = Terminal(w, master, process)
            terminal.prompt()
            yield terminal
        finally:
            process.kill()
            os.close(master)
            os.close(slave)


def scenario_statements_take_several_lines(w: World) -> None:
    with shell(w) as terminal:
        terminal.enter("SELECT '杭州;", MORE)
        terminal.enter("' AS city -- not yet;", MORE)
        shown = terminal.enter(";")
        assert "| +I |                        杭州;\\n |" in shown and "Received a total of 1 row" in shown, shown
        terminal.press(CTRL_D)
        terminal.ends()


def scenario_an_error_does_not_end_the_shell(w: World) -> None:
    with shell(w) as terminal:
        assert "<input>:1:8: error:" in terminal.enter("SELECT nothing;")
        assert "error:" in terminal.enter("SELECT 1 / (n - 1) FROM (VALUES (1), (2)) AS t(n);")
        assert "error:" in terminal.enter("SET 'parallelism.default' = 'x';")
        assert "42" in terminal.enter("SELECT 6 * 7;")
        assert "SHOW TABLES" in terminal.enter("help")
        assert "\x1b[2J" in terminal.enter("CLEAR;")
        terminal.press("quit\n")
        terminal.ends()


def scenario_ctrl_c_stops_the_query_or_drops_the_line(w: World) -> None:
    with shell(w) as terminal:
        terminal.enter(ENDLESS)
        for _ in range(2):
            terminal.press("SELECT * FROM endless;\n")
            terminal.until("| +I |")
            terminal.press(CTRL_C)
            assert "Query terminated, received a total of" in terminal.prompt()
        terminal.enter("SELECT 'never", MORE)
        terminal.press("ends")
        terminal.until("ends")
        terminal.press(CTRL_C)
        terminal.prompt()
        assert "42" in terminal.enter("SELECT 6 * 7;")
        terminal.press("EXIT;\n")
        terminal.ends()


def scenario_editing_goes_on_after_a_suspension(w: World) -> None:
    with shell(w) as terminal:
        terminal.press("SELECT 6")
        terminal.until("SELECT 6")
        for _ in range(2):
            terminal.process.send_signal(signal.SIGSTOP)
            os.waitpid(terminal.process.pid, os.WUNTRACED)
            modes = termios.tcgetattr(terminal.master)
            modes[3] |= termios.ICANON | termios.ECHO  # As a parent shell does.
            termios.tcsetattr(terminal.master, termios.TCSANOW, modes)
            terminal.process.send_signal(signal.SIGCONT)
            terminal.prompt(PROMPT + "SELECT 6")
        assert "42" in terminal.enter(" * 7;")


def scenario_history_is_kept_without_secrets(w: World) -> None:
    secret = "CREATE TABLE t (n INT) WITH ('connector' = 'jdbc', 'password' = 'hunter2');"
    with shell(w) as terminal:
        terminal.enter("SELECT 6 -- times", MORE)
        terminal.enter("* 7;")
        terminal.enter(secret)
        assert "already exists" in terminal.enter(UP)
        terminal.process.send_signal(signal.SIGKILL)
    history = w.folder / ".millrace_history"
    assert "hunter2" not in history.read_text() and stat.S_IMODE(history.stat().st_mode) == 0o600
    with shell(w) as terminal:
        assert "42" in terminal.enter(UP)
    with shell(w, "-hist", "other") as terminal:
        terminal.enter("HELP;")
    assert "HELP" in (w.folder / "other").read_text() and "HELP" not in history.read_text()


def scenario_an_unbounded_insert_runs_in_the_background(w: World) -> None:
    w.write("init.sql", ENDLESS + NOWHERE)
    with shell(w, "-i", "init.sql") as terminal:
        assert "job 1 runs in the background" in terminal.enter("INSERT INTO nowhere SELECT * FROM endless;")
        terminal.press("SELECT * FROM endless;\n")
        terminal.until("| +I |")
        terminal.press(CTRL_C)
        terminal.prompt()
        assert "INSERT INTO nowhere |  RUNNING" in terminal.enter("SHOW JOBS;")

        terminal.press("INSERT INTO nowhere SELECT 1 / (n - n) FROM endless;\n")
        terminal.until("error: job 3: ")
        terminal.prompt()
        terminal.process.send_signal(signal.SIGTERM)
        terminal.until("stopping 1 running job")
        terminal.ends()


def scenario_a_query_is_answered_again_despite_a_checkpoint_folder(w: World) -> None:
    with shell(w, "--checkpoint-dir", "c") as terminal:
        for _ in range(2):
            assert "42" in terminal.enter("SELECT 6 * 7;")
