"""Running trials on a Ray cluster, whose workers share no disk with the driver."""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from glotfit.errors import GlotfitError, import_extra
from glotfit.folders import files_under, fresh
from glotfit.study.store import Executor, Order, failure, in_process, perform
from glotfit.study.trial import Outcome

RETRIES = 3
Files = dict[str, bytes]


def _pack(path: Path) -> Files:
    if path.is_file():
        return {"": path.read_bytes()}
    return {name: (path / name).read_bytes() for name in files_under(path)}


def _unpack(files: Files, path: Path) -> None:
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content)


def _on_worker(order: Order, shipped: dict[str, Any]) -> tuple[Outcome, Files]:
    import ray

    with tempfile.TemporaryDirectory(prefix="glotfit-") as name:
        places = {path: Path(name) / f"input-{number}" for number, path in enumerate(shipped)}
        for path, files in shipped.items():
            _unpack(ray.get(files), places[path])
        trial = order.trial.moved({path: str(place) for path, place in places.items()})
        outcome, folder = perform(replace(order, trial=trial), Path(name) / "work" / "trial")
        return outcome, _pack(folder)


def _on_cluster(
    ray: Any, orders: Sequence[Order], work: Path
) -> Iterator[tuple[int, Outcome, Path]]:
    nodes = [
        node["Resources"] for node in ray.nodes() if node["Alive"] and "CPU" in node["Resources"]
    ]
    has_gpus = any("GPU" in node for node in nodes)
    # Without GPUs a trial takes a whole node, as it would take this machine.
    cores = 1 if has_gpus else min((node["CPU"] for node in nodes), default=1)
    paths = {path for order in orders for path in order.trial.local_inputs()}
    shipped = {path: ray.put(_pack(Path(path))) for path in paths}
    task = ray.remote(num_cpus=cores, max_retries=RETRIES)(_on_worker)
    running = {}
    for position, order in enumerate(orders):
        corpus = replace(
            order.corpus, splits={"train": order.corpus.train, "dev": order.corpus.dev}
        )
        inputs = {path: shipped[path] for path in order.trial.local_inputs()}
        gpus = int(has_gpus and bool(order.trial.encoder or order.trial.baseline == "bilstm"))
        running[task.options(num_gpus=gpus).remote(replace(order, corpus=corpus), inputs)] = (
            position
        )
    while running:
        (done,), _ = ray.wait(list(running))
        position = running.pop(done)
        folder = fresh(work / f"remote-{position}" / "result")
        try:
            outcome, files = ray.get(done)
            _unpack(files, folder)
        except ray.exceptions.RayError as error:
            outcome = failure(orders[position].trial.name, error)
        yield position, outcome, folder


@contextmanager
def executor(address: str | None) -> Iterator[Executor]:
    if address is None:
        yield in_process
        return
    ray = import_extra("ray", "ray")
    joined = not ray.is_initialized()
    try:
        if joined:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise GlotfitError(f"No Ray cluster answers at --ray {address}: {error}") from None
    try:
        yield partial(_on_cluster, ray)
    finally:
        if joined:
            ray.shutdown()
