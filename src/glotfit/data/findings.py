"""What is wrong in the data: one entry for each kind, with a count and the first places."""

from dataclasses import dataclass, field
from typing import Any

from glotfit.console import log

SHOWN_PLACES = 5

# Kind: whether it is serious enough to print before training, and what the count means.
KINDS = {
    "skipped_rows": (True, "title, note or repeated header rows were skipped"),
    "no_label": (True, "rows have no label and were left out"),
    "empty_label_set": (True, "rows have no label and were kept as examples of none"),
    "empty_text": (True, "rows have no text and were left out"),
    "label_spelling": (
        True,
        "labels differed from another only by case or spaces, and were merged",
    ),
    "split_cells": (True, "cells were read as several labels (--task classify keeps them whole)"),
    "whole_cells": (True, "cells with a separator were read as one label (see --task multilabel)"),
    "repeated_label": (False, "records name a category twice; it counts once"),
    "out_of_scope": (False, "sentences are marked OutOfScope; they are kept, with no label"),
    "malformed_tag": (True, "malformed tags were read as O"),
    "orphan_inside_tag": (False, "I- tags follow no entity of their type; each starts one"),
    "span_inside_word": (True, "spans start or end inside a word; they stay in the gold total"),
    "overlapping_spans": (True, "spans overlap another; all are scored, the longest is learned"),
    "copies": (False, "texts repeat an earlier one in the same split"),
    "copies_across_splits": (True, "dev or test texts are also in an earlier split"),
    "conflicting_labels": (True, "texts have copies with different labels"),
    "label_missing_from_train": (True, "dev or test labels are missing from train: each is a miss"),
    "rare_label": (False, "labels occur fewer than 5 times in train"),
    "mixed_unicode": (False, "texts are not in Unicode form NFC; models read them as NFC"),
    "odd_spaces": (False, "texts hold non-breaking or zero-width spaces"),
    "added_copies": (True, "added rows copy a dev or test text and were left out"),
    "added_only_label": (True, "labels are only in the added data, and were dropped from it"),
}


@dataclass
class Findings:
    counts: dict[str, int] = field(default_factory=dict)
    places: dict[str, list[str]] = field(default_factory=dict)

    def add(self, kind: str, place: str, detail: str = "") -> None:
        self.counts[kind] = self.counts.get(kind, 0) + 1
        if len(places := self.places.setdefault(kind, [])) < SHOWN_PLACES:
            shown = f"{place} ({detail[:80]})" if detail else place
            if shown not in places:
                places.append(shown)

    def as_list(self) -> list[dict[str, Any]]:
        return [
            {
                "kind": kind,
                "count": self.counts[kind],
                "serious": serious,
                "message": f"{self.counts[kind]} {meaning}",
                "places": self.places[kind],
            }
            for kind, (serious, meaning) in KINDS.items()
            if kind in self.counts
        ]

    def warn(self) -> None:
        for problem in self.as_list():
            if problem["serious"]:
                log.warning(f"{problem['message']}: {', '.join(problem['places'][:3])}")
