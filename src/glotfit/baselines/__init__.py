"""Systems with no pretrained encoder. Each saves and predicts like any other."""

import importlib
from dataclasses import dataclass
from pathlib import Path

from glotfit.data.example import TEXT_TASKS, WORD_TASKS
from glotfit.errors import GlotfitError, require_choice
from glotfit.training.job import Fitted, Job

TRIVIAL = "majority"
BASELINE_TASKS = {
    TRIVIAL: TEXT_TASKS + WORD_TASKS,
    "svm": TEXT_TASKS,
    "fasttext": TEXT_TASKS,
    "crf": WORD_TASKS,
    "bilstm": WORD_TASKS,
    "udpipe": ("tag",),
}


@dataclass(frozen=True)
class BaselineOptions:
    quick: bool = False  # one usual setting, not a search on dev
    epochs: int | None = None
    vectors: str | None = None  # fastText's pretrained .vec file
    autotune_seconds: int = 60


def quick_baseline(task: str) -> str:
    return "svm" if task in TEXT_TASKS else "crf"


def check_baseline(name: str, task: str) -> None:
    require_choice("baseline", name, BASELINE_TASKS)
    if task not in BASELINE_TASKS[name]:
        fitting = [other for other, tasks in BASELINE_TASKS.items() if task in tasks]
        raise GlotfitError(f"The baseline {name} can't do {task}. These can: {', '.join(fitting)}.")


def fit_baseline(name: str, job: Job, folder: Path, options: BaselineOptions) -> Fitted:
    check_baseline(name, job.task.name)
    return importlib.import_module(f"glotfit.baselines.{name}").fit(job, folder, options)
