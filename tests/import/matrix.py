"""Hurl files that put every predicate to every kind of value, one assert a file."""

from collections.abc import Iterator
from urllib.parse import urlencode

PROPERTIES = """exists isBoolean isCollection isEmpty isFloat isInteger isIpv4 isIsoDate isList
isNumber isObject isString isUuid""".split()
COMPARISONS = """== 1 | == 1.0 | == "1" | == "ab" | == null | == true | == {{one}} | == "{{one}}"
| != 1 | != "ab" | != null | != "{{one}}" | > 0 | <= 1 | >= {{one}} | == "2030-01-01T00:00:00Z"
| startsWith "a" | endsWith "{{one}}" | contains "a" | contains "ab" | contains 1 | includes "ab"
| contains "{{one}}" | contains {{one}} | matches /^a/""".split("|")
FILTERED = """count == 0 | count == 1 | count == 2 | count > 0 | count < 3 | count != 1
| count not == 2 | first == 1 | last == "ab" | nth 1 exists | nth 5 not exists | nth 0 == "ab"
| toInt == 1 | toInt exists | toFloat == 1.5 | toFloat exists | toString == "1"
| toString == "1.50" | urlDecode == "ab" | base64Decode utf8Decode == "i" | regex /(b)/ exists
| regex /(b)/ not exists | jsonpath "$[0]" == 1 | jsonpath "$.b" not exists""".split("|")

VALUES = """null true 1 1.0 1.50 1e0 "" "1" "1.5" "ab" "aQ" "aQ==" "[1]" "10.0.0.1" "10.0.0.01"
"2030-01-01T00:00:00Z" "2030-01-01T01:00:00+01:00" "67e55044-10b1-426f-9247-bb680e5fe0c8"
[] [1] ["1"] ["ab"] [1,"ab"] [[1,2]] [null] {} {"a":1} {"a":1,"b":"ab"}""".split()
HEADERS = [[], ["ab"], ["1"], [""], ["ab, 1"], ["ab", "1"], ["ab", "ab"]]
COOKIES = [
    [],
    ["c=ab"],
    ["c=1; Path=ab; secure"],
    ["c=1", "c=ab; Secure"],
    ["cc=ab; Path=ab"],
    ["c=x; Path=/ab; Secure=1"],
]


def claims() -> list[str]:
    plain = [*PROPERTIES, *(it.strip() for it in COMPARISONS)]
    return [*plain, *(f"not {it}" for it in plain), *(it.strip() for it in FILTERED)]


def situations() -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Each query, with the request's query that gets a response for it."""
    for value in VALUES:
        body = [("body", f'{{"v":{value}}}')]
        yield 'jsonpath "$.v"', body
        if value[0] in "[{":
            yield 'jsonpath "$.v[*]"', body
    yield 'jsonpath "$.v"', [("body", "{}")]
    yield 'jsonpath "$.v"', [("body", "<p>")]
    yield "body", [("body", "ab")]
    yield "bytes", [("body", "ab")]
    yield "status", []
    for values in HEADERS:
        yield 'header "X"', [("header", f"X: {it}") for it in values]
    for values in COOKIES:
        for path in ["c", "c[Path]", "c[Secure]"]:
            yield f'cookie "{path}"', [("header", f"Set-Cookie: {it}") for it in values]


def files() -> dict[str, str]:
    texts = [
        f"GET {{{{host}}}}/?{urlencode(asked)}\n[Options]\nvariable: one=1\n"
        f"HTTP 200\n[Asserts]\n{query} {claim}\n"
        for query, asked in situations()
        for claim in claims()
    ]
    return {f"m{number}": text for number, text in enumerate(texts)}
