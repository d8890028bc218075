"""The two peers for prediction: the transformers pipeline, and plain ONNX Runtime int8.

predict.py prepare ENCODER TASK LABELS FOLDER   builds both from a checkpoint
predict.py pipeline|int8 FOLDER TEXTS           labels a file of lines
"""

import json
import sys
from pathlib import Path

BATCH = 16


def prepare(encoder: str, task: str, labels: str, folder: str) -> None:
    """A new head costs what a trained one does, so speed can be compared without training."""
    import torch
    import transformers
    from onnxruntime.quantization import quantize_dynamic

    kind = "Token" if task in ("tag", "ner") else "Sequence"
    auto = getattr(transformers, f"AutoModelFor{kind}Classification")
    model = auto.from_pretrained(encoder, num_labels=int(labels)).eval()
    model.save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(encoder).save_pretrained(folder)
    ids, axes = torch.full((2, 8), 5), {0: "batch", 1: "length"}
    names = ["input_ids", "attention_mask"]
    inputs = (ids, torch.ones_like(ids).tril(5))
    dynamic = dict.fromkeys(names, axes)
    torch.onnx.export(
        model, inputs, f"{folder}/float.onnx", input_names=names, dynamic_axes=dynamic, dynamo=False
    )
    quantize_dynamic(f"{folder}/float.onnx", f"{folder}/int8.onnx")


def pipeline(folder: str, texts: list[str]) -> None:
    import transformers

    by_word = "TokenClassification" in Path(folder, "config.json").read_text()
    label = transformers.pipeline(
        "token-classification" if by_word else "text-classification", folder
    )
    for answer in label(texts, **({} if by_word else {"truncation": True})):
        print(json.dumps(answer, default=float))


def int8(folder: str, texts: list[str]) -> None:
    import numpy as np
    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
    tokenizer.enable_truncation(512)
    session = onnxruntime.InferenceSession(f"{folder}/int8.onnx")
    encoded = [one.ids for one in tokenizer.encode_batch_fast(texts)]
    order, answers = np.argsort([len(ids) for ids in encoded]), {}
    for start in range(0, len(order), BATCH):
        rows = order[start : start + BATCH]
        ids = np.ones((len(rows), len(encoded[rows[-1]])), np.int64)
        for place, row in enumerate(rows):
            ids[place, : len(encoded[row])] = encoded[row]
        logits = session.run(
            None, {"input_ids": ids, "attention_mask": (ids != 1).astype(np.int64)}
        )[0]
        answers |= zip(rows, logits.argmax(-1).tolist(), strict=True)
    for row in range(len(texts)):
        print(json.dumps(answers[row]))


if __name__ == "__main__":
    verb, *arguments = sys.argv[1:]
    if verb == "prepare":
        prepare(*arguments)
    else:
        lines = Path(arguments[1]).read_text(encoding="utf-8").splitlines()
        {"pipeline": pipeline, "int8": int8}[verb](arguments[0], lines)
