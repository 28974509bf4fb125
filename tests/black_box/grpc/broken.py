"""Answers on HTTP/2 as no sound gRPC server would. The request's title chooses how."""

import os
import socketserver

DATA, HEADERS, RESET, SETTINGS = 0, 1, 3, 4
END_STREAM, END_HEADERS = 1, 4
PREFACE = 24


def frame(kind: int, flags: int, payload: bytes, stream: int = 1) -> bytes:
    head = len(payload).to_bytes(3, "big") + bytes([kind, flags]) + stream.to_bytes(4, "big")
    return head + payload


def block(fields: dict[str, str], flags: int = 0) -> bytes:
    literals = (f"\0{chr(len(k))}{k}{chr(len(v))}{v}" for k, v in fields.items())
    return frame(HEADERS, flags | END_HEADERS, "".join(literals).encode())


GRPC = {":status": "200", "content-type": "application/grpc"}
HEAD, OK = block(GRPC), block({"grpc-status": "0"}, END_STREAM)
EMPTY = bytes(5)
ONE = frame(DATA, 0, EMPTY)
ANSWERS = {
    b"sound": HEAD + ONE + OK,
    b"no trailers": HEAD + frame(DATA, END_STREAM, EMPTY),
    b"no status": HEAD + ONE + block({"x": "y"}, END_STREAM),
    b"early status": block({**GRPC, "grpc-status": "0"}) + frame(DATA, END_STREAM, EMPTY),
    b"bad status": HEAD + ONE + block({"grpc-status": "fine"}, END_STREAM),
    b"reset": HEAD + ONE + frame(RESET, 0, bytes(4)),
    b"hang up": HEAD + ONE,
    b"cut": HEAD + ONE + frame(DATA, 0, b"\0\0\0\0\x09abc") + OK,
    b"garbage": HEAD + frame(DATA, 0, b"\0\0\0\0\x01\xff") + OK,
    b"proxy": block({":status": "503", "content-type": "text/html"}, END_STREAM),
    b"none": HEAD + OK,
    b"two": HEAD + ONE + ONE + OK,
}


class Handler(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        if not self.rfile.read(PREFACE):
            return
        self.wfile.write(frame(SETTINGS, 0, b"", stream=0))
        while head := self.rfile.read(9):
            payload = self.rfile.read(int.from_bytes(head[:3], "big"))
            if head[3] == DATA:
                title = payload[7:]
                self.wfile.write(ANSWERS[title])
                if title == b"hang up":
                    return


socketserver.ThreadingTCPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
