"""A gRPC server on grpcio."""

import argparse
import os
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from grpc_reflection.v1alpha import reflection, reflection_pb2

sys.path.insert(0, "proto")
books, services = grpc.protos_and_services("shop/books.proto")
Book = grpc.protos("shop/types.proto").Book
Note = grpc.protos("shop/note.proto").Note
added: list[Any] = []


def act(title: str, context: grpc.ServicerContext) -> None:
    if title == "missing":
        detail = Book()
        detail.extra.Pack(Note(text="try later"))
        packed = detail.extra.SerializeToString()
        status = bytes([0x1A, len(packed)]) + packed  # google.rpc.Status.details
        context.set_trailing_metadata([("grpc-status-details-bin", status)])
        context.abort(grpc.StatusCode.NOT_FOUND, "no such café: 100%")
    if title == "hang":
        ended = threading.Event()
        if context.add_callback(ended.set):
            ended.wait()
    if title in ("Gzip", "Deflate"):
        context.set_compression(grpc.Compression[title])


class Books:
    def Echo(self, book: Any, context: grpc.ServicerContext) -> Any:
        act(book.title, context)
        sent = [it for it in context.invocation_metadata() if it.key != "user-agent"]
        context.send_initial_metadata(sent)
        context.set_trailing_metadata([("x-session-token", "from-the-server-77")])
        if book.title in ("large", "Gzip", "Deflate"):
            book.cover = bytes(book.copies_left)
        if book.title == "deadline":
            book.copies_left = round(context.time_remaining())
        if book.title == "note":
            book.extra.Pack(Note(text="packed"))
        return book

    def List(self, book: Any, context: grpc.ServicerContext) -> Iterator[Any]:
        for number in range(book.copies_left):
            yield Book(id=number, title=f"volume {number}")
        act(book.title, context)

    def Add(self, new: Iterator[Any], context: grpc.ServicerContext) -> Any:
        added.extend(new)
        return self.Count(None, context)

    def Count(self, _: Any, context: grpc.ServicerContext) -> Any:
        return Book(copies_left=len(added))


class Guard(grpc.ServerInterceptor):
    def intercept_service(self, proceed: Any, call: Any) -> Any:
        if options.token in (None, dict(call.invocation_metadata).get("authorization")):
            return proceed(call)
        return grpc.stream_stream_rpc_method_handler(
            lambda _, context: context.abort(grpc.StatusCode.UNAUTHENTICATED, "who is it?")
        )


def reflect(questions: Iterator[Any], context: grpc.ServicerContext) -> Iterator[Any]:
    servicer = reflection.ReflectionServicer(["shop.Books", reflection.SERVICE_NAME])
    for reply in servicer.ServerReflectionInfo(questions, context):
        files = reply.file_descriptor_response.file_descriptor_proto
        if options.like_node:
            for index, file in enumerate(map(FileDescriptorProto.FromString, list(files))):
                file.name = file.name.replace("/", "_")
                file.ClearField("dependency")
                files[index] = file.SerializeToString()
        yield reply


parser = argparse.ArgumentParser()
parser.add_argument("--reflection", default="v1alpha")
parser.add_argument("--like-node", action="store_true", help="other file names, and no imports")
parser.add_argument("--token")
parser.add_argument("--tls", nargs=3, type=Path, help="key, certificate, and the clients' CA")
options = parser.parse_args()

server = grpc.server(ThreadPoolExecutor(8), interceptors=[Guard()])
services.add_BooksServicer_to_server(Books(), server)
if options.reflection != "none":
    # grpcio has only v1alpha, and v1 differs from it only in name.
    handler = grpc.stream_stream_rpc_method_handler(
        reflect,
        reflection_pb2.ServerReflectionRequest.FromString,
        reflection_pb2.ServerReflectionResponse.SerializeToString,
    )
    name = f"grpc.reflection.{options.reflection}.ServerReflection"
    handlers = grpc.method_handlers_generic_handler(name, {"ServerReflectionInfo": handler})
    server.add_generic_rpc_handlers([handlers])
address = f"127.0.0.1:{os.environ['PORT']}"
if options.tls:
    key, certificate, ca = (path.read_bytes() for path in options.tls)
    credentials = grpc.ssl_server_credentials([(key, certificate)], ca, require_client_auth=True)
    server.add_secure_port(address, credentials)
else:
    server.add_insecure_port(address)
server.start()
server.wait_for_termination()
