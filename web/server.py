"""The page's server. It listens on loopback, and serves only its own files and the tables."""

import secrets
import socket
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import uvicorn
from fastapi import Depends, FastAPI, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field

from pocketzero.cores import available_cores
from pocketzero.engine.rules.positions import load_rules
from pocketzero.errors import UserError
from pocketzero.web.guard import guard, refusal
from pocketzero.web.table import Answer, Table

LONGEST_THOUGHT = 30_000  # Milliseconds.
MOST_MOVES = 10_000
Text = Annotated[str, Field(max_length=1000)]


class Played(BaseModel):
    """A request about the position that `moves` reach from `setup`."""

    setup: Text = ""
    moves: list[Text] = Field([], max_length=MOST_MOVES)


class Begun(Played):
    """A request for the steps that can continue a partly entered move."""

    begun: Text


class Seen(Played):
    """A request for a position's active inputs in one input set."""

    encoder: Text


class Thinking(Played):
    """A request for a player's search from a position."""

    player: Text
    ms: float = Field(gt=0, le=LONGEST_THOUGHT)
    threads: int = Field(1, ge=1, le=available_cores())


def create_app(tables: Sequence[Table], log: str | None) -> FastAPI:
    app = FastAPI(openapi_url=None)
    by_name = {table.game.name: table for table in tables}
    thinking = threading.Lock()  # One search at a time bounds the memory and the cores.

    def named(game: str) -> Table:
        if game not in by_name:
            raise UserError(f"This page has no game '{game[:80]}'. Name it to `pocketzero play`.")
        return by_name[game]

    Named = Annotated[Table, Depends(named)]

    @app.get("/api/site")
    def site() -> Answer:
        games = {name: table.game.title for name, table in by_name.items()}
        limits = {"threads": available_cores(), "ms": LONGEST_THOUGHT}
        return {"games": list(games.items()), "limits": limits, "log": log}

    @app.get("/api/{game}/facts")
    def facts(table: Named) -> Answer:
        return table.facts()

    @app.get("/api/{game}/board.js")
    def board(table: Named) -> Response:
        status = 200 if table.script else 404
        return Response(table.script, status_code=status, media_type="text/javascript")

    @app.get("/api/{game}/deal")
    def deal(table: Named) -> str:
        return load_rules(table.game).deal(secrets.randbits(63))

    @app.post("/api/{game}/view")
    def view(table: Named, asked: Played) -> Answer:
        return table.view(asked.setup, asked.moves)

    @app.post("/api/{game}/steps")
    def steps(table: Named, asked: Begun) -> list[Answer]:
        return table.steps(table.position(asked.setup, asked.moves), asked.begun)

    @app.post("/api/{game}/inputs")
    def inputs(table: Named, asked: Seen) -> list[Answer]:
        return table.inputs(table.position(asked.setup, asked.moves), asked.encoder)

    @app.post("/api/{game}/think")
    def think(table: Named, asked: Thinking) -> Answer:
        position = table.position(asked.setup, asked.moves)
        if not thinking.acquire(timeout=LONGEST_THOUGHT / 1000):
            raise UserError("The engine is busy with other searches. Try again.")
        try:
            return table.think(
                position, asked.player, asked.ms, asked.threads, secrets.randbits(63)
            )
        finally:
            thinking.release()

    app.add_exception_handler(UserError, lambda _, error: refusal(400, str(error)))
    app.add_exception_handler(RequestValidationError, lambda _, error: _invalid(error))
    app.middleware("http")(guard)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _invalid(error: Exception) -> Response:
    assert isinstance(error, RequestValidationError)
    first = error.errors()[0]
    where = ".".join(map(str, first["loc"][1:])) or "The request"
    return refusal(400, f"{where}: {first['msg']}.")


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UserError(
            f"Cannot use port {port}: {error.strerror}. Choose another --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(app: FastAPI, listener: socket.socket) -> None:
    config = uvicorn.Config(
        app, log_level="error", ws="none", limit_concurrency=64, timeout_graceful_shutdown=1
    )
    uvicorn.Server(config).run([listener])
