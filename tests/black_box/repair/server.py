"""A web app that doubles a number. It reads its factor once, so only a restart shows a fix.

With a wrong factor, it dies just after answering /last.
"""

import os
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

FACTOR = int(Path("factor").read_text())


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        number = self.path.strip("/")
        body = str(int(number) * FACTOR if number.isdigit() else "hello").encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
        if self.path == "/last" and FACTOR != 2:
            os._exit(70)


HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
