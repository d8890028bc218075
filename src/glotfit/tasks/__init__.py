"""A module for each task: its label space, its decoding and what counts as right."""

from typing import Any

from glotfit.tasks.base import Task
from glotfit.tasks.classify import Classify
from glotfit.tasks.multilabel import Multilabel
from glotfit.tasks.ner import Ner
from glotfit.tasks.tag import Tag

TASKS: dict[str, type[Task]] = {task.name: task for task in (Classify, Multilabel, Tag, Ner)}


def load_task(name: str, saved: dict[str, Any]) -> Task:
    return TASKS[name](**saved)
