"""`inspect`: what was read, and what is wrong with it."""

import os
from pathlib import Path
from typing import Any

from glotfit.api.options import data_spec
from glotfit.data import checks
from glotfit.data.corpus import Corpus, locate, read_corpus, usable
from glotfit.data.outputs import check_target
from glotfit.data.preparing import name_of
from glotfit.data.writing import write_rows
from glotfit.errors import GlotfitError

_TOKENIZED_TEXTS = 20_000


def inspect(
    data: Any,
    *,
    encoder: str | None = None,
    suspects: str | os.PathLike[str] | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Describe the splits as the files have them. `suspects` names a file for doubtful rows."""
    spec = data_spec(data, options)
    if options:
        raise GlotfitError(f"inspect has no option {next(iter(options))!r}.")
    parts = locate(spec.data, spec.dev, spec.test)
    if suspects is not None:
        check_target(Path(suspects))
        if Path(suspects).exists():
            raise GlotfitError(
                f"--suspects {suspects} exists, and may hold corrections. Name a new file."
            )
    whole = read_corpus(parts, spec.options, name_of(data))
    corpus = usable(whole)
    checks.check(corpus)
    result = {
        "task": corpus.task,
        "read": corpus.layout.describe(),
        "splits": {split: checks.summarise(corpus, split) for split in corpus.splits},
        "problems": corpus.findings.as_list(),
    }
    if encoder:
        result["encoder"] = _tokenizer_fit(corpus, encoder)
    if suspects is not None:
        from glotfit.study.suspects import find_suspects

        rows = find_suspects(corpus)
        write_rows(Path(suspects), rows)
        result["suspects"] = {"file": os.fspath(suspects), "rows": len(rows)}
    return result


def _tokenizer_fit(corpus: Corpus, name: str) -> dict[str, Any]:
    from glotfit.encoders import catalogue, download
    from glotfit.encoders.checkpoint import Checkpoint

    encoder = catalogue.find(name)
    subwords = Checkpoint(encoder, download.fetch(encoder)).subwords(None)
    examples = [example for split in corpus.splits.values() for example in split]
    examples = examples[:: len(examples) // _TOKENIZED_TEXTS + 1]
    texts = subwords.of_texts(example.text for example in examples)
    words = sum(len(example.words or example.text.split()) for example in examples)
    framing = subwords.framing
    return {
        "name": encoder.name,
        "window": framing.window,
        "subwords_per_word": round(sum(map(len, texts)) / words, 2),
        "unknown_percent": round(
            100 * sum(framing.unknown in ids for ids in texts) / len(texts), 2
        ),
        "over_long_percent": round(
            100 * sum(len(ids) > framing.room for ids in texts) / len(texts), 2
        ),
    }
