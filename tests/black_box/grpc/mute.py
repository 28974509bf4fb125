"""Listens, and never says a word."""

import os
import signal
import socket

with socket.create_server(("127.0.0.1", int(os.environ["PORT"]))):
    signal.pause()
