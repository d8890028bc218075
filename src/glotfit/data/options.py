"""What the user says about a file, and what the reader made of it."""

from dataclasses import dataclass

from glotfit.data.example import TEXT_TASKS, WORD_TASKS
from glotfit.errors import GlotfitError, require_choice


@dataclass(frozen=True)
class Layout:
    """How a file was read. Later files of the corpus, and those given to its model, follow it."""

    task: str
    text: str = ""
    labels: tuple[str, ...] = ()
    separator: str = ""
    polarity: bool = False

    def describe(self) -> str:
        parts = [f"task {self.task}"]
        if self.text:
            parts.append(f"text in column {self.text!r}")
        if self.labels:
            parts.append(f"labels in {', '.join(map(repr, self.labels))}")
        if self.separator:
            parts.append(f"several to a cell, split at {self.separator!r}")
        return "; ".join(parts)


@dataclass(frozen=True)
class ReadOptions:
    task: str | None = None
    text: str | None = None
    label: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    polarity: bool = False
    like: Layout | None = None
    drop_rows: tuple[str, ...] = ()  # each as COLUMN=VALUE
    predicted: bool = False  # a system's output: answers come before any gold column it kept

    def __post_init__(self) -> None:
        if self.task:
            require_choice("--task", self.task, TEXT_TASKS + WORD_TASKS)
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise GlotfitError(
                f"Unknown --encoding {self.encoding!r}. Examples: utf-16, cp1257, cp1258."
            ) from None

    @property
    def known_task(self) -> str | None:
        return self.task or (self.like.task if self.like else None)

    @property
    def keeps_polarity(self) -> bool:
        return self.polarity or bool(self.like and self.like.polarity)
