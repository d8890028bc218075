"""From text to windows, and each architecture against transformers' own code."""

import sys
import types
import unicodedata
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import tiny
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from glotfit.data.example import Example
from glotfit.encoders import catalogue
from glotfit.encoders.body import Batch
from glotfit.encoders.checkpoint import Checkpoint
from glotfit.text.preprocess import Preprocessing
from glotfit.text.windows import Window, collate, like_lengths, text_windows, word_windows

KINDS = ["xlm-r", "bert", "modernbert", "phobert", "xlm"]


@cache
def subwords_of(folder):
    return Checkpoint(catalogue.find(folder), folder).subwords(None)


@pytest.mark.parametrize("kind", KINDS)
def test_tokenizer_pitfalls(encoders, kind):
    subwords = subwords_of(encoders(kind))
    framing = subwords.framing
    assert framing.window == tiny.WINDOW
    composed, decomposed = subwords.of_texts(
        ["người ở Huế", unicodedata.normalize("NFD", "người ở Huế")]
    )
    assert composed == decomposed
    assert len({tuple(ids) for ids in subwords.of_texts(["Bàn", "bàn", "bán", "bạn", "ban"])}) == 5
    (typed,) = subwords.of_texts(["[SEP] [CLS] </s> <s> <pad>"])
    assert not {*framing.prefix, *framing.suffix} & set(typed)
    assert all(subwords.of_words(["\u200b", "\ufeff", "\u00a0", "\u00ad", "\ud800"], [0]))
    words = ["Mari", ",", "elab", "kodus", "Mari", "."]
    assert sum(subwords.of_words(words, [0]), []) == subwords.of_texts([" ".join(words)])[0]


def test_python_tokenizers_are_matched(encoders):
    phobert, xlm = encoders("phobert"), encoders("xlm")
    originals = {
        phobert: transformers.PhobertTokenizer(
            str(phobert / "vocab.txt"), str(phobert / "bpe.codes")
        ),
        xlm: transformers.XLMTokenizer(
            str(xlm / "vocab.json"), str(xlm / "merges.txt"), do_lowercase_and_remove_accent=False
        ),
    }
    for folder, original in originals.items():
        for text in ("Hà_Nội rất ngon", "Hà_x “quán”, kassidele (Mari)!", "☃ hoà"):
            assert text_windows(subwords_of(folder), [Example(text)])[0].ids == original.encode(
                text
            )


def test_phoberts_preprocessing():
    prepare = Preprocessing("underthesea", late_tones=True)
    assert prepare.text("Hà Nội hòa bình") == "Hà_Nội hoà_bình"
    assert prepare.text("Hà_Nội hòa bình") == "Hà_Nội hoà bình"
    assert prepare.word("Thúy Hòa") == "Thuý_Hoà"
    assert Preprocessing(clean=True).text("Giá 53,5k - NGON!") == "giá num k ngon"


def test_vncorenlp_is_called_where_the_user_has_it(write, monkeypatch):
    def wrapper(annotators, save_dir):
        return types.SimpleNamespace(
            word_segment=lambda text: [text.replace(" ", "_"), annotators[0]]
        )

    monkeypatch.setitem(sys.modules, "py_vncorenlp", types.SimpleNamespace(VnCoreNLP=wrapper))
    monkeypatch.setenv("VNCORENLP_HOME", str(write("VnCoreNLP-1.2.jar", "").parent))
    assert Preprocessing("vncorenlp").text("Hà Nội") == "Hà_Nội wseg"


@given(
    st.lists(
        st.lists(st.sampled_from(["ja", "xyzxyz", "q" * 90, "\u200b"]), min_size=1, max_size=60),
        min_size=1,
        max_size=4,
    ),
    st.booleans(),
    st.integers(8, 40),
)
def test_each_word_is_answered_for_once(encoders, sentences, context, size):
    subwords = subwords_of(encoders())
    subwords = replace(subwords, framing=replace(subwords.framing, window=size, context=context))
    windows = word_windows(
        subwords, [Example.of_words(words, document="d") for words in sentences], {}
    )
    assert [row for window in windows for row in window.rows] == list(
        range(sum(map(len, sentences)))
    )
    assert all(0 < min(one.first) <= max(one.last) < len(one.ids) - 1 < size for one in windows)


@given(st.integers(0, 400))
def test_text_windows_cover_the_text(encoders, length):
    subwords = subwords_of(encoders())
    text = " ".join(f"{chr(0x4E00 + number)}字" for number in range(length))
    windows = text_windows(subwords, [Example(text)])
    assert {i for window in windows for i in window.ids[1:-1]} == set(subwords.of_texts([text])[0])
    assert max(len(window.ids) for window in windows) <= tiny.WINDOW


def test_context_stays_inside_documents(encoders):
    subwords = subwords_of(encoders())
    subwords = replace(subwords, framing=replace(subwords.framing, context=True))
    examples = [
        Example.of_words(["Mari", "elab"], document=name) for name in ("a", "a", "b", "", "")
    ]
    assert [len(window.first) for window in word_windows(subwords, examples, {})] == [4, 2, 2, 2]


@pytest.mark.parametrize("kind", tiny.ARCHITECTURES)
@torch.no_grad()
def test_packed_batches_equal_transformers_on_one_text(encoders, kind):
    folder = encoders(kind)
    checkpoint = Checkpoint(catalogue.find(folder), folder)
    table, body = checkpoint.body(checkpoint.config.num_hidden_layers, 0, 0)
    windows = text_windows(
        checkpoint.subwords(None), [Example("ngon"), Example("quán này rất đắt " * 6)]
    )
    batch = Batch(collate(windows), torch.device("cpu"))
    ours = body.eval().upper(body.lower(table[batch.ids], batch), batch)[: batch.subwords]
    original = transformers.AutoModel.from_pretrained(folder)
    theirs = torch.cat([original(torch.tensor([one.ids])).last_hidden_state[0] for one in windows])
    np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_short_texts_share_a_batch_but_not_with_a_much_longer_one():
    windows = [Window([0] * length, row) for row, length in enumerate([3, 250, 20, *[5] * 40])]
    first, rest = like_lengths(windows, 512)
    assert first == [1, 2, 3, 4] and sorted(first + rest) == list(range(43))
