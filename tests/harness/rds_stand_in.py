"""The part of Alibaba Cloud's RDS API that serves archived binary logs, written from its documentation.

The files are a real server's. It checks each call's signature, and lists a standby's files beside the primary's.
"""
import base64
import hmac
import io
import json
import random
import shutil
import tarfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, urlsplit

from scenario_servers import HOST, MysqlServer

KEY_ID, SECRET, INSTANCE, REGION = "test-id", "s3cr+t/ é", "rm-1", "cn-hangzhou"
PRIMARY, STANDBY, LINK_TOKEN = "1001", "1002", "link-token"

Reply = tuple[int, bytes]


@dataclass
class Archived:
    name: str
    data: bytes
    begin_s: int
    end_s: int
    host: str = PRIMARY
    uploading: bool = False
    in_tar: bool = False

    def body(self) -> bytes:
        if not self.in_tar:
            return self.data
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w") as tar:
            for name, data in (("notes.txt", b"not a log"), (self.name, self.data)):
                member = tarfile.TarInfo(name)
                member.size = len(data)
                tar.addfile(member, io.BytesIO(data))
        return packed.getvalue()


def stamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def signature_of(parameters: dict[str, str]) -> str:
    query = "&".join(f"{quote(name, safe='')}={quote(value, safe='')}" for name, value in sorted(parameters.items()))
    message = f"GET&%2F&{quote(query, safe='')}"
    return base64.b64encode(hmac.digest(f"{SECRET}&".encode(), message.encode(), "sha1")).decode()


def refusal(status: int, code: str) -> Reply:
    return status, json.dumps({"Code": code, "Message": "Refused.", "RequestId": "R-1"}).encode()


class RdsStandIn:
    def __init__(self, server: MysqlServer) -> None:
        self.files: list[Archived] = []
        self.requests: list[str] = []  # An action, or a link's path.
        self.refusals: list[Reply] = []  # For the next calls.
        self.in_region = False
        self.downloads_stall = False
        self._server = server
        self._nonces: set[str] = set()
        self._closed = threading.Event()
        answer = self._answer

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                status, body = answer(self.path)
                with suppress(ConnectionError):
                    self.send_response_only(status)
                    self.send_header("Content-Length", str(len(body)))
                    self.end_headers()
                    self.wfile.write(body)

        self._http = ThreadingHTTPServer((HOST, 0), Handler)
        self._address = f"http://{HOST}:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def options(self) -> dict[str, object]:
        return {"rds.endpoint": self._address, "rds.region-id": REGION, "rds.db-instance-id": INSTANCE,
                "rds.access-key-id": KEY_ID, "rds.access-key-secret": SECRET}

    def archive(self) -> None:
        """Moves every log but a new one off the server."""
        kept = self._server.folder / "archived"
        kept.mkdir()

        def keep_logs() -> None:
            for path in (self._server.folder / "data").glob("binlog.0*"):
                with suppress(FileExistsError):
                    (kept / path.name).hardlink_to(path)

        self._server.purge(keep_logs)
        logs = {path.name: path.read_bytes() for path in kept.iterdir() if path.name < self._server.position()[0]}
        shutil.rmtree(kept)
        for name, data in logs.items():
            begin_s, end_s = int.from_bytes(data[4:8], "little"), int(time.time())
            self.files += [Archived(name, data, begin_s, end_s), Archived(name, data[:4], begin_s, end_s, STANDBY)]

    def file(self, name: str) -> Archived:
        return next(file for file in self.files if (file.name, file.host) == (name, PRIMARY))

    def _describe(self, file: Archived) -> dict[str, object]:
        path = f"{file.host}/{file.name}{'.tar' if file.in_tar else ''}?token={LINK_TOKEN}"
        return {"LogFileName": file.name, "FileSize": len(file.data), "HostInstanceID": file.host,
                "LogBeginTime": stamp(file.begin_s), "LogEndTime": stamp(file.end_s),
                "RemoteStatus": "Uploading" if file.uploading else "Completed",
                "DownloadLink": None if file.uploading else f"{self._address}/public/{path}",
                "IntranetDownloadLink": None if file.uploading else f"{self._address}/intranet/{path}",
                "LinkExpiredTime": stamp(time.time() + 3600), "Checksum": "0"}

    def _list(self, parameters: dict[str, str]) -> Reply:
        start, end = parameters["StartTime"], parameters["EndTime"]
        size, page = int(parameters["PageSize"]), int(parameters["PageNumber"])
        if start >= end or not 30 <= size <= 100 or page < 1:
            return refusal(400, "InvalidParameter")
        found = [file for file in self.files if stamp(file.begin_s) <= end and stamp(file.end_s) >= start]
        random.Random(0).shuffle(found)
        items = [self._describe(file) for file in found[(page - 1) * size:page * size]]
        return 200, json.dumps({"TotalRecordCount": len(found), "PageNumber": page, "PageRecordCount": len(items),
                                "Items": {"BinLogFile": items}}).encode()

    def _call(self, parameters: dict[str, str]) -> Reply:
        self.requests.append(parameters["Action"])
        if parameters.pop("Signature") != signature_of(parameters):
            return refusal(400, "SignatureDoesNotMatch")
        if parameters["SignatureNonce"] in self._nonces:
            return refusal(400, "SignatureNonceUsed")
        self._nonces.add(parameters["SignatureNonce"])
        expected = {"Version": "2014-08-15", "Format": "JSON", "SignatureMethod": "HMAC-SHA1", "RegionId": REGION,
                    "SignatureVersion": "1.0", "AccessKeyId": KEY_ID, "DBInstanceId": INSTANCE}
        for name, value in expected.items():
            if parameters.get(name) != value:
                return refusal(404, f"Invalid{name}.NotFound")
        if not stamp(time.time() - 900) < parameters["Timestamp"] < stamp(time.time() + 900):
            return refusal(400, "InvalidTimeStamp.Expired")
        if self.refusals:
            return self.refusals.pop(0)
        if parameters["Action"] == "DescribeBinlogFiles":
            return self._list(parameters)
        nodes = [{"NodeId": STANDBY, "NodeType": "Slave"}, {"NodeId": PRIMARY, "NodeType": "Master"}]
        return 200, json.dumps({"HostInstanceInfos": {"NodeInfo": nodes}}).encode()

    def _answer(self, target: str) -> Reply:
        url = urlsplit(target)
        if url.path == "/":
            return self._call(dict(parse_qsl(url.query)))
        self.requests.append(url.path)
        _, network, host, name = url.path.removesuffix(".tar").split("/")
        if network == "intranet" and not self.in_region:
            return 403, b"<Error><Code>AccessDenied</Code></Error>"
        if self.downloads_stall:
            self._closed.wait()
        return 200, next(file for file in self.files if (file.name, file.host) == (name, host)).body()

    def close(self) -> None:
        self._closed.set()
        self._http.shutdown()
        self._http.server_close()
