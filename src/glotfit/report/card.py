"""The model card, and the facts about data and scores that complete a model folder."""

import re
from pathlib import Path
from typing import Any

from glotfit.data.corpus import Corpus
from glotfit.folders import write_json, write_text
from glotfit.runtime.folder import CARD, MANIFEST, read_manifest

_TASK_NAMES = {
    "classify": "text classification",
    "multilabel": "multi-label classification",
    "tag": "word tagging",
    "ner": "named entity recognition",
}


def markdown_text(text: object) -> str:
    """Users' names and labels, with nothing that Markdown or HTML would act on."""
    return re.sub(r"([\\`*_\[\]<>|&!~$])", r"\\\1", " ".join(str(text).split()))


def describe(folder: Path, corpus: Corpus, test: dict[str, Any]) -> None:
    """Note the split and the test score in the manifest, and write the card."""
    manifest = read_manifest(folder)
    manifest["held_out"] = corpus.held_out
    manifest["data"] = corpus.facts
    manifest["scores"] |= {
        "test": test["score"],
        "interval": test["interval"],
        "metrics": test["metrics"],
    }
    write_json(folder / MANIFEST, manifest)
    write_text(folder / CARD, _card(manifest))


def _card(manifest: dict[str, Any]) -> str:
    origin, data, scores = manifest["origin"], manifest["data"], manifest["scores"]
    task = manifest["layout"]["task"]
    labels = manifest["layout"]["labels"] if task == "tag" else manifest["task"]["labels"]
    shown = ", ".join(map(markdown_text, labels[:50])) + (", ..." if len(labels) > 50 else "")
    bases = [
        f"- {markdown_text(part['encoder'])}, licence: {part['licence']}"
        for part in origin.get("members", [origin])
        if "encoder" in part
    ]
    low, high = scores["interval"]
    others = ", ".join(
        f"{markdown_text(name)} {value}" for name, value in scores["metrics"].items()
    )
    return f"""# {markdown_text(origin["name"])} for {_TASK_NAMES[task]}

Made with glotfit {manifest["glotfit"]}. It predicts: {shown}.

## Use

```python
import glotfit

print(glotfit.load("path/to/this/folder").predict(["Your text."]))
```

Or: `glotfit predict path/to/this/folder new.csv`.

## Data

{markdown_text(data["name"])}: {data["train"]} examples to train on, {data["dev"]} (dev) to choose \
the epoch and thresholds, and {data["test"]} (test) that chose nothing.

## Scores

| {manifest["metric"]} on dev | on test | 95% interval |
|---|---|---|
| {scores["dev"]} | {scores["test"]} | {low} to {high} |

On test: {others}. These are the scores of this folder, run as `predict` runs it.

## Base encoder and licence

{chr(10).join(bases) or "None: no pretrained encoder was used."}

The terms of the training data apply as well.

## Limits

- The scores hold for text like the training data. Other domains and languages will score lower.
- It knows only the labels above, and repeats any bias in the labels that it learned from.
- Its scores rank answers; they are not calibrated probabilities.
- The folder can hold words from the training data. Share it as you would share that.
"""
