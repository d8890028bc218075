"""The POS and morphology that an NER model takes in, predicted as in real use."""

from collections.abc import Sequence
from dataclasses import replace

from glotfit.data.example import Example
from glotfit.errors import import_extra
from glotfit.text.preprocess import Preprocessing

TAGGER_FOLDER = "tagger"
VABAMORF_COLUMNS = ("upos", "feats")
_LONGEST_SENTENCE = 500  # Vabamorf's disambiguator fails on very long ones


def vabamorf(examples: Sequence[Example]) -> list[Example]:
    analyser = import_extra("estnltk.vabamorf.morf", "estnltk").Vabamorf.instance()
    tagged = []
    for example in examples:
        words = [Preprocessing().word(word).strip() or "_" for word in example.words]
        analyses = [
            (word["analysis"] or [{}])[0]
            for start, end in example.sentences()
            for part in range(start, end, _LONGEST_SENTENCE)
            for word in analyser.analyze(words[part : min(part + _LONGEST_SENTENCE, end)])
        ]
        upos = [analysis.get("partofspeech") or "_" for analysis in analyses]
        feats = [analysis.get("form") or "_" for analysis in analyses]
        tagged.append(replace(example, tags={"upos": upos, "feats": feats}))
    return tagged
