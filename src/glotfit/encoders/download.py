"""Getting a checkpoint's files. A cached one needs no network."""

from pathlib import Path

from glotfit.console import log
from glotfit.data.example import digest
from glotfit.encoders.catalogue import Encoder
from glotfit.errors import GlotfitError

_SMALL_FILES = ["*.json", "*.txt", "*.model", "*.codes"]
_WEIGHTS = (["model*.safetensors"], ["pytorch_model*.bin"])
_LONGEST_WAIT = 24 * 60 * 60


def _has_weights(folder: Path) -> bool:
    for (pattern,) in _WEIGHTS:
        if names := [path.stem for path in folder.glob(pattern)]:
            _, sharded, shards = names[0].partition("-of-")
            return not sharded or int(shards) == len(names)
    return False


def cached(encoder: Encoder) -> Path | None:
    if encoder.is_local:
        return Path(encoder.source)
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(encoder.source, "config.json")
    except ValueError:
        return None
    folder = Path(config).parent if isinstance(config, str) else None
    has_tokenizer = folder and any(
        any(folder.glob(pattern)) for pattern in ("tokenizer.json", "vocab.*", "*.model")
    )
    return folder if folder and has_tokenizer and _has_weights(folder) else None


def fetch(encoder: Encoder) -> Path:
    folder = cached(encoder) or _download(encoder)
    if not (folder / "config.json").is_file() or not _has_weights(folder):
        raise GlotfitError(
            f"{encoder.source} is not an encoder checkpoint: it needs config.json, a tokenizer, "
            "and model.safetensors or pytorch_model.bin."
        )
    return folder


def _download(encoder: Encoder) -> Path:
    from huggingface_hub import constants, snapshot_download

    # Mirrors have users set timeouts of decades, and the system refuses to wait past 24 days.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT)
    constants.HF_HUB_DOWNLOAD_TIMEOUT = min(constants.HF_HUB_DOWNLOAD_TIMEOUT, _LONGEST_WAIT)
    log.info(f"Downloading {encoder.source}.")
    try:
        for patterns in (_SMALL_FILES, *_WEIGHTS):
            folder = Path(
                snapshot_download(encoder.source, allow_patterns=patterns, ignore_patterns="*/*")
            )
            if patterns is not _SMALL_FILES and _has_weights(folder):
                break
    except Exception as error:  # the hub's client raises its own, its HTTP library's and the OS's
        reason = (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
        raise GlotfitError(
            f"The encoder {encoder.source} is not in the cache and could not be downloaded "
            f"({reason}). Check its name and the network, or give a folder that holds it."
        ) from None
    return folder


def revision(encoder: Encoder, folder: Path) -> str:
    """The hub's commit, or a stamp that changes with a folder's files."""
    if not encoder.is_local:
        return folder.name
    files = sorted(path for path in folder.iterdir() if path.is_file())
    return digest((path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files)
