"""Flair's fine-tuned tagger, for tagging or NER, with its own two aids to speed switched on."""

import flair
import torch
from contest import BATCH, EPOCHS, RATE, Contest
from flair.data import Corpus, Dictionary, Sentence
from flair.embeddings import TransformerWordEmbeddings
from flair.models import SequenceTagger
from flair.trainers import ModelTrainer
from flair.trainers.plugins import TrainerPlugin

BF16 = torch.cpu._is_avx512_bf16_supported()

contest = Contest()
flair.set_seed(0)


def labelled(row: dict) -> Sentence:
    sentence = Sentence(row["words"])
    for token, tag in zip(sentence, row[contest.target], strict=True):
        token.add_label("tag", tag)
    return sentence


tags = Dictionary(add_unk=False)
for label in contest.labels:
    tags.add_item(label)
tagger = SequenceTagger(
    TransformerWordEmbeddings(contest.encoder, layers="-1", fine_tune=True),
    tags,
    "tag",
    use_crf=False,
    use_rnn=False,
    reproject_embeddings=False,
)
tagger.predict_spans = False  # the B- and I- tags stand on the words already


def predict(rows: list[dict]) -> list:
    sentences = [Sentence(row["words"]) for row in rows]
    tagger.eval()
    with torch.autocast("cpu", enabled=BF16):
        tagger.predict(sentences, BATCH, force_token_predictions=True)
    return [[token.get_label("tag").value for token in sentence] for sentence in sentences]


class Clock(TrainerPlugin):
    @TrainerPlugin.hook
    def before_training_epoch(self, **_: object) -> None:
        contest.start()

    @TrainerPlugin.hook
    def after_training_epoch(self, **_: object) -> None:
        contest.end_epoch(predict)


# As the test split, dev keeps its words in the reduced vocabulary and is not scored every epoch.
train, dev = ([labelled(row) for row in rows] for rows in (contest.train, contest.dev))
ModelTrainer(tagger, Corpus(train, test=dev, sample_missing_splits=False)).fine_tune(
    contest.model,
    learning_rate=RATE,
    mini_batch_size=BATCH,
    max_epochs=EPOCHS,
    use_amp=BF16,
    reduce_transformer_vocab=True,
    plugins=[Clock()],
)
contest.finish(predict)
