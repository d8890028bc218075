"""A study's tables in Markdown, CSV and LaTeX."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any

from glotfit.data.writing import inert
from glotfit.report.card import markdown_text

Results = dict[str, Any]
LEGEND = (
    "Test scores, as mean ± standard deviation over seeds, with the published figure in brackets."
)
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "[": "{[}",
    "±": r"$\pm$",
}


def _figures(table: Results, cell: Results) -> Iterator[tuple[str, Results | None, float | None]]:
    """For each of the table's metrics: its name, what was measured, and what was published."""
    for position, name in enumerate(table["metrics"] or [cell.get("metric", "")]):
        published = cell["published"][position] if cell["published"] else None
        yield name, cell.get("metrics", {}).get(name), published


def grid(table: Results) -> list[list[str]]:
    """The header, then the rows."""
    metrics = table["metrics"] or [""]
    rows = [
        ["", *(f"{column} {metric}".strip() for column in table["columns"] for metric in metrics)]
    ]
    for row in table["rows"]:
        rows.append([row["name"]])
        for column in table["columns"]:
            if not (cell := row["cells"].get(column)):
                rows[-1] += [""] * len(metrics)
                continue
            for _, measured, published in _figures(table, cell):
                text = f"{measured['mean']:.2f}" if measured else cell["status"]
                text += (
                    f" ± {measured['sd']:.2f}" if measured and measured["sd"] is not None else ""
                )
                rows[-1].append(text if published is None else f"{text} ({published:.2f})")
    return rows


def footnotes(table: Results) -> list[tuple[str, str]]:
    """Remarks, each with the command that would fill its cell, if any."""
    notes = [(note, "") for note in table["notes"]]
    for row in table["rows"]:
        for column, cell in row["cells"].items():
            if cell["status"] != "done":
                notes.append(
                    (
                        f"{row['name']}, {column}: {cell['status']}. {cell['reason']}".strip(),
                        cell["command"],
                    )
                )
            elif cell.get("chosen"):
                chosen = ", ".join(f"{name} {value}" for name, value in cell["chosen"].items())
                notes.append((f"{row['name']}, {column}: dev chose {chosen}.", ""))
    return notes


def markdown(results: Results) -> str:
    lines = [f"# {markdown_text(results['title'])}", "", LEGEND]
    for table in results["tables"]:
        header, *rows = ["| " + " | ".join(map(markdown_text, row)) + " |" for row in grid(table)]
        lines += ["", "## " + markdown_text(f"{table['name']}. {table['title']}"), ""]
        lines += [header, "|---" * len(grid(table)[0]) + "|", *rows, ""]
        for note, command in footnotes(table):
            fence = "`" * (command.count("`") + 1)
            lines.append(f"- {markdown_text(note)}" + f" {fence} {command} {fence}" * bool(command))
    return "\n".join(lines) + "\n"


def _latex_text(text: str) -> str:
    return re.sub(r"[\\~^<>\[±&%$#_{}]", lambda mark: _LATEX.get(mark[0], "\\" + mark[0]), text)


def latex(results: Results) -> str:
    lines = []
    for table in results["tables"]:
        header, *rows = [" & ".join(map(_latex_text, row)) + r" \\" for row in grid(table)]
        caption = _latex_text(
            " ".join([f"{table['name']}.", table["title"], LEGEND, *table["notes"]])
        )
        shape = "l" + "r" * (len(grid(table)[0]) - 1)
        lines += [
            r"\begin{table}",
            rf"\caption{{{caption}}}",
            rf"\begin{{tabular}}{{{shape}}}",
            r"\hline",
        ]
        lines += [header, r"\hline", *rows, r"\hline", r"\end{tabular}", r"\end{table}", ""]
    return "\n".join(lines)


def as_csv(results: Results) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(
        ["table", "row", "column", "metric", "mean", "sd", "seeds", "published", "status", "note"]
    )
    for table in results["tables"]:
        for row in table["rows"]:
            for column, cell in row["cells"].items():
                for metric, found, published in _figures(table, cell):
                    measured = (
                        (found["mean"], found["sd"], len(found["values"])) if found else [None] * 3
                    )
                    line = [
                        table["name"],
                        row["name"],
                        column,
                        metric,
                        *measured,
                        published,
                        cell["status"],
                    ]
                    writer.writerow(map(inert, [*line, " ".join(table["notes"])]))
    return text.getvalue()


FILES = {"tables.md": markdown, "tables.csv": as_csv, "tables.tex": latex}
