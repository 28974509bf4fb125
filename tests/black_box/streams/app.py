"""A chat server on the websockets library. Its HTTP side is GET only, as the library's is."""

import asyncio
import json
import os
import ssl
import sys
from http import HTTPStatus
from urllib.parse import parse_qs, urlsplit

from websockets.asyncio.server import ServerConnection, broadcast, serve
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response
from websockets.typing import Subprotocol

clients: set[ServerConnection] = set()
close_codes: list[int | None] = []


def over_http(connection: ServerConnection, request: Request) -> Response | None:
    url = urlsplit(request.path)
    query = parse_qs(url.query)
    if url.path == "/private" and "Cookie" not in request.headers:
        return connection.respond(HTTPStatus.UNAUTHORIZED, "sign in")
    if "Upgrade" in request.headers:
        return None
    if url.path == "/say":
        for text in query["text"]:
            broadcast(clients, text)
    state = json.dumps({"clients": len(clients), "closes": close_codes})
    response = connection.respond(HTTPStatus.OK, query.get("body", [state])[0])
    if "type" in query:
        del response.headers["Content-Type"]
        response.headers["Content-Type"] = query["type"][0]
    if url.path == "/login":
        response.headers["Set-Cookie"] = f"session={query['user'][0]}-s3cr3t-0123"
    return response


async def obey(connection: ServerConnection, message: str | bytes) -> None:
    if message == "fragments":
        await connection.send(["fr", "agme", "nts"])
    elif message == "who":
        assert connection.request
        headers = connection.request.headers
        user = headers.get("Cookie", "session=nobody").split("=")[1].split("-")[0]
        await connection.send(json.dumps({"user": user, **headers}))
    elif message == "ping":
        await (await connection.ping())
        await connection.send("ponged")
    elif message == "bye":
        await connection.send("so long")
        await connection.close(4001, "done")
    elif message == "drop":
        connection.transport.abort()
    elif message == "garble":
        connection.transport.write(b"\x81\x01\xff")
    elif message == "flood":
        while True:
            await connection.send("x" * 100_000)
    else:
        await connection.send(message)


async def chat(connection: ServerConnection) -> None:
    clients.add(connection)
    assert connection.request
    for greeting in parse_qs(urlsplit(connection.request.path).query).get("greet", []):
        await obey(connection, greeting)
    try:
        async for message in connection:
            await obey(connection, message)
            if message == "ping":
                print("the ping was answered", flush=True)
    except ConnectionClosed:
        pass
    finally:
        clients.discard(connection)
        close_codes.append(connection.close_code)


def choose(_: ServerConnection, offered: object) -> Subprotocol | None:
    return Subprotocol("chat.v2") if "chat.v2" in str(offered) else None


async def main() -> None:
    tls = None
    if len(sys.argv) > 1:
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=sys.argv[1])
        tls.load_cert_chain(sys.argv[2], sys.argv[3])
        tls.verify_mode = ssl.CERT_REQUIRED
    async with serve(
        chat,
        "127.0.0.1",
        int(os.environ["PORT"]),
        process_request=over_http,
        select_subprotocol=choose,
        max_size=None,
        ssl=tls,
    ) as server:
        await server.serve_forever()


asyncio.run(main())
