"""UDPipe's tagger."""

from pathlib import Path

from glotfit.baselines import BaselineOptions
from glotfit.errors import GlotfitError, TrainingFailed, import_extra
from glotfit.runtime.third_party import UDPIPE_FIELDS, UDPIPE_FILE, UdpipeScorer, udpipe_sentences
from glotfit.training.job import Fitted, Job


def fit(job: Job, folder: Path, options: BaselineOptions) -> Fitted:
    udpipe = import_extra("ufal.udpipe", "udpipe")
    columns = list(job.corpus.layout.labels)
    if not set(columns) <= set(UDPIPE_FIELDS):
        raise GlotfitError(
            f"UDPipe tags only {', '.join(UDPIPE_FIELDS)}, not {', '.join(columns)}."
        )
    train, dev = udpipe.Sentences(), udpipe.Sentences()
    for sentences, examples in ((train, job.corpus.train), (dev, job.corpus.dev)):
        for sentence in udpipe_sentences(examples, columns):
            sentences.append(sentence)
    settings = f"use_lemma=0;provide_lemma=0;iterations={options.epochs or 20}"
    error, skip = udpipe.ProcessingError(), udpipe.Trainer.NONE
    model = udpipe.Trainer.train("morphodita_parsito", train, dev, skip, settings, skip, error)
    if error.occurred():
        raise TrainingFailed(f"UDPipe failed: {error.message}")
    (folder / UDPIPE_FILE).write_bytes(model)
    system = {"kind": "udpipe", "columns": columns}
    return Fitted(system, UdpipeScorer(folder, system, job.task)(job.corpus.dev))
