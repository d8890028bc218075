"""Opening users' files, within the stated limits."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from glotfit.errors import GlotfitError

MAX_TEXT_CHARACTERS = 10_000_000
MAX_LINE_CHARACTERS = 8 * MAX_TEXT_CHARACTERS  # JSON spends six characters on an escape
MAX_LABELS = 10_000
MAX_UNPACKED_BYTES = 2 * 1024**3
_BEST_DEFLATE_RATIO = 1032
_UNDECODED = re.compile("[\0\udc80-\udcff]")


def ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def check_unpacked(path: Path, size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise GlotfitError(f"{path} unpacks to more than the limit of 2 GB. Split the file.")


def check_text(text: str, place: str) -> str:
    if len(text) > MAX_TEXT_CHARACTERS:
        raise GlotfitError(
            f"{place}: the text is over the limit of {MAX_TEXT_CHARACTERS:,} characters. Split it."
        )
    return text


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    if not path.exists():
        raise GlotfitError(f"{path} does not exist. Check the path.")
    if path.suffix.lower() != ".gz":
        with path.open("rb") as plain:
            yield plain
        return
    try:
        with gzip.open(path) as file:
            if path.stat().st_size * _BEST_DEFLATE_RATIO > MAX_UNPACKED_BYTES:
                while file.read(1 << 22):
                    check_unpacked(path, file.tell())
                file.seek(0)
            yield cast(IO[bytes], file)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise GlotfitError(f"{path} is not a whole gzip file ({error}). Pack it again.") from None


def decode_lines(stream: IO[bytes], name: str, encoding: str | None) -> Iterator[str]:
    """Yield lines with their endings."""
    codec = codecs.lookup(encoding or "utf-8").name
    file = io.TextIOWrapper(
        stream, "utf-8-sig" if codec == "utf-8" else codec, "surrogateescape", newline=""
    )
    number, line = 1, ""
    try:
        while line := file.readline(MAX_LINE_CHARACTERS):
            if _UNDECODED.search(line):
                raise UnicodeError
            if len(line) == MAX_LINE_CHARACTERS:
                check_text(line, f"{name}:{number}")
            yield line
            number += 1
    except UnicodeError:
        cause = "holds a NUL character" if "\0" in line else f"is not {codec.upper()} text"
        raise GlotfitError(
            f"{name}, line {number}, {cause}. Save the file as UTF-8 text, "
            "or name its encoding, as in --encoding cp1257 or --encoding utf-16."
        ) from None


def read_lines(path: Path, encoding: str | None) -> Iterator[str]:
    with open_bytes(path) as stream:
        yield from decode_lines(stream, str(path), encoding)


def numbered_lines(path: Path, encoding: str | None) -> Iterator[tuple[int, str]]:
    return enumerate((line.rstrip("\r\n") for line in read_lines(path, encoding)), 1)
