"""The page's server. It listens on loopback, and serves only its own files and the tables."""

import secrets
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import uvicorn
from fastapi import Depends, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles

from pocketzero.cores import available_cores
from pocketzero.engine.rules.positions import load_rules
from pocketzero.errors import UserError
from pocketzero.web import questions
from pocketzero.web.books import look_up
from pocketzero.web.guard import LARGEST_LOG, LOG_PATH, guard, refusal
from pocketzero.web.logs.entries import opened
from pocketzero.web.logs.identify import possible_games
from pocketzero.web.logs.listing import list_games
from pocketzero.web.logs.shelf import Shelf
from pocketzero.web.questions import LONGEST_OPENING, LONGEST_THOUGHT
from pocketzero.web.reviews import advance_review
from pocketzero.web.table import Answer, Table

LISTED_DAMAGE = 3

_searching = threading.Lock()  # One search at a time bounds the memory and the cores.


def create_app(tables: Sequence[Table], shelf: Shelf, start: Answer) -> FastAPI:
    """Return the page's app. `start` has the `game` and the `log` that the command line named."""
    app = FastAPI(openapi_url=None)
    by_name = {table.game.name: table for table in tables}

    def named(game: str) -> Table:
        if game not in by_name:
            raise UserError(f"This page has no game '{game[:80]}'. Name it to `pocketzero play`.")
        return by_name[game]

    Named = Annotated[Table, Depends(named)]

    @app.get("/api/site")
    def site() -> Answer:
        games = {name: table.game.title for name, table in by_name.items()}
        limits = {"threads": available_cores(), "ms": LONGEST_THOUGHT, "depth": LONGEST_OPENING}
        return {"games": list(games.items()), "limits": limits, "largestLog": LARGEST_LOG, **start}

    @app.post(LOG_PATH)
    async def add_log(request: Request) -> str:
        return await run_in_threadpool(shelf.add, await request.body(), "The log")

    @app.get(LOG_PATH)
    def games_of_log(log: str) -> list[str]:
        return possible_games(tables, shelf[log].log.games)

    @app.post("/api/{game}/listing")
    def listing(table: Named, asked: questions.Listing) -> Answer:
        found = shelf[asked.log]
        damage = found.log.damage
        return list_games(found.entries(table), asked) | {
            "damaged": len(damage),
            "damage": damage[-LISTED_DAMAGE:],
        }

    @app.post("/api/{game}/entry")
    def entry(table: Named, asked: questions.Entry) -> Answer:
        entries = shelf[asked.log].entries(table)
        if asked.entry >= len(entries):
            raise UserError(f"The log has no game {asked.entry + 1} of {table.game.title}.")
        return opened(table, entries[asked.entry])

    @app.get("/api/{game}/facts")
    def facts(table: Named) -> Answer:
        return table.facts()

    @app.get("/api/{game}/board.js")
    def board(table: Named) -> Response:
        script = table.script()
        return Response(script, 404 if script is None else 200, media_type="text/javascript")

    @app.get("/api/{game}/deal")
    def deal(table: Named) -> str:
        return load_rules(table.game).deal(secrets.randbits(63))

    @app.post("/api/{game}/view")
    def view(table: Named, asked: questions.Browsed) -> Answer:
        return table.view(asked.setup, asked.moves, asked.ply)

    @app.post("/api/{game}/steps")
    def steps(table: Named, asked: questions.Begun) -> list[Answer]:
        return table.steps(table.position(asked.setup, asked.moves), asked.begun)

    @app.post("/api/{game}/inputs")
    def inputs(table: Named, asked: questions.Seen) -> list[Answer]:
        return table.inputs(table.position(asked.setup, asked.moves), asked.encoder)

    @app.post("/api/{game}/book")
    def book(table: Named, asked: questions.LookedUp) -> Answer | None:
        return look_up(table, asked)

    @app.post("/api/{game}/think")
    def think(table: Named, asked: questions.Thinking) -> Answer:
        position = table.position(asked.setup, asked.moves)
        with _turn_to_search():
            return table.think(
                position, asked.player, asked.ms, asked.threads, secrets.randbits(63)
            )

    @app.post("/api/{game}/review")
    def review(table: Named, asked: questions.Thinking) -> Answer:
        with _turn_to_search():
            return advance_review(table, asked)

    app.add_exception_handler(UserError, lambda _, error: refusal(400, str(error)))
    app.add_exception_handler(RequestValidationError, lambda _, error: _invalid(error))
    app.middleware("http")(guard)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


@contextmanager
def _turn_to_search() -> Iterator[None]:
    if not _searching.acquire(timeout=LONGEST_THOUGHT / 1000):
        raise UserError("The engine is busy with other searches. Try again.")
    try:
        yield
    finally:
        _searching.release()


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
