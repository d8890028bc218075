"""`predict`, `evaluate` and `score` on the command line."""

import csv
import json
import subprocess

import pytest
import tiny
from conftest import COMMAND, TASKS, cli
from python_calamine import CalamineWorkbook

import glotfit

HOSTILE = ['=HYPERLINK("x") ngon', "@đắt", "<r><t>rẻ</t></r>", "", "007", "http://a.b chậm"]


@pytest.mark.parametrize(
    ("task", "keys"),
    list(
        zip(
            TASKS, [{"label", "scores"}, {"labels", "scores"}, {"words"}, {"entities"}], strict=True
        )
    ),
)
def test_one_answer_for_every_line(models, write, task, keys):
    texts = ["Mari ngon", "", "  ", "Jaan, đắt\u2028x"]
    answers = cli("predict", models(task).folder, write("a.txt", "\n".join(texts) + "\n")).lines
    assert [answer["text"] for answer in answers] == texts
    assert all(set(answer) == {"text", *keys} for answer in answers)


def test_a_piped_line_is_answered_before_the_next_comes(models):
    with subprocess.Popen(
        [*COMMAND, "predict", models("classify").folder, "-"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        for text, label in (("quán này ngon", "food"), ("quán này đắt", "price")):
            process.stdin.write(f"{text}\n".encode())
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["label"] == label
        lines = [f"ngon {number}" for number in range(5000)]
        rest, _ = process.communicate("\n".join(lines).encode())
    assert [json.loads(line)["text"] for line in rest.splitlines()] == lines


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx", "parquet", "jsonl", "json", "csv.gz"])
@pytest.mark.parametrize("task", ["classify", "multilabel"])
def test_output_files_keep_columns_and_can_be_scored(models, tmp_path, task, ending):
    rows = [
        (number, f"- {text}", label)
        for number, (text, label) in enumerate(tiny.reviews(30, task == "multilabel", 3))
    ]
    rows[0] = (0, rows[0][1], "other")
    source, out = (
        tiny.write_csv(tmp_path / "in.csv", rows, ("id", "text", "label")),
        tmp_path / f"out.{ending}",
    )
    assert cli("predict", models(task).folder, source, "--out", out).status == 0
    assert (
        50
        < glotfit.score(source, out)["score"]
        == glotfit.evaluate(models(task), source)["score"]
        < 100
    )


def test_users_text_stays_text_in_spreadsheets(models, tmp_path):
    source = tiny.write_csv(
        tmp_path / "in.csv", [(text, "-5", "mine") for text in HOSTILE], ("text", "change", "label")
    )
    for ending in ("csv", "xlsx"):
        glotfit.predict(models("classify"), source, tmp_path / f"out.{ending}")
    rows = list(csv.DictReader((tmp_path / "out.csv").open(encoding="utf-8")))
    assert [row["text"] for row in rows] == [f"'{HOSTILE[0]}", f"'{HOSTILE[1]}", *HOSTILE[2:]]
    assert {(row["change"], row["input_label"]) for row in rows} == {("-5", "mine")}
    book = CalamineWorkbook.from_path(tmp_path / "out.xlsx")
    sheet = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert [row[0] for row in sheet[1:]] == HOSTILE


def test_predict_never_writes_over_its_input_or_leaves_half_a_file(models, write, tmp_path):
    source = write("in.csv", f"id,text\n1,ngon\n2,{'x ' * 20_000}\n")
    (tmp_path / "link.csv").symlink_to(source)
    for out in (source, tmp_path / "link.csv", tmp_path / "out.xlsx", tmp_path / "out.doc"):
        assert cli("predict", models("classify").folder, source, "--out", out).status == 2
    assert source.read_text().startswith("id,text\n")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "link.csv"]


def validator_errors(path):
    from udtools import Validator

    return Validator(lang="et", level=2, output=None).validate_files([str(path)]).error_counter


def test_conllu_in_gives_conllu_out_with_only_the_tags_changed(models, write, tmp_path):
    gold = tiny.treebank(20, seed=9)
    blank = [
        [*row[:3], "X", "_", "_", *row[6:]] if len(row) == 10 else row
        for row in (line.split("\t") for line in gold.split("\n"))
    ]
    source = write("in.conllu", "\n".join(map("\t".join, blank)))
    glotfit.predict(models("tag"), source, tmp_path / "out.conllu")
    assert (tmp_path / "out.conllu").read_text(encoding="utf-8") == gold
    assert validator_errors(tmp_path / "out.conllu") == validator_errors(source)


@pytest.mark.parametrize("ending", ["conllu", "conll", "jsonl"])
@pytest.mark.parametrize("task", ["tag", "ner"])
def test_word_outputs_can_be_scored(models, write, tmp_path, task, ending):
    gold = write("gold.conllu", tiny.treebank(20, task == "ner", seed=9))
    glotfit.predict(models(task), gold, tmp_path / f"out.{ending}")
    assert (
        glotfit.score(gold, tmp_path / f"out.{ending}")["score"]
        == glotfit.evaluate(models(task), gold)["score"]
        > 90
    )


@pytest.mark.parametrize(
    ("task", "name", "content", "label"),
    [
        (
            "tag",
            "a.jsonl",
            '{"tokens": ["Mari"], "upos": ["Q"], "xpos": ["Q"], "feats": ["Case=Q"]}',
            None,
        ),
        ("tag", "a.conll", "word upos xpos feats\nMari Q Q Case=Q\n", "upos,xpos,feats"),
        ("ner", "a.jsonl", '{"text": "ja kass", "label": [[0, 2, "Q"]]}', None),
        ("ner", "a.conll", "ja B-Q x\nkass O x\n", "2"),
    ],
)
def test_gold_that_an_output_keeps_is_never_scored_as_the_answer(
    models, write, task, name, content, label
):
    gold = write(name, content)
    glotfit.predict(models(task), gold, out := gold.with_stem("out"))
    assert glotfit.score(gold, out, label=label)["score"] == 0


def test_plain_text_to_conllu(models, write, tmp_path):
    glotfit.predict(
        models("ner"),
        write("in.txt", "Mari elab Tartus. Jaan käib Narvas.\n"),
        tmp_path / "out.conllu",
    )
    written = (tmp_path / "out.conllu").read_text(encoding="utf-8")
    assert written.count("# text") == 2
    assert "3\tTartus\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No|NE=B-Loc\n" in written


def test_evaluate_knows_its_held_out_rows_in_any_order(models, tmp_path):
    model = models("classify")
    result = cli(
        "evaluate",
        model.folder,
        tiny.write_csv(tmp_path / "sorted.csv", sorted(tiny.reviews(240))),
        "--json",
    )
    assert (result.json["examples"], result.json["score"]) == (48, model.manifest["scores"]["test"])
    result = cli("evaluate", model.folder, tiny.write_csv(tmp_path / "more.csv", tiny.reviews(250)))
    assert "trained on 168 of these 250" in result.err


def test_a_label_that_train_lacks_is_a_counted_miss(models, write):
    result = cli(
        "evaluate",
        models("classify").folder,
        write("a.csv", "text,label\nquán ngon,food\nx,music\n"),
        "--json",
    )
    assert result.json["score"] == 50 and result.json["labels"]["music"]["recall"] == 0
    assert "1 dev or test labels are missing from train" in result.err


def test_score_refuses_rows_that_do_not_line_up(write):
    gold = write("gold.csv", "text,label\nmột,a\nhai,b\n")
    assert "gold.csv:2" in cli("score", gold, write("a.csv", "text,label\nhai,b\nmột,a\n")).err
    assert "2 records" in cli("score", gold, write("b.csv", "text,label\nmột,a\n")).err
    assert cli("score", gold, write("c.txt", "a\na\n"), "--json").json["metrics"] == {
        "accuracy": 50,
        "macro_f1": 33.33,
    }


def test_score_takes_another_separator_and_answers_without_text(write):
    gold = write("gold.csv", "text,labels\nmột,a;b\nhai,a\nba,b\n")
    assert glotfit.score(gold, write("a.csv", "id,labels\ns1,a|b\ns2,a\ns3,b\n"))["score"] == 100


def test_held_out_rows_are_known_after_rows_were_dropped(data, tmp_path):
    model = glotfit.train(data["classify"], tmp_path / "m", baseline="svm", drop="service")
    assert glotfit.evaluate(model, data["classify"])["examples"] == model.manifest["data"]["test"]


def test_a_lone_column_loses_no_first_text(models, write):
    for header, count in (("ngon", 3), ("review_text", 2)):
        path = write("a.csv", f"{header}\nquán này rất ngon hôm nay\nquán này rất đắt hôm nay\n")
        assert len(cli("predict", models("classify").folder, path).lines) == count


def test_plain_lines_that_end_like_tags_are_plain_lines(models, write):
    answers = cli("predict", models("ner").folder, write("a.txt", "Saada mulle E-post\n")).lines
    assert [answer["text"] for answer in answers] == ["Saada mulle E-post"]


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [COMMAND[0], "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True
    )
    assert "compare" in done.stdout
    assert "numpy" not in done.stderr
