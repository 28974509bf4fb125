"""The app of the row `growth`. It sets a new cookie each time, and serves the file `data`."""

import secrets
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        body = Path("data").read_bytes() if self.path == "/data" else b"{}"
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Set-Cookie", f"sid={secrets.token_urlsafe(48)}")
        self.end_headers()
        self.wfile.write(body)

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        sys.stdout.buffer.write(f"Loading… session {secrets.token_hex(4)}… ok\n".encode())
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
