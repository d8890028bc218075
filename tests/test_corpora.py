"""The real corpora, where they lie beside the checkout."""

import pytest

import glotfit
from glotfit.data.formats import conllu

EXPECTED = {
    "vi/uit-restaurant": ("multilabel", "examples", [7028, 771, 1938], {}),
    "vi/uit-hotel": ("multilabel", "examples", [7180, 795, 2030], {}),
    "vi/vlsp-restaurant": (
        "multilabel",
        "examples",
        [2961, 1290, 500],
        {"copies_across_splits": 38, "mixed_unicode": 107},
    ),
    "vi/visfd": ("multilabel", "examples", [7786, 1112, 2224], {}),
    "vi/ud-vtb": ("tag", "examples", [1400, 1123, 800], {}),
    "semeval2016/restaurants_train_spanish.xml": ("multilabel", "examples", [2070], {}),
    "semeval2016/restaurants_train_dutch.xml": ("multilabel", "examples", [1722], {}),
    "semeval2016/restaurants_test_dutch.xml": ("multilabel", "examples", [575], {}),
    "semeval2016/restaurants_train_russian.xml": ("multilabel", "examples", [3655], {}),
    "semeval2016/restaurants_train_turkish.xml": ("multilabel", "examples", [1232], {}),
    "semeval2016/AR_Hotels_Train_SB1.xml": ("multilabel", "examples", [4802], {}),
    "et/ud-edt": ("tag", "words", [344_613, 44_630, 48_491], {}),
    "et/ud-ewt": ("tag", "words", [55_073, 10_002, 13_153], {}),
    "et/edt-ner": (
        "ner",
        "examples",
        [24_632, 3127, 3214],
        {"malformed_tag": 17, "label_spelling": 1, "orphan_inside_tag": 69},
    ),
    "et/estner-excerpt": ("ner", "examples", [270, 29], {}),
    "et/valence": ("classify", "examples", [2122], {"copies": 9, "conflicting_labels": 6}),
    "et/sib200": ("classify", "examples", [701, 99, 204], {}),
    "other/ud-czech-pud": ("tag", "examples", [1000], {}),
}


@pytest.mark.parametrize("name", EXPECTED)
def test_counts_and_oddities(corpora, name):
    task, unit, counts, oddities = EXPECTED[name]
    result = glotfit.inspect(corpora / name)
    assert (result["task"], [split[unit] for split in result["splits"].values()]) == (task, counts)
    assert (
        oddities.items()
        <= {problem["kind"]: problem["count"] for problem in result["problems"]}.items()
    )


def test_conllevals_own_example(corpora, write):
    rows = [
        line.split() for line in (corpora / "other/conlleval/output.txt").read_text().splitlines()
    ]
    gold, predicted = (
        write(f"{n}.txt", "\n".join(" ".join(row[:2] + row[n : n + 1]) for row in rows))
        for n in (2, 3)
    )
    result = glotfit.score(gold, predicted)
    assert result["score"] == 74.35
    for line in (corpora / "other/conlleval/result.txt").read_text().splitlines()[2:]:
        label, _, precision, _, recall, _, f1, found = (part.strip(":%;") for part in line.split())
        ours = result["labels"][label]
        assert [ours[key] for key in ("precision", "recall", "f1", "predicted")] == list(
            map(float, (precision, recall, f1, found))
        )


def test_czech_is_written_back_byte_for_byte(corpora):
    path = corpora / "other/ud-czech-pud/cs_pud-ud-test.conllu"
    sentences = conllu.sentences(path, None)
    written = (
        conllu.rewrite(one, {name: one.example.tags[name] for name in conllu.USUAL_COLUMNS})
        for one in sentences
    )
    assert "".join(written).encode() == path.read_bytes()
