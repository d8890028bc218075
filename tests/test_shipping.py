"""Shrinking, serving, and running a model with less installed."""

import json
import re
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import metadata

import httpx
import pytest
from conftest import COMMAND, ROOT, TASKS, cli, python
from fastapi.testclient import TestClient
from packaging.requirements import Requirement

import glotfit
from glotfit.export.vocabulary import likeliest_unused
from glotfit.runtime.folder import size
from glotfit.serve import app, batching
from glotfit.study.shrinking import Search, usual_student

SCRIPT = '<img src=x onerror="document.title=1">'


@pytest.mark.parametrize("task", TASKS)
def test_shrink(models, encoders, data, write, tmp_path, task):
    teacher = models(task)
    more = write("more.txt", "Mari laulab\nquán này nhanh\n")
    result = glotfit.shrink(
        teacher,
        data[task],
        tmp_path / "small",
        student=str(encoders()),
        unlabelled=more,
        max_loss=2,
    )
    small = glotfit.load(tmp_path / "small")
    assert size(small.folder) < size(teacher.folder) / 2
    assert result["after"]["dev"] >= result["before"]["dev"] - 2
    assert result["after"]["test"] == glotfit.evaluate(small, data[task])["score"]
    subwords = small.scorer.subwords
    assert subwords.framing.unknown not in subwords.of_texts(["Zebra Quiz người 42!"])[0]


@pytest.mark.parametrize("task", ["multilabel", "ner"])
def test_a_student_that_misses_alone_is_blended_with_the_baseline(
    models, encoders, data, tmp_path, monkeypatch, task
):
    accepted = Search._accepted

    def only_blends(search, folder):
        found = accepted(search, folder)
        return found if folder.name == "blend" else None

    monkeypatch.setattr(Search, "_accepted", only_blends)
    out = tmp_path / "small"
    result = glotfit.shrink(models(task), data[task], out, student=str(encoders()), max_loss=2)
    assert result["after"]["name"].endswith(("distilled) + svm", "distilled) + crf"))
    assert result["after"]["test"] == glotfit.evaluate(out, data[task])["score"]


@pytest.mark.parametrize(
    ("task", "origin", "student"),
    [
        ("ner", {"encoder": "FacebookAI/xlm-roberta-base"}, "xlm-r"),
        ("tag", {"members": [{"name": "crf"}, {"encoder": "mbert"}]}, "mbert"),
        ("tag", {"encoder": "a-stranger/anything"}, "minilm"),
        ("classify", {"encoder": "FacebookAI/xlm-roberta-base"}, "minilm"),
    ],
)
def test_words_are_distilled_into_their_own_encoder(models, monkeypatch, task, origin, student):
    monkeypatch.setitem(models(task).manifest, "origin", origin)
    assert usual_student(models(task)) == student


@pytest.mark.parametrize("distilled", [True, False])
def test_more_pieces_are_kept_until_the_bound_holds(
    models, encoders, data, tmp_path, monkeypatch, distilled
):
    held, tried = Search._held, []

    def only_the_second_size(search, folder, pieces):
        tried.append(pieces)
        return held(search, folder, pieces) if pieces == 2 else None

    monkeypatch.setattr("glotfit.study.shrinking.VOCABULARY_SIZES", (1, 2, 3))
    # A tiny vocabulary is too small a part of its model to count as a saving.
    monkeypatch.setattr("glotfit.study.shrinking.size", lambda at: 2 - ("trimmed" in at.name))
    monkeypatch.setattr(Search, "_held", only_the_second_size)
    if not distilled:
        monkeypatch.setattr(Search, "_distilled", lambda *_: None)
    teacher, out = models("classify"), tmp_path / "small"
    result = glotfit.shrink(teacher, data["classify"], out, student=str(encoders()))
    assert tried == ([1, 2, 1, 2] if distilled else [1, 2])  # a student that holds is halved again
    assert result["after"]["name"].endswith("distilled)") == distilled
    vocabulary = glotfit.load(out).scorer.subwords.framing.vocabulary
    assert vocabulary < teacher.scorer.subwords.framing.vocabulary


def test_trimming_prefers_the_language_to_commoner_pieces_of_others():
    english = ["▁the", "▁with", "▁which", "▁there", "▁other"]
    seen, unseen = ["▁người", "▁trường", "▁thường", "▁mười"], ["▁đường", "▁cười"]
    pieces = english + seen + unseen
    ranked = [pieces[at] for at in likeliest_unused(pieces, [one in seen for one in pieces])]
    assert set(ranked[:2]) == set(unseen) and set(ranked[2:]) == set(english)
    assert likeliest_unused(seen, [True] * len(seen)) == []


def test_shrink_writes_nothing_that_misses_the_bound(data, tmp_path):
    glotfit.train(data["classify"], tmp_path / "svm", baseline="svm")
    result = cli("shrink", tmp_path / "svm", data["classify"], "--out", tmp_path / "small")
    assert result.status == 1 and "none was written" in result.err
    assert [path.name for path in tmp_path.iterdir()] == ["svm"]


@contextmanager
def serving(model, *options):
    with subprocess.Popen(
        [*COMMAND, "serve", model.folder, "--port", "0", *options],
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            yield server, re.search(r"http://127\.0\.0\.1:\d+", server.stderr.readline())[0]
        finally:
            server.kill()


def test_concurrent_clients_get_their_own_answers_and_sigterm_loses_none(models):
    model = models("multilabel")
    texts = [f"ngon {'đắt ' * (n % 5)}{n}" for n in range(200)]
    with (
        serving(model) as (server, url),
        httpx.Client(base_url=url, timeout=60) as client,
        ThreadPoolExecutor(32) as pool,
    ):
        replies = pool.map(lambda text: client.post("/predict", json={"text": text}).json(), texts)
        for reply, expected in zip(replies, model.predict(texts), strict=True):
            (answer,) = reply["predictions"]
            assert answer["text"] == expected["text"] and answer["scores"] == pytest.approx(
                expected["scores"], abs=1e-5
            )
        slow = pool.submit(client.post, "/predict", json={"texts": ["ngon " * 100] * 10_000})
        time.sleep(1)
        server.send_signal(signal.SIGTERM)
        assert len(slow.result().json()["predictions"]) == 10_000
        server.wait(30)


def test_limits_tokens_and_bad_json(models, monkeypatch):
    client = TestClient(app.create_app(models("classify"), token="secret"))
    assert client.get("/health").json()["status"] == "ok"
    assert "/predict" in client.get("/openapi.json").json()["paths"]
    assert (
        client.post(
            "/predict", json={"text": "a"}, headers={"Authorization": "Bearer other"}
        ).status_code
        == 401
    )
    client.headers["Authorization"] = "Bearer secret"
    assert client.post("/predict", json={"texts": []}).json() == {"predictions": []}
    for body, cause in (
        ("{", "Invalid JSON"),
        ('{"texts": [1]}', "valid string"),
        ("{}", "either"),
    ):
        reply = client.post("/predict", content=body)
        assert reply.status_code == 422 and cause in reply.text
    too_much = b" " * (app.MAX_BODY_BYTES + 1)
    assert [
        client.post("/predict", content=body).status_code for body in (too_much, iter([too_much]))
    ] == [413, 413]
    monkeypatch.setattr(batching, "MAX_WAITING_REQUESTS", 0)
    assert client.post("/predict", json={"text": "a"}).status_code == 503


@pytest.mark.parametrize(
    ("task", "selector", "shown"),
    [("classify", ".chosen td", "food"), ("tag", "td", "😀"), ("ner", "mark", "Mari")],
)
def test_the_page_in_a_browser(models, page, task, selector, shown):
    with serving(models(task), "--token", "secret") as (_, url):
        page.goto(url)
        page.fill("#text", "quán ngon" if task == "classify" else f"😀 {SCRIPT}. Mari elab Tartus.")
        page.fill("#token", "secret")
        page.click("button")
        page.wait_for_selector(f"#result {selector}")
        assert any(
            text.startswith(shown) for text in page.locator(f"#result {selector}").all_inner_texts()
        )
        assert page.locator("img").count() == 0 and page.title() == "glotfit"


def test_the_lighter_install_is_held_to_the_versions_of_the_full_one():
    project = (ROOT / "pyproject.toml").read_text()
    lines = (ROOT / "requirements-predict.txt").read_text().splitlines()
    light = {Requirement(line).name: line for line in lines if line[0] != "#"}
    assert all(f'"{line}"' in project for line in light.values())
    # Without the training libraries, nothing would keep pip below their upper bounds.
    for library in ("torch", "transformers", "onnx", "onnxscript", "matplotlib", "huggingface-hub"):
        for needed in map(Requirement, metadata.requires(library)):
            if needed.name in light and not needed.marker and "9999" not in needed.specifier:
                assert "9999" not in Requirement(light[needed.name]).specifier, (library, needed)


def test_the_lighter_install_is_enough_to_predict_and_evaluate(models, data):
    absent = [
        "torch",
        "transformers",
        "onnx",
        "onnxscript",
        "matplotlib",
        "jinja2",
        "filelock",
        "huggingface_hub",
    ]
    code = f"""
import sys
class Absent:
    def find_spec(self, name, *_):
        if name in {absent}: raise ModuleNotFoundError(name, name=name)
sys.meta_path.insert(0, Absent())
import glotfit.serve.app
from glotfit.cli import main
main()"""
    assert json.loads(python(code, "predict", models("ner").folder, "-", input="Mari elab."))[
        "entities"
    ]
    assert (
        json.loads(python(code, "evaluate", models("tag").folder, data["tag"], "--json"))["score"]
        > 90
    )


def test_the_model_card(models):
    card = (models("classify").folder / "README.md").read_text(encoding="utf-8")
    assert all(
        part in card
        for part in ("classify.csv", "licence", "glotfit.load", "## Limits", "95% interval")
    )
    assert str(models("classify").folder.parent.parent) not in card + json.dumps(
        models("classify").manifest
    )
