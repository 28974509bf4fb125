"""What openapi-core makes of an exchange. As for uat, the request counts only if it got a 2xx."""

import os
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

from openapi_core import Config, OpenAPI
from openapi_core.exceptions import OpenAPIError
from openapi_core.testing import MockRequest, MockResponse
from werkzeug.datastructures import ImmutableMultiDict

DOCUMENT = OpenAPI.from_file_path(os.environ["PEER"], Config(spec_validator_cls=None))


def judge(
    seen: BaseHTTPRequestHandler, sent: bytes, status: int, headers: dict[str, str], body: bytes
) -> str:
    url = urlsplit(seen.path)
    cookies = SimpleCookie(seen.headers.get("Cookie", ""))
    request = MockRequest(
        "http://localhost",
        seen.command,
        url.path,
        headers=dict(seen.headers),
        cookies={name: it.value for name, it in cookies.items()},
        data=sent or None,
        content_type=seen.headers.get("Content-Type", ""),
    )
    request.parameters.query = ImmutableMultiDict(parse_qsl(url.query, keep_blank_values=True))
    response = MockResponse(body, status, headers, headers.get("Content-Type", ""))
    try:
        DOCUMENT.validate_response(request, response)
        if 200 <= status < 300:
            DOCUMENT.validate_request(request)
    except OpenAPIError as error:
        return f"broken {type(error).__name__}"
    return "kept"
