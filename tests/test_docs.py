"""The manual's examples, run on tiny models."""

import re
import shlex
import shutil

import pytest
import tiny
import typer
from conftest import ROOT

from glotfit.cli.commands import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page):
    commands = typer.main.get_command(app).commands
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        if line.startswith("glotfit "):
            _, verb, *arguments = shlex.split(line, comments=True)
            assert commands[verb].make_context(verb, arguments).params
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists()


def test_every_option_is_in_the_reference():
    reference = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    commands = typer.main.get_command(app).commands.values()
    options = {
        name
        for command in commands
        for param in command.params
        for name in param.opts
        if name[0] == "-"
    }
    assert not {name for name in options if f"`{name}" not in reference}


def test_the_python_page_runs(encoders, write, tmp_path, monkeypatch):
    monkeypatch.setenv(
        "GLOTFIT_ENCODERS", str(write("encoders.toml", f'[minilm]\nsource = "{encoders()}"'))
    )
    monkeypatch.chdir(tmp_path)
    tiny.write_csv(tmp_path / "reviews.csv", tiny.reviews(240))
    tiny.write_csv(tmp_path / "new.csv", tiny.reviews(9))
    names = {}
    exec("".join(blocks(ROOT / "docs" / "python.md", "python")), names)
    assert names["results"]["winner"] and names["answers"][0]["label"] == "food"


def test_the_onnx_file_runs_with_onnxruntime_and_tokenizers_alone(models, tmp_path, monkeypatch):
    model = models("classify")
    shutil.copytree(model.folder, tmp_path / "model")
    monkeypatch.chdir(tmp_path)
    (example,) = blocks(ROOT / "docs" / "deployment.md", "python")
    assert "import glotfit" not in example
    names = {}
    exec(example, names)
    assert names["scores"] == pytest.approx(model.predict([names["text"]])[0]["scores"], abs=1e-4)


def test_the_study_example_is_valid(write):
    from glotfit import run_study

    (example,) = blocks(ROOT / "docs" / "studies.md", "toml")
    assert len(run_study(write("s.toml", example), dry_run=True)["trials"]) > 5
