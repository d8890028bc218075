"""Where scores and gold labels disagree most, be the fault the model's or the label's."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import logit

from glotfit.data.example import Example
from glotfit.tasks.base import Task, by_example

NONE = "(none)"
SHOWN_CHARACTERS = 2000


def disagreement(task: Task, gold: Sequence[Example], scores: np.ndarray) -> np.ndarray:
    """The log-odds against the least likely gold label, plus those for the likeliest other one.

    A sum over all labels would favour texts that only have many. Words count by the worst one.
    """
    odds = logit(np.clip(scores, 1e-6, 1 - 1e-6))
    is_gold = task.targets(gold).astype(bool).toarray()
    rows = odds.max(axis=1, where=~is_gold, initial=0) - odds.min(axis=1, where=is_gold, initial=0)
    if not task.by_word:
        return rows
    return np.array([part.max() + 1e-3 * part.mean() for _, part in by_example(gold, rows)])


def differences(task: Task, gold: Example, predicted: Example) -> list[tuple[int, int, str, str]]:
    """Each as the characters concerned, the gold label and the predicted one."""
    if task.name == "tag":
        return [
            (gold.starts[word], gold.end(word), f"{name}={right}", f"{name}={given}")
            for name, tags in predicted.tags.items()
            for word, (right, given) in enumerate(zip(gold.tags[name], tags, strict=True))
            if right != given
        ]
    if task.name == "ner":
        ours, theirs = ({e[:2]: e.label for e in side.entities} for side in (gold, predicted))
        pairs = [
            (*span, ours.get(span, NONE), theirs.get(span, NONE)) for span in sorted(ours | theirs)
        ]
        return [pair for pair in pairs if pair[2] != pair[3]]
    missed = [label for label in gold.labels if label not in predicted.labels]
    extra = [label for label in predicted.labels if label not in gold.labels]
    return [(0, 0, ", ".join(missed) or NONE, ", ".join(extra) or NONE)] if missed or extra else []


def review(
    task: Task, gold: Sequence[Example], scores: np.ndarray, most: int = 20
) -> dict[str, Any]:
    """The commonest confusions and the most confident mistakes."""
    found = [differences(task, *pair) for pair in zip(gold, task.decode(gold, scores), strict=True)]
    confusions = Counter(difference[2:] for example in found for difference in example)
    order = [
        row for row in np.argsort(-disagreement(task, gold, scores), kind="stable") if found[row]
    ]
    return {
        "confusions": [
            {"gold": right, "predicted": given, "count": count}
            for (right, given), count in confusions.most_common(most)
        ],
        "mistakes": [
            {
                "text": gold[row].text[:SHOWN_CHARACTERS],
                "differences": sorted(one for one in found[row] if one[1] <= SHOWN_CHARACTERS),
            }
            for row in order[:most]
        ],
    }
