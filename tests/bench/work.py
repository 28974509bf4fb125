"""Writes the contenders' input, and confirms that uat's reports hold every case as passed.

Every case asks for an item of its own, so that nothing can be parsed or fetched once for all.
"""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from measure import Invalid


class Check(NamedTuple):
    kind: str
    text: str
    expect: list[str]


def http_check(item: int) -> Check:
    expect = ["status == 200", f"json.id == {item}", f"json.name == 'item {item}'"]
    return Check("http", f"GET /items/{item}", expect)


def openapi_document() -> str:
    """Describes what `http_check` asks for, among fifty other paths."""
    fields = {
        "id": {"type": "integer", "minimum": 0},
        "name": {"type": "string", "maxLength": 40},
        "in_stock": {"type": "boolean"},
    }
    item = {"type": "object", "required": list(fields), "properties": fields}
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Item"}}}
    operation = {
        "parameters": [{"name": "id", "in": "path", "required": True, "schema": fields["id"]}],
        "responses": {"200": {"description": "The item", "content": content}},
    }
    names = [*(f"others-{number}" for number in range(50)), "items"]
    document = {
        "openapi": "3.1.0",
        "info": {"title": "Items", "version": "1"},
        "paths": {f"/{name}/{{id}}": {"get": operation} for name in names},
        "components": {"schemas": {"Item": item}},
    }
    return json.dumps(document, indent=2)


def hurl_entry(url: str, item: int) -> str:
    return (
        f"GET {url}/items/{item}\nHTTP 200\n[Asserts]\n"
        f'jsonpath "$.id" == {item}\njsonpath "$.name" == "item {item}"\n\n'
    )


def sql_check(item: int) -> Check:
    expect = ["row_count == 1", f"rows[0].id == {item}", f"rows[0].name == 'item {item}'"]
    return Check("sql", f"select id, name from items where id = {item}", expect)


def sql_table(count: int) -> str:
    rows = ", ".join(f"({item}, 'item {item}')" for item in range(count))
    create = "create table items (id integer primary key, name text)"
    return f"{create}; insert into items values {rows}"


def redis_check(item: int) -> Check:
    expect = ["found == true", f"value.id == '{item}'", f"value.name == 'item {item}'"]
    return Check("redis", f"HGETALL item:{item}", expect)


def redis_hashes(count: int) -> str:
    return "".join(f"HSET item:{item} id {item} name 'item {item}'\n" for item in range(count))


def recipe(checks: Iterable[Check], cases: str = "steps", phase: str = "scenario") -> str:
    """A recipe with one case for each check."""
    title = "title" if cases == "steps" else "text"
    return 'id = "bench"\ntitle = "Benchmark"\n' + "".join(
        f'\n[[{cases}]]\nid = "item-{number}"\n{title} = "Item {number} is there"\n'
        f'[[{cases}.{phase}]]\nkind = "{kind}"\ntext = "{text}"\nexpect = {json.dumps(expect)}\n'
        for number, (kind, text, expect) in enumerate(checks)
    )


def confirm_reports(out: Path, count: int, checks_are: str | None) -> None:
    """Reads the reports in `out`, and removes them so that the next run must write its own.

    `checks_are` is what the record must say of each check's being read-only.
    """
    try:
        cases = json.loads((out / "run.json").read_text())["cases"]
        junit = ElementTree.parse(out / "junit.xml").iter("testcase")
        passes = {
            "run.json": sum(
                case["verdict"] == "pass" and case["checks"][0].get("read_only") == checks_are
                for case in cases
            ),
            "junit.xml": sum(
                all(child.tag not in ("failure", "error", "skipped") for child in case)
                for case in junit
            ),
            "transcript.md": (out / "transcript.md").read_text().count("- verdict: pass"),
            "events.jsonl": (out / "events.jsonl").read_text().count('"verdict":"pass"'),
        }
        page = (out / "report.html").read_text()
    except (OSError, ValueError, ElementTree.ParseError) as error:
        raise Invalid(f"a report is missing or broken: {error}") from error
    for name, passed in passes.items():
        if passed != count:
            raise Invalid(f"{name} has {passed} passes, not {count}")
    if f"Item {count - 1} is there" not in page or "</html>" not in page:
        raise Invalid("report.html is not whole")
    shutil.rmtree(out)
