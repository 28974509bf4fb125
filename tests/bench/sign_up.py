"""An app whose one write works only once for each name. It keeps its users in SQLite."""

import json
import os
import sqlite3
from http.server import BaseHTTPRequestHandler, HTTPServer

FIELDS = ("name", "email", "city", "street", "phone", "note")


class Handler(BaseHTTPRequestHandler):
    def answer(self, status: int) -> None:
        self.send_response(status)
        self.send_header("content-length", "0")
        self.end_headers()

    def do_GET(self) -> None:
        self.answer(200)

    def do_POST(self) -> None:
        user = json.loads(self.rfile.read(int(self.headers["content-length"])))
        values = [user.get(field) for field in FIELDS]
        if not all(isinstance(it, str) and it.isalnum() and len(it) < 50 for it in values):
            self.answer(400)
            return
        added = database.execute("insert or ignore into users values (?)", values[:1]).rowcount
        self.answer(201 if added else 409)

    def log_message(self, format: str, *args: object) -> None:
        """Logs nothing."""


if __name__ == "__main__":
    database = sqlite3.connect(os.environ["DATABASE"], isolation_level=None)
    database.executescript("pragma synchronous = off; create table users (name text unique)")
    HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
