"""The tutorial's app: a club that stores its members in SQLite, and welcomes each by mail."""

import json
import os
import smtplib
import sqlite3
from email.message import EmailMessage
from http.server import BaseHTTPRequestHandler, HTTPServer

PORT = int(os.environ.get("PORT", "8000"))
DATABASE_URL = os.environ.get("DATABASE_URL", "sqlite://club.db")
SMTP_PORT = os.environ.get("SMTP_PORT")  # without it, no mail is sent
BUG = os.environ.get("BUG")  # "no-commit" or "no-mail"

db = sqlite3.connect(DATABASE_URL.removeprefix("sqlite://"))
db.row_factory = sqlite3.Row
db.execute("create table if not exists members (id integer primary key, name, email unique)")


def welcome(name: str, email: str) -> None:
    if not SMTP_PORT or BUG == "no-mail":
        return
    message = EmailMessage()
    message["From"] = "club@example.test"
    message["To"] = email
    message["Subject"] = f"Welcome, {name}"
    message.set_content("We meet on Tuesdays.")
    with smtplib.SMTP("127.0.0.1", int(SMTP_PORT), local_hostname="localhost") as server:
        server.send_message(message)


class Club(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path == "/health":
            return self.answer(200, {"ok": True})
        number = self.path.removeprefix("/members/")
        member = db.execute("select * from members where id = ?", [number]).fetchone()
        if member is None:
            return self.answer(404, {"error": "not found"})
        self.answer(200, dict(member))

    def do_POST(self) -> None:
        if self.path != "/members":
            return self.answer(404, {"error": "not found"})
        try:
            sent = json.loads(self.rfile.read(int(self.headers.get("Content-Length", "0"))))
            name, email = str(sent["name"]), str(sent["email"])
            added = db.execute("insert into members (name, email) values (?, ?)", [name, email])
        except (ValueError, KeyError, TypeError):
            return self.answer(400, {"error": "send a name and an email, as JSON"})
        except sqlite3.IntegrityError:
            return self.answer(409, {"error": "already a member"})
        if BUG != "no-commit":
            db.commit()
        welcome(name, email)
        self.answer(201, {"id": added.lastrowid})

    def answer(self, status: int, content: dict[str, object]) -> None:
        body = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        print(self.command, self.path, code, flush=True)


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", PORT), Club).serve_forever()
