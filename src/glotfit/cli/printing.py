"""Results, on standard output."""

import json
import shutil
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from glotfit.console import duration, printable

_MOST_LABELS = 60


def _say(text: str = "") -> None:
    print(
        printable(text).encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding)
    )


def _table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    def cell(value: Any) -> Text:
        return Text(
            printable(
                "" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)
            )
        )

    table = Table(
        *(Column(cell(name), overflow="fold") for name in header), box=None, pad_edge=False
    )
    for row in rows:
        table.add_row(*map(cell, row))
    console = Console(width=shutil.get_terminal_size((400, 0)).columns)
    with console.capture() as captured:
        console.print(table, style=None)
    for line in captured.get().splitlines():
        print(
            line.rstrip()
            .encode(sys.stdout.encoding, "backslashreplace")
            .decode(sys.stdout.encoding)
        )


def _interval(ends: Sequence[float] | None) -> str:
    return f"{ends[0]:.2f} to {ends[1]:.2f}" if ends else ""


def _labels(header: Sequence[str], rows: list[Sequence[Any]]) -> None:
    _say()
    _table(header, rows[:_MOST_LABELS])
    if len(rows) > _MOST_LABELS:
        _say(f"... and {len(rows) - _MOST_LABELS} rarer labels; --json has them all.")


def as_json(result: dict[str, Any]) -> None:
    print(
        json.dumps(result, ensure_ascii=sys.stdout.encoding != "utf-8")
        .encode(errors="backslashreplace")
        .decode()
    )


def trained(manifest: dict[str, Any], out: str) -> None:
    found = manifest["scores"]
    _say(
        f"{manifest['origin']['name']}: {manifest['metric']} {found['dev']:.2f} on dev, "
        f"{found['test']:.2f} on test (95% interval {_interval(found['interval'])})."
    )
    _say("On test: " + ", ".join(f"{name} {value:.2f}" for name, value in found["metrics"].items()))
    _say(f"The model is in {out}")


def scores(result: dict[str, Any]) -> None:
    remarks = [f"{result['examples']} examples", f"95% interval {_interval(result['interval'])}"]
    remarks += [f"{result[key]} {key}" for key in ("mode", "features") if key in result]
    _say(f"{result['metric']} {result['score']:.2f} ({'; '.join(remarks)})")
    _say(", ".join(f"{name} {value:.2f}" for name, value in result["metrics"].items()))
    ordered = sorted(result["labels"].items(), key=lambda item: -item[1]["support"])
    _labels(
        ("label", "precision", "recall", "f1", "gold", "predicted"),
        [(k, *v.values()) for k, v in ordered],
    )


def comparison(results: dict[str, Any], out: str) -> None:
    from glotfit.report.wording import answer, remark

    _table(
        ("system", "dev", "test", "95% interval", "time", ""),
        (
            (
                row["name"],
                row["dev"],
                row["test"],
                _interval(row.get("interval")),
                duration(row["seconds"]),
                remark(row, results),
            )
            for row in results["systems"]
        ),
    )
    _say()
    _say(" ".join(answer(results)))
    _say(f"The model is in {Path(out) / 'model'}, and the report is {Path(out) / 'report.html'}")


def inspection(result: dict[str, Any]) -> None:
    splits = result["splits"]
    _say(f"Read as: {result['read']}.\n")
    _table(
        ("split", "examples", "words", "median length", "95% within", "longest", "labels"),
        (
            (name, s["examples"], s["words"], *s["length"].values(), len(s["labels"]))
            for name, s in splits.items()
        ),
    )
    labels = dict.fromkeys(label for split in splits.values() for label in split["labels"])
    _labels(
        ("label", *splits),
        [(label, *(s["labels"].get(label, 0) for s in splits.values())) for label in labels],
    )
    _say()
    for problem in result["problems"]:
        _say(f"{'!' if problem['serious'] else '-'} {problem['message']}")
        _say("\n".join(f"    {place}" for place in problem["places"]))
    if not result["problems"]:
        _say("No problems found.")
    if fit := result.get("encoder"):
        _say(
            f"\n{fit['name']}: {fit['subwords_per_word']} subwords per word; "
            f"{fit['unknown_percent']}% of "
            f"texts have an unknown one; {fit['over_long_percent']}% "
            f"are over its window of {fit['window']}."
        )
    if suspects := result.get("suspects"):
        _say(f"\n{suspects['rows']} suspects are in {suspects['file']}, the likeliest first.")


def encoders(found: Sequence[Any]) -> None:
    _table(
        ("name", "languages", "parameters", "window", "licence", "preprocessing", "source"),
        (
            (
                one.name,
                ", ".join(one.languages) or "multilingual",
                one.parameters and f"{one.parameters}M",
                one.default_window,
                one.licence,
                ", ".join(filter(None, [one.segmenter, "tone style" * one.late_tones])),
                one.source,
            )
            for one in found
        ),
    )


def plan(result: dict[str, Any]) -> None:
    trials = result["trials"]
    _table(
        ("cell", "system", "settings", "time", ""),
        (
            (
                t["cell"],
                t["system"],
                t["settings"],
                t["seconds"] and duration(t["seconds"]),
                t["note"],
            )
            for t in trials
        ),
    )
    _say(
        f"\n{len(trials)} trials, "
        f"about {duration(sum(t['seconds'] or 0 for t in trials))} on this machine."
    )


def study(results: dict[str, Any]) -> None:
    from glotfit.report.tables import markdown

    _say(markdown(results))


def shrinking(result: dict[str, Any], out: str) -> None:
    keys = ("name", "megabytes", "texts_per_second", "dev", "test")
    _table(
        ("", "system", "MB", "texts a second", "dev", "test"),
        ((side, *map(result[side].get, keys)) for side in ("before", "after")),
    )
    _say(f"The model is in {out}")
