"""Training each kind of system, through to the saved folder."""

import json
import shutil
import unicodedata

import numpy as np
import pytest
import tiny
from conftest import ROOT, TASKS, cli, python, read

import glotfit
from glotfit.baselines import BASELINE_TASKS
from glotfit.data.example import Example
from glotfit.data.preparing import DataSpec, prepare
from glotfit.encoders import catalogue
from glotfit.export import network as export
from glotfit.export.int8 import PRECISIONS
from glotfit.runtime.folder import load_arrays
from glotfit.study.trial import Trial, run
from glotfit.tasks.measure import Measure
from glotfit.tasks.multilabel import Multilabel
from glotfit.tasks.ner import Ner
from glotfit.tasks.tag import Tag
from glotfit.training.loop import Standing
from glotfit.training.recipes import RECIPES, Recipe


def scores(model):
    return model.manifest["scores"]


@pytest.mark.parametrize("task", TASKS)
def test_each_task_learns_and_reports_the_saved_folders_score(models, data, task):
    model = models(task)
    result = glotfit.evaluate(model, data[task])
    assert result["task"] == task
    assert result["score"] == scores(model)["test"] > 90
    assert result["examples"] == model.manifest["data"]["test"]
    assert {path.suffix for path in model.folder.iterdir()} == {
        ".json",
        ".md",
        ".onnx",
        ".safetensors",
    }


def test_real_minilm_learns(tmp_path):
    model = glotfit.train(
        ROOT / "examples" / "reviews.csv", tmp_path / "m", encoder="minilm", epochs=6
    )
    assert scores(model)["test"] > 70
    # English words, which training never saw, work because the whole vocabulary is kept.
    assert model.predict(["The waiter was very rude."])[0]["labels"] == ["service"]


@pytest.mark.parametrize("task", ["multilabel", "ner"])
@pytest.mark.parametrize("kind", sorted(set(tiny.ARCHITECTURES) - {"xlm-r"}))
def test_every_architecture_goes_the_whole_way(encoders, data, tmp_path, kind, task):
    result = cli("train", data[task], "--encoder", encoders(kind), "--out", tmp_path / "m")
    assert result.status == 0, result.err
    # Of so few layers, only the recipe for words would freeze one.
    assert ("plain fine-tuning" in result.err) == ((kind, task) == ("modernbert", "ner"))
    model = glotfit.load(tmp_path / "m")
    assert scores(model)["test"] > 85
    short, long = "Mari ngon", "quán này rất đắt " * 40
    assert model.predict([short, long])[0] == model.predict([short])[0]


def test_a_users_catalogue_entry_brings_its_quirks(encoders, data, write, tmp_path, monkeypatch):
    untyped = shutil.copytree(encoders("bert"), tmp_path / "untyped")
    config = json.loads((untyped / "config.json").read_text())
    (untyped / "config.json").write_text(
        json.dumps({k: v for k, v in config.items() if k != "model_type"})
    )
    entries = f'[news]\nsource = "untyped"\nmodel_type = "bert"\n[pho]\nsource = "{encoders("phobert")}"\n'
    entries += 'languages = ["xx"]\nsegmenter = "underthesea"\nlate_tones = true\n'
    monkeypatch.setenv("GLOTFIT_ENCODERS", str(write("encoders.toml", entries)))
    listed = cli("encoders", "--language", "xx").out
    assert (
        "pho " in listed
        and "xlm-r" in listed
        and "phobert " not in listed.replace("tiny-phobert", "")
    )
    assert scores(glotfit.train(data["classify"], tmp_path / "news", encoder="news"))["test"] > 85
    glotfit.train(data["classify"], tmp_path / "pho", encoder="pho")
    code = "import sys, glotfit; sys.modules['transformers'] = None; print(glotfit.load(sys.argv[1]).predict(['hôm nay ngon'])[0])"
    assert "{'text': 'hôm nay ngon', 'label': 'food'" in python(code, tmp_path / "pho")


@pytest.mark.parametrize(
    ("name", "task"),
    [
        (name, task)
        for name, tasks in BASELINE_TASKS.items()
        if name != "majority"
        for task in tasks
    ],
)
def test_each_baseline_saves_and_predicts(data, tmp_path, name, task):
    epochs = {"bilstm": 6, "udpipe": 2, "fasttext": 60}.get(name)
    glotfit.train(data[task], tmp_path / "m", baseline=name, epochs=epochs, autotune_seconds=3)
    model = glotfit.load(shutil.move(tmp_path / "m", tmp_path / "moved"))
    assert glotfit.evaluate(model, data[task])["score"] == scores(model)["test"] > 80
    assert [answer["text"] for answer in model.predict(["Mari ngon", "", "\ud800"])] == [
        "Mari ngon",
        "",
        "\ud800",
    ]
    assert model.predict([""])[0]["text"] == ""


@pytest.mark.parametrize("name", sorted(set(RECIPES) - {"default"}))
def test_each_recipe_runs_in_the_one_loop(encoders, data, tmp_path, name):
    recipe = RECIPES[name]
    if recipe.head == "first":  # a random encoder's [CLS] says little, and needs more to learn from
        recipe = recipe.changed(
            learning_rate=0.05 if recipe.frozen == 1 else 5e-3,
            epochs=30,
            batch_size=16,
            patience=30,
        )
    model = glotfit.train(data["classify"], tmp_path / "m", encoder=encoders("bert"), recipe=recipe)
    assert scores(model)["test"] > 50
    assert model.manifest["system"]["preprocessing"]["clean"] == name.startswith("vietnamese")


def test_the_same_seed_gives_the_same_model(models, encoders, data, tmp_path):
    def weights(model):
        return (model.folder / "model.safetensors").read_bytes()

    again, other = (
        glotfit.train(data["multilabel"], tmp_path / str(seed), encoder=encoders(), seed=seed)
        for seed in (0, 1)
    )
    assert weights(models("multilabel")) == weights(again) != weights(other)


def test_the_recipe_adapts_to_depth_and_size():
    small, large = (
        Recipe().adapted(read([(str(n), "ab"[n % 2]) for n in range(size)]), 12, 768)
        for size in (700, 7000)
    )
    assert small.epochs > 2 * large.epochs
    assert (large.layers(12), large.layers(24)) == ((10, 2), (20, 4))


@pytest.mark.parametrize(("tags", "epochs"), [(17, 2), (40, 3)])
def test_a_large_tag_set_gets_another_epoch(tmp_path, tags, epochs):
    path = tmp_path / "tags.jsonl"
    rows = [{"words": [f"w{n}", "on"], "upos": [f"T{n % tags}", "T0"]} for n in range(2000)]
    path.write_text("\n".join(map(json.dumps, rows)))
    assert Recipe().adapted(read(path), 12, 768).epochs == epochs


@pytest.mark.parametrize(("patience", "scored"), [(None, [2, 6]), (6, [1, 2, 3, 4, 5, 6])])
def test_a_large_dev_split_is_scored_less_often(encoders, tmp_path, patience, scored):
    rows = tiny.reviews(320)
    train, dev = (
        tiny.write_csv(tmp_path / name, part)
        for name, part in (("a.csv", rows[:160]), ("b.csv", rows[160:]))
    )
    corpus, _ = prepare(DataSpec(train, dev=dev, test=dev))
    trial = Trial(catalogue.find(encoders()), recipe=Recipe(epochs=6, patience=patience))
    outcome, _ = run(trial, corpus, tmp_path / "model", tmp_path / "work")
    assert [point["epoch"] for point in outcome.curve] == scored


def test_a_clue_past_the_window_is_found_and_learned(encoders, tmp_path):
    rows = [
        ("quán này rất " * 25 + text, labels) for text, labels in tiny.reviews(200, several=True)
    ]
    model = glotfit.train(rows, tmp_path / "m", encoder=encoders())
    assert scores(model)["test"] > 90
    assert "price" in model.predict(["quán này rất " * 300 + "đắt"])[0]["labels"]


def test_every_word_gets_a_tag(models):
    words = ["ja"] * 600 + ["x" * 500, "\u200b", "Tartus"]
    (answer,) = models("tag").predict([words])
    assert [word["text"] for word in answer["words"]] == words
    assert answer["words"][-1]["tags"] == {
        "upos": "PROPN",
        "xpos": "H",
        "feats": "Case=Ine|Number=Sing",
    }


def test_offsets_slice_the_callers_decomposed_text(models):
    text = unicodedata.normalize("NFD", "   Mari  käib Pärnus. Jaan Kask elab Narvas.")
    entities = models("ner").predict([text])[0]["entities"]
    found = [unicodedata.normalize("NFC", text[one["start"] : one["end"]]) for one in entities]
    assert found == ["Mari", "Pärnus", "Jaan Kask", "Narvas"]


@pytest.mark.parametrize("task", TASKS)
def test_scores_never_depend_on_the_batch(models, task):
    model = models(task)
    examples = model.with_words(
        [Example(text) for text in ["ngon", "Mari đắt " * 100, "Jaan elab", "quán " * 9]]
    )
    alone = np.vstack([model.scores([example]) for example in examples])
    np.testing.assert_allclose(model.scores(examples), alone, atol=1e-6)


def test_int8_weights_cannot_saturate_without_vnni(models):
    weights = load_arrays(models("classify").folder / "model.safetensors")
    peaks = [
        np.abs(value).max()
        for name, value in weights.items()
        if value.dtype == np.int8 and name != "embeddings"
    ]
    assert peaks and 2 * 255 * int(max(peaks)) < 2**15


def test_int8_that_wrecks_a_model_is_not_shipped(encoders, data, tmp_path, monkeypatch):
    real = export.look_up
    monkeypatch.setattr(
        export,
        "look_up",
        lambda graph, table, ids, int8: real(graph, table * (not int8), ids, int8),
    )
    model = glotfit.train(data["classify"], tmp_path / "m", encoder=encoders())
    assert model.manifest["system"]["precision"] == PRECISIONS[-1].name
    assert scores(model)["test"] > 90


@pytest.mark.parametrize(("loss", "precision"), [(0.5, PRECISIONS[0]), (10, PRECISIONS[-1])])
def test_int8_stays_unless_it_loses_more_than_chance(
    encoders, data, tmp_path, monkeypatch, loss, precision
):
    real = export.export

    def flattered(trained, job, folder):
        trained.standing.best_epoch["dev"] += loss
        return real(trained, job, folder)

    monkeypatch.setattr(export, "export", flattered)
    model = glotfit.train(data["classify"], tmp_path / "m", encoder=encoders())
    assert model.manifest["system"]["precision"] == precision.name


def test_label_names_survive_a_new_process(encoders, tmp_path):
    names = dict(zip(["ngon", "đắt", "chậm", "kass"], ["z", "a", "10", "2"], strict=True))
    rows = [
        (f"{clue} {first} {second}", name)
        for first in tiny.FILLER
        for second in tiny.FILLER
        for clue, name in names.items()
    ]
    glotfit.train(rows, tmp_path / "m", encoder=encoders())
    code = "import sys, glotfit; print(*(a['label'] for a in glotfit.load(sys.argv[1]).predict(sys.argv[2:])), 'torch' in sys.modules, 'transformers' in sys.modules)"
    assert python(code, tmp_path / "m", *(f"{clue} quán này" for clue in names)).split() == [
        *names.values(),
        "False",
        "False",
    ]


@pytest.mark.parametrize(
    "system",
    [
        {"feature_mode": "pre"},
        {"feature_mode": "post", "context": True},
        {"baseline": "crf"},
        {"baseline": "bilstm", "epochs": 6},
    ],
)
@pytest.mark.parametrize("source", ["columns", "vabamorf", "tagger"])
def test_ner_features_need_no_set_up_at_prediction(
    models, encoders, data, tmp_path, system, source
):
    source = (
        shutil.copytree(models("tag").folder, tmp_path / "tagger") if source == "tagger" else source
    )
    system = system if "baseline" in system else system | {"encoder": encoders()}
    glotfit.train(
        data["ner"], tmp_path / "m", features="pos,morph", feature_source=source, **system
    )
    shutil.rmtree(tmp_path / "tagger", ignore_errors=True)
    model = glotfit.load(tmp_path / "m")
    assert [one["text"] for one in model.predict(["Mari elab Tartus."])[0]["entities"]] == [
        "Mari",
        "Tartus",
    ]
    marks = [
        glotfit.evaluate(model, data["ner"], gold_features=gold)["features"]
        for gold in (False, True)
    ]
    assert marks == ["predicted", "gold"]


def test_ner_decodes_only_valid_sequences():
    task = Ner(["O", "B-A", "I-A", "B-B", "I-B"])
    rows = np.array([[0.1, 0.3, 0.6, 0, 0], [0, 0, 0.4, 0, 0.6]])
    (example,) = task.decode([Example.of_words(["a", "b"])], rows)
    assert [entity[:3] for entity in example.entities] == [(0, 3, "A")]


def test_feats_by_feature_can_give_an_unseen_bundle():
    corpus = read(
        [{"words": ["a", "b"], "feats": ["Case=Nom|Number=Sing", "Case=Ine|Number=Plur"]}]
    )
    task = Tag.learn(corpus)
    gold = read([{"words": ["c"], "feats": ["Case=Ine|Number=Sing"]}]).train
    rows = task.targets(gold).toarray()
    chosen, score = Measure.of(corpus).tune(task, gold, rows)
    assert (chosen.decoding, score) == ("features", 100)


def test_the_threshold_serves_the_metric():
    """Finding the rare label takes a threshold that lets in two wrong common ones."""
    rows = [(("common",), [0.9, 0])] * 20 + [(("rare",), [0, 0.3])] + [((), [0.4, 0])] * 2
    dev = [Example("a", labels=labels) for labels, _ in rows]
    task, scores = Multilabel(["common", "rare"]), np.array([row for _, row in rows])
    micro, macro, recall = (
        Measure("multilabel", metric).tune(task, dev, scores)[0].threshold
        for metric in ("micro_f1", "macro_f1", "recall")
    )
    assert macro[1] <= 0.3 < 0.4 < micro == recall


@pytest.mark.parametrize(("copies", "both_found"), [(1, False), (500, True)])
def test_a_label_gets_its_own_threshold_as_far_as_dev_shows_it(copies, both_found):
    """No one threshold suits both labels."""
    rows = [(("loud",), [0.9, 0.05]), (("quiet",), [0.6, 0.3]), ((), [0.6, 0.05])] * copies
    dev = [Example("a", labels=labels) for labels, _ in rows]
    scores = np.array([row for _, row in rows])
    _, score = Measure("multilabel", "macro_f1").tune(Multilabel(["loud", "quiet"]), dev, scores)
    assert (score == 100) == both_found


def test_a_saved_model_keeps_each_labels_threshold(data, tmp_path):
    glotfit.train(data["multilabel"], tmp_path / "m", baseline="svm", metric="macro_f1")
    path = tmp_path / "m" / "glotfit.json"
    manifest = json.loads(path.read_bytes())
    labels = manifest["task"]["labels"]
    assert len(manifest["task"]["threshold"]) == len(labels)
    manifest["task"] |= {"threshold": [0] + [2] * (len(labels) - 1), "at_least_one": False}
    path.write_text(json.dumps(manifest))
    assert glotfit.load(tmp_path / "m").predict(["anything"])[0]["labels"] == labels[:1]


def test_a_category_gets_at_most_one_polarity():
    task = Multilabel(["FOOD:negative", "FOOD:positive", "PRICE:negative"], polarity=True)
    predicted = task.decode(
        [Example("a"), Example("b")], np.array([[0.7, 0.8, 0.1], [0.3, 0.25, 0.1]])
    )
    assert [one.labels for one in predicted] == [("FOOD:positive",), ("FOOD:negative",)]


def test_rows_with_no_label_are_kept_and_can_be_predicted(encoders, tmp_path):
    rows = tiny.reviews(150, several=True) + [
        (f"{a} {b} quán", []) for a in tiny.FILLER for b in tiny.FILLER
    ]
    model = glotfit.train(rows, tmp_path / "m", encoder=encoders())
    assert sum(model.manifest["data"][split] for split in ("train", "dev", "test")) == len(rows)
    assert model.predict(["quán này rất"])[0]["labels"] == []


def test_zero_shot_trains_on_added_data_alone(data, write, tmp_path):
    folder = tiny.write_csv(write("target/test.csv", ""), tiny.reviews(30, seed=5)).parent
    model = glotfit.train(folder, tmp_path / "m", baseline="svm", also=data["classify"])
    assert model.manifest["data"]["test"] == 30 and scores(model)["test"] > 90


def test_the_estimator_works_in_cross_val_score(encoders):
    from sklearn.model_selection import cross_val_score
    from sklearn.preprocessing import MultiLabelBinarizer

    texts, labels = zip(*tiny.reviews(200), strict=True)
    assert (
        cross_val_score(glotfit.GlotfitClassifier(str(encoders())), list(texts), labels, cv=2).min()
        > 0.8
    )
    texts, labels = zip(*tiny.reviews(200, several=True), strict=True)
    matrix = MultiLabelBinarizer().fit_transform(labels)
    assert (
        cross_val_score(
            glotfit.GlotfitClassifier(baseline="svm"),
            np.array(texts),
            matrix,
            cv=2,
            scoring="f1_micro",
        ).min()
        > 0.9
    )


@pytest.mark.parametrize(
    ("scores", "waited"), [([0] * 9, 0), ([0, 0, 5, 4, 5], 2), ([9, 8], 1), ([100] * 4, 3)]
)
def test_patience_starts_once_the_dev_score_has_moved(scores, waited):
    assert Standing(curve=[{"dev": score} for score in scores]).epochs_without_gain == waited


@pytest.mark.parametrize("threshold", ["dev", 0.45])
def test_a_threshold_is_fixed_or_searched_on_dev(threshold, encoders, data, tmp_path):
    model = glotfit.train(
        data["multilabel"], tmp_path / "m", encoder=encoders(), threshold=threshold
    )
    assert (model.task.threshold == 0.45) == model.task.fixed == (threshold != "dev")
