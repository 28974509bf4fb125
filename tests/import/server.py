"""Answers as each request asks, so that a file under test can say what it gets."""

import gzip
import json
import sys
from email import policy
from email.parser import BytesParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

calls: dict[str, int] = {}


def parts(media_type: str, body: bytes) -> list[dict[str, object]]:
    head = f"Content-Type: {media_type}\r\n\r\n".encode()
    return [
        {
            "name": part.get_param("name", header="content-disposition"),
            "filename": part.get_filename(),
            "type": part["content-type"],
            "text": part.get_payload(),
        }
        for part in BytesParser(policy=policy.HTTP).parsebytes(head + body).iter_parts()
    ]


class Handler(BaseHTTPRequestHandler):
    """The query's `status`, `reason`, `header`, `body` and `hex` set the answer; else it echoes."""

    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def echo(self, query: list[tuple[str, str]]) -> str:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        media_type = self.headers.get("content-type", "")
        calls[self.path] = calls.get(self.path, 0) + 1
        seen = {
            "method": self.command,
            "target": self.path,
            "calls": calls[self.path],
            "query": query,
            "headers": {k.lower(): "|".join(self.headers.get_all(k, [])) for k in self.headers},
            "text": body.decode(errors="replace"),
        }
        if "json" in media_type:
            seen["json"] = json.loads(body)
        elif "urlencoded" in media_type:
            seen["form"] = parse_qsl(body.decode())
        elif "multipart" in media_type:
            seen["parts"] = parts(media_type, body)
        return json.dumps(seen)

    def answer(self) -> None:
        query = parse_qsl(urlsplit(self.path).query, keep_blank_values=True)
        asked, echo = dict(query), self.echo(query)
        body = bytes.fromhex(asked["hex"]) if "hex" in asked else asked.get("body", echo).encode()
        headers = [value.partition(": ")[::2] for name, value in query if name == "header"]
        if "gzip" in self.headers.get("accept-encoding", ""):
            body = gzip.compress(body)
            headers.append(("Content-Encoding", "gzip"))
        if "old" in asked:
            self.protocol_version, self.close_connection = "HTTP/1.0", True
        self.send_response(int(asked.get("status", 200)), asked.get("reason"))
        self.send_header("Content-Type", asked.get("type", "application/json"))
        self.send_header("Content-Length", str(len(body)))
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_PURGE = answer  # noqa: N815

    def log_message(self, *_: object) -> None:
        pass


def listen(port: int) -> ThreadingHTTPServer:
    return ThreadingHTTPServer(("127.0.0.1", port), Handler)


if __name__ == "__main__":
    listen(int(sys.argv[1])).serve_forever()
