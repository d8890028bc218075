"""Folders saved in each format version, which every later release must open."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

import glotfit
from glotfit.report.tables import grid
from glotfit.study.store import Store

ARCHIVES = sorted(Path(__file__).with_name("saved").glob("format-*.tar.xz"))


@pytest.fixture(scope="module", params=ARCHIVES, ids=lambda path: path.name)
def saved(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    with tarfile.open(request.param) as archive:
        archive.extractall(folder, filter="data")
    return folder


def rounded(value):
    """An answer without its scores, whose last digits differ between processors."""
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items() if not key.startswith("score")}
    return list(map(rounded, value)) if isinstance(value, list) else value


def test_each_kind_of_model_still_gives_its_answers(saved):
    expected = json.loads((saved / "answers.json").read_bytes())
    assert len(expected) >= 10
    for name, answers in expected.items():
        again = glotfit.load(saved / name).predict([answer["text"] for answer in answers])
        assert rounded(again) == rounded(answers), name


def test_a_study_folder_still_opens_whole(saved, tmp_path):
    out = shutil.copytree(saved / "study", tmp_path / "study")
    before = json.loads((out / "results.json").read_bytes())["tables"]
    store = Store(out, tmp_path / "work")
    (outcome,) = store.everything()
    assert glotfit.load(store.model(outcome)).predict(["ngon"])[0]["label"] == "food"
    after = glotfit.run_study(saved / "study.toml", out)["tables"]
    assert grid(after[0]) == grid(before[0])
