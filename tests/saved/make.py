"""Saves a tiny model of each kind, and a study, in the current format. Never redo an old one."""

import json
import sys
import tarfile
import tempfile
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

import tiny

import glotfit
from glotfit.data.preparing import DataSpec, prepare
from glotfit.encoders import catalogue
from glotfit.runtime.folder import FORMAT
from glotfit.study.blend import blend
from glotfit.study.store import Order, Store
from glotfit.study.trial import Trial
from glotfit.tasks.measure import Measure

STUDY = """[corpora.reviews]
path = "reviews.csv"
[[tables]]
name = "t"
rows = [{ corpus = "reviews", baseline = "svm" }]
"""


def save_all(scratch):
    from glotfit.baselines import bilstm, fasttext

    bilstm.HIDDEN = bilstm.SPELLING_WIDTH = bilstm.CHARACTER_WIDTH = 8
    bilstm.Bilstm.width, fasttext.BUCKETS = 16, 50
    encoder = tiny.encoder("bert", scratch / "tiny")
    topics, aspects = (
        tiny.write_csv(Path("reviews.csv"), tiny.reviews(200)),
        tiny.reviews(200, True),
    )
    for name in ("tag", "ner"):
        (scratch / f"{name}.conllu").write_text(tiny.treebank(160, name == "ner"), encoding="utf-8")
    tags, names = scratch / "tag.conllu", scratch / "ner.conllu"
    for name, data, options in [
        ("classify", topics, {"encoder": encoder}),
        ("multilabel", aspects, {"encoder": encoder}),
        ("tag", tags, {"encoder": encoder}),
        ("ner", names, {"encoder": encoder, "features": "pos", "context": True}),
        ("majority", topics, {"baseline": "majority"}),
        ("svm", aspects, {"baseline": "svm"}),
        ("fasttext", topics, {"baseline": "fasttext", "autotune_seconds": 2}),
        ("crf", names, {"baseline": "crf"}),
        ("bilstm", tags, {"baseline": "bilstm"}),
        ("udpipe", tags, {"baseline": "udpipe", "epochs": 2}),
    ]:
        glotfit.train(data, name, **options)
    corpus, _ = prepare(DataSpec(topics))
    store = Store(scratch / "out", scratch / "work")
    members = store.run(
        [Order(trial, corpus) for trial in (Trial(baseline="svm"), Trial(catalogue.find(encoder)))]
    )
    blend(
        [replace(one, dev=0) for one in members], store, corpus, Measure.of(corpus), Path("blend")
    )
    answers = {}
    for folder in sorted(filter(Path.is_dir, Path().iterdir())):
        model = glotfit.load(folder)
        answers[folder.name] = model.predict(
            ["Mari elab Tartus."] if model.task.by_word else ["quán này rất ngon"]
        )
    Path("answers.json").write_text(json.dumps(answers))
    Path("study.toml").write_text(STUDY)
    glotfit.run_study("study.toml", "study")


def anonymous(member):
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member


if __name__ == "__main__":
    target = Path(__file__).resolve().with_name(f"format-{FORMAT}.tar.xz")
    with (
        tempfile.TemporaryDirectory() as scratch,
        tempfile.TemporaryDirectory() as kept,
        chdir(kept),
    ):
        save_all(Path(scratch))
        with tarfile.open(target, "x:xz") as archive:
            archive.add(".", filter=anonymous)
