"""Cutting splits, checking them and mixing corpora."""

import numpy as np
import pytest
import tiny
from conftest import cli

from glotfit import GlotfitError
from glotfit.console import log
from glotfit.data.example import Example
from glotfit.data.findings import Findings
from glotfit.data.preparing import DataSpec, prepare
from glotfit.study.mistakes import disagreement
from glotfit.tasks.multilabel import Multilabel


def texts(examples):
    return {example.text.lower() for example in examples}


def test_a_lone_file_is_cut_by_label_with_copies_together():
    rows = [(f"text {n}", "rare" if n < 100 else "usual") for n in range(1000)]
    rows += [(text.upper(), label) for text, label in rows[::20]]
    corpus, _ = prepare(DataSpec(rows))
    for split, share in (("train", 0.7), ("dev", 0.1), ("test", 0.2)):
        assert corpus.label_counts(split) == pytest.approx(
            {"rare": 105 * share, "usual": 945 * share}, abs=3
        )
    assert not texts(corpus.train) & texts(corpus.dev + corpus.test) and not texts(
        corpus.dev
    ) & texts(corpus.test)
    assert prepare(DataSpec(rows))[0].splits == corpus.splits


def test_dev_comes_from_train_and_never_from_test():
    train, test = tiny.reviews(100), tiny.reviews(30, seed=1)
    corpus, _ = prepare(DataSpec(train, test=test))
    assert [example.text for example in corpus.test] == [text for text, _ in test]
    assert len(corpus.dev) == 10 and texts(corpus.dev) < {text for text, _ in train}


def test_sentences_are_cut_along_documents(data):
    corpus, _ = prepare(DataSpec(data["ner"]))
    assert [len(split) for split in corpus.splits.values()] == [128, 16, 16]
    assert sum(len({one.document for one in split}) for split in corpus.splits.values()) == 40


def test_inspect_finds_each_problem(write):
    write("d/train.csv", "text,label\na,x\na,y\nHue\u0302\u0301,x\nb\u00a0c,x\n")
    write("d/train_old.csv", "text,label\nstale,x\n")
    folder = write("d/validation.csv", "text,label\na,x\nd,z\n").parent
    result = cli("inspect", folder, "--json").json
    assert {name: split["examples"] for name, split in result["splits"].items()} == {
        "train": 4,
        "dev": 2,
    }
    assert {problem["kind"]: problem["count"] for problem in result["problems"]} == {
        "copies": 1,
        "copies_across_splits": 1,
        "conflicting_labels": 1,
        "label_missing_from_train": 1,
        "rare_label": 2,
        "mixed_unicode": 1,
        "odd_spaces": 1,
    }


def test_suspects_puts_corrupted_rows_first(tmp_path):
    rows = tiny.reviews(200)
    for row in (10, 50, 90):
        rows[row] = (rows[row][0], min(set(tiny.CLUES) - {rows[row][1]}))
    path = tiny.write_csv(tmp_path / "a.csv", rows)
    assert cli("inspect", path, "--suspects", tmp_path / "suspects.csv").status == 0
    lines = (tmp_path / "suspects.csv").read_text(encoding="utf-8").splitlines()
    assert {line.split(",")[1] for line in lines[1:4]} == {"12", "52", "92"}
    assert cli("inspect", path, "--suspects", tmp_path / "suspects.csv").status == 2


def test_a_swapped_label_is_more_doubtful_than_several_near_misses():
    gold = [Example("", labels=("a",)), Example("", labels=("a", "b", "c", "d"))]
    scores = np.array([[0.1, 0.8, 0, 0], [0.3, 0.3, 0.3, 0.3]])
    swapped, unsure = disagreement(Multilabel(list("abcd")), gold, scores)
    assert swapped > unsure > 0


def test_a_place_is_shown_once():
    findings = Findings()
    for place in ("a:1", "a:1", "a:2"):
        findings.add("label_missing_from_train", place, "X")
    (problem,) = findings.as_list()
    assert (problem["count"], problem["places"]) == (3, ["a:1 (X)", "a:2 (X)"])


def test_tokenizer_fit(encoders, write):
    path = write("a.csv", f"text,label\nngon ☃,a\n{'ngon ' * 98},b\n")
    fit = cli("inspect", path, "--encoder", encoders(), "--json").json["encoder"]
    assert (fit["unknown_percent"], fit["over_long_percent"], fit["subwords_per_word"]) == (
        50,
        50,
        1.01,
    )


OURS = [(f"vi {n}", [["FOOD#STYLE&OPTIONS"], ["FOOD#PRICES"]][n % 2]) for n in range(40)]
THEIRS = [("es 1", ["FOOD#STYLE_OPTIONS"]), ("es 2", []), ("es 3", ["food#prices", "OTHER"])]


@pytest.mark.parametrize(
    ("drop", "said"), [(True, "left out"), (False, "kept as examples of none")]
)
def test_what_became_of_unlabelled_added_rows_is_said(drop, said, monkeypatch):
    warnings = []
    monkeypatch.setattr(log, "warning", warnings.append)
    prepare(DataSpec(OURS, also=[THEIRS[1:]], drop_unlabelled=drop))
    (warning,) = [one for one in warnings if "have no label" in one]
    assert f"1 rows have no label and were {said}" in warning


def test_near_matches_are_shown_and_take_a_mapping():
    with pytest.raises(GlotfitError, match="--map 'FOOD#STYLE_OPTIONS=FOOD#STYLE&OPTIONS'"):
        prepare(DataSpec(OURS, also=[THEIRS]))
    _, added = prepare(
        DataSpec(
            OURS, also=[THEIRS], label_map={"STYLE_OPTIONS": "STYLE&OPTIONS"}, drop_unlabelled=True
        )
    )
    assert [row.labels for row in added["also 1"]] == [("FOOD#STYLE&OPTIONS",), ("FOOD#PRICES",)]


def test_added_data_never_touches_dev_or_test():
    alone, _ = prepare(DataSpec(OURS))
    mixed, added = prepare(DataSpec(OURS, also=[OURS], train_size=0))
    assert (mixed.train, mixed.dev, mixed.test) == ([], alone.dev, alone.test)
    assert texts(added["also 1"]) == texts(alone.train)


def test_the_valence_steps(write):
    rows = [
        (f"r{n % 2}", ["pos", "neg", "unclear"][n % 3], f"text {n // 2 * 2 if n < 4 else n}")
        for n in range(60)
    ]
    path = tiny.write_csv(write("a.csv", ""), rows, ("rubric", "sentiment", "text"))
    corpus, _ = prepare(
        DataSpec(path, label="rubric", drop=["sentiment=unclear"], drop_copies=True)
    )
    assert sum(map(len, corpus.splits.values())) == 39


def test_an_added_split_with_no_labels_is_dropped_and_not_refused():
    def rows(word, labelled=True):
        return [
            {"text": f"{word} {n}", "labels": ["a", "b"][: 1 + n % 2] * labelled} for n in range(40)
        ]

    other = {"train": rows("muu"), "test": rows("tühi", labelled=False)}
    _, added = prepare(DataSpec(rows("oma"), also=[other], drop_unlabelled=True))
    assert [len(kept) for kept in added.values()] == [40]
