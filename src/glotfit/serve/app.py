"""The FastAPI application."""

import secrets
import socket
from pathlib import Path
from typing import Annotated, Any, Self

import uvicorn
from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from glotfit.console import log
from glotfit.errors import GlotfitError
from glotfit.runtime.model import Model
from glotfit.serve.batching import Batcher, QueueFull
from glotfit.version import __version__

MAX_BODY_BYTES = 8_000_000
MAX_TEXTS = 10_000


class Query(BaseModel):
    """Either `texts` or `text`."""

    model_config = ConfigDict(extra="forbid", strict=True)
    texts: list[str] | None = None
    text: str | None = None

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        if (self.texts is None) == (self.text is None):
            raise ValueError('give either "texts", a list of strings, or "text"')
        return self


class Answers(BaseModel):
    predictions: list[dict[str, Any]]


async def _read_texts(request: Request) -> list[str]:
    """Read by hand, since FastAPI would take in a body of any size first."""
    too_large = HTTPException(
        413, f"A request may hold {MAX_BODY_BYTES:,} bytes and {MAX_TEXTS:,} texts."
    )
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    async for part in request.stream():
        body += part
        if len(body) > MAX_BODY_BYTES:
            raise too_large
    try:
        query = Query.model_validate_json(body.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        raise HTTPException(
            422, error.errors(include_url=False, include_context=False, include_input=False)[:10]
        ) from None
    texts = [query.text or ""] if query.texts is None else query.texts
    if len(texts) > MAX_TEXTS:
        raise too_large
    return texts


def create_app(model: Model, token: str | None = None) -> FastAPI:
    # The interactive docs are off, because they load scripts from the internet.
    app = FastAPI(title="glotfit", version=__version__, docs_url=None, redoc_url=None)
    batcher = Batcher(model)
    page = Path(__file__).with_name("page.html").read_text(encoding="utf-8")

    async def authorise(
        given: Annotated[
            HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))
        ],
    ) -> None:
        if not given or not secrets.compare_digest(
            given.credentials.encode(), (token or "").encode()
        ):
            raise HTTPException(
                401, "A valid bearer token is needed.", {"WWW-Authenticate": "Bearer"}
            )

    body = {
        "required": True,
        "content": {"application/json": {"schema": Query.model_json_schema()}},
    }
    refusals = {401: "Bad token", 413: "Too large", 422: "Bad JSON", 503: "The queue is full"}

    @app.post(
        "/predict",
        response_model=Answers,
        responses={status: {"description": text} for status, text in refusals.items()},
        dependencies=[Depends(authorise)] if token else [],
        openapi_extra={"requestBody": body},
    )
    async def predict(request: Request) -> JSONResponse:
        try:
            return JSONResponse({"predictions": await batcher.predict(await _read_texts(request))})
        except QueueFull:
            raise HTTPException(
                503, "The queue is full. Try again soon.", {"Retry-After": "1"}
            ) from None

    @app.get("/health")
    async def health() -> dict[str, Any]:
        return {"status": "ok", "task": model.task.name, "needs_token": bool(token)}

    @app.get("/", include_in_schema=False)
    async def try_it() -> HTMLResponse:
        return HTMLResponse(page)

    return app


def serve(model: Model, host: str, port: int, token: str | None = None) -> None:
    """Run until SIGTERM or Ctrl-C, and then finish the requests that were accepted."""
    if token is not None and not token.strip():
        raise GlotfitError("The token is empty. Give one, or leave --token out.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise GlotfitError(
            f"Can't listen on {host}:{port} ({error}). Try another --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    log.info(f"Serving on http://{host}:{listener.getsockname()[1]}")
    config = uvicorn.Config(create_app(model, token), log_level="warning")
    uvicorn.Server(config).run([listener])
