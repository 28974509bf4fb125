"""Listens. On SIGTERM it writes `terminated`, waits for `let-go`, and writes `ended-in-order`."""

import signal
import socket
import sys
import time
from pathlib import Path

signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
with socket.create_server(("127.0.0.1", int(sys.argv[1]))):
    signal.sigwait([signal.SIGTERM])
Path("terminated").touch()
while not Path("let-go").exists():
    time.sleep(0.02)
Path("ended-in-order").touch()
