import contextlib
import io
import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
import tiny
from hypothesis import settings

import glotfit
from glotfit.cli import main
from glotfit.data.corpus import locate, read_corpus, usable
from glotfit.data.options import ReadOptions

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "glotfit"]
TASKS = ("classify", "multilabel", "tag", "ner")


@pytest.fixture(scope="session")
def corpora():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real corpora are not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    root = tmp_path_factory.mktemp("encoders")
    build = cache(lambda name: tiny.encoder(name, root / f"tiny-{name}"))
    return lambda name="xlm-r": build(name)


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    for task in ("tag", "ner"):
        (root / f"{task}.conllu").write_text(tiny.treebank(160, task == "ner"), encoding="utf-8")
    return {
        "classify": tiny.write_csv(root / "classify.csv", tiny.reviews(240)),
        "multilabel": tiny.write_csv(root / "multilabel.csv", tiny.reviews(240, several=True)),
        "tag": root / "tag.conllu",
        "ner": root / "ner.conllu",
    }


@pytest.fixture(scope="session")
def models(tmp_path_factory, data, encoders):
    """A trained model for each task, shared by the tests that only read it."""
    root = tmp_path_factory.mktemp("models")
    return cache(lambda task: glotfit.train(data[task], root / task, encoder=encoders()))


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def read(data, **options):
    return usable(read_corpus(locate(data), ReadOptions(**options), "data"))


def pairs(data, **options):
    return [(example.text, *example.labels) for example in read(data, **options).train]


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.split("\n") if line]


def cli(*arguments):
    """The command line, in this process."""
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), io.StringIO()
    before, sys.argv = sys.argv, ["glotfit", *map(str, arguments)]
    try:
        with (
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
            pytest.raises(SystemExit) as end,
        ):
            main()
    finally:
        sys.argv = before
    return Result(end.value.code, out.buffer.getvalue().decode(), err.getvalue())


def python(code, *arguments, **options):
    """Code in a fresh interpreter; returns its standard output."""
    done = subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)],
        capture_output=True,
        text=True,
        **options,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("no Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser.new_page()
        browser.close()
