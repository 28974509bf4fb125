"""Serves. On SIGTERM it writes `terminated`, waits for `let-go`, and writes `ended-in-order`."""

import signal
import sys
import threading
import time
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
server = HTTPServer(("127.0.0.1", int(sys.argv[1])), SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
signal.sigwait([signal.SIGTERM])
Path("terminated").touch()
while not Path("let-go").exists():
    time.sleep(0.02)
Path("ended-in-order").touch()
