"""Writing results so that a crash, or a second run, damages nothing."""

import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from glotfit.errors import GlotfitError

# File browsers leave these in any folder that they show.
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch file that becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield scratch
        _flush(scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=1) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def files_under(folder: Path) -> list[str]:
    found = (path for path in folder.rglob("*") if path.is_file() and path.name not in _LITTER)
    return sorted(path.relative_to(folder).as_posix() for path in found)


def refuse_foreign(folder: Path, ours: Iterable[str]) -> None:
    """Stop unless all that `folder` holds is among the files and subfolders in `ours`."""
    if folder.exists() and not folder.is_dir():
        raise GlotfitError(f"--out {folder} is a file. Name a new or empty folder.")
    known = set(ours)
    foreign = [
        name
        for name in files_under(folder)
        if name not in known and name.split("/")[0] not in known
    ]
    if foreign:
        raise GlotfitError(
            f"--out {folder} holds files that this command did not write "
            f"({', '.join(foreign[:3])}). Name a new or empty folder, or move them away."
        )


def fresh(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def publish(finished: Path, target: Path, work: Path) -> None:
    """Move a finished folder into place; the earlier one stays whole until then."""
    for name in files_under(finished):
        _flush(finished / name)
    earlier = work / "earlier"
    shutil.rmtree(earlier, ignore_errors=True)
    if target.exists():
        target.rename(earlier)
    try:
        finished.rename(target)
    finally:
        _restore(target, work)
    shutil.rmtree(earlier, ignore_errors=True)


def _restore(target: Path, work: Path) -> None:
    if (work / "earlier").exists() and not target.exists():
        (work / "earlier").rename(target)


@contextmanager
def workspace(out: Path, model: Path | None = None) -> Iterator[Path]:
    """Lock `out`, and yield a folder beside it whose checkpoints outlive an interruption."""
    from filelock import FileLock, Timeout

    if os.path.ismount(out):
        raise GlotfitError(f"--out {out} is the root of a disk. Name a folder inside it.")
    work = out.with_name(f".{out.name}.glotfit-work")
    work.mkdir(parents=True, exist_ok=True)
    lock = FileLock(work / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise GlotfitError(
            f"Another glotfit run is already writing {out}. Wait for it, or name another --out."
        ) from None
    finished = False
    try:
        _restore(model or out, work)
        yield work
        finished = True
    finally:
        spent = finished or set(files_under(work)) <= {"lock"}
        if spent:
            shutil.rmtree(work, ignore_errors=True)
        lock.release()
        if spent and os.name == "nt":  # Windows can't remove a held lock file.
            shutil.rmtree(work, ignore_errors=True)
