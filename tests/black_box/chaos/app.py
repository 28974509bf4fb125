"""A notes app with a flaw for each sort of finding. FLAWS, a file, names those that are on.

It adds a line for each request to requests.log, and keeps its data in memory.
"""

import html
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

with open("FLAWS") as file:
    FLAWS = file.read().split()
sessions, csrf_tokens, used_tokens, users, shelves = set(), set(), set(), set(), set()


def is_mishandled(text):
    """Two flaws that show alike, so that one can be mended without the other."""
    return ("long" in FLAWS and len(text) > 1000) or ("nul" in FLAWS and "\0" in text)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body="", kind="text/html", **headers):
        self.send_response(status)
        for name, value in {"Content_Type": kind, **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        with open("requests.log", "a") as log:
            if self.path not in ("/healthz", "/"):
                print(json.dumps(f"{self.command} {self.path} {body}"), file=log)
        url = urlsplit(self.path)
        self.fields = dict(parse_qsl(url.query, keep_blank_values=True))
        try:
            self.fields.update(json.loads(body))
        except (ValueError, TypeError):
            self.fields.update(parse_qsl(body, keep_blank_values=True))
        name, _, self.rest = unquote(url.path)[1:].partition("/")
        self.signed_in = self.headers.get("Cookie", "").removeprefix("sid=") in sessions
        getattr(self, f"at_{name}", lambda: self.reply(200))()

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def at_login(self):
        if self.fields.get("password") != "opens-the-door":
            return self.reply(401)
        session = os.urandom(8).hex()
        sessions.add(session)
        self.reply(303, Location="/", Set_Cookie=f"sid={session}")

    def at_form(self):
        token = os.urandom(8).hex()
        csrf_tokens.add(token)
        self.reply(200, f'<input name="csrf" value="{token}">')

    def at_notes(self):
        """Needs a session, and a CSRF token that has not been used."""
        text, token = self.fields.get("text", ""), self.fields.get("csrf")
        if not self.signed_in and "open" not in FLAWS:
            return self.reply(303, Location="/login")
        if token not in csrf_tokens:
            return self.reply(500 if token in used_tokens and "twice" in FLAWS else 403)
        csrf_tokens.remove(token)
        used_tokens.add(token)
        if "crash" in FLAWS and len(text) > 1000:
            os._exit(70)
        if "error" in FLAWS and "{{braces}}" in text:
            return self.reply(500)
        self.reply(303, Location=f"/note/{len(sessions) + 10}")

    def at_search(self):
        query = self.fields.get("q", "")
        if "drop" in FLAWS and "\0" in query:
            return None
        if is_mishandled(query):
            return self.reply(500)
        if "hang" in FLAWS and "漢" in query:
            threading.Event().wait()
        if "late" in FLAWS and query == "null":
            threading.Timer(0.02, os._exit, [70]).start()
        if "api" in FLAWS:
            return self.reply(200, json.dumps(query), "application/json")
        self.reply(200, query if "echo" in FLAWS else html.escape(query))

    def at_keyed(self):
        has_key = self.headers.get("X-Api-Key") == "key-of-the-notes"
        if not has_key and "open" not in FLAWS:
            return self.reply(200, '{"errors": ["who are you?"]}', "application/json")
        self.reply(500 if "error" in FLAWS and self.fields.get("text", "") is None else 201)

    def at_users(self):
        """Takes each name once, and only then looks at the age."""
        name = str(self.fields.get("name"))
        if self.command == "DELETE":
            users.discard(name)
            return self.reply(200)
        if name in users:
            return self.reply(409)
        if "error" in FLAWS and self.fields.get("age") == -1:
            return self.reply(500)
        if is_mishandled(self.fields.get("bio", "")):
            return self.reply(500)
        users.add(name)
        self.reply(201)

    def at_shelves(self):
        if self.command == "PUT":
            shelves.add("made")
        broken = "error" in FLAWS and self.rest == "-1"
        self.reply(404 if not shelves else 500 if broken else 200)

    def at_away(self):
        self.reply(307, Location=os.environ["OTHER"])


ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
