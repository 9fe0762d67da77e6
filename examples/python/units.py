"""Stands in for a pool's units: it verifies the commands that a gateway posts, and prints them."""

import argparse
import base64
import contextlib
import hmac
import json
import secrets
import time
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

MAX_AGE_SECONDS = 300

keys: dict[str, bytes] = {}
revisions: dict[tuple[str, str], int] = {}


class Unit(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        unit = self.path.removeprefix("/")
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        is_genuine = self.is_signed(unit, body)
        status, reason = follow(unit, body) if is_genuine else (HTTPStatus.UNAUTHORIZED, "")
        self.send_response_only(status)
        self.end_headers()
        self.wfile.write(reason.encode())

    def is_signed(self, unit: str, body: bytes) -> bool:
        sent = self.headers.get("webhook-timestamp", "")
        is_recent = sent.isdecimal() and abs(time.time() - int(sent)) <= MAX_AGE_SECONDS
        if unit not in keys or not is_recent:
            return False
        signed = f"{self.headers.get('webhook-id')}.{sent}.".encode() + body
        expected = b"v1," + base64.b64encode(hmac.digest(keys[unit], signed, "sha256"))
        return hmac.compare_digest(self.headers.get("webhook-signature", "").encode(), expected)


def follow(unit: str, body: bytes) -> tuple[HTTPStatus, str]:
    command = json.loads(body)["data"]
    date, permit = command["market_date"], command["permit"]
    # A command can come twice, or after its successor.
    held = revisions.get((unit, date), 0)
    if permit["revision"] < held:
        return HTTPStatus.CONFLICT, f"it holds revision {held}"
    if permit["revision"] > held:
        revisions[unit, date] = permit["revision"]
        until = permit["not_after"]
        print(f"{unit} follows revision {permit['revision']} for {date} until {until}", flush=True)
    return HTTPStatus.NO_CONTENT, ""


def write_gateway_file(file: Path, pool: str, url: str) -> None:
    lines = [f'pool = "{pool}"']
    for unit, key in keys.items():
        secret = base64.b64encode(key).decode()
        lines += ["", f"[units.{unit}]", f'url = "{url}/{unit}"', f'secret = "{secret}"']
    file.touch(mode=0o600)
    file.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="where to write the gateway's file")
    parser.add_argument("pool")
    parser.add_argument("unit", nargs="+")
    arguments = parser.parse_args()
    keys.update({unit: secrets.token_bytes(32) for unit in arguments.unit})
    with HTTPServer(("127.0.0.1", 0), Unit) as server, contextlib.suppress(KeyboardInterrupt):
        url = f"http://127.0.0.1:{server.server_port}"
        write_gateway_file(arguments.file, arguments.pool, url)
        print(f"The units listen at {url}, as {arguments.file} says.", flush=True)
        server.serve_forever()
