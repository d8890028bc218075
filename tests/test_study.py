"""Study files, and trials on a cluster."""

import csv
import json
import logging
import threading
import time

import pytest
import tiny
from conftest import ROOT, cli

import glotfit
from glotfit import GlotfitError

HEAD = '[corpora.reviews]\npath = "reviews.csv"\n[[tables]]\nname = "t"\nsettings = { corpus = "reviews" }\n'


def cells(results, table=0):
    return {
        (row["name"], column): cell
        for row in results["tables"][table]["rows"]
        for column, cell in row["cells"].items()
    }


@pytest.mark.parametrize(
    "path", sorted((ROOT / "studies").glob("*.toml")), ids=lambda path: path.name
)
def test_shipped_studies_dry_run_with_no_corpus(path):
    result = cli("study", path, "--dry-run")
    assert result.status == 0 and "xlm-r" in result.out and " trials, about " in result.out


@pytest.mark.parametrize(
    ("rest", "key"),
    [
        ('rows = [{ encoder = "minilm", epocs = 2 }]', "tables.0.rows.0.epocs"),
        ('rows = [{ encoder = "minilm", epochs = "two" }]', "tables.0.rows.0.epochs"),
        ('rows = [{ encoder = "bort" }]', "tables.0.rows.0.encoder"),
        ('rows = [{ baseline = "svm", also = ["nowhere"] }]', "tables.0.rows.0.also"),
        (
            'rows = [{ encoder = "minilm", select = { batch_size = [8, 0] } }]',
            "tables.0.rows.0.select.batch_size",
        ),
        ('rows = [{ name = "nothing" }]', "tables.0.rows.0"),
        ('row = [{ baseline = "svm" }]', "tables.0.row"),
    ],
)
def test_a_mistake_is_reported_by_key(write, tmp_path, rest, key):
    with pytest.raises(GlotfitError, match=f"at {key}:"):
        glotfit.run_study(write("s.toml", HEAD + rest), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_every_kind_of_cell(encoders, data, write, tmp_path, page):
    write("words.vec", "2 3\nngon 1 0 0\nđắt 0 1 0\n")
    write("tags/train.conllu", tiny.treebank(60))
    write("tags/test.conllu", tiny.treebank(20, seed=1))
    tiny.write_csv(
        tmp_path / "other.csv",
        [
            (text, [x.replace("price", "cost") for x in labels])
            for text, labels in tiny.reviews(150, True, 4)
        ],
    )
    text = f"""
        [settings]
        encoder = "{encoders("bert")}"
        epochs = 8
        [corpora]
        aspects.path = "{data["multilabel"]}"
        topics = {{ path = "{data["classify"]}", drop = ["service"], drop_copies = true }}
        other.path = "other.csv"
        tags.path = "tags"
        names = {{ path = "{data["ner"]}", note = "A stand-in." }}
        absent = {{ path = "absent.csv", source = "Ask its makers." }}
        [[tables]]
        name = "mixes"
        seeds = [0, 1]
        metrics = ["precision", "micro_f1"]
        settings = {{ corpus = "aspects", label_map = {{ cost = "price" }}, drop_unlabelled = true }}
        rows = [
            {{ name = "A&B_1", published.score = [80.0, 82.18], select = {{ head_learning_rate = [1e-9, 5e-3] }} }},
            {{ name = "added", also = ["other"] }},
            {{ name = "zero-shot", also = ["other"], train_size = 0 }},
            {{ name = "=stuck", learning_rate = 1e-9, head_learning_rate = 1e-9 }},
            {{ name = "no weights", encoder = "./tags" }},
        ]
        [[tables]]
        name = "papers"
        settings = {{ corpus = "topics", learning_rate = 5e-3, batch_size = 8, epochs = 14, patience = 14 }}
        rows = [
            {{ recipe = "vietnamese-paper", learning_rate = 0.05 }},
            {{ recipe = "vietnamese-paper-unfrozen", threshold = "dev" }},
            {{ recipe = "estonian-paper", max_length = 16 }},
            {{ baseline = "fasttext", vectors = "words.vec", autotune_seconds = 2 }},
        ]
        [[tables]]
        name = "words"
        settings = {{ corpus = "names" }}
        rows = [
            {{ name = "Stanza", corpus = "tags", predictions = "tags/test.conllu" }},
            {{ corpus = "tags", baseline = "udpipe", epochs = 1 }},
            {{ corpus = "tags", max_length = 32 }},
            {{ baseline = "crf" }},
            {{ baseline = "bilstm", features = ["pos", "morph"] }},
            {{ context = true, epochs = 20 }},
            {{ features = ["pos"], feature_mode = "pre", feature_source = "vabamorf" }},
            {{ features = ["morph"], feature_mode = "post" }},
            {{ name = "absent", corpus = "absent" }},
        ]
    """
    results = glotfit.run_study(write("s.toml", text), tmp_path / "out")
    statuses = {
        name: cell["status"]
        for table in range(3)
        for (name, _), cell in cells(results, table).items()
    }
    assert {name: status for name, status in statuses.items() if status != "done"} == {
        "=stuck": "failed",
        "no weights": "unavailable",
        "absent": "unavailable",
    }
    chosen = cells(results)["A&B_1", "score"]
    assert (
        chosen["chosen"] == {"head_learning_rate": 5e-3}
        and len(chosen["metrics"]["micro_f1"]["values"]) == 2
    )
    assert cells(results, 2)["Stanza", "score"]["test"] == 100
    markdown, latex = (
        (tmp_path / "out" / f"tables.{ending}").read_text(encoding="utf-8")
        for ending in ("md", "tex")
    )
    assert all(part in markdown for part in ("±", "(82.18)", "A stand-in.", "Ask its makers."))
    assert r"A\&B\_1" in latex
    assert "'=stuck" in {
        row["row"]
        for row in csv.DictReader((tmp_path / "out" / "tables.csv").open(encoding="utf-8"))
    }
    page.goto((tmp_path / "out" / "report.html").as_uri())
    assert "mixes, score: use" in page.inner_text(".answer")


def test_a_study_grows_without_redoing_work(write, tmp_path):
    tiny.write_csv(tmp_path / "reviews.csv", tiny.reviews(200))
    path = write("s.toml", HEAD + 'rows = { baseline = ["svm"], train_size = [30, 60] }')
    first = cli("study", path, "--out", tmp_path / "out", "--only", "*=30/*")
    assert "not run" in first.out and "--only 't/svm, train_size=60/score'" in first.out
    second = cli("study", path, "--out", tmp_path / "out", "--only", "t/svm, train_size=60/score")
    assert "not run" not in second.out and second.err.count("Training svm") == 1
    assert "Training" not in cli("study", path, "--out", tmp_path / "out").err


def test_a_cluster_that_loses_a_node_gives_the_same_results(encoders, write, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # keeps Ray on loopback
    # With no such file, Ray asks cloud metadata addresses where it is running.
    monkeypatch.setenv("HOME", str(write("ray_bootstrap_config.yaml", "max_workers: 1").parent))
    import ray
    import torch
    from ray.cluster_utils import Cluster

    tiny.write_csv(tmp_path / "reviews.csv", tiny.reviews(200))
    row = f'encoder = "{encoders()}", select = {{ warmup = [0.05, 0.1] }}'  # a trial for each node
    path = write("s.toml", HEAD + f"rows = [{{ {row} }}]")
    node = {
        "num_cpus": torch.get_num_threads(),
        "node_ip_address": "127.0.0.1",
        "object_store_memory": 10**8,
    }
    cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    try:
        doomed = cluster.add_node(**node)
        ray.init(cluster.address, logging_level=logging.ERROR, log_to_driver=False)
        killed = threading.Event()

        def kill_once_busy():
            for _ in range(1200):
                if "CPU" not in ray.available_resources():  # both nodes hold a trial
                    cluster.remove_node(doomed, allow_graceful=False)
                    return killed.set()
                time.sleep(0.05)
            return None

        threading.Thread(target=kill_once_busy, daemon=True).start()
        remote = glotfit.run_study(path, tmp_path / "remote", ray=cluster.address)
        assert killed.is_set()
    finally:
        ray.shutdown()
        cluster.shutdown()
    local = glotfit.run_study(path, tmp_path / "local")
    (ours,), (theirs,) = cells(local).values(), cells(remote).values()
    assert ours | {"seconds": 0} == theirs | {"seconds": 0}
    for key in ours["trials"]:
        files = [
            json.loads((tmp_path / side / "trials" / key / "model" / "glotfit.json").read_bytes())[
                "files"
            ]
            for side in ("local", "remote")
        ]
        assert files[0] == files[1]
