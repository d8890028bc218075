"""SemEval 2014 to 2016 aspect corpora."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from glotfit.data.cells import aspect
from glotfit.data.files import open_bytes, read_lines
from glotfit.data.findings import Findings
from glotfit.data.options import ReadOptions
from glotfit.data.table import Table, from_records
from glotfit.errors import GlotfitError


def read(path: Path, options: ReadOptions, findings: Findings) -> Table:
    from defusedxml import DefusedXmlException, ElementTree

    try:
        if options.encoding:
            root = ElementTree.fromstring("".join(read_lines(path, options.encoding)).lstrip())
        else:  # XML declares its own encoding
            with open_bytes(path) as file:
                root = ElementTree.fromstring(file.read().lstrip())
    except DefusedXmlException:
        raise GlotfitError(
            f"{path} declares XML entities, which are never expanded. Write their text in place."
        ) from None
    except (ParseError, LookupError, ValueError) as error:
        raise GlotfitError(
            f"{path} is not well-formed XML: {error}. Mend it there, or give --encoding if "
            "it is not in the encoding that it declares."
        ) from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    if next(root.iter("sentence"), None) is None:
        raise GlotfitError(f"{path} has no <sentence> elements, so it is not SemEval XML.")
    return from_records(str(path), enumerate(_records(root, str(path), options, findings), 1))


def _records(
    root: Element, source: str, options: ReadOptions, findings: Findings
) -> Iterator[dict[str, Any]]:
    # In subtask 2, opinions belong to whole reviews.
    reviews = [review for review in root.iter("review") if review.find("opinions") is not None]
    for number, unit in enumerate(reviews or root.iter("sentence"), 1):
        if unit.get("OutOfScope", "").upper() == "TRUE":
            findings.add("out_of_scope", f"{source}:{number}")
        yield {
            "id": unit.get("id") or unit.get("rid"),
            "text": " ".join("".join(text.itertext()) for text in unit.iter("text")),
            "labels": [
                aspect(category, opinion.get("polarity"), options.keeps_polarity)
                for opinion in unit.iter()
                if (category := opinion.get("category"))
            ],
        }
