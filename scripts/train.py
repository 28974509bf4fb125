"""Plays everyday work with a `uat` that counts its branches, for scripts/build.

    python3 scripts/train.py UAT HTTP_LIBRARY

What is not played here is compiled for size, so the work is broad: every common way to send and
judge a check, failures, secrets, a contract, a database, a library and a large answer.
"""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROUNDS = 1500


def book(number: int) -> dict[str, object]:
    return {"id": number, "title": f"Book {number}", "price": 9.5, "tags": ["new"], "sold": False}


class Shop(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    # One write for an answer, or each would wait for a delayed acknowledgement.
    wbufsize = -1
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        kind, _, number = self.path.partition("?")[0][1:].partition("/")
        count = int(number or 0)
        self.answer(book(count) if kind == "books" else [book(it) for it in range(count)])

    def do_POST(self) -> None:
        sent = json.loads(self.rfile.read(int(self.headers["content-length"])))
        session = f"7f3a9c{sent['id']:010x}"
        self.answer({**sent, "token": f"t0k3n-{session}"}, session)

    def answer(self, value: object, session: str | None = None) -> None:
        body = json.dumps(value).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        if session:
            self.send_header("set-cookie", f"session={session}; Path=/orders")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


def step(number: int, phase: str, kind: str, text: str, expect: list[str], more: str = "") -> str:
    return (
        f'\n[[steps]]\nid = "s{number}"\ntitle = "Step {number} holds"\n[[steps.{phase}]]\n'
        f'kind = "{kind}"\ntext = "{text}"\nexpect = {json.dumps(expect)}\n{more}\n'
    )


def read_book(number: int) -> str:
    expect = ["status == 200", f"json.id == {number}", f"json.title == 'Book {number}'"]
    return step(number, "scenario", "http", f"GET /books/{number}", expect)


def query_book(number: int) -> str:
    expect = ["row_count == 1", f"rows[0].id == {number}", "rows[0].title startswith 'Book'"]
    return step(number, "verify", "sql", f"select * from books where id = {number}", expect)


def order(number: int) -> str:
    more = (
        f'json = {{ id = {number}, password = "open-{number}-sesame", at = "{{{{now}}}}" }}\n'
        f'capture = {{ order{number} = "json.id" }}\nsecret = {{ token = "json.token" }}'
    )
    return step(number, "scenario", "http", "POST /orders", ["json.at is date-time"], more)


def read_list(number: int, length: int = 40) -> str:
    expect = [
        f"json length == {length}",
        "every json[*].price > 0",
        "json[*].id is unique",
        "json[*].price sum > 1",
        "json[?@.id == 3].title only matches '^Book'",
        'json includes [{"id": 7}]',
        "headers.content-type contains 'json'",
        "json[0].author not exists",
    ]
    return step(number, "verify", "http", f"GET /lists/{length}?page={number}", expect)


def fail(number: int) -> str:
    expect = ["json.titel exists", 'json == {"id": 0}']
    return step(number, "verify", "http", f"GET /books/{number}", expect)


def contract() -> str:
    types = {"id": "integer", "title": "string", "price": "number", "sold": "boolean"}
    fields = {name: {"type": kind} for name, kind in types.items()}
    schema = {"type": "object", "required": list(fields), "properties": fields}
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Book"}}}
    operation = {
        "parameters": [{"name": "id", "in": "path", "required": True, "schema": fields["id"]}],
        "responses": {"200": {"description": "A book", "content": content}},
    }
    paths = {f"/{name}/{{id}}": {"get": operation} for name in ("authors", "books", "shelves")}
    info, components = {"title": "Shop", "version": "1"}, {"schemas": {"Book": schema}}
    return json.dumps({"openapi": "3.1.0", "info": info, "paths": paths, "components": components})


def main(uat: Path, library: Path) -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Shop)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    # On a runner, the failures that are played here would go into the job's summary.
    env = {key: value for key, value in os.environ.items() if not key.startswith("GITHUB_")}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def play(steps: list[str], config: str = "", *flags: str, exits: int = 0) -> None:
            app = f'[app]\nurl = "http://127.0.0.1:{server.server_port}"\n'
            (folder / "uat.toml").write_text(app + config)
            recipe = 'id = "shop"\ntitle = "Shop"' + "".join(steps)
            (folder / "recipes/shop.toml").write_text(recipe)
            argv: list[str | Path] = [uat, "run", *flags]
            ran = subprocess.run(argv, cwd=folder, env=env, capture_output=True, text=True)
            if ran.returncode != exits:
                said = (ran.stdout + ran.stderr)[-2000:]
                sys.exit(f"train.py: uat exited with {ran.returncode}, not {exits}\n{said}")

        (folder / "recipes").mkdir()
        (folder / "openapi.json").write_text(contract())
        with closing(sqlite3.connect(folder / "shop.db")) as database, database:
            database.execute("create table books (id integer primary key, title text)")
            rows = ((it, f"Book {it}") for it in range(ROUNDS))
            database.executemany("insert into books values (?, ?)", rows)

        books = [read_book(it) for it in range(2 * ROUNDS)]
        play(books)
        play(books, '[verifiers.http]\nopenapi = "openapi.json"\n')
        play(books, "", "--plugin", str(library))
        play([query_book(it) for it in range(ROUNDS)], '[verifiers.sql]\nurl = "sqlite://shop.db"\n')
        play([order(it) if it % 2 else read_list(it) for it in range(ROUNDS // 5)])
        play([fail(it) for it in range(ROUNDS // 30)], exits=1)
        play([read_list(0, 15_000)])


if __name__ == "__main__":
    main(*(Path(it).resolve() for it in sys.argv[1:]))
