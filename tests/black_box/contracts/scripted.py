"""Answers each request as its X-Reply header says: with that status, headers and body.

With PEER set to a document, it adds openapi-core's verdict on each exchange to peer.log.
"""

import gzip
import json
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

if "PEER" in os.environ:
    import second_opinion


class Handler(BaseHTTPRequestHandler):
    def answer(self) -> None:
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply: dict[str, Any] = json.loads(self.headers.get("X-Reply", "{}"))
        status, headers = reply.get("status", 200), reply.get("headers", {})
        body = reply.get("body", "").encode() * reply.get("times", 1)
        if "json" in reply:
            body = json.dumps(reply["json"]).encode()
            headers.setdefault("Content-Type", "application/json")
        if "PEER" in os.environ and "X-Case" in self.headers:
            verdict = second_opinion.judge(self, sent, status, headers, body)
            with open("peer.log", "a") as log:
                log.write(f"{self.headers['X-Case']} {verdict}\n")
        if headers.get("Content-Encoding") == "gzip":
            body = gzip.compress(body)
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_DELETE = answer


ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
