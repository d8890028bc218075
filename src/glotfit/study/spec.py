"""A study file, checked key by key, and the cells of its tables."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from itertools import product
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from glotfit.baselines import BASELINE_TASKS, BaselineOptions
from glotfit.data.files import read_lines
from glotfit.data.options import ReadOptions
from glotfit.data.preparing import DataSpec
from glotfit.encoders import catalogue
from glotfit.errors import GlotfitError, require_choice
from glotfit.study.trial import Trial, feature_names
from glotfit.training.recipes import SETTINGS, Recipe, make_recipe

_SYSTEM_KEYS = ("encoder", "baseline", "predictions")
_MIX_KEYS = ("also", "label_map", "drop_unlabelled", "train_size")


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class CorpusEntry(_Strict):
    path: str
    source: str = ""  # where to get it
    note: str = ""  # printed under each table that uses it
    examples: int = Field(5000, gt=0)  # these two time a dry run that lacks the corpus
    characters: int = Field(100, gt=0)
    dev: str | None = None
    test: str | None = None
    task: str | None = None
    text: str | None = None
    label: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    polarity: bool = False
    drop: list[str] = []
    drop_copies: bool = False


_OWN_SETTINGS = {
    **dict.fromkeys(
        (*_SYSTEM_KEYS, "corpus", "recipe", "metric", "feature_source", "vectors"), str
    ),
    **dict.fromkeys(("train_size", "autotune_seconds"), int),
    **dict.fromkeys(("also", "features"), list[str]),
    "label_map": dict[str, str],
    "drop_unlabelled": bool,
    "select": dict[str, list[Any]],
}
_FIELDS: dict[str, Any] = {
    name: (kind, None) for name, kind in (get_type_hints(Recipe) | _OWN_SETTINGS).items()
}
_Settings = create_model("Settings", __base__=_Strict, **_FIELDS)


class _Line(BaseModel):
    """A row or a column: a name, and the settings that it adds."""

    model_config = ConfigDict(extra="allow", strict=True)
    name: str = ""
    published: dict[str, list[float]] = {}
    columns: list[str] | None = None  # the only ones in which a row has cells


class TableEntry(_Strict):
    name: str
    title: str = ""
    metrics: list[str] = []
    seeds: list[int] | None = Field(None, min_length=1)
    settings: dict[str, Any] = {}
    rows: list[dict[str, Any]] | dict[str, list[Any]]
    columns: list[dict[str, Any]] | dict[str, list[Any]] = [{"name": "score"}]


class StudyFile(_Strict):
    title: str = ""
    seeds: list[int] = Field([0], min_length=1)
    settings: dict[str, Any] = {}
    corpora: dict[str, CorpusEntry]
    tables: list[TableEntry] = Field(min_length=1)


@dataclass(frozen=True)
class Cell:
    table: str
    row: str
    column: str
    corpora: list[CorpusEntry]  # its own, then those that it adds
    data: DataSpec
    choices: list[tuple[dict[str, Any], Trial]]  # dev picks one
    seeds: list[int]
    predictions: Path | None
    metric: str | None
    published: list[float]

    @property
    def name(self) -> str:
        return f"{self.table}/{self.row}/{self.column}"


class Study:
    def __init__(self, path: Path, data_dir: Path | None = None) -> None:
        self.path, self.root = path, data_dir or path.parent
        try:
            content = tomllib.loads("".join(read_lines(path, None)))
        except tomllib.TOMLDecodeError as error:
            raise GlotfitError(f"{path} is not valid TOML: {error}.") from None
        self.file = self._checked(StudyFile, content, "")
        self._check_settings(self.file.settings, "settings")
        for name, corpus in self.file.corpora.items():
            try:
                ReadOptions(corpus.task, encoding=corpus.encoding)
            except GlotfitError as error:
                raise self._mistake(f"corpora.{name}", error) from None
        self._require_distinct([table.name for table in self.file.tables], "tables")
        tables = enumerate(self.file.tables)
        self.cells = [
            cell for index, table in tables for cell in self._cells(table, f"tables.{index}")
        ]

    def _mistake(self, key: str, cause: object) -> GlotfitError:
        return GlotfitError(f"{self.path}, at {key.strip('.')}: {cause}")

    def _checked(self, kind: Any, content: Any, key: str) -> Any:
        try:
            return kind.model_validate(content)
        except ValidationError as error:
            problem = min(error.errors(), key=lambda one: one["type"] != "extra_forbidden")
            place = [str(part) for part in problem["loc"] if "[" not in str(part)]
            cause = "no such key." if problem["type"] == "extra_forbidden" else f"{problem['msg']}."
            raise self._mistake(".".join([key, *place]), cause) from None

    def _require_distinct(self, names: list[str], key: str) -> None:
        if not names or len(set(names)) < len(names):
            raise self._mistake(key, "there must be at least one, and each needs its own name.")

    def _check_settings(self, settings: dict[str, Any], key: str) -> None:
        self._checked(_Settings, settings, key)
        for name, value in settings.items():
            try:
                if name in ("corpus", "also"):
                    for corpus in [value] if name == "corpus" else value:
                        require_choice("corpus", corpus, self.file.corpora)
                elif name == "baseline":
                    require_choice("baseline", value, BASELINE_TASKS)
                elif name == "encoder":
                    self._encoder(value)
                elif name == "recipe" or name in SETTINGS:
                    make_recipe(**{"recipe": "default"} | {name: value})
            except GlotfitError as error:
                raise self._mistake(f"{key}.{name}", error) from None
        for name, values in settings.get("select", {}).items():
            if name in ("corpus", "predictions", "metric", "select", *_MIX_KEYS) or not values:
                raise self._mistake(
                    f"{key}.select.{name}", "dev can choose among systems and their settings."
                )
            for value in values:
                self._check_settings({name: value}, f"{key}.select")

    def _encoder(self, name: str) -> catalogue.Encoder:
        beside = self.path.parent / name
        return catalogue.find(
            beside if beside.is_dir() and name not in catalogue.catalogue() else name
        )

    def _lines(self, given: Any, key: str) -> list[_Line]:
        """A list as it stands, or every combination of a table of lists."""
        if isinstance(given, dict):
            given = [dict(zip(given, values, strict=True)) for values in product(*given.values())]
        lines = []
        for index, content in enumerate(given):
            line = self._checked(_Line, content, f"{key}.{index}")
            self._check_settings(line.model_extra, f"{key}.{index}")
            line.name = line.name or describe(line.model_extra)
            lines.append(line)
        self._require_distinct([line.name for line in lines], key)
        return lines

    def _cells(self, table: TableEntry, key: str) -> Iterator[Cell]:
        self._check_settings(table.settings, f"{key}.settings")
        columns = self._lines(table.columns, f"{key}.columns")
        for index, row in enumerate(self._lines(table.rows, f"{key}.rows")):
            place = f"{key}.rows.{index}"
            if unknown := {*row.published, *(row.columns or ())} - {one.name for one in columns}:
                raise self._mistake(place, f"the table has no column {min(unknown)!r}.")
            if any(len(figures) != (len(table.metrics) or 1) for figures in row.published.values()):
                raise self._mistake(
                    f"{place}.published", "give one figure for each of the table's metrics."
                )
            for column in columns:
                if row.columns is None or column.name in row.columns:
                    settings = _merged(
                        self.file.settings, table.settings, column.model_extra, row.model_extra
                    )
                    yield self._cell(table, row, column.name, settings, place)

    def _cell(
        self, table: TableEntry, row: _Line, column: str, settings: dict[str, Any], key: str
    ) -> Cell:
        select = settings.get("select", {})
        if "corpus" not in settings:
            raise self._mistake(f"{key}.corpus", "no corpus is named for this row.")
        if sum(name in settings or name in select for name in _SYSTEM_KEYS) != 1:
            raise self._mistake(key, "name one of encoder, baseline and predictions.")
        corpus, *also = (
            self.file.corpora[name] for name in (settings["corpus"], *settings.get("also", ()))
        )
        reading = corpus.model_dump(include={field.name for field in fields(DataSpec)})
        reading |= {name: self.root / reading[name] for name in ("dev", "test") if reading[name]}
        mix = {name: settings[name] for name in _MIX_KEYS if name in settings}
        data = replace(
            DataSpec(self.root / corpus.path, **reading, **mix),
            also=[self.root / one.path for one in also],
        )
        if "baseline" in settings:  # a table's grid of rates is for its encoders
            select = {
                name: values
                for name, values in select.items()
                if name not in set(SETTINGS) - {"epochs"}
            }
        picks = [dict(zip(select, values, strict=True)) for values in product(*select.values())]
        predictions = self.root / settings["predictions"] if "predictions" in settings else None
        return Cell(
            table.name,
            row.name,
            column,
            [corpus, *also],
            data,
            [] if predictions else [(pick, self._trial(settings | pick)) for pick in picks],
            list(dict.fromkeys(table.seeds or self.file.seeds)),
            predictions,
            settings.get("metric"),
            row.published.get(column, []),
        )

    def _trial(self, settings: dict[str, Any]) -> Trial:
        source = settings.get("feature_source", "columns")
        features = feature_names(settings.get("features"))
        trial = Trial(metric=settings.get("metric"), features=features)
        if features:
            trial = replace(
                trial,
                feature_source=source
                if source in ("columns", "vabamorf")
                else str(self.root / source),
            )
        if "baseline" in settings:
            options = {
                name: settings[name] for name in ("epochs", "autotune_seconds") if name in settings
            }
            vectors = str(self.root / settings["vectors"]) if "vectors" in settings else None
            return replace(
                trial,
                baseline=settings["baseline"],
                options=BaselineOptions(**options, vectors=vectors),
            )
        changes = {name: settings[name] for name in SETTINGS if name in settings}
        recipe = make_recipe(settings.get("recipe", "default"), **changes)
        return replace(trial, encoder=self._encoder(settings["encoder"]), recipe=recipe)


def _merged(*levels: dict[str, Any] | None) -> dict[str, Any]:
    """Later levels win, and one that names a system replaces the system of those before."""
    merged: dict[str, Any] = {}
    for level in filter(None, levels):
        if any(name in level for name in _SYSTEM_KEYS):
            merged = {name: value for name, value in merged.items() if name not in _SYSTEM_KEYS}
        merged |= level
    return merged


def describe(settings: dict[str, Any]) -> str:
    def shown(name: str, value: Any) -> str:
        text = "+".join(value) or "none" if isinstance(value, list) else str(value)
        return text if name in (*_SYSTEM_KEYS, "corpus") else f"{name}={text}"

    return ", ".join(shown(name, value) for name, value in settings.items())
