"""The model folder: its manifest, and the checks that it is whole."""

import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import numpy as safetensors

from glotfit.data.example import Example, copy_key, digest
from glotfit.errors import GlotfitError
from glotfit.folders import files_under, read_json, refuse_foreign, write_json
from glotfit.version import __version__

FORMAT = 1
MANIFEST = "glotfit.json"
CARD = "README.md"
SEEN = "seen.safetensors"
_MEND = "Copy the whole folder again, or train the model again."


def _checksum(path: Path) -> int:
    value = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            value = zlib.crc32(chunk, value)
    return value


def _file_facts(path: Path) -> dict[str, int]:
    return {"bytes": path.stat().st_size, "crc32": _checksum(path)}


def write_manifest(folder: Path, manifest: dict[str, Any]) -> None:
    names = [name for name in files_under(folder) if name not in (MANIFEST, CARD)]
    files = {name: _file_facts(folder / name) for name in names}
    write_json(
        folder / MANIFEST, manifest | {"format": FORMAT, "glotfit": __version__, "files": files}
    )


def damaged(folder: Path, cause: object) -> GlotfitError:
    return GlotfitError(f"The model in {folder} is damaged: {cause}. {_MEND}")


def read_manifest(folder: Path) -> dict[str, Any]:
    if not (folder / MANIFEST).is_file():
        if (folder / "model" / MANIFEST).is_file():
            raise GlotfitError(f"{folder} holds a comparison. Its model is {folder / 'model'}.")
        cause = f"has no {MANIFEST}" if folder.exists() else "does not exist"
        raise GlotfitError(f"{folder} {cause}. Name a model folder that train or compare wrote.")
    try:
        manifest: dict[str, Any] = read_json(folder / MANIFEST)
        if manifest["format"] > FORMAT:
            raise GlotfitError(
                f"The model in {folder} has format {manifest['format']}, which is newer than "
                f"this glotfit reads ({FORMAT}). Upgrade glotfit."
            )
        for key in ("task", "system", "layout", "files"):
            dict(manifest[key])
    except (ValueError, KeyError, TypeError) as error:
        raise damaged(folder, f"{MANIFEST} can't be read ({error!r})") from None
    return manifest


def verify(folder: Path, manifest: dict[str, Any]) -> None:
    """Native libraries crash, or worse go on, when given a damaged file."""
    present = set(files_under(folder))
    for name, facts in manifest["files"].items():
        if name not in present:
            raise damaged(folder, f"{name} is missing")
        if _file_facts(folder / name) != facts:
            raise damaged(folder, f"{name} has changed or was cut short")


def member_folder(blend: Path, number: int) -> Path:
    return blend / f"member-{number}"


def size(folder: Path) -> int:
    return sum((folder / name).stat().st_size for name in files_under(folder))


def check_replaceable(folder: Path) -> None:
    """Only nothing, or a model with nothing of the user's in it, may be written over."""
    try:
        ours = [MANIFEST, CARD, *read_manifest(folder)["files"]]
    except GlotfitError:
        ours = []
    refuse_foreign(folder, ours)
    if folder == Path.cwd():
        raise GlotfitError("A model replaces its folder, so --out can't be the current one.")


def _hashes(examples: Iterable[Example]) -> np.ndarray:
    return np.array([int(digest([copy_key(example.text)]), 16) for example in examples], np.uint64)


def remember_texts(folder: Path, train: Iterable[Example]) -> None:
    save_arrays(folder / SEEN, {"train": np.unique(_hashes(train))})


def trained_on(folder: Path, examples: Iterable[Example]) -> np.ndarray:
    return np.isin(_hashes(examples), load_arrays(folder / SEEN)["train"])


def save_arrays(path: Path, arrays: dict[str, np.ndarray]) -> None:
    # Through Python's own file, so that a full disk is an OSError and the umask applies.
    path.write_bytes(safetensors.save({k: np.asarray(v, order="C") for k, v in arrays.items()}))


def load_arrays(path: Path) -> dict[str, np.ndarray]:
    return safetensors.load_file(path)
