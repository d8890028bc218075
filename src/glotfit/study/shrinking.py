"""The search for the smallest model that keeps a teacher's dev score."""

import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from glotfit.console import log
from glotfit.data.corpus import Corpus
from glotfit.data.example import Example, digest
from glotfit.errors import TrainingFailed
from glotfit.export.vocabulary import trim
from glotfit.runtime.folder import (
    read_manifest,
    size,
    write_manifest,
)
from glotfit.runtime.model import Model
from glotfit.runtime.onnx_scorer import OnnxScorer
from glotfit.study import distil, statistics
from glotfit.study.trial import Trial, run
from glotfit.tasks.measure import Measure, Tally
from glotfit.training.recipes import Recipe


@dataclass(frozen=True)
class Candidate:
    name: str
    folder: Path
    dev: Tally
    speed: float

    def summary(self, test: float) -> dict[str, Any]:
        return {
            "name": self.name,
            "megabytes": round(size(self.folder) / 1e6, 1),
            "texts_per_second": round(self.speed),
            "dev": round(self.dev.score, 2),
            "test": test,
        }


class Search:
    def __init__(
        self, teacher: Model, corpus: Corpus, extra: list[Example], max_loss: float, work: Path
    ) -> None:
        self.teacher, self.corpus, self.extra, self.max_loss, self.work = (
            teacher,
            corpus,
            extra,
            max_loss,
            work,
        )
        self.before = self._measured(teacher)

    def _measured(self, model: Model) -> Candidate:
        started = time.perf_counter()
        predicted = model.label(self.corpus.dev)
        speed = len(predicted) / (time.perf_counter() - started)
        tally = Measure.of(self.corpus, self.teacher.manifest["metric"]).tally(
            self.corpus.dev, predicted
        )
        return Candidate(model.manifest["origin"]["name"], model.folder, tally, speed)

    def best(self, student: Trial) -> Candidate:
        """Half the student's layers; then a quarter if that held, or all if it did not."""
        found = None
        if self.teacher.manifest["system"]["kind"] in ("onnx", "blend"):
            student = student.pinned()
            lessons = cache(
                lambda: distil.lessons(self.teacher, self.corpus, self.extra, student.seed)
            )
            if found := self._distilled(student, 1 / 2, lessons):
                found = self._distilled(student, 1 / 4, lessons) or found
            else:
                found = self._distilled(student, 1, lessons)
        if not found:
            shutil.rmtree(self.work / "trimmed", ignore_errors=True)
            found = self._accepted(
                Path(shutil.copytree(self.teacher.folder, self.work / "trimmed"))
            )
        if not found:
            shutil.rmtree(self.work)
            raise TrainingFailed(
                f"No smaller model stays within {self.max_loss:g} points on dev, "
                "so none was written. "
                "Raise --max-loss, or add text with --unlabelled."
            )
        return found

    def _distilled(
        self, student: Trial, kept: float, lessons: Callable[[], Any]
    ) -> Candidate | None:
        assert student.encoder
        context = self.teacher.manifest["system"].get("framing", {}).get("context", False)
        recipe = Recipe(frozen=0, kept=kept, embeddings=True, context=context)
        corpus, targets = lessons()
        layers = recipe.layers(student.encoder.layers)[0]
        trial = replace(student, recipe=recipe, variant=f"{layers} layers, distilled")
        work = self.work / digest([trial.key(corpus), self.teacher.manifest["files"]])
        try:
            run(trial, corpus, work / "model", work, teacher=(self.teacher.task, targets))
        except TrainingFailed as error:
            log.warning(str(error))
            return None
        return self._accepted(work / "model")

    def _accepted(self, folder: Path) -> Candidate | None:
        """Trim the model, and keep it if it is smaller and within the bound."""
        manifest = read_manifest(folder)
        system = manifest["system"] = trim(
            folder, manifest["system"], self.corpus.train + self.extra
        )
        if system["kind"] == "onnx":
            system["probe"] = OnnxScorer(folder, system, self.teacher.task).stored_probe()
        write_manifest(folder, manifest)
        candidate = self._measured(Model(folder))
        manifest["scores"] = {"dev": round(candidate.dev.score, 2)}
        write_manifest(folder, manifest)
        loss = self.before.dev.score - candidate.dev.score
        # Dev is noisy, so new text would show a larger loss about half the time.
        margin = min(statistics.gap_error(self.before.dev, candidate.dev), self.max_loss / 2)
        holds = loss <= self.max_loss - margin + 1e-9
        smaller = size(folder) < 0.98 * size(self.before.folder)
        verdict = "no smaller" if not smaller else "within the bound" if holds else "over the bound"
        log.info(
            f"{candidate.name}: {size(folder) / 1e6:.0f} MB, {candidate.speed:.0f} texts a second, "
            f"loses {loss:.2f} on dev (margin {margin:.2f}): {verdict}."
        )
        return candidate if holds and smaller else None
