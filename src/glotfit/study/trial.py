"""A trial: one system trained on one corpus. Its result is a function of what its key covers."""

import math
import shutil
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from glotfit.baselines import TRIVIAL, BaselineOptions, fit_baseline, quick_baseline
from glotfit.console import log
from glotfit.data.corpus import Corpus
from glotfit.data.example import digest
from glotfit.data.words import WordSplitter
from glotfit.encoders import download
from glotfit.encoders.catalogue import Encoder
from glotfit.errors import GlotfitError, TrainingFailed
from glotfit.folders import fresh
from glotfit.runtime import features as runtime_features
from glotfit.runtime.folder import read_manifest, remember_texts, write_manifest
from glotfit.runtime.model import Model
from glotfit.tasks import TASKS
from glotfit.tasks.base import Task
from glotfit.tasks.measure import Measure
from glotfit.tasks.multilabel import Multilabel
from glotfit.training.job import Fitted, Job
from glotfit.training.recipes import Recipe
from glotfit.version import __version__

if TYPE_CHECKING:
    from scipy.sparse import csr_array

FEATURE_ALIASES = {"pos": "upos", "morph": "feats"}


@dataclass(frozen=True)
class Trial:
    encoder: Encoder | None = None
    baseline: str | None = None
    recipe: Recipe = field(default_factory=Recipe)
    options: BaselineOptions = field(default_factory=BaselineOptions)
    seed: int = 0
    metric: str | None = None
    features: tuple[str, ...] = ()
    feature_source: str = "columns"  # or "vabamorf", or a tagger's folder
    screening: bool = False  # only its dev score is wanted, so nothing is exported
    revision: str = ""
    variant: str = ""  # tells runs of one system apart

    @property
    def name(self) -> str:
        system = self.encoder.name if self.encoder else self.baseline or ""
        return f"{system} ({self.variant})" if self.variant else system

    @property
    def tagger(self) -> Path | None:
        named = self.features and self.feature_source not in ("columns", "vabamorf")
        return Path(self.feature_source) if named else None

    def pinned(self) -> Trial:
        """With its encoder downloaded, and the state of each file that it reads noted."""
        trial, stamps = self, []
        if self.encoder:
            folder = download.fetch(self.encoder)
            trial = replace(self, encoder=self.encoder.as_in(folder))
            stamps.append(download.revision(self.encoder, folder))
        if self.tagger:
            stamps.append(digest([read_manifest(self.tagger)]))
        if self.options.vectors:
            if not Path(self.options.vectors).is_file():
                raise GlotfitError(
                    f"The vectors {self.options.vectors} do not exist. Check the path."
                )
            facts = Path(self.options.vectors).stat()
            stamps.append(digest([facts.st_size, facts.st_mtime_ns]))
        return replace(trial, revision="+".join(stamps))

    def key(self, corpus: Corpus) -> str:
        """Files count by their revision, and not by where they lie."""
        placeless = self.moved(dict.fromkeys(self.local_inputs(), "."))
        return digest([__version__, placeless, data_key(corpus, self.metric)])

    def local_inputs(self) -> list[str]:
        encoder = self.encoder.source if self.encoder and self.encoder.is_local else None
        return [
            path
            for path in (encoder, self.tagger and self.feature_source, self.options.vectors)
            if path
        ]

    def moved(self, places: dict[str, str]) -> Trial:
        encoder, vectors = self.encoder, self.options.vectors
        return replace(
            self,
            encoder=encoder and replace(encoder, source=places.get(encoder.source, encoder.source)),
            feature_source=places.get(self.feature_source, self.feature_source),
            options=replace(self.options, vectors=vectors and places.get(vectors, vectors)),
        )

    def adapted(self, corpus: Corpus) -> Recipe:
        assert self.encoder
        return self.recipe.adapted(corpus, self.encoder.layers, self.encoder.width)


def quick_trial(task: str, metric: str | None = None) -> Trial:
    """The task's SVM or CRF, with no search over its settings."""
    return Trial(baseline=quick_baseline(task), options=BaselineOptions(quick=True), metric=metric)


def data_key(corpus: Corpus, metric: str | None) -> str:
    """Trials that share it can be compared and blended."""
    return digest([corpus.layout, corpus.fingerprint, Measure.of(corpus, metric).metric])


@dataclass(frozen=True)
class Outcome:
    name: str
    key: str = ""
    data: str = ""
    status: str = "trained"  # or "screened", or "failed"
    reason: str = ""
    dev: float | None = None
    seconds: float = 0.0
    arithmetic: float = 0.0  # multiply-adds for a subword, which breaks near ties
    curve: list[dict[str, float]] = field(default_factory=list)
    origin: dict[str, Any] = field(default_factory=dict)
    hurried: bool = False
    unavailable: bool = False  # it failed before it began, for want of weights or a file


def run(
    trial: Trial,
    corpus: Corpus,
    folder: Path,
    work: Path,
    limits: tuple[float, float] = (math.inf, 0),
    teacher: tuple[Task, csr_array] | None = None,
) -> tuple[Outcome, np.ndarray | None]:
    """Train into `folder`. `limits` are the seconds for training, and those after it for export."""
    started = time.monotonic()
    corpus = replace(corpus, splits={"train": corpus.train, "dev": corpus.dev})
    outcome = Outcome(
        trial.name, trial.key(corpus), data_key(corpus, trial.metric), origin=_origin(trial, corpus)
    )
    task, teacher_targets = teacher or (TASKS[corpus.task].learn(corpus), None)
    if isinstance(task, Multilabel) and trial.encoder and trial.recipe.threshold != "dev":
        task = replace(task, threshold=trial.recipe.threshold, at_least_one=False, fixed=True)
    work.mkdir(parents=True, exist_ok=True)
    corpus = _with_features(trial, corpus, fresh(folder), work)
    values = {
        name: sorted({t for one in corpus.train for t in one.tags[name]}) for name in trial.features
    }
    measure = Measure.of(corpus, trial.metric)
    job = Job(
        corpus,
        task,
        measure,
        trial.seed,
        work,
        values,
        started + limits[0],
        limits[1],
        teacher_targets,
    )

    if trial.encoder:
        from glotfit.export.network import export
        from glotfit.training.checkpoints import Checkpoints
        from glotfit.training.fitting import fine_tune

        started -= Checkpoints(work).earlier_seconds  # a resumed trial reports all of its time
        recipe = trial.adapted(corpus)
        trained = fine_tune(job, trial.encoder, recipe, trial.recipe.learning_rate is None)
        standing = trained.standing
        outcome = replace(
            outcome, curve=standing.curve, hurried=standing.hurried, arithmetic=trained.arithmetic
        )
        if trial.screening:
            seconds = time.monotonic() - started
            return replace(
                outcome, status="screened", dev=standing.best_epoch["dev"], seconds=seconds
            ), None
        fitted = export(trained, job, folder)
    else:
        fitted = fit_baseline(trial.baseline or "", job, folder, trial.options)
        outcome = replace(
            outcome, curve=fitted.curve, arithmetic=1e6 * (trial.baseline == "bilstm")
        )
    source = None if not values else "vabamorf" if trial.feature_source == "vabamorf" else "tagger"
    task, dev = seal(folder, job, fitted, outcome.origin, source)
    if trial.baseline != TRIVIAL:
        _require_learning(trial.name, replace(job, task=task), fitted, dev)
    return replace(outcome, dev=dev, seconds=time.monotonic() - started), fitted.dev_scores


def seal(
    folder: Path,
    job: Job,
    fitted: Fitted,
    origin: dict[str, Any],
    feature_source: str | None = None,
) -> tuple[Task, float]:
    """Choose the decoding on dev, and make the folder a model."""
    corpus = job.corpus
    task, dev = job.measure.tune(job.task, corpus.dev, fitted.dev_scores)
    remember_texts(folder, corpus.train)
    manifest = {
        "layout": asdict(corpus.layout),
        "task": asdict(task),
        "system": fitted.system,
        "words": asdict(WordSplitter.learn(corpus.train) if task.by_word else WordSplitter()),
        "feature_source": feature_source,
        "origin": origin,
        "metric": job.measure.metric,
        "scores": {"dev": round(dev, 2)},
    }
    write_manifest(folder, manifest)
    return task, dev


def _origin(trial: Trial, corpus: Corpus) -> dict[str, Any]:
    origin: dict[str, Any] = {"name": trial.name, "seed": trial.seed}
    if encoder := trial.encoder:
        origin |= {
            "encoder": encoder.name if encoder.is_local else encoder.source,
            "revision": trial.revision,
            "licence": encoder.licence,
            "languages": list(encoder.languages),
            "recipe": asdict(trial.adapted(corpus)),
        }
    return origin


def _require_learning(name: str, job: Job, fitted: Fitted, dev: float) -> None:
    trivial = job.judge(fit_baseline(TRIVIAL, job, job.work, BaselineOptions()).dev_scores)
    answers = {frozenset(one.labels) for one in job.task.decode(job.corpus.dev, fitted.dev_scores)}
    constant = not job.task.by_word and len(answers) == 1 and len(job.corpus.dev) > 1
    if dev == trivial == 100:
        log.warning("Dev has only one answer, so it can't show that the model learned. Add data.")
    elif dev <= trivial + 1e-6 or constant:
        how = "gives every dev text the same answer" if constant else "is no better"
        raise TrainingFailed(
            f"{name} failed to learn: it scores {dev:.2f} on dev, the trivial baseline (the most "
            f"frequent answer) scores {trivial:.2f}, and it {how}. Check the labels with "
            "glotfit inspect, add data, or try more --epochs or another encoder."
        )


def feature_names(names: Sequence[str] | str | None) -> tuple[str, ...]:
    names = names.split(",") if isinstance(names, str) else names or ()
    return tuple(FEATURE_ALIASES.get(name.strip(), name.strip()) for name in names)


def _with_features(trial: Trial, corpus: Corpus, folder: Path, work: Path) -> Corpus:
    """Put the source of the features in the model, and have it tag dev as it will new text."""
    if not trial.features:
        return corpus
    if corpus.task != "ner" or trial.baseline not in (None, "crf", "bilstm"):
        raise GlotfitError("--features is for NER, with an encoder, the CRF or the BiLSTM.")
    inside = folder / runtime_features.TAGGER_FOLDER
    if trial.feature_source == "vabamorf":
        _require_columns(trial, runtime_features.VABAMORF_COLUMNS, "Vabamorf")
        return corpus.with_splits(
            **{k: runtime_features.vabamorf(v) for k, v in corpus.splits.items()}
        )
    if trial.tagger:
        layout = Model(trial.tagger).layout
        _require_columns(trial, layout.labels if layout.task == "tag" else (), str(trial.tagger))
        shutil.copytree(trial.tagger, inside)
        tagger = Model(inside)
        return corpus.with_splits(**{k: tagger.label(v) for k, v in corpus.splits.items()})
    shared = set.intersection(*(set(one.tags) for one in corpus.train + corpus.dev))
    _require_columns(trial, sorted(shared), corpus.name)
    tagged = replace(corpus, layout=replace(corpus.layout, task="tag", labels=trial.features))
    run(quick_trial("tag"), tagged, inside, work / "tagging")
    return corpus.with_splits(dev=Model(inside).label(corpus.dev))


def _require_columns(trial: Trial, columns: Sequence[str], source: str) -> None:
    if missing := [name for name in trial.features if name not in columns]:
        raise GlotfitError(
            f"{source} gives no {missing[0]!r} for --features, "
            f"only: {', '.join(columns) or 'none'}. "
            "Name a glotfit tagger or vabamorf with --feature-source."
        )
