"""What a system is asked to learn, and what it hands back."""

import math
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from glotfit.data.corpus import Corpus
from glotfit.tasks.base import Task
from glotfit.tasks.measure import Measure
from glotfit.text.windows import FeatureValues

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True)
class Job:
    """What any system, an encoder or a baseline, is given to learn from."""

    corpus: Corpus  # with no test split
    task: Task
    measure: Measure
    seed: int
    work: Path  # for checkpoints; its parent holds what the next trial may reuse
    features: FeatureValues = field(default_factory=dict)
    deadline: float = math.inf  # for training, on the monotonic clock
    grace: float = 0  # seconds after it for export
    teacher_targets: csr_array | None = None

    @property
    def is_overdue(self) -> bool:
        """Past the time kept for finishing, when nothing optional should start."""
        return time.monotonic() > self.deadline + self.grace

    def judge(self, scores: np.ndarray) -> float:
        return self.measure.tune(self.task, self.corpus.dev, scores)[1]

    def targets(self) -> csr_array:
        if self.teacher_targets is not None:
            return self.teacher_targets
        return self.task.targets(self.corpus.train)


@dataclass(frozen=True)
class Fitted:
    """A system whose files are written."""

    system: dict[str, Any]  # what its scorer needs, for the manifest
    dev_scores: np.ndarray  # from those files, as `predict` runs them
    curve: list[dict[str, float]] = field(default_factory=list)
    hurried: bool = False
