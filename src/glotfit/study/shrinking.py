"""The search for the smallest model that keeps a teacher's dev score."""

import shutil
import time
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from scipy.sparse import csr_array

from glotfit.console import log
from glotfit.data.corpus import Corpus
from glotfit.data.example import Example, digest
from glotfit.encoders import catalogue
from glotfit.errors import TrainingFailed
from glotfit.export.vocabulary import trim
from glotfit.runtime.folder import (
    member_folder,
    read_manifest,
    size,
    write_manifest,
)
from glotfit.runtime.model import Model
from glotfit.runtime.onnx_scorer import OnnxScorer
from glotfit.study import distil, statistics
from glotfit.study.blend import write_blend
from glotfit.study.trial import Trial, quick_trial, run
from glotfit.tasks.base import Task
from glotfit.tasks.measure import Measure, Tally
from glotfit.training.job import Job
from glotfit.training.recipes import Recipe

BASELINE_SHARE = 0.25
VOCABULARY_SIZES = (30_000, 60_000, 120_000)
SMALL_ENCODER = "minilm"


def _own_encoder(model: Model) -> str | None:
    """Its name in the catalogue. A folder from elsewhere can't make us fetch any other."""
    origin = model.manifest["origin"]
    sources = [member.get("encoder", "") for member in origin.get("members", [origin])]
    return next((one.name for one in map(catalogue.listed, sources) if one), None)


def usual_student(teacher: Model) -> str:
    """Tags need an encoder's knowledge of words, which lies in its width more than its depth."""
    return (teacher.task.by_word and _own_encoder(teacher)) or SMALL_ENCODER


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
        self.measure = Measure.of(corpus, teacher.manifest["metric"])
        self.before = self._measured(teacher)

    def _measured(self, model: Model) -> Candidate:
        started = time.perf_counter()
        predicted = model.label(self.corpus.dev)
        speed = len(predicted) / (time.perf_counter() - started)
        tally = self.measure.tally(self.corpus.dev, predicted)
        return Candidate(model.manifest["origin"]["name"], model.folder, tally, speed)

    def best(self, student: Trial) -> Candidate:
        if not (found := self._best_student(student) or self._accepted(self.teacher.folder)):
            shutil.rmtree(self.work)
            raise TrainingFailed(
                f"No smaller model stays within {self.max_loss:g} points on dev, "
                "so none was written. "
                "Raise --max-loss, or add text with --unlabelled."
            )
        return found

    def _best_student(self, student: Trial) -> Candidate | None:
        """Half the student's layers; then fewer if that held alone, or more if it did not."""
        if self.teacher.manifest["system"]["kind"] not in ("onnx", "blend"):
            return None
        student = student.pinned()
        lessons = distil.lessons(self.teacher, self.corpus, self.extra, student.seed)
        # All of the teacher's own encoder would be no smaller than the teacher.
        own = student.encoder and student.encoder.name == _own_encoder(self.teacher)
        fewer, more = (1 / 3, 2 / 3) if own else (1 / 4, 1)
        half = self._distilled(student, 1 / 2, lessons)
        if found := self._accepted(half):
            return self._accepted(self._distilled(student, fewer, lessons)) or found
        if found := self._accepted(self._with_baseline(half, lessons[0])):
            return found
        deep = self._distilled(student, more, lessons)
        return self._accepted(deep) or self._accepted(self._with_baseline(deep, lessons[0]))

    def _distilled(
        self, student: Trial, kept: float, lessons: tuple[Corpus, csr_array]
    ) -> Path | None:
        assert student.encoder
        context = self.teacher.manifest["system"].get("framing", {}).get("context", False)
        corpus, targets = lessons
        by_word = self.teacher.task.by_word
        epochs = distil.epochs(student, self.corpus, corpus, by_word)
        recipe = Recipe(frozen=0, kept=kept, embeddings=not by_word, context=context, epochs=epochs)
        layers = recipe.layers(student.encoder.layers)[0]
        trial = replace(student, recipe=recipe, variant=f"{layers} layers, distilled")
        return self._trained(trial, corpus, (self.teacher.task, targets))

    def _trained(
        self, trial: Trial, corpus: Corpus, teacher: tuple[Task, csr_array] | None = None
    ) -> Path | None:
        work = self.work / digest([trial.key(corpus), self.teacher.manifest["files"]])
        try:
            run(trial, corpus, work / "model", work, teacher=teacher)
        except TrainingFailed as error:
            log.warning(str(error))
            return None
        return work / "model"

    @cached_property
    def _baseline(self) -> Path | None:
        trial = quick_trial(self.corpus.task, self.teacher.manifest["metric"])
        return self._trained(trial, self.corpus)

    def _with_baseline(self, student: Path | None, seen: Corpus) -> Path | None:
        """The SVM or CRF errs elsewhere than a small encoder does, and costs less than layers."""
        if not student or not self._baseline:
            return None
        first, second = Model(student), Model(self._baseline)
        if first.task.labels != second.task.labels:
            return None
        weights, folder = (1 - BASELINE_SHARE, BASELINE_SHARE), student.with_name("blend")
        scores = weights[0] * first.scores(seen.dev) + weights[1] * second.scores(seen.dev)
        job = Job(seen, first.task, self.measure, 0, folder)
        models = {one.manifest["origin"]["name"]: one.folder for one in (first, second)}
        write_blend(models, weights, scores, job, folder)
        return folder

    def _trimmed(self, folder: Path, system: dict[str, Any], pieces: int) -> dict[str, Any]:
        for number, member in enumerate(system.get("members", ()), 1):
            member["system"] = self._trimmed(
                member_folder(folder, number), member["system"], pieces
            )
        system = trim(folder, system, self.corpus.train + self.extra, pieces)
        if system["kind"] == "onnx":
            system["probe"] = OnnxScorer(folder, system, self.teacher.task).stored_probe()
        return system

    def _accepted(self, model: Path | None) -> Candidate | None:
        """A copy with the fewest pieces that hold. More pieces cost size, but no speed."""
        if not model:
            return None
        folder = self.work / f"trimmed-{digest([str(model)])}"
        for pieces in VOCABULARY_SIZES:
            shutil.rmtree(folder, ignore_errors=True)
            shutil.copytree(model, folder)
            if found := self._held(folder, pieces):
                return found
        return None

    def _held(self, folder: Path, pieces: int) -> Candidate | None:
        """Trim the model, and keep it if it is smaller and within the bound."""
        manifest = read_manifest(folder)
        manifest["system"] = self._trimmed(folder, manifest["system"], pieces)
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
