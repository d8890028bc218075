"""The server under 32 clients on loopback, each sending one text at a time, beside a file run."""

import argparse
import http.client
import json
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from common import GLOTFIT, scratch, timed, training_texts

CLIENTS = 32


@contextmanager
def serving(model: Path | str) -> Iterator[Callable[[list[str]], list[dict]]]:
    """A warmed server, and a way to ask it that keeps a connection for each thread."""
    command, own = [*GLOTFIT, "serve", model, "--port", "0"], threading.local()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        port = int(server.stderr.readline().rpartition(":")[2])

        def post(texts: list[str]) -> list[dict]:
            own.link = getattr(own, "link", None) or http.client.HTTPConnection("127.0.0.1", port)
            own.link.request("POST", "/predict", json.dumps({"texts": texts}).encode())
            return json.load(own.link.getresponse())["predictions"]

        try:
            post(["warm up"])
            yield post
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("model")
    parser.add_argument("--texts", type=int)
    args = parser.parse_args()
    texts = training_texts(args.data)[: args.texts]
    with scratch() as folder:
        (lines := Path(folder) / "texts.txt").write_text("\n".join(texts), encoding="utf-8")
        file_run = timed(*GLOTFIT, "predict", args.model, lines)
    with serving(args.model) as post:

        def ask(text: str) -> tuple[dict, float]:
            started = time.perf_counter()
            return post([text])[0], time.perf_counter() - started

        started = time.perf_counter()
        with ThreadPoolExecutor(CLIENTS) as pool:
            answers, waits = zip(*pool.map(ask, texts), strict=True)
        seconds = time.perf_counter() - started
    expected = map(json.loads, file_run.output.splitlines())
    wrong = sum(_plain(a) != _plain(b) for a, b in zip(answers, expected, strict=True))
    median, slow = 1000 * np.percentile(waits, [50, 99])
    print(
        f"file {len(texts) / file_run.seconds:.0f}/s, "
        f"server {len(texts) / seconds:.0f}/s ({file_run.seconds / seconds:.0%})"
    )
    print(f"median {median:.0f} ms, 99th percentile {slow:.0f} ms, {wrong} wrong answers")


def _plain(answer: dict) -> dict:
    return {key: value for key, value in answer.items() if key != "scores"}


if __name__ == "__main__":
    main()
