"""Predicting on a stream: in order, in flat memory, with every core busy."""

import queue
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice, tee

from glotfit.data.inputs import Record
from glotfit.data.outputs import Prediction
from glotfit.runtime.model import CHUNK_CHARACTERS, Model, in_chunks

_QUEUED_LINES = 2048
_FIRST_CHUNK = 1000  # characters; small, so that answers start at once


def file_chunks(records: Iterator[Record]) -> Iterator[list[Record]]:
    ahead, behind = tee(records)
    for chunk in in_chunks((record.example for record in ahead), _FIRST_CHUNK):
        yield list(islice(behind, len(chunk)))


def pipe_chunks(records: Iterator[Record]) -> Iterator[list[Record]]:
    """Whatever has arrived. An empty chunk says that nothing more is waiting."""
    arrived: queue.Queue[Record | Exception | None] = queue.Queue(_QUEUED_LINES)

    def read() -> None:
        try:
            for record in records:
                arrived.put(record)
            arrived.put(None)
        except Exception as error:
            arrived.put(error)

    def chunks() -> Iterator[list[Record]]:
        chunk: list[Record] = []
        size, limit = 0, _FIRST_CHUNK
        while isinstance(item := arrived.get(), Record):
            chunk.append(item)
            size += len(item.example.text) + 10
            if size > limit or arrived.empty():
                yield chunk
                chunk, size, limit = [], 0, min(4 * limit, CHUNK_CHARACTERS)
                if arrived.empty():
                    yield []
        yield chunk
        yield []
        if item:
            raise item

    threading.Thread(target=read, daemon=True).start()
    return chunks()


def predictions(model: Model, chunks: Iterator[list[Record]]) -> Iterator[list[Prediction]]:
    """Two chunks are in hand, so that one is tokenised or written while the other is scored."""

    def predict(chunk: list[Record]) -> list[Prediction]:
        answered = model.answer([record.example for record in chunk])
        return list(map(Prediction, chunk, *answered, strict=True))

    pending: deque[Future[list[Prediction]]] = deque()
    with ThreadPoolExecutor(2) as pool:
        for chunk in chunks:
            if chunk:
                pending.append(pool.submit(predict, chunk))
            while len(pending) > bool(chunk):
                yield pending.popleft().result()
        for future in pending:
            yield future.result()
