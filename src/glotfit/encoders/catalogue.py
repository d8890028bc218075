"""Encoders by name: ours, those in the user's own catalogue, hub ids and folders."""

import json
import os
import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from glotfit.errors import GlotfitError, require_choice
from glotfit.text.preprocess import SEGMENTERS


@dataclass(frozen=True)
class Encoder:
    name: str
    source: str
    languages: Sequence[str] = ()
    parameters: int | None = None
    layers: int = 12
    width: int = 768
    window: int | None = None  # the most that it can read
    usual_window: int = 512  # unless --max-length says otherwise
    licence: str = "not stated"
    segmenter: str | None = None
    late_tones: bool = False
    model_type: str | None = None  # for a config that lacks it
    rank: int | None = None  # how well it usually does, from 1; `compare` tries those with one
    larger: str | None = None  # its larger kin, for a long budget

    @property
    def default_window(self) -> int:
        return min(self.window or self.usual_window, self.usual_window)

    @property
    def is_local(self) -> bool:
        return Path(self.source).is_dir()

    def as_in(self, folder: Path) -> Encoder:
        """With the depth and width that the checkpoint's config gives."""
        with suppress(OSError, ValueError):
            config = json.loads((folder / "config.json").read_bytes())
            layers = config.get("num_hidden_layers") or config.get("n_layers")
            width = config.get("hidden_size") or config.get("dim") or config.get("emb_dim")
            return replace(self, layers=layers or self.layers, width=width or self.width)
        return self


def _user_catalogue() -> Path:
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    return Path(os.environ.get("GLOTFIT_ENCODERS") or config / "glotfit" / "encoders.toml")


def catalogue() -> dict[str, Encoder]:
    encoders = {}
    paths = [Path(__file__).with_name("catalogue.toml")]
    if _user_catalogue().exists() or os.environ.get("GLOTFIT_ENCODERS"):
        paths.append(_user_catalogue())
    for path in paths:
        try:
            for name, fields in tomllib.loads(path.read_text(encoding="utf-8-sig")).items():
                encoder = Encoder(name, **fields)
                if encoder.segmenter:
                    require_choice("segmenter", encoder.segmenter, SEGMENTERS)
                if (beside := path.parent / encoder.source).is_dir():
                    encoder = replace(encoder, source=str(beside)).as_in(beside)
                encoders[name] = encoder
        except (ValueError, TypeError, OSError) as error:
            raise GlotfitError(f"The catalogue {path} has a mistake: {error}.") from None
    return encoders


def for_language(language: str | None) -> list[Encoder]:
    """The multilingual encoders, and that language's own."""
    return [
        encoder
        for encoder in catalogue().values()
        if not encoder.languages or (language or "").lower() in encoder.languages
    ]


def listed(name: str) -> Encoder | None:
    for encoder in catalogue().values():
        if name.lower() in (encoder.name.lower(), encoder.source.lower()):
            return encoder
    return None


def find(name: str | os.PathLike[str]) -> Encoder:
    name = os.fspath(name)
    if encoder := listed(name):
        return encoder
    if name and (folder := Path(name).expanduser().resolve()).is_dir():
        return Encoder(folder.name, str(folder)).as_in(folder)
    if re.fullmatch(r"\w[\w.-]*/[\w.-]+", name):
        return Encoder(name, name)
    raise GlotfitError(
        f"Unknown encoder {name!r}. Give a folder, a hub id such as FacebookAI/xlm-roberta-base, "
        f"or one of: {', '.join(catalogue())}."
    )
