"""The API of docs/cookbook.md. With BROKEN set, each of its answers is a little wrong."""

import base64
import datetime
import hashlib
import hmac
import json
import os
import sqlite3
import sys
import time
import urllib.parse
import urllib.request
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer

BROKEN = bool(os.environ.get("BROKEN"))
if sys.argv[1:] == ["export"]:
    print("id,title\n1,Dune\n" + ("2," if BROKEN else "2,Ulysses"))
    sys.exit()

KEY = os.environ["KEY"].encode()
db = sqlite3.connect(os.environ["DATABASE"], isolation_level=None)
db.row_factory = sqlite3.Row
db.execute("create table books (id integer primary key, title, author, price)")
db.executemany(
    "insert into books values (null, ?, ?, ?)",
    [("Dune", "Herbert", 12.5), ("Ulysses", "Joyce", 9.1), ("Walden", "Thoreau", 20)],
)
if BROKEN:
    db.execute("update books set price = 0, author = null where id = 1")
tokens, notes, emails, job = {}, [], set(), {"looks": 0}


def books(where="1", *values):
    return [dict(row) for row in db.execute(f"select * from books where {where}", values)]


def sign(body):
    return hmac.new(KEY, body, hashlib.sha256).hexdigest()


def token(user):
    claims = {"sub": user, "exp": int(time.time()) + (60 if BROKEN else 3600)}
    parts = [
        base64.urlsafe_b64encode(json.dumps(it).encode()).rstrip(b"=").decode()
        for it in ({"alg": "none"}, claims, user)
    ]
    tokens[".".join(parts)] = "guest" if BROKEN else user
    return ".".join(parts)


def get(path, query, user):
    match path:
        case ["books"]:
            return 200, books("1 order by price desc" if BROKEN else "1 order by price")
        case ["books", number]:
            return 200, books("id = ?", 2 if BROKEN else int(number))[0]
        case ["pages"]:
            items = books("id > ? limit 2", int(query["after"]))
            return 200, {
                "items": items,
                "next": items[-1]["id"] if books("id > ?", items[-1]["id"]) else None,
            }
        case ["cart"]:
            lines = [{"price": 10.1}, {"price": 20.2}]
            return 200, {
                "id": str(uuid.uuid4()),
                "lines": lines,
                "total": 10.1 + 20.2 if BROKEN else 30.3,
                "tax": 2.12,
            }
        case ["me"]:
            return 200, {"user": user}
        case ["notes", number]:
            return (200 if notes[int(number)] == user else 404), {}
        case ["jobs", "latest"]:
            job["looks"] += 1
            return 200, {"state": "done" if job["looks"] > 2 and not BROKEN else "waiting"}
    return 404, {}


def post(path, body, user, headers):
    match path:
        case ["books"]:
            book = json.loads(body)
            if BROKEN and book.get("price", 1) < 0:
                return 422, {}
            for _ in range(2 if BROKEN else 1):
                title = book["title"].replace('"', "") if BROKEN else book["title"]
                number = db.execute(
                    "insert into books values (null, ?, 'Anon', 5)", [title]
                ).lastrowid
            return 201, books("id = ?", number)[0]
        case ["loans"]:
            due = datetime.date.fromisoformat(json.loads(body)["from"]) + datetime.timedelta(
                13 if BROKEN else 14
            )
            return 201, {"due": due.isoformat(), "label": due.strftime("%d/%m/%Y")}
        case ["login"]:
            return 200, {"token": token(json.loads(body)["user"])}
        case ["notes"]:
            notes.append(user)
            return 201, {"id": len(notes) - 1}
        case ["users"]:
            is_known = json.loads(body)["email"] in emails and not BROKEN
            emails.add(json.loads(body)["email"])
            return (409 if is_known else 201), {"id": str(uuid.uuid4())}
        case ["webhook"]:
            return (200 if headers["X-Signature"] == f"sha256={sign(body)}" or BROKEN else 401), {}
        case ["announce"]:
            event = b'{"type": "new"}'
            signed = {
                "X-Signature": sign(b"" if BROKEN else event),
                "Content-Type": "application/json",
            }
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            opener.open(
                urllib.request.Request(os.environ["HOOKS"] + "/events", event, signed)
            ).close()
            return 200, {}
        case ["jobs"]:
            job["looks"] = 0
            return 202, {}
    return 404, {}


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        url = urllib.parse.urlsplit(self.path)
        path, user = (
            url.path.split("/")[1:],
            tokens.get(self.headers.get("Authorization", "").removeprefix("Bearer ")),
        )
        if self.command == "POST":
            status, value = post(
                path,
                self.rfile.read(int(self.headers.get("Content-Length", 0))),
                user,
                self.headers,
            )
        else:
            status, value = get(path, dict(urllib.parse.parse_qsl(url.query)), user)
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        if not BROKEN:
            self.send_header("Strict-Transport-Security", "max-age=60")
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = answer


HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
