"""Tiny encoders and corpora, built on the spot."""

import csv
import json
import random
import string
from itertools import pairwise

import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

CLUES = {"food": ["ngon", "phở"], "price": ["đắt", "rẻ"], "service": ["chậm", "nhanh"]}
FILLER = ["quán", "này", "rất", "hơi", "thì", "mà", "hôm", "nay"]
PEOPLE, PLACES = ["Mari", "Jaan", "Kati"], ["Tartus", "Pärnus", "Narvas"]
VERBS, NOUNS = ["elab", "käib", "laulab"], ["kass", "koer", "kassid", "koerad"]
WORDS = [
    *sum(CLUES.values(), []),
    *FILLER,
    *PEOPLE,
    *PLACES,
    *VERBS,
    *NOUNS,
    "ja",
    "Kask",
    "Bàn",
    "bán",
    "bạn",
]
ALPHABET = sorted(
    set("".join(WORDS) + string.ascii_letters + string.digits + string.punctuation + "ườởếòàộ")
)
WINDOW = 64
SHAPE = {
    "hidden_size": 32,
    "num_hidden_layers": 3,
    "num_attention_heads": 2,
    "intermediate_size": 64,
}


def reviews(count, several=False, seed=0):
    rng, rows = random.Random(seed), {}
    while len(rows) < count:
        labels = sorted(rng.sample(sorted(CLUES), rng.randint(1, 2) if several else 1))
        words = rng.choices(FILLER, k=rng.randint(2, 6)) + [
            rng.choice(CLUES[name]) for name in labels
        ]
        rng.shuffle(words)
        rows[" ".join(words)] = labels if several else labels[0]
    return list(rows.items())


def write_csv(path, rows, header=("text", "label"), **dialect):
    with path.open("w", encoding="utf-8", newline="") as file:
        lines = [
            ["|".join(cell) if isinstance(cell, list) else cell for cell in row] for row in rows
        ]
        csv.writer(file, **dialect).writerows([header, *lines] if header else lines)
    return path


def treebank(count, entities=False, seed=0):
    rng, lines = random.Random(seed), []
    for number in range(count):
        rows = [(rng.choice(PEOPLE), "PROPN", "H", "Case=Nom|Number=Sing", "B-Per")]
        if rng.random() < 0.4:
            rows.append(("Kask", "PROPN", "H", "Case=Nom|Number=Sing", "I-Per"))
        for noun in rng.choices(NOUNS, k=rng.randint(0, 3)):
            plural = "Plur" if noun.endswith("d") else "Sing"
            rows += [
                ("ja", "CCONJ", "J", "_", ""),
                (noun, "NOUN", "S", f"Case=Nom|Number={plural}", ""),
            ]
        root = len(rows) + 1
        rows.append((rng.choice(VERBS), "VERB", "V", "Mood=Ind|VerbForm=Fin", ""))
        rows += [
            (rng.choice(PLACES), "PROPN", "H", "Case=Ine|Number=Sing", "B-Loc"),
            (".", "PUNCT", "Z", "_", ""),
        ]
        lines += [f"# newdoc id = d{number}"] * (number % 4 == 0)
        lines += [f"# sent_id = s{number}", "# text = " + " ".join(row[0] for row in rows)]
        for position, (word, upos, xpos, feats, entity) in enumerate(rows, 1):
            head, relation = (0, "root") if position == root else (root, "dep")
            misc = f"NE={entity}" if entities and entity else "_"
            lines.append(
                f"{position}\t{word}\t{word}\t{upos}\t{xpos}\t{feats}\t{head}\t{relation}\t_\t{misc}"
            )
        lines.append("")
    return "\n".join(lines) + "\n"


def _merges(spelled):
    """Merges that build each word from the left."""
    merges = {}
    for pieces in spelled:
        prefixes = ["".join(pieces[:size]) for size in range(1, len(pieces) + 1)]
        merges |= {(left, whole[len(left) :]): None for left, whole in pairwise(prefixes)}
    return list(merges)


def _wordpiece(folder):
    """Only vocab.txt: a cased checkpoint with no tokenizer config."""
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    pieces = list(
        dict.fromkeys([*special, *ALPHABET, *(f"##{c}" for c in ALPHABET), *WORDS, "漢", "字"])
    )
    (folder / "vocab.txt").write_text("\n".join(pieces) + "\n", encoding="utf-8")
    return len(pieces)


def _save_fast(folder, tokenizer):
    tokenizer.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    names = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **names).save_pretrained(
        folder
    )
    return tokenizer.get_vocab_size()


def _unigram(folder):
    pieces = [(token, 0.0) for token in ("<s>", "<pad>", "</s>", "<unk>")]
    pieces += [(f"▁{word}", -3.0) for word in WORDS] + [(c, -8.0) for c in ["▁", *ALPHABET]]
    pieces += [(f"▁{chr(0x4E00 + number)}字", -9.0) for number in range(3000)]  # another language's
    tokenizer = Tokenizer(models.Unigram(pieces, 3))
    tokenizer.normalizer = normalizers.Replace("\u200b", "")
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
    )
    return _save_fast(folder, tokenizer)


def _byte_level(folder):
    splitter = pre_tokenizers.ByteLevel(add_prefix_space=False)
    merges = _merges(
        list(splitter.pre_tokenize_str(space + word)[0][0]) for word in WORDS for space in (" ", "")
    )
    pieces = ["<s>", "<pad>", "</s>", "<unk>", *sorted(splitter.alphabet()), *map("".join, merges)]
    tokenizer = Tokenizer(models.BPE({p: n for n, p in enumerate(dict.fromkeys(pieces))}, merges))
    tokenizer.pre_tokenizer = splitter
    return _save_fast(folder, tokenizer)


def _suffix_bpe():
    merges = _merges(
        [*word[:-1], word[-1] + "</w>"] for word in [*WORDS, "Hà_Nội", "hoà", "hôm_nay"]
    )
    return merges, list(
        dict.fromkeys([*ALPHABET, *(c + "</w>" for c in ALPHABET), *map("".join, merges)])
    )


def _phobert(folder):
    merges, pieces = _suffix_bpe()
    pieces.remove("Hà_")  # the real merges also pass through pieces that the vocabulary lacks
    spelled = [
        piece.removesuffix("</w>") if piece.endswith("</w>") else piece + "@@" for piece in pieces
    ]
    (folder / "vocab.txt").write_text(
        "".join(f"{piece} 1\n" for piece in spelled), encoding="utf-8"
    )
    (folder / "bpe.codes").write_text("".join(f"{a} {b} 1\n" for a, b in merges), encoding="utf-8")
    return len(pieces) + 5


def _xlm(folder):
    merges, pieces = _suffix_bpe()
    pieces = ["<s>", "</s>", "<pad>", "<unk>", *(f"<special{n}>" for n in range(10)), *pieces]
    (folder / "vocab.json").write_text(json.dumps({piece: n for n, piece in enumerate(pieces)}))
    (folder / "merges.txt").write_text("".join(f"{a} {b} 1\n" for a, b in merges), encoding="utf-8")
    return len(pieces)


_ROBERTA = SHAPE | {"max_position_embeddings": WINDOW + 2, "pad_token_id": 1, "type_vocab_size": 1}
_BERT = SHAPE | {"max_position_embeddings": WINDOW}
_SPECIAL = {
    "pad_token_id": 1,
    "bos_token_id": 0,
    "cls_token_id": 0,
    "eos_token_id": 2,
    "sep_token_id": 2,
}
ARCHITECTURES = {
    "xlm-r": ("xlm-roberta", _unigram, _ROBERTA),
    # Larger weights, so that even a frozen [CLS] says something of the text.
    "bert": ("bert", _wordpiece, _BERT | {"initializer_range": 0.1}),
    "electra": ("electra", _wordpiece, _BERT | {"embedding_size": 32}),
    "distilbert": (
        "distilbert",
        _wordpiece,
        {
            "dim": 32,
            "n_layers": 2,
            "n_heads": 2,
            "hidden_dim": 64,
            "max_position_embeddings": WINDOW,
        },
    ),
    "phobert": ("roberta", _phobert, _ROBERTA),
    "xlm": (
        "xlm",
        _xlm,
        {"emb_dim": 32, "n_layers": 2, "n_heads": 2, "max_position_embeddings": WINDOW},
    ),
    "modernbert": ("modernbert", _byte_level, _BERT | _SPECIAL | {"local_attention": 8}),
}


def encoder(name, folder):
    model_type, write_tokenizer, shape = ARCHITECTURES[name]
    folder.mkdir(parents=True)
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        model_type, vocab_size=write_tokenizer(folder), **shape
    )
    model = transformers.AutoModel.from_config(config)
    for key, value in model.state_dict().items():
        if "position_embeddings" in key:  # random ones would drown the words
            value *= 0.1
    if name == "phobert":  # published as a pickle
        config.save_pretrained(folder)
        torch.save(model.state_dict(), folder / "pytorch_model.bin")
    else:
        model.save_pretrained(folder)
    return folder
