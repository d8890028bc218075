"""`compare`, its plan, its statistics and its report."""

import json
import math
import time

import numpy as np
import pytest
import tiny
from conftest import TASKS, cli, read

import glotfit
from glotfit.data.example import Example
from glotfit.data.preparing import DataSpec, prepare
from glotfit.encoders import catalogue
from glotfit.study import statistics
from glotfit.study.blend import blend, pick_winner
from glotfit.study.budget import next_trial
from glotfit.study.planner import Planner
from glotfit.study.store import Order, Store
from glotfit.study.trial import Outcome, Trial
from glotfit.tasks.measure import Measure, Tally, resampling_units
from glotfit.training.recipes import Recipe

SCRIPT = '<img src=x onerror="document.title=1">'


def systems(results):
    return {row["name"]: row for row in results["systems"]}


@pytest.mark.parametrize("task", TASKS)
def test_compare_then_predict(encoders, data, tmp_path, task):
    broken = tmp_path / "broken"
    broken.mkdir()
    arguments = [
        "compare",
        data[task],
        "--encoders",
        f"{broken},{encoders()}",
        "--out",
        tmp_path / "run",
    ]
    result = cli(*arguments)
    assert result.status == 0 and "Expected time" in result.err
    results = json.loads((tmp_path / "run" / "results.json").read_bytes())
    rows = systems(results)
    assert set(rows) == {"majority", "svm" if task in TASKS[:2] else "crf", "tiny-xlm-r", "broken"}
    assert "not an encoder checkpoint" in rows["broken"]["reason"] and rows["majority"]["differs"]
    assert (
        glotfit.evaluate(tmp_path / "run" / "model", data[task])["score"]
        == rows[results["winner"]]["test"]
    )
    assert f"Use {results['winner']}." in result.out
    again = cli(*arguments)
    assert again.status == 0 and "Epoch" not in again.err


def test_test_labels_choose_nothing(encoders, tmp_path):
    train, test = tiny.reviews(200), tiny.reviews(40, seed=1)
    for name, rows in (("a", test), ("b", [(text, "food") for text, _ in test])):
        glotfit.compare(train, tmp_path / name, test=rows, encoders=[encoders()])
    first, second = (glotfit.load(tmp_path / name / "model").manifest for name in "ab")
    assert (first["files"], first["task"]) == (second["files"], second["task"])


@pytest.mark.parametrize(
    ("large", "small", "winner"),
    [
        (90.0, 89.85, "small"),
        (90.0, 89.7, "large"),
        (97.55, 97.4, "large"),  # the tie narrows as errors grow rare
        (97.55, 97.52, "small"),
        (100.00001, 100.00001, "small"),
        (60, 59.7, "large"),
    ],
)
def test_a_near_tie_goes_to_less_arithmetic(large, small, winner):
    outcomes = [
        Outcome("large", dev=large, arithmetic=9),
        Outcome("small", dev=small, arithmetic=1),
    ]
    assert pick_winner(outcomes).name == winner


def test_a_blend_is_a_model_like_any_other(encoders, tmp_path):
    corpus, _ = prepare(DataSpec(tiny.reviews(300, several=True)))
    store = Store(tmp_path / "out", tmp_path / "work")
    outcomes = store.run(
        [Order(Trial(baseline="svm"), corpus), Order(Trial(catalogue.find(encoders())), corpus)]
    )
    weaker = [
        Outcome(**vars(outcome) | {"dev": 50.0}) for outcome in outcomes
    ]  # so that blending pays
    outcome, _ = blend(weaker, store, corpus, Measure.of(corpus), tmp_path / "blend")
    model, members = (
        glotfit.load(tmp_path / "blend"),
        [glotfit.load(store.model(one)) for one in outcomes],
    )
    weights = [member["weight"] for member in model.manifest["system"]["members"]]
    expected = sum(
        weight * member.scores(corpus.test) for weight, member in zip(weights, members, strict=True)
    )
    assert outcome.name == "svm + tiny-xlm-r"
    np.testing.assert_allclose(model.scores(corpus.test), expected, atol=1e-6)


def test_a_tiny_budget_gives_the_baseline_and_a_larger_builds_on_it(encoders, data, tmp_path):
    options = {"encoders": [encoders()]}
    small = glotfit.compare(data["classify"], tmp_path / "run", budget="2s", **options)
    assert small["winner"] == "svm" and systems(small)["tiny-xlm-r"]["status"] == "skipped"
    assert any("too small for any encoder" in note for note in small["notes"])
    large = glotfit.compare(data["classify"], tmp_path / "run", budget="10m", epochs=8, **options)
    assert systems(large)["svm"]["seconds"] == systems(small)["svm"]["seconds"]
    assert systems(large)["tiny-xlm-r"]["test"] > 90


def test_a_deadline_shortens_training_and_is_not_stored_as_the_full_trial(encoders, tmp_path):
    corpus, _ = prepare(DataSpec(tiny.reviews(200)))
    trial = Trial(catalogue.find(encoders()), recipe=Recipe(epochs=100_000)).pinned()
    store = Store(tmp_path / "out", tmp_path / "work")
    (outcome,) = store.run([Order(trial, corpus, (8, 5))])
    assert outcome.hurried and store.get(trial.key(corpus)) is None


def test_screening_drops_a_loser_and_marks_it(encoders, tmp_path, monkeypatch):
    entries = [catalogue.find(encoders()), catalogue.find(encoders("bert"))]
    corpus, _ = prepare(DataSpec(tiny.reviews(700)))
    planner = Planner(corpus, Store(tmp_path / "out", tmp_path / "work"), Trial())
    good, hobbled = planner.available(entries)
    hobbled = Trial(hobbled.encoder, recipe=Recipe(learning_rate=1e-9, head_learning_rate=1e-9))
    assert planner.screen([hobbled, good]) == [good]
    assert {outcome.status for outcome in planner.outcomes} == {"screened"}


def test_a_long_budget_goes_to_the_larger_encoder(tmp_path, monkeypatch):
    monkeypatch.setattr("glotfit.study.budget.fits_in_memory", lambda *_: True)
    corpus = read([(f"text {n} " * 10, "ab"[n % 2]) for n in range(7000)])
    base = Trial(catalogue.find("xlm-r"))
    planner = Planner(corpus, Store(tmp_path / "out", tmp_path / "work"), Trial())
    chosen = []
    for share in (0.02, 1.1, 1000):
        planner.deadline = time.monotonic() + share * planner.cost(base) + planner.reserved
        chosen.append(
            getattr(
                next_trial(planner, [Trial(catalogue.find("xlm-r-large")), base], 1), "name", None
            )
        )
    assert chosen == [None, "xlm-r", "xlm-r-large (24 layers, 4 epochs)"]


def test_a_better_encoder_gives_up_an_epoch_to_fit_the_budget(tmp_path, monkeypatch):
    monkeypatch.setattr("glotfit.study.budget.fits_in_memory", lambda *_: True)
    corpus = read([(f"text {n} " * 100, "ab"[n % 2]) for n in range(2000)])
    large, base = (Trial(catalogue.find(name)) for name in ("xlm-r-large", "xlm-r"))
    planner = Planner(corpus, Store(tmp_path / "out", tmp_path / "work"), Trial())
    planner.deadline = time.monotonic() + planner.cost(large) + planner.reserved
    chosen = next_trial(planner, [large, base], 1)
    assert chosen.encoder.name == "xlm-r-large"
    assert chosen.adapted(corpus).epochs == large.adapted(corpus).epochs - 1


def test_seeds_give_a_spread(encoders, data, tmp_path):
    results = glotfit.compare(
        data["multilabel"], tmp_path / "run", encoders=[encoders()], seeds=2, epochs=6
    )
    assert len(systems(results)["tiny-xlm-r"]["seeds"]["test"]["values"]) == 2


def test_only_sources_that_help_on_dev_are_kept(tmp_path):
    rows = tiny.reviews(400)
    wrong = [(text, min(set(tiny.CLUES) - {label})) for text, label in tiny.reviews(300, seed=2)]
    also = [
        tiny.write_csv(tmp_path / "good.csv", tiny.reviews(200, seed=1)),
        tiny.write_csv(tmp_path / "bad.csv", wrong),
    ]
    notes = glotfit.compare(rows, tmp_path / "run", encoders=[], also=also, train_size=5)["notes"]
    assert "good.csv is kept" in notes[0] and "bad.csv is left out" in notes[1]


def simulated(rng, documents=80, sentences=10):
    """Accuracy 80 on average, but some documents are harder for every system."""
    ease = rng.beta(8, 2, documents)

    def system():
        counts = np.full((documents, 1, 3), sentences, np.float32)
        counts[:, 0, 0] = rng.binomial(sentences, ease)
        return Tally(Measure("classify", "accuracy"), ["a"], counts)

    return system


def test_intervals_cover_and_equal_systems_rarely_differ(monkeypatch):
    monkeypatch.setattr(statistics, "RESAMPLES", 400)
    rng, rounds, covered, differing = np.random.default_rng(0), 400, 0, 0
    for _ in range(rounds):
        system = simulated(rng)
        low, high = statistics.interval(system())
        covered += low <= 80 <= high
        differing += statistics.p_value(system(), system()) < 0.05
    print(f"coverage {covered / rounds:.1%}, false alarms {differing / rounds:.1%}")
    error = 3 * math.sqrt(0.05 * 0.95 / rounds)
    assert covered / rounds == pytest.approx(0.95, abs=error)
    assert differing / rounds == pytest.approx(0.05, abs=error)


def test_holm_and_resampling_units():
    assert statistics.holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])
    for documents, units in ((40, 40), (4, 60)):
        examples = [Example("", document=str(row % documents)) for row in range(600)]
        assert len(set(resampling_units(examples, by_word=True))) == units


@pytest.mark.parametrize("many", [False, True])
def test_the_report_in_a_browser(page, tmp_path, many):
    if many:
        rows = [
            {"words": [f"w{n % 1000}", SCRIPT], "pos": [f"{SCRIPT}{n % 1000}", "X"]}
            for n in range(2003)
        ]
        rows = {
            "train": rows[:1200],
            "dev": [row | {"pos": ["X", "Y"]} for row in rows[:9]] + rows[9:50],
            "test": rows[:1000],
        }
    else:
        rows = [
            (f"{SCRIPT} {text}", SCRIPT if n % 7 == 0 else label)
            for n, (text, label) in enumerate(tiny.reviews(200))
        ]
    results = glotfit.compare(rows, tmp_path / "run", encoders=[])
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "run" / "report.html").as_uri())
    assert page.inner_text("h1") == f"Use {results['winner']}."
    assert SCRIPT in page.inner_text("ol") and page.locator("img").count() == 0
    assert page.locator("mark").count() > 0 or not many
    assert len(requests) == 1
    for width in (360, 1400):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        counts = page.locator("th", has_text="Times").bounding_box()
        assert counts["x"] + counts["width"] <= width
