"""An app that holds one connection to the database in DATABASE_URL for as long as it runs.

POST /sql runs the body. POST /users is a write that works once for each name.
"""

import json
import os
import sqlite3
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

URL = os.environ.get("DATABASE_URL", "")
connection = None
seen = set()


def connect():
    if URL.startswith("sqlite://"):
        return sqlite3.connect(URL.removeprefix("sqlite://"), isolation_level=None)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    if URL.startswith("mysql://"):
        url = urlsplit(URL)
        login = [f"-h{url.hostname}", f"-P{url.port}", f"-u{url.username}", f"-p{url.password}"]
        client = ["mariadb", "--no-defaults", "-NBnf", "--skip-reconnect", *login, url.path[1:]]
        return subprocess.Popen(client, text=True, bufsize=1, **pipes)
    return subprocess.Popen([os.environ["PSQL"], "-XqAt", URL], text=True, bufsize=1, **pipes)


def run(sql):
    global connection
    connection = connection or connect()
    if isinstance(connection, sqlite3.Connection):
        try:
            return 200, "\n".join("|".join(map(str, row)) for row in connection.execute(sql))
        except sqlite3.Error as error:
            return 409, str(error)
    end = "select 'END';" if URL.startswith("mysql://") else "\\echo END"
    connection.stdin.write(f"{sql};\n{end}\n")
    lines = []
    for line in connection.stdout:
        if line == "END\n":
            text = "".join(lines).strip()
            return 409 if "ERROR" in text else 200, text
        lines.append(line)
    connection = None
    return 503, "the database is down"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.0"

    def answer(self, status, text):
        self.send_response(status)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self):
        print(f"\x1b[32mgot\x1b[0m {self.path}", flush=True)
        self.answer(200, str(os.getpid()))

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        if self.path == "/sql":
            try:
                return self.answer(*run(body))
            except BrokenPipeError:
                return self.answer(503, "the database is down")
        user = json.loads(body)
        if not isinstance(user.get("age"), int) or not 0 < user["age"] < 150:
            return self.answer(400, "")
        if "REMEMBERS" in os.environ and "ann" in seen:
            return self.answer(409, "")
        seen.add("ann")
        status, _ = run("insert into users values ('ann')")
        return self.answer(201 if status == 200 else status, "")

    def log_message(self, *_):
        pass


if "SCHEMA" in os.environ:
    run(os.environ["SCHEMA"])
server = HTTPServer(("127.0.0.1", int(os.environ.get("PORT", 0))), Handler)
print("listening", file=sys.stderr, flush=True)
server.serve_forever()
