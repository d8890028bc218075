"""Users' mistakes, interruptions and damage."""

import errno
import json
import random
import re
import shutil
import subprocess
import sys
import time

import pytest
import tiny
import torch
from conftest import COMMAND, cli

import glotfit
from glotfit.folders import workspace
from glotfit.training import checkpoints, loop


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


@pytest.mark.parametrize("verb", ["train", "compare"])
@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (None, [], "does not exist"),
        ("", [], "empty"),
        ("text,label\n", [], "empty"),
        ("text,label\n" + "".join(f"t{n},a\n" for n in range(20)), [], "one class"),
        ("text,label\na,x\nb,y\n", [], "too few"),
        ("text,label\na,x\n", ["--label", "mood"], "no column 'mood'"),
        ("text,label\na,x\n", ["--epochs", "0"], "epochs"),
        ("text,label\na,x\n", ["--recipe", "best"], "Unknown recipe"),
    ],
)
def test_a_mistake_exits_2_and_leaves_nothing(write, tmp_path, verb, content, options, cause):
    path = tmp_path / "a.csv" if content is None else write("a.csv", content)
    result = cli(verb, path, "--out", tmp_path / "out", *options)
    assert result.status == 2 and cause in result.err
    assert set(names(tmp_path)) <= {"a.csv"}


def test_an_unknown_encoder_lists_the_known(data, tmp_path):
    result = cli("train", data["classify"], "--encoder", "bort", "--out", tmp_path / "m")
    assert result.status == 2 and "minilm" in result.err


@pytest.mark.parametrize("verb", ["train", "compare"])
@pytest.mark.parametrize(
    "name", ["thesis.tex", "results.json", "model/glotfit.json", "README.md", "glotfit.json"]
)
def test_someone_elses_files_are_never_overwritten(data, write, tmp_path, verb, name):
    theirs = write(f"out/{name}", "mine")
    assert cli(verb, data["classify"], "--out", tmp_path / "out").status == 2
    assert theirs.read_text() == "mine"


def test_a_model_is_replaced_unless_the_user_put_files_in_it(models, data, write, tmp_path):
    out = shutil.copytree(models("classify").folder, tmp_path / "m")
    assert glotfit.train(data["classify"], out, baseline="svm").manifest["origin"]["name"] == "svm"
    assert "model.onnx" not in names(out)
    write("m/notes.txt", "mine")
    assert "notes.txt" in cli("train", data["classify"], "--baseline", "svm", "--out", out).err


def test_a_second_run_on_one_folder_is_refused(data, tmp_path):
    with workspace(tmp_path / "m"):
        result = cli("train", data["classify"], "--baseline", "svm", "--out", tmp_path / "m")
    assert result.status == 2 and "Another glotfit run" in result.err


@pytest.fixture
def interrupt(monkeypatch):
    """Checkpoints every step, and raises at the given step, once."""
    monkeypatch.setattr(checkpoints.Checkpoints, "is_due", property(lambda self: True))
    step = loop.Loop._step

    def arrange(at, error):
        def failing(self, *arguments):
            if self.standing.step == at:
                monkeypatch.setattr(loop.Loop, "_step", step)
                raise error
            return step(self, *arguments)

        monkeypatch.setattr(loop.Loop, "_step", failing)

    return arrange


@pytest.mark.parametrize(
    "error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")]
)
@pytest.mark.parametrize(
    "recipe",
    [glotfit.Recipe(epochs=4), glotfit.Recipe(frozen=0, embeddings=True, dropout=0.1, epochs=4)],
)
def test_an_interrupted_run_ends_as_an_unbroken_one(
    models, encoders, data, tmp_path, interrupt, error, recipe, capsys
):
    options = {"encoder": encoders(), "recipe": recipe}
    glotfit.train(data["classify"], tmp_path / "whole", **options)
    out = shutil.copytree(models("multilabel").folder, tmp_path / "m")
    interrupt(50, error)
    with pytest.raises(type(error)):
        glotfit.train(data["classify"], out, **options)
    assert glotfit.load(out).task.name == "multilabel"
    glotfit.train(data["classify"], out, **options)
    assert "Resuming from step 50" in capsys.readouterr().err
    assert weights(out) == weights(tmp_path / "whole")
    assert names(tmp_path) == ["m", "whole"]


@pytest.mark.parametrize("change", ["data", "settings"])
def test_changed_data_or_settings_start_afresh(encoders, tmp_path, interrupt, change):
    rows = tiny.reviews(200)
    arguments = [
        "train",
        tiny.write_csv(tmp_path / "a.csv", rows),
        "--encoder",
        encoders(),
        "--epochs",
        5,
        "--out",
        tmp_path / "m",
    ]
    interrupt(20, OSError(errno.ENOSPC, "No space left on device"))
    assert "disk is full" in cli(*arguments).err
    if change == "data":
        tiny.write_csv(tmp_path / "a.csv", [(f"{text} mà", label) for text, label in rows])
    result = cli(*arguments, *["--seed", 1] * (change == "settings"))
    assert result.status == 0 and "Resuming" not in result.err


@pytest.fixture
def interrupted_budget(encoders, data, tmp_path, interrupt, monkeypatch):
    """A comparison stopped in its one long run, which planning anew would not choose."""
    monkeypatch.setattr("glotfit.study.budget.MOST_RUNS", 1)
    monkeypatch.setattr("glotfit.study.budget._EFFORTS", ((1, 1, 1 / 2), (1, 1, 1)))
    arguments = ["compare", data["classify"], "--encoders", encoders(), "--out", tmp_path / "run"]
    interrupt(50, OSError(errno.ENOSPC, "No space left on device"))
    assert "disk is full" in cli(*arguments, "--budget", "30m").err
    (path,) = tmp_path.rglob("checkpoint.pt")
    torch.save(torch.load(path) | {"seconds": 1200}, path)
    monkeypatch.setattr("glotfit.study.budget.next_trial", lambda *_: None)
    return arguments


def test_an_interrupted_budget_goes_on_with_its_run_and_its_clock(
    interrupted_budget, tmp_path, interrupt
):
    for step, next_stop in ((50, 60), (60, None)):
        interrupt(next_stop, OSError(errno.ENOSPC, "No space left on device"))
        result = cli(*interrupted_budget, "--budget", "30m")
        assert f"Resuming from step {step}" in result.err
        assert re.search("Going on with (9|10) min of the budget left", result.err)
    rows = json.loads((tmp_path / "run" / "results.json").read_bytes())["systems"]
    assert [row["seconds"] > 1200 for row in rows if row["name"] == "tiny-xlm-r"] == [True]
    assert names(tmp_path) == ["run"]


def test_a_budget_interrupted_in_screening_is_charged_for_it(
    encoders, tmp_path, interrupt, monkeypatch
):
    monkeypatch.setattr("glotfit.study.budget.MOST_RUNS", 0)
    path, pair = (
        tiny.write_csv(tmp_path / "a.csv", tiny.reviews(700)),
        (encoders(), encoders("bert")),
    )
    arguments = ["compare", path, "--encoders", ",".join(map(str, pair)), "--budget", "30m"]
    arguments += ["--out", tmp_path / "run"]
    interrupt(5, OSError(errno.ENOSPC, "No space left on device"))
    first = cli(*arguments).err
    assert "Screening tiny-xlm-r" in first and "Training tiny" not in first
    assert "Going on" not in first and "Reusing" not in first
    (checkpoint,) = tmp_path.rglob("checkpoint.pt")
    torch.save(torch.load(checkpoint) | {"seconds": 1200}, checkpoint)
    second = cli(*arguments).err
    assert "Resuming from step 5" in second and "Reusing svm from an earlier run" in second
    assert re.search("Going on with (9|10) min of the budget left", second)


def test_another_budget_is_planned_afresh(interrupted_budget):
    result = cli(*interrupted_budget, "--budget", "20m")
    assert result.status == 0 and "Going on" not in result.err


def test_kill_9_costs_nothing(encoders, data, tmp_path):
    arguments = [
        "train",
        str(data["classify"]),
        "--encoder",
        str(encoders()),
        "--epochs",
        "12",
        "--out",
    ]
    eager = "from glotfit.training import checkpoints as c; c.LONGEST_GAP = c.SHORTEST_GAP = 0; from glotfit.cli import main; main()"
    for _ in range(2):
        with subprocess.Popen(
            [sys.executable, "-c", eager, *arguments, tmp_path / "m"],
            stderr=subprocess.PIPE,
            text=True,
        ) as run:
            assert any(line.startswith("Epoch") for line in run.stderr)
            time.sleep(random.Random(0).uniform(0, 0.05))
            run.kill()
    assert "Resuming" in cli(*arguments, tmp_path / "m").err
    assert cli(*arguments, tmp_path / "whole").status == 0
    assert weights(tmp_path / "m") == weights(tmp_path / "whole")


def test_a_crash_between_the_two_renames_loses_no_model(models, tmp_path):
    shutil.copytree(models("classify").folder, tmp_path / ".m.glotfit-work" / "earlier")
    assert cli("train", tmp_path / "absent.csv", "--out", tmp_path / "m").status == 2
    assert glotfit.load(tmp_path / "m").task.name == "classify"


def test_nan_and_no_learning_are_failures(encoders, data, tmp_path, monkeypatch):
    rows = [(f"quán {'!' * n}", "usual" if n % 10 else "rare") for n in range(1, 100)]
    result = cli(
        "train",
        tiny.write_csv(tmp_path / "a.csv", rows),
        "--baseline",
        "svm",
        "--out",
        tmp_path / "m",
    )
    assert result.status == 1 and "trivial baseline" in result.err
    real = loop.Loop._loss
    monkeypatch.setattr(loop.Loop, "_loss", lambda *arguments: real(*arguments) * torch.nan)
    result = cli("train", data["classify"], "--encoder", encoders(), "--out", tmp_path / "m")
    assert result.status == 1 and "NaN" in result.err
    assert names(tmp_path) == ["a.csv"]


def edit_manifest(folder, change):
    manifest = json.loads((folder / "glotfit.json").read_bytes())
    change(manifest)
    (folder / "glotfit.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda m: (m / "tokenizer.json").unlink(), "tokenizer.json is missing"),
        (
            lambda m: (m / "model.safetensors").write_bytes(weights(m)[:-9] + b"123456789"),
            "has changed",
        ),
        (lambda m: (m / "glotfit.json").write_text("{"), "damaged"),
        (lambda m: edit_manifest(m, lambda x: x["task"].clear()), "damaged"),
        (lambda m: edit_manifest(m, lambda x: x.update(format=99)), "Upgrade glotfit"),
        (
            lambda m: edit_manifest(m, lambda x: x["system"].update(probe=[[50, -50, 50]] * 2)),
            "other scores on this machine",
        ),
    ],
)
def test_a_damaged_model_gets_a_message(models, write, tmp_path, damage, message):
    damage(shutil.copytree(models("classify").folder, tmp_path / "m"))
    result = cli("predict", tmp_path / "m", write("a.txt", "ngon"))
    assert result.status == 2 and message in result.err


def test_a_missing_extra_gives_the_install_command(data, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "fasttext", None)
    result = cli("train", data["classify"], "--baseline", "fasttext", "--out", tmp_path / "m")
    assert result.status == 2 and 'pip install ".[fasttext]"' in result.err


def test_offline_works_with_a_cached_encoder_and_explains_without(
    encoders, data, tmp_path, monkeypatch
):
    repository = tmp_path / "hub" / "models--someone--cached"
    shutil.copytree(encoders(), repository / "snapshots" / ("a" * 40))
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("a" * 40)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    command = [
        *COMMAND,
        "compare",
        data["classify"],
        "--encoders",
        "someone/absent,someone/cached",
        "--out",
        tmp_path / "run",
    ]
    subprocess.run(command, check=True, capture_output=True)
    rows = {
        row["name"]: row
        for row in json.loads((tmp_path / "run" / "results.json").read_bytes())["systems"]
    }
    assert rows["someone/cached"]["test"] > 90
    assert (
        "could not be downloaded" in rows["someone/absent"]["reason"]
        and rows["someone/absent"]["test"] is None
    )


def test_a_checkpoints_own_code_is_never_run(encoders, data, tmp_path):
    folder = shutil.copytree(encoders(), tmp_path / "custom")
    (folder / "code.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = {
        "model_type": "custom",
        "auto_map": {"AutoConfig": "code.Config", "AutoModel": "code.Model"},
    }
    (folder / "config.json").write_text(json.dumps(config))
    assert cli("train", data["classify"], "--encoder", folder, "--out", tmp_path / "m").status == 2
    assert names(tmp_path) == ["custom"]
