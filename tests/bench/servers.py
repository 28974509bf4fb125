"""The servers that the contenders talk to, each on a free loopback port."""

import os
import re
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import tools
from measure import Invalid

START_SECONDS = 60
SLOW_SECONDS = 0.25

NGINX_CONF = """\
daemon off;
pid nginx.pid;
events {}
http {
    access_log off;
    keepalive_requests 10000000;
    client_body_temp_path .;
    fastcgi_temp_path .;
    proxy_temp_path .;
    scgi_temp_path .;
    uwsgi_temp_path .;
    default_type application/json;
    server {
        listen 127.0.0.1:PORT;
        location = /healthz { return 200; }
        location = /status { stub_status; }
        location ~ ^/items/(\\d+)$ { return 200 '{"id":$1,"name":"item $1","in_stock":true}'; }
    }
}
"""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def start(
    stack: ExitStack, argv: Sequence[str | Path], log: Path, is_ready: Callable[[], bool]
) -> None:
    """Runs a server until `stack` closes."""
    with log.open("w") as out:
        server = subprocess.Popen(argv, cwd=log.parent, stdout=out, stderr=out)
    stack.callback(server.wait)
    stack.callback(server.send_signal, signal.SIGINT)
    deadline = time.monotonic() + START_SECONDS
    while not is_ready():
        if server.poll() is not None or time.monotonic() > deadline:
            raise Invalid(f"{argv[0]} did not start:\n{log.read_text()}")
        time.sleep(0.02)


def listens(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def configure_nginx(folder: Path) -> tuple[list[str], int]:
    """The command for an nginx that serves /items/N as JSON, and its port."""
    port = free_port()
    (folder / "nginx.conf").write_text(NGINX_CONF.replace("PORT", str(port)))
    return ["nginx", "-p", str(folder), "-c", "nginx.conf", "-e", "stderr"], port


class Nginx:
    def __init__(self, stack: ExitStack, folder: Path) -> None:
        argv, self.port = configure_nginx(folder)
        self.url = f"http://127.0.0.1:{self.port}"
        self.own_requests = 0
        start(stack, argv, folder / "log", lambda: listens(self.port))

    def requests(self) -> int:
        """How many requests others have made."""
        connection = HTTPConnection("127.0.0.1", self.port)
        connection.request("GET", "/status")
        totals = connection.getresponse().read().splitlines()[2]
        connection.close()
        self.own_requests += 1
        return int(totals.split()[2]) - self.own_requests


class Redis:
    def __init__(self, stack: ExitStack, folder: Path) -> None:
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.own_connections = 0
        argv = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        start(stack, argv, folder / "log", lambda: listens(self.port))

    def send(self, commands: str) -> str:
        self.own_connections += 1
        argv = ["redis-cli", "-h", "127.0.0.1", "-p", str(self.port)]
        return subprocess.check_output(argv, input=commands, text=True)

    def statistic(self, name: str) -> int:
        return int(re.findall(rf"^{name}:(\d+)", self.send("INFO stats"), re.MULTILINE)[0])

    def connections(self) -> int:
        """How many connections others have made."""
        return self.statistic("total_connections_received") - self.own_connections


class Postgres:
    def __init__(self, stack: ExitStack, folder: Path) -> None:
        script, port, password = tools.ROOT / "tests/bench/postgres", free_port(), "bench-only-1"
        self.url = f"postgres://shop:{password}@127.0.0.1:{port}/postgres"
        self.log = folder / "log"
        # The server runs as another user when we are root.
        folder.parent.chmod(0o711)
        env = {**os.environ, "PGPASSWORD": password}
        subprocess.check_output([script, "init", folder], env=env)
        with (folder / "postgres/data/postgresql.conf").open("a") as settings:
            settings.write("log_connections = on\n")
        argv: list[str | Path] = [script, "serve", folder, str(port)]
        start(stack, argv, self.log, lambda: "ready to accept" in self.log.read_text())

    def connections(self) -> int:
        return self.log.read_text().count("connection received")


class SlowApp(ThreadingHTTPServer):
    """Answers /slow after SLOW_SECONDS, to any number of clients at once."""

    request_queue_size = 128

    def __init__(self, stack: ExitStack) -> None:
        super().__init__(("127.0.0.1", 0), SlowHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        stack.enter_context(self)
        threading.Thread(target=self.serve_forever).start()
        stack.callback(self.shutdown)


class SlowHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        if self.path == "/slow":
            time.sleep(SLOW_SECONDS)
        self.send_response(204)
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        """Logs nothing."""
