"""Makes a real MySQL server's binary log look like PolarDB-X's, as its documentation and its source describe that."""
import re
from dataclasses import replace

from mysql_relay import DUMP_GTID, OK, QUERY, Event, Link, Relay, error_packet

STATEMENT, XID, TABLE_MAP, ROWS_QUERY, PREVIOUS_GTIDS = 2, 16, 19, 29, 35
GTIDS, ROWS = (33, 34), (30, 31, 32)
IGNORABLE = 0x80


class PolardbxStandIn(Relay):
    """`version` is "old", which has no filters; "new"; or "flagging", which blanks events rather than drop them."""

    def __init__(self, target_port: int, version: str = "new") -> None:
        self.version = version
        self.withheld = 0
        self.stale_status: tuple[str, int] | None = None  # The log is merged after commit, so its end may trail.
        super().__init__(target_port)

    def on_command(self, link: Link, command: bytes) -> bytes | None:
        if command[0] == DUMP_GTID:
            return error_packet(1047, "Unknown command")
        setting = re.search(rb"SET (BINLOG_DUMP_\w+) = '(.*)'$", command) if command[0] == QUERY else None
        if not setting:
            return None
        if self.version == "old":
            return error_packet(1193, f"Unknown system variable '{setting[1].decode()}'")
        link.variables[setting[1].decode()] = setting[2].decode().lower()
        return OK

    def reword(self, command: bytes) -> bytes:
        if not self.stale_status:
            return command
        file, offset = self.stale_status
        return command.replace(b"SHOW MASTER STATUS", f"SELECT '{file}', {offset}".encode())

    def _withholds(self, link: Link, event: Event) -> bool:
        variables = link.variables
        if event.type == XID:
            variables.pop("archiving", None)
        if event.type == ROWS_QUERY:
            if event.body.endswith(b"ARCHIVE") and variables.get("BINLOG_DUMP_ARCHIVE_IGNORE_ENABLED") == "true":
                variables["archiving"] = ""
            return "archiving" in variables or variables.get("BINLOG_DUMP_ROWS_QUERY_IGNORE_ENABLED") == "true"
        if event.type == TABLE_MAP:
            variables[event.body[:6].hex()] = ".".join(part[1:].decode() for part in event.body[8:].split(b"\0")[:2])
        elif event.type not in ROWS:
            return False
        table = variables[event.body[:6].hex()].lower()
        ignored, wanted = variables.get("BINLOG_DUMP_IGNORE_TABLE"), variables.get("BINLOG_DUMP_DO_TABLE", table)
        return "archiving" in variables or (table in ignored.split(",") if ignored else table not in wanted.split(","))

    def on_event(self, link: Link, event: bytes) -> bytes | None:
        parsed = Event.parse(event)
        if parsed.type == PREVIOUS_GTIDS:
            return None
        if parsed.type in GTIDS:
            mark = f"CTS::{parsed.time * 1000 << 22:019}{0:035}".encode()
            parsed = replace(parsed, type=ROWS_QUERY, flags=0, body=bytes([len(mark)]) + mark)
            event = parsed.pack()
        if parsed.type == STATEMENT and not parsed.body.endswith(b"BEGIN"):
            start = 14 + int.from_bytes(parsed.body[11:13], "little") + parsed.body[8]
            comments = b"# POLARX_ORIGIN_SQL=DROP TABLE `items`\n# POLARX_TSO=7000000000000000000\n"
            event = replace(parsed, body=parsed.body[:start] + comments + parsed.body[start:]).pack()
        if not self._withholds(link, parsed):
            return event
        self.withheld += 1
        if self.version == "flagging":
            return replace(parsed, type=0, flags=IGNORABLE).pack()[:-4] + event[-4:]
        return None
