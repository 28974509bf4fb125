"""A FastAPI app. While FLAWS is not empty, it breaks its document at one limit and one value."""

from pathlib import Path
from typing import Annotated, Literal

from fastapi import FastAPI, Query
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

app = FastAPI(title="Pets")


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int = Field(ge=1, le=9)


class Dog(BaseModel):
    kind: Literal["dog"]
    friend: "Dog | None" = None


class Visit(BaseModel):
    pet: Annotated[Cat | Dog, Field(discriminator="kind")]
    note: str | None = None


def is_flawed() -> bool:
    return bool(Path("FLAWS").read_text())


@app.post("/visits", status_code=201)
def visit(given: Visit) -> Visit:
    return given


@app.get("/cats/{colour}", response_model=Cat)
def cat(colour: Literal["black", "tabby"], age: Annotated[int, Query(le=23)]) -> JSONResponse:
    is_wrong = is_flawed() and (age == 23 or colour == "tabby")
    return JSONResponse({"kind": "cat", "lives": "nine" if is_wrong else 9})


@app.delete("/cats", status_code=204)
def forget() -> None:
    pass
