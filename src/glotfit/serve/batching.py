"""Requests that wait together are scored together."""

import asyncio
from collections import deque
from dataclasses import dataclass
from typing import Any

from glotfit.data.example import Example
from glotfit.runtime.model import Model, in_chunks

MAX_WAITING_REQUESTS = 512
MAX_WAITING_CHARACTERS = 16_000_000
BATCH_CHARACTERS = 20_000
_AT_ONCE = 2  # one batch is tokenised or decoded while the other is scored


class QueueFull(Exception):
    pass


@dataclass
class _Request:
    texts: list[str]
    size: int
    answers: asyncio.Future[list[dict[str, Any]]]


class Batcher:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.waiting: deque[_Request] = deque()
        self.characters = 0
        self.running: set[asyncio.Task[None]] = set()

    async def predict(self, texts: list[str]) -> list[dict[str, Any]]:
        size = sum(len(text) + 10 for text in texts)
        if (
            len(self.waiting) >= MAX_WAITING_REQUESTS
            or self.characters + size > MAX_WAITING_CHARACTERS
        ):
            raise QueueFull
        request = _Request(texts, size, asyncio.get_running_loop().create_future())
        self.waiting.append(request)
        self.characters += size
        self.running = {task for task in self.running if not task.done()}
        if len(self.running) < _AT_ONCE:
            self.running.add(asyncio.create_task(self._drain()))
        return await asyncio.shield(request.answers)

    async def _drain(self) -> None:
        while self.waiting:
            batch = [self.waiting.popleft()]
            size = batch[0].size
            while self.waiting and size + self.waiting[0].size <= BATCH_CHARACTERS:
                batch.append(self.waiting.popleft())
                size += batch[-1].size
            self.characters -= size
            try:
                answers = iter(await asyncio.to_thread(self._answer, batch))
            except Exception as error:
                for request in batch:
                    request.answers.set_exception(error)
            else:
                for request in batch:
                    request.answers.set_result([next(answers) for _ in request.texts])

    def _answer(self, batch: list[_Request]) -> list[dict[str, Any]]:
        examples = [Example(text) for request in batch for text in request.texts]
        chunks = in_chunks(examples, first=BATCH_CHARACTERS)
        return [answer for chunk in chunks for answer in self.model.answer(chunk)[1]]
