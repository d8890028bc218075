"""The most frequent answer, which every other system must beat."""

from collections import Counter
from pathlib import Path

import numpy as np

from glotfit.baselines import BaselineOptions
from glotfit.runtime.model import ConstantScorer
from glotfit.training.job import Fitted, Job


def fit(job: Job, folder: Path, options: BaselineOptions) -> Fitted:
    if job.task.groups:
        scores = np.asarray(job.task.targets(job.corpus.train).mean(axis=0))
    else:
        answers = Counter(tuple(sorted(example.labels)) for example in job.corpus.train)
        scores = np.isin(job.task.labels, max(filter(None, answers), key=answers.__getitem__))
    system = {"kind": "constant", "scores": scores.astype(float).tolist()}
    return Fitted(system, ConstantScorer(folder, system, job.task)(job.corpus.dev))
