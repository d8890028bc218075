"""The stock transformers Trainer at its best settings, for any of the four tasks."""

import torch
import transformers
from contest import BATCH, EPOCHS, RATE, Contest

IGNORED = -100

contest = Contest()
labels = contest.labels
transformers.set_seed(0)
tokenizer = transformers.AutoTokenizer.from_pretrained(contest.encoder)
kind = "Token" if contest.by_word else "Sequence"
model = getattr(transformers, f"AutoModelFor{kind}Classification").from_pretrained(
    contest.encoder, id2label=dict(enumerate(labels))
)


def encode(row: dict) -> transformers.BatchEncoding:
    return tokenizer(row[contest.source], truncation=True, is_split_into_words=contest.by_word)


def first_subwords(encoded: transformers.BatchEncoding) -> dict[int, int]:
    places = reversed(list(enumerate(encoded.word_ids())))
    return {word: place for place, word in places if word is not None}


def example(row: dict) -> dict:
    encoded, gold = encode(row), row[contest.target]
    if contest.by_word:
        targets = [IGNORED] * len(encoded["input_ids"])
        for word, place in first_subwords(encoded).items():
            targets[place] = labels.index(gold[word])
    elif contest.task == "multilabel":
        targets = [float(label in gold) for label in labels]
    else:
        targets = labels.index(gold)
    return dict(encoded, labels=targets)


def answer(row: dict, encoded: transformers.BatchEncoding, logits: torch.Tensor) -> list | str:
    if contest.task == "multilabel":
        return [label for label, logit in zip(labels, logits, strict=True) if logit > 0]
    best = logits.argmax(-1).tolist()
    if contest.task == "classify":
        return labels[best]
    places = first_subwords(encoded)
    return [labels[best[places.get(word, 0)]] for word in range(len(row["words"]))]


@torch.no_grad()
def predict(rows: list[dict]) -> list:
    """In batches of like length, which is faster than the Trainer's own `predict`."""
    model.eval()
    encoded, answers = [encode(row) for row in rows], [None] * len(rows)
    order = torch.tensor([len(one["input_ids"]) for one in encoded]).argsort()
    for batch in map(torch.Tensor.tolist, order.split(BATCH)):
        inputs = tokenizer.pad([encoded[index] for index in batch], return_tensors="pt")
        for index, logits in zip(batch, model(**inputs).logits, strict=True):
            answers[index] = answer(rows[index], encoded[index], logits)
    return answers


class Clock(transformers.TrainerCallback):
    def on_train_begin(self, *_: object, **__: object) -> None:
        contest.start()

    def on_epoch_end(self, *_: object, **__: object) -> None:
        contest.end_epoch(predict)


arguments = transformers.TrainingArguments(
    str(contest.model),
    num_train_epochs=EPOCHS,
    learning_rate=RATE,
    per_device_train_batch_size=BATCH,
    train_sampling_strategy="group_by_length",
    bf16=torch.cpu._is_avx512_bf16_supported(),
    use_cpu=True,
    save_strategy="no",
    disable_tqdm=True,
    report_to=[],
)
trainer = transformers.Trainer(
    model,
    arguments,
    transformers.DataCollatorForTokenClassification(tokenizer) if contest.by_word else None,
    [example(row) for row in contest.train],
    processing_class=tokenizer,
    callbacks=[Clock()],
)
trainer.train()
trainer.save_model()
contest.finish(predict)
