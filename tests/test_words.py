"""Words, spans and tag schemes."""

import json

import pytest
import tiny
from conftest import cli, read
from hypothesis import given
from hypothesis import strategies as st
from seqeval import metrics as seqeval
from seqeval.scheme import IOB2

import glotfit
from glotfit.data import schemes
from glotfit.data.example import Example
from glotfit.data.formats import conllu
from glotfit.data.words import WordSplitter

MULTIWORD = (
    "# text = del mar\n1-2\tdel\t_\t_\t_\t_\t_\t_\t_\t_\n1\tde\tde\tADP\t_\t_\t3\tcase\t_\t_\n"
    "2\tel\tel\tDET\t_\tA=B\t3\tdet\t_\t_\n2.1\tx\t_\t_\t_\t_\t_\t_\t3:dep\t_\n"
    "3\tmar azul\tmar\tNOUN\t_\t_\t0\troot\t_\tSpaceAfter=No\n\n"
)
tag_lists = st.lists(st.sampled_from(["O", "B-A", "I-A", "B-B", "I-B"]), min_size=1, max_size=8)


def sentences(*tags):
    return [{"words": [f"w{n}" for n in range(len(one))], "tags": list(one)} for one in tags]


def spans(example):
    return [(example.text[entity.start : entity.end], entity.label) for entity in example.entities]


def test_column_files(write):
    (example,) = read(write("a.txt", "#tartu\tB-LOC\n#\tO\nilus\tO")).train
    assert example.words == ["#tartu", "#", "ilus"]
    assert read(write("b.txt", "Hà Nội\tB-LOC")).train[0].words == ["Hà Nội"]
    found = read(write("c.txt", "-DOCSTART- O\nMari B-PER\n\nTartu B-LOC")).train
    assert [spans(one) for one in found] == [[("Mari", "PER")], [("Tartu", "LOC")]]


def test_numbers_before_words_are_not_the_words(write):
    path = write("a.iob2", "# text = Mari elab\n1\tMari\tB-PER\n2\telab\tO\n\n1\tJah\tO\n")
    assert [example.words for example in read(path).train] == [["Mari", "elab"], ["Jah"]]


def test_the_label_column_can_be_named(write):
    path = write("a.conll", "word ner pos\nMari B-PER H\nelab O V\n")
    assert spans(read(path, label="ner").train[0]) == [("Mari", "PER")]
    path = write("b.conll", "Mari B-PER H\nelab O V\n")
    assert (read(path, label="2").task, read(path, label="3").task, read(path).task) == (
        "ner",
        "tag",
        "tag",
    )


def test_multiword_tokens_and_empty_nodes_are_kept(write):
    (sentence,) = conllu.sentences(write("a.conllu", MULTIWORD), None)
    assert sentence.example.words == ["de", "el", "mar azul"]
    assert sentence.example.tags["feats"] == ["_", "A=B", "_"]
    assert conllu.rewrite(sentence, {"upos": ["X", "DET", "NOUN"]}) == MULTIWORD.replace("ADP", "X")


def test_malformed_tags_are_shown_and_never_classes(write):
    path = write(
        "a.conll", "a B-Per\nb B_Gep\nc B-Per\nd B-ProdSpaceAfter=No\ne I-per\nf B-Per\ng I-Per\n"
    )
    corpus = read(path)
    assert set(corpus.label_counts("train")) == {"Per"}
    assert corpus.findings.places["malformed_tag"] == [
        f"{path}:2 (B_Gep)",
        f"{path}:4 (B-ProdSpaceAfter=No)",
    ]


@pytest.mark.parametrize(
    "record",
    [
        {"text": "Mari elab Tartus", "label": [[10, 16, "LOC"]]},
        {"text": "Mari elab Tartus", "spans": [{"start": 9, "end": 16, "label": "LOC"}]},
        {
            "text": "Mari elab Tartus",
            "entities": [{"start_offset": 10, "end_offset": 16, "label": "LOC"}],
        },
        {
            "data": {"text": "Mari elab Tartus"},
            "annotations": [{"result": [{"value": {"start": 10, "end": 16, "labels": ["LOC"]}}]}],
        },
        {"tokens": ["Mari", "elab", "Tartus"], "ner_tags": ["O", "O", "U-LOC"]},
    ],
)
def test_annotation_tools_exports(write, record):
    assert spans(read(write("a.jsonl", json.dumps(record))).train[0]) == [("Tartus", "LOC")]


def test_a_span_inside_a_word_is_reported_and_stays_gold():
    gold = [{"text": "Mari elab Tartus", "entities": [[0, 4, "PER"], [10, 15, "LOC"]]}]
    predicted = [{"text": "Mari elab Tartus", "entities": [[0, 4, "PER"], [10, 16, "LOC"]]}]
    assert read(gold).findings.counts == {"span_inside_word": 1}
    assert glotfit.score(gold, predicted)["metrics"]["recall"] == 50


@given(tag_lists, st.sampled_from(["IOB1", "IOB2", "BIOES", "BILOU"]))
def test_spans_to_tags_and_back(tags, scheme):
    found = schemes.to_spans(tags)
    assert schemes.to_spans(schemes.to_tags(found, len(tags), scheme)) == found


@pytest.mark.filterwarnings("ignore")
@given(st.lists(st.tuples(tag_lists, tag_lists), max_size=4), st.booleans())
def test_agreement_with_seqeval(rows, strict):
    rows = [(["B-A"], ["B-A"]), *((a[: len(b)], b[: len(a)]) for a, b in rows)]
    gold, predicted = map(list, zip(*rows, strict=True))
    mode = {"mode": "strict", "scheme": IOB2} if strict else {}
    ours = glotfit.score(sentences(*gold), sentences(*predicted), strict=strict)
    assert ours["score"] == pytest.approx(
        100 * seqeval.f1_score(gold, predicted, **mode), abs=0.006
    )


def test_lenient_and_strict_modes_are_named():
    gold, predicted = (
        sentences(["B-PER", "I-PER", "O", "B-LOC"]),
        sentences(["I-PER", "I-PER", "O", "B-LOC"]),
    )
    results = [glotfit.score(gold, predicted, strict=strict) for strict in (False, True)]
    assert [(one["score"], one["mode"]) for one in results] == [
        (100, "conlleval"),
        (66.67, "strict"),
    ]


def test_schemes_become_spans_first():
    assert (
        glotfit.score(
            sentences(["B-LOC", "E-LOC"] * 2), sentences(["B-LOC", "I-LOC", "I-LOC", "E-LOC"])
        )["score"]
        == 0
    )
    assert (
        glotfit.score(
            sentences(["B-LOC", "L-LOC", "U-PER"]),
            sentences(["I-LOC", "I-LOC", "I-PER"]),
            strict=True,
        )["score"]
        == 100
    )


def test_feats_are_scored_as_conll_2018_does(write):
    line = "1\ta\t_\tNOUN\tS\t{}\t0\troot\t_\t_\n\n"
    gold, predicted = (
        write("a.conllu", line.format("Case=Nom|NumForm=Word|Number=Sing")),
        write("b.conllu", line.format("Number=Sing|Case=Nom")),
    )
    assert glotfit.score(gold, predicted)["metrics"] == {
        "upos": 100,
        "xpos": 100,
        "feats": 100,
        "feats_exact": 0,
        "mean_accuracy": 100,
    }


def test_agreement_with_the_official_ud_scorer(write):
    from udtools import udeval

    gold = tiny.treebank(30)
    changed = gold.replace("NOUN\tS", "ADJ\tS", 9).replace("Case=Ine|Number=Sing", "Case=Ine", 7)
    changed = changed.replace("VerbForm=Fin", "Typo=Yes|VerbForm=Fin").replace("\tJ\t", "\tD\t", 4)
    paths = write("a.conllu", gold), write("b.conllu", changed)
    theirs = udeval.evaluate(*(udeval.load_conllu_file(str(path)) for path in paths))
    ours = glotfit.score(*paths)["metrics"]
    for column, name in (("upos", "UPOS"), ("xpos", "XPOS"), ("feats", "UFeats")):
        assert 100 > ours[column] == pytest.approx(100 * theirs[name].f1, abs=0.006)


def test_differing_words_give_the_first_line(write):
    result = cli(
        "score", write("a.conll", "a O\n\nb B-X\nc O\n"), write("b.conll", "a O\n\nb B-X\nd O\n")
    )
    assert result.status == 2
    assert "a.conll:4" in result.err and "b.conll:4" in result.err


def test_offsets_point_into_the_callers_text():
    split = WordSplitter().split
    assert split(Example("   Mari  Tartus")).starts == [3, 9]
    example = split(Example("😀 J. Kask läks\nkoju. Ta magas."))
    assert [example.words[start:end] for start, end in example.sentences()] == [
        ["😀", "J", ".", "Kask", "läks", "koju", "."],
        ["Ta", "magas", "."],
    ]


@given(st.text())
def test_words_cover_all_but_the_spaces(text):
    example = WordSplitter(["a b"], keeps_hyphens=True).split(Example(text))
    assert [
        text[start : start + len(word)]
        for start, word in zip(example.starts, example.words, strict=True)
    ] == list(example.words)
    assert "".join("".join(example.words).split()) == "".join(text.split())


def test_the_splitter_learns_the_corpus_way_with_words():
    splitter = WordSplitter.learn([Example.of_words(["Hà Nội", "e-post", "nt.", "x"])])
    assert splitter.split(Example("ở hà nội nt. covid-19")).words == [
        "ở",
        "hà nội",
        "nt.",
        "covid-19",
    ]
