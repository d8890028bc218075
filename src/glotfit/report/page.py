"""report.html: one file, with no script and nothing fetched."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from glotfit.baselines import TRIVIAL
from glotfit.console import duration
from glotfit.folders import write_text
from glotfit.report import charts, tables, wording


def _render(path: Path, template: str, **values: Any) -> None:
    pages = Environment(
        loader=PackageLoader("glotfit.report"), autoescape=True, undefined=StrictUndefined
    )
    pages.filters |= {
        "duration": duration,
        "score": lambda value: "" if value is None else f"{value:.2f}",
    }
    write_text(path, pages.get_template(template).render(**values))


def _marked(mistake: dict[str, Any]) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether it is marked."""
    text, done, pieces = mistake["text"], 0, []
    for start, end, *_ in mistake["differences"]:
        if end > done:
            pieces += [(text[done:start], False), (text[max(start, done) : end], True)]
            done = end
    return [*pieces, (text[done:], False)]


def write_comparison(path: Path, results: dict[str, Any]) -> None:
    trained = [row for row in results["systems"] if row["status"] == "trained"]
    # The trivial baseline would squeeze the others into a corner.
    real = [row for row in trained if row["name"] != TRIVIAL] or trained
    epochs = {row["name"]: row["curve"] for row in real if row["curve"]}
    sizes = results["learning_curve"]
    _render(
        path,
        "comparison.html",
        results=results,
        wording=wording,
        marked=_marked,
        labels=sorted(results["labels"].items(), key=lambda item: -item[1]["support"]),
        intervals=charts.intervals(real, results["metric"]),
        speed=charts.trade_off(real, "texts_per_second", "texts a second"),
        size=charts.trade_off(real, "megabytes", "megabytes"),
        epochs=epochs and charts.curves(epochs, "epoch"),
        sizes=len(sizes) > 1 and charts.curves({"quick baseline": sizes}, "examples"),
    )


def write_study(path: Path, results: dict[str, Any]) -> None:
    def chart(table: dict[str, Any], column: str) -> Any:
        cells = [
            (row["name"], row["cells"][column]) for row in table["rows"] if column in row["cells"]
        ]
        rows = [cell | {"name": name} for name, cell in cells if "interval" in cell]
        return rows and charts.intervals(rows, rows[0]["metric"])

    _render(path, "study.html", results=results, tables=tables, chart=chart, wording=wording)
