"""The stock transformers Trainer at its best settings, on multi-label JSON Lines splits.

Usage: stock_trainer.py SPLITS_FOLDER ENCODER MODEL_OUT. Prints one JSON object last.
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from sklearn.metrics import f1_score
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    Trainer,
    TrainingArguments,
    set_seed,
)


def main(splits: Path, encoder: str, out: str) -> None:
    set_seed(0)
    rows = {
        name: [json.loads(line) for line in (splits / f"{name}.jsonl").open(encoding="utf-8")]
        for name in ("train", "dev", "test")
    }
    labels = sorted({label for row in rows["train"] for label in row["labels"]})
    tokenizer = AutoTokenizer.from_pretrained(encoder)
    data = {
        name: [
            dict(
                tokenizer(row["text"], truncation=True),
                labels=[float(label in row["labels"]) for label in labels],
            )
            for row in split
        ]
        for name, split in rows.items()
    }
    model = AutoModelForSequenceClassification.from_pretrained(
        encoder, problem_type="multi_label_classification", id2label=dict(enumerate(labels))
    )
    arguments = TrainingArguments(
        out,
        num_train_epochs=3,
        learning_rate=5e-5,
        per_device_train_batch_size=16,
        train_sampling_strategy="group_by_length",
        bf16=torch.cpu._is_avx512_bf16_supported(),
        use_cpu=True,
        save_strategy="no",
        report_to=[],
    )
    trainer = Trainer(model, arguments, train_dataset=data["train"], processing_class=tokenizer)
    result = {"training_seconds": trainer.train().metrics["train_runtime"]}
    trainer.save_model(out)
    # Grouping by length also reorders predictions, so they are scored against the returned labels.
    for name in ("dev", "test"):
        output = trainer.predict(data[name])
        predicted = np.asarray(output.predictions) > 0
        result[name] = 100 * f1_score(output.label_ids > 0.5, predicted, average="micro")
    print(json.dumps(result))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3])
